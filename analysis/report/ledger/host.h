/* What the host was doing: each thread's sessions, and each process's Vulkan calls. It gives sessions their self time,
 * and says what filled a gap. Zeroed, it is empty. Functions that return a bool give false when memory runs out. */
#ifndef VKLAP_REPORT_LEDGER_HOST_H
#define VKLAP_REPORT_LEDGER_HOST_H

#include "report/ledger/evidence.h"

/* A filler of gaps is an enum capture_activity_kind, or this plus the index of a session's label. 0 is none. */
#define HOST_FIRST_SESSION ((uint32_t)CAPTURE_ACTIVITY_COUNT)

struct host_span {
    int64_t start_ns, end_ns, busy_ns;
    uint32_t filler;
};

typedef ARRAY(struct host_span) host_track; /* the latest spans, by their ends */

struct host_thread {
    const struct timeline_process *process;
    ARRAY(struct host_open {
        int64_t end_ns;
        uint32_t label;
    })
    open; /* each ends later than the next */
    int64_t latest_start_ns, tracked_ns;
    host_track track; /* of the innermost sessions, up to `tracked_ns` */
};

struct host_filler {
    struct evidence_sum sum; /* its count is of gaps */
    uint64_t gap;            /* the latest that it was in */
    int64_t in_gap_ns;
    struct evidence_sum late; /* the part that lay past the window's end, as it stood after `late_after` extensions */
    uint64_t late_after;
};

struct host {
    ARRAY(struct host_thread) threads;
    struct map thread_places;
    ARRAY(host_track) calls; /* by process, then kind */
    ARRAY(struct host_self {
        int64_t ns;
        bool is_unknown;
    })
    selves;                            /* by label */
    ARRAY(struct host_filler) fillers; /* of the time in which a device starved */
    uint64_t gap_count;
    uint64_t extensions; /* how often a window has taken in the gaps past its end */
};

/* Of the gaps that are in a window. */
static inline struct evidence_sum host_filler_sum(const struct host *host, size_t index) {
    const struct host_filler *filler = &host->fillers.items[index];
    const struct evidence_sum late = filler->late_after == host->extensions ? filler->late : (struct evidence_sum){0};
    return (struct evidence_sum){filler->sum.count - late.count, filler->sum.ns - late.ns};
}

/* No gap that is still to come starts before `needed_ns`. */
bool host_add_session(struct host *host, const struct timeline_lap *session, int64_t needed_ns);
bool host_add_activity(struct host *host, const struct timeline_activity *activity, int64_t needed_ns);

/* The time in which sessions with this label were the newest open on their thread. Or REPORT_NO_TIME. */
int64_t host_self_ns(const struct host *host, const struct timeline_label *label);

/* A gap in which a device waited for a submission. Set the first field, and both budgets to the time that it starved.
 */
struct host_gap {
    const struct timeline_submission *submission;
    int64_t sessions_left_ns, calls_left_ns;
    uint64_t number;
    uint32_t largest; /* the filler with the most time so far: a session, if there is any */
    bool is_late;     /* it is in the window only if another dispatch follows */
};

/* Books what the host did in one part of the gap. */
bool host_fill(struct host *host, struct host_gap *gap, int64_t start_ns, int64_t end_ns);

void host_free(struct host *host);

#endif
