/* A diff's two tables, which a terminal and Markdown show alike. */
#ifndef VKLAP_RENDER_DIFF_TABLES_H
#define VKLAP_RENDER_DIFF_TABLES_H

#include "render/diff/diff.h"
#include "render/screen.h"

struct diff_table {
    const struct screen_column *columns;
    size_t column_count;
    const char **cells; /* row by row */
    size_t row_count;
    const char *rest;        /* sentences on what is left out, or "" */
    uint32_t hidden_columns; /* a bit for each that is empty, and that even Markdown leaves out */
};

static inline const char **diff_table_row(const struct diff_table *table, size_t row) {
    return &table->cells[row * table->column_count];
}

/* Every row in which something changed, and the largest of the others. */
struct diff_table kernel_table_make(struct pool *pool, const struct diff *diff, const struct render_options *options);

/* A row for each count or compiler figure that changed. */
struct diff_table figure_table_make(struct pool *pool, const struct diff *diff, const struct render_options *options);

bool figure_has_changed(const struct diff_row *row, enum diff_figure figure);
bool figure_limiter_has_changed(const struct diff_row *row);

#endif
