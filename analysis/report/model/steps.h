/* How a run's time is divided: into steps that repeat, and into stretches between pauses. */
#ifndef VKLAP_REPORT_MODEL_STEPS_H
#define VKLAP_REPORT_MODEL_STEPS_H

#include "base/numbers.h"

enum {
    REPORT_MAX_BINS = 16
};

/* The steps in order, summed into bins. Each but the last holds equally many. */
struct report_bins {
    struct report_bin {
        uint64_t steps, dispatches;
        int64_t gpu_ns; /* how long the devices were busy, summed, less stamps and what a filter left out */
        int64_t elapsed_ns;
    } items[REPORT_MAX_BINS];
    size_t count;
};

/* The longest part of the run in which the same submissions repeat. `count` is 0 if there is none. */
struct report_steps {
    uint64_t count;
    uint64_t intervals;               /* from `start_ns` to `last_start_ns` */
    uint64_t dispatches, submissions; /* in each step */
    uint64_t earlier_dispatches;      /* before the first */
    int64_t startup_ns;               /* from the start of the device's window to the first step */
    int64_t start_ns, last_start_ns, end_ns;
    int64_t mean_ns, median_ns, p95_ns;
    double score;            /* of these steps alone, if the report has a score */
    struct report_bins bins; /* of all steps but the last; only from report_build_tapped() */
};

enum {
    REPORT_LISTED_STRETCHES = 1000
};

/* A stretch in which the run was recording, between two pauses. */
struct report_stretch {
    uint64_t number;          /* from 1 */
    int64_t start_ns, end_ns; /* INT64_MAX if it was not stopped */
    int64_t window_ns;        /* its part of the report's */
    double busy_share;
    uint64_t dispatches;
    bool scored;
    double score;
};

#endif
