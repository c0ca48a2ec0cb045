/* The table of how counts and the compiler's figures changed. */
#include <math.h>

#include "base/units.h"
#include "render/diff/tables.h"

enum {
    USUAL_KERNELS = 5,
    COLUMN_COUNT = 5,
};

static const struct screen_column columns[COLUMN_COUNT] = {
    {"kernel", .is_left = true, .style = SCREEN_CYAN},
    {"in a call", .is_left = true},
    {.heading = "old"},
    {.heading = "new"},
    {"change", .style = SCREEN_BOLD, .spare = 1},
};

/* Efficiency follows the time, so it has changed only if something else has. */
bool figure_has_changed(const struct diff_row *row, enum diff_figure figure) {
    return row->figures[DIFF_OLD] && row->figures[DIFF_NEW] &&
           diff_figure_changed(figure, row->figures[DIFF_OLD], row->figures[DIFF_NEW]) &&
           (figure != DIFF_FIGURE_EFFICIENCY || row->rebuilt || row->verdict <= DIFF_FASTER);
}

bool figure_limiter_has_changed(const struct diff_row *row) {
    const struct diff_figures *before = row->figures[DIFF_OLD], *after = row->figures[DIFF_NEW];
    return before && after && before->limiter && after->limiter && strcmp(before->limiter, after->limiter) != 0 &&
           (row->rebuilt || row->verdict <= DIFF_FASTER);
}

static const char *value_text(struct pool *pool, enum diff_unit unit, double value) {
    if (unit == DIFF_RATIO)
        return pool_format(pool, "%.1f", value);
    return pool_text(pool, (unit == DIFF_SHARE   ? units_percent
                            : unit == DIFF_BYTES ? units_bytes
                                                 : units_amount)(value)
                               .text);
}

static const char *change_text(struct pool *pool, enum diff_unit unit, double old, double new) {
    if (unit == DIFF_SHARE)
        return pool_format(pool, "%+.1f points", 100 * (new - old));
    return old > 0 ? pool_format(pool, "%+.1f%%", 100 * (new - old) / old) : "";
}

static void add_line(struct diff_table *table, const char *const cells[COLUMN_COUNT]) {
    memcpy(diff_table_row(table, table->row_count++), cells, COLUMN_COUNT * sizeof *cells);
}

static void add_kernel(struct diff_table *table, struct pool *pool, const struct diff_row *row) {
    const size_t first = table->row_count;
    if (figure_limiter_has_changed(row))
        add_line(table,
                 (const char *[]){"", "limiter", row->figures[DIFF_OLD]->limiter, row->figures[DIFF_NEW]->limiter, ""});
    for (enum diff_figure figure = 0; figure < DIFF_FIGURE_COUNT; figure++) {
        if (!figure_has_changed(row, figure))
            continue;
        const struct diff_figure_name *name = &diff_figure_names[figure];
        const double old = row->figures[DIFF_OLD]->values[figure], new = row->figures[DIFF_NEW]->values[figure];
        add_line(table, (const char *[]){"", name->words, value_text(pool, name->unit, old),
                                         value_text(pool, name->unit, new), change_text(pool, name->unit, old, new)});
    }
    diff_table_row(table, first)[0] = row->name;
}

static bool is_counted(const struct diff_row *row, enum diff_side side) {
    return row->figures[side] && row->figures[side]->is_counted;
}

struct diff_table figure_table_make(struct pool *pool, const struct diff *diff, const struct render_options *options) {
    ARRAY(const struct diff_row *) changed = {0};
    struct diff_table table = {columns, COLUMN_COUNT, .rest = ""};
    for (int is_rebuilt = 1; is_rebuilt >= 0; is_rebuilt--) {
        ARRAY_EACH (row, &diff->rows) {
            bool has_any = figure_limiter_has_changed(row);
            for (enum diff_figure figure = 0; figure < DIFF_FIGURE_COUNT; figure++)
                has_any |= figure_has_changed(row, figure);
            if (has_any && row->rebuilt == is_rebuilt)
                pool->failed |= !ARRAY_PUSH(&changed, row);
            if (row->rebuilt && is_counted(row, DIFF_OLD) != is_counted(row, DIFF_NEW) && !*table.rest)
                table.rest = pool_format(pool, "%s has no counts in the %s run: `vklap inspect` takes them. ",
                                         row->name, is_counted(row, DIFF_OLD) ? "new" : "old");
        }
    }
    const size_t shown = options->verbose || changed.count < USUAL_KERNELS ? changed.count : USUAL_KERNELS;
    table.cells = pool_zeroed(pool, shown * (DIFF_FIGURE_COUNT + 1) * COLUMN_COUNT, sizeof *table.cells);
    for (size_t i = 0; table.cells && i < shown; i++)
        add_kernel(&table, pool, changed.items[i]);
    if (shown < changed.count)
        table.rest = pool_format(pool, "%sThe figures of %zu more changed: --verbose shows all.", table.rest,
                                 changed.count - shown);
    ARRAY_FREE(&changed);
    return table;
}
