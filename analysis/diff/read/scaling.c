#include "diff/read/scaling.h"

#include <math.h>

#include "base/map.h"

/* One figure of a row of the report: what its cells lack of it, and the weight of those that have yet to take a part.
 */
struct remainder {
    double amount, weight;
};

struct row_share {
    struct remainder calls, ns;
};

typedef ARRAY(struct row_share) row_shares;

static bool list_rows(const struct report *report, row_shares *shares, struct map *places) {
    const report_rows *lists[] = {&report->kernels, &report->operations, &report->mixes};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        ARRAY_EACH (row, lists[i])
            if (!map_put(places, map_key_text(0, row->name), shares->count) ||
                !ARRAY_PUSH(shares, (struct row_share){{(double)row->own_count}, {(double)row->total_ns}}))
                return false;
    return true;
}

/* Rows and subjects have the same names. Sets the cell's `row` to its place, or to SIZE_MAX if the report lacks it. */
static bool find_row(const struct diff_reading *reading, const struct map *places, struct diff_cell *cell) {
    const char **names = calloc(cell->subjects.count, sizeof *names);
    for (size_t i = 0; names && i < cell->subjects.count; i++)
        names[i] = reading->subjects.items[cell->subjects.items[i]].name;
    char *name = names ? timeline_join_names(names, cell->subjects.count, cell->is_ordered) : NULL;
    const bool is_named = name != NULL;
    if (is_named && (reading->subjects.items[cell->subjects.items[0]].type == DIFF_SESSION ||
                     !map_find(places, map_key_text(0, name), &cell->row)))
        cell->row = SIZE_MAX;
    free(name);
    free(names);
    return is_named;
}

/* Only the cells of the sample stand for others. Those of buffers that can be submitted again are whole already. */
static double weight_of(const struct diff_cell *cell, uint64_t timed) {
    return cell->sample_rate > 1 ? (double)timed * (cell->sample_rate - 1) : 0;
}

static void enter(struct remainder *remainder, const struct diff_cell *cell, uint64_t timed) {
    remainder->amount -= (double)timed;
    remainder->weight += weight_of(cell, timed);
}

/* Returns `timed` with its part of the remainder. The parts add up exactly. */
static uint64_t take_part(struct remainder *remainder, const struct diff_cell *cell, uint64_t timed) {
    const double part = fmax(round(remainder->amount * share_of(weight_of(cell, timed), remainder->weight)), 0);
    remainder->amount -= part;
    remainder->weight -= weight_of(cell, timed);
    return (uint64_t)fmin((double)timed + part, CAPTURE_MAX_TIME_NS);
}

bool diff_scale_cells(struct diff_reading *reading) {
    row_shares shares = {0};
    struct map places = {0};
    bool ok = list_rows(reading->report, &shares, &places);
    ARRAY_EACH (cell, &reading->cells) {
        ok = ok && find_row(reading, &places, cell);
        if (ok && cell->row < shares.count) {
            enter(&shares.items[cell->row].calls, cell, cell->calls);
            enter(&shares.items[cell->row].ns, cell, cell->total_ns);
        }
    }
    reading->unplaced_ns = (double)reading->report->grouped_ns;
    ARRAY_EACH (cell, &reading->cells) {
        if (!ok || cell->row >= shares.count)
            continue;
        struct row_share *share = &shares.items[cell->row];
        cell->calls = take_part(&share->calls, cell, cell->calls);
        cell->total_ns = take_part(&share->ns, cell, cell->total_ns);
        const struct diff_subject *first = &reading->subjects.items[cell->subjects.items[0]];
        cell->buffer_count = first->untimed_calls ? first->buffer_count : 0;
        reading->unplaced_ns -= (double)cell->total_ns;
    }
    ARRAY_FREE(&shares);
    map_free(&places);
    return ok;
}
