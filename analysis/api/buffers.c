#include "api/buffers.h"

#include <semaphore.h>
#include <unistd.h>
#include <utlist.h>

#include "api/history.h"
#include "api/lock.h"
#include "api/outlets.h"
#include "base/clock.h"
#include "base/guest.h"

#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

_Thread_local struct thread_buffer *buffers_of_this_thread;

static struct {
    atomic_bool is_prepared;
    pthread_key_t thread_exit;
    sem_t stop;
    /* Under the threads' lock. */
    struct thread_buffer *buffers;
    size_t holder_count;
    bool is_active; /* this process has used libvklap, and not only its parent */
    bool has_flusher, is_idle, has_exited;
    pthread_t flusher;
} shared;

/* The history and the run have a lock each, so two threads can pass through at once. True if it is time to look for
 * the run. */
static bool drain_buffer(struct thread_buffer *buffer) {
    profile_lock_mutex(&buffer->lock);
    const struct session_entry *entries = buffer->entries + buffer->drained;
    const unsigned count = atomic_load_explicit(&buffer->filled, memory_order_acquire) - buffer->drained;
    const enum history_duty duty = count ? history_add_sessions(entries, count) : HISTORY_NOTHING;
    if (duty == HISTORY_WRITE_TO_RUN)
        outlets_write_sessions(entries, count);
    buffer->drained += count;
    if (buffer == buffers_of_this_thread)
        buffer->filled = buffer->drained = 0;
    profile_unlock_mutex(&buffer->lock);
    return duty == HISTORY_LOOK_FOR_RUN;
}

static bool drain_buffers(void) {
    bool should_look = false;
    struct thread_buffer *buffer;
    DL_FOREACH (shared.buffers, buffer)
        should_look |= drain_buffer(buffer);
    return should_look;
}

void buffers_drain(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    const bool should_look = drain_buffers();
    profile_unlock(PROFILE_LOCK_THREADS);
    if (should_look)
        outlets_look_for_run();
}

static bool flush(enum outlets_flush how) {
    outlets_look_for_run();
    buffers_drain();
    return outlets_flush(how);
}

bool vklap_flush(void) {
    if (!shared.is_prepared)
        return false;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool has_flusher = shared.has_flusher; /* without one, nothing would end the writer's thread */
    profile_unlock(PROFILE_LOCK_THREADS);
    return flush(has_flusher ? OUTLETS_FLUSH_AND_WAIT : OUTLETS_FLUSH_AND_REST);
}

/* False once the flusher is to end: no profiler was there before the flush, and none has come since. */
static bool flush_once(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    const bool is_idle = shared.is_idle = shared.holder_count == 0;
    profile_unlock(PROFILE_LOCK_THREADS);
    flush(is_idle ? OUTLETS_FLUSH_WHEN_IDLE : OUTLETS_FLUSH_ONLY);
    profile_lock(PROFILE_LOCK_THREADS);
    const bool ends = shared.is_idle && !shared.has_exited;
    if (ends) {
        shared.has_flusher = false;
        pthread_detach(shared.flusher);
    }
    profile_unlock(PROFILE_LOCK_THREADS);
    return !ends;
}

static void *flush_regularly(void *unused) {
    struct timespec deadline;
    do
        deadline = clock_timespec(clock_now_ns() + FLUSH_PERIOD_NS);
    while (sem_clockwait(&shared.stop, CLOCK_MONOTONIC, &deadline) != 0 && flush_once());
    return unused;
}

/* Called with the threads' lock. */
static void start_flusher(void) {
    if (!shared.has_flusher && !shared.has_exited)
        shared.has_flusher = guest_thread_start(&shared.flusher, "vklap-flush", flush_regularly, NULL);
    shared.is_active = true;
}

static void on_thread_exit(void *argument) {
    struct thread_buffer *buffer = argument;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool should_look = drain_buffer(buffer);
    DL_DELETE(shared.buffers, buffer);
    profile_unlock(PROFILE_LOCK_THREADS);
    buffers_of_this_thread = NULL;
    open_sessions_release(buffer->open);
    free(buffer);
    if (should_look)
        outlets_look_for_run();
}

struct thread_buffer *buffers_attach_thread(void) {
    struct thread_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return NULL;
    buffer->thread = (uint32_t)gettid();
    buffer->open = open_sessions_claim(buffer->thread);
    pthread_mutex_init(&buffer->lock, NULL);
    profile_lock(PROFILE_LOCK_THREADS);
    DL_APPEND(shared.buffers, buffer);
    const bool is_forked = !shared.is_active; /* it has its parent's profilers, but no flusher and no run */
    start_flusher();
    if (!shared.has_exited)
        pthread_setspecific(shared.thread_exit, buffer);
    profile_unlock(PROFILE_LOCK_THREADS);
    if (is_forked)
        outlets_look_for_run();
    return buffers_of_this_thread = buffer;
}

void buffers_drain_own(struct thread_buffer *buffer) {
    if (drain_buffer(buffer))
        outlets_look_for_run();
}

bool buffers_add_task(struct task_entry *entry) {
    const struct thread_buffer *buffer = buffers_own();
    if (!buffer)
        return false;
    entry->thread = buffer->thread;
    const enum history_duty duty = history_add_task(entry);
    if (duty == HISTORY_WRITE_TO_RUN)
        outlets_write_task(entry);
    else if (duty == HISTORY_LOOK_FOR_RUN)
        outlets_look_for_run();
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
    struct thread_buffer *buffer, *next;
    DL_FOREACH_SAFE (shared.buffers, buffer, next)
        free(buffer);
    shared.buffers = buffers_of_this_thread = NULL;
    pthread_setspecific(shared.thread_exit, NULL);
    shared.has_flusher = shared.is_active = false;
    sem_init(&shared.stop, 0, 0);
    outlets_forget_parent();
    open_sessions_forget_parent();
    after_fork();
}

static void prepare_once(void) {
    outlets_load_settings();
    open_sessions_connect(true);
    shared.is_prepared = sem_init(&shared.stop, 0, 0) == 0 &&
                         pthread_key_create(&shared.thread_exit, on_thread_exit) == 0 &&
                         pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
}

bool buffers_hold(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    if (!shared.is_prepared)
        return false;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool is_first = !shared.is_active;
    shared.holder_count++;
    shared.is_idle = false;
    start_flusher();
    profile_unlock(PROFILE_LOCK_THREADS);
    if (is_first)
        outlets_look_for_run();
    return true;
}

void buffers_release(void) {
    profile_lock(PROFILE_LOCK_THREADS);
    shared.holder_count--;
    profile_unlock(PROFILE_LOCK_THREADS);
}

/* Runs after the program's atexit() handlers and destructors, which may still record. */
__attribute__((destructor(101))) static void on_exit_or_unload(void) {
    if (!shared.is_prepared || profile_lock_is_held_here())
        return;
    profile_lock(PROFILE_LOCK_THREADS);
    const bool is_active = shared.is_active, has_flusher = shared.has_flusher;
    shared.has_exited = true;
    pthread_key_delete(shared.thread_exit);
    profile_unlock(PROFILE_LOCK_THREADS);
    if (has_flusher) {
        /* It may be waiting for the dynamic loader's lock, which dlclose() holds. */
        sem_post(&shared.stop);
        guest_join_within(shared.flusher, 100 * NS_PER_MS);
    }
    if (is_active)
        flush(OUTLETS_FLUSH_AT_EXIT);
    outlets_close();
}
