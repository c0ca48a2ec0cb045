/* A rule is all that makes one kind of finding. To add one, end the list in report/kinds.h with it, and write its
 * functions and its RULE() in a file of this folder. */
#ifndef VKLAP_REPORT_FINDINGS_RULE_H
#define VKLAP_REPORT_FINDINGS_RULE_H

#include "base/units.h"
#include "report/draft.h"

enum {
    INQUIRY_MAX_SUBJECTS = 5
};

/* Advice is given about what takes this share of the time. */
#define RULE_ADVICE_SHARE 0.10

/* A finding being written. For a costly kind, the loss and the count are filled in already. */
struct inquiry {
    const struct draft *draft;
    const struct report *report;
    const struct evidence *evidence;
    struct report_finding *finding;
    struct pool *pool;
    struct evidence_sum cases; /* of a costly kind, those to speak of: the ones that recur, or else the one-offs */
};

/* For sentences: how many those cases are, the mean time of one, and the words that fit their number. */
struct units_text inquiry_times(const struct inquiry *inquiry);
struct units_text inquiry_each(const struct inquiry *inquiry);
const char *inquiry_plural(const struct inquiry *inquiry, const char *one, const char *many);

/* Evidence also covers what came after the last dispatch, which is outside the window. */
bool inquiry_is_in_window(const struct draft *draft, struct report_span span);

/* A finding keeps only the subjects with the most time. */
void inquiry_add_subject(const struct inquiry *inquiry, struct report_subject subject);
void inquiry_add_row(const struct inquiry *inquiry, const struct report_row *row, struct evidence_sum sum);

/* Add all the evidence as subjects. For the first it is filed by row plus `first`. For the second it is filed by label,
 * and its sum is returned. */
void inquiry_add_rows(const struct inquiry *inquiry, size_t first);
struct evidence_sum inquiry_add_tasks(const struct inquiry *inquiry);

/* The share of the work in a lap of one kernel that inefficient_workgroups takes, unless the lap is tiny. */
double rule_idle_lane_share(const struct timeline_lap *lap);

struct rule {
    const char *key, *cause_key, *title;
    const char *own_title; /* where a program's own sessions are judged, if `title` speaks of a GPU */

    /* Writes the evidence, the action and the subjects. False if the finding does not apply. */
    bool (*describe)(const struct inquiry *inquiry);

    /* Sees every lap of dispatches, and calls ledger_lose() for what it loses or evidence_add() for what is advice.
     * False when memory runs out. NULL if the ledger finds the loss itself, or if the report's figures are enough. */
    bool (*watch)(const struct ledger_entry *entry, enum report_kind kind);

    double least_share; /* of the window or of the steps that a loss must reach; 0 for advice, which costs no points */
    uint64_t least_count;
    bool is_estimate;
    bool is_idle; /* the device does nothing during the loss */
    /* The loss is an estimate of what better code would save, and its evidence is filed by row. Where a kernel was
     * inspected, all such losses together are cut down to what its counts leave room for. */
    bool is_in_kernel;
    /* How much of a row's estimate stands, once all is known. If it is NULL, outliers take their share of it. */
    int64_t (*revise)(const struct report_row *row, int64_t ns);
    /* The loss rests on counts, and is filed by row. Where there is no loss, `describe` may still give advice. */
    bool is_counted;
    bool is_last; /* `describe` looks at the other findings */
};

/* Defines the rule whose `describe` is the function `name`. The other members follow by name. Through
 * rule_watch_NAME(), unlike through the struct, a compiler can inline `watch` in another file. */
#define RULE(name, ...)                                                                                                \
    bool rule_watch_##name(const struct ledger_entry *entry, enum report_kind kind) {                                  \
        const struct rule rule = {.key = #name, __VA_ARGS__};                                                          \
        return !rule.watch || rule.watch(entry, kind);                                                                 \
    }                                                                                                                  \
    const struct rule rule_##name = {.key = #name, .cause_key = #name "_ns", .describe = name, __VA_ARGS__}

#define X(NAME, name)                                                                                                  \
    extern const struct rule rule_##name;                                                                              \
    bool rule_watch_##name(const struct ledger_entry *entry, enum report_kind kind);
REPORT_KINDS(X)
#undef X

extern const struct rule *const rules[REPORT_KIND_COUNT];

#endif
