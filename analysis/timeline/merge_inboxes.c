/* Fills the merge's inboxes. */
#include "base/map.h"
#include "base/numbers.h"
#include "timeline/merge.h"

enum {
    FIRST_CAPACITY_BYTES = 1024
};

struct inbox *merge_new_inbox(struct merge *merge, const struct timeline_queue *queue, struct timeline_counts *counts) {
    struct inbox *inbox = calloc(1, sizeof *inbox);
    if (!inbox || (queue && !ARRAY_REACH(&merge->devices, queue->device->index)) ||
        !ARRAY_PUSH(&merge->inboxes, inbox)) {
        free(inbox);
        return NULL;
    }
    *inbox = (struct inbox){.queue = queue, .counts = counts, .last_ns = INT64_MIN, .order = merge->inboxes.count};
    return inbox;
}

static bool make_room(struct merge *merge, struct inbox *inbox, size_t bytes) {
    if (!inbox->listed) {
        if (!ARRAY_PUSH(&merge->heap, (struct merge_slot){.inbox = inbox}))
            return false;
        inbox->listed = true;
        if (inbox->queue)
            merge->devices.items[inbox->queue->device->index].waiting_inboxes++;
    }
    if (inbox->capacity - inbox->tail < bytes && inbox->head > inbox->tail / 4) {
        memmove(inbox->bytes, inbox->bytes + inbox->head, inbox->tail - inbox->head);
        inbox->open -= inbox->head;
        inbox->tail -= inbox->head;
        inbox->head = 0;
    }
    return inbox->capacity - inbox->tail >= bytes ||
           array_grow(&inbox->bytes, &inbox->capacity, inbox->tail + bytes + FIRST_CAPACITY_BYTES, 1);
}

static inline bool has_room(const struct inbox *inbox, size_t bytes) {
    return inbox->listed && inbox->capacity - inbox->tail >= bytes;
}

static inline void *take_room(struct merge *merge, struct inbox *inbox, size_t bytes) {
    inbox->tail += bytes;
    merge->held_bytes += bytes;
    return inbox->bytes + inbox->tail - bytes;
}

static inline void *append(struct merge *merge, struct inbox *inbox, size_t bytes) {
    return has_room(inbox, bytes) || make_room(merge, inbox, bytes) ? take_room(merge, inbox, bytes) : NULL;
}

bool merge_add_event(struct merge *merge, struct inbox *inbox, const struct inbox_event *event) {
    struct inbox_event *kept = append(merge, inbox, sizeof *kept);
    if (!kept)
        return false;
    *kept = *event;
    inbox->unsorted |= event->time_ns < inbox->last_ns;
    inbox->last_ns = max_of(inbox->last_ns, event->time_ns);
    return true;
}

bool merge_add_submission(struct merge *merge, struct inbox *inbox, const struct timeline_submission *submission,
                          bool in_window) {
    const struct timeline_submission *previous = merge_open_submission(inbox);
    if (previous->lap_count)
        inbox->last_ns = previous->end_ns;
    struct inbox_lap *entry = append(merge, inbox, inbox_submission_bytes(submission));
    if (!entry)
        return false;
    *entry = (struct inbox_lap){.start_ns = max_of(submission->submit_ns, inbox->last_ns)};
    struct inbox_submission *kept = inbox_submission_of(entry);
    kept->facts = *submission;
    kept->in_window = in_window;
    for (uint32_t i = 0; i < submission->wait_count; i++)
        kept->waits[i] = submission->waits[i];
    inbox->open = (size_t)((unsigned char *)entry - inbox->bytes);
    inbox->open_waits = true;
    return true;
}

struct timeline_submission *merge_open_submission(struct inbox *inbox) {
    return inbox->open_waits ? &inbox_submission_of((struct inbox_lap *)(inbox->bytes + inbox->open))->facts
                             : &inbox->submission;
}

struct inbox_work merge_describe_work(const struct timeline_work *work) {
    return (struct inbox_work){.work = work,
                               .row = work->kernel ? CAPTURE_WORK_KIND_COUNT + work->kernel->index : work->facts.kind,
                               .is_dispatch = work->kernel != NULL,
                               .is_kept_dispatch = work->kernel && !work->excluded};
}

static inline void count_in_submission(struct timeline_submission *submission, const struct inbox_lap *lap) {
    submission->lap_count++;
    submission->end_ns = lap->start_ns + lap->duration_ns;
    submission->dispatch_count += lap->kept_dispatches;
}

static __attribute__((noinline)) bool add_any_lap(struct merge *merge, struct inbox *inbox,
                                                  const struct capture_lap *read, int64_t start_ns,
                                                  const struct inbox_work *works) {
    const uint32_t flags =
        (read->flags & (CAPTURE_LAP_UNCERTAIN | CAPTURE_LAP_END_STAMP)) | (read->details ? INBOX_LAP_DETAILED : 0);
    struct inbox_lap *lap = append(merge, inbox, inbox_lap_bytes(read->work_count, flags));
    if (!lap)
        return false;
    struct timeline_submission *submission = merge_open_submission(inbox);
    *lap = (struct inbox_lap){
        .start_ns = start_ns, .duration_ns = read->duration_ns, .flags = flags, .work_count = read->work_count};
    if (read->details)
        memcpy(lap->works + read->work_count, read->details, read->work_count * sizeof *read->details);
    bool all_excluded = true;
    for (uint32_t i = 0; i < read->work_count; i++) {
        const struct inbox_work *work = &works[read->works[i]];
        lap->works[i] = work->work;
        lap->flags |= work->row != works[read->works[0]].row ? TIMELINE_LAP_MIXED : 0;
        lap->kept_dispatches += work->is_kept_dispatch;
        lap->filtered_dispatches += work->is_dispatch && !work->is_kept_dispatch;
        all_excluded &= work->work->excluded;
        submission->pattern = map_key_number(submission->pattern, work->row);
    }
    lap->flags |= all_excluded ? INBOX_LAP_EXCLUDED : 0;
    if (lap->kept_dispatches == lap->work_count && !(lap->flags & CAPTURE_LAP_UNCERTAIN))
        lap->flags |= INBOX_LAP_PLAIN;
    if (!submission->lap_count) {
        submission->start_ns = start_ns;
        if (inbox->open_waits)
            ((struct inbox_lap *)(inbox->bytes + inbox->open))->start_ns = start_ns;
    }
    count_in_submission(submission, lap);
    return true;
}

/* Nearly every lap holds one plain dispatch and is not its submission's first, so that case has a fast path. */
bool merge_add_lap(struct merge *merge, struct inbox *inbox, const struct capture_lap *read, int64_t start_ns,
                   const struct inbox_work *works) {
    const struct inbox_work *only = &works[read->works[0]];
    struct timeline_submission *submission = merge_open_submission(inbox);
    if (read->work_count > 1 || !only->is_kept_dispatch || (read->flags & ~CAPTURE_LAP_END_STAMP) ||
        !submission->lap_count || !has_room(inbox, inbox_lap_bytes(1, 0)))
        return add_any_lap(merge, inbox, read, start_ns, works);
    struct inbox_lap *lap = take_room(merge, inbox, inbox_lap_bytes(1, 0));
    *lap = (struct inbox_lap){start_ns, read->duration_ns, read->flags | INBOX_LAP_PLAIN, 1, 1, 0};
    lap->works[0] = only->work;
    submission->pattern = map_key_number(submission->pattern, only->row);
    count_in_submission(submission, lap);
    return true;
}
