/* Warns of what makes a diff less than fair. A failed allocation is left in the diff's pool. */
#ifndef VKLAP_DIFF_NOTES_H
#define VKLAP_DIFF_NOTES_H

#include "diff/read/reading.h"

enum diff_condition {
    DIFF_DEVICE,
    DIFF_DRIVER,
    DIFF_INSTRUMENT,
    DIFF_MODE,
    DIFF_PLACEMENT,
    DIFF_SAMPLING,
    DIFF_CONDITION_COUNT,
};

/* What the runs so far ran on, to compare the next with. Starts zeroed. */
struct diff_conditions {
    const char *path; /* of the first run */
    const char *first[DIFF_CONDITION_COUNT];
    bool differs[DIFF_CONDITION_COUNT];
};

void diff_notes_add_run(struct diff *diff, struct diff_conditions *conditions, const struct timeline_run *run,
                        const struct diff_reading *reading);

/* Once the rows are judged. */
void diff_notes_add_rows(struct diff *diff);

/* Once the totals are. */
void diff_notes_add_totals(struct diff *diff);

#endif
