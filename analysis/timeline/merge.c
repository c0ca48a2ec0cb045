#include "timeline/merge.h"

enum {
    IDLE_CAPACITY_BYTES = 4096, /* an empty inbox keeps no more, unless the run has few inboxes */
    FEW_INBOXES = 4,
    PREFETCH_BYTES = 2048,
};

/* Every entry begins with its time. */
static int64_t head_ns(const struct inbox *inbox) {
    return *(const int64_t *)(inbox->bytes + inbox->head);
}

static bool comes_before(const struct merge_slot *a, const struct merge_slot *b) {
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->inbox->order < b->inbox->order;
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
    const struct inbox_event *a = left, *b = right;
    if (a->time_ns != b->time_ns || a->kind != b->kind)
        return a->time_ns != b->time_ns ? SMALLER_FIRST(a->time_ns, b->time_ns) : (int)a->kind - (int)b->kind;
    return a->kind == INBOX_SESSION ? LARGER_FIRST(a->session.duration_ns, b->session.duration_ns)
                                    : 0; /* outer first */
}

static void order_inboxes(struct merge *merge) {
    ARRAY_EACH (slot, &merge->heap) {
        struct inbox *inbox = slot->inbox;
        if (inbox->unsorted)
            qsort(inbox->bytes + inbox->head, (inbox->tail - inbox->head) / sizeof(struct inbox_event),
                  sizeof(struct inbox_event), compare_events);
        inbox->unsorted = false;
        slot->time_ns = head_ns(inbox);
    }
    for (size_t place = merge->heap.count / 2; place--;)
        sift_down(merge, place);
}

/* Each process sets the device's clock against the host's for itself, so their laps may seem to touch. */
static int64_t overlap_margin_ns(const struct inbox *a, const struct inbox *b) {
    return a->queue->process == b->queue->process ? 0 : 2 * a->queue->device->clock_error_ns;
}

/* Whether, below `place` in the heap, another inbox of the same device has work that starts before `end_ns`. */
static __attribute__((noinline)) bool other_starts_before(const struct merge *merge, size_t place,
                                                          const struct inbox *inbox, int64_t end_ns) {
    if (place >= merge->heap.count || merge->heap.items[place].time_ns >= end_ns)
        return false;
    const struct inbox *other = merge->heap.items[place].inbox;
    if (other != inbox && other->queue && other->queue->device == inbox->queue->device) {
        for (size_t next = other->head; next < other->tail;) {
            struct inbox_lap *entry = (struct inbox_lap *)(other->bytes + next);
            if (entry->start_ns + overlap_margin_ns(inbox, other) >= end_ns)
                break;
            if (entry->work_count)
                return true;
            next += inbox_submission_bytes(inbox_submission_of(entry)->facts.wait_count);
        }
    }
    return other_starts_before(merge, 2 * place + 1, inbox, end_ns) ||
           other_starts_before(merge, 2 * place + 2, inbox, end_ns);
}

static bool is_overlapped(const struct merge *merge, const struct merge_device *device, const struct inbox *inbox,
                          const struct inbox_lap *lap) {
    return (device->busy_inbox && device->busy_inbox != inbox &&
            device->busy_until_ns - overlap_margin_ns(inbox, device->busy_inbox) > lap->start_ns) ||
           (device->waiting_inboxes > 1 && other_starts_before(merge, 0, inbox, lap->start_ns + lap->duration_ns));
}

/* The time of the next entry in any inbox but the first. */
static int64_t others_next_ns(const struct merge *merge) {
    int64_t next_ns = INT64_MAX;
    for (size_t place = 1; place <= 2 && place < merge->heap.count; place++)
        next_ns = min_of(next_ns, merge->heap.items[place].time_ns);
    return next_ns;
}

/* Delivers the lap at the inbox's head, and with it the plain ones that follow with no gap and end by `until_ns`. */
static bool deliver_laps(struct merge *merge, struct inbox *inbox, int64_t until_ns, struct relay *relay) {
    const unsigned char *const start = inbox->bytes + inbox->head, *const end = inbox->bytes + inbox->tail;
    const struct inbox_lap *const first = (const struct inbox_lap *)start, *last = first;
    const unsigned char *next = start + inbox_lap_bytes(first->work_count, first->flags);
    uint64_t kept_dispatches = first->kept_dispatches;
    int64_t end_ns = first->start_ns + first->duration_ns;
    struct merge_device *device = &merge->devices.items[inbox->queue->device->index];
    const uint32_t flags = is_overlapped(merge, device, inbox, first) ? TIMELINE_LAP_OVERLAPPED : 0;
    const size_t most = !flags && (first->flags & INBOX_LAP_PLAIN) ? TIMELINE_MAX_BATCH : 1;
    until_ns = min_of(until_ns, others_next_ns(merge));
    for (size_t count = 1; count < most && next < end; count++) {
        const struct inbox_lap *entry = (const struct inbox_lap *)next;
        /* Where the next lap lies depends on this one, so the processor cannot read ahead by itself. */
        if (end - next > PREFETCH_BYTES) {
            __builtin_prefetch(next + PREFETCH_BYTES - RELAY_LINE_BYTES);
            __builtin_prefetch(next + PREFETCH_BYTES);
        }
        if (!(entry->flags & INBOX_LAP_PLAIN) || entry->start_ns != end_ns || end_ns + entry->duration_ns > until_ns)
            break;
        last = entry;
        end_ns += entry->duration_ns;
        kept_dispatches += entry->work_count;
        next += inbox_lap_bytes(entry->work_count, entry->flags);
    }
    merge->has_latecomers |= device->busy_inbox && device->busy_inbox != inbox && first->start_ns < device->latest_ns;
    device->latest_ns = last->start_ns;
    if (!device->busy_inbox || end_ns > device->busy_until_ns) {
        device->busy_until_ns = end_ns;
        device->busy_inbox = inbox;
    }
    inbox->head = (size_t)(next - inbox->bytes);
    inbox->timed += kept_dispatches;
    inbox->filtered += first->filtered_dispatches;
    inbox->submission.clock_error_ns = inbox->queue->device->clock_error_ns;
    return relay_laps(relay, &inbox->submission, first, (size_t)(next - start), flags);
}

