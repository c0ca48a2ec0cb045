/* VklapPerformanceAnalysisReport: the report model, as programs that link libvklap see it. */
#include <errno.h>
#include <vklap/vklap.h>

#include "api/inspection.h"
#include "api/snapshot.h"
#include "base/pool.h"
#include "render/render.h"

_Static_assert((int)VKLAP_PRIORITY_CRITICAL == (int)REPORT_CRITICAL, "the priorities are the same");

struct public_report {
    VklapPerformanceAnalysisReport view;
    const struct report *model;
    struct pool pool;
};

static const struct report *model_of(const VklapPerformanceAnalysisReport *report) {
    return ((const struct public_report *)report)->model;
}

static VklapUtilization view_usage(const struct report_usage *usage) {
    return (VklapUtilization){.busy_ns = usage->busy_ns,
                              .busy_share = usage->busy_share,
                              .total_ns = usage->total_ns,
                              .operations = usage->operations,
                              .bytes_per_s = usage->bytes_per_s};
}

static VklapUtilizationAnalysis view_devices(const struct report *model, struct pool *pool) {
    VklapDeviceUtilization *devices = pool_zeroed(pool, model->devices.count, sizeof *devices);
    size_t count = 0;
    ARRAY_EACH (device, &model->devices) {
        VklapQueueUtilization *queues = pool_zeroed(pool, device->queues.count, sizeof *queues);
        if (!devices || !queues || !device->is_judged)
            continue;
        for (size_t i = 0; i < device->queues.count; i++) {
            const struct report_queue *queue = &device->queues.items[i];
            queues[i] = (VklapQueueUtilization){queue->name, queue->process->pid, view_usage(&queue->usage)};
        }
        devices[count++] = (VklapDeviceUtilization){.name = device->identity.facts.name,
                                                    .host = device->identity.host,
                                                    .window_ns = device->split.window_ns,
                                                    .utilization = view_usage(&device->usage),
                                                    .queues = queues,
                                                    .queue_count = device->queues.count};
    }
    return (VklapUtilizationAnalysis){devices, count, model->split.window_ns};
}

static VklapBottleneckAnalysis view_findings(const struct report *model, struct pool *pool) {
    const size_t count = model->findings.count;
    VklapFinding *findings = pool_zeroed(pool, count, sizeof *findings);
    VklapRecommendation *recommendations = pool_zeroed(pool, count, sizeof *recommendations);
    for (size_t i = 0; findings && recommendations && i < count; i++) {
        const struct report_finding *finding = &model->findings.items[i];
        const char **subjects = pool_zeroed(pool, finding->subjects.count, sizeof *subjects);
        for (size_t place = 0; subjects && place < finding->subjects.count; place++)
            subjects[place] = finding->subjects.items[place].name;
        findings[i] = (VklapFinding){.kind = report_kind_key(finding->kind),
                                     .priority = (VklapPriority)finding->priority,
                                     .lost_ns = finding->lost_ns,
                                     .points = finding->points,
                                     .is_estimate = finding->is_estimate,
                                     .title = finding->title,
                                     .evidence = finding->evidence,
                                     .subjects = subjects,
                                     .subject_count = finding->subjects.count};
        recommendations[i] =
            (VklapRecommendation){findings[i].kind, findings[i].priority, finding->action, findings[i].lost_ns};
    }
    return (VklapBottleneckAnalysis){findings, count, recommendations, count};
}

static const VklapKernelTimes *const *view_kernels(const struct report *model, struct pool *pool) {
    VklapKernelTimes *kernels = pool_zeroed(pool, model->kernels.count, sizeof *kernels);
    const VklapKernelTimes **list = pool_zeroed(pool, model->kernels.count, sizeof *list);
    for (size_t i = 0; kernels && list && i < model->kernels.count; i++) {
        const struct report_row *row = &model->kernels.items[i];
        kernels[i] = (VklapKernelTimes){row->name,
                                        row->count,
                                        row->total_ns,
                                        row->shared_ns,
                                        row->running_ns,
                                        row->running_count,
                                        view_compiler(row->compiler, pool),
                                        view_inspection(row->inspection, pool),
                                        row->outside_count,
                                        row->error_ns,
                                        !row->has_no_time};
        list[i] = &kernels[i];
    }
    return list;
}

