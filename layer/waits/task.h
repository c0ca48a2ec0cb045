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
    uint64_t start_cycles, end_cycles;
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
    struct poll_tally repeats;
    atomic_uint thread;
    atomic_bool blocking;
};

void task_yield_slowly(struct task *task, const struct poll *poll);

/* The poll found the work pending. */
static inline void task_yield(struct task *task, const struct poll *poll) {
    atomic_store_explicit(&task->last_yield_cycles, poll->end_cycles, memory_order_relaxed);
    if (RELAXED(task->owner) != __builtin_thread_pointer() || !RELAXED(task->first_cycles) || poll->blocking) {
        task_yield_slowly(task, poll);
        return;
    }
    const uint64_t cycles = RELAXED(task->own.cycles) + (poll->end_cycles - poll->start_cycles);
    atomic_store_explicit(&task->own.cycles, cycles, memory_order_relaxed);
    atomic_store_explicit(&task->own.polls, RELAXED(task->own.polls) + 1, memory_order_release);
}

/* The poll found it ready, which ends the task. Polls that bring no news are only added up, never logged one by one. */
void task_ready(struct device *device, struct task *task, const struct poll *poll, uint64_t submission, bool is_news);

/* Logs whatever the task has counted and not yet logged. */
void task_flush(struct device *device, struct task *task, enum task_name name, uint64_t submission);

#endif
