/* The statistics of a diff: how the time of a call changed, and how much of that chance could explain. */
#ifndef VKLAP_DIFF_ESTIMATE_H
#define VKLAP_DIFF_ESTIMATE_H

#include "base/clock.h"
#include "diff/read/reading.h"

#define DIFF_TIME_SLICE_NS (2.0 * NS_PER_MS) /* what one preemption may add */

/* Compares the cells of one row, and reorders them. With `is_same_code`, another grid is other work. False when memory
 * runs out. */
bool diff_estimate(struct diff_estimate *estimate, struct diff_cell *cells, size_t count, bool is_same_code,
                   const size_t run_count[DIFF_SIDES]);

#endif
