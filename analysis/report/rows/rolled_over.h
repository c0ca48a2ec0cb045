/* The table of the calls that the size cap removed. */
#ifndef VKLAP_REPORT_ROWS_ROLLED_OVER_H
#define VKLAP_REPORT_ROWS_ROLLED_OVER_H

#include "report/draft.h"

/* Call it once the report has its kernels. */
void draft_add_rolled_over(struct draft *draft);

#endif
