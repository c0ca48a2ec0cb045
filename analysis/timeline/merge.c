#include "timeline/merge.h"

#include "base/numbers.h"

enum {
    IDLE_CAPACITY_BYTES = 4096, /* an empty lane keeps no more, unless the run has few lanes */
    FEW_LANES = 4,
};

/* Every entry begins with its time. */
static int64_t head_ns(const struct lane *lane) {
    return *(const int64_t *)(lane->bytes + lane->head);
}

static bool comes_before(const struct merge_slot *a, const struct merge_slot *b) {
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->lane->order < b->lane->order;
}

static inline void sift_down(struct merge *merge, size_t place) {
    struct merge_slot *heap = merge->heap.items;
    for (size_t child; (child = 2 * place + 1) < merge->heap.count; place = child) {
        child += child + 1 < merge->heap.count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[place]))
            return;
        const struct merge_slot moved = heap[place];
        heap[place] = heap[child];
        heap[child] = moved;
    }
}

static int compare_events(const void *left, const void *right) {
    const struct lane_event *a = left, *b = right;
    return a->time_ns != b->time_ns ? SMALLER_FIRST(a->time_ns, b->time_ns) : (int)a->kind - (int)b->kind;
}

static void order_lanes(struct merge *merge) {
    ARRAY_EACH (slot, &merge->heap) {
        struct lane *lane = slot->lane;
        if (lane->unsorted)
            qsort(lane->bytes + lane->head, (lane->tail - lane->head) / sizeof(struct lane_event),
                  sizeof(struct lane_event), compare_events);
        lane->unsorted = false;
        slot->time_ns = head_ns(lane);
    }
    for (size_t place = merge->heap.count / 2; place--;)
        sift_down(merge, place);
}

/* Each process sets the device's clock against the host's for itself, so their laps may seem to touch. */
static int64_t overlap_margin_ns(const struct lane *a, const struct lane *b) {
    return a->queue->process == b->queue->process ? 0 : 2 * a->queue->device->clock_error_ns;
}

/* Whether, below `place` in the heap, another lane of the same device has work that starts before `end_ns`. */
static bool other_starts_before(const struct merge *merge, size_t place, const struct lane *lane, int64_t end_ns) {
    if (place >= merge->heap.count || merge->heap.items[place].time_ns >= end_ns)
        return false;
    const struct lane *other = merge->heap.items[place].lane;
    if (other != lane && other->queue && other->queue->device == lane->queue->device) {
        for (size_t next = other->head; next < other->tail;) {
            struct lane_lap *entry = (struct lane_lap *)(other->bytes + next);
            if (entry->start_ns + overlap_margin_ns(lane, other) >= end_ns)
                break;
            if (entry->work_count)
                return true;
            next += lane_submission_bytes(&lane_submission_of(entry)->facts);
        }
    }
    return other_starts_before(merge, 2 * place + 1, lane, end_ns) ||
           other_starts_before(merge, 2 * place + 2, lane, end_ns);
}

static bool is_overlapped(const struct merge *merge, const struct merge_device *device, const struct lane *lane,
                          const struct lane_lap *lap) {
    return (device->busy_lane && device->busy_lane != lane &&
            device->busy_until_ns - overlap_margin_ns(lane, device->busy_lane) > lap->start_ns) ||
           (device->waiting_lanes > 1 && other_starts_before(merge, 0, lane, lap->start_ns + lap->duration_ns));
}

static bool visit_laps(const struct timeline_visitor *visitor, const struct timeline_lap *laps, size_t count,
                       bool excluded) {
    if (!excluded && visitor->laps)
        return visitor->laps(visitor->context, laps, count);
    bool (*visit)(void *, const struct timeline_lap *) = excluded ? visitor->excluded_lap : visitor->lap;
    for (size_t i = 0; visit && i < count; i++)
        if (!visit(visitor->context, &laps[i]))
            return false;
    return true;
}

static inline struct timeline_lap lap_of(const struct lane *lane, const struct lane_lap *entry) {
    return (struct timeline_lap){.start_ns = entry->start_ns,
                                 .duration_ns = entry->duration_ns,
                                 .flags = entry->flags & ~(LANE_LAP_EXCLUDED | LANE_LAP_PLAIN),
                                 .work_count = entry->work_count,
                                 .works = entry->works,
                                 .queue = lane->queue,
                                 .submission = &lane->submission};
}

/* The time of the next entry in any lane but the first. */
static int64_t others_next_ns(const struct merge *merge) {
    int64_t next_ns = INT64_MAX;
    for (size_t place = 1; place <= 2 && place < merge->heap.count; place++)
        next_ns = min_of(next_ns, merge->heap.items[place].time_ns);
    return next_ns;
}

