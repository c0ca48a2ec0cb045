/* The rules see only the laps that were timed one by one. This makes what they find in the sample stand for the buffers
 * outside it too. */
#ifndef VKLAP_REPORT_SAMPLE_SCALING_H
#define VKLAP_REPORT_SAMPLE_SCALING_H

#include "report/draft.h"

/* Keeps what the latest lap of the sample added to its device's totals. False when memory runs out. */
bool scaling_keep_losses(struct strata *strata, const struct ledger_totals *before, const struct ledger_entry *entry);

/* Adds to the losses of the devices, which are still in the timeline's order, and to the steps and the evidence. */
void scaling_add_losses(struct draft *draft, const struct strata *strata);

/* Sets the range of a sampled run's score, and takes away the scores, of the run or a device, that it is too wide for.
 */
void scaling_bound_scores(struct draft *draft);

#endif
