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

struct task {
    /* A spin costs one atomic addition a poll: cycles above TASK_COUNT_BITS, and the count of yields below. */
    _Atomic uint64_t packed;
    _Atomic uint64_t first_cycles, last_yield_cycles;
    _Atomic uint64_t yields, cycles; /* what `packed` could not hold */
    _Atomic uint64_t repeats, repeat_cycles;
    atomic_uint thread;
    atomic_bool blocking;
};

enum {
    TASK_COUNT_BITS = 21,
    TASK_PACKED_LIMIT = 1 << (TASK_COUNT_BITS - 1)
};

void task_yield_slowly(struct task *task, const struct poll *poll);

/* The poll found the work pending. */
static inline void task_yield(struct task *task, const struct poll *poll) {
    const uint64_t cycles = poll->end_cycles - poll->start_cycles;
    const uint64_t count = atomic_load_explicit(&task->packed, memory_order_relaxed) & ((1 << TASK_COUNT_BITS) - 1);
    if (count && count < TASK_PACKED_LIMIT && cycles < TASK_PACKED_LIMIT && !poll->blocking)
        atomic_fetch_add_explicit(&task->packed, cycles << TASK_COUNT_BITS | 1, memory_order_relaxed);
    else
        task_yield_slowly(task, poll);
    atomic_store_explicit(&task->last_yield_cycles, poll->end_cycles, memory_order_relaxed);
}

/* The poll found it ready, which ends the task. Polls that bring no news are only added up, never logged one by one. */
void task_ready(struct device *device, struct task *task, const struct poll *poll, uint64_t submission, bool is_news);

/* Logs whatever the task has counted and not yet logged. */
void task_flush(struct device *device, struct task *task, enum task_name name, uint64_t submission);

#endif
