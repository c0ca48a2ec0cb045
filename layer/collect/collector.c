#include "collect/collector.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/guest.h"
#include "collect/devices.h"
#include "collect/harvest.h"
#include "collect/history.h"
#include "collect/sink.h"
#include "core/run.h"
#include "core/summons.h"

#define PASS_EVERY_NS (25 * NS_PER_MS)
#define FLUSH_EVERY_NS (400 * NS_PER_MS)
#define EXIT_PATIENCE_S 5

static struct {
    pthread_mutex_t life; /* held to start or stop the thread; taken before the sink's lock */
    pthread_t thread;
    bool running;
    atomic_bool stopping;
    bool stuck; /* the thread did not end at exit: a lock's holder called exit() from a signal handler */
    struct device_history *devices; /* under the sink's lock */
} collector = {.life = PTHREAD_MUTEX_INITIALIZER};

/* Returns whether there is reason to come again. The caller holds the sink's lock. */
static bool collect(enum harvest harvest, bool must_flush) {
    static int64_t flushed_ns;
    const int64_t now_ns = clock_now_ns();
    int64_t settled_ns = now_ns;
    bool active = false;
    struct device_history *history;
    DL_FOREACH (collector.devices, history)
        active |= harvest_device(history->device, harvest, &settled_ns);
    if (sink.writer && (must_flush || now_ns - flushed_ns >= FLUSH_EVERY_NS)) {
        flushed_ns = now_ns;
        capture_writer_flush(sink.writer, settled_ns);
    }
    return active;
}

static bool collect_locked(enum harvest harvest, bool must_flush) {
    pthread_mutex_lock(&sink.lock);
    const bool active = collect(harvest, must_flush);
    pthread_mutex_unlock(&sink.lock);
    return active;
}

static void nap(void) {
    const struct timespec deadline = clock_timespec(clock_now_ns() + PASS_EVERY_NS);
    if (!collector.stopping)
        sem_clockwait(&summons.wake, CLOCK_MONOTONIC, &deadline);
}

static void *collect_until_stopped(void *unused) {
    for (int idle_passes = 0; !collector.stopping; nap()) {
        idle_passes = collect_locked(HARVEST_ROUTINE, false) ? 0 : idle_passes + 1;
        if (idle_passes < 4)
            continue;
        /* Whatever comes after the flag is set wakes us, and the pass finds whatever came before. */
        summons.asleep = true;
        if (!collect_locked(HARVEST_ROUTINE, true) && !collector.stopping)
            sem_wait(&summons.wake);
        summons.asleep = false;
        idle_passes = 0;
    }
    collect_locked(HARVEST_ROUTINE, true);
    return unused;
}

static void stop_thread(void) {
    if (!collector.running)
        return;
    collector.stopping = true;
    sem_post(&summons.wake);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_S;
    collector.stuck = (summons.exiting ? pthread_timedjoin_np(collector.thread, NULL, &deadline)
                                       : pthread_join(collector.thread, NULL)) != 0;
    collector.running = false;
}

/* Registered for each device, so that it runs while that device's driver and layers are still whole: they may have been
 * loaded since the last one. The program's own exit handlers may go on using Vulkan afterwards. */
static void collect_at_exit(void) {
    if (pthread_mutex_trylock(&collector.life) != 0)
        return;
    summons.exiting = true;
    stop_thread();
    pthread_mutex_unlock(&collector.life);
}

static void collect_for_caller(void) {
    if (!collector.stuck)
        collect_locked(HARVEST_ROUTINE, false);
}

static void prepare_once(void) {
    sem_init(&summons.wake, 0, 0);
    summons.collect = collect_for_caller;
}

void collector_add(struct device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (!summons.exiting && atexit(collect_at_exit) != 0)
        guest_say("results may be lost if the program exits without destroying its device");
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&sink.lock);
    if (sink.writer)
        devices_define(device);
    device->history->device = device;
    device->history->clock = (struct gpu_clock){.device = device, .calibrates = device->features & FEATURE_CALIBRATION};
    DL_APPEND(collector.devices, device->history);
    pthread_mutex_unlock(&sink.lock);
    if (!collector.running && !summons.exiting) {
        collector.stopping = false;
        collector.running = guest_thread_start(&collector.thread, "vklap-collect", collect_until_stopped, NULL);
        if (!collector.running)
            guest_say("no thread to collect results: some will be dropped");
    }
    pthread_mutex_unlock(&collector.life);
    summon_collector(false);
}

void collector_remove(struct device *device) {
    if (collector.stuck)
        return;
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&sink.lock);
    if (device->history->prev) { /* a forked child has its parent's devices, but not on its list */
        int64_t settled_ns = 0;
        harvest_device(device, HARVEST_LAST, &settled_ns);
        DL_DELETE(collector.devices, device->history);
        devices_retire(device);
        collect(HARVEST_ROUTINE, true);
    }
    const bool was_last = !collector.devices;
    if (sink.writer)
        capture_writer_wait(sink.writer);
    pthread_mutex_unlock(&sink.lock);
    if (was_last)
        stop_thread();
    pthread_mutex_unlock(&collector.life);
}

void collector_abandon(void) {
    if (!collector.stuck)
        collect(HARVEST_ABANDON, true);
}

void collector_forget_parent(void) {
    struct device_history *history, *next;
    DL_FOREACH_SAFE (collector.devices, history, next)
        history->prev = NULL;
    pthread_mutex_init(&collector.life, NULL);
    collector.devices = NULL;
    collector.running = false;
    devices_forget_parent();
}
