#include "timeline/delivery/delivery.h"

#include "capture/read/attribution.h"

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

/* Describes an entry, and returns its size. */
static inline size_t read_lap(const struct inbox_lap *entry, const struct capture_check *check,
                              struct timeline_lap *lap) {
    const uint32_t flags = entry->flags, work_count = entry->work_count;
    lap->start_ns = entry->start_ns;
    lap->cost_ns = lap->duration_ns = entry->duration_ns;
    lap->flags = flags & (INBOX_LAP_DETAILED - 1);
    lap->work_count = work_count;
    lap->group_count = 1;
    lap->works = entry->works;
    if (flags & CAPTURE_LAP_CLOCKED) {
        lap->clocked = (const void *)(entry->works + 1);
        lap->details = &lap->clocked->own;
        return inbox_lap_bytes(1, CAPTURE_LAP_CLOCKED | INBOX_LAP_DETAILED);
    }
    lap->cost_ns -= attribution_stamp_ns(check, flags, lap->duration_ns);
    lap->clocked = NULL;
    lap->details = NULL;
    if (!(flags & INBOX_LAP_DETAILED))
        return inbox_lap_bytes(work_count, 0);
    lap->details = (const void *)(entry->works + work_count);
    lap->group_count = attribution_count_groups(lap->details, work_count);
    return inbox_lap_bytes(work_count, INBOX_LAP_DETAILED);
}

static __attribute__((noinline)) bool deliver_laps(const struct delivery *delivery,
                                                   const struct timeline_visitor *visitor) {
    const struct timeline_submission *submission = delivery->submission;
    const struct timeline_queue *queue = submission->queue;
    const struct inbox_lap *first = delivery->entries;
    const unsigned char *next = delivery->entries, *const end = next + delivery->entry_bytes;
    struct timeline_lap laps[TIMELINE_MAX_BATCH], *lap = laps;
    do {
        lap->queue = queue;
        lap->submission = submission;
        next += read_lap((const struct inbox_lap *)next, &queue->facts.check, lap++);
    } while (next < end);
    laps[0].flags |= delivery->lap_flags;
    return visit_laps(visitor, laps, (size_t)(lap - laps), first->flags & INBOX_LAP_EXCLUDED);
}

static bool deliver_event(const struct inbox_event *event, const struct timeline_visitor *visitor) {
    if (event->kind == INBOX_TASK)
        return !visitor->task || visitor->task(visitor->context, &event->task);
    if (event->kind == INBOX_OVERHEAD)
        return !visitor->overhead || visitor->overhead(visitor->context, &event->overhead);
    if (event->kind == INBOX_ACTIVITY)
        return !visitor->activity || visitor->activity(visitor->context, &event->activity);
    if (event->kind == INBOX_COMPILE)
        return !visitor->compile || visitor->compile(visitor->context, &event->compile);
    const struct timeline_work *work = event->session.work;
    const struct timeline_lap lap = {.start_ns = event->time_ns,
                                     .duration_ns = event->session.duration_ns,
                                     .cost_ns = event->session.duration_ns,
                                     .work_count = 1,
                                     .group_count = 1,
                                     .works = &event->session.work,
                                     .queue = event->session.queue};
    return visit_laps(visitor, &lap, 1, work->excluded);
}

bool delivery_make(const struct delivery *delivery, const struct timeline_visitor *visitor) {
    switch (delivery->kind) {
    case DELIVERY_SUBMISSION:
        return !visitor->submission || visitor->submission(visitor->context, delivery->submission);
    case DELIVERY_LAPS:
        return deliver_laps(delivery, visitor);
    case DELIVERY_EVENT:
        return deliver_event(delivery->entries, visitor);
    default:
        return true;
    }
}
