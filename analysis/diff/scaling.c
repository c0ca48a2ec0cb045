#include "diff/scaling.h"

#include <math.h>

#include "base/map.h"

/* What a row of the report has left to hand out, and what the cells that are left to take it hold. */
struct row_share {
    double calls, ns, timed_calls, timed_ns;
};

typedef ARRAY(struct row_share) row_shares;

static bool list_rows(const struct report *report, row_shares *shares, struct map *places) {
    const report_rows *lists[] = {&report->kernels, &report->operations, &report->mixes};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        ARRAY_EACH (row, lists[i])
            if (!map_put(places, map_key_text(0, row->name), shares->count) ||
                !ARRAY_PUSH(shares, (struct row_share){.calls = (double)row->own_count, .ns = (double)row->total_ns}))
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

/* The parts add up exactly, and none is under what was timed. */
static uint64_t take_part(double *left, double *timed_left, uint64_t timed) {
    const double part = fmax(round(*left * share_of((double)timed, *timed_left)), (double)timed);
    *left -= part;
    *timed_left -= (double)timed;
    return (uint64_t)fmin(part, CAPTURE_MAX_TIME_NS);
}

bool diff_scale_cells(struct diff_reading *reading) {
    row_shares shares = {0};
    struct map places = {0};
    bool ok = list_rows(reading->report, &shares, &places);
    ARRAY_EACH (cell, &reading->cells) {
        ok = ok && find_row(reading, &places, cell);
        if (ok && cell->row < shares.count) {
            shares.items[cell->row].timed_calls += (double)cell->calls;
            shares.items[cell->row].timed_ns += (double)cell->total_ns;
        }
    }
    reading->unplaced_ns = (double)reading->report->grouped_ns;
    ARRAY_EACH (cell, &reading->cells) {
        if (!ok || cell->row >= shares.count)
            continue;
        struct row_share *share = &shares.items[cell->row];
        cell->calls = take_part(&share->calls, &share->timed_calls, cell->calls);
        cell->total_ns = take_part(&share->ns, &share->timed_ns, cell->total_ns);
        const struct diff_subject *first = &reading->subjects.items[cell->subjects.items[0]];
        cell->buffer_count = first->untimed_calls ? first->buffer_count : 0;
        reading->unplaced_ns -= (double)cell->total_ns;
    }
    ARRAY_FREE(&shares);
    map_free(&places);
    return ok;
}
