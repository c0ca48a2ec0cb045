/* What a program can wait for: fences, events, query pools and semaphores, and who signals each. */
#ifndef VKLAP_LAYER_WAITABLE_H
#define VKLAP_LAYER_WAITABLE_H

#include "device.h"

#define SIGNAL_PENDING 0  /* its submission has not been collected */
#define SIGNAL_UNTIMED -1 /* nothing tells when it happened */

struct signal {
    uint64_t value;
    uint64_t submission; /* 0 for the host */
    int64_t at_ns;
};

struct waitable {
    struct device *device;
    enum task_name poll_name; /* the waiting command, if there is one, is the next name */
    struct task poll, wait;
    _Atomic uint64_t submission; /* the last to signal it */
    atomic_bool has_news;        /* no poll has seen that signal yet */

    /* Semaphores only. A binary one counts its signals, as a timeline would. */
    atomic_uint references;
    bool is_timeline;
    _Atomic uint64_t promised, seen; /* the highest values signalled or submitted, and found by a poll */
    /* Under the device's lock. */
    bool unconsumed;
    uint64_t forgotten;           /* values up to this were reached long ago */
    ARRAY(struct signal) signals; /* by rising value */
};

static inline void waitable_renew(struct waitable *waitable, uint64_t submission) {
    if (waitable) {
        atomic_store_explicit(&waitable->submission, submission, memory_order_relaxed);
        atomic_store_explicit(&waitable->has_news, true, memory_order_release);
    }
}

/* Logs the polls of every object that have not been logged. */
void waitables_flush(struct device *device);
void waitables_forget(struct device *device);

/* The next three need the device's lock. */

/* Notes a signal, and returns its value, which for a binary semaphore is not the one given. */
uint64_t semaphore_add_signal(struct waitable *semaphore, struct signal signal);

/* The signal that first reaches `value`. NULL if it is forgotten, or not known yet. */
struct signal *semaphore_find_signal(struct waitable *semaphore, uint64_t value);

/* When the host first set an event at or after `since_ns`, or 0. */
int64_t event_first_set(const struct device *device, VkEvent event, int64_t since_ns);

void semaphore_release(void *semaphore);

#endif