static bool deliver_submission(struct inbox *inbox, const struct inbox_submission *entry, struct relay *relay) {
    struct timeline_submission *submission = &inbox->submission;
    *submission = entry->facts;
    for (uint32_t i = 0; i < submission->wait_count; i++)
        inbox->waits[i] = entry->waits[i];
    submission->waits = inbox->waits;
    submission->clock_error_ns = inbox->queue->device->clock_error_ns;
    if (!submission->lap_count) {
        /* Copies that the layer filtered out or could not time leave no count behind. */
        submission->incomplete |= *inbox->queue->process->kernel_filter || !inbox->queue->facts.valid_bits;
        if (!entry->in_window)
            return true;
    }
    return relay_submission(relay, submission);
}

static bool deliver_event(struct inbox *inbox, const struct inbox_event *event, struct relay *relay) {
    if (event->kind == INBOX_SESSION && event->session.work->kernel)
        ++*(event->session.work->excluded ? &inbox->filtered : &inbox->timed);
    return relay_event(relay, event);
}

/* A lap waits until its end is settled, since only then is it known whether anything overlaps it. */
static int64_t due_ns(const struct inbox *inbox) {
    struct inbox_lap *entry = (struct inbox_lap *)(inbox->bytes + inbox->head);
    if (!inbox->queue)
        return head_ns(inbox);
    return entry->work_count ? entry->start_ns + entry->duration_ns
                             : max_of(entry->start_ns, inbox_submission_of(entry)->facts.end_ns);
}

static bool deliver_head(struct merge *merge, struct inbox *inbox, int64_t until_ns, struct relay *relay) {
    void *head = inbox->bytes + inbox->head;
    struct inbox_lap *entry = head;
    if (!inbox->queue) {
        inbox->head += sizeof(struct inbox_event);
        return deliver_event(inbox, head, relay);
    }
    if (entry->work_count)
        return deliver_laps(merge, inbox, until_ns, relay);
    inbox->open_waits &= inbox->open != inbox->head;
    inbox->head += inbox_submission_bytes(inbox_submission_of(entry)->facts.wait_count);
    return deliver_submission(inbox, inbox_submission_of(entry), relay);
}

/* The counts lie beside what a visitor reads, so adding to them at each lap would slow the relay's thread. */
static void pass_counts_on(struct inbox *inbox) {
    inbox->counts->timed += inbox->timed;
    inbox->counts->missed[CAPTURE_MISS_FILTERED] += inbox->filtered;
    inbox->timed = inbox->filtered = 0;
}

static void retire_first_inbox(struct merge *merge) {
    struct inbox *inbox = merge->heap.items[0].inbox;
    pass_counts_on(inbox);
    merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    if (inbox->queue)
        merge->devices.items[inbox->queue->device->index].waiting_inboxes--;
    inbox->listed = false;
    inbox->head = inbox->tail = 0;
    if (inbox->capacity > IDLE_CAPACITY_BYTES && merge->inboxes.count > FEW_INBOXES) {
        free(inbox->bytes);
        inbox->bytes = NULL;
        inbox->capacity = 0;
    }
}

__attribute__((flatten)) bool merge_deliver(struct merge *merge, int64_t settled_ns, size_t keep_bytes,
                                            struct relay *relay) {
    order_inboxes(merge);
    while (merge->heap.count) {
        struct inbox *inbox = merge->heap.items[0].inbox;
        const int64_t until_ns = merge->held_bytes > keep_bytes ? INT64_MAX : settled_ns;
        const size_t head = inbox->head;
        if (due_ns(inbox) > until_ns)
            break;
        if (!deliver_head(merge, inbox, until_ns, relay))
            return false;
        merge->held_bytes -= inbox->head - head;
        if (inbox->head == inbox->tail)
            retire_first_inbox(merge);
        else
            merge->heap.items[0].time_ns = head_ns(inbox);
        sift_down(merge, 0);
    }
    ARRAY_EACH (slot, &merge->heap) {
        pass_counts_on(slot->inbox);
        /* Moving what is left costs least now, before more is added behind it. */
        if (slot->inbox->head > slot->inbox->tail / 2)
            inbox_compact(slot->inbox);
    }
    return relay_send(relay);
}

void merge_free(struct merge *merge) {
    ARRAY_EACH (inbox, &merge->inboxes) {
        free((*inbox)->bytes);
        free(*inbox);
    }
    ARRAY_FREE(&merge->inboxes);
    ARRAY_FREE(&merge->heap);
    ARRAY_FREE(&merge->devices);
    merge->held_bytes = 0;
}
