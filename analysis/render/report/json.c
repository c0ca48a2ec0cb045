#include "render/report/json.h"

#include "capture/format/words.h"
#include "render/render.h"
#include "render/report/fields.h"

#define SCHEMA_VERSION 1

static void add_unfinished(struct json *json, struct json_node *object, const struct report_unfinished *work) {
    static const char *const fates[] = {[TIMELINE_FATE_IN_FLIGHT] = "in_flight",
                                        [TIMELINE_FATE_ABANDONED] = "abandoned",
                                        [TIMELINE_FATE_DEVICE_LOST] = "device_lost"};
    TEXT(object, work->process, program);
    COUNT(object, work->process, pid);
    json_text(json, object, "fate", fates[work->fate]);
    COUNT(object, work, dispatches);
    COUNT(object, work, unnamed);
    struct json_node *oldest = add_object_if(json, object, "oldest", work->oldest.submission);
    if (oldest) {
        COUNT(oldest, &work->oldest, submission);
        COUNT(oldest, &work->oldest, family);
        COUNT(oldest, &work->oldest, index);
        INTEGER(oldest, &work->oldest, submit_ns);
        INTEGER(oldest, &work->oldest, waited_ns);
    }
    struct json_node *kernels = json_array(json, object, "kernels");
    ARRAY_EACH (calls, &work->kernels) {
        struct json_node *item = json_object(json, kernels, NULL);
        TEXT(item, calls, name);
        COUNT(item, calls, count);
        FLAG(item, calls, is_in_oldest);
    }
}

static void add_counts(struct json *json, struct json_node *parent, const struct report *report) {
    struct json_node *object = json_object(json, parent, "dispatches");
    COUNT(object, &report->counts, timed);
    COUNT(object, report, untimed);
    COUNT(object, report, dropped);
    COUNT(object, report, excluded);
    struct json_node *reasons = json_object(json, parent, "miss_reasons");
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        if (report->counts.missed[reason])
            json_count(json, reasons, capture_miss_key(reason), report->counts.missed[reason]);
    struct json_node *unfinished = json_array(json, parent, "unfinished");
    ARRAY_EACH (work, &report->unfinished)
        add_unfinished(json, json_object(json, unfinished, NULL), work);
}

static void add_sample(struct json *json, struct json_node *parent, const struct report_sample *sample) {
    struct json_node *object = add_object_if(json, parent, "sample", sample->rate > 1);
    if (!object)
        return;
    COUNT(object, sample, rate);
    COUNT(object, sample, buffer_count);
    COUNT(object, sample, outside_dispatches);
    INTEGER(object, sample, outside_ns);
    INTEGER(object, sample, unmet_ns);
    add_number_if(json, object, "least_score", sample->has_score_range, sample->least_score);
    add_number_if(json, object, "most_score", sample->has_score_range, sample->most_score);
}

