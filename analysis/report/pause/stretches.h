/* What a report says of a run that was paused: its stretches and their scores, or why it has none. */
#ifndef VKLAP_REPORT_PAUSE_STRETCHES_H
#define VKLAP_REPORT_PAUSE_STRETCHES_H

#include "report/draft.h"

/* A stage of report_builder_snapshot(), after the score. */
void draft_add_stretches(struct draft *draft);

/* If pauses are why nothing was timed, says so and sets `key`. Else NULL. */
const char *stretches_why_empty(const struct draft *draft, const char **key);

/* The note on work that was recorded while paused, and so has no times in a stretch. NULL for none. */
const char *stretches_note(const struct draft *draft, bool *is_warning);

#endif
