/* The table of a diff's rows. */
#include <math.h>

#include "base/units.h"
#include "render/diff/tables.h"
#include "render/diff/words.h"

enum {
    USUAL_UNCHANGED_ROWS = 12,
};

#define OTHER_MIX 0.1 /* the logarithm of a ratio */

enum column {
    NAME,
    OLD_CALL,
    NEW_CALL,
    OLD_RUNNING,
    NEW_RUNNING,
    CHANGE,
    NOISE,
    CALLS,
    BY_SPEED,
    BY_COUNT,
    VERDICT,
    REMARK,
    COLUMN_COUNT,
};

static const struct screen_column columns[COLUMN_COUNT] = {
    [NAME] = {"kernel", .is_left = true, .style = SCREEN_CYAN},
    [OLD_CALL] = {"old call", .spare = 6},
    [NEW_CALL] = {"new call", .spare = 6},
    [OLD_RUNNING] = {"old running", .spare = 7},
    [NEW_RUNNING] = {"new running", .spare = 7},
    [CHANGE] = {"change", .style = SCREEN_BOLD},
    [NOISE] = {"noise", .spare = 4, .style = SCREEN_DIM},
    [CALLS] = {"calls", .spare = 5},
    [BY_SPEED] = {"by speed", .spare = 2},
    [BY_COUNT] = {"by count", .spare = 2},
    [VERDICT] = {"verdict", .is_left = true},
    [REMARK] = {"remark", .is_left = true, .spare = 1, .style = SCREEN_DIM},
};

static bool calls_differ(const struct diff_row *row) {
    return llround(row->calls[DIFF_OLD]) != llround(row->calls[DIFF_NEW]);
}

/* The usual call changed otherwise than like calls did, so the shapes come in other proportions. */
static bool has_other_mix(const struct diff_row *row) {
    const double *call_ns = row->estimate.call_ns, *like_ns = row->estimate.like_ns;
    return fabs(log(call_ns[DIFF_NEW] * like_ns[DIFF_OLD] / (call_ns[DIFF_OLD] * like_ns[DIFF_NEW]))) > OTHER_MIX;
}

static const char *remark_on(struct pool *pool, const struct diff_row *row) {
    const char *remark = "";
    if (row->estimate.few_calls)
        remark = "few calls";
    else if (diff_row_is_compared(row) && row->estimate.basis == DIFF_ANY_SHAPE)
        remark = "other shapes";
    else if (diff_row_is_compared(row) && row->estimate.basis == DIFF_SAME_GRID)
        remark = "other inputs";
    else if (diff_row_is_compared(row) && has_other_mix(row))
        remark = "other mix";
    const char *how = row->replaced[DIFF_OLD] || row->replaced[DIFF_NEW] ? "replaced" : "rebuilt";
    return row->rebuilt ? pool_format(pool, "%s%s%s", how, *remark ? ", " : "", remark) : remark;
}

static void fill_cells(struct pool *pool, const struct diff_row *row, const char *cells[COLUMN_COUNT]) {
    for (int i = 0; i < COLUMN_COUNT; i++)
        cells[i] = "";
    cells[NAME] = row->name;
    cells[VERDICT] = row->regression ? "REGRESSION" : verdict_words(row->verdict);
    cells[REMARK] = remark_on(pool, row);
    cells[CALLS] = pool_text(pool, units_count(llround(row->calls[DIFF_NEW])).text);
    if (calls_differ(row))
        cells[CALLS] = pool_format(pool, "%s to %s", units_count(llround(row->calls[DIFF_OLD])).text, cells[CALLS]);
    const double count_ns =
        diff_row_is_compared(row) ? row->count_ns + row->work_ns : row->total_ns[DIFF_NEW] - row->total_ns[DIFF_OLD];
    if (count_ns != 0 && !row->lacks_time)
        cells[BY_COUNT] = signed_duration(pool, count_ns);
    for (int side = 0; side < DIFF_SIDES; side++) {
        if (row->own_calls[side] > 0)
            cells[OLD_CALL + side] = pool_text(pool, units_duration(llround(row->estimate.call_ns[side])).text);
        if (row->running_ns[side] > 0)
            cells[OLD_RUNNING + side] = pool_text(pool, units_duration(llround(row->running_ns[side])).text);
    }
    if (!diff_row_is_compared(row))
        return;
    cells[CHANGE] = signed_percent(pool, row->change);
    cells[NOISE] = row->estimate.noise < 10 ? pool_text(pool, units_percent(row->estimate.noise).text) : "any";
    if (row->verdict == DIFF_SLOWER || row->verdict == DIFF_FASTER)
        cells[BY_SPEED] = signed_duration(pool, row->speed_ns);
}

struct diff_table kernel_table_make(struct pool *pool, const struct diff *diff, const struct render_options *options) {
    struct diff_table table = {columns, COLUMN_COUNT,
                               pool_zeroed(pool, diff->rows.count * COLUMN_COUNT, sizeof *table.cells), .rest = ""};
    size_t unchanged_count = 0;
    table.hidden_columns = 1U << OLD_RUNNING | 1U << NEW_RUNNING;
    ARRAY_EACH (row, &diff->rows) {
        for (int side = 0; side < DIFF_SIDES; side++)
            if (row->running_ns[side] > 0)
                table.hidden_columns &= ~(1U << (OLD_RUNNING + side));
        const bool changed = row->verdict < DIFF_WITHIN_NOISE || row->undecided || calls_differ(row);
        if (table.cells && (changed || options->verbose || ++unchanged_count <= USUAL_UNCHANGED_ROWS))
            fill_cells(pool, row, diff_table_row(&table, table.row_count++));
    }
    const size_t rest_count = diff->rows.count - table.row_count;
    if (rest_count)
        table.rest =
            pool_format(pool, "No change in %s: --verbose shows all.", units_counted(rest_count, "more row").text);
    return table;
}