static void add_finding(struct json *json, struct json_node *object, const struct report *report,
                        const struct report_finding *finding) {
    json_text(json, object, "kind", report_kind_key(finding->kind));
    json_text(json, object, "priority", report_priority_key(finding->priority));
    INTEGER(object, finding, lost_ns);
    NUMBER(object, finding, points);
    add_integer_if(json, object, "lost_per_step_ns", report->steps.count, finding->lost_per_step_ns);
    FLAG(object, finding, recurs);
    INTEGER(object, finding, recurring_ns);
    INTEGER(object, finding, warm_up_ns);
    INTEGER(object, finding, rare_ns);
    COUNT(object, finding, rare_count);
    FLAG(object, finding, is_estimate);
    COUNT(object, finding, count);
    TEXT(object, finding, title);
    TEXT(object, finding, evidence);
    TEXT(object, finding, action);
    struct json_node *subjects = json_array(json, object, "subjects");
    ARRAY_EACH (subject, &finding->subjects) {
        struct json_node *item = json_object(json, subjects, NULL);
        TEXT(item, subject, name);
        TEXT(item, subject, next);
        TEXT(item, subject, type);
        COUNT(item, subject, count);
        json_integer(json, item, "time_ns", subject->ns);
        report_json_add_place(json, item, subject->fault);
    }
    struct json_node *examples = json_array(json, object, "examples");
    ARRAY_EACH (span, &finding->examples) {
        struct json_node *item = json_object(json, examples, NULL);
        json_integer(json, item, "start_ns", span->start_ns - report->origin_ns);
        INTEGER(item, span, duration_ns);
        add_integer_if(json, item, "device", span->device != REPORT_NO_INDEX, span->device);
        json_text(json, item, "meanwhile", span->filler ? finding->meanwhile.items[span->filler - 1].name : NULL);
    }
    struct json_node *meanwhile = json_array(json, object, "meanwhile");
    ARRAY_EACH (filler, &finding->meanwhile) {
        struct json_node *item = json_object(json, meanwhile, NULL);
        TEXT(item, filler, name);
        json_text(json, item, "type", filler->is_session ? "session" : "calls");
        COUNT(item, filler, count);
        json_integer(json, item, "time_ns", filler->ns);
    }
}

static void add_task(struct json *json, struct json_node *object, const struct report_task *task) {
    TEXT(object, task, name);
    COUNT(object, task, poll_count);
    COUNT(object, task, yield_count);
    COUNT(object, task, total_poll_ns);
    COUNT(object, task, total_poll_cycles);
    COUNT(object, task, count);
    COUNT(object, task, ready_count);
    INTEGER(object, task, elapsed_ns);
    FLAG(object, task, is_own);
}

static void add_process(struct json *json, struct json_node *object, const struct timeline_process *process) {
    TEXT(object, process, program);
    COUNT(object, process, pid);
    TEXT(object, process, host);
    FLAG(object, process, has_layer);
    FLAG(object, process, running);
    TEXT(object, process, kernel_filter);
    COUNT(object, &process->counts, timed);
}

static void add_steps(struct json *json, struct json_node *parent, const struct report *report) {
    const struct report_steps *steps = &report->steps;
    struct json_node *object = add_object_if(json, parent, "steps", steps->count);
    if (!object)
        return;
    COUNT(object, steps, count);
    COUNT(object, steps, dispatches);
    COUNT(object, steps, submissions);
    INTEGER(object, steps, startup_ns);
    json_integer(json, object, "start_ns", steps->start_ns - report->origin_ns);
    json_integer(json, object, "end_ns", steps->end_ns - report->origin_ns);
    INTEGER(object, steps, mean_ns);
    INTEGER(object, steps, median_ns);
    INTEGER(object, steps, p95_ns);
    add_number_if(json, object, "score", !report->no_score_reason, steps->score);
}

static void add_graph(struct json *json, struct json_node *parent, const struct report_graph *graph) {
    static const char *const node_types[] = {"submission", "group", "task"};
    struct json_node *path = json_object(json, parent, "critical_path");
    json_integer(json, path, "total_ns", graph->critical_ns);
    INTEGER(path, graph, device_ns);
    INTEGER(path, graph, host_ns);
    INTEGER(path, graph, launch_ns);
    INTEGER(path, graph, wake_ns);
    struct json_node *object = json_object(json, parent, "graph");
    struct json_node *nodes = json_array(json, object, "nodes"), *edges = json_array(json, object, "edges");
    ARRAY_EACH (node, &graph->nodes) {
        struct json_node *item = json_object(json, nodes, NULL);
        json_text(json, item, "type", node_types[node->type]);
        TEXT(item, node, name);
        COUNT(item, node, count);
        INTEGER(item, node, total_ns);
        INTEGER(item, node, critical_ns);
        COUNT(item, node, poll_count);
        COUNT(item, node, yield_count);
    }
    ARRAY_EACH (edge, &graph->edges) {
        struct json_node *item = json_object(json, edges, NULL);
        json_text(json, item, "type", report_edge_key(edge->type));
        COUNT(item, edge, from);
        COUNT(item, edge, to);
        COUNT(item, edge, count);
        FLAG(item, edge, critical);
    }
}

