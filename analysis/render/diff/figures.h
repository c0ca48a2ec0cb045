/* The part of a diff that says how counts and the compiler's figures changed. Private to this folder. */
#ifndef VKLAP_RENDER_DIFF_FIGURES_H
#define VKLAP_RENDER_DIFF_FIGURES_H

#include "render/diff/diff.h"
#include "render/json.h"
#include "render/screen.h"

enum {
    FIGURE_COLUMN_COUNT = 5
};

extern const struct screen_column figure_columns[FIGURE_COLUMN_COUNT];

struct figure_table {
    const char *(*rows)[FIGURE_COLUMN_COUNT];
    size_t row_count;
    const char *rest; /* sentences on what is left out, or "" */
};

/* A row for each figure that changed. */
struct figure_table figure_table_make(struct pool *pool, const struct diff *diff, const struct render_options *options);

/* Adds "figures" to a side of a row, and "changed" to the row. */
void figures_add_json(struct json *json, struct json_node *side, const struct diff_figures *figures);
void figures_add_changed_json(struct json *json, struct json_node *object, const struct diff_row *row);

#endif
