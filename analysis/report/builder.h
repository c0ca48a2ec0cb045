/* What the builder gathers, and the stages that turn it into a report. */
#ifndef VKLAP_REPORT_BUILDER_H
#define VKLAP_REPORT_BUILDER_H

#include "report/graph.h"
#include "report/steps.h"
#include "report/table.h"

struct report_builder {
    struct timeline *timeline;
    struct report_options options;
    struct table kernels, groups;
    struct ledger ledger;
    struct steps steps;
    struct graph *graph;
    ARRAY(struct report_task) tasks; /* by label; `name` is the timeline's */
    uint64_t lap_count, submission_count;
    uint64_t incomplete_count; /* of submissions */
    uint64_t overlapped_count;
    int64_t overlapped_ns, uncertain_ns;
};

/* A report in the making. A stage may stop early once `pool` has failed. */
struct draft {
    const struct report_builder *builder;
    const struct timeline_run *run;
    struct report *report;
    struct pool *pool;
    const struct report_row *rows; /* by kernel, in the table's order */
    bool judges_own;               /* the layer timed nothing, so the program's own sessions are judged */
    struct ledger_totals totals;   /* from `lost_ns` on, summed over the judged devices */
    struct report_split steady;    /* see steps_finish() */
};

/* In this order. */
void draft_add_devices(struct draft *draft);
void draft_add_score(struct draft *draft);
void draft_add_findings(struct draft *draft);
void draft_add_notes(struct draft *draft);

/* Whether a loss is large and frequent enough to be a finding. */
bool draft_loss_matters(const struct draft *draft, enum report_kind kind);

#endif
