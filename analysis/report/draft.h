/* A report in the making, which goes through the stages in snapshot.c. */
#ifndef VKLAP_REPORT_DRAFT_H
#define VKLAP_REPORT_DRAFT_H

#include "base/pool.h"
#include "report/ledger/steps.h"
#include "report/sample/estimate.h"

/* A stage may stop early once `pool` has failed. */
struct draft {
    const struct report_builder *builder;
    const struct ledger *ledger;
    const struct timeline_run *run;
    const struct timeline_options *filters;
    struct report *report;
    struct pool *pool;
    const struct report_row *rows;            /* by kernel, in the table's order */
    bool judges_own;                          /* the layer timed nothing, so the program's own sessions are judged */
    struct ledger_totals totals;              /* from `empty_ns` on, summed over the judged devices */
    struct report_split steps_split;          /* the window of the steps alone */
    int64_t unforgiven_ns[REPORT_KIND_COUNT]; /* the run's losses, also those that are too small to count */
    struct steps_loss step_losses[REPORT_KIND_COUNT];
    const struct evidence *evidence[REPORT_KIND_COUNT];  /* the ledger's for the judged devices, or a corrected copy */
    const struct evidence *unrevised[REPORT_KIND_COUNT]; /* the same, as it was before pricing_drop_outliers() */
    struct estimate estimate;                            /* by kernel, of what lies outside the sample */
    uint32_t scaled_kinds;                               /* 1 << kind for each loss that the sample stands for */

    const struct report_compiler **compilers; /* by kernel, as far as rows have asked for them */
    struct join *join;                        /* counts and times; empty unless the run was inspected */
};

/* Puts a copy in the place of a kind's evidence, so that its sums can be corrected. NULL if the pool fails. */
static inline struct evidence *draft_copy_evidence(struct draft *draft, enum report_kind kind) {
    struct evidence *copy = pool_copy(draft->pool, draft->evidence[kind], sizeof *copy);
    if (copy)
        copy->subjects.items =
            pool_copy(draft->pool, copy->subjects.items, copy->subjects.count * sizeof *copy->subjects.items);
    if (draft->pool->failed)
        return NULL;
    draft->evidence[kind] = copy;
    return copy;
}

/* Makes `*key`, which starts as "none", the key that all parts of the run have, or "mixed". */
static inline void draft_join_key(const char **key, const char *more) {
    *key = strcmp(*key, "none") == 0 || strcmp(*key, more) == 0 ? more : "mixed";
}

#endif
