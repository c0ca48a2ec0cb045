#include "report/sample/estimate.h"

#include <math.h>

#include "capture/read/attribution.h"
#include "report/sample/deal.h"

/* By this share the laps outside the sample may outlast what it predicts, with nothing amiss. */
#define USUAL_MISFIT 0.01

#define MISFIT_DOUBT 1.5 /* chance may hide some of a misfit, so the rest of it counts for this much */

/* What is known of the error of a row's time, or of a device's losses. */
struct doubt {
    double sum_ns, squares; /* of the folds' deals, less the whole sample's */
    double unseen_ns, unmet_ns, calls;
    double ns; /* the estimate */
};

/* The doubts about a table's rows, and about the losses that the sample stands for. */
struct doubts {
    struct doubt *rows, *devices;
    size_t device_count, fold_count;
    double *lost_ns; /* by stratum: outside the sample, as the whole sample has it */
};

/* Few buffers may agree by luck. So each stratum allows for one more, which takes twice as long as they do. One that no
 * buffer met may have all that its recipes leave over. */
static void doubt_the_unseen(const struct deal *deal, struct doubt *doubts) {
    const struct strata *strata = deal->strata;
    ARRAY_EACH (cell, &strata->cells) {
        const struct deal_stratum *stratum = &deal->stratum[cell->stratum];
        struct doubt *doubt = &doubts[deal_place_of(deal, cell->row)];
        doubt->unseen_ns += stratum->ns * share_of(cell->all.ns, stratum->sample.ns) /
                            (double)strata->list.items[cell->stratum].buffer_count;
        doubt->calls += stratum->calls * share_of(cell->own_count, stratum->sample.calls);
    }
    ARRAY_EACH (part, &strata->parts)
        if (deal->stratum[part->stratum].sample.calls == 0 && !deal_has_one_owner(deal, part->recipe))
            doubts[deal_place_of(deal, strata->list.items[part->stratum].row)].unmet_ns +=
                deal_unmet_ns(deal, part->recipe) + USUAL_MISFIT * (double)strata->recipes.items[part->recipe].ns;
}

static double lost_share_of(const struct deal_stratum *stratum) {
    return share_of(stratum->sample.lost_ns, stratum->sample.ns);
}

/* A stratum that only the missing fold met keeps its loss, which bound_losses() doubts. */
static double shift_of_losses(const struct deal *deal, const double *lost_ns, size_t device) {
    double shift_ns = 0;
    for (size_t i = 0; i < deal->strata->list.count; i++)
        if (deal->strata->list.items[i].device == device && deal->stratum[i].sample.calls > 0)
            shift_ns += deal->stratum[i].judged_ns * lost_share_of(&deal->stratum[i]) - lost_ns[i];
    return shift_ns;
}

static void add_shift(struct doubt *doubt, double shift_ns) {
    doubt->sum_ns += shift_ns;
    doubt->squares += shift_ns * shift_ns;
}

/* The jackknife: how far the estimates move when each fold is left out in turn. */
static void doubt_by_folds(struct deal *deal, const struct doubts *doubts) {
    for (size_t i = 0; i < deal->strata->list.count; i++)
        doubts->lost_ns[i] = deal->stratum[i].judged_ns * lost_share_of(&deal->stratum[i]);
    for (size_t fold = 0; fold < doubts->fold_count; fold++) {
        deal_out(deal, fold);
        for (size_t row = 0; row <= deal->filtered; row++)
            add_shift(&doubts->rows[row], deal->row[row].ns - doubts->rows[row].ns);
        for (size_t device = 0; device < doubts->device_count; device++)
            add_shift(&doubts->devices[device], shift_of_losses(deal, doubts->lost_ns, device));
    }
}

/* The buffers outside the sample stray from the mean too, which counts where they are few. */
static double chance_ns_of(const struct strata *strata, const struct doubt *doubt, size_t fold_count) {
    const double folds = (double)fold_count;
    if (folds < 2)
        return folds > 0 ? doubt->ns : 0;
    const double freedom = folds - 1, student_t = 2 + 2 / freedom + 8.7 / (freedom * freedom);
    const double variance = fmax(doubt->squares - doubt->sum_ns * doubt->sum_ns / folds, 0) * freedom / folds;
    return student_t * sqrt(variance * (1 + (double)strata->buffer_count / (double)strata->outside_laps));
}

/* The fit spreads the misfit by time. As much of it as too high a price for stamps can explain goes by calls instead.
 * The rest lies in rare buffers that the sample missed, so it may be any one row's. */
static double misfit_ns_of(const struct deal *deal, const struct doubt *doubt, double all_calls) {
    const double misfit_ns = deal->pooled_ns - deal->predicted_ns;
    const double by_time = share_of(doubt->ns, (double)deal->strata->outside_ns);
    const double by_calls = share_of(doubt->calls, all_calls);
    const double price_share = share_of(deal->strata->price_ns, deal->strata->sample_ns);
    const double priced_ns = fmin(fmax(misfit_ns, 0), ATTRIBUTION_PRICE_DOUBT * price_share * deal->predicted_ns);
    const double missed_ns = MISFIT_DOUBT * fmax(misfit_ns - priced_ns - USUAL_MISFIT * deal->pooled_ns, 0);
    return doubt->calls > 0 ? fabs(misfit_ns * (by_calls - by_time)) + priced_ns * by_time + missed_ns : 0;
}

