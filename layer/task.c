#include "task.h"

#include "base/clock.h"
#include "base/guest.h"
#include "device.h"

static void unpack(struct task *task, uint64_t *yields, uint64_t *cycles) {
    const uint64_t packed = atomic_exchange(&task->packed, 0);
    *yields = packed & ((1 << TASK_COUNT_BITS) - 1);
    *cycles = packed >> TASK_COUNT_BITS;
}

void task_yield_slowly(struct task *task, const struct poll *poll) {
    uint64_t yields, cycles;
    atomic_compare_exchange_strong(&task->first_cycles, &(uint64_t){0}, poll->start_cycles);
    unpack(task, &yields, &cycles);
    task->packed++;
    task->yields += yields;
    task->cycles += cycles + (poll->end_cycles - poll->start_cycles);
    task->thread = guest_thread_id();
    if (poll->blocking)
        task->blocking = true;
}

/* Empties the task's yields into a record. */
static struct logged_task take_yields(struct task *task, enum task_name name, uint64_t submission) {
    struct logged_task logged = {.name = name, .submission = submission};
    if (!task->packed && !task->yields)
        return logged;
    unpack(task, &logged.yields, &logged.cycles);
    logged.polls = logged.yields += atomic_exchange(&task->yields, 0);
    logged.cycles += atomic_exchange(&task->cycles, 0);
    logged.start_cycles = atomic_exchange(&task->first_cycles, 0);
    logged.end_cycles = logged.last_yield_cycles = task->last_yield_cycles;
    logged.thread = task->thread;
    logged.flags = atomic_exchange(&task->blocking, false) ? CAPTURE_TASK_BLOCKING : 0;
    return logged;
}

static void flush_repeats(struct device *device, struct task *task, enum task_name name) {
    if (!task->repeats)
        return;
    const uint64_t now = clock_cycles();
    host_log_task(device, &(struct logged_task){.name = name,
                                                .flags = CAPTURE_TASK_READY | CAPTURE_TASK_REPEAT,
                                                .thread = task->thread,
                                                .start_cycles = now,
                                                .end_cycles = now,
                                                .polls = atomic_exchange(&task->repeats, 0),
                                                .cycles = atomic_exchange(&task->repeat_cycles, 0)});
}

void task_ready(struct device *device, struct task *task, const struct poll *poll, uint64_t submission, bool is_news) {
    const uint64_t cycles = poll->end_cycles - poll->start_cycles;
    struct logged_task logged = take_yields(task, poll->name, submission);
    if (!is_news && !logged.yields) {
        atomic_fetch_add_explicit(&task->repeat_cycles, cycles, memory_order_relaxed);
        if (!atomic_fetch_add_explicit(&task->repeats, 1, memory_order_relaxed))
            task->thread = guest_thread_id();
        return;
    }
    flush_repeats(device, task, poll->name);
    logged.flags |= CAPTURE_TASK_READY | (poll->blocking ? CAPTURE_TASK_BLOCKING : 0);
    logged.thread = guest_thread_id();
    if (!logged.start_cycles)
        logged.start_cycles = poll->start_cycles;
    logged.end_cycles = poll->end_cycles;
    logged.polls++;
    logged.cycles += cycles;
    host_log_task(device, &logged);
}

void task_flush(struct device *device, struct task *task, enum task_name name, uint64_t submission) {
    flush_repeats(device, task, name);
    const struct logged_task logged = take_yields(task, name, submission);
    if (logged.polls)
        host_log_task(device, &logged);
}
