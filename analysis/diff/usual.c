#include "diff/usual.h"

#include <stddef.h>

#include "base/numbers.h"

typedef ARRAY(double) time_pool;

struct usual {
    time_pool of_shape, of_rare_shapes;
    double rare_calls;
    double calls, ns; /* sums so far */
};

static int compare_cells(const void *left, const void *right) {
    const struct diff_cell *a = left, *b = right;
    if (a->side != b->side)
        return SMALLER_FIRST(a->side, b->side);
    const int order = SMALLER_FIRST(a->keys[DIFF_SAME_GRID], b->keys[DIFF_SAME_GRID]);
    if (order || a->keys[DIFF_SAME_SHAPE] != b->keys[DIFF_SAME_SHAPE])
        return order ? order : SMALLER_FIRST(a->keys[DIFF_SAME_SHAPE], b->keys[DIFF_SAME_SHAPE]);
    return SMALLER_FIRST(a->sample_rate, b->sample_rate); /* times that weigh differently are not pooled */
}

/* Puts the `rank` smallest values first, in no order. This is Hoare's selection, and far quicker than a sort. */
static void part_at(double *values, size_t count, size_t rank) {
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const double pivot = values[rank];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                const double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < (ptrdiff_t)rank ? left : low;
        high = left > (ptrdiff_t)rank ? right : high;
    }
}

/* The mean of the middle third. Unlike a median, it does not jump when the middle falls between two clusters. */
static void take_pool(struct usual *usual, time_pool *times, double calls) {
    if (!times->count)
        return;
    const size_t outer = times->count / 3;
    part_at(times->items, times->count, outer);
    part_at(times->items + outer, times->count - outer, times->count - 2 * outer - 1);
    double sum_ns = 0;
    for (size_t i = outer; i < times->count - outer; i++)
        sum_ns += times->items[i];
    usual->ns += calls * sum_ns / (double)(times->count - 2 * outer);
    usual->calls += calls;
    times->count = 0;
}

/* A shape with few calls is pooled with the others of its grid. */
static bool take_shape(struct usual *usual, const struct diff_cell *first, const struct diff_cell *end) {
    uint64_t lap_count = 0, calls = 0;
    for (const struct diff_cell *cell = first; cell < end; cell++) {
        lap_count += cell->lap_count;
        calls += cell->calls;
    }
    time_pool *times = lap_count < DIFF_MIN_LAPS ? &usual->of_rare_shapes : &usual->of_shape;
    for (const struct diff_cell *cell = first; cell < end; cell++)
        ARRAY_EACH (ns, &cell->call_ns)
            if (!ARRAY_PUSH(times, *ns))
                return false;
    usual->rare_calls += lap_count < DIFF_MIN_LAPS ? (double)calls : 0;
    take_pool(usual, &usual->of_shape, (double)calls);
    return true;
}

bool diff_usual_calls(double call_ns[DIFF_SIDES], struct diff_cell *cells, size_t count) {
    qsort(cells, count, sizeof *cells, compare_cells);
    struct usual sides[DIFF_SIDES] = {0};
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        struct usual *usual = &sides[cells[first].side];
        while (end < count && compare_cells(&cells[first], &cells[end]) == 0)
            end++;
        ok = take_shape(usual, cells + first, cells + end);
        if (end == count || cells[end].side != cells[first].side ||
            cells[end].keys[DIFF_SAME_GRID] != cells[first].keys[DIFF_SAME_GRID]) {
            take_pool(usual, &usual->of_rare_shapes, usual->rare_calls);
            usual->rare_calls = 0;
        }
    }
    for (int side = 0; side < DIFF_SIDES; side++) {
        call_ns[side] = share_of(sides[side].ns, sides[side].calls);
        ARRAY_FREE(&sides[side].of_shape);
        ARRAY_FREE(&sides[side].of_rare_shapes);
    }
    return ok;
}
