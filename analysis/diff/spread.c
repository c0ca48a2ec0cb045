#include "diff/spread.h"

#include <math.h>

#include "base/numbers.h"

#define RUN_SIGMAS 2.5

double diff_assumed_spread(const size_t run_count[DIFF_SIDES]) {
    return DIFF_RUN_SPREAD * sqrt((1 / (double)run_count[DIFF_OLD] + 1 / (double)run_count[DIFF_NEW]) / 2);
}

void diff_spread_add(struct diff_spread *spread, const double *levels, size_t count) {
    double sum = 0, sum_of_squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += levels[i];
        sum_of_squares += levels[i] * levels[i];
    }
    const double runs = fmax((double)count, 1);
    spread->squares += fmax(0, sum_of_squares - sum * sum / runs);
    spread->freedom += runs - 1;
    spread->scale += 1 / runs;
}

double diff_spread_of(const struct diff_spread *spread) {
    return spread->freedom > 0 ? RUN_SIGMAS * sqrt(spread->squares / spread->freedom * spread->scale) : 0;
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return SMALLER_FIRST(a, b);
}

double diff_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}
