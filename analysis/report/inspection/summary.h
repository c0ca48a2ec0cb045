/* Sums the verdicts on a row's shapes into the row's inspection. */
#ifndef VKLAP_REPORT_INSPECTION_SUMMARY_H
#define VKLAP_REPORT_INSPECTION_SUMMARY_H

#include "report/inspection/join.h"

/* The timed shapes of one kernel that make up a row. There may be none. */
struct summary_row {
    const struct names_kernel *kernel;
    const struct join_shape *const *shapes;
    size_t shape_count;
    const struct timeline_inspected *counted; /* for a kernel's row, its counted calls, which are calls too; or NULL */
    size_t visit;                             /* not 0, and not that of any row before */
};

#define SUMMARY_EACH_SHAPE(shape, row)                                                                                 \
    for (const struct join_shape *shape, *const *next = (row)->shapes;                                                 \
         next != (row)->shapes + (row)->shape_count && (shape = *next); next++)

/* NULL if the row has no counts. It points into `pool`, which must be checked for failure. */
const struct report_inspection *summary_make(const struct summary_row *row, struct pool *pool);

#endif
