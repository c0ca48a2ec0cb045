/* The rows of a report's tables. */
#ifndef VKLAP_REPORT_MODEL_ROWS_H
#define VKLAP_REPORT_MODEL_ROWS_H

#include "report/distribution.h"
#include "report/inspection/figures.h"
#include "timeline/timeline.h"

/* The time of one kernel, one kind of other work, one session label, one mix of them, or one row of a grouping. */
struct report_row {
    const char *name;       /* of a mix, see timeline_join_names() */
    bool is_ordered;        /* a mix of works that ran one after another, and were timed as one */
    uint64_t count;         /* calls, in any lap; of a mix, its laps */
    uint64_t ordered_count; /* the calls in ordered mixes, which have no time of their own and share none */
    uint64_t own_count;     /* the calls in `total_ns` */
    uint64_t own_groups;    /* the groups that they ran in */
    int64_t total_ns;       /* in laps of this row alone */
    int64_t shared_ns;      /* in mixed groups: never to be summed across rows */
    double share;           /* total_ns over the report's grouped_ns, or over own_ns for a session */
    int64_t self_ns;        /* of a session, total_ns less the sessions within it; else, or unknown, REPORT_NO_TIME */
    int64_t mean_ns;        /* total_ns over own_count, or 0 */

    /* In a sampled run, the times above and the counts that go with them take in an estimate for the calls outside
     * the sample. A kernel's `count` is exact all the same. The figures below are of the calls that were timed. */
    uint64_t outside_count;
    int64_t outside_ns; /* the part of `total_ns` that is theirs */
    int64_t error_ns;   /* the true total is this close to `total_ns` 19 times in 20 */
    bool has_no_time;   /* the sample never met the row, so only its count is known */

    /* From own start to own end, for the calls that timed themselves. Both are 0 where none did. */
    uint64_t running_count, running_ns;

    /* Of the calls that had a lap to themselves: `alone.count` of them. Uncertain laps are among them only if all
     * are uncertain. Empty by queue, device or process. */
    struct distribution alone;
    int64_t median_ns, p95_ns;

    uint64_t compute_units;
    uint64_t memory_bytes; /* of the calls in `total_ns` whose bytes are known; for a kernel an upper bound */
    uint64_t sized_count;  /* those calls */
    double bytes_per_s;    /* over those calls' time, or 0 when unknown; for a kernel, print it as "at most" */

    uint64_t overlapped_count, uncertain_count; /* laps with those flags */
    uint64_t preempted_count;                   /* extreme outliers of their shape: possibly preempted */
    int64_t preempted_ns;                       /* by how much they exceed their shape's median */
    uint64_t warm_up_count;                     /* such outliers that were their shape's first call */
    int64_t warm_up_ns;

    const struct names_kernel *kernel; /* a copy, with the timeline's index; NULL unless it is a kernel or a shape */

    /* Of a kernel or a shape. Each is NULL where it was not measured. */
    const struct report_compiler *compiler;
    const struct report_inspection *inspection;
};

typedef REPORT_LIST(struct report_row) report_rows;

/* What the outliers that were seen took beyond what is usual for their shapes. */
static inline int64_t report_excess_ns(const struct report_row *row) {
    const int64_t timed_ns = row->total_ns - row->outside_ns;
    return up_to(row->preempted_ns + row->warm_up_ns,
                 max_of(timed_ns - (int64_t)row->alone.count * row->alone.min_ns, 0));
}

/* The row's total, had its outliers taken as long as is usual for their shapes. Estimates build on this. */
static inline int64_t report_usual_ns(const struct report_row *row) {
    const int64_t excess_ns = report_excess_ns(row);
    const double weight = share_of((double)row->outside_ns, (double)(row->total_ns - row->outside_ns));
    return row->total_ns - excess_ns - (int64_t)((double)excess_ns * weight);
}

static inline int64_t report_mean_running_ns(const struct report_row *row) {
    return row->running_count ? (int64_t)(row->running_ns / row->running_count) : 0;
}

/* A kernel's calls that stamps had to time in inside mode, for one reason. */
struct report_fallback {
    const char *name;
    const char *key, *words; /* the reason */
    uint64_t count;
};

#endif
