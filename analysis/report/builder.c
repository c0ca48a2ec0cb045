/* Hands each event of the timeline to everything that keeps figures. */
#include "report/builder.h"

#include <errno.h>

struct report_builder *report_builder_new(struct timeline *timeline, const struct report_options *options) {
    struct report_builder *builder = calloc(1, sizeof *builder);
    if (!builder)
        return NULL;
    builder->timeline = timeline;
    builder->options = *options;
    builder->groups.grouping = options->grouping;
    builder->ledger.run = timeline_run(timeline);
    builder->graph = graph_new(timeline_run(timeline));
    if (builder->graph)
        return builder;
    report_builder_free(builder);
    return NULL;
}

void report_builder_free(struct report_builder *builder) {
    if (!builder)
        return;
    table_free(&builder->kernels);
    table_free(&builder->groups);
    ledger_free(&builder->ledger);
    steps_free(&builder->steps);
    graph_free(builder->graph);
    ARRAY_FREE(&builder->tasks);
    free(builder);
}

#define PASS_ON(builder, event, facts)                                                                                 \
    (!(builder)->also->event || (builder)->also->event((builder)->also->context, facts))

static bool on_submission(void *context, const struct timeline_submission *submission) {
    struct report_builder *builder = context;
    builder->submission_count++;
    return ledger_add_submission(&builder->ledger, submission) && graph_add_submission(builder->graph, submission) &&
           PASS_ON(builder, submission, submission);
}

static inline bool account(struct report_builder *builder, const struct timeline_lap *lap, uint32_t row) {
    const bool is_first = lap->submission && lap->start_ns == lap->submission->start_ns;
    return ledger_add_lap(&builder->ledger, lap, row) &&
           (!is_first || steps_add(&builder->steps, lap->submission, &builder->ledger));
}

static bool on_lap(void *context, const struct timeline_lap *lap) {
    struct report_builder *builder = context;
    builder->lap_count += lap->submission != NULL;
    builder->uncertain_count += (lap->flags & CAPTURE_LAP_UNCERTAIN) != 0;
    if (lap->flags & TIMELINE_LAP_OVERLAPPED) {
        builder->overlapped_count++;
        builder->overlapped_ns += lap->duration_ns;
    }
    uint32_t row, group;
    return table_add(&builder->kernels, lap, &row) &&
           (builder->options.grouping == REPORT_BY_KERNEL || table_add(&builder->groups, lap, &group)) &&
           account(builder, lap, row) && graph_add_lap(builder->graph, lap, row) && PASS_ON(builder, lap, lap);
}

static bool on_excluded_lap(void *context, const struct timeline_lap *lap) {
    struct report_builder *builder = context;
    return account(builder, lap, REPORT_NO_INDEX) && PASS_ON(builder, excluded_lap, lap);
}

static bool on_task(void *context, const struct timeline_task *task) {
    struct report_builder *builder = context;
    if (!ARRAY_REACH(&builder->tasks, task->name->index))
        return false;
    const struct capture_task *facts = &task->facts;
    struct report_task *row = &builder->tasks.items[task->name->index];
    row->name = task->name->path;
    row->is_own |= task->device && task->device->is_own;
    row->count++;
    row->ready_count += (facts->flags & CAPTURE_TASK_READY) != 0;
    row->poll_count += facts->poll_count;
    row->yield_count += facts->yield_count;
    row->total_poll_ns += facts->total_poll_ns;
    row->total_poll_cycles += facts->total_poll_cycles;
    row->elapsed_ns +=
        up_to(max_of(facts->end_ns - facts->start_ns, (int64_t)facts->total_poll_ns), CAPTURE_MAX_DURATION_NS);
    return ledger_add_task(&builder->ledger, task) && graph_add_task(builder->graph, task) &&
           PASS_ON(builder, task, task);
}

static bool on_compile(void *context, const struct timeline_compile *compile) {
    struct report_builder *builder = context;
    return ledger_add_compile(&builder->ledger, compile) && PASS_ON(builder, compile, compile);
}

bool report_builder_update(struct report_builder *builder, const struct timeline_visitor *also) {
    static const struct timeline_visitor nobody;
    builder->also = also ? also : &nobody;
    return timeline_advance(builder->timeline, &(struct timeline_visitor){.context = builder,
                                                                          .submission = on_submission,
                                                                          .lap = on_lap,
                                                                          .excluded_lap = on_excluded_lap,
                                                                          .task = on_task,
                                                                          .compile = on_compile});
}

const struct report *report_build(struct timeline *timeline, const struct report_options *options) {
    struct report_builder *builder = report_builder_new(timeline, options);
    const struct report *report =
        builder && report_builder_update(builder, NULL) ? report_builder_snapshot(builder) : NULL;
    const int error = errno;
    report_builder_free(builder);
    errno = error;
    return report;
}
