#include "api/recorder.h"

#include <semaphore.h>
#include <unistd.h>
#include <utlist.h>

#include "api/history.h"
#include "api/lock.h"
#include "api/run.h"
#include "base/clock.h"
#include "base/guest.h"

#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

_Thread_local struct recorder_buffer *recorder_thread_buffer;

static struct {
    atomic_bool is_prepared;
    pthread_key_t thread_exit;
    sem_t stop;
    /* Under the threads' lock. */
    struct recorder_buffer *buffers;
    size_t holder_count;
    bool is_active; /* this process has used libvklap, and not only its parent */
    bool has_flusher, is_idle, has_exited;
    pthread_t flusher;
} recorder;

/* The history and the run have a lock each, so two threads can pass through at once. True if it is time to look for
 * the run. */
static bool drain_buffer(struct recorder_buffer *buffer) {
    profile_lock_mutex(&buffer->lock);
    const struct session_entry *entries = buffer->entries + buffer->drained;
    const unsigned count = atomic_load_explicit(&buffer->filled, memory_order_acquire) - buffer->drained;
    const enum history_duty duty = count ? history_add_sessions(entries, count) : HISTORY_NOTHING;
    if (duty == HISTORY_WRITE_TO_RUN)
        run_write_sessions(entries, count);
    buffer->drained += count;
    if (buffer == recorder_thread_buffer)
        buffer->filled = buffer->drained = 0;
    profile_unlock_mutex(&buffer->lock);
    return duty == HISTORY_LOOK_FOR_RUN;
}

static bool drain_buffers(void) {
    bool should_look = false;
    struct recorder_buffer *buffer;
    DL_FOREACH (recorder.buffers, buffer)
        should_look |= drain_buffer(buffer);
    return should_look;
}

void recorder_drain(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    const bool should_look = drain_buffers();
    profile_unlock(PROFILE_LOCK_THREADS);
    if (should_look)
        run_look_for();
}

static bool flush(enum run_flush how) {
    run_look_for();
    recorder_drain();
    return run_flush(how);
}

bool recorder_flush(void) {
    if (!recorder.is_prepared)
        return false;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool has_flusher = recorder.has_flusher; /* without one, nothing would end the writer's thread */
    profile_unlock(PROFILE_LOCK_THREADS);
    return flush(has_flusher ? RUN_FLUSH_AND_WAIT : RUN_FLUSH_AND_REST);
}

/* False once the flusher is to end: no profiler was there before the flush, and none has come since. */
static bool flush_once(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    const bool is_idle = recorder.is_idle = recorder.holder_count == 0;
    profile_unlock(PROFILE_LOCK_THREADS);
    flush(is_idle ? RUN_FLUSH_AND_REST : RUN_FLUSH_ONLY);
    profile_lock(PROFILE_LOCK_THREADS);
    const bool ends = recorder.is_idle && !recorder.has_exited;
    if (ends) {
        recorder.has_flusher = false;
        pthread_detach(recorder.flusher);
    }
    profile_unlock(PROFILE_LOCK_THREADS);
    return !ends;
}

static void *flush_regularly(void *unused) {
    struct timespec deadline;
    do
        deadline = clock_timespec(clock_now_ns() + FLUSH_PERIOD_NS);
    while (sem_clockwait(&recorder.stop, CLOCK_MONOTONIC, &deadline) != 0 && flush_once());
    return unused;
}

/* Called with the threads' lock. */
static void start_flusher(void) {
    if (!recorder.has_flusher && !recorder.has_exited)
        recorder.has_flusher = guest_thread_start(&recorder.flusher, "vklap-flush", flush_regularly, NULL);
    recorder.is_active = true;
}

static void on_thread_exit(void *argument) {
    struct recorder_buffer *buffer = argument;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool should_look = drain_buffer(buffer);
    DL_DELETE(recorder.buffers, buffer);
    profile_unlock(PROFILE_LOCK_THREADS);
    recorder_thread_buffer = NULL;
    free(buffer);
    if (should_look)
        run_look_for();
}

