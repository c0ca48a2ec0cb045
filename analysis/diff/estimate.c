#include "diff/estimate.h"

#include <math.h>

#include "base/numbers.h"
#include "diff/spread.h"
#include "diff/usual.h"

enum {
    MIN_LAPS_FOR_FIT = 20, /* a side, to judge by how well the ranks agree */
    RANKS = 21,            /* at which two sides are compared */
    STRAY_RANKS = 3,       /* at each end, that may disagree with the rest */
    RESOLUTION_NS = 128,   /* the shortest kernels move by up to three steps of a 32 ns clock between runs */
};

#define SAMPLING_SIGMAS 3.0
#define RANK_AGREEMENT 0.02
#define RANK_SPREAD_FACTOR 4.0
#define FEW_CALLS_NOISE 0.1

struct point {
    double ns, weight;
    uint32_t run;
};

/* The times of one side. Once ordered, the weights are running sums. */
typedef ARRAY(struct point) time_list;

struct estimator {
    const size_t *run_count;
    bool is_same_code;
    double size_ratio;
    /* Calls in one buffer are alike, so a sampled side says no more than its buffers do. INFINITY for another side. */
    double buffer_counts[DIFF_SIDES];
    time_list like[DIFF_SIDES]; /* of the shape at hand */
    time_list rare[DIFF_SIDES]; /* of the shapes that both sides have, but too seldom to compare one by one */
    time_list of_run;
    double rare_calls;
    enum diff_basis rare_basis;

    /* Sums over the comparisons so far, each weighted by its calls. */
    double calls, cost_ns[DIFF_SIDES], basis_ns[DIFF_BASIS_COUNT];
    struct chance {
        double sum_ns, squares;
    } below, above; /* the errors that chance gives the shapes, in each direction */
    struct level {
        double cost_ns, expected_ns;
    } levels[DIFF_SIDES][DIFF_MAX_RUNS];
};

static int compare_points(const void *left, const void *right) {
    return SMALLER_FIRST(((const struct point *)left)->ns, ((const struct point *)right)->ns);
}

/* Returns how many equally weighted points would say as much. */
static double times_order(time_list *points) {
    ARRAY_SORT(points, compare_points);
    double sum = 0, squares = 0;
    ARRAY_EACH (point, points) {
        squares += point->weight * point->weight;
        point->weight = sum += point->weight;
    }
    return sum * sum / squares;
}