static void add_stretches(struct json *json, struct json_node *parent, const struct report *report) {
    json_flag(json, parent, "paused", report->is_paused);
    COUNT(parent, report, stretch_count);
    struct json_node *stretches = json_array(json, parent, "stretches");
    ARRAY_EACH (stretch, &report->stretches) {
        struct json_node *object = json_object(json, stretches, NULL);
        const bool is_stopped = stretch->end_ns != INT64_MAX;
        COUNT(object, stretch, number);
        json_integer(json, object, "start_ns", stretch->start_ns - report->origin_ns);
        add_integer_if(json, object, "end_ns", is_stopped, is_stopped ? stretch->end_ns - report->origin_ns : 0);
        INTEGER(object, stretch, window_ns);
        NUMBER(object, stretch, busy_share);
        COUNT(object, stretch, dispatches);
        add_number_if(json, object, "score", stretch->scored, stretch->score);
    }
}

static void add_overview(struct json *json, struct json_node *object, const struct report *report) {
    json_integer(json, object, "schema", SCHEMA_VERSION);
    add_number_if(json, object, "score", !report->no_score_reason, report->score);
    TEXT(object, report, no_score_reason);
    TEXT(object, report, inspect_command);
    json_text(json, object, "empty", report->empty_key);
    TEXT(object, report, empty_reason);
    json_text(json, object, "vklap_version", VKLAP_VERSION);
    TEXT(object, report, mode);
    json_text(json, object, "instrument", report_instrument_key(report->instrument));
    TEXT(object, report, placement);
    INTEGER(object, report, origin_ns);
    add_counts(json, object, report);
    add_sample(json, object, &report->sample);
    report_json_add_split(json, object, &report->split);
    COUNT(object, report, lap_count);
    COUNT(object, report, submission_count);
    INTEGER(object, report, grouped_ns);
    INTEGER(object, report, mixed_ns);
    INTEGER(object, report, stamps_ns);
    INTEGER(object, report, stopped_ns);
    struct json_node *hidden = json_array(json, object, "hidden_findings");
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (report->hidden_kinds >> kind & 1)
            json_text(json, hidden, NULL, report_kind_key(kind));
    add_number_if(json, object, "inspected_share", report->is_inspected, report->inspected_share);
    json_number(json, object, "percentile_error", DISTRIBUTION_ERROR);
    json_count(json, object, "exact_samples", DISTRIBUTION_EXACT_SAMPLES);
}

void report_json_add(struct json *json, struct json_node *object, const struct report *report, size_t top) {
    add_overview(json, object, report);
    struct json_node *findings = json_array(json, object, "findings");
    ARRAY_EACH (finding, &report->findings)
        add_finding(json, json_object(json, findings, NULL), report, finding);
    report_json_add_tables(json, object, report, top);
    struct json_node *tasks = json_array(json, object, "tasks");
    ARRAY_EACH (task, &report->tasks)
        add_task(json, json_object(json, tasks, NULL), task);
    report_json_add_devices(json, object, report);
    struct json_node *processes = json_array(json, object, "processes");
    ARRAY_EACH (process, &report->processes)
        add_process(json, json_object(json, processes, NULL), process);
    add_steps(json, object, report);
    add_stretches(json, object, report);
    add_graph(json, object, &report->graph);
    struct json_node *notes = json_array(json, object, "notes");
    ARRAY_EACH (note, &report->notes) {
        struct json_node *item = json_object(json, notes, NULL);
        TEXT(item, note, key);
        TEXT(item, note, text);
        FLAG(item, note, is_warning);
    }
}

bool render_json(FILE *out, const struct render_input *input) {
    struct json json = json_begin();
    report_json_add(&json, json.root, input->report, input->options.top ? input->options.top : SIZE_MAX);
    return json_finish(&json, out);
}
