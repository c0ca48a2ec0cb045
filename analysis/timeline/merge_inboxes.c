/* Fills the merge's inboxes. */
#include "base/map.h"
#include "capture/read/attribution.h"
#include "timeline/merge.h"

enum {
    FIRST_CAPACITY_BYTES = 1024,
    KEPT_FLAGS = CAPTURE_LAP_UNCERTAIN | CAPTURE_LAP_END_STAMP | CAPTURE_LAP_LAUNCH_TO_END | CAPTURE_LAP_SAMPLING,
    LONE_FLAGS = CAPTURE_LAP_UNCERTAIN | CAPTURE_LAP_SAMPLING, /* a lap with one of these is delivered alone */
    CLOCKED_FLAGS = CAPTURE_LAP_CLOCKED | INBOX_LAP_DETAILED,
};

__attribute__((noinline)) struct inbox *merge_new_inbox(struct merge *merge, const struct timeline_queue *queue,
                                                        struct timeline_counts *counts) {
    struct inbox *inbox = calloc(1, sizeof *inbox);
    if (!inbox || (queue && !ARRAY_REACH(&merge->devices, queue->device->index)) ||
        !ARRAY_PUSH(&merge->inboxes, inbox)) {
        free(inbox);
        return NULL;
    }
    *inbox = (struct inbox){.queue = queue, .counts = counts, .last_ns = INT64_MIN, .order = merge->inboxes.count};
    return inbox;
}

static __attribute__((noinline)) bool make_room(struct merge *merge, struct inbox *inbox, size_t bytes) {
    if (!inbox->listed) {
        if (!ARRAY_PUSH(&merge->heap, (struct merge_slot){.inbox = inbox}))
            return false;
        inbox->listed = true;
        if (inbox->queue)
            merge->devices.items[inbox->queue->device->index].waiting_inboxes++;
    }
    if (inbox->capacity - inbox->tail < bytes && inbox->head > inbox->tail / 4)
        inbox_compact(inbox);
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

struct inbox_event *merge_add_event(struct merge *merge, struct inbox *inbox, enum inbox_kind kind, int64_t time_ns) {
    struct inbox_event *event = append(merge, inbox, sizeof *event);
    if (!event)
        return NULL;
    event->time_ns = time_ns;
    event->kind = kind;
    inbox->unsorted |= time_ns < inbox->last_ns + (kind == INBOX_SESSION);
    inbox->last_ns = max_of(inbox->last_ns, time_ns);
    return event;
}

struct timeline_submission *merge_add_submission(struct merge *merge, struct inbox *inbox,
                                                 const struct capture_submission *read, int64_t submit_ns,
                                                 bool in_window) {
    const struct timeline_submission *previous = merge_open_submission(inbox);
    if (previous->lap_count)
        inbox->last_ns = previous->end_ns;
    struct inbox_lap *entry = append(merge, inbox, inbox_submission_bytes(read->wait_count));
    if (!entry)
        return NULL;
    *entry = (struct inbox_lap){.start_ns = max_of(submit_ns, inbox->last_ns)};
    struct inbox_submission *kept = inbox_submission_of(entry);
    struct timeline_submission *submission = &kept->facts;
    submission->id = read->id;
    submission->queue = inbox->queue;
    submission->thread = read->thread;
    submission->call_ns = read->call_ns;
    submission->submit_ns = submission->start_ns = submission->end_ns = submit_ns;
    submission->lap_count = submission->dispatch_count = submission->pattern = 0;
    submission->wait_count = read->wait_count;
    for (uint32_t i = 0; i < read->wait_count; i++)
        kept->waits[i] = read->waits[i];
    kept->in_window = in_window;
    inbox->open = (size_t)((unsigned char *)entry - inbox->bytes);
    inbox->open_waits = true;
    inbox->clocked.last = NULL;
    return submission;
}

struct timeline_submission *merge_open_submission(struct inbox *inbox) {
    return inbox->open_waits ? &inbox_submission_of((struct inbox_lap *)(inbox->bytes + inbox->open))->facts
                             : &inbox->submission;
}

struct inbox_work merge_describe_work(const struct timeline_work *work) {
    const uint32_t other_row = work->pass ? UINT32_MAX - work->pass->index : work->facts.kind;
    return (struct inbox_work){.work = work,
                               .row = work->kernel ? CAPTURE_WORK_KIND_COUNT + work->kernel->index : other_row,
                               .is_dispatch = work->kernel != NULL,
                               .is_kept_dispatch = work->kernel && !work->excluded};
}

static inline void count_in_submission(struct inbox *inbox, struct timeline_submission *submission,
                                       const struct inbox_lap *lap) {
    if (!submission->lap_count++) {
        submission->start_ns = lap->start_ns;
        if (inbox->open_waits)
            ((struct inbox_lap *)(inbox->bytes + inbox->open))->start_ns = lap->start_ns;
    }
    submission->end_ns = lap->start_ns + lap->duration_ns;
    submission->dispatch_count += lap->kept_dispatches;
}

/* Fills in the works of a lap that has its times, flags and count, and what follows from them. */
static inline void fill_lap(struct inbox *inbox, struct inbox_lap *lap, const uint32_t *ids,
                            const struct inbox_work *works) {
    struct timeline_submission *submission = merge_open_submission(inbox);
    bool all_excluded = true;
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct inbox_work *work = &works[ids[i]];
        lap->works[i] = work->work;
        lap->flags |= work->row != works[ids[0]].row ? TIMELINE_LAP_MIXED : 0;
        lap->kept_dispatches += work->is_kept_dispatch;
        lap->filtered_dispatches += work->is_dispatch && !work->is_kept_dispatch;
        all_excluded &= !work->is_kept_dispatch && work->work->excluded;
        submission->pattern = map_key_number(submission->pattern, work->row);
    }
    lap->flags |= all_excluded ? INBOX_LAP_EXCLUDED : 0;
    if (lap->kept_dispatches == lap->work_count && !(lap->flags & LONE_FLAGS))
        lap->flags |= INBOX_LAP_PLAIN;
    count_in_submission(inbox, submission, lap);
}

