#include "report/ledger/gap.h"

#include "base/clock.h"
#include "base/numbers.h"

/* Polls that are closer than this notice no later than a thread that blocks. */
#define MIN_PAUSE_NS (20 * NS_PER_US)
/* A thread that blocks instead of polling takes about this long to wake, so a better poll cannot save it. */
#define WAKE_UP_NS (10 * NS_PER_US)
/* A spinning thread that notices later than this was not running. */
#define LOST_CORE_NS (200 * NS_PER_US)
/* Resetting a fence and starting a command buffer, which one larger submission removes along with the round trip. */
#define TURN_AROUND_NS (10 * NS_PER_US)
/* From the end of a submission's call to its start on a device that is awake. */
#define LAUNCH_NS (20 * NS_PER_US)
/* Work that takes longer than this to start on an idle device is waiting for something that we cannot see. */
#define MAX_LAUNCH_NS (10 * NS_PER_MS)

enum {
    MIN_TELLING_YIELDS = 3,
    MAX_GLANCE_YIELDS = 7,
    SPINNER_CREDIT = 16,
    MAX_PAUSE_GROWTH = 16, /* from the mean of a task's earlier pauses to its last, even if it backs off */
};

bool gap_task_glances(const struct capture_task *task) {
    return task->yield_count > 1 && task->yield_count <= MAX_GLANCE_YIELDS && !(task->flags & CAPTURE_TASK_BLOCKING) &&
           task->last_yield_ns - task->start_ns < (int64_t)(task->yield_count - 1) * MIN_PAUSE_NS &&
           task->last_yield_ns && task->end_ns - task->last_yield_ns > LOST_CORE_NS;
}

/* The last pause is left out of the mean, since it is the one in question. A thread that spins loses its core for
 * milliseconds at a time, which lifts the mean too, but leaves the last pause far above it. */
bool gap_task_spins(struct gap_spinner *spinner, const struct timeline_task *task) {
    const struct capture_task *facts = &task->facts;
    const bool knows_last_pause = facts->last_yield_ns && !(facts->flags & CAPTURE_TASK_BLOCKING);
    const int64_t last_pause_ns = knows_last_pause ? facts->end_ns - facts->last_yield_ns : 0;
    const int64_t away_ns = facts->end_ns - facts->start_ns - last_pause_ns - (int64_t)facts->total_poll_ns;
    const int64_t pause_ns = facts->yield_count > 1 ? away_ns / (int64_t)(facts->yield_count - 1) : INT64_MAX;
    const bool spins = pause_ns < MIN_PAUSE_NS || last_pause_ns / MAX_PAUSE_GROWTH > pause_ns;
    if (facts->yield_count >= MIN_TELLING_YIELDS) {
        *spinner = (struct gap_spinner){task->name, facts->thread, spins ? SPINNER_CREDIT : 0};
        return spins;
    }
    const bool has_credit = spinner->credit && spinner->name == task->name && spinner->thread == facts->thread;
    spinner->credit -= has_credit;
    return spins || has_credit;
}

/* The mean time that a task spent away between two polls; 0 if it polled once. */
static int64_t mean_pause_ns(const struct capture_task *task) {
    const int64_t elapsed_ns = max_of(task->end_ns - task->start_ns, 0);
    if (task->poll_count < 2 || task->total_poll_ns >= (uint64_t)elapsed_ns)
        return 0;
    return (elapsed_ns - (int64_t)task->total_poll_ns) / (int64_t)(task->poll_count - 1);
}

/* The part of `unnoticed_ns` that lay between the last two polls. */
static int64_t slow_poll_ns(const struct capture_task *wait, int64_t unnoticed_ns) {
    const int64_t pause_ns = mean_pause_ns(wait);
    if (pause_ns < MIN_PAUSE_NS)
        return 0;
    int64_t late_ns = min_of(unnoticed_ns, wait->end_ns - wait->last_yield_ns);
    /* The last poll itself may have slept, waiting as it should. */
    if (wait->flags & CAPTURE_TASK_BLOCKING)
        late_ns = min_of(late_ns, 2 * pause_ns);
    return max_of(late_ns - WAKE_UP_NS, 0);
}

struct gap_parts gap_split(const struct gap *gap) {
    const int64_t length_ns = gap->end_ns - gap->start_ns;
    if (length_ns <= gap->error_ns)
        return (struct gap_parts){.unexplained_ns = length_ns};

    /* The gap is put down to the host up to the point where its work should have been under way. */
    const bool released_late = gap->release_ns > gap->start_ns;
    const int64_t due_ns = gap->release_ns + gap->call_ns + (released_late ? MAX_LAUNCH_NS : LAUNCH_NS);
    int64_t left_ns = up_to(due_ns - gap->start_ns, length_ns);
    struct gap_parts parts = {.unexplained_ns = length_ns - left_ns, .was_submitting = !released_late};

    const struct capture_task *wait = gap->wait;
    parts.followed_wait = wait && wait->end_ns >= gap->start_ns - gap->error_ns && wait->end_ns <= gap->waited_by_ns;
    const int64_t unnoticed_ns =
        parts.followed_wait ? max_of(min_of(wait->end_ns, gap->release_ns) - max_of(gap->start_ns, wait->start_ns), 0)
                            : 0;
    if (parts.followed_wait && !gap->wait_spins)
        parts.slow_poll_ns = take_from(&left_ns, slow_poll_ns(wait, unnoticed_ns));
    parts.compile_ns = take_from(&left_ns, gap->compiling_ns);
    if (parts.followed_wait) {
        const int64_t launch_ns = max_of(min_of(gap->end_ns, due_ns) - gap->release_ns, 0);
        parts.round_trip_ns = take_from(&left_ns, unnoticed_ns - parts.slow_poll_ns + launch_ns);
        if (gap->wait_spins && unnoticed_ns > LOST_CORE_NS && !(wait->flags & CAPTURE_TASK_BLOCKING))
            parts.lost_core_ns = min_of(unnoticed_ns, parts.round_trip_ns);
        if (left_ns < TURN_AROUND_NS)
            parts.round_trip_ns += take_from(&left_ns, left_ns);
    }
    parts.starved_ns = left_ns;
    return parts;
}