static double times_at(const time_list *points, double share) {
    const double wanted = share * points->items[points->count - 1].weight;
    size_t low = 0;
    for (size_t high = points->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (points->items[middle].weight < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return points->items[low].ns;
}

static double rank_share(int rank) {
    return (rank + 0.5) / RANKS;
}

/* The median of the ratios of `to` to `from`, rank by rank, with the ranks of `to` moved up by `shift`. Unlike a ratio
 * of medians it holds still when the middle falls between two clusters of times. Leaves `ratios` sorted. */
static double typical_ratio(const time_list *from, const time_list *to, double shift, double ratios[RANKS]) {
    for (int rank = 0; rank < RANKS; rank++) {
        const double share = fabs(shift) / 2 + rank_share(rank) * (1 - fabs(shift));
        ratios[rank] = times_at(to, share + shift / 2) / times_at(from, share - shift / 2);
    }
    return diff_median(ratios, RANKS);
}

/* One half, unless the two medians lie in different clusters: then the nearest rank whose ratio is typical. */
static double typical_share(const time_list sides[DIFF_SIDES], double ratio) {
    for (int step = 0; step < RANKS; step++) {
        const double share = rank_share(RANKS / 2 + (step % 2 ? -(step + 1) / 2 : step / 2));
        if (fabs(times_at(&sides[DIFF_NEW], share) / times_at(&sides[DIFF_OLD], share) / ratio - 1) <= RANK_AGREEMENT)
            return share;
    }
    return 0.5;
}

/* Notes how each run of a side stands to all of them together. */
static bool level_runs(struct estimator *estimator, enum diff_side side, const time_list *all, double cost_ns) {
    time_list *points = &estimator->of_run;
    for (uint32_t run = 0; estimator->run_count[side] > 1 && run < estimator->run_count[side]; run++) {
        points->count = 0;
        double before = 0, sum = 0, ratios[RANKS];
        ARRAY_EACH (point, all) {
            if (point->run == run && !ARRAY_PUSH(points, (struct point){point->ns, sum += point->weight - before, run}))
                return false;
            before = point->weight;
        }
        if (points->count) {
            estimator->levels[side][run].cost_ns += cost_ns * typical_ratio(all, points, 0, ratios);
            estimator->levels[side][run].expected_ns += cost_ns;
        }
    }
    return true;
}

static void add_chance(struct chance *chance, double ns) {
    chance->sum_ns += ns;
    chance->squares += ns * ns;
}

static bool compare_sides(struct estimator *estimator, time_list sides[DIFF_SIDES], double calls,
                          enum diff_basis basis) {
    const time_list *old = &sides[DIFF_OLD], *new = &sides[DIFF_NEW];
    if (!old->count || !new->count)
        return true;
    const double old_count = fmin(times_order(&sides[DIFF_OLD]), estimator->buffer_counts[DIFF_OLD]);
    const double new_count = fmin(times_order(&sides[DIFF_NEW]), estimator->buffer_counts[DIFF_NEW]);
    double ratios[RANKS];
    const double ratio = typical_ratio(old, new, 0, ratios);

    /* By chance a sample's middle rank strays by 0.5 / sqrt(n). With many clusters that bound is far too wide, and
     * then ranks that all agree are the better evidence. */
    const double disagreement = fmin(old_count, new_count) < MIN_LAPS_FOR_FIT
                                    ? INFINITY
                                    : RANK_SPREAD_FACTOR * (ratios[RANKS - 1 - STRAY_RANKS] - ratios[STRAY_RANKS]);
    const double shift = fmin(1, SAMPLING_SIGMAS * 0.5 * sqrt(1 / old_count + 1 / new_count));
    const double below = fmin(disagreement, ratio - typical_ratio(old, new, -shift, ratios));
    const double above = fmin(disagreement, typical_ratio(old, new, shift, ratios) - ratio);

    const double share = typical_share(sides, ratio);
    const double old_cost_ns = calls * times_at(old, share), new_cost_ns = calls * times_at(new, share);
    estimator->calls += calls;
    estimator->cost_ns[DIFF_OLD] += old_cost_ns;
    estimator->cost_ns[DIFF_NEW] += new_cost_ns;
    estimator->basis_ns[basis] += new_cost_ns;
    add_chance(&estimator->below, below * old_cost_ns);
    add_chance(&estimator->above, above * old_cost_ns);
    return level_runs(estimator, DIFF_OLD, old, old_cost_ns) && level_runs(estimator, DIFF_NEW, new, new_cost_ns);
}

/* Cells that agree on a basis. */
struct likeness {
    const struct diff_cell *cells;
    size_t count;
    double calls[DIFF_SIDES], size[DIFF_SIDES];
    uint64_t lap_count[DIFF_SIDES];
};

static struct likeness find_likeness(const struct diff_cell *cells, size_t count, enum diff_basis basis) {
    struct likeness like = {.cells = cells};
    for (; like.count < count && cells[like.count].keys[basis] == cells->keys[basis]; like.count++) {
        like.calls[cells[like.count].side] += (double)cells[like.count].calls;
        like.size[cells[like.count].side] += cells[like.count].size * (double)cells[like.count].calls;
        like.lap_count[cells[like.count].side] += cells[like.count].lap_count;
    }
    return like;
}

/* Both sides get the weight of the new side's calls, so that another mix of shapes is not taken for another speed. */
static bool gather(time_list sides[DIFF_SIDES], const struct likeness *like) {
    for (const struct diff_cell *cell = like->cells; cell < like->cells + like->count; cell++) {
        const double weight =
            (double)cell->calls / (double)cell->call_ns.count * like->calls[DIFF_NEW] / like->calls[cell->side];
        ARRAY_EACH (ns, &cell->call_ns)
            if (!ARRAY_PUSH(&sides[cell->side], (struct point){fmax(*ns, 1), weight, cell->run}))
                return false;
    }
    return true;
}

static int compare_keys(const void *left, const void *right, void *basis) {
    const enum diff_basis by = *(const enum diff_basis *)basis;
    const uint64_t a = ((const struct diff_cell *)left)->keys[by], b = ((const struct diff_cell *)right)->keys[by];
    return SMALLER_FIRST(a, b);
}

/* Where like calls were found, unlike ones say nothing if they are few, or of the same code: that is other work. */
static bool admit_unlike(struct estimator *estimator, const struct likeness *like) {
    if (estimator->calls + estimator->rare_calls > 0)
        return !estimator->is_same_code && like->lap_count[DIFF_OLD] >= DIFF_MIN_LAPS &&
               like->lap_count[DIFF_NEW] >= DIFF_MIN_LAPS;
    if (estimator->is_same_code)
        estimator->size_ratio =
            share_of(like->size[DIFF_NEW] * like->calls[DIFF_OLD], like->size[DIFF_OLD] * like->calls[DIFF_NEW]);
    return true;
}

/* Compares the cells that have a counterpart on this basis, and leaves the `count` others at the front. */
static bool compare_on(struct estimator *estimator, enum diff_basis basis, struct diff_cell *cells, size_t *count) {
    qsort_r(cells, *count, sizeof *cells, compare_keys, &basis);
    size_t left_count = 0;
    for (size_t first = 0; first < *count;) {
        const struct likeness like = find_likeness(cells + first, *count - first, basis);
        if (basis == DIFF_ANY_SHAPE && !admit_unlike(estimator, &like))
            break;
        if (like.lap_count[DIFF_OLD] >= DIFF_MIN_LAPS && like.lap_count[DIFF_NEW] >= DIFF_MIN_LAPS) {
            estimator->like[DIFF_OLD].count = estimator->like[DIFF_NEW].count = 0;
            if (!gather(estimator->like, &like) ||
                !compare_sides(estimator, estimator->like, like.calls[DIFF_NEW], basis))
                return false;
        } else if (like.lap_count[DIFF_OLD] && like.lap_count[DIFF_NEW]) {
            if (!gather(estimator->rare, &like))
                return false;
            estimator->rare_calls += like.calls[DIFF_NEW];
            estimator->rare_basis = basis;
        } else {
            for (size_t i = first; i < first + like.count; i++) {
                const struct diff_cell left = cells[i];
                cells[i] = cells[left_count];
                cells[left_count++] = left;
            }
        }
        first += like.count;
    }
    *count = left_count;
    return true;
}

static double measured_spread(const struct estimator *estimator) {
    struct diff_spread spread = {0};
    for (int side = 0; side < DIFF_SIDES; side++) {
        double levels[DIFF_MAX_RUNS];
        size_t count = 0;
        for (size_t run = 0; run < estimator->run_count[side]; run++) {
            const struct level *level = &estimator->levels[side][run];
            if (level->expected_ns > 0)
                levels[count++] = level->cost_ns / level->expected_ns;
        }
        diff_spread_add(&spread, levels, count);
    }
    return diff_spread_of(&spread);
}

static void conclude(struct diff_estimate *estimate, const struct estimator *estimator) {
    const double old_ns = estimator->cost_ns[DIFF_OLD], new_ns = estimator->cost_ns[DIFF_NEW];
    estimate->like_ns[DIFF_OLD] = old_ns / estimator->calls;
    estimate->like_ns[DIFF_NEW] = new_ns / estimator->calls;
    estimate->size_ratio = estimator->size_ratio;
    for (enum diff_basis basis = 0; basis < DIFF_BASIS_COUNT; basis++)
        if (estimator->basis_ns[basis] > estimator->basis_ns[estimate->basis])
            estimate->basis = basis;

    /* The shapes of a sample come from the same few buffers, so their errors do not cancel. */
    const double buffer_count = fmin(estimator->buffer_counts[DIFF_OLD], estimator->buffer_counts[DIFF_NEW]);
    const struct chance *chance = new_ns > old_ns ? &estimator->below : &estimator->above;
    const double sampling = (isinf(buffer_count) ? sqrt(chance->squares) : chance->sum_ns) / old_ns;
    estimate->few_calls |= buffer_count < DIFF_MIN_LAPS;
    const double spread = fmax(diff_assumed_spread(estimator->run_count), measured_spread(estimator));
    estimate->noise = hypot(sampling, fmax(spread, RESOLUTION_NS / estimate->like_ns[DIFF_OLD]));
    if (estimate->few_calls)
        estimate->noise = fmax(estimate->noise, FEW_CALLS_NOISE + DIFF_TIME_SLICE_NS / estimate->like_ns[DIFF_OLD]);
}

static double count_buffers(const struct diff_cell *cells, size_t count, enum diff_side side) {
    double of_run[DIFF_MAX_RUNS] = {0}, sum = 0;
    for (const struct diff_cell *cell = cells; cell < cells + count; cell++)
        if (cell->side == side)
            of_run[cell->run] = fmax(of_run[cell->run], cell->buffer_count ? (double)cell->buffer_count : INFINITY);
    for (size_t run = 0; run < DIFF_MAX_RUNS; run++)
        sum += of_run[run];
    return sum;
}

bool diff_estimate(struct diff_estimate *estimate, struct diff_cell *cells, size_t count, bool is_same_code,
                   const size_t run_count[DIFF_SIDES]) {
    *estimate = (struct diff_estimate){0};
    struct estimator estimator = {
        .run_count = run_count,
        .is_same_code = is_same_code,
        .buffer_counts = {count_buffers(cells, count, DIFF_OLD), count_buffers(cells, count, DIFF_NEW)}};
    bool ok = diff_usual_calls(estimate->call_ns, cells, count);
    for (enum diff_basis basis = 0; ok && count && basis < DIFF_BASIS_COUNT; basis++)
        ok = compare_on(&estimator, basis, cells, &count);

    const bool few = estimator.rare[DIFF_OLD].count < DIFF_MIN_LAPS || estimator.rare[DIFF_NEW].count < DIFF_MIN_LAPS;
    estimate->few_calls = few && estimator.rare_calls > 0 && estimator.calls == 0;
    if (ok && (!few || estimate->few_calls))
        ok = compare_sides(&estimator, estimator.rare, estimator.rare_calls, estimator.rare_basis);
    if (ok && estimator.calls > 0)
        conclude(estimate, &estimator);

    for (int side = 0; side < DIFF_SIDES; side++) {
        ARRAY_FREE(&estimator.like[side]);
        ARRAY_FREE(&estimator.rare[side]);
    }
    ARRAY_FREE(&estimator.of_run);
    return ok;
}