static struct capture_work_detail shifted(struct capture_work_detail detail, int64_t shift_ns) {
    detail.start_ns += shift_ns;
    return detail;
}

static __attribute__((noinline)) bool add_any_lap(struct merge *merge, struct inbox *inbox,
                                                  const struct capture_lap *read, int64_t start_ns,
                                                  const struct inbox_work *works) {
    const uint32_t flags = (read->flags & KEPT_FLAGS) | (read->details ? INBOX_LAP_DETAILED : 0);
    struct inbox_lap *lap = append(merge, inbox, inbox_lap_bytes(read->work_count, flags));
    if (!lap)
        return false;
    *lap = (struct inbox_lap){
        .start_ns = start_ns, .duration_ns = read->duration_ns, .flags = flags, .work_count = read->work_count};
    struct capture_work_detail *details = (void *)(lap->works + read->work_count);
    for (uint32_t i = 0; read->details && i < read->work_count; i++)
        details[i] = shifted(read->details[i], start_ns - read->start_ns);
    fill_lap(inbox, lap, read->works, works);
    return true;
}

/* How a clocked lap ends. Its empty time is 0 if it may hold a wait, or if a filter leaves out any of its works. */
static inline struct inbox_tail find_tail(const struct capture_lap *read, int64_t start_ns,
                                          const struct inbox_work *works) {
    struct inbox_tail tail = {.end_ns = start_ns + read->duration_ns, .is_alone = read->work_count == 1};
    int64_t last_end_ns = INT64_MIN;
    bool is_plain = !(read->flags & CAPTURE_LAP_UNCERTAIN);
    for (uint32_t i = 0; i < read->work_count; i++) {
        const struct capture_work_detail *own = &read->details[i];
        is_plain &= works[read->works[i]].is_kept_dispatch;
        if ((own->flags & CAPTURE_DETAIL_RAN) && own->start_ns + own->running_ns > last_end_ns) {
            last_end_ns = own->start_ns + own->running_ns;
            tail.last = works[read->works[i]].work;
        }
    }
    if (tail.last && is_plain)
        tail.empty_ns = up_to(read->start_ns + read->duration_ns - last_end_ns, read->duration_ns);
    return tail;
}

/* Describes a group's first work as if it were the only one, and makes the group the inbox's latest. */
static inline struct timeline_clocked begin_group(struct inbox *inbox, int64_t start_ns, struct inbox_tail tail,
                                                  struct capture_work_detail own, uint32_t size) {
    struct timeline_clocked first = {.own = own,
                                     .serial = inbox->serial = (uint16_t)((inbox->serial + 2) | 1),
                                     .group_size = size,
                                     .empty_ns = tail.empty_ns};
    if (inbox->clocked.last && inbox->clocked.end_ns == start_ns) {
        first.gap_before_ns = inbox->clocked.empty_ns;
        first.before = inbox->clocked.last;
        first.is_pair = inbox->clocked.is_alone && tail.is_alone;
    }
    inbox->clocked = tail;
    return first;
}

