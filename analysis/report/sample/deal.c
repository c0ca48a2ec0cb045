#include "report/sample/deal.h"

#include <math.h>

size_t deal_place_of(const struct deal *deal, uint32_t row) {
    return row == REPORT_NO_INDEX ? deal->filtered : row;
}

static double mean_of(const struct deal_stratum *stratum) {
    return share_of(stratum->sample.ns, stratum->sample.calls);
}

bool deal_has_one_owner(const struct deal *deal, size_t recipe) {
    const uint32_t row = deal->strata->recipes.items[recipe].row;
    return row != STRATA_SEVERAL_ROWS &&
           (deal->recipe[recipe].has_unmet || !deal->bounds[deal_place_of(deal, row)].has_company);
}

/* What a recipe's predicted times are multiplied by. Most recipes are fitted to their true time together, since a fit
 * for each would pass one stratum's chance on to its neighbours for good. One with unmet calls leaves them the rest. */
static double fit_of(const struct deal *deal, size_t recipe) {
    const double own_fit = share_of((double)deal->strata->recipes.items[recipe].ns, deal->recipe[recipe].predicted_ns);
    if (deal->recipe[recipe].has_unmet)
        return fmin(own_fit, 1);
    return deal_has_one_owner(deal, recipe) ? own_fit : share_of(deal->pooled_ns, deal->predicted_ns);
}

double deal_unmet_ns(const struct deal *deal, size_t recipe) {
    const double left_ns = (double)deal->strata->recipes.items[recipe].ns - deal->recipe[recipe].predicted_ns;
    return deal->recipe[recipe].has_unmet ? fmax(left_ns, 0) : 0;
}

static struct strata_sum without_fold(const struct strata_cell *cell, size_t fold) {
    const struct strata_sum less = fold == DEAL_NO_FOLD ? (struct strata_sum){0} : cell->folds[fold];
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
        const double unmet_ns = deal_unmet_ns(deal, i);
        if (deal_has_one_owner(deal, i)) {
            deal->row[deal_place_of(deal, recipe->row)].ns += (double)recipe->ns;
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
        if (deal_has_one_owner(deal, part->recipe)) {
            deal->row[deal_place_of(deal, recipe->row)].own_count += calls;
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

void deal_out(struct deal *deal, size_t fold) {
    memset(deal->stratum, 0, deal->strata->list.count * sizeof *deal->stratum);
    memset(deal->recipe, 0, deal->strata->recipes.count * sizeof *deal->recipe);
    memset(deal->row, 0, (deal->filtered + 1) * sizeof *deal->row);
    deal->pooled_ns = deal->predicted_ns = 0;
    predict(deal, fold);
    deal_recipes(deal);
    deal_parts(deal);
    ARRAY_EACH (cell, &deal->strata->cells) {
        const struct deal_stratum *stratum = &deal->stratum[cell->stratum];
        struct deal_row *row = &deal->row[deal_place_of(deal, cell->row)];
        row->ns += stratum->ns * share_of(without_fold(cell, fold).ns, stratum->sample.ns);
        row->own_count += stratum->calls * share_of(cell->own_count, stratum->sample.calls);
    }
}

/* A row that has several strata in a recipe counts it as often, which only widens its bounds. */
static void find_bounds(struct deal *deal) {
    const struct strata *strata = deal->strata;
    ARRAY_EACH (recipe, &strata->recipes)
        if (recipe->row != STRATA_SEVERAL_ROWS)
            deal->bounds[deal_place_of(deal, recipe->row)].least_ns += (double)recipe->ns;
    for (size_t row = 0; row <= deal->filtered; row++)
        deal->bounds[row].most_ns = deal->bounds[row].least_ns;
    ARRAY_EACH (part, &strata->parts) {
        const struct strata_recipe *recipe = &strata->recipes.items[part->recipe];
        struct bounds *bounds = &deal->bounds[deal_place_of(deal, strata->list.items[part->stratum].row)];
        bounds->has_company |= recipe->row == STRATA_SEVERAL_ROWS;
        bounds->most_ns += recipe->row == STRATA_SEVERAL_ROWS ? (double)recipe->ns : 0;
    }
    ARRAY_EACH (cell, &strata->cells) /* a mix may have any of the time */
        if (cell->row != strata->list.items[cell->stratum].row)
            deal->bounds[deal_place_of(deal, cell->row)].most_ns = (double)strata->outside_ns;
    deal->bounds[deal->rest].most_ns = (double)strata->outside_ns;
}

struct deal deal_make(const struct strata *strata, size_t row_count, struct pool *pool) {
    struct deal deal = {.strata = strata,
                        .rest = row_count,
                        .filtered = row_count + 1,
                        .stratum = pool_zeroed(pool, strata->list.count, sizeof *deal.stratum),
                        .recipe = pool_zeroed(pool, strata->recipes.count, sizeof *deal.recipe),
                        .row = pool_zeroed(pool, row_count + 2, sizeof *deal.row),
                        .bounds = pool_zeroed(pool, row_count + 2, sizeof *deal.bounds)};
    if (!pool->failed) {
        find_bounds(&deal);
        deal_out(&deal, DEAL_NO_FOLD);
    }
    return deal;
}