struct recorder_buffer *recorder_attach_thread(void) {
    struct recorder_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return NULL;
    buffer->thread = (uint32_t)gettid();
    pthread_mutex_init(&buffer->lock, NULL);
    profile_lock(PROFILE_LOCK_THREADS);
    DL_APPEND(recorder.buffers, buffer);
    const bool is_forked = !recorder.is_active; /* it has its parent's profilers, but no flusher and no run */
    start_flusher();
    if (!recorder.has_exited)
        pthread_setspecific(recorder.thread_exit, buffer);
    profile_unlock(PROFILE_LOCK_THREADS);
    if (is_forked)
        run_look_for();
    return recorder_thread_buffer = buffer;
}

void recorder_drain_own(struct recorder_buffer *buffer) {
    if (drain_buffer(buffer))
        run_look_for();
}

bool recorder_add_task(struct task_entry *entry) {
    const struct recorder_buffer *buffer = recorder_own_buffer();
    if (!buffer)
        return false;
    entry->thread = buffer->thread;
    const enum history_duty duty = history_add_task(entry);
    if (duty == HISTORY_WRITE_TO_RUN)
        run_write_task(entry);
    else if (duty == HISTORY_LOOK_FOR_RUN)
        run_look_for();
    return true;
}

/* Drains first, so that the child's statistics hold all that came before it. */
static void before_fork(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    drain_buffers();
    for (int lock = PROFILE_LOCK_THREADS + 1; lock < PROFILE_LOCK_COUNT; lock++)
        profile_lock((enum profile_lock)lock);
}

static void after_fork(void) {
    for (int lock = PROFILE_LOCK_COUNT - 1; lock >= 0; lock--)
        profile_unlock((enum profile_lock)lock);
}

static void after_fork_in_child(void) {
    struct recorder_buffer *buffer, *next;
    DL_FOREACH_SAFE (recorder.buffers, buffer, next)
        free(buffer);
    recorder.buffers = recorder_thread_buffer = NULL;
    pthread_setspecific(recorder.thread_exit, NULL);
    recorder.has_flusher = recorder.is_active = false;
    sem_init(&recorder.stop, 0, 0);
    run_leave();
    after_fork();
}

static void prepare_once(void) {
    run_load_settings();
    recorder.is_prepared = sem_init(&recorder.stop, 0, 0) == 0 &&
                           pthread_key_create(&recorder.thread_exit, on_thread_exit) == 0 &&
                           pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
}

bool recorder_hold(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (!recorder.is_prepared)
        return false;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool is_first = !recorder.is_active;
    recorder.holder_count++;
    recorder.is_idle = false;
    start_flusher();
    profile_unlock(PROFILE_LOCK_THREADS);
    if (is_first)
        run_look_for();
    return true;
}

void recorder_release(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    recorder.holder_count--;
    profile_unlock(PROFILE_LOCK_THREADS);
}

/* Runs after the program's atexit() handlers and destructors, which may still record. */
__attribute__((destructor(101))) static void on_exit_or_unload(void) {
    if (!recorder.is_prepared || profile_lock_is_held_here())
        return;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool is_active = recorder.is_active, has_flusher = recorder.has_flusher;
    recorder.has_exited = true;
    pthread_key_delete(recorder.thread_exit);
    profile_unlock(PROFILE_LOCK_THREADS);
    if (has_flusher) {
        /* It may be waiting for the dynamic loader's lock, which dlclose() holds. */
        const struct timespec deadline = {.tv_sec = time(NULL) + 2};
        sem_post(&recorder.stop);
        pthread_timedjoin_np(recorder.flusher, NULL, &deadline);
    }
    if (is_active)
        flush(RUN_FLUSH_AND_REST);
    run_close();
}
