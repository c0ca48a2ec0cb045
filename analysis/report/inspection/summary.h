/* Sums the verdicts on a row's shapes into the row's inspection. */
#ifndef VKLAP_REPORT_INSPECTION_SUMMARY_H
#define VKLAP_REPORT_INSPECTION_SUMMARY_H

#include "report/inspection/join.h"

/* NULL if the row has no counts. It points into `pool`, which must be checked for failure. */
const struct report_inspection *summary_make(const struct join_row *row, struct pool *pool);

#endif
