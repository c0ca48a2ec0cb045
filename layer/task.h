/* Counts the polls of one kind of wait on one object. Any number of threads may poll at once. */
#ifndef VKLAP_LAYER_TASK_H
#define VKLAP_LAYER_TASK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct device;

#define TASK_NAMES(X)                                                                                                  \
    X(GetFenceStatus)                                                                                                  \
    X(WaitForFences)                                                                                                   \
    X(GetSemaphoreCounterValue)                                                                                        \
    X(WaitSemaphores) X(GetEventStatus) X(GetQueryPoolResults) X(QueueWaitIdle) X(DeviceWaitIdle)

enum task_name {
#define X(name) TASK_##name,
    TASK_NAMES(X)
#undef X
    TASK_NAME_COUNT
};

/* One call, in the processor's cycles. */
struct poll {
    enum task_name name;
    bool blocking;
    uint64_t start_cycles, end_cycles;
};

struct tally {
    _Atomic uint64_t polls, cycles;
};

struct task {
    /* The first thread to poll has a tally to itself, so its spin needs no atomic addition. The tallies of
     * yields only grow: `logged` is how much of their sum is in the log. */
    _Atomic(void *) owner;
    struct tally own, others, logged;
    _Atomic uint64_t first_cycles, last_yield_cycles;
    struct tally repeats;
    atomic_uint thread;
    atomic_bool blocking;
};

void task_yield_slowly(struct task *task, const struct poll *poll);

#define RELAXED(value) atomic_load_explicit(&(value), memory_order_relaxed)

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
