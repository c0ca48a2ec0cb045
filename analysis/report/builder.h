/* What the builder gathers, and the stages that turn it into a report. */
#ifndef VKLAP_REPORT_BUILDER_H
#define VKLAP_REPORT_BUILDER_H

#include "report/draft.h"
#include "report/graph/graph.h"
#include "report/inspection/times.h"
#include "report/ledger/steps.h"
#include "report/pause/books.h"
#include "report/rows/fallbacks.h"
#include "report/rows/table.h"

struct report_builder {
    struct timeline *timeline;
    struct report_options options;
    struct table kernels, groups;
    struct fallbacks fallbacks;
    struct ledger ledger;
    struct steps steps;
    struct pause_books pauses;
    struct times times;
    struct graph *graph;
    report_tap *tap; /* or NULL. It takes the graph's place. */
    void *tap_context;
    ARRAY(struct report_task) tasks; /* by label; `name` is the timeline's */
    uint64_t lap_count, submission_count;
    uint64_t incomplete_count; /* of submissions */
    uint64_t overlapped_count;
    int64_t overlapped_ns, uncertain_ns;
};

/* Stages of report_builder_snapshot(). */
void draft_add_devices(struct draft *draft);
void draft_add_score(struct draft *draft);
void draft_add_notes(struct draft *draft);

#endif
