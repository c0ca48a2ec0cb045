/* The report as the page needs it: the JSON report with its lists cut to a bounded size, and with histograms. */
#include <math.h>
#include <string.h>

#include "render/page/page.h"
#include "render/report_json.h"
#include "render/safe.h"

enum {
    HISTOGRAM_BARS = 32,
    ITEM_BYTES = 200, /* what an item of a list is charged beside its text: more than its figures compress to */
    KERNELS_BYTES = 500000,
    LIST_BYTES = 60000,
};

static bool take_room(size_t *room_bytes, const char *text, size_t extra_bytes) {
    const size_t bytes = ITEM_BYTES + strlen(text) + extra_bytes;
    if (bytes > *room_bytes)
        return false;
    *room_bytes -= bytes;
    return true;
}

/* Shortens a list of the report to the items whose `text` fits in LIST_BYTES, and adds how many it cut to `omitted`. */
#define CUT_LIST(model, omitted, key, list, text)                                                                      \
    do {                                                                                                               \
        size_t kept = 0, room_bytes = LIST_BYTES;                                                                      \
        while (kept < (list)->count && take_room(&room_bytes, (list)->items[kept].text, 0))                            \
            kept++;                                                                                                    \
        json_count(model, omitted, key, (list)->count - kept);                                                         \
        (list)->count = kept;                                                                                          \
    } while (0)

/* Returns how many it cut. */
static size_t cut_rows(report_rows *rows, size_t room_bytes, size_t top) {
    const size_t count = rows->count;
    for (rows->count = 0; rows->count < count && (!top || rows->count < top); rows->count++) {
        const struct report_row *row = &rows->items[rows->count];
        const size_t constant_count = row->kernel ? row->kernel->facts.constant_count : 0;
        if (!take_room(&room_bytes, row->name, constant_count * sizeof(struct capture_constant)))
            break;
    }
    return count - rows->count;
}

/* How many calls took less than `ns`. Those of a bucket count as spread over it: bars may be narrower than buckets, and
 * would otherwise show gaps that the run does not have. */
static double count_below(const struct distribution *calls, double ns) {
    double count = 0;
    for (struct distribution_cursor cursor = {0}; distribution_next(calls, &cursor);) {
        const double middle_ns = (double)cursor.ns;
        const double half_ns = calls->buckets ? exp2(logb(middle_ns)) * DISTRIBUTION_ERROR : 0;
        const double low_ns = fmax(middle_ns - half_ns, (double)calls->min_ns);
        const double high_ns = fmin(middle_ns + half_ns, (double)calls->max_ns);
        if (low_ns >= ns)
            break;
        count += (double)cursor.count * (high_ns <= ns ? 1 : (ns - low_ns) / (high_ns - low_ns));
    }
    return count;
}

/* Bars of equal ratio, from the shortest call to the longest. Their counts add up to all the calls. */
static void add_histogram(struct json *model, struct json_node *parent, const struct distribution *calls) {
    const double low = log1p((double)calls->min_ns), step = (log1p((double)calls->max_ns) - low) / HISTOGRAM_BARS;
    struct json_node *bars = json_array(model, parent, "histogram");
    const int64_t count = (int64_t)calls->count;
    int64_t before = 0;
    for (int bar = 1; step > 0 && bar <= HISTOGRAM_BARS; bar++) {
        const int64_t rounded = llround(count_below(calls, expm1(low + step * bar)));
        const int64_t below = bar < HISTOGRAM_BARS ? min_of(max_of(rounded, 1), count - 1) : count;
        json_count(model, bars, NULL, (uint64_t)(below - before));
        before = below;
    }
}

static void add_histograms(struct json *model, const char *key, const report_rows *rows) {
    const struct report_row *row = rows->items;
    for (struct json_node *item = json_first_in(model->root, key); item; item = item->next) {
        add_histogram(model, item, &row++->alone);
        json_remove(item, "inspection"); /* these have no bound on their size: see inspection.c */
        json_remove(item, "compiler");
    }
}

void page_model_add(struct json *model, const struct render_input *input) {
    struct report cut = *input->report;
    const bool is_by_kernel = cut.options.grouping == REPORT_BY_KERNEL;
    const struct {
        const char *key;
        report_rows *rows;
        size_t room_bytes;
    } parts[] = {
        {"kernels", &cut.kernels, is_by_kernel ? KERNELS_BYTES : LIST_BYTES},
        {"mixed_groups", &cut.mixes, LIST_BYTES},
        {"operations", &cut.operations, LIST_BYTES},
        {"sessions", &cut.sessions, LIST_BYTES},
        {"groups", &cut.groups, KERNELS_BYTES},
    };
    struct json_node *omitted = json_object(model, model->root, "omitted");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_count(model, omitted, parts[i].key, cut_rows(parts[i].rows, parts[i].room_bytes, input->options.top));
    CUT_LIST(model, omitted, "tasks", &cut.tasks, name);
    CUT_LIST(model, omitted, "devices", &cut.devices, title);
    CUT_LIST(model, omitted, "processes", &cut.processes, program);
    CUT_LIST(model, omitted, "notes", &cut.notes, text);
    cut.graph = (struct report_graph){0};
    cut.unfinished.count = 0; /* the page shows the notes on it */
    cut.fallbacks.count = 0;  /* the notes say it */
    report_json_add(model, model->root, &cut, SIZE_MAX);

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_histograms(model, parts[i].key, parts[i].rows);
    const struct report_device *device = cut.devices.items;
    for (struct json_node *item = json_first_in(model->root, "devices"); item; item = item->next) {
        json_remove(item, "queues");
        json_text(model, item, "title", device++->title);
    }
}

bool page_model_pack(struct json *model, struct page_stream *stream) {
    char *text = NULL;
    size_t text_bytes = 0;
    FILE *out = open_memstream(&text, &text_bytes);
    if (!out)
        return false;
    json_write_for_page(model, out);
    const bool is_whole = !model->failed && !ferror(out), is_closed = fclose(out) == 0;
    struct page_column column = {.bytes = {.items = (uint8_t *)text, .count = text_bytes},
                                 .failed = !is_whole || !is_closed};
    return page_pack(stream, &column, 1);
}
