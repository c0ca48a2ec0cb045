/* Makes one mean call of several counted ones, and sums its sites by resource, by line and by loop. */
#ifndef VKLAP_REPORT_INSPECTION_BLEND_H
#define VKLAP_REPORT_INSPECTION_BLEND_H

#include "report/inspection/figures.h"
#include "timeline/events.h"

/* A counted call, and how many of the program's calls it stands for. */
struct blend_part {
    const struct timeline_counted *call;
    double weight;
};

/* Fills in the counts, the sites and the resources. They point into `pool`, which must be checked for failure. The
 * weights must add up to more than 0. */
void blend_calls(struct report_inspection *mean, const struct blend_part *parts, size_t count, struct pool *pool);

/* Fills in the lines and the loops, once the sites have their faults. */
void blend_sum_sites(struct report_inspection *mean, struct pool *pool);

/* By how much the calls' work differs, as a share of the most: 0 if they agree. */
double blend_spread(const struct blend_part *parts, size_t count);

static inline double blend_workgroups(const struct capture_counts *counts) {
    return (double)counts->grid[0] * counts->grid[1] * counts->grid[2];
}

#endif