/* Adds one lap for each work: see struct timeline_clocked. */
static __attribute__((noinline)) bool add_clocked_lap(struct merge *merge, struct inbox *inbox,
                                                      const struct capture_lap *read, int64_t start_ns,
                                                      const struct inbox_work *works) {
    const uint32_t flags = (read->flags & KEPT_FLAGS) | CLOCKED_FLAGS;
    const int64_t shift_ns = start_ns - read->start_ns;
    struct timeline_clocked clocked =
        begin_group(inbox, start_ns, find_tail(read, start_ns, works), *read->details, read->work_count);
    struct attribution_split cost = attribution_begin_split(read, read->duration_ns), empty = cost;
    empty.left_ns = clocked.empty_ns;
    for (uint32_t i = 0; i < read->work_count; i++) {
        struct inbox_lap *lap = append(merge, inbox, inbox_lap_bytes(1, CLOCKED_FLAGS));
        if (!lap)
            return false;
        clocked.own = shifted(read->details[i], shift_ns);
        clocked.empty_ns = attribution_take_part(&empty, clocked.own.running_ns);
        *lap = (struct inbox_lap){.start_ns = start_ns,
                                  .duration_ns = attribution_take_part(&cost, clocked.own.running_ns),
                                  .flags = flags,
                                  .work_count = 1};
        *(struct timeline_clocked *)(lap->works + 1) = clocked;
        fill_lap(inbox, lap, &read->works[i], works);
        start_ns += lap->duration_ns;
        clocked = (struct timeline_clocked){.serial = clocked.serial, .group_size = clocked.group_size};
    }
    return true;
}

/* Adds a lap of one kept dispatch, for which there is room. */
static inline struct inbox_lap *add_plain_lap(struct merge *merge, struct inbox *inbox,
                                              struct timeline_submission *submission, const struct inbox_work *only,
                                              int64_t start_ns, int64_t duration_ns, uint32_t flags) {
    struct inbox_lap *lap = take_room(merge, inbox, inbox_lap_bytes(1, flags));
    *lap = (struct inbox_lap){start_ns, duration_ns, flags, 1, 1, 0};
    lap->works[0] = only->work;
    submission->pattern = map_key_number(submission->pattern, only->row);
    count_in_submission(inbox, submission, lap);
    return lap;
}

/* Nearly every lap holds one plain dispatch, so that case has a fast path. */
bool merge_add_lap(struct merge *merge, struct inbox *inbox, const struct capture_lap *read, int64_t start_ns,
                   const struct inbox_work *works) {
    const struct inbox_work *only = &works[read->works[0]];
    struct timeline_submission *submission = merge_open_submission(inbox);
    const int64_t duration_ns = read->duration_ns;
    const uint32_t flags = (read->flags & KEPT_FLAGS) | INBOX_LAP_PLAIN;
    const bool is_plain = read->work_count == 1 && only->is_kept_dispatch && !(read->flags & LONE_FLAGS) &&
                          has_room(inbox, inbox_lap_bytes(1, CLOCKED_FLAGS));
    if (is_plain && !read->details)
        return add_plain_lap(merge, inbox, submission, only, start_ns, duration_ns, flags);
    if (!attribution_is_split(read))
        return add_any_lap(merge, inbox, read, start_ns, works);
    if (!is_plain || !(read->details->flags & CAPTURE_DETAIL_RAN))
        return add_clocked_lap(merge, inbox, read, start_ns, works);
    const struct capture_work_detail own = shifted(*read->details, start_ns - read->start_ns);
    const int64_t end_ns = start_ns + duration_ns;
    const struct inbox_tail tail = {only->work, end_ns, up_to(end_ns - own.start_ns - own.running_ns, duration_ns),
                                    true};
    struct inbox_lap *lap = add_plain_lap(merge, inbox, submission, only, start_ns, duration_ns, flags | CLOCKED_FLAGS);
    *(struct timeline_clocked *)(lap->works + 1) = begin_group(inbox, start_ns, tail, own, 1);
    return true;
}
