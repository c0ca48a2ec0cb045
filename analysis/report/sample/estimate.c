#include "report/sample/estimate.h"

#include <math.h>

/* By this share the laps outside the sample may outlast what it predicts, from the doubt in a stamp's price alone. */
#define USUAL_MISFIT 0.01

#define MISFIT_DOUBT 1.5 /* chance may hide some of a misfit, so the rest of it counts for this much */

#define NO_FOLD STRATA_FOLDS

/* The figures of one way of dealing the time out. */
struct deal {
    const struct strata *strata;
    size_t rest, filtered; /* the two places after the rows */
    size_t device_count;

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

    /* These are the same for every deal. */
    double *lost_ns; /* by stratum: outside the sample, as the whole sample has it */
    struct bounds {
        double least_ns, most_ns; /* the recipes that hold only the row, and all that hold it */
        bool has_company;
    } * bounds;
};

static size_t place_of(const struct deal *deal, uint32_t row) {
    return row == REPORT_NO_INDEX ? deal->filtered : row;
}

static double mean_of(const struct deal_stratum *stratum) {
    return share_of(stratum->sample.ns, stratum->sample.calls);
}

/* Whether a recipe's time is simply its one row's: the row has no other kind of recipe, or the sample cannot help. */
static bool is_given(const struct deal *deal, size_t recipe) {
    const uint32_t row = deal->strata->recipes.items[recipe].row;
    return row != STRATA_SEVERAL_ROWS &&
           (deal->recipe[recipe].has_unmet || !deal->bounds[place_of(deal, row)].has_company);
}

/* What a recipe's predicted times are multiplied by. Most recipes are fitted to their true time together, since a fit
 * for each would pass one stratum's chance on to its neighbours for good. One with unmet calls leaves them the rest. */
static double fit_of(const struct deal *deal, size_t recipe) {
    const double own_fit = share_of((double)deal->strata->recipes.items[recipe].ns, deal->recipe[recipe].predicted_ns);
    if (deal->recipe[recipe].has_unmet)
        return fmin(own_fit, 1);
    return is_given(deal, recipe) ? own_fit : share_of(deal->pooled_ns, deal->predicted_ns);
}

static double unmet_ns_of(const struct deal *deal, size_t recipe) {
    const double left_ns = (double)deal->strata->recipes.items[recipe].ns - deal->recipe[recipe].predicted_ns;
    return deal->recipe[recipe].has_unmet ? fmax(left_ns, 0) : 0;
}

static struct strata_sum without_fold(const struct strata_cell *cell, size_t fold) {
    const struct strata_sum less = fold == NO_FOLD ? (struct strata_sum){0} : cell->folds[fold];
    return (struct strata_sum){cell->all.calls - less.calls, cell->all.ns - less.ns, cell->all.lost_ns - less.lost_ns};
}

static void predict(struct deal *deal, size_t fold) {
    const struct strata *strata = deal->strata;
    ARRAY_EACH (cell, &strata->cells) {
        const struct strata_sum more = without_fold(cell, fold);
        struct strata_sum *sum = &deal->stratum[cell->stratum].sample;
        *sum = (struct strata_sum){sum->calls + more.calls, sum->ns + more.ns, sum->lost_ns + more.lost_ns};
    }
    ARRAY_EACH (part, &strata->parts) {
        struct deal_recipe *recipe = &deal->recipe[part->recipe];
        const bool is_unmet = deal->stratum[part->stratum].sample.calls == 0;
        recipe->predicted_ns += (double)part->calls * mean_of(&deal->stratum[part->stratum]);
        recipe->has_unmet |= is_unmet;
        recipe->has_kept_unmet |= is_unmet && strata->list.items[part->stratum].row != REPORT_NO_INDEX;
    }
}

static void deal_recipes(struct deal *deal) {
    for (size_t i = 0; i < deal->strata->recipes.count; i++) {
        const struct strata_recipe *recipe = &deal->strata->recipes.items[i];
        const double unmet_ns = unmet_ns_of(deal, i);
        if (is_given(deal, i)) {
            deal->row[place_of(deal, recipe->row)].ns += (double)recipe->ns;
        } else if (deal->recipe[i].has_unmet) {
            struct deal_row *row = &deal->row[deal->recipe[i].has_kept_unmet ? deal->rest : deal->filtered];
            row->ns += unmet_ns;
            row->own_count += unmet_ns > 0 ? (double)recipe->lap_count : 0;
        } else {
            deal->pooled_ns += (double)recipe->ns;
            deal->predicted_ns += deal->recipe[i].predicted_ns;
        }
    }
}

static void deal_parts(struct deal *deal) {
    ARRAY_EACH (part, &deal->strata->parts) {
        const struct strata_recipe *recipe = &deal->strata->recipes.items[part->recipe];
        struct deal_stratum *stratum = &deal->stratum[part->stratum];
        const double calls = (double)part->calls, ns = calls * mean_of(stratum), fit = fit_of(deal, part->recipe);
        if (is_given(deal, part->recipe)) {
            deal->row[place_of(deal, recipe->row)].own_count += calls;
        } else {
            stratum->calls += calls;
            stratum->ns += ns * fit;
        }
        if (!recipe->is_transfers) { /* time beyond the predicted may be a preemption, which is nobody's fault */
            stratum->judged_calls += calls;
            stratum->judged_ns += ns * fmin(fit, 1);
            stratum->excess_ns += ns * fmax(fit - 1, 0);
        }
    }
}

