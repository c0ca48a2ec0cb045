/* Makes a kind's loss fit to report: takes outliers out of estimates, and parts one-offs from what recurs. */
#ifndef VKLAP_REPORT_FINDINGS_PRICING_H
#define VKLAP_REPORT_FINDINGS_PRICING_H

#include "report/draft.h"

/* An estimate of what better code would save counts each call at its shape's usual time, so
 * this lowers it in the evidence, the devices' windows and the steps. */
void pricing_drop_outliers(struct draft *draft);

/* Whether a usual step loses enough to this kind to be a finding, however little that is of the whole run. */
bool pricing_matters_in_steps(const struct draft *draft, enum report_kind kind);

/* Fills in the figures of a finding whose kind is set. Returns the cases that its sentences are to speak of: those
 * that recur, or else the one-offs. */
struct evidence_sum pricing_fill(const struct draft *draft, struct report_finding *finding);

#endif