static const VklapSessionTimes *const *view_sessions(const struct report *model, struct pool *pool) {
    const VklapSessionTimes **list = pool_zeroed(pool, model->sessions.count, sizeof *list);
    for (size_t i = 0; list && i < model->sessions.count; i++) {
        const struct report_row *row = &model->sessions.items[i];
        const VklapSessionTimes times = {row->name, row->count, row->total_ns, max_of(row->self_ns, 0),
                                         row->self_ns != REPORT_NO_TIME};
        list[i] = pool_copy(pool, &times, sizeof times);
    }
    return list;
}

static const VklapFindingDetails *const *view_details(const struct report *model, struct pool *pool) {
    const VklapFindingDetails **list = pool_zeroed(pool, model->findings.count, sizeof *list);
    for (size_t i = 0; list && i < model->findings.count; i++) {
        const struct report_finding *finding = &model->findings.items[i];
        VklapHostActivity *meanwhile = pool_zeroed(pool, finding->meanwhile.count, sizeof *meanwhile);
        for (size_t place = 0; meanwhile && place < finding->meanwhile.count; place++) {
            const struct report_filler *filler = &finding->meanwhile.items[place];
            meanwhile[place] = (VklapHostActivity){filler->name, filler->is_session, filler->count, filler->ns};
        }
        const VklapFindingDetails details = {finding->recurring_ns,     finding->warm_up_ns, finding->rare_ns,
                                             finding->lost_per_step_ns, meanwhile,           finding->meanwhile.count};
        list[i] = pool_copy(pool, &details, sizeof details);
    }
    return list;
}

static const VklapStretch *const *view_stretches(const struct report *model, struct pool *pool) {
    const VklapStretch **list = pool_zeroed(pool, model->stretches.count, sizeof *list);
    for (size_t i = 0; list && i < model->stretches.count; i++) {
        const struct report_stretch *stretch = &model->stretches.items[i];
        const VklapStretch view = {.number = stretch->number,
                                   .start_ns = stretch->start_ns - model->origin_ns,
                                   .end_ns = stretch->end_ns == INT64_MAX ? 0 : stretch->end_ns - model->origin_ns,
                                   .window_ns = stretch->window_ns,
                                   .dispatches = stretch->dispatches,
                                   .busy_share = stretch->busy_share,
                                   .score = stretch->score,
                                   .has_score = stretch->scored};
        list[i] = pool_copy(pool, &view, sizeof view);
    }
    return list;
}

static const VklapRoofs *const *view_all_roofs(const struct report *model, struct pool *pool) {
    const VklapRoofs **list = pool_zeroed(pool, model->devices.count, sizeof *list);
    size_t count = 0;
    ARRAY_EACH (device, &model->devices)
        if (list && device->is_judged)
            list[count++] = view_roofs(device->identity.roofs, pool);
    return list;
}

/* Takes over `model`, which may be NULL. */
static VklapPerformanceAnalysisReport *view(const struct report *model) {
    struct public_report *report = model ? calloc(1, sizeof *report) : NULL;
    if (!report) {
        report_release(model);
        return NULL;
    }
    report->model = model;
    report->view.utilization_analysis = view_devices(model, &report->pool);
    report->view.bottleneck_analysis = view_findings(model, &report->pool);
    report->view.timestamp_ns = model->made_ns;
    report->view.no_score_reason = model->no_score_reason;
    report->view.instrument = report_instrument_key(model->instrument);
    report->view.kernels = view_kernels(model, &report->pool);
    report->view.kernel_count = model->kernels.count;
    report->view.sessions = view_sessions(model, &report->pool);
    report->view.session_count = model->sessions.count;
    report->view.finding_details = view_details(model, &report->pool);
    report->view.stretches = view_stretches(model, &report->pool);
    report->view.stretch_count = model->stretches.count;
    report->view.inspected_share = model->is_inspected ? model->inspected_share : NAN;
    report->view.roofs = view_all_roofs(model, &report->pool);
    if (!report->pool.failed)
        return &report->view;
    vklap_report_free(&report->view);
    errno = ENOMEM;
    return NULL;
}

