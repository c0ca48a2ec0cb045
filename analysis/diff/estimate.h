/* The statistics of a diff: how the time of a call changed, and how much of that chance could explain. */
#ifndef VKLAP_DIFF_ESTIMATE_H
#define VKLAP_DIFF_ESTIMATE_H

#include "diff/sample.h"

/* How far one run of an unchanged program is taken to stray, as a share. */
#define DIFF_RUN_SPREAD 0.03

/* Compares the cells of one row, and reorders them. False when memory runs out. */
bool diff_estimate(struct diff_estimate *estimate, struct diff_cell *cells, size_t count,
                   const size_t run_count[DIFF_SIDES]);

/* DIFF_RUN_SPREAD, for the middle of several runs a side. */
double diff_assumed_spread(const size_t run_count[DIFF_SIDES]);

/* Sorts `values` and gives the middle one. `count` is not 0. */
double diff_median(double *values, size_t count);

#endif
