#include "collect/collector.h"

#include <semaphore.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/guest.h"
#include "collect/devices.h"
#include "collect/harvest.h"
#include "collect/history.h"
#include "collect/host_records.h"
#include "collect/sink.h"
#include "core/summons.h"
#include "submit/flight.h"

#define PASS_EVERY_NS (15 * NS_PER_MS)
#define LAST_PASS_PATIENCE_NS (450 * NS_PER_MS) /* of the exit's */
#define FIRST_WRITE_PATIENCE_NS (300 * NS_PER_MS)

enum {
    IDLE_PASSES = 6,    /* before the thread sleeps */
    LONELY_PASSES = 12, /* before it ends with work pending, once no caller remains */
};

static struct {
    pthread_mutex_t life; /* held to add or remove a device, and at exit; taken before the sink's lock */
    sem_t wake;
    atomic_bool stopping;
    atomic_bool was_alone; /* no caller remained at some time, so an exit may come from the last thread's end */
    _Atomic int64_t exit_spent_ns;

    pthread_mutex_t launch; /* guards these three; no other lock is taken under it */
    pthread_t thread;
    bool has_thread;
    bool has_retired; /* the thread has ended by itself, and the next caller starts another */

    /* Under the sink's lock. */
    struct device_history *devices;
    uint32_t ready_serial; /* of the capture whose first device has been written */
    bool had_callers;      /* when the writer was last told */
} collector = {.life = PTHREAD_MUTEX_INITIALIZER, .launch = PTHREAD_MUTEX_INITIALIZER};

struct summons summons;
_Thread_local bool summons_knows_caller;
static _Thread_local bool is_collector;

/* The program's threads that have called on the collector and are still alive.
 *
 * A process ends when its last thread does, and ours would keep it alive for ever. While one caller lives, that moment
 * cannot have come. When none does, our threads end as soon as they can, and the next caller starts them again. */
static struct {
    pthread_key_t key; /* set in each of them */
    bool has_key;
    atomic_uint count;
} callers;

static void callers_add(void) {
    if (callers.has_key && !pthread_getspecific(callers.key) && pthread_setspecific(callers.key, &callers) == 0)
        callers.count++;
}

static bool callers_remain(void) {
    return callers.count > 0;
}

/* The caller holds the sink's lock. */
static void follow_callers(void) {
    collector.had_callers = callers_remain();
    if (sink.writer && collector.was_alone)
        capture_writer_set_thread_life(sink.writer, collector.had_callers ? CAPTURE_THREAD_NEVER_ENDS
                                                                          : CAPTURE_THREAD_ENDS_WHEN_IDLE);
}

enum flush {
    FLUSH_NOT,
    FLUSH_IF_ACTIVE,
    FLUSH_ALWAYS
};

/* Returns whether there is reason to come again. The caller holds the sink's lock. */
static bool collect(enum harvest harvest, enum flush flush) {
    int64_t settled_ns = clock_now_ns();
    bool active = false;
    struct device_history *history;
    DL_FOREACH (collector.devices, history)
        active |= harvest_device(history->device, harvest, &settled_ns);
    if (collector.had_callers != callers_remain())
        follow_callers();
    if (sink.writer && (flush == FLUSH_ALWAYS || (flush == FLUSH_IF_ACTIVE && active)))
        capture_writer_flush(sink.writer, settled_ns);
    return active;
}

static bool collect_locked(enum flush flush) {
    pthread_mutex_lock(&sink.lock);
    const bool active = collect(HARVEST_ROUTINE, flush);
    pthread_mutex_unlock(&sink.lock);
    return active;
}

static void nap(void) {
    const int64_t start_ns = clock_now_ns();
    const struct timespec deadline = clock_timespec(start_ns + PASS_EVERY_NS);
    if (!collector.stopping)
        sem_clockwait(&collector.wake, CLOCK_MONOTONIC, &deadline);
    const int64_t end_ns = clock_now_ns();
    if (end_ns - start_ns < PASS_EVERY_NS + HOST_RECORDS_LEAST_STOP_NS)
        return;
    pthread_mutex_lock(&sink.lock);
    host_records_write_stop(start_ns, end_ns);
    pthread_mutex_unlock(&sink.lock);
}

