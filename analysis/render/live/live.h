/* The screen of `vklap top`, as plain lines: a head, and a table that scrolls under it. */
#ifndef VKLAP_RENDER_LIVE_LIVE_H
#define VKLAP_RENDER_LIVE_LIVE_H

#include "render/render.h"

#define LIVE_ORDERS "recent|total|count|median|name"
enum live_order {
    LIVE_BY_RECENT,
    LIVE_BY_TOTAL,
    LIVE_BY_COUNT,
    LIVE_BY_MEDIAN,
    LIVE_BY_NAME,
    LIVE_ORDER_COUNT,
};

struct live_view {
    const struct report *report;
    const struct report *earlier; /* what came since is "recent"; or NULL */
    enum live_order order;
    size_t first_row;
    struct render_options options; /* `top` rows are shown; 0 for all */
};

/* False, with errno, when memory runs out. The table's first line is its headings. */
bool live_write_head(FILE *out, const struct live_view *view);
bool live_write_table(FILE *out, const struct live_view *view);

size_t live_row_count(const struct report *report);

/* What the table is sorted by, in a word or two. */
const char *live_order_words(enum live_order order);

#endif
