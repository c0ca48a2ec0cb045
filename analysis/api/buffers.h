/* Takes entries from the program's threads to the history and the run. Thread-safe, and safe across fork().
 *
 * Each thread fills a buffer of its own without a lock, and empties it when it is full. A thread of ours empties them
 * all twice a second, and ends soon after the last profiler is freed. */
#ifndef VKLAP_API_BUFFERS_H
#define VKLAP_API_BUFFERS_H

#include <pthread.h>
#include <stdatomic.h>

#include "api/entry.h"
#include "base/open_sessions.h"

/* The buffers are emptied while any profiler holds them. False when the process is out of resources. */
bool buffers_hold(void);
void buffers_release(void);

enum {
    BUFFERS_ENTRIES = 2048
};

struct thread_buffer {
    atomic_uint filled; /* only its own thread changes this, and lowers it only under the lock */
    uint32_t thread;
    struct open_sessions_table *open; /* or NULL */
    pthread_mutex_t lock;
    unsigned drained;
    struct thread_buffer *prev, *next;
    struct session_entry entries[BUFFERS_ENTRIES];
};

/* For the two inline functions below. */
extern _Thread_local struct thread_buffer *buffers_of_this_thread;
struct thread_buffer *buffers_attach_thread(void);
void buffers_drain_own(struct thread_buffer *buffer);

/* NULL when memory runs out. */
static inline struct thread_buffer *buffers_own(void) {
    return buffers_of_this_thread ? buffers_of_this_thread : buffers_attach_thread();
}

/* Fills in the entry's thread. */
static inline void buffers_add_session(struct thread_buffer *own, struct session_entry entry) {
    const unsigned filled = atomic_load_explicit(&own->filled, memory_order_relaxed);
    entry.thread = own->thread;
    own->entries[filled] = entry;
    atomic_store_explicit(&own->filled, filled + 1, memory_order_release);
    if (filled + 1 == BUFFERS_ENTRIES)
        buffers_drain_own(own);
}

/* Fills in the entry's thread. False when memory runs out. */
bool buffers_add_task(struct task_entry *entry);

/* Empties every thread's buffer, so that the history has all entries so far. */
void buffers_drain(void);

#endif
