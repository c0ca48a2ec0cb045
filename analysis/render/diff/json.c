#include <math.h>

#include "render/diff/figures.h"
#include "render/diff/whole.h"

static const char *const side_keys[DIFF_SIDES] = {"old", "new"};

static void add_row(struct json *json, struct json_node *parent, const struct diff_row *row) {
    static const char *const types[] = {
        [DIFF_KERNEL] = "kernel", [DIFF_MIX] = "mix", [DIFF_OPERATION] = "operation", [DIFF_SESSION] = "session"};
    static const char *const bases[] = {
        [DIFF_SAME_SHAPE] = "same_shape", [DIFF_SAME_GRID] = "same_grid", [DIFF_ANY_SHAPE] = "any_shape"};
    struct json_node *object = json_object(json, parent, NULL);
    json_text(json, object, "name", row->name);
    json_text(json, object, "type", types[row->type]);
    json_text(json, object, "verdict", verdict_key(row->verdict));
    json_flag(json, object, "regression", row->regression);
    json_flag(json, object, "rebuilt", row->rebuilt);
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct json_node *figures = json_object(json, object, side_keys[side]);
        json_number(json, figures, "calls", row->calls[side]);
        if (row->lacks_time && row->own_calls[side] == 0)
            json_text(json, figures, "total_ns", NULL);
        else
            json_integer(json, figures, "total_ns", llround(row->total_ns[side]));
        if (row->own_calls[side] > 0)
            json_integer(json, figures, "call_ns", llround(row->estimate.call_ns[side]));
        if (row->running_ns[side] > 0)
            json_integer(json, figures, "running_ns", llround(row->running_ns[side]));
        if (row->replaced[side])
            json_flag(json, figures, "replaced", true);
        figures_add_json(json, figures, row->figures[side]);
    }
    figures_add_changed_json(json, object, row);
    if (!diff_row_is_compared(row))
        return;
    json_number(json, object, "change_percent", 100 * row->change);
    json_text(json, object, "change_of", diff_row_is_judged_by_running(row) ? "running" : "call");
    json_number(json, object, "noise_percent", 100 * row->estimate.noise);
    json_text(json, object, "basis", bases[row->estimate.basis]);
    json_integer(json, object, "speed_ns", llround(row->speed_ns));
    json_integer(json, object, "count_ns", llround(row->count_ns));
    json_integer(json, object, "work_ns", llround(row->work_ns));
}

static void add_limit(struct json *json, const struct diff *diff) {
    static const char *const outcomes[] = {[DIFF_REGRESSED] = "regression",
                                           [DIFF_UNRELATED] = "unrelated",
                                           [DIFF_INCOMPLETE] = "incomplete",
                                           [DIFF_UNDECIDED] = "undecided",
                                           [DIFF_PASSED] = "pass"};
    json_number(json, json->root, "fail_above_percent", 100 * diff->options.limit);
    json_text(json, json->root, "outcome", outcomes[diff->outcome]);
    struct json_node *gates = json_array(json, json->root, "gates");
    for (size_t i = 0; i < COUNT_OF(diff_gate_keys); i++)
        if (diff->options.gates & 1U << i)
            json_text(json, gates, NULL, diff_gate_keys[i]);
}

bool render_diff_json(FILE *out, const struct diff *diff, const struct render_options *options) {
    (void)options;
    struct json json = json_begin();
    json_text(&json, json.root, "schema", "vklap-diff/1");
    if (diff->options.has_limit)
        add_limit(&json, diff);
    json_count(&json, json.root, "compared", diff->compared_count);
    json_count(&json, json.root, "regressions", diff->regression_count);
    json_flag(&json, json.root, "incomplete", diff->is_incomplete);
    json_number(&json, json.root, "drift_percent", 100 * diff->drift);
    whole_add_json(&json, diff);
    json_integer(&json, json.root, "speed_ns", llround(diff->speed_ns));
    json_integer(&json, json.root, "count_ns", llround(diff->count_ns));
    json_integer(&json, json.root, "work_ns", llround(diff->work_ns));
    json_integer(&json, json.root, "added_ns", llround(diff->added_ns));
    json_integer(&json, json.root, "removed_ns", llround(diff->removed_ns));
    struct json_node *rows = json_array(&json, json.root, "rows"), *notes = json_array(&json, json.root, "warnings");
    ARRAY_EACH (row, &diff->rows)
        add_row(&json, rows, row);
    ARRAY_EACH (note, &diff->notes) {
        struct json_node *object = json_object(&json, notes, NULL);
        json_text(&json, object, "key", note->key);
        json_text(&json, object, "text", note->text);
    }
    return json_finish(&json, out);
}
