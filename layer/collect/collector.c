#include "collect/collector.h"

#include <semaphore.h>
#include <stdlib.h>

#include "base/guest.h"
#include "collect/host_records.h"
#include "collect/sink.h"
#include "collect/thread/callers.h"
#include "collect/thread/passes.h"
#include "core/summons.h"

#define PASS_EVERY_NS (15 * NS_PER_MS)
#define LEAST_STOP_NS (100 * NS_PER_MS)
#define LAST_PASS_PATIENCE_NS (450 * NS_PER_MS) /* of the exit's */

enum {
    IDLE_PASSES = 6,    /* before the thread sleeps */
    LONELY_PASSES = 12, /* before it ends with work pending, once no caller remains */
};

static struct {
    pthread_mutex_t life; /* held to add or remove a device, and at exit; taken before the sink's lock */
    sem_t wake;
    atomic_bool stopping;
    _Atomic int64_t exit_spent_ns;

    pthread_mutex_t launch; /* guards these three; no other lock is taken under it */
    pthread_t thread;
    bool has_thread;
    bool has_retired; /* the thread has ended by itself, and the next caller starts another */
} collector = {.life = PTHREAD_MUTEX_INITIALIZER, .launch = PTHREAD_MUTEX_INITIALIZER};

struct summons summons;
_Thread_local bool summons_knows_caller;
static _Thread_local bool is_collector;

/* To oversleep while the process's other threads hardly run either is to have been stopped. */
static void nap(void) {
    const int64_t start_ns = clock_now_ns(), start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    const struct timespec deadline = clock_timespec(start_ns + PASS_EVERY_NS);
    if (!collector.stopping)
        sem_clockwait(&collector.wake, CLOCK_MONOTONIC, &deadline);
    const int64_t end_ns = clock_now_ns();
    if (end_ns - start_ns < PASS_EVERY_NS + LEAST_STOP_NS ||
        clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns > (end_ns - start_ns) / 2)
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
        idle_passes = passes_make_locked(FLUSH_IF_ACTIVE) ? 0 : idle_passes + 1;
        lonely_passes = callers_remain() ? 0 : lonely_passes + 1;
        if (idle_passes < IDLE_PASSES && lonely_passes < LONELY_PASSES)
            continue;
        /* Whatever comes after the flag is set wakes us, and the pass finds whatever came before. */
        summons.asleep = true;
        const bool active = passes_make_locked(FLUSH_ALWAYS);
        if (!callers_remain() && retire())
            return unused;
        if (!active && callers_remain() && !collector.stopping)
            sem_wait(&collector.wake);
        summons.asleep = false;
        idle_passes = 0;
    }
    passes_make_locked(FLUSH_ALWAYS);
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
    const bool joined = guest_join_within(thread, LAST_PASS_PATIENCE_NS);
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

static bool lock_at_exit(pthread_mutex_t *lock) {
    const int64_t start_ns = clock_now_ns();
    const bool locked = guest_lock_within(lock, COLLECTOR_PATIENCE_NS);
    collector.exit_spent_ns += clock_now_ns() - start_ns;
    return locked;
}

/* Registered for each device, so that it runs while that device's driver and layers are still whole: they may have been
 * loaded since the last one. The program's own exit handlers may go on using Vulkan afterwards. */
static void collect_at_exit(void) {
    if (atomic_exchange(&summons.exiting, true) || !lock_at_exit(&collector.life))
        return;
    if (callers_were_gone() && lock_at_exit(&sink.lock)) {
        collector_meet_caller();
        pthread_mutex_unlock(&sink.lock);
    }
    if (lock_at_exit(&collector.launch))
        stop_thread();
    pthread_mutex_unlock(&collector.life);
}

static void on_exit_of_caller(void *unused) {
    (void)unused;
    if (callers_remove())
        sem_post(&collector.wake);
}

void collector_begin(void) {
    sem_init(&collector.wake, 0, 0);
    summons.rouse = rouse;
    passes_begin();
    callers_begin(on_exit_of_caller);
}

void collector_meet_caller(void) {
    callers_add();
    callers_tell_writer();
}

void collector_add(struct device *device) {
    if (!summons.exiting && atexit(collect_at_exit) != 0)
        guest_say("results may be lost if the program exits without destroying its device");
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&sink.lock);
    collector_meet_caller();
    passes_add(device);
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
    passes_hide(device);
    pthread_mutex_unlock(&sink.lock);
    return true;
}

bool collector_remove(struct device *device) {
    if (summons.given_up)
        return hide_from_thread(device);
    pthread_mutex_lock(&collector.life);
    pthread_mutex_lock(&sink.lock);
    collector_meet_caller();
    const bool was_last = passes_remove(device);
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
    passes_make(HARVEST_ABANDON, FLUSH_NOT);
}

void collector_forget_parent(void) {
    pthread_mutex_init(&collector.life, NULL);
    pthread_mutex_init(&collector.launch, NULL);
    collector.has_thread = collector.has_retired = false;
    callers_forget_parent();
    passes_forget_parent();
}
