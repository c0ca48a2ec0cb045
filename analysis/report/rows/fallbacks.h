/* Counts the dispatches that timed themselves, and those that stamps had to time although the mode was inside. */
#ifndef VKLAP_REPORT_ROWS_FALLBACKS_H
#define VKLAP_REPORT_ROWS_FALLBACKS_H

#include "report/draft.h"

/* A zeroed one is empty. */
struct fallbacks {
    uint64_t clocked_count;
    ARRAY(struct fallback_counts { uint64_t by_reason[CAPTURE_FALLBACK_COUNT]; }) kernels;
};

/* Whether the queue's process asked for inside mode, and the check of the kernels' clock did not allow it. */
bool fallbacks_has_whole_queue(const struct timeline_process *process, const struct capture_check *check);

/* Call it after ledger_add_laps(). False when memory runs out. */
bool fallbacks_add(struct fallbacks *fallbacks, const struct ledger_entry *entry);

/* Sets the report's `instrument` and `fallbacks`. */
void fallbacks_finish(const struct fallbacks *fallbacks, struct draft *draft);

#endif
