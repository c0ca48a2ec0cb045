/* Fills the merge's lanes. */
#include "base/map.h"
#include "base/numbers.h"
#include "timeline/merge.h"

enum {
    FIRST_CAPACITY_BYTES = 1024
};

struct lane *merge_new_lane(struct merge *merge, const struct timeline_queue *queue, struct timeline_counts *counts) {
    struct lane *lane = calloc(1, sizeof *lane);
    if (!lane || (queue && !ARRAY_REACH(&merge->devices, queue->device->index)) || !ARRAY_PUSH(&merge->lanes, lane)) {
        free(lane);
        return NULL;
    }
    *lane = (struct lane){.queue = queue, .counts = counts, .last_ns = INT64_MIN, .order = merge->lanes.count};
    return lane;
}

static bool make_room(struct merge *merge, struct lane *lane, size_t bytes) {
    if (!lane->listed) {
        if (!ARRAY_PUSH(&merge->heap, (struct merge_slot){.lane = lane}))
            return false;
        lane->listed = true;
        if (lane->queue)
            merge->devices.items[lane->queue->device->index].waiting_lanes++;
    }
    if (lane->capacity - lane->tail < bytes && lane->head > lane->tail / 4) {
        memmove(lane->bytes, lane->bytes + lane->head, lane->tail - lane->head);
        lane->open -= lane->head;
        lane->tail -= lane->head;
        lane->head = 0;
    }
    return lane->capacity - lane->tail >= bytes ||
           array_grow(&lane->bytes, &lane->capacity, lane->tail + bytes + FIRST_CAPACITY_BYTES, 1);
}

static inline bool has_room(const struct lane *lane, size_t bytes) {
    return lane->listed && lane->capacity - lane->tail >= bytes;
}

static inline void *take_room(struct merge *merge, struct lane *lane, size_t bytes) {
    lane->tail += bytes;
    merge->held_bytes += bytes;
    return lane->bytes + lane->tail - bytes;
}

static inline void *append(struct merge *merge, struct lane *lane, size_t bytes) {
    return has_room(lane, bytes) || make_room(merge, lane, bytes) ? take_room(merge, lane, bytes) : NULL;
}

bool merge_add_event(struct merge *merge, struct lane *lane, const struct lane_event *event) {
    struct lane_event *kept = append(merge, lane, sizeof *kept);
    if (!kept)
        return false;
    *kept = *event;
    lane->unsorted |= event->time_ns < lane->last_ns;
    lane->last_ns = max_of(lane->last_ns, event->time_ns);
    return true;
}

bool merge_add_submission(struct merge *merge, struct lane *lane, const struct timeline_submission *submission,
                          bool in_window) {
    const struct timeline_submission *previous = merge_open_submission(lane);
    if (previous->lap_count)
        lane->last_ns = previous->end_ns;
    struct lane_lap *entry = append(merge, lane, lane_submission_bytes(submission));
    if (!entry)
        return false;
    *entry = (struct lane_lap){.start_ns = max_of(submission->submit_ns, lane->last_ns)};
    struct lane_submission *kept = lane_submission_of(entry);
    kept->facts = *submission;
    kept->in_window = in_window;
    for (uint32_t i = 0; i < submission->wait_count; i++)
        kept->waits[i] = submission->waits[i];
    lane->open = (size_t)((unsigned char *)entry - lane->bytes);
    lane->open_waits = true;
    return true;
}

struct timeline_submission *merge_open_submission(struct lane *lane) {
    return lane->open_waits ? &lane_submission_of((struct lane_lap *)(lane->bytes + lane->open))->facts
                            : &lane->submission;
}

struct lane_work merge_describe_work(const struct timeline_work *work) {
    return (struct lane_work){.work = work,
                              .row = work->kernel ? CAPTURE_WORK_KIND_COUNT + work->kernel->index : work->facts.kind,
                              .is_dispatch = work->kernel != NULL,
                              .is_kept_dispatch = work->kernel && !work->excluded};
}

static inline void count_in_submission(struct timeline_submission *submission, const struct lane_lap *lap) {
    submission->lap_count++;
    submission->end_ns = lap->start_ns + lap->duration_ns;
    submission->dispatch_count += lap->kept_dispatches;
}

static __attribute__((noinline)) bool add_any_lap(struct merge *merge, struct lane *lane,
                                                  const struct capture_lap *group, int64_t start_ns,
                                                  const struct lane_work *works) {
    struct lane_lap *lap = append(merge, lane, lane_lap_bytes(group->work_count));
    if (!lap)
        return false;
    struct timeline_submission *submission = merge_open_submission(lane);
    *lap = (struct lane_lap){.start_ns = start_ns,
                             .duration_ns = group->duration_ns,
                             .flags = group->flags & (CAPTURE_LAP_UNCERTAIN | CAPTURE_LAP_END_STAMP),
                             .work_count = group->work_count};
    bool all_excluded = true;
    for (uint32_t i = 0; i < group->work_count; i++) {
        const struct lane_work *member = &works[group->works[i]];
        lap->works[i] = member->work;
        lap->flags |= member->row != works[group->works[0]].row ? TIMELINE_LAP_MIXED : 0;
        lap->kept_dispatches += member->is_kept_dispatch;
        lap->filtered_dispatches += member->is_dispatch && !member->is_kept_dispatch;
        all_excluded &= member->work->excluded;
        submission->pattern = map_key_number(submission->pattern, member->row);
    }
    lap->flags |= all_excluded ? LANE_LAP_EXCLUDED : 0;
    if (lap->kept_dispatches == lap->work_count && !(lap->flags & CAPTURE_LAP_UNCERTAIN))
        lap->flags |= LANE_LAP_PLAIN;
    if (!submission->lap_count) {
        submission->start_ns = start_ns;
        if (lane->open_waits)
            ((struct lane_lap *)(lane->bytes + lane->open))->start_ns = start_ns;
    }
    count_in_submission(submission, lap);
    return true;
}

/* Nearly every lap is one plain dispatch after another lap, and so gets a way of its own. */
bool merge_add_lap(struct merge *merge, struct lane *lane, const struct capture_lap *group, int64_t start_ns,
                   const struct lane_work *works) {
    const struct lane_work *only = &works[group->works[0]];
    struct timeline_submission *submission = merge_open_submission(lane);
    if (group->work_count > 1 || !only->is_kept_dispatch || (group->flags & ~CAPTURE_LAP_END_STAMP) ||
        !submission->lap_count || !has_room(lane, lane_lap_bytes(1)))
        return add_any_lap(merge, lane, group, start_ns, works);
    struct lane_lap *lap = take_room(merge, lane, lane_lap_bytes(1));
    *lap = (struct lane_lap){start_ns, group->duration_ns, group->flags | LANE_LAP_PLAIN, 1, 1, 0};
    lap->works[0] = only->work;
    submission->pattern = map_key_number(submission->pattern, only->row);
    count_in_submission(submission, lap);
    return true;
}