/* Delivers the lap at the lane's head, and with it the plain ones that follow with no gap and end by `until_ns`. */
static bool deliver_laps(struct merge *merge, struct lane *lane, int64_t until_ns,
                         const struct timeline_visitor *visitor) {
    const unsigned char *next = lane->bytes + lane->head, *end = lane->bytes + lane->tail;
    const struct lane_lap *first = (const struct lane_lap *)next;
    struct timeline_lap laps[TIMELINE_MAX_STRETCH];
    size_t count = 1;
    uint64_t kept_dispatches = first->kept_dispatches;
    int64_t end_ns = first->start_ns + first->duration_ns;
    laps[0] = lap_of(lane, first);
    next += lane_lap_bytes(first->work_count);
    struct merge_device *device = &merge->devices.items[lane->queue->device->index];
    if (is_overlapped(merge, device, lane, first))
        laps[0].flags |= TIMELINE_LAP_OVERLAPPED;
    else if (first->flags & LANE_LAP_PLAIN)
        for (until_ns = min_of(until_ns, others_next_ns(merge)); count < TIMELINE_MAX_STRETCH && next < end; count++) {
            const struct lane_lap *entry = (const struct lane_lap *)next;
            if (!(entry->flags & LANE_LAP_PLAIN) || entry->start_ns != end_ns || end_ns + entry->duration_ns > until_ns)
                break;
            laps[count] = lap_of(lane, entry);
            end_ns += entry->duration_ns;
            kept_dispatches += entry->work_count;
            next += lane_lap_bytes(entry->work_count);
        }
    if (!device->busy_lane || end_ns > device->busy_until_ns) {
        device->busy_until_ns = end_ns;
        device->busy_lane = lane;
    }
    lane->head = (size_t)(next - lane->bytes);
    lane->counts->timed += kept_dispatches;
    lane->counts->missed[CAPTURE_MISS_FILTERED] += first->filtered_dispatches;
    return visit_laps(visitor, laps, count, first->flags & LANE_LAP_EXCLUDED);
}

static bool deliver_submission(struct lane *lane, const struct lane_submission *entry,
                               const struct timeline_visitor *visitor) {
    struct timeline_submission *submission = &lane->submission;
    *submission = entry->facts;
    for (uint32_t i = 0; i < submission->wait_count; i++)
        lane->waits[i] = entry->waits[i];
    submission->waits = lane->waits;
    if (!submission->lap_count) {
        /* Copies that the layer filtered out or could not time leave no count behind. */
        submission->incomplete |= *lane->queue->process->kernel_filter || !lane->queue->facts.valid_bits;
        if (!entry->in_window)
            return true;
    }
    return !visitor->submission || visitor->submission(visitor->context, submission);
}

static bool deliver_event(const struct lane *lane, const struct lane_event *event,
                          const struct timeline_visitor *visitor) {
    if (event->kind == LANE_TASK)
        return !visitor->task || visitor->task(visitor->context, &event->task);
    if (event->kind == LANE_COMPILE)
        return !visitor->compile || visitor->compile(visitor->context, &event->compile);
    const struct timeline_work *work = event->session.work;
    const struct timeline_lap lap = {.start_ns = event->time_ns,
                                     .duration_ns = event->session.duration_ns,
                                     .work_count = 1,
                                     .works = &event->session.work,
                                     .queue = event->session.queue};
    if (work->kernel)
        ++*(work->excluded ? &lane->counts->missed[CAPTURE_MISS_FILTERED] : &lane->counts->timed);
    return visit_laps(visitor, &lap, 1, work->excluded);
}

/* A lap waits until its end is settled, since only then is it known whether anything overlaps it. */
static int64_t due_ns(const struct lane *lane) {
    struct lane_lap *entry = (struct lane_lap *)(lane->bytes + lane->head);
    if (!lane->queue)
        return head_ns(lane);
    return entry->work_count ? entry->start_ns + entry->duration_ns
                             : max_of(entry->start_ns, lane_submission_of(entry)->facts.end_ns);
}

static bool deliver_head(struct merge *merge, struct lane *lane, int64_t until_ns,
                         const struct timeline_visitor *visitor) {
    void *head = lane->bytes + lane->head;
    struct lane_lap *entry = head;
    if (!lane->queue) {
        lane->head += sizeof(struct lane_event);
        return deliver_event(lane, head, visitor);
    }
    if (entry->work_count)
        return deliver_laps(merge, lane, until_ns, visitor);
    lane->open_waits &= lane->open != lane->head;
    lane->head += lane_submission_bytes(&lane_submission_of(entry)->facts);
    return deliver_submission(lane, lane_submission_of(entry), visitor);
}

static void retire_first_lane(struct merge *merge) {
    struct lane *lane = merge->heap.items[0].lane;
    merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    if (lane->queue)
        merge->devices.items[lane->queue->device->index].waiting_lanes--;
    lane->listed = false;
    lane->head = lane->tail = 0;
    if (lane->capacity > IDLE_CAPACITY_BYTES && merge->lanes.count > FEW_LANES) {
        free(lane->bytes);
        lane->bytes = NULL;
        lane->capacity = 0;
    }
}

bool merge_deliver(struct merge *merge, int64_t settled_ns, size_t keep_bytes, const struct timeline_visitor *visitor) {
    order_lanes(merge);
    while (merge->heap.count) {
        struct lane *lane = merge->heap.items[0].lane;
        const int64_t until_ns = merge->held_bytes > keep_bytes ? INT64_MAX : settled_ns;
        const size_t head = lane->head;
        if (due_ns(lane) > until_ns)
            break;
        if (!deliver_head(merge, lane, until_ns, visitor))
            return false;
        merge->held_bytes -= lane->head - head;
        if (lane->head == lane->tail)
            retire_first_lane(merge);
        else
            merge->heap.items[0].time_ns = head_ns(lane);
        sift_down(merge, 0);
    }
    return true;
}

void merge_free(struct merge *merge) {
    ARRAY_EACH (lane, &merge->lanes) {
        free((*lane)->bytes);
        free(*lane);
    }
    ARRAY_FREE(&merge->lanes);
    ARRAY_FREE(&merge->heap);
    ARRAY_FREE(&merge->devices);
    merge->held_bytes = 0;
}
