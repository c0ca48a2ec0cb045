/* The JSON report's tables of work. */
#include <inttypes.h>

#include "render/report/fields.h"
#include "render/report/json.h"

static void add_hash(struct json *json, struct json_node *object, const char *key, uint64_t hash) {
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    json_text(json, object, key, digits);
}

static void add_kernel(struct json *json, struct json_node *object, const struct names_kernel *kernel) {
    TEXT(object, kernel, base_name);
    json_text(json, object, "name_source", names_source_key(kernel->source));
    add_hash(json, object, "hash", kernel->facts.hash);
    add_hash(json, object, "code_hash", kernel->facts.code_hash);
    if (kernel->facts.replacement_hash)
        add_hash(json, object, "replacement_hash", kernel->facts.replacement_hash);
    struct json_node *workgroup = json_array(json, object, "workgroup");
    for (size_t axis = 0; axis < COUNT_OF(kernel->facts.workgroup); axis++)
        json_count(json, workgroup, NULL, kernel->facts.workgroup[axis]);
    struct json_node *constants = json_array(json, object, "constants");
    for (uint32_t i = 0; i < kernel->facts.constant_count; i++) {
        struct json_node *constant = json_object(json, constants, NULL);
        COUNT(constant, &kernel->facts.constants[i], id);
        COUNT(constant, &kernel->facts.constants[i], value);
    }
}

void report_json_add_row(struct json *json, struct json_node *object, const struct report_row *row) {
    const bool has_samples = row->alone.count > 0, has_time = !row->has_no_time;
    TEXT(object, row, name);
    COUNT(object, row, count);
    COUNT(object, row, outside_count);
    add_integer_if(json, object, "total_ns", has_time, row->total_ns);
    add_integer_if(json, object, "error_ns", has_time, row->error_ns);
    INTEGER(object, row, shared_ns);
    if (row->self_ns != REPORT_NO_TIME)
        INTEGER(object, row, self_ns);
    add_number_if(json, object, "share", has_time, row->share);
    COUNT(object, row, own_count);
    COUNT(object, row, own_groups);
    add_integer_if(json, object, "mean_ns", row->own_count, row->mean_ns);
    add_integer_if(json, object, "running_ns", row->running_count, (int64_t)(row->running_ns & INT64_MAX));
    add_integer_if(json, object, "running_count", row->running_count, (int64_t)row->running_count);
    json_count(json, object, "samples", row->alone.count);
    add_integer_if(json, object, "min_ns", has_samples, row->alone.min_ns);
    add_integer_if(json, object, "median_ns", has_samples, row->median_ns);
    add_integer_if(json, object, "p95_ns", has_samples, row->p95_ns);
    add_integer_if(json, object, "max_ns", has_samples, row->alone.max_ns);
    COUNT(object, row, compute_units);
    add_integer_if(json, object, "memory_bytes", row->memory_bytes, (int64_t)(row->memory_bytes & INT64_MAX));
    add_number_if(json, object, "bytes_per_s", row->bytes_per_s > 0, row->bytes_per_s);
    COUNT(object, row, overlapped_count);
    COUNT(object, row, uncertain_count);
    COUNT(object, row, preempted_count);
    INTEGER(object, row, preempted_ns);
    COUNT(object, row, warm_up_count);
    INTEGER(object, row, warm_up_ns);
    if (row->is_ordered)
        FLAG(object, row, is_ordered);
    if (!row->kernel)
        return;
    add_kernel(json, object, row->kernel);
    report_json_add_compiler(json, object, row->compiler);
    report_json_add_inspection(json, object, row->inspection);
}

static void add_rows(struct json *json, struct json_node *parent, const char *key, const report_rows *rows,
                     size_t top) {
    struct json_node *array = json_array(json, parent, key);
    for (size_t i = 0; i < rows->count && i < top; i++)
        report_json_add_row(json, json_object(json, array, NULL), &rows->items[i]);
}

void report_json_add_tables(struct json *json, struct json_node *object, const struct report *report, size_t top) {
    add_rows(json, object, "kernels", &report->kernels, top);
    add_rows(json, object, "mixed_groups", &report->mixes, top);
    add_rows(json, object, "operations", &report->operations, top);
    add_rows(json, object, "sessions", &report->sessions, top);
    struct json_node *gone = json_array(json, object, "rolled_over");
    for (size_t i = 0; i < report->rolled_over.count && i < top; i++) {
        const struct report_row *row = &report->rolled_over.items[i];
        struct json_node *item = json_object(json, gone, NULL);
        TEXT(item, row, name);
        COUNT(item, row, count);
        COUNT(item, row, outside_count);
        add_integer_if(json, item, "total_ns", !row->has_no_time, row->total_ns);
        add_integer_if(json, item, "error_ns", !row->has_no_time, row->error_ns);
        INTEGER(item, row, shared_ns);
    }
    COUNT(object, &report->counts, rolled_over_sessions);
    json_text(json, object, "grouped_by", report_grouping_key(report->options.grouping));
    add_rows(json, object, "groups", &report->groups, top);
    struct json_node *fallbacks = json_array(json, object, "timed_by_stamps");
    ARRAY_EACH (fallback, &report->fallbacks) {
        struct json_node *item = json_object(json, fallbacks, NULL);
        TEXT(item, fallback, name);
        COUNT(item, fallback, count);
        json_text(json, item, "reason", fallback->key);
        json_text(json, item, "text", fallback->words);
    }
}
