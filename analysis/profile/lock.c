#include "profile/lock.h"

#include <signal.h>

static _Thread_local volatile sig_atomic_t held_count;

static pthread_mutex_t mutexes[PROFILE_LOCK_COUNT] = {
    [PROFILE_LOCK_THREADS] = PTHREAD_MUTEX_INITIALIZER,
    [PROFILE_LOCK_RUN] = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    [PROFILE_LOCK_HISTORY] = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    [PROFILE_LOCK_LABELS] = PTHREAD_MUTEX_INITIALIZER,
};

void profile_lock_mutex(pthread_mutex_t *mutex) {
    held_count++;
    pthread_mutex_lock(mutex);
}

void profile_unlock_mutex(pthread_mutex_t *mutex) {
    pthread_mutex_unlock(mutex);
    held_count--;
}

void profile_lock(enum profile_lock lock) {
    profile_lock_mutex(&mutexes[lock]);
}

void profile_unlock(enum profile_lock lock) {
    profile_unlock_mutex(&mutexes[lock]);
}

bool profile_lock_is_held_here(void) {
    return held_count != 0;
}
