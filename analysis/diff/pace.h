/* What one run took as a whole and in a step, and how it scored. */
#ifndef VKLAP_DIFF_PACE_H
#define VKLAP_DIFF_PACE_H

#include "diff/result.h"

struct diff_amount {
    double ns;
    double error_ns;     /* how far chance within the run could have moved it */
    double preempted_ns; /* what was taken off for calls that were possibly preempted */
    double one_offs_ns;  /* what the one-offs after warm-up would have added */
};

struct diff_pace {
    bool has_dispatches, is_sampled;
    bool has_old_sample; /* an earlier vklap sampled it, and recorded nothing of the buffers outside the sample */
    double dispatches;   /* also those, and the ones that were counted */
    double steps;        /* 0 if it has none */
    double step_dispatches;
    double steps_share;  /* of the run's GPU time */
    double price_share;  /* what was taken off for stamps, as a share of the GPU time that is left */
    double set_aside_ns; /* what the one-offs among its steps took */
    struct diff_amount of_step[DIFF_TOTAL_COUNT], of_run[DIFF_TOTAL_COUNT];
    double score;                     /* NAN if it has none */
    double points[REPORT_KIND_COUNT]; /* NAN for a finding that it lacks */
};

/* The report is one of report_build_tapped(). */
struct diff_pace diff_pace_of(const struct report *report);

#endif
