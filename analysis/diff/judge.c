#include "diff/judge.h"

#include <math.h>

#include "base/numbers.h"
#include "diff/spread.h"

enum {
    MIN_ROWS_FOR_DRIFT = 4
};

#define MIN_DRIFT 0.01
#define DRIFT_AGREEMENT 0.02
#define DRIFT_QUORUM 0.7

/* Caches can make time grow faster than a grid, but hardly with more than its square. A call that got slower on a
 * smaller grid is slower. */
static bool is_resized(const struct diff_row *row) {
    const double size_ratio = row->estimate.size_ratio, growth = log1p(row->change);
    if (size_ratio <= 0 || size_ratio == 1)
        return false;
    return (growth > 0) == (size_ratio > 1) && fabs(growth) <= 2 * fabs(log(size_ratio)) + row->estimate.noise;
}

static void measure_row(struct diff_row *row) {
    if (!diff_row_is_compared(row))
        return;
    const double *like_ns = row->estimate.like_ns;
    *(is_resized(row) ? &row->work_ns : &row->speed_ns) =
        row->own_calls[DIFF_NEW] * (like_ns[DIFF_NEW] - like_ns[DIFF_OLD]);
    row->count_ns = (row->own_calls[DIFF_NEW] - row->own_calls[DIFF_OLD]) * row->estimate.call_ns[DIFF_OLD];
}

/* Clocks and temperature move all kernels of a run together, by up to the spread of each of the two sides. */
static bool find_drift(struct diff *diff) {
    ARRAY(double) changes = {0};
    if (!ARRAY_RESERVE(&changes, diff->rows.count))
        return false;
    ARRAY_EACH (row, &diff->rows)
        if (row->gated && diff_row_is_compared(row) && !row->estimate.few_calls && !is_resized(row))
            changes.items[changes.count++] = row->change;
    if (changes.count >= MIN_ROWS_FOR_DRIFT) {
        const double middle = diff_median(changes.items, changes.count);
        const double spread = diff_assumed_spread(diff->options.run_count);
        double agreeing = 0;
        ARRAY_EACH (change, &changes)
            agreeing += fabs(*change - middle) <= DRIFT_AGREEMENT;
        if (agreeing >= DRIFT_QUORUM * (double)changes.count && fabs(middle) >= MIN_DRIFT &&
            fabs(log1p(middle)) <= log((1 + spread) / (1 - spread)))
            diff->drift = middle;
    }
    ARRAY_FREE(&changes);
    return true;
}

static void judge_row(struct diff_row *row, const struct diff *diff) {
    if (row->lacks_time) {
        row->verdict = DIFF_NO_TIME;
        return;
    }
    if (row->calls[DIFF_OLD] == 0 || row->calls[DIFF_NEW] == 0) {
        row->verdict = row->calls[DIFF_OLD] == 0 ? DIFF_ADDED : DIFF_REMOVED;
        return;
    }
    if (!diff_row_is_compared(row)) {
        row->verdict = DIFF_SHARED;
        return;
    }
    if (is_resized(row)) {
        row->verdict = row->estimate.size_ratio > 1 ? DIFF_MORE_WORK : DIFF_LESS_WORK;
        return;
    }
    /* A kernel that stood still while the others moved has not changed, so its own change must count for something. */
    const double change = row->gated ? (1 + row->change) / (1 + diff->drift) - 1 : row->change;
    const double noise = row->estimate.noise;
    row->verdict = DIFF_WITHIN_NOISE;
    if (change > noise && row->change > noise / 2)
        row->verdict = DIFF_SLOWER;
    else if (change < -noise && row->change < -noise / 2)
        row->verdict = DIFF_FASTER;
    const bool over_limit = row->gated && diff->options.has_limit && (diff->options.gates & DIFF_GATE_KERNELS) &&
                            change > diff->options.limit;
    row->regression = over_limit && row->verdict == DIFF_SLOWER;
    row->undecided = over_limit && !row->regression && row->change > diff->options.limit;
}

static void add_to_totals(struct diff *diff, const struct diff_row *row) {
    for (int side = 0; side < DIFF_SIDES; side++)
        diff->total_ns[side] += row->total_ns[side];
    if (row->verdict == DIFF_SLOWER || row->verdict == DIFF_FASTER)
        diff->speed_ns += row->speed_ns;
    diff->count_ns += row->count_ns;
    diff->work_ns += row->work_ns;
    if (!diff_row_is_compared(row) && !row->lacks_time) {
        diff->added_ns += row->total_ns[DIFF_NEW];
        diff->removed_ns += row->total_ns[DIFF_OLD];
    }
}

static double weight_of(const struct diff_row *row) {
    const bool changed = row->verdict == DIFF_SLOWER || row->verdict == DIFF_FASTER;
    return changed ? fabs(row->speed_ns) : fmax(row->total_ns[DIFF_OLD], row->total_ns[DIFF_NEW]);
}

static int compare_rows(const void *left, const void *right) {
    const struct diff_row *a = left, *b = right;
    if (a->regression != b->regression)
        return LARGER_FIRST(a->regression, b->regression);
    if (a->verdict != b->verdict)
        return SMALLER_FIRST(a->verdict, b->verdict);
    const int order = LARGER_FIRST(weight_of(a), weight_of(b));
    return order ? order : strcmp(a->name, b->name);
}

/* What a filter left out still has a row, from naming the groups that it shares with what passed. */
static void drop_excluded_rows(struct diff *diff) {
    size_t kept = 0;
    ARRAY_EACH (row, &diff->rows)
        if (row->calls[DIFF_OLD] + row->calls[DIFF_NEW] > 0)
            diff->rows.items[kept++] = *row;
    diff->rows.count = kept;
}

bool diff_judge(struct diff *diff) {
    drop_excluded_rows(diff);
    bool has_kernels = false;
    ARRAY_EACH (row, &diff->rows)
        has_kernels |= row->type == DIFF_KERNEL;
    ARRAY_EACH (row, &diff->rows) {
        row->gated = has_kernels ? row->type == DIFF_KERNEL || row->type == DIFF_MIX : row->type == DIFF_SESSION;
        measure_row(row);
    }
    if (!find_drift(diff))
        return false;
    ARRAY_EACH (row, &diff->rows) {
        judge_row(row, diff);
        diff->compared_count += row->gated && diff_row_is_compared(row);
        diff->regression_count += row->regression;
        if ((row->type == DIFF_SESSION) != has_kernels)
            add_to_totals(diff, row);
    }
    ARRAY_SORT(&diff->rows, compare_rows);
    return true;
}

enum diff_outcome diff_outcome_of(const struct diff *diff) {
    if (!diff->options.has_limit)
        return DIFF_PASSED;
    bool regressed = diff->regression_count > 0, undecided = false;
    for (int kind = 0; kind < DIFF_TOTAL_COUNT; kind++) {
        regressed |= diff->whole.totals[kind].regression;
        undecided |= diff->whole.totals[kind].undecided;
    }
    if (regressed)
        return DIFF_REGRESSED;
    if (diff->options.gates & DIFF_GATE_KERNELS ? !diff->compared_count : !diff->whole.has_totals)
        return DIFF_UNRELATED;
    if (diff->is_incomplete)
        return DIFF_INCOMPLETE;
    return undecided ? DIFF_UNDECIDED : DIFF_PASSED;
}
