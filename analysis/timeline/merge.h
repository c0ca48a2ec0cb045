/* Holds events that have been read until their turn comes, and delivers them in order of time.
 *
 * Events wait in inboxes. A queue's inbox holds its submissions and laps, which are in order already. A host inbox
 * holds one file's tasks, compiles and sessions, and is sorted when they are not. */
#ifndef VKLAP_TIMELINE_MERGE_H
#define VKLAP_TIMELINE_MERGE_H

#include "timeline/delivery/relay.h"

struct inbox_submission {
    struct timeline_submission facts;
    bool in_window; /* it is delivered even if it has no laps */
    uint64_t waits[];
};

static inline size_t inbox_submission_bytes(uint32_t wait_count) {
    return sizeof(struct inbox_lap) + sizeof(struct inbox_submission) + wait_count * sizeof(uint64_t);
}

static inline struct inbox_submission *inbox_submission_of(struct inbox_lap *entry) {
    return (struct inbox_submission *)(entry + 1);
}

/* What adding a lap needs to know of a work, in one place. */
struct inbox_work {
    const struct timeline_work *work;
    uint32_t row; /* the same for the calls of one kernel or pass, or for other work of one kind */
    bool is_dispatch, is_kept_dispatch;
};

struct inbox {
    const struct timeline_queue *queue; /* NULL for a host inbox */
    struct timeline_counts *counts;     /* where its dispatches are counted once they are delivered */
    uint64_t timed, filtered;           /* delivered, and not yet in `counts` */
    unsigned char *bytes;
    size_t head, tail, capacity;
    size_t open;     /* where the latest submission is, while it has not been delivered */
    bool open_waits; /* `open` is valid */
    bool unsorted, listed;
    int64_t last_ns;                      /* of the latest event, or the end of the latest submission but one */
    size_t order;                         /* among inboxes with the same time */
    struct inbox_tail {                   /* of the latest submission's latest clocked group */
        const struct timeline_work *last; /* the work that ended last; NULL if there is no such group */
        int64_t end_ns, empty_ns;
        bool is_alone;
    } clocked;
    uint16_t serial;                       /* of that group */
    struct timeline_submission submission; /* the latest delivered */
    uint64_t waits[CAPTURE_MAX_WAITS];
};

/* Moves what an inbox holds to the start of its memory. */
static inline void inbox_compact(struct inbox *inbox) {
    memmove(inbox->bytes, inbox->bytes + inbox->head, inbox->tail - inbox->head);
    inbox->open -= inbox->head;
    inbox->tail -= inbox->head;
    inbox->head = 0;
}

struct merge_slot {
    int64_t time_ns;
    struct inbox *inbox;
};

struct merge_device {
    int64_t busy_until_ns;
    int64_t latest_ns; /* the start of the lap that was delivered last */
    const struct inbox *busy_inbox;
    size_t waiting_inboxes;
};

/* A zeroed merge is empty. */
struct merge {
    ARRAY(struct inbox *) inboxes;
    ARRAY(struct merge_slot) heap; /* the inboxes that hold something */
    ARRAY(struct merge_device) devices;
    size_t held_bytes;
    bool has_latecomers; /* a lap was delivered after another queue's later ones */
};

/* The merge owns the inbox. These give NULL or false when memory runs out. */
struct inbox *merge_new_inbox(struct merge *merge, const struct timeline_queue *queue, struct timeline_counts *counts);

/* These two give an entry for the caller to fill in: the kind's member of the event, and the submission's `release_ns`
 * and `incomplete`. */
struct inbox_event *merge_add_event(struct merge *merge, struct inbox *inbox, enum inbox_kind kind, int64_t time_ns);
struct timeline_submission *merge_add_submission(struct merge *merge, struct inbox *inbox,
                                                 const struct capture_submission *read, int64_t submit_ns,
                                                 bool in_window);

/* Adds a lap to the inbox's latest submission. `works` turns the lap's ids into identities. */
bool merge_add_lap(struct merge *merge, struct inbox *inbox, const struct capture_lap *read, int64_t start_ns,
                   const struct inbox_work *works);
struct inbox_work merge_describe_work(const struct timeline_work *work);

/* The inbox's latest submission, delivered or not. It lasts until the next call on the merge. */
struct timeline_submission *merge_open_submission(struct inbox *inbox);

/* Delivers all that ends by `settled_ns`, and beyond that until at most `keep_bytes` are held. */
bool merge_deliver(struct merge *merge, int64_t settled_ns, size_t keep_bytes, struct relay *relay);

void merge_free(struct merge *merge); /* leaves it empty */

#endif
