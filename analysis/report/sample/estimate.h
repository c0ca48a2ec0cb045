/* What a table's rows took outside the sample, and how far that may be off. docs/report.md gives the method. */
#ifndef VKLAP_REPORT_SAMPLE_ESTIMATE_H
#define VKLAP_REPORT_SAMPLE_ESTIMATE_H

#include "base/pool.h"
#include "report/sample/strata.h"

struct estimate {
    /* By row. One more stands for the time that no row can take, and the last for what a filter leaves out. */
    struct estimate_row {
        int64_t ns, error_ns;
        uint64_t own_count;
    } * rows;
    /* By stratum: what a loss in the sample, and the count of its cases, are to be multiplied by for those outside. */
    struct estimate_weight {
        double of_ns, of_count;
    } * weights;
    /* By device: how far the losses that those weights add may be from the true ones. */
    struct estimate_device {
        int64_t error_ns;    /* either way */
        int64_t unmet_ns;    /* more may be lost in work of which the sample has no like, */
        int64_t unjudged_ns; /* and in the time that calls took beyond the sample's */
    } * devices;
    int64_t filtered_ns; /* as in struct report_sample */
};

/* It points into `pool`. Its rows are NULL if nothing lies outside the sample, or if the pool has failed. */
struct estimate estimate_make(const struct strata *strata, size_t row_count, size_t device_count, struct pool *pool);

#endif
