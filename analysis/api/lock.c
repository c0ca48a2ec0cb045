#include "api/lock.h"

#include <signal.h>

static _Thread_local volatile sig_atomic_t held_count;

/* Zeros are an unlocked mutex. Each has a cache line of its own. */
static struct { _Alignas(128) pthread_mutex_t mutex; } locks[PROFILE_LOCK_COUNT];

void profile_lock_mutex(pthread_mutex_t *mutex) {
    held_count++;
    pthread_mutex_lock(mutex);
}

void profile_unlock_mutex(pthread_mutex_t *mutex) {
    pthread_mutex_unlock(mutex);
    held_count--;
}

void profile_lock(enum profile_lock lock) {
    profile_lock_mutex(&locks[lock].mutex);
}

bool profile_try_lock(enum profile_lock lock) {
    held_count++;
    const bool is_taken = pthread_mutex_trylock(&locks[lock].mutex) == 0;
    held_count -= !is_taken;
    return is_taken;
}

void profile_unlock(enum profile_lock lock) {
    profile_unlock_mutex(&locks[lock].mutex);
}

bool profile_lock_is_held_here(void) {
    return held_count != 0;
}
