/* How far runs of one program differ from each other. */
#ifndef VKLAP_DIFF_SPREAD_H
#define VKLAP_DIFF_SPREAD_H

#include "diff/result.h"

/* How far one run of an unchanged program is taken to stray, as a share. */
#define DIFF_RUN_SPREAD 0.03

/* DIFF_RUN_SPREAD, for the middle of several runs a side. */
double diff_assumed_spread(const size_t run_count[DIFF_SIDES]);

/* What the runs' own disagreement says of the error between the sides. Zero it, and add each side's levels: how each
 * run stands to all of them. It is 0 with one run a side. */
struct diff_spread {
    double squares, freedom, scale;
};
void diff_spread_add(struct diff_spread *spread, const double *levels, size_t count);
double diff_spread_of(const struct diff_spread *spread);

/* Sorts `values` and gives the middle one. `count` is not 0. */
double diff_median(double *values, size_t count);

#endif
