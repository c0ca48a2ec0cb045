/* Deals the time outside the sample, which is known, out to a table's rows, by what like calls took in the sample. */
#ifndef VKLAP_REPORT_SAMPLE_DEAL_H
#define VKLAP_REPORT_SAMPLE_DEAL_H

#include "base/pool.h"
#include "report/sample/strata.h"

#define DEAL_NO_FOLD STRATA_FOLDS

/* The figures of one way of dealing the time out. */
struct deal {
    const struct strata *strata;
    size_t rest, filtered; /* the places after the rows: for time that no row can take, and that a filter leaves out */

    struct deal_stratum {
        struct strata_sum sample;
        double calls, ns;               /* outside the sample, and for its cells to share */
        double judged_calls, judged_ns; /* outside the sample, and for its losses to stand for */
        double excess_ns;               /* outside the sample, beyond what the sample predicts */
    } * stratum;
    struct deal_recipe {
        double predicted_ns;
        bool has_unmet, has_kept_unmet;
    } * recipe;
    struct deal_row {
        double ns, own_count;
    } * row;
    double pooled_ns, predicted_ns; /* of the recipes that are dealt out together */

    /* This is the same for every deal. */
    struct bounds {
        double least_ns, most_ns; /* the recipes that hold only the row, and all that hold it */
        bool has_company;
    } * bounds;
};

/* By the whole sample. It points into `pool`, which must be checked for failure. */
struct deal deal_make(const struct strata *strata, size_t row_count, struct pool *pool);

/* Deals again, as if the sample lacked the buffers of one fold. */
void deal_out(struct deal *deal, size_t fold);

size_t deal_place_of(const struct deal *deal, uint32_t row);

/* Whether a recipe's time is simply its one row's: the row has no other kind of recipe, or the sample cannot help. */
bool deal_has_one_owner(const struct deal *deal, size_t recipe);

/* What a recipe with calls that the sample never met took beyond its other calls. */
double deal_unmet_ns(const struct deal *deal, size_t recipe);

#endif
