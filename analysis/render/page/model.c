/* The report as the page needs it: the JSON report less its long lists, and rows with histograms. */
#include <math.h>
#include <string.h>

#include "render/page/page.h"
#include "render/report/json.h"

enum {
    HISTOGRAM_BARS = 32,
    NOTES_BYTES = 60000,
};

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

static const char *list_key(const struct report *report, const struct report_row *row) {
    const struct {
        const char *key;
        const report_rows *rows;
    } lists[] = {{"kernels", &report->kernels},
                 {"mixed_groups", &report->mixes},
                 {"operations", &report->operations},
                 {"sessions", &report->sessions}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if ((uintptr_t)row - (uintptr_t)lists[i].rows->items < lists[i].rows->count * sizeof *row)
            return lists[i].key;
    return "groups";
}

void page_row_add(struct json *model, struct json_node *object, const struct report *report,
                  const struct report_row *row) {
    struct report_row bounded = *row;
    bounded.inspection = NULL; /* these have no bound on their size: see inspection.c */
    bounded.compiler = NULL;
    report_json_add_row(model, object, &bounded);
    json_text(model, object, "type", list_key(report, row));
    add_histogram(model, object, &row->alone);
}

void page_model_add(struct json *model, const struct render_input *input) {
    const struct report *report = input->report;
    struct report cut = *report;
    size_t room_bytes = NOTES_BYTES;
    for (cut.notes.count = 0; cut.notes.count < report->notes.count; cut.notes.count++)
        if (!page_take_room(&room_bytes, PAGE_ITEM_BYTES + strlen(report->notes.items[cut.notes.count].text)))
            break;
    /* These lists have no bound on their size, and words.c has what the page shows of them. */
    cut.devices.count = cut.processes.count = cut.stretches.count = 0;
    cut.unfinished.count = cut.fallbacks.count = cut.tasks.count = 0;
    cut.graph = (struct report_graph){0};
    report_json_add(model, model->root, &cut, 0);
    json_count(model, model->root, "omitted_notes", report->notes.count - cut.notes.count);
    json_count(model, model->root, "order", report->options.order);
    json_count(model, model->root, "row_count",
               report->kernels.count + report->mixes.count + report->operations.count + report->sessions.count);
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
