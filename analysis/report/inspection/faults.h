/* Gives a row's inspection its faults, and marks the sites that they lie in. It has its counts and its verdict. */
#ifndef VKLAP_REPORT_INSPECTION_FAULTS_H
#define VKLAP_REPORT_INSPECTION_FAULTS_H

#include "report/inspection/join.h"

/* From the verdicts on the row's shapes, which cover `calls` that took `time_ns` together. */
void faults_of_shapes(const struct join_row *row, double calls, double time_ns, struct report_inspection *inspection,
                      struct pool *pool);

/* For a row with no verdict: those that its counts make sure, with no saving. `basis` is of those counts. */
void faults_of_counts(const struct verdict_basis *basis, struct report_inspection *inspection, struct pool *pool);

#endif
