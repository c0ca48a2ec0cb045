/* A rule is all that makes one kind of finding. To add one, write its functions in rules.c and end the table there. */
#ifndef VKLAP_REPORT_FINDINGS_RULE_H
#define VKLAP_REPORT_FINDINGS_RULE_H

#include "report/draft.h"

enum {
    INQUIRY_MAX_SUBJECTS = 5
};

/* A finding being written. For a costly kind, the loss and the count are filled in already. */
struct inquiry {
    const struct draft *draft;
    const struct report *report;
    const struct evidence *evidence;
    struct report_finding *finding;
    struct pool *pool;
};

/* A finding keeps only the subjects with the most time. */
void inquiry_add_subject(const struct inquiry *inquiry, struct report_subject subject);
void inquiry_add_row(const struct inquiry *inquiry, const struct report_row *row, struct evidence_sum sum);

/* Add all the evidence as subjects. For the first it is filed by row plus `first`. For the second it is filed by label,
 * and its sum is returned. */
void inquiry_add_rows(const struct inquiry *inquiry, size_t first);
struct evidence_sum inquiry_add_tasks(const struct inquiry *inquiry);

struct rule {
    const char *key, *cause_key, *title;

    /* Writes the evidence, the action and the subjects. False if the finding does not apply. */
    bool (*describe)(const struct inquiry *inquiry);

    /* Sees every lap of dispatches, and calls ledger_lose() for what it loses or evidence_add() for what is advice.
     * False when memory runs out. NULL if the ledger finds the loss itself, or if the report's figures are enough. */
    bool (*watch)(const struct ledger_entry *entry, enum report_kind kind);

    double least_share; /* of the window or of the steps that a loss must reach; 0 for advice, which costs no points */
    uint64_t least_count;
    bool is_estimate;
    bool is_idle; /* the device does nothing during the loss */
};

extern const struct rule rules[]; /* by kind */
extern const size_t rule_count;

#endif
