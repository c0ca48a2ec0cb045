/* Turns the estimates of a diff's rows into verdicts. */
#ifndef VKLAP_DIFF_JUDGE_H
#define VKLAP_DIFF_JUDGE_H

#include "diff/result.h"

/* Fills in the verdicts, the drift and the totals, and orders the rows. False when memory runs out. */
bool diff_judge(struct diff *diff);

/* Once the totals are judged too. */
enum diff_outcome diff_outcome_of(const struct diff *diff);

#endif
