/* The entries in which events wait in the merge's inboxes, and how a visitor is called with them. */
#ifndef VKLAP_TIMELINE_DELIVERY_DELIVERY_H
#define VKLAP_TIMELINE_DELIVERY_DELIVERY_H

#include "timeline/events.h"

/* In a queue's inbox. With no works it stands for a submission, and a struct inbox_submission follows it. With
 * INBOX_LAP_DETAILED, a struct capture_work_detail for each work follows the works. With CAPTURE_LAP_CLOCKED
 * too, there is one work, and its detail is the start of a struct timeline_clocked. */
struct inbox_lap {
    int64_t start_ns, duration_ns;
    uint32_t flags, work_count;
    uint32_t kept_dispatches, filtered_dispatches;
    const struct timeline_work *works[];
};

/* Beside the public flags. */
enum {
    INBOX_LAP_DETAILED = 1 << 28,
    INBOX_LAP_PLAIN = 1 << 29, /* it is certain, and holds only dispatches that the filters keep */
    INBOX_LAP_EXCLUDED = 1 << 30,
};

static inline size_t inbox_lap_bytes(uint32_t work_count, uint32_t flags) {
    size_t detail_bytes = 0;
    if (flags & INBOX_LAP_DETAILED)
        detail_bytes =
            flags & CAPTURE_LAP_CLOCKED ? sizeof(struct timeline_clocked) : sizeof(struct capture_work_detail);
    return sizeof(struct inbox_lap) + work_count * (sizeof(const struct timeline_work *) + detail_bytes);
}

/* In a host inbox. */
struct inbox_event {
    int64_t time_ns;
    enum inbox_kind {
        INBOX_TASK,
        INBOX_COMPILE,
        INBOX_OVERHEAD,
        INBOX_ACTIVITY,
        INBOX_SESSION,
    } kind;
    union {
        struct timeline_task task;
        struct timeline_compile compile;
        struct timeline_overhead overhead;
        struct timeline_activity activity;
        struct inbox_session {
            int64_t duration_ns;
            const struct timeline_work *work;
            const struct timeline_queue *queue;
        } session;
    };
};

/* One call of a visitor. */
struct delivery {
    enum delivery_kind {
        DELIVERY_NOTHING,
        DELIVERY_SUBMISSION,
        DELIVERY_LAPS,  /* up to TIMELINE_MAX_BATCH of struct inbox_lap, which follow each other in `submission` */
        DELIVERY_EVENT, /* one struct inbox_event */
    } kind;
    uint32_t lap_flags; /* to add to the first lap's */
    const struct timeline_submission *submission;
    const void *entries;
    size_t entry_bytes;
};

/* Returns what the visitor did. */
bool delivery_make(const struct delivery *delivery, const struct timeline_visitor *visitor);

#endif