/* As if the sample lacked the buffers of one fold. */
static void deal_out(struct deal *deal, size_t fold) {
    memset(deal->stratum, 0, deal->strata->list.count * sizeof *deal->stratum);
    memset(deal->recipe, 0, deal->strata->recipes.count * sizeof *deal->recipe);
    memset(deal->row, 0, (deal->filtered + 1) * sizeof *deal->row);
    deal->pooled_ns = deal->predicted_ns = 0;
    predict(deal, fold);
    deal_recipes(deal);
    deal_parts(deal);
    ARRAY_EACH (cell, &deal->strata->cells) {
        const struct deal_stratum *stratum = &deal->stratum[cell->stratum];
        struct deal_row *row = &deal->row[place_of(deal, cell->row)];
        row->ns += stratum->ns * share_of(without_fold(cell, fold).ns, stratum->sample.ns);
        row->own_count += stratum->calls * share_of(cell->own_count, stratum->sample.calls);
    }
}

/* A row that has several strata in a recipe counts it as often, which only widens its bounds. */
static void find_bounds(struct deal *deal) {
    const struct strata *strata = deal->strata;
    ARRAY_EACH (recipe, &strata->recipes)
        if (recipe->row != STRATA_SEVERAL_ROWS)
            deal->bounds[place_of(deal, recipe->row)].least_ns += (double)recipe->ns;
    for (size_t row = 0; row <= deal->filtered; row++)
        deal->bounds[row].most_ns = deal->bounds[row].least_ns;
    ARRAY_EACH (part, &strata->parts) {
        const struct strata_recipe *recipe = &strata->recipes.items[part->recipe];
        struct bounds *bounds = &deal->bounds[place_of(deal, strata->list.items[part->stratum].row)];
        bounds->has_company |= recipe->row == STRATA_SEVERAL_ROWS;
        bounds->most_ns += recipe->row == STRATA_SEVERAL_ROWS ? (double)recipe->ns : 0;
    }
    ARRAY_EACH (cell, &strata->cells) /* a mix may have any of the time */
        if (cell->row != strata->list.items[cell->stratum].row)
            deal->bounds[place_of(deal, cell->row)].most_ns = (double)strata->outside_ns;
    deal->bounds[deal->rest].most_ns = (double)strata->outside_ns;
}

/* What is known of a row's error. All but the last are parts of it. */
struct doubt {
    double sum_ns, squares; /* of the folds' deals, less the whole sample's */
    double unseen_ns, unmet_ns, calls;
    double ns; /* the estimate */
};

/* Few buffers may agree by luck. So each stratum allows for one more, which takes twice as long as they do. One that no
 * buffer met may have all that its recipes leave over. */
static void doubt_the_unseen(const struct deal *deal, struct doubt *doubts) {
    const struct strata *strata = deal->strata;
    ARRAY_EACH (cell, &strata->cells) {
        const struct deal_stratum *stratum = &deal->stratum[cell->stratum];
        struct doubt *doubt = &doubts[place_of(deal, cell->row)];
        doubt->unseen_ns += stratum->ns * share_of(cell->all.ns, stratum->sample.ns) /
                            (double)strata->list.items[cell->stratum].buffer_count;
        doubt->calls += stratum->calls * share_of(cell->own_count, stratum->sample.calls);
    }
    ARRAY_EACH (part, &strata->parts)
        if (deal->stratum[part->stratum].sample.calls == 0 && !is_given(deal, part->recipe))
            doubts[place_of(deal, strata->list.items[part->stratum].row)].unmet_ns +=
                unmet_ns_of(deal, part->recipe) + USUAL_MISFIT * (double)strata->recipes.items[part->recipe].ns;
}

static double lost_share_of(const struct deal_stratum *stratum) {
    return share_of(stratum->sample.lost_ns, stratum->sample.ns);
}

/* A stratum that only the missing fold met keeps its loss, which bound_losses() doubts. */
static double shift_of_losses(const struct deal *deal, size_t device) {
    double shift_ns = 0;
    for (size_t i = 0; i < deal->strata->list.count; i++)
        if (deal->strata->list.items[i].device == device && deal->stratum[i].sample.calls > 0)
            shift_ns += deal->stratum[i].judged_ns * lost_share_of(&deal->stratum[i]) - deal->lost_ns[i];
    return shift_ns;
}

static void add_shift(struct doubt *doubt, double shift_ns) {
    doubt->sum_ns += shift_ns;
    doubt->squares += shift_ns * shift_ns;
}

/* The jackknife: how far the estimates move when each fold is left out in turn. After the rows' doubts come those of
 * each device's losses. */
