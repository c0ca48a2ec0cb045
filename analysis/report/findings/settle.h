/* Settles the losses within kernels, so that no time is in two findings and none is beyond a kernel's limit. */
#ifndef VKLAP_REPORT_FINDINGS_SETTLE_H
#define VKLAP_REPORT_FINDINGS_SETTLE_H

#include "report/draft.h"

/* A stage, after the devices' and before the score's. */
void settle_kernels(struct draft *draft);

#endif
