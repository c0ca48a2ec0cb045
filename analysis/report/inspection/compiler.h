/* What follows from the figures that a driver's compiler gave, and what a run with no counts says of inspecting. */
#ifndef VKLAP_REPORT_INSPECTION_COMPILER_H
#define VKLAP_REPORT_INSPECTION_COMPILER_H

#include "base/pool.h"
#include "report/report.h"

/* Fills in all that follows `facts`. */
void compiler_judge(struct report_compiler *compiler, const struct capture_size *size, struct pool *pool);

/* The command that inspects the report's largest kernels, or NULL if it has none that could be. */
const char *compiler_inspect_command(const struct report *report, struct pool *pool);

/* The sentences of the note REPORT_TWIN_DIFFERS, or NULL. */
const char *compiler_warn_of_twins(const struct report *report, struct pool *pool);

#endif