/* True if the thread is to end, since nobody has called while it was falling asleep. */
static bool retire(void) {
    pthread_mutex_lock(&collector.launch);
    const bool retires = collector.has_retired = summons.asleep && !collector.stopping;
    pthread_mutex_unlock(&collector.launch);
    return retires;
}

static void *collect_until_stopped(void *unused) {
    is_collector = true;
    for (int idle_passes = 0, lonely_passes = 0; !collector.stopping; nap()) {
        idle_passes = collect_locked(FLUSH_IF_ACTIVE) ? 0 : idle_passes + 1;
        lonely_passes = callers_remain() ? 0 : lonely_passes + 1;
        if (idle_passes < IDLE_PASSES && lonely_passes < LONELY_PASSES)
            continue;
        /* Whatever comes after the flag is set wakes us, and the pass finds whatever came before. */
        summons.asleep = true;
        const bool active = collect_locked(FLUSH_ALWAYS);
        if (!callers_remain() && retire())
            return unused;
        if (!active && callers_remain() && !collector.stopping)
            sem_wait(&collector.wake);
        summons.asleep = false;
        idle_passes = 0;
    }
    collect_locked(FLUSH_ALWAYS);
    return unused;
}

/* The caller holds `launch`. If a retired thread was the process's last, it is the caller, running exit handlers. */
static void start_thread(void) {
    if (collector.has_retired && !is_collector)
        pthread_join(collector.thread, NULL);
    collector.has_retired = false;
    collector.has_thread = guest_thread_start(&collector.thread, "vklap-collect", collect_until_stopped, NULL);
    if (!collector.has_thread)
        guest_say("no thread to collect results: some will be dropped");
}

static void rouse(void) {
    summons_knows_caller = true;
    if (!is_collector && !summons.exiting) {
        callers_add();
        pthread_mutex_lock(&collector.launch);
        if (collector.has_retired && !collector.stopping)
            start_thread();
        pthread_mutex_unlock(&collector.launch);
    }
    sem_post(&collector.wake);
}

static bool join_at_exit(pthread_t thread) {
    const int64_t start_ns = clock_now_ns();
    const struct timespec deadline = clock_wall_deadline(LAST_PASS_PATIENCE_NS);
    const bool joined = pthread_timedjoin_np(thread, NULL, &deadline) == 0;
    collector.exit_spent_ns += clock_now_ns() - start_ns;
    return joined;
}

/* The thread makes a last pass. At exit that may take too long, or for ever if a signal handler called exit() under one
 * of our locks. The caller holds `life` and `launch`, and this lets go of `launch`. */
static void stop_thread(void) {
    collector.stopping = true;
    if (collector.has_retired)
        start_thread();
    const bool had_thread = collector.has_thread;
    const pthread_t thread = collector.thread;
    collector.has_thread = false;
    pthread_mutex_unlock(&collector.launch);
    if (!had_thread)
        return;
    sem_post(&collector.wake);
    summons.given_up = summons.exiting ? !join_at_exit(thread) : pthread_join(thread, NULL) != 0;
}

/* exit() may be called from a signal handler that interrupted the lock's holder. */
static bool lock_at_exit(pthread_mutex_t *lock) {
    const int64_t start_ns = clock_now_ns();
    const struct timespec deadline = clock_wall_deadline(COLLECTOR_PATIENCE_NS);
    const bool locked = pthread_mutex_timedlock(lock, &deadline) == 0;
    collector.exit_spent_ns += clock_now_ns() - start_ns;
    return locked;
}

/* Registered for each device, so that it runs while that device's driver and layers are still whole: they may have been
 * loaded since the last one. The program's own exit handlers may go on using Vulkan afterwards. */
static void collect_at_exit(void) {
    if (atomic_exchange(&summons.exiting, true) || !lock_at_exit(&collector.life))
        return;
    if (collector.was_alone && lock_at_exit(&sink.lock)) {
        collector_meet_caller();
        pthread_mutex_unlock(&sink.lock);
    }
    if (lock_at_exit(&collector.launch))
        stop_thread();
    pthread_mutex_unlock(&collector.life);
}

static void collect_for_caller(void) {
    if (!summons.given_up)
        collect_locked(summons.exiting ? FLUSH_IF_ACTIVE : FLUSH_NOT);
}

