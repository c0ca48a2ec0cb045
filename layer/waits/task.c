#include "waits/task.h"

#include "base/clock.h"
#include "base/guest.h"

void task_yield(struct task *task, const struct poll *poll) {
    const uint64_t end_cycles = clock_cycles(), cycles = end_cycles - poll->start_cycles;
    atomic_store_explicit(&task->last_yield_cycles, end_cycles, memory_order_relaxed);
    if (RELAXED(task->owner) == __builtin_thread_pointer() && RELAXED(task->first_cycles) && !poll->blocking) {
        atomic_store_explicit(&task->timed_cycles, cycles, memory_order_relaxed);
        task_add_own(task, poll->start_cycles, cycles);
        return;
    }
    atomic_compare_exchange_strong(&task->owner, &(void *){NULL}, __builtin_thread_pointer());
    atomic_compare_exchange_strong(&task->first_cycles, &(uint64_t){0}, poll->start_cycles);
    task->thread = guest_thread_id();
    if (poll->blocking)
        task->blocking = true;
    task->others.cycles += cycles;
    task->others.polls++;
}

/* Raises `*logged` to `total`, and returns by how much. */
static uint64_t claim(_Atomic uint64_t *logged, uint64_t total) {
    uint64_t before = *logged;
    while (before < total && !atomic_compare_exchange_weak(logged, &before, total))
        continue;
    return before < total ? total - before : 0;
}

/* Empties the task's yields into a record. */
static struct logged_task take_yields(struct task *task, enum task_name name, uint64_t submission) {
    struct logged_task logged = {.name = name, .submission = submission};
    logged.polls = logged.yields = claim(&task->logged.polls, task->own.polls + task->others.polls);
    if (!logged.yields)
        return logged;
    logged.cycles = claim(&task->logged.cycles, task->own.cycles + task->others.cycles);
    logged.start_cycles = atomic_exchange(&task->first_cycles, 0);
    logged.end_cycles = logged.last_yield_cycles = task->last_yield_cycles;
    logged.thread = task->thread;
    logged.flags = atomic_exchange(&task->blocking, false) ? CAPTURE_TASK_BLOCKING : 0;
    return logged;
}

static void flush_repeats(struct device *device, struct task *task, enum task_name name) {
    if (!task->repeats.polls)
        return;
    const uint64_t now = clock_cycles();
    host_log_task(device->log, &(struct logged_task){.name = name,
                                                     .flags = CAPTURE_TASK_READY | CAPTURE_TASK_REPEAT,
                                                     .thread = task->thread,
                                                     .start_cycles = now,
                                                     .end_cycles = now,
                                                     .polls = atomic_exchange(&task->repeats.polls, 0),
                                                     .cycles = atomic_exchange(&task->repeats.cycles, 0)});
}

void task_ready(struct device *device, struct task *task, const struct poll *poll, uint64_t submission, bool is_news) {
    const uint64_t end_cycles = clock_cycles(), cycles = end_cycles - poll->start_cycles;
    struct logged_task logged = take_yields(task, poll->name, submission);
    if (!is_news && !logged.yields) {
        atomic_fetch_add_explicit(&task->repeats.cycles, cycles, memory_order_relaxed);
        if (!atomic_fetch_add_explicit(&task->repeats.polls, 1, memory_order_relaxed))
            task->thread = guest_thread_id();
        return;
    }
    flush_repeats(device, task, poll->name);
    logged.flags |= CAPTURE_TASK_READY | (poll->blocking ? CAPTURE_TASK_BLOCKING : 0);
    logged.thread = guest_thread_id();
    if (!logged.start_cycles)
        logged.start_cycles = poll->start_cycles;
    logged.end_cycles = end_cycles;
    logged.end_ns = clock_now_ns();
    logged.polls++;
    logged.cycles += cycles;
    host_log_task(device->log, &logged);
}

void task_flush(struct device *device, struct task *task, enum task_name name, uint64_t submission) {
    flush_repeats(device, task, name);
    const struct logged_task logged = take_yields(task, name, submission);
    if (logged.polls)
        host_log_task(device->log, &logged);
}
