/* The work that has no result, and the words that tell a user what it was. */
#ifndef VKLAP_REPORT_NOTES_UNFINISHED_H
#define VKLAP_REPORT_NOTES_UNFINISHED_H

#include "report/draft.h"

/* Comes after the processes. */
void draft_add_unfinished(struct draft *draft);

/* The reason under which the work is dropped, or would be if its program ended now. */
enum capture_miss_reason unfinished_reason(const struct report_unfinished *work);

/* How many of the dispatches that were dropped for a reason are in the report's list. */
uint64_t unfinished_count_dropped(const struct report *report, enum capture_miss_reason reason);

/* Whether the work is a fault to warn of, and not merely what a running program has under way. */
bool unfinished_is_alarming(const struct report_unfinished *work);

/* A few sentences, in the draft's pool. */
const char *unfinished_describe(struct draft *draft, const struct report_unfinished *work);

#endif
