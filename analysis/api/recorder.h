/* Takes entries from the program's threads to the history and the run. Thread-safe, and safe across fork().
 *
 * Each thread fills a buffer of its own without a lock, and empties it when it is full. A thread of ours empties them
 * all twice a second, and ends soon after the last profiler is freed. */
#ifndef VKLAP_API_RECORDER_H
#define VKLAP_API_RECORDER_H

#include <pthread.h>
#include <stdatomic.h>

#include "api/entry.h"

/* Each profiler holds the recorder. False when the process is out of resources. */
bool recorder_hold(void);
void recorder_release(void);

enum {
    RECORDER_BUFFER_ENTRIES = 2048
};

struct recorder_buffer {
    atomic_uint filled; /* only its own thread changes this, and lowers it only under the lock */
    uint32_t thread;
    pthread_mutex_t lock;
    unsigned drained;
    struct recorder_buffer *prev, *next;
    struct session_entry entries[RECORDER_BUFFER_ENTRIES];
};

/* For the two inline functions below. */
extern _Thread_local struct recorder_buffer *recorder_thread_buffer;
struct recorder_buffer *recorder_attach_thread(void);
void recorder_drain_own(struct recorder_buffer *buffer);

/* NULL when memory runs out. */
static inline struct recorder_buffer *recorder_own_buffer(void) {
    return recorder_thread_buffer ? recorder_thread_buffer : recorder_attach_thread();
}

/* Fills in the entry's thread. */
static inline void recorder_add_session(struct recorder_buffer *own, struct session_entry entry) {
    const unsigned filled = atomic_load_explicit(&own->filled, memory_order_relaxed);
    entry.thread = own->thread;
    own->entries[filled] = entry;
    atomic_store_explicit(&own->filled, filled + 1, memory_order_release);
    if (filled + 1 == RECORDER_BUFFER_ENTRIES)
        recorder_drain_own(own);
}

/* Fills in the entry's thread. False when memory runs out. */
bool recorder_add_task(struct task_entry *entry);

/* Empties every thread's buffer, so that the history has all entries so far. */
void recorder_drain(void);

/* Drains, looks for the run, flushes it and waits for the disk. False when there is no run. */
bool recorder_flush(void);

#endif
