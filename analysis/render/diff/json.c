#include <math.h>

#include "render/diff/tables.h"
#include "render/diff/words.h"
#include "render/json.h"

static const char *const side_keys[DIFF_SIDES] = {"old", "new"};

static void add_figures(struct json *json, struct json_node *side, const struct diff_figures *figures) {
    if (!figures)
        return;
    struct json_node *object = json_object(json, side, "figures");
    if (figures->limiter)
        json_text(json, object, "limiter", figures->limiter);
    for (int i = 0; i < DIFF_FIGURE_COUNT; i++)
        if (!isnan(figures->values[i]))
            json_number(json, object, diff_figure_names[i].key, figures->values[i]);
}

static void add_changed_figures(struct json *json, struct json_node *object, const struct diff_row *row) {
    if (!row->figures[DIFF_OLD] || !row->figures[DIFF_NEW])
        return;
    struct json_node *keys = json_array(json, object, "changed_figures");
    if (figure_limiter_has_changed(row))
        json_text(json, keys, NULL, "limiter");
    for (enum diff_figure figure = 0; figure < DIFF_FIGURE_COUNT; figure++)
        if (figure_has_changed(row, figure))
            json_text(json, keys, NULL, diff_figure_names[figure].key);
}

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
        add_figures(json, figures, row->figures[side]);
    }
    add_changed_figures(json, object, row);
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

static void add_total(struct json *json, struct json_node *parent, const struct diff *diff, enum diff_total_kind kind) {
    const struct diff_total *total = &diff->whole.totals[kind];
    struct json_node *object = json_object(json, parent, NULL);
    json_text(json, object, "gate", diff_gate_keys[1 + kind]);
    json_text(json, object, "per", diff->whole.is_by_step ? "step" : "run");
    json_integer(json, object, "old_ns", llround(total->ns[DIFF_OLD]));
    json_integer(json, object, "new_ns", llround(total->ns[DIFF_NEW]));
    json_number(json, object, "change_percent", 100 * total->change);
    json_number(json, object, "noise_percent", 100 * total->noise);
    json_text(json, object, "verdict", verdict_key(total->verdict));
    json_flag(json, object, "regression", total->regression);
    json_flag(json, object, "undecided", total->undecided);
}

static void add_whole(struct json *json, const struct diff *diff) {
    const struct diff_whole *whole = &diff->whole;
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct json_node *object = json_object(json, json->root, side_keys[side]),
                         *runs = json_array(json, object, "runs");
        for (size_t run = 0; run < diff->options.run_count[side]; run++)
            json_text(json, runs, NULL, diff->options.paths[side][run]);
        json_integer(json, object, "total_ns", llround(diff->total_ns[side]));
        json_number(json, object, "steps", whole->steps[side]);
        json_number(json, object, "step_dispatches", whole->step_dispatches[side]);
        json_number(json, object, "score", whole->score[side]);
    }
    struct json_node *totals = json_array(json, json->root, "totals");
    for (enum diff_total_kind kind = 0; whole->has_totals && kind < DIFF_TOTAL_COUNT; kind++)
        add_total(json, totals, diff, kind);
    struct json_node *findings = json_array(json, json->root, "findings");
    ARRAY_EACH (finding, &whole->findings) {
        struct json_node *object = json_object(json, findings, NULL);
        json_text(json, object, "kind", report_kind_key(finding->kind));
        json_number(json, object, "old_points", finding->is_found[DIFF_OLD] ? finding->points[DIFF_OLD] : NAN);
        json_number(json, object, "new_points", finding->is_found[DIFF_NEW] ? finding->points[DIFF_NEW] : NAN);
    }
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
    add_whole(&json, diff);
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