static void persist_for_caller(void) {
    if (summons.given_up)
        return;
    pthread_mutex_lock(&sink.lock);
    collect(HARVEST_ROUTINE, FLUSH_IF_ACTIVE);
    if (sink.writer)
        capture_writer_wait(sink.writer);
    pthread_mutex_unlock(&sink.lock);
}

static void on_exit_of_caller(void *unused) {
    (void)unused;
    if (--callers.count || summons.exiting)
        return;
    collector.was_alone = true;
    pthread_mutex_lock(&sink.lock);
    follow_callers();
    pthread_mutex_unlock(&sink.lock);
    sem_post(&collector.wake);
}

void collector_begin(void) {
    sem_init(&collector.wake, 0, 0);
    summons.rouse = rouse;
    summons.collect = collect_for_caller;
    summons.persist = persist_for_caller;
    callers.has_key = pthread_key_create(&callers.key, on_exit_of_caller) == 0;
}

void collector_meet_caller(void) {
    callers_add();
    follow_callers();
}

/* The program may submit and die at once, so the capture must have the device by then, and the docket its file. */
static void write_device(struct device *device) {
    devices_define(device);
    capture_writer_flush(sink.writer, 0);
    const bool is_first = collector.ready_serial != sink.serial;
    collector.ready_serial = sink.serial;
    if (is_first)
        capture_writer_set_patience(sink.writer, FIRST_WRITE_PATIENCE_NS);
    capture_writer_wait(sink.writer);
    if (is_first)
        capture_writer_set_patience(sink.writer, COLLECTOR_PATIENCE_NS);
}

void collector_add(struct device *device) {
    if (!summons.exiting && atexit(collect_at_exit) != 0)
        guest_say("results may be lost if the program exits without destroying its device");
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&sink.lock);
    collector_meet_caller();
    if (sink.writer)
        write_device(device);
    device->history->device = device;
    device->history->clock = gpu_clock_make(device);
    DL_APPEND(collector.devices, device->history);
    pthread_mutex_unlock(&sink.lock);
    pthread_mutex_lock(&collector.launch);
    if (!collector.has_thread && !summons.exiting) {
        collector.stopping = false;
        start_thread();
    }
    pthread_mutex_unlock(&collector.launch);
    pthread_mutex_unlock(&collector.life);
    summon_collector(false);
}

/* The thread that the exit gave up on may yet go on. What the device has left stays in the docket. */
static bool hide_from_thread(struct device *device) {
    if (!lock_at_exit(&sink.lock))
        return false;
    if (device->history->prev)
        DL_DELETE(collector.devices, device->history);
    pthread_mutex_unlock(&sink.lock);
    return true;
}

bool collector_remove(struct device *device) {
    if (summons.given_up)
        return hide_from_thread(device);
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&sink.lock);
    collector_meet_caller();
    if (device->history->prev) { /* a forked child has its parent's devices, but not on its list */
        int64_t settled_ns = 0;
        harvest_device(device, HARVEST_LAST, &settled_ns);
        DL_DELETE(collector.devices, device->history);
        devices_retire(device);
        collect(HARVEST_ROUTINE, FLUSH_ALWAYS);
    }
    const bool was_last = !collector.devices;
    if (sink.writer)
        capture_writer_wait(sink.writer);
    pthread_mutex_unlock(&sink.lock);
    if (was_last) {
        pthread_mutex_lock(&collector.launch);
        stop_thread();
    }
    pthread_mutex_unlock(&collector.life);
    return true;
}

int64_t collector_exit_patience_ns(void) {
    const int64_t left_ns = COLLECTOR_EXIT_PATIENCE_NS - collector.exit_spent_ns;
    return summons.given_up || left_ns < 0 ? 0 : left_ns;
}

void collector_abandon(void) {
    collect(HARVEST_ABANDON, FLUSH_NOT);
}

void collector_forget_parent(void) {
    struct device_history *history, *next;
    DL_FOREACH_SAFE (collector.devices, history, next) {
        history->prev = NULL;
        history->device->flight->is_inherited = true;
    }
    pthread_mutex_init(&collector.life, NULL);
    pthread_mutex_init(&collector.launch, NULL);
    collector.devices = NULL;
    collector.has_thread = collector.has_retired = false;
    callers.count = callers.has_key && pthread_getspecific(callers.key); /* it has only the calling thread */
    devices_forget_parent();
}
