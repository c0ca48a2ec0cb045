/* The whole timeline in a bounded number of cells. A cell takes in slices while it stays narrower than `width_ns`,
 * which doubles whenever there are too many. Idle time has no cells, so a short burst in a long run keeps its detail.
 */
#include "render/page/page.h"

enum {
    MAX_CELLS = 16384,
};

struct cell {
    int64_t start_ns, end_ns;
    uint64_t slice_count;
    int64_t busy_ns[PAGE_COLORS + 1];
};

struct page_overview {
    int64_t width_ns;
    size_t cell_count;
    ARRAY(struct cell) rows[PAGE_MAX_ROWS];
};

struct page_overview *page_overview_new(void) {
    struct page_overview *overview = calloc(1, sizeof *overview);
    if (overview)
        overview->width_ns = 1;
    return overview;
}

void page_overview_free(struct page_overview *overview) {
    for (size_t row = 0; overview && row < PAGE_MAX_ROWS; row++)
        ARRAY_FREE(&overview->rows[row]);
    free(overview);
}

/* Returns how many are left. */
static size_t merge_cells(struct cell *cells, size_t count, int64_t width_ns) {
    size_t kept = 0;
    for (const struct cell *next = cells; next != cells + count; next++) {
        if (!kept || next->end_ns - cells[kept - 1].start_ns > width_ns) {
            cells[kept++] = *next;
            continue;
        }
        struct cell *last = &cells[kept - 1];
        last->end_ns = next->end_ns;
        last->slice_count += next->slice_count;
        for (size_t color = 0; color < COUNT_OF(last->busy_ns); color++)
            last->busy_ns[color] += next->busy_ns[color];
    }
    return kept;
}

static void widen(struct page_overview *overview) {
    overview->width_ns = overview->width_ns > INT64_MAX / 2 ? INT64_MAX : overview->width_ns * 2;
    overview->cell_count = 0;
    for (size_t row = 0; row < PAGE_MAX_ROWS; row++) {
        size_t *count = &overview->rows[row].count;
        *count = *count ? merge_cells(overview->rows[row].items, *count, overview->width_ns) : 0;
        overview->cell_count += *count;
    }
}

bool page_overview_add(struct page_overview *overview, const struct page_slice *slice) {
    __auto_type cells = &overview->rows[slice->subject.row];
    const int64_t end_ns = slice->start_ns + slice->duration_ns;
    if (!cells->count || end_ns - cells->items[cells->count - 1].start_ns > overview->width_ns) {
        if (!ARRAY_PUSH(cells, (struct cell){.start_ns = slice->start_ns}))
            return false;
        overview->cell_count++;
    }
    struct cell *cell = &cells->items[cells->count - 1];
    cell->end_ns = end_ns;
    cell->slice_count++;
    cell->busy_ns[slice->subject.color] += slice->duration_ns;
    /* Room to spare, or the next few slices would bring us back here. */
    if (overview->cell_count > MAX_CELLS)
        while (overview->cell_count > MAX_CELLS * 3 / 4)
            widen(overview);
    return true;
}

bool page_overview_pack(const struct page_overview *overview, struct page_stream *stream) {
    struct page_column column = {0};
    for (size_t row = 0; row < PAGE_MAX_ROWS; row++) {
        page_put(&column, overview->rows[row].count);
        int64_t last_ns = 0;
        ARRAY_EACH (cell, &overview->rows[row]) {
            page_put_signed(&column, cell->start_ns - last_ns);
            page_put(&column, cell->end_ns - cell->start_ns);
            page_put(&column, cell->slice_count);
            for (size_t color = 0; color < COUNT_OF(cell->busy_ns); color++)
                page_put(&column, cell->busy_ns[color]);
            last_ns = cell->end_ns;
        }
    }
    return page_pack(stream, &column, 1);
}
