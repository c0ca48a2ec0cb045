#include "render/report_json.h"

#include <inttypes.h>

#include "base/text.h"
#include "capture/format/words.h"
#include "render/render.h"
#include "render/report_inspection.h"

#define SCHEMA_VERSION 1

/* Writes a field of a struct under its own name. */
#define INTEGER(object, facts, field) json_integer(json, object, #field, (facts)->field)
#define COUNT(object, facts, field) json_count(json, object, #field, (facts)->field)
#define NUMBER(object, facts, field) json_number(json, object, #field, (facts)->field)
#define TEXT(object, facts, field) json_text(json, object, #field, (facts)->field)
#define FLAG(object, facts, field) json_flag(json, object, #field, (facts)->field)

static void add_integer_if(struct json *json, struct json_node *object, const char *key, bool is_known, int64_t value) {
    if (is_known)
        json_integer(json, object, key, value);
    else
        json_text(json, object, key, NULL);
}

static void add_number_if(struct json *json, struct json_node *object, const char *key, bool is_known, double value) {
    if (is_known)
        json_number(json, object, key, value);
    else
        json_text(json, object, key, NULL);
}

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

static void add_split(struct json *json, struct json_node *parent, const struct report_split *split) {
    INTEGER(parent, split, window_ns);
    json_integer(json, parent, "overhead_ns", split->overhead_ns - split->paused_ns);
    INTEGER(parent, split, paused_ns);
    struct json_node *causes = json_object(json, parent, "causes");
    INTEGER(causes, split, useful_ns);
    for (enum report_kind kind = 0; kind < REPORT_MAX_KINDS; kind++)
        if (report_kind_is_costly(kind))
            json_integer(json, causes, report_kind_cause_key(kind), split->lost_ns[kind]);
    INTEGER(causes, split, stamps_ns);
    INTEGER(causes, split, unexplained_ns);
    INTEGER(causes, split, unobserved_ns);
}

static void add_unfinished(struct json *json, struct json_node *object, const struct report_unfinished *work) {
    static const char *const fates[] = {[TIMELINE_FATE_IN_FLIGHT] = "in_flight",
                                        [TIMELINE_FATE_ABANDONED] = "abandoned",
                                        [TIMELINE_FATE_DEVICE_LOST] = "device_lost"};
    TEXT(object, work->process, program);
    COUNT(object, work->process, pid);
    json_text(json, object, "fate", fates[work->fate]);
    COUNT(object, work, dispatches);
    COUNT(object, work, unnamed);
    if (work->oldest.submission) {
        struct json_node *oldest = json_object(json, object, "oldest");
        COUNT(oldest, &work->oldest, submission);
        COUNT(oldest, &work->oldest, family);
        COUNT(oldest, &work->oldest, index);
        INTEGER(oldest, &work->oldest, submit_ns);
        INTEGER(oldest, &work->oldest, waited_ns);
    } else {
        json_text(json, object, "oldest", NULL);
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
    if (sample->rate <= 1) {
        json_text(json, parent, "sample", NULL);
        return;
    }
    struct json_node *object = json_object(json, parent, "sample");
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

static void add_usage(struct json *json, struct json_node *object, const struct report_usage *usage) {
    INTEGER(object, usage, busy_ns);
    NUMBER(object, usage, busy_share);
    INTEGER(object, usage, total_ns);
    COUNT(object, usage, operations);
    COUNT(object, usage, dispatches);
    COUNT(object, usage, submissions);
    add_number_if(json, object, "bytes_per_s", usage->bytes_per_s > 0, usage->bytes_per_s);
}

static void add_queue(struct json *json, struct json_node *object, const struct report_queue *queue) {
    static const char *const verdicts[] = {"not_run", "inconclusive", "refused", "proved", "unsafe"};
    static const char *const end_stamps[] = {"unproved", "right", "late", "wrong", "unsafe"};
    const struct capture_check *check = &queue->facts.check;
    TEXT(object, queue, name);
    COUNT(object, queue->process, pid);
    COUNT(object, &queue->facts, family);
    COUNT(object, &queue->facts, index);
    COUNT(object, &queue->facts, valid_bits);
    json_text(json, object, "placement", timeline_placement_key(queue->facts.placement));
    add_usage(json, object, &queue->usage);
    struct json_node *item = json_object(json, object, "self_check");
    json_text(json, item, "verdict", verdicts[check->verdict]);
    json_text(json, item, "end_stamps", end_stamps[check->end_stamps]);
    FLAG(item, check, cached);
    FLAG(item, check, end_stamp_drains);
    COUNT(item, check, launch_floor_ns);
    COUNT(item, check, end_stamp_ns);
    COUNT(item, check, launch_stamp_ns);
    FLAG(item, check, stamps_priced);
    COUNT(item, check, buffer_flush_ns);
    FLAG(item, check, has_inside_features);
    json_text(json, item, "kernel_clock", CAPTURE_KERNEL_CLOCK_WORDS[check->kernel_clock].key);
    COUNT(item, check, copy_bytes_per_s);
    INTEGER(item, check, took_ns);
}

static void add_device(struct json *json, struct json_node *object, const struct report *report,
                       const struct report_device *device) {
    const struct capture_device *facts = &device->identity.facts;
    char uuid[2 * sizeof facts->uuid + 1];
    text_from_bytes(uuid, facts->uuid, sizeof facts->uuid);
    COUNT(object, device, index);
    TEXT(object, facts, name);
    TEXT(object, &device->identity, host);
    TEXT(object, facts, driver);
    json_text(json, object, "uuid", uuid);
    FLAG(object, facts, is_cpu);
    FLAG(object, &device->identity, is_own);
    COUNT(object, facts, subgroup_size);
    add_integer_if(json, object, "cores", facts->size.cores, facts->size.cores);
    add_integer_if(json, object, "core_subgroups", facts->size.core_subgroups, facts->size.core_subgroups);
    FLAG(object, &device->identity, calibrated);
    INTEGER(object, &device->identity, clock_error_ns);
    add_number_if(json, object, "score", device->scored, device->score);
    add_integer_if(json, object, "start_ns", device->split.window_ns, device->start_ns - report->origin_ns);
    add_split(json, object, &device->split);
    add_usage(json, object, &device->usage);
    report_json_add_roofs(json, object, device->identity.roofs);
    struct json_node *queues = json_array(json, object, "queues");
    ARRAY_EACH (queue, &device->queues)
        add_queue(json, json_object(json, queues, NULL), queue);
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
    if (!steps->count) {
        json_text(json, parent, "steps", NULL);
        return;
    }
    struct json_node *object = json_object(json, parent, "steps");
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
    ARRAY_EACH (stretch, &report->recorded) {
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
    add_split(json, object, &report->split);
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
    struct json_node *tasks = json_array(json, object, "tasks");
    ARRAY_EACH (task, &report->tasks)
        add_task(json, json_object(json, tasks, NULL), task);
    struct json_node *devices = json_array(json, object, "devices");
    ARRAY_EACH (device, &report->devices)
        add_device(json, json_object(json, devices, NULL), report, device);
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
