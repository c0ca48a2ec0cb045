/* Follows the returns of one pattern of submissions, and keeps its best streak: see steps.h. A streak goes on over a
 * pause of the run, but the interval that holds the pause is in none of its figures. */
#ifndef VKLAP_REPORT_LEDGER_STREAKS_H
#define VKLAP_REPORT_LEDGER_STREAKS_H

#include "report/ledger/one_offs.h"

enum {
    STREAK_MIN_STEPS = 3
};

/* Where a queue and its device's accounts stood when a submission began. */
struct steps_mark {
    int64_t start_ns, overhead_ns;
    int64_t gpu_ns; /* only where bins are kept */
    uint64_t dispatches, submissions;
    int64_t accounted_ns, lost_ns[REPORT_KIND_COUNT];
    uint64_t counts[ONE_OFFS_KINDS];
};

/* Evenly spaced returns of one pattern. */
struct steps_streak {
    uint64_t count;
    struct steps_mark first, last; /* the first moves on by each interval that holds a pause */
    struct steps_mark origin;      /* where the first was, once it has moved */
    bool has_moved;
    uint64_t paused_dispatches; /* its queue's, at `last` */
    uint64_t edge_steps;        /* whole steps that a pause followed, and so are not in `count` */
    /* Set once the streak is over. */
    int64_t median_ns, p95_ns;
    struct one_offs rare[ONE_OFFS_KINDS];
};

struct steps_pattern {
    uint64_t key; /* in `places` */
    const struct timeline_queue *queue;
    size_t stream;
    /* The same for its returns after a wait. NULL while those are all its returns, or none. */
    struct steps_pattern *after_wait;
    bool began_after_wait;
    struct steps_streak current, best;
    uint64_t stride_dispatches, stride_submissions;
    /* Of the current streak. */
    struct distribution intervals;
    struct heaviest heaviest[ONE_OFFS_KINDS];
    struct steps_bins {
        struct report_bins current, best;
    } * bins; /* or NULL */
};

static inline uint64_t streak_stride(const struct steps_streak *streak) {
    return streak->count > 1 ? (streak->last.dispatches - streak->first.dispatches) / (streak->count - 1) : 0;
}

static inline int64_t marks_between_ns(const struct steps_mark *first, const struct steps_mark *last) {
    return max_of(last->start_ns - first->start_ns - (last->overhead_ns - first->overhead_ns), 0);
}

static inline uint64_t streak_coverage(const struct steps_streak *streak) {
    return streak->count < STREAK_MIN_STEPS ? 0 : (streak->count + streak->edge_steps) * streak_stride(streak);
}

/* `paused_dispatches` are the stream's at the latest pause. False when memory runs out. */
bool pattern_add_return(struct steps_pattern *pattern, const struct steps_mark *mark, bool follows_wait,
                        uint64_t paused_dispatches, bool keeps_bins);

/* Whether it has had a streak, in all its returns or in those after waits. It takes NULL. */
bool pattern_recurs(const struct steps_pattern *pattern);

struct steps_streak pattern_best_streak(const struct steps_pattern *pattern);
void pattern_free(struct steps_pattern *pattern);

#endif
