/* Compares the runs as wholes: their totals, scores and findings. */
#ifndef VKLAP_DIFF_TOTALS_H
#define VKLAP_DIFF_TOTALS_H

#include "diff/pace.h"

/* Once the rows are judged. A side has a pace for each of its runs. */
void diff_judge_totals(struct diff *diff, struct diff_pace *const paces[DIFF_SIDES]);

#endif
