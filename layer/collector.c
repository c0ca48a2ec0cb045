#include "collector.h"

#include <semaphore.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/guest.h"
#include "harvest.h"
#include "queue.h"
#include "run.h"

#define PASS_EVERY_NS (25 * NS_PER_MS)
#define FLUSH_EVERY_NS (400 * NS_PER_MS)
#define EXIT_PATIENCE_S 5

static struct {
    pthread_mutex_t life; /* held to start or stop the thread; taken before the run's lock */
    pthread_t thread;
    bool running;
    sem_t wake;
    atomic_bool asleep, stopping, exiting;
    bool stuck;             /* the thread did not end at exit: a lock's holder called exit() from a signal handler */
    struct device *devices; /* under the run's lock */
    uint32_t device_count, queue_count;
} collector = {.life = PTHREAD_MUTEX_INITIALIZER};

/* Returns whether there is reason to come again. The caller holds the run's lock. */
static bool collect(enum harvest harvest, bool must_flush) {
    static int64_t flushed_ns;
    const int64_t now_ns = clock_now_ns();
    int64_t settled_ns = now_ns;
    bool active = false;
    struct device *device;
    DL_FOREACH (collector.devices, device)
        active |= harvest_device(device, harvest, &settled_ns);
    if (run.writer && (must_flush || now_ns - flushed_ns >= FLUSH_EVERY_NS)) {
        flushed_ns = now_ns;
        capture_writer_flush(run.writer, settled_ns);
    }
    return active;
}

static bool collect_locked(enum harvest harvest, bool must_flush) {
    pthread_mutex_lock(&run.lock);
    const bool active = collect(harvest, must_flush);
    pthread_mutex_unlock(&run.lock);
    return active;
}

static void nap(void) {
    const struct timespec deadline = clock_timespec(clock_now_ns() + PASS_EVERY_NS);
    if (!collector.stopping)
        sem_clockwait(&collector.wake, CLOCK_MONOTONIC, &deadline);
}

static void *collect_until_stopped(void *unused) {
    for (int idle_passes = 0; !collector.stopping; nap()) {
        idle_passes = collect_locked(HARVEST_ROUTINE, false) ? 0 : idle_passes + 1;
        if (idle_passes < 4)
            continue;
        /* Whatever comes after the flag is set wakes us, and the pass finds whatever came before. */
        collector.asleep = true;
        if (!collect_locked(HARVEST_ROUTINE, true) && !collector.stopping)
            sem_wait(&collector.wake);
        collector.asleep = false;
        idle_passes = 0;
    }
    collect_locked(HARVEST_THOROUGH, true);
    return unused;
}

void collector_notify(bool hurry) {
    if (hurry || (collector.asleep && atomic_exchange(&collector.asleep, false)))
        sem_post(&collector.wake);
}

static void stop_thread(void) {
    if (!collector.running)
        return;
    collector.stopping = true;
    sem_post(&collector.wake);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_S;
    collector.stuck = (collector.exiting ? pthread_timedjoin_np(collector.thread, NULL, &deadline)
                                         : pthread_join(collector.thread, NULL)) != 0;
    collector.running = false;
}

/* Registered for each device, so that it runs while that device's driver and layers are still whole: they may have been
 * loaded since the last one. The program's own exit handlers may go on using Vulkan afterwards. */
static void collect_at_exit(void) {
    if (pthread_mutex_trylock(&collector.life) != 0)
        return;
    collector.exiting = true;
    stop_thread();
    pthread_mutex_unlock(&collector.life);
}

void collector_help(void) {
    if (!collector.stuck)
        collect_locked(HARVEST_ROUTINE, false);
}

void collector_after_wait(void) {
    if (!collector.exiting || collector.stuck)
        return;
    collect_locked(HARVEST_THOROUGH, false);
}

static void define(struct device *device) {
    device->record.id = ++collector.device_count;
    capture_write_device(run.writer, &device->record);
    for (struct queue *queue = device->queues; queue < device->queues + device->queue_count; queue++) {
        const struct family *family = queue->family;
        queue->id = ++collector.queue_count;
        const struct capture_queue record = {
            .id = queue->id,
            .device = device->record.id,
            .family = family->index,
            .index = queue->index,
            .flags = family->flags,
            .valid_bits = family->valid_bits,
            .placement = family->launch_shapes ? CAPTURE_PLACEMENT_LAUNCH : CAPTURE_PLACEMENT_END,
            .check = family->check,
        };
        capture_write_queue(run.writer, &record);
    }
}

static void prepare_once(void) {
    sem_init(&collector.wake, 0, 0);
}

void collector_add(struct device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (!collector.exiting && atexit(collect_at_exit) != 0)
        guest_say("results may be lost if the program exits without destroying its device");
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&run.lock);
    if (run.writer)
        define(device);
    DL_APPEND(collector.devices, device);
    pthread_mutex_unlock(&run.lock);
    if (!collector.running && !collector.exiting) {
        collector.stopping = false;
        collector.running = guest_thread_start(&collector.thread, "vklap-collect", collect_until_stopped, NULL);
        if (!collector.running)
            guest_say("no thread to collect results: some will be dropped");
    }
    pthread_mutex_unlock(&collector.life);
    collector_notify(false);
}

void collector_remove(struct device *device) {
    if (collector.stuck)
        return;
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&run.lock);
    if (device->prev) { /* a forked child has its parent's devices, but not on its list */
        int64_t settled_ns = 0;
        harvest_device(device, HARVEST_LAST, &settled_ns);
        DL_DELETE(collector.devices, device);
        collect(HARVEST_ROUTINE, true);
    }
    const bool was_last = !collector.devices;
    if (run.writer)
        capture_writer_wait(run.writer);
    pthread_mutex_unlock(&run.lock);
    if (was_last)
        stop_thread();
    pthread_mutex_unlock(&collector.life);
}

void collector_abandon(void) {
    if (!collector.stuck)
        collect(HARVEST_ABANDON, true);
}

void collector_forget_parent(void) {
    struct device *device, *next;
    DL_FOREACH_SAFE (collector.devices, device, next)
        device->prev = NULL;
    pthread_mutex_init(&collector.life, NULL);
    collector.devices = NULL;
    collector.running = false;
    collector.device_count = collector.queue_count = 0;
}
