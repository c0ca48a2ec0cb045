/* Applies the rules: first to the laps as they go by, and then to the report. */
#ifndef VKLAP_REPORT_FINDINGS_FINDINGS_H
#define VKLAP_REPORT_FINDINGS_FINDINGS_H

#include "report/draft.h"

/* Shows laps to the rules that watch them, once ledger_add_laps() has set `is_watched`. False when memory runs out. */
bool findings_watch(const struct ledger_entry *entry);

/* Whether a loss is large and frequent enough to be a finding. One that is not is forgiven and costs no points, so that
 * the findings add up to the points that are missing. */
bool findings_loss_matters(const struct draft *draft, enum report_kind kind);
void findings_forgive(struct report_split *split, enum report_kind kind);

void findings_add(struct draft *draft);

#endif