static void doubt_by_folds(struct deal *deal, size_t fold_count, struct doubt *doubts) {
    for (size_t i = 0; i < deal->strata->list.count; i++)
        deal->lost_ns[i] = deal->stratum[i].judged_ns * lost_share_of(&deal->stratum[i]);
    for (size_t fold = 0; fold < fold_count; fold++) {
        deal_out(deal, fold);
        for (size_t row = 0; row <= deal->filtered; row++)
            add_shift(&doubts[row], deal->row[row].ns - doubts[row].ns);
        for (size_t device = 0; device < deal->device_count; device++)
            add_shift(&doubts[deal->filtered + 1 + device], shift_of_losses(deal, device));
    }
}

/* The buffers outside the sample stray from the mean too, which counts where they are few. */
static double chance_ns_of(const struct strata *strata, const struct doubt *doubt, double folds) {
    if (folds < 2)
        return folds > 0 ? doubt->ns : 0;
    const double freedom = folds - 1, student_t = 2 + 2 / freedom + 8.7 / (freedom * freedom);
    const double variance = fmax(doubt->squares - doubt->sum_ns * doubt->sum_ns / folds, 0) * freedom / folds;
    return student_t * sqrt(variance * (1 + (double)strata->buffer_count / (double)strata->outside_laps));
}

/* The fit spreads the misfit by time, but that of stamps goes by calls. And time that the sample cannot account for
 * lies in rare buffers that it missed, so it may be any one row's. */
static double misfit_ns_of(const struct deal *deal, const struct doubt *doubt, double all_calls) {
    const double misfit_ns = deal->pooled_ns - deal->predicted_ns;
    const double by_calls = share_of(doubt->calls, all_calls) - share_of(doubt->ns, (double)deal->strata->outside_ns);
    const double missed_ns = MISFIT_DOUBT * fmax(misfit_ns - USUAL_MISFIT * deal->pooled_ns, 0);
    return doubt->calls > 0 ? fabs(misfit_ns * by_calls) + missed_ns : 0;
}

/* As with the rows, each stratum allows for one more buffer: here, one that loses nothing or twice as much. */
static void bound_losses(const struct deal *deal, struct doubt *doubts, double folds, struct estimate_device *devices) {
    const struct strata *strata = deal->strata;
    for (size_t i = 0; i < strata->list.count; i++) {
        const struct stratum *stratum = &strata->list.items[i];
        doubts[stratum->device].unseen_ns += deal->lost_ns[i] / (double)(stratum->buffer_count + 1);
        doubts[stratum->device].ns += deal->stratum[i].judged_ns;
        devices[stratum->device].unjudged_ns +=
            llround(deal->stratum[i].excess_ns * fmin(lost_share_of(&deal->stratum[i]), 1));
    }
    for (size_t i = 0; i < strata->recipes.count; i++)
        if (deal->recipe[i].has_kept_unmet && !strata->recipes.items[i].is_transfers)
            devices[strata->recipes.items[i].device].unmet_ns += llround(unmet_ns_of(deal, i));
    for (size_t i = 0; i < deal->device_count; i++)
        devices[i].error_ns =
            llround(fmin(hypot(chance_ns_of(strata, &doubts[i], folds), doubts[i].unseen_ns), doubts[i].ns));
}

static void add_errors(struct deal *deal, struct estimate *estimate, struct doubt *doubts) {
    const size_t fold_count = (size_t)min_of((int64_t)deal->strata->buffer_count, STRATA_FOLDS);
    for (size_t row = 0; row <= deal->filtered; row++)
        doubts[row].ns = deal->row[row].ns;
    doubt_by_folds(deal, fold_count, doubts);
    deal_out(deal, NO_FOLD);
    doubt_the_unseen(deal, doubts);
    bound_losses(deal, &doubts[deal->filtered + 1], (double)fold_count, estimate->devices);
    double all_calls = 0;
    for (size_t row = 0; row <= deal->filtered; row++)
        all_calls += doubts[row].calls;
    for (size_t row = 0; row <= deal->filtered; row++) {
        const struct doubt *doubt = &doubts[row];
        const double error_ns = hypot(hypot(chance_ns_of(deal->strata, doubt, (double)fold_count), doubt->unseen_ns),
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
    struct deal deal = {.strata = strata,
                        .rest = row_count,
                        .filtered = row_count + 1,
                        .device_count = device_count,
                        .lost_ns = pool_zeroed(&scratch, strata->list.count, sizeof *deal.lost_ns),
                        .stratum = pool_zeroed(&scratch, strata->list.count, sizeof *deal.stratum),
                        .recipe = pool_zeroed(&scratch, strata->recipes.count, sizeof *deal.recipe),
                        .row = pool_zeroed(&scratch, row_count + 2, sizeof *deal.row),
                        .bounds = pool_zeroed(&scratch, row_count + 2, sizeof *deal.bounds)};
    struct doubt *doubts = pool_zeroed(&scratch, row_count + 2 + device_count, sizeof *doubts);
    pool->failed |= scratch.failed;
    if (pool->failed) {
        pool_free(&scratch);
        return (struct estimate){0};
    }
    find_bounds(&deal);
    deal_out(&deal, NO_FOLD);
    add_errors(&deal, &estimate, doubts);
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
