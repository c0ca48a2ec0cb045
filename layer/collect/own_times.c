#include "collect/own_times.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "measure/clocks.h"

#define SLACK_NS (20 * NS_PER_US) /* the kernels' clock may move in coarser steps than stamps do */

/* Where an execution lies on both clocks. */
struct frame {
    uint64_t first_ticks, mask;
    double tick_ns, wrap_ns;
    int64_t first_ns, last_ns;
};

/* A narrow clock shows each value again and again: gives the first such time that is not well before `from_ns`. */
static int64_t time_of(const struct frame *frame, uint64_t ticks, int64_t from_ns) {
    const int64_t from_ticks = (int64_t)((double)(from_ns - SLACK_NS - frame->first_ns) / frame->tick_ns);
    const uint64_t after = (ticks - frame->first_ticks - (uint64_t)from_ticks) & frame->mask;
    const double since_ns = ((double)from_ticks + (double)after) * frame->tick_ns;
    if (since_ns > (double)(frame->last_ns - frame->first_ns + SLACK_NS))
        return 0; /* it cannot be from this execution */
    return frame->first_ns + (int64_t)(since_ns + (since_ns < 0 ? -0.5 : 0.5));
}

static bool may_vanish(const struct work *work) {
    return (work->flags & (CAPTURE_WORK_CONDITIONAL | CAPTURE_WORK_INDIRECT | WORK_GATED)) ||
           !(work->grid[0] && work->grid[1] && work->grid[2]);
}

/* False if the times are impossible. A dispatch that did not run leaves its slot as the last execution did. */
static bool describe_work(const struct frame *frame, const struct work *work, const uint64_t *clocks, int64_t from_ns,
                          struct capture_work_detail *detail) {
    const struct own_ticks own = clocks_read(work, clocks);
    const int64_t start_ns = own.start ? time_of(frame, own.start, from_ns) : 0;
    if (start_ns < (may_vanish(work) ? frame->first_ns : 1))
        return may_vanish(work);
    detail->flags |= CAPTURE_DETAIL_RAN;
    detail->start_ns = start_ns;
    detail->running_ns = time_of(frame, own.end, start_ns) - start_ns;
    return detail->running_ns >= 0;
}

/* Works can start before their lap's opening stamp, which waits for all earlier work. Each later group starts after
 * the one before, which tells a narrow clock's wraps apart, unless a whole wrap passed unseen. */
static bool describe_lap(const struct frame *frame, struct execution *execution, const struct lap *lap, size_t first,
                         int64_t earliest_ns) {
    const int64_t *times = (const int64_t *)execution->stamps;
    const bool is_near = (double)(times[lap->open_stamp] - earliest_ns) < frame->wrap_ns / 4;
    int64_t from_ns = is_near ? earliest_ns : times[lap->open_stamp] - (int64_t)(frame->wrap_ns / 4);
    int64_t group_ns = from_ns, end_ns = 0;
    for (size_t i = first; i < first + lap->work_count; i++) {
        const struct work *work = &execution->recording->works.items[i];
        struct capture_work_detail *detail = &execution->details[i];
        *detail = (struct capture_work_detail){.flags = work->begins_group ? CAPTURE_DETAIL_STARTS_GROUP : 0};
        from_ns = work->begins_group ? group_ns : from_ns;
        if (work->end_count && !describe_work(frame, work, execution_clocks(execution), from_ns, detail))
            return execution_distrust(execution, CAPTURE_MISS_BAD_STAMPS);
        if (detail->flags & CAPTURE_DETAIL_RAN) {
            group_ns = work->begins_group || i == first ? detail->start_ns : group_ns;
            end_ns = max_of(end_ns, detail->start_ns + detail->running_ns);
        }
    }
    return !end_ns || (double)(times[lap->close_stamp] - end_ns + SLACK_NS) < frame->wrap_ns ||
           execution_distrust(execution, CAPTURE_MISS_CLOCK_WRAPPED);
}

bool own_times_describe(struct execution *execution, const struct family *family, uint64_t first_ticks,
                        int64_t earliest_ns) {
    const struct recording *recording = execution->recording;
    if (!recording->has_details)
        return true;
    const int64_t *times = (const int64_t *)execution->stamps;
    struct frame frame = {.first_ticks = first_ticks,
                          .mask = family_tick_mask(family) &
                                  (recording->device->has_narrow_kernel_clock ? UINT32_MAX : UINT64_MAX),
                          .tick_ns = recording->device->record.tick_ns,
                          .first_ns = times[0],
                          .last_ns = times[recording->stamp_count - 1]};
    frame.wrap_ns = (double)frame.mask * frame.tick_ns;
    execution->details = malloc(recording->works.count * sizeof *execution->details);
    bool is_sound = execution->details || execution_distrust(execution, CAPTURE_MISS_NO_RESOURCES);
    size_t first = 0;
    ARRAY_EACH (lap, &recording->laps) {
        is_sound = is_sound && describe_lap(&frame, execution, lap, first, earliest_ns);
        first += lap->work_count;
    }
    return is_sound;
}

/* The number of works in the group that begins at `details`, and when the first of them started, or INT64_MAX. */
static uint32_t measure_group(const struct capture_work_detail *details, uint32_t most, int64_t *start_ns) {
    uint32_t count = 0;
    *start_ns = INT64_MAX;
    for (; count < most && !(count && (details[count].flags & CAPTURE_DETAIL_STARTS_GROUP)); count++)
        if ((details[count].flags & CAPTURE_DETAIL_RAN) && details[count].start_ns < *start_ns)
            *start_ns = details[count].start_ns;
    return count;
}

/* A group in which nothing ran takes no time: it stands where the next one that did run begins. */
struct capture_lap own_times_cut_group(struct capture_lap *rest) {
    const int64_t end_ns = rest->start_ns + rest->duration_ns;
    int64_t own_ns, next_ns = INT64_MAX;
    struct capture_lap group = *rest;
    group.work_count = measure_group(rest->details, rest->work_count, &own_ns);
    const bool ran = own_ns != INT64_MAX;
    for (uint32_t at = group.work_count; ran && next_ns == INT64_MAX && at < rest->work_count;)
        at += measure_group(rest->details + at, rest->work_count - at, &next_ns);
    group.start_ns = ran ? clamped(own_ns, rest->start_ns, end_ns) : rest->start_ns;
    rest->start_ns = ran ? clamped(next_ns, group.start_ns, end_ns) : rest->start_ns;
    group.duration_ns = rest->start_ns - group.start_ns;
    rest->duration_ns = end_ns - rest->start_ns;
    rest->details += group.work_count;
    rest->work_count -= group.work_count;
    rest->flags &= ~(uint32_t)CAPTURE_LAP_UNCERTAIN;
    if (rest->work_count)
        group.flags &= ~(uint32_t)CAPTURE_LAP_END_STAMP;
    return group;
}