/* As with the rows, each stratum allows for one more buffer: here, one that loses nothing or twice as much. */
static void bound_losses(const struct deal *deal, const struct doubts *doubts, struct estimate_device *devices) {
    const struct strata *strata = deal->strata;
    for (size_t i = 0; i < strata->list.count; i++) {
        const struct stratum *stratum = &strata->list.items[i];
        doubts->devices[stratum->device].unseen_ns += doubts->lost_ns[i] / (double)(stratum->buffer_count + 1);
        doubts->devices[stratum->device].ns += deal->stratum[i].judged_ns;
        devices[stratum->device].unjudged_ns +=
            llround(deal->stratum[i].excess_ns * fmin(lost_share_of(&deal->stratum[i]), 1));
    }
    for (size_t i = 0; i < strata->recipes.count; i++)
        if (deal->recipe[i].has_kept_unmet && !strata->recipes.items[i].is_transfers)
            devices[strata->recipes.items[i].device].unmet_ns += llround(deal_unmet_ns(deal, i));
    for (size_t i = 0; i < doubts->device_count; i++) {
        const struct doubt *doubt = &doubts->devices[i];
        devices[i].error_ns =
            llround(fmin(hypot(chance_ns_of(strata, doubt, doubts->fold_count), doubt->unseen_ns), doubt->ns));
    }
}

static void add_errors(struct deal *deal, struct estimate *estimate, const struct doubts *doubts) {
    for (size_t row = 0; row <= deal->filtered; row++)
        doubts->rows[row].ns = deal->row[row].ns;
    doubt_by_folds(deal, doubts);
    deal_out(deal, DEAL_NO_FOLD);
    doubt_the_unseen(deal, doubts->rows);
    bound_losses(deal, doubts, estimate->devices);
    double all_calls = 0;
    for (size_t row = 0; row <= deal->filtered; row++)
        all_calls += doubts->rows[row].calls;
    for (size_t row = 0; row <= deal->filtered; row++) {
        const struct doubt *doubt = &doubts->rows[row];
        const double error_ns = hypot(hypot(chance_ns_of(deal->strata, doubt, doubts->fold_count), doubt->unseen_ns),
                                      misfit_ns_of(deal, doubt, all_calls));
        const double most_ns = fmin(deal->bounds[row].most_ns, (double)deal->strata->outside_ns);
        estimate->rows[row].error_ns = llround(
            fmin(error_ns + doubt->unmet_ns, fmax(most_ns - doubt->ns, doubt->ns - deal->bounds[row].least_ns)));
    }
}

struct estimate estimate_make(const struct strata *strata, size_t row_count, size_t device_count, struct pool *pool) {
    if (!strata->outside_laps)
        return (struct estimate){0};
    struct estimate estimate = {.rows = pool_zeroed(pool, row_count + 2, sizeof *estimate.rows),
                                .weights = pool_zeroed(pool, strata->list.count, sizeof *estimate.weights),
                                .devices = pool_zeroed(pool, device_count, sizeof *estimate.devices)};
    struct pool scratch = {0};
    struct deal deal = deal_make(strata, row_count, &scratch);
    const struct doubts doubts = {.rows = pool_zeroed(&scratch, row_count + 2, sizeof *doubts.rows),
                                  .devices = pool_zeroed(&scratch, device_count, sizeof *doubts.devices),
                                  .device_count = device_count,
                                  .fold_count = (size_t)min_of((int64_t)strata->buffer_count, STRATA_FOLDS),
                                  .lost_ns = pool_zeroed(&scratch, strata->list.count, sizeof *doubts.lost_ns)};
    pool->failed |= scratch.failed;
    if (pool->failed) {
        pool_free(&scratch);
        return (struct estimate){0};
    }
    add_errors(&deal, &estimate, &doubts);
    double sum_ns = 0;
    for (size_t row = 0; row <= deal.filtered; row++) { /* rounded so that the rows add up */
        estimate.rows[row].ns = llround(sum_ns + deal.row[row].ns) - llround(sum_ns);
        estimate.rows[row].own_count = (uint64_t)llround(deal.row[row].own_count);
        sum_ns += deal.row[row].ns;
    }
    for (size_t i = 0; i < strata->list.count; i++)
        estimate.weights[i] =
            (struct estimate_weight){share_of(deal.stratum[i].judged_ns, deal.stratum[i].sample.ns),
                                     share_of(deal.stratum[i].judged_calls, deal.stratum[i].sample.calls)};
    estimate.filtered_ns = llround(fmax(deal.row[deal.filtered].ns - deal.bounds[deal.filtered].least_ns, 0));
    pool_free(&scratch);
    return estimate;
}