static struct timeline_options filters_of(const VklapReportOptions *options) {
    if (!options)
        return (struct timeline_options){0};
    return (struct timeline_options){.from_ns = options->from_ns < INT64_MAX ? (int64_t)options->from_ns : INT64_MAX,
                                     .to_ns = options->to_ns < INT64_MAX ? (int64_t)options->to_ns : 0,
                                     .kernel_filter = options->kernel_filter,
                                     .label_filter = options->label_filter};
}

/* Closes `timeline`, which may be NULL. */
static VklapPerformanceAnalysisReport *build(struct timeline *timeline, const VklapReportOptions *options) {
    struct report_options wanted = {0};
    const struct report *model = NULL;
    if (options && options->allow && !report_parse_kinds(options->allow, &wanted.allowed))
        errno = EINVAL;
    else if (timeline)
        model = report_build(timeline, &wanted);
    const int error = model ? ENODATA : errno;
    timeline_close(timeline);
    if (model && model->processes.count)
        return view(model);
    report_release(model);
    errno = error;
    return NULL;
}

VklapPerformanceAnalysisReport *vklap_report_from_folder(const char *folder, const VklapReportOptions *options) {
    const struct timeline_options filters = filters_of(options);
    errno = EINVAL;
    return folder ? build(timeline_open(folder, &filters), options) : NULL;
}

VklapPerformanceAnalysisReport *vklap_report_from_profiler(VklapProfiler *profiler, const VklapReportOptions *options) {
    const struct timeline_options filters = filters_of(options);
    size_t size_bytes;
    errno = EINVAL;
    void *bytes = profiler ? profile_snapshot(profiler, &size_bytes) : NULL;
    VklapPerformanceAnalysisReport *report =
        bytes ? build(timeline_open_memory(bytes, size_bytes, &filters), options) : NULL;
    free(bytes);
    return report;
}

VklapPerformanceAnalysisReport *vklap_report_clone(const VklapPerformanceAnalysisReport *report) {
    return report ? view(report_retain(model_of(report))) : NULL;
}

void vklap_report_free(VklapPerformanceAnalysisReport *report) {
    struct public_report *owned = (struct public_report *)report;
    if (!owned)
        return;
    report_release(owned->model);
    pool_free(&owned->pool);
    free(owned);
}

double vklap_report_overall_performance_score(const VklapPerformanceAnalysisReport *report) {
    return report ? model_of(report)->score : 0;
}

VklapPerformanceSummary vklap_report_get_summary(const VklapPerformanceAnalysisReport *report) {
    if (!report)
        return (VklapPerformanceSummary){0};
    VklapPerformanceSummary summary = {.score = model_of(report)->score,
                                       .has_score = !report->no_score_reason,
                                       .device_count = report->utilization_analysis.device_count,
                                       .window_ns = report->utilization_analysis.window_ns};
    ARRAY_EACH (finding, &model_of(report)->findings) {
        summary.active_bottlenecks += finding->lost_ns > 0;
        summary.high_priority_recommendations += finding->priority >= REPORT_HIGH;
    }
    return summary;
}

static size_t render_into(const VklapPerformanceAnalysisReport *report, render_function *render, char *text,
                          size_t text_bytes) {
    char *whole = NULL;
    size_t bytes = 0;
    FILE *out = report ? open_memstream(&whole, &bytes) : NULL;
    const bool rendered =
        out && render(out, &(struct render_input){.report = model_of(report), .options = {.verbose = true}});
    if (!out || fclose(out) != 0 || !rendered)
        bytes = 0;
    if (text)
        snprintf(text, text_bytes, "%s", bytes ? whole : "");
    free(whole);
    return bytes;
}

size_t vklap_report_debug_text(const VklapPerformanceAnalysisReport *report, char *text, size_t text_bytes) {
    return render_into(report, render_text, text, text_bytes);
}

size_t vklap_report_to_json(const VklapPerformanceAnalysisReport *report, char *text, size_t text_bytes) {
    return render_into(report, render_json, text, text_bytes);
}
