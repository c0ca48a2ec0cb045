/* What a reader must know to trust a report's figures. draft_add_notes() calls all of these. */
#ifndef VKLAP_REPORT_NOTES_NOTES_H
#define VKLAP_REPORT_NOTES_NOTES_H

#include "report/draft.h"

enum note_weight {
    REMARK,
    WARNING
};

/* Warnings stay before remarks. Each note needs its room in MAX_NOTES. */
__attribute__((format(printf, 4, 5))) void notes_add(struct draft *draft, enum note_weight weight, const char *key,
                                                     const char *format, ...);

/* The reason, for a run with no timed dispatch or session, and its stable key. */
const char *notes_why_empty(const struct draft *draft, const char **key);

/* In timing.c. */
void notes_on_fallbacks(struct draft *draft);
void notes_on_laps(struct draft *draft);
void notes_on_window(struct draft *draft);
void notes_on_devices(struct draft *draft);

#endif
