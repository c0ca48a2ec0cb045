/* Counts the polls of one kind of wait on one object. Any number of threads may poll at once. */
#ifndef VKLAP_LAYER_WAITS_TASK_H
#define VKLAP_LAYER_WAITS_TASK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/device.h"
#include "core/host_log.h"

/* One call, in the processor's cycles. */
struct poll {
    enum task_name name;
    bool blocking;
    uint64_t start_cycles;
};

struct poll_tally {
    _Atomic uint64_t polls, cycles;
};

struct task {
    /* The first thread to poll has a tally to itself, so its spin needs no atomic addition. The tallies of
     * yields only grow: `logged` is how much of their sum is in the log. */
    _Atomic(void *) owner;
    struct poll_tally own, others, logged;
    _Atomic uint64_t first_cycles, last_yield_cycles;
    _Atomic uint64_t spin_start_cycles, timed_cycles; /* the start of the owner's latest poll; its latest timed one */
    struct poll_tally repeats;
    atomic_uint thread;
    atomic_bool blocking;
};

static inline void task_add_own(struct task *task, uint64_t start_cycles, uint64_t cycles) {
    atomic_store_explicit(&task->spin_start_cycles, start_cycles, memory_order_relaxed);
    atomic_store_explicit(&task->own.cycles, RELAXED(task->own.cycles) + cycles, memory_order_relaxed);
    atomic_store_explicit(&task->own.polls, RELAXED(task->own.polls) + 1, memory_order_release);
}

/* The poll, which has just returned, found the work pending. */
void task_yield(struct task *task, const struct poll *poll);

enum {
    SPIN_CYCLES = 4096, /* polls that begin within so long of each other are a spin */
    SPIN_TIMED = 16,    /* of whose polls one in so many is timed */
};

/* The same for most polls of a spin, with one reading of the clock and not two. Each is taken to be as long as the
 * latest that was timed, if there was so much time. False if task_yield() must count it. */
static inline bool task_spin(struct task *task, uint64_t start_cycles) {
    const uint64_t period_cycles = start_cycles - RELAXED(task->spin_start_cycles),
                   timed_cycles = RELAXED(task->timed_cycles);
    if (__builtin_expect(RELAXED(task->owner) != __builtin_thread_pointer() || !RELAXED(task->first_cycles) ||
                             RELAXED(task->own.polls) % SPIN_TIMED == 0 || period_cycles > SPIN_CYCLES,
                         false))
        return false;
    atomic_store_explicit(&task->last_yield_cycles, start_cycles, memory_order_relaxed);
    task_add_own(task, start_cycles, timed_cycles < period_cycles ? timed_cycles : period_cycles);
    return true;
}

/* The poll found it ready, which ends the task. Polls that bring no news are only added up, never logged one by one. */
void task_ready(struct device *device, struct task *task, const struct poll *poll, uint64_t submission, bool is_news);

/* Logs whatever the task has counted and not yet logged. */
void task_flush(struct device *device, struct task *task, enum task_name name, uint64_t submission);

#endif
