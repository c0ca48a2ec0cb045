/* libvklap's locks. They are taken in this order: threads, one thread's buffer, the run's outlets, history, labels.
 * None is held while waiting for I/O, but for an outlet's in vklap_flush(), once the last profiler is freed, and at
 * exit.
 */
#ifndef VKLAP_API_LOCK_H
#define VKLAP_API_LOCK_H

#include <pthread.h>
#include <stdbool.h>

enum {
    PROFILE_OUTLETS = 4 /* see outlets.c */
};

enum profile_lock {
    PROFILE_LOCK_THREADS,
    PROFILE_LOCK_FIRST_OUTLET,
    PROFILE_LOCK_HISTORY = PROFILE_LOCK_FIRST_OUTLET + PROFILE_OUTLETS,
    PROFILE_LOCK_LABELS,
    PROFILE_LOCK_COUNT
};

void profile_lock(enum profile_lock lock);
bool profile_try_lock(enum profile_lock lock);
void profile_unlock(enum profile_lock lock);

/* For a buffer's own lock. */
void profile_lock_mutex(pthread_mutex_t *mutex);
void profile_unlock_mutex(pthread_mutex_t *mutex);

/* True in a signal handler that interrupted libvklap, from which programs do call exit(). */
bool profile_lock_is_held_here(void);

#endif
