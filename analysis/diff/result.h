/* What a diff is asked, and what it finds. Counts and totals are per run. Names and notes may hold the programs' own
 * bytes: see render/safe.h. */
#ifndef VKLAP_DIFF_RESULT_H
#define VKLAP_DIFF_RESULT_H

#include "base/pool.h"
#include "diff/figures.h"
#include "report/report.h"

enum diff_side {
    DIFF_OLD,
    DIFF_NEW,
    DIFF_SIDES,
};

enum {
    DIFF_MAX_RUNS = 256 /* a side */
};

enum diff_type {
    DIFF_KERNEL,
    DIFF_MIX,       /* a group of several kernels, or of kernels and other work */
    DIFF_OPERATION, /* copies, fills and draws, also mixed with each other */
    DIFF_SESSION,   /* a program's own */
};

/* In the order of the rows. */
enum diff_verdict {
    DIFF_SLOWER,
    DIFF_FASTER,
    DIFF_MORE_WORK, /* the same code on a larger grid, or a larger copy */
    DIFF_LESS_WORK,
    DIFF_ADDED,
    DIFF_REMOVED,
    DIFF_WITHIN_NOISE,
    DIFF_SHARED,  /* on one side at least, it ran only in mixed groups */
    DIFF_NO_TIME, /* on one side at least, the sample never met it, or it was only counted */
    DIFF_VERDICT_COUNT,
};

/* What the calls that were compared have in common. */
enum diff_basis {
    DIFF_SAME_SHAPE, /* grid, push constants and bytes */
    DIFF_SAME_GRID,
    DIFF_ANY_SHAPE,
    DIFF_BASIS_COUNT,
};

struct diff_estimate {
    double call_ns[DIFF_SIDES]; /* a usual call, from that side alone; 0 if it has none */
    double like_ns[DIFF_SIDES]; /* the shapes' medians, weighted alike on both sides; 0 with nothing to compare */
    double size_ratio;          /* new workgroups or bytes over old, if the same code has no grid in common; else 0 */
    double noise;               /* the change, as a share, that chance could explain */
    enum diff_basis basis;      /* of most of the time */
    bool few_calls;
};

struct diff_row {
    const char *name;
    enum diff_type type;
    enum diff_verdict verdict;
    bool rebuilt;                     /* its code or its constants differ */
    bool gated;                       /* the limit applies to it */
    bool regression;                  /* it fails the limit */
    bool undecided;                   /* it is over the limit, but within noise */
    bool lacks_time;                  /* see DIFF_NO_TIME */
    double untimed_calls[DIFF_SIDES]; /* among `calls` */
    double calls[DIFF_SIDES];         /* in any group; of a mix, its groups */
    double own_calls[DIFF_SIDES];     /* those in `total_ns` */
    double total_ns[DIFF_SIDES];      /* in groups of this row alone */
    struct diff_estimate estimate;
    double running_ns[DIFF_SIDES]; /* a usual one, if nearly all of the side's calls timed themselves; or 0 */
    double change;   /* 0.1 for 10% slower: of the running time if both sides have one, and else of the cost */
    double speed_ns; /* what slower calls add to a run */
    double count_ns; /* what more calls add */
    double work_ns;  /* what larger calls add */
    bool replaced[DIFF_SIDES];                      /* it ran the code of a --replace */
    const struct diff_figures *figures[DIFF_SIDES]; /* of a side's first run with counts, or else its first; or NULL */
};

enum diff_total_kind {
    DIFF_GPU,
    DIFF_ELAPSED,
    DIFF_TOTAL_COUNT,
};

/* What the limit applies to. A gate's bit is its place among the keys. */
#define DIFF_GATE_KERNELS 1U
#define DIFF_GATE_OF(total_kind) (2U << (total_kind))
extern const char *const diff_gate_keys[1 + DIFF_TOTAL_COUNT];

struct diff_total {
    double ns[DIFF_SIDES]; /* of a step, or else of a run */
    double change, noise;
    enum diff_verdict verdict;         /* slower, faster or within noise */
    bool gated, regression, undecided; /* as in a row */
    bool hides_in_outliers;            /* it is over the limit only with the calls that were possibly preempted */
};

struct diff_finding {
    enum report_kind kind;
    bool is_found[DIFF_SIDES]; /* in most of the side's runs */
    double points[DIFF_SIDES];
};

/* The runs as wholes. A side's figures are the medians of its runs'; see struct diff_pace. */
struct diff_whole {
    bool has_totals; /* every run has dispatches */
    bool is_by_step; /* every run has steps */
    bool has_any_steps;
    bool has_old_sample; /* see struct diff_pace */
    bool is_regrouped;   /* the new totals are for as many dispatches as an old step has */
    struct diff_total totals[DIFF_TOTAL_COUNT];
    double dispatches[DIFF_SIDES], steps[DIFF_SIDES], step_dispatches[DIFF_SIDES];
    double steps_share[DIFF_SIDES], set_aside_ns[DIFF_SIDES];
    double score[DIFF_SIDES]; /* or NAN */
    struct {
        struct diff_finding items[REPORT_KIND_COUNT];
        size_t count;
    } findings; /* those that changed, the largest rise first */
};

/* Each outranks those after it. */
enum diff_outcome {
    DIFF_REGRESSED,
    DIFF_UNRELATED, /* the sides have nothing in common for a gate to hold */
    DIFF_INCOMPLETE,
    DIFF_UNDECIDED, /* a total is over the limit, but within noise */
    DIFF_PASSED,    /* or there is no limit */
};

/* The key of the note that says why a total is undecided. */
#define DIFF_TOTAL_TOO_NOISY "total_too_noisy"

struct diff_note {
    const char *key; /* stable, such as "device_differs" */
    const char *text;
    bool is_limit; /* a limit left a run incomplete, so a regression could hide there */
};

struct diff_options {
    const char *const *paths[DIFF_SIDES];
    size_t run_count[DIFF_SIDES]; /* from 1 to DIFF_MAX_RUNS */
    bool has_limit;
    double limit; /* 0.05 for 5% */
    struct timeline_options timeline;
    unsigned gates; /* 0 for the default, which diff_build() fills in */
};

struct diff {
    struct diff_options options;
    const char *error;           /* why the runs could not be compared, or NULL */
    ARRAY(struct diff_row) rows; /* regressions first, then by verdict and weight */
    ARRAY(struct diff_note) notes;
    double drift;       /* a small change that nearly all kernels share, and that is put down to the machine; or 0 */
    bool is_incomplete; /* some note is of a limit, so the diff cannot pass */
    size_t compared_count, regression_count; /* of the rows that the limit applies to */
    struct diff_whole whole;
    const char *titles[REPORT_KIND_COUNT]; /* of the findings that any run has */
    enum diff_outcome outcome;

    /* Over the layer's laps, or over the sessions if there are none. */
    double total_ns[DIFF_SIDES];
    double speed_ns, count_ns, work_ns, added_ns, removed_ns;

    struct pool pool; /* holds the strings */
};

static inline bool diff_row_is_compared(const struct diff_row *row) {
    return row->estimate.like_ns[DIFF_OLD] > 0;
}

/* "GPU time a step" and the like. */
const char *diff_total_name(const struct diff *diff, enum diff_total_kind kind);

/* A call's cost also moves when a kernel beside it changes, so its running time is the better guide to its speed. */
static inline bool diff_row_is_judged_by_running(const struct diff_row *row) {
    return row->running_ns[DIFF_OLD] > 0 && row->running_ns[DIFF_NEW] > 0;
}

#endif
