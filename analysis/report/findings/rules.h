/* All that makes one kind of finding. To add one, write its functions in rules.c and end the table there with it. */
#ifndef VKLAP_REPORT_FINDINGS_RULES_H
#define VKLAP_REPORT_FINDINGS_RULES_H

#include "report/findings/inquiry.h"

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
