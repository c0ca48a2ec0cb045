/* What a program can wait for: fences, events, query pools and semaphores, and who signals each.
 *
 * An object gets its state when it is first signalled or polled, so one that only exists costs nothing. Timeline
 * semaphores have theirs from the start, which is how they are told from binary ones. */
#ifndef VKLAP_LAYER_WAITS_WAITABLE_H
#define VKLAP_LAYER_WAITS_WAITABLE_H

#include "waits/task.h"

#define SIGNAL_PENDING 0      /* its submission has not been collected */
#define SIGNAL_UNTIMED (-1)   /* nothing tells when it happened */
#define SIGNAL_FORGOTTEN (-2) /* it happened long ago */

struct signal {
    uint64_t value;
    uint64_t submission; /* 0 for the host, and for one that is only counted */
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
    atomic_bool unconsumed;          /* a binary one has a signal that nothing waits for yet */
    /* Under the lock of the device's waits. */
    uint64_t forgotten;           /* values up to this were reached long ago */
    ARRAY(struct signal) signals; /* by rising value */
};

/* A value of a semaphore, which is NULL if the layer cannot know who signals it. It holds a reference. */
struct semaphore_point {
    struct waitable *semaphore;
    uint64_t value;
    bool holds_stamps; /* a wait at a stage that no stamp can pass */
};

/* Waits for a queue, or the whole device, to be idle. */
struct idle_wait {
    struct task task;
    _Atomic uint64_t submission, seen; /* the newest, and the newest that a wait has outlasted */
};

/* What can be waited for on one device. */
struct waits {
    struct handle_map fences, events, query_pools, semaphores;
    struct idle_wait idle;
    pthread_mutex_t making_lock; /* held to give an object its state */
    pthread_mutex_t lock;        /* guards the histories of semaphores and events; no other lock is taken under it */
    struct host_set {
        VkEvent event;
        int64_t at_ns;
    } event_sets[1024]; /* a ring of the latest calls of vkSetEvent */
    size_t event_set_count;
};

__attribute__((noinline, cold)) struct waitable *waitable_make(struct device *device, struct handle_map *map,
                                                               uint64_t handle);

/* The state of an object in one of the device's four maps. NULL for a null handle, or when memory runs out. */
static inline struct waitable *waitable_of(struct device *device, struct handle_map *map, uint64_t handle) {
    struct waitable *waitable = handle_map_get(map, handle);
    return waitable || !handle ? waitable : waitable_make(device, map, handle);
}

static inline void waitable_renew(struct waitable *waitable, uint64_t submission) {
    if (waitable) {
        atomic_store_explicit(&waitable->submission, submission, memory_order_relaxed);
        atomic_store_explicit(&waitable->has_news, true, memory_order_release);
    }
}

/* Logs the polls of every object and queue that have not been logged. */
void waitables_flush(struct device *device);
void waitables_forget(struct device *device);

/* A submission waits for a semaphore, which may be NULL, or signals one. A binary one ignores the given value. */
struct semaphore_point semaphore_add_wait(struct waitable *semaphore, uint64_t value);
struct semaphore_point semaphore_add_signal(struct waitable *semaphore, struct signal signal);

/* A signal by the host, or by a submission that the collector will not meet. It takes NULL. */
void semaphore_add_outside_signal(struct waitable *semaphore, uint64_t value, int64_t at_ns);

/* The signal that first reaches `value`. One that is not known yet reads as pending. */
struct signal semaphore_find_signal(struct waitable *semaphore, uint64_t value);

/* Notes when the submission that signals `point` ended. */
void semaphore_time_signal(const struct semaphore_point *point, uint64_t submission, int64_t end_ns);

/* When the host first set an event at or after `since_ns`, or 0. */
int64_t event_first_set(const struct device *device, VkEvent event, int64_t since_ns);

void semaphore_release(void *semaphore);

#endif
