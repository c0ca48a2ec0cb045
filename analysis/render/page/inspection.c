/* The inspected kernels as the page needs them: verdicts, places on the roofline, and listings ready to show. The
 * largest kernels come first, and get their listings while there is room. */
#include <math.h>

#include "render/code/code.h"
#include "render/page/page.h"

enum {
    MOST_ROWS = 600, /* of one listing */
    LEAST_ROWS = 40, /* once half of the room is taken */
    VERDICT_ROOM_BYTES = 400000,
    LISTING_ROOM_BYTES = 1600000,
    ROW_BYTES = 16, /* what a row is charged beside its text: more than its figures compress to */
    KERNEL_BYTES = 100,
};

struct inspection_writer {
    struct json *model;
    const struct render_input *input;
    struct pool pool; /* of one kernel */
    size_t verdict_bytes, listing_bytes;
    bool has_code;
};

static void add_positive(struct json *model, struct json_node *object, const char *key, double value) {
    if (value > 0 && value < INFINITY)
        json_number(model, object, key, value);
}

/* A row is [text, line, role, faults], and then its cells if it has counts. */
static void add_listing(struct inspection_writer *writer, struct json_node *listings,
                        const struct code_listing *listing, const struct report_tally *whole) {
    static const char *const roles[] = {[CODE_LINE] = "line", [CODE_FILE] = "file", [CODE_GAP] = "gap"};
    struct json *model = writer->model;
    struct json_node *object = json_object(model, listings, NULL);
    json_text(model, object, "title", listing->title);
    struct json_node *rows = json_array(model, object, "rows");
    ARRAY_EACH (row, &listing->rows) {
        if (writer->listing_bytes > LISTING_ROOM_BYTES) {
            json_flag(model, object, "is_cut", true);
            return;
        }
        writer->listing_bytes += ROW_BYTES + strlen(row->text);
        struct json_node *item = json_array(model, rows, NULL);
        json_text(model, item, NULL, row->text);
        json_count(model, item, NULL, row->line);
        json_text(model, item, NULL, roles[row->role]);
        json_text(model, item, NULL, code_fault_keys(row->faults, &writer->pool));
        const char *cells[CODE_CELL_COUNT];
        if (row->tally)
            code_cells(row->tally, whole, &writer->pool, cells);
        for (size_t i = 0; row->tally && i < CODE_CELL_COUNT; i++)
            json_text(model, item, NULL, cells[i]);
    }
}

static void add_code(struct inspection_writer *writer, struct json_node *object, const struct report_row *row) {
    struct json_node *listings = json_array(writer->model, object, "listings");
    if (writer->listing_bytes > LISTING_ROOM_BYTES) {
        json_text(writer->model, object, "remark", "Its counts did not fit in this page: use vklap report --detail.");
        return;
    }
    const size_t most_rows = writer->listing_bytes < LISTING_ROOM_BYTES / 2 ? MOST_ROWS : LEAST_ROWS;
    const struct code_view view = code_view(writer->input, row, most_rows, &writer->pool);
    for (size_t i = 0; i < view.listing_count; i++)
        add_listing(writer, listings, &view.listings[i], &row->inspection->tally);
    json_text(writer->model, object, "remark", view.remark);
    writer->has_code |= view.has_code;
}

static void add_text(struct inspection_writer *writer, struct json_node *parent, const char *key, const char *text) {
    writer->verdict_bytes += strlen(text);
    json_text(writer->model, parent, key, text);
}

static void add_kernel(struct inspection_writer *writer, struct json_node *kernels, const struct report_row *row) {
    const struct report_inspection *inspection = row->inspection;
    const struct code_verdict verdict = code_verdict(writer->input->report, row, &writer->pool);
    struct json *model = writer->model;
    struct json_node *object = json_object(model, kernels, NULL);
    writer->verdict_bytes += KERNEL_BYTES;
    add_text(writer, object, "name", row->name);
    add_text(writer, object, "standing", verdict.standing);
    add_text(writer, object, "evidence", verdict.evidence);
    add_text(writer, object, "advice", verdict.advice);
    add_text(writer, object, "compiler", code_compiler_words(row->compiler, &writer->pool));
    struct json_node *faults = json_array(model, object, "faults");
    ARRAY_EACH (fault, &inspection->faults)
        add_text(writer, faults, NULL, code_fault_words(fault, &writer->pool));
    json_flag(model, object, "has_fix", verdict.has_fix);
    json_flag(model, object, "is_near_limit", inspection->is_near_limit);
    json_count(model, object, "device", inspection->device);
    json_number(model, object, "share", row->share);
    add_positive(model, object, "efficiency", inspection->efficiency);
    add_positive(model, object, "flops_per_s", inspection->flops_per_s);
    add_positive(model, object, "bytes_per_s", inspection->bytes_per_s);
    add_positive(model, object, "roof_flops_per_s", inspection->roof_flops_per_s);
    add_positive(model, object, "roof_bytes_per_s", inspection->roof_bytes_per_s);
    add_code(writer, object, row);
}

static void add_roofs(struct json *model, struct json_node *list, const struct report_device *device) {
    const struct capture_roofs *roofs = device->identity.roofs;
    struct json_node *object = json_object(model, list, NULL);
    json_count(model, object, "device", device->index);
    uint64_t fastest = 0;
    for (uint32_t i = 0; i < roofs->bandwidth_count; i++)
        fastest = roofs->bandwidths[i].bytes_per_s > fastest ? roofs->bandwidths[i].bytes_per_s : fastest;
    struct json_node *bandwidths = json_object(model, object, "bytes_per_s");
    if (roofs->bandwidth_count)
        add_positive(model, bandwidths, "memory", (double)roofs->bandwidths[roofs->bandwidth_count - 1].bytes_per_s);
    add_positive(model, bandwidths, "cache", (double)fastest);
    struct json_node *rates = json_object(model, object, "flops_per_s");
    for (enum capture_arithmetic kind = 0; kind < CAPTURE_ARITHMETIC_INT_MATRIX; kind++)
        add_positive(model, rates, report_arithmetic_key(kind), (double)roofs->operations_per_s[kind]);
}

void page_inspection_add(struct json *model, const struct render_input *input) {
    const struct report *report = input->report;
    if (!report->is_inspected)
        return;
    struct inspection_writer writer = {.model = model, .input = input};
    struct json_node *object = json_object(model, model->root, "inside");
    struct json_node *kernels = json_array(model, object, "kernels"), *roofs = json_array(model, object, "roofs"),
                     *headings = json_array(model, object, "headings");
    size_t count = 0, omitted = 0;
    ARRAY_EACH (row, code_judged_rows(report)) {
        if (!row->inspection)
            continue;
        if (writer.verdict_bytes < VERDICT_ROOM_BYTES && (!input->options.top || count++ < input->options.top))
            add_kernel(&writer, kernels, row);
        else
            omitted++;
        model->failed |= writer.pool.failed;
        pool_free(&writer.pool);
    }
    ARRAY_EACH (device, &report->devices)
        if (device->identity.roofs)
            add_roofs(model, roofs, device);
    for (size_t i = 0; i < CODE_CELL_COUNT; i++)
        json_text(model, headings, NULL, code_cell_headings[i]);
    json_text(model, object, "caption", code_cells_caption);
    json_number(model, object, "share", report->inspected_share);
    json_count(model, object, "omitted", omitted);
    json_flag(model, object, "has_code", writer.has_code);
}
