/* Gives a report's rows their inspections and their compilers' figures. */
#ifndef VKLAP_REPORT_INSPECTION_INSPECTION_H
#define VKLAP_REPORT_INSPECTION_INSPECTION_H

#include "report/draft.h"
#include "report/inspection/join.h"
#include "report/rows/table.h"

/* For the rows that table_finish() made of a table by kernel or by shape. The one by kernel comes first. */
void inspection_fill_rows(struct draft *draft, const struct table *table, struct report_row *rows);

/* A row for each kernel whose only calls were counted, and which so is in no table. */
report_rows inspection_untimed_rows(struct draft *draft, const struct table *kernels);

/* A sentence that names the kernels that this kept from being counted. NULL if there are none. */
const char *inspection_describe_obstacle(const struct draft *draft, enum capture_obstacle obstacle);

/* The row of a shape in a table by kernel or by shape. */
static inline uint32_t inspection_row_of(const struct table *table, const struct join_shape *shape) {
    return table->places.items[shape->times->work->index].row;
}

#endif
