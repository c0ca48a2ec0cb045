/* Hands each event of the timeline to everything that keeps figures. */
#include "report/builder.h"

#include <errno.h>

#include "report/findings/findings.h"
#include "report/sample/scaling.h"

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
    ARRAY_FREE(&builder->fallbacks.kernels);
    ledger_free(&builder->ledger);
    times_free(&builder->times);
    steps_free(&builder->steps);
    pause_books_free(&builder->pauses);
    graph_free(builder->graph);
    ARRAY_FREE(&builder->tasks);
    free(builder);
}

__attribute__((flatten)) static bool on_submission(void *context, const struct timeline_submission *submission) {
    struct report_builder *builder = context;
    builder->submission_count++;
    builder->incomplete_count += submission->incomplete;
    if (builder->ledger.run->pauses.count &&
        pause_books_begins_stretch(&builder->pauses, builder->ledger.run, submission))
        graph_resume(builder->graph, submission);
    return ledger_add_submission(&builder->ledger, submission) &&
           (builder->tap || graph_add_submission(builder->graph, submission));
}

/* Steps are measured from a submission's first lap, once the gap before it is in the accounts. */
static inline bool approach(struct report_builder *builder, struct ledger_entry *entry) {
    const struct timeline_submission *submission = entry->laps->submission;
    if (builder->ledger.run->pauses.count && !pause_books_approach(&builder->pauses, &builder->ledger, entry->laps))
        return false;
    return ledger_approach(&builder->ledger, entry) && (!submission || entry->laps->start_ns != submission->start_ns ||
                                                        steps_add(&builder->steps, submission, &builder->ledger));
}

static inline bool enter(struct report_builder *builder, struct ledger_entry *entry) {
    return ledger_add_laps(&builder->ledger, entry) && (!entry->is_watched || findings_watch(entry)) &&
           (!builder->ledger.run->is_inspected || times_add(&builder->times, entry)) &&
           fallbacks_add(&builder->fallbacks, entry);
}

static bool account(struct report_builder *builder, const struct timeline_lap *laps, size_t count,
                    const uint32_t *rows) {
    struct ledger_entry entry; /* the ledger sets the rest, so zeroing it would only slow each lone lap */
    entry.laps = laps;
    entry.count = count;
    entry.rows = rows;
    return approach(builder, &entry) && enter(builder, &entry);
}

static bool pass_on(struct report_builder *builder, const struct timeline_lap *laps, size_t count,
                    const uint32_t *rows) {
    return builder->tap ? builder->tap(builder->tap_context, laps, count)
                        : graph_add_laps(builder->graph, laps, count, rows);
}

/* A lap outside the sample is only counted, and fills its time. One in it also stands for those. */
static __attribute__((noinline)) bool take_sampled(struct report_builder *builder, const struct timeline_lap *lap,
                                                   bool is_excluded) {
    uint32_t row;
    struct ledger_entry entry = {.laps = lap, .count = 1, .rows = &row};
    if ((builder->options.grouping != REPORT_BY_KERNEL &&
         !table_add_sampled(&builder->groups, lap, is_excluded, &row)) ||
        !table_add_sampled(&builder->kernels, lap, is_excluded, &row) || !approach(builder, &entry))
        return false;
    if (lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE)
        return ledger_add_laps(&builder->ledger, &entry) &&
               (is_excluded || pass_on(builder, lap, 1, &builder->kernels.outside_row));
    const struct ledger_totals before = entry.device->now;
    return enter(builder, &entry) && scaling_keep_losses(&builder->kernels.strata, &before, &entry) &&
           (is_excluded || pass_on(builder, lap, 1, &row));
}

static inline bool take_laps(struct report_builder *builder, const struct timeline_lap *laps, size_t count) {
    const uint32_t flags = laps[0].flags;
    builder->lap_count += laps[0].submission ? count : 0;
    if ((flags & (CAPTURE_LAP_UNCERTAIN | TIMELINE_LAP_OVERLAPPED)) && !(flags & CAPTURE_LAP_OUTSIDE_SAMPLE)) {
        builder->uncertain_ns += flags & CAPTURE_LAP_UNCERTAIN ? laps[0].duration_ns : 0;
        builder->overlapped_count += (flags & TIMELINE_LAP_OVERLAPPED) != 0;
        builder->overlapped_ns += flags & TIMELINE_LAP_OVERLAPPED ? laps[0].duration_ns : 0;
    }
    if (flags & CAPTURE_LAP_SAMPLING)
        return take_sampled(builder, laps, false);
    uint32_t rows[TIMELINE_MAX_BATCH];
    return (builder->options.grouping == REPORT_BY_KERNEL || table_add(&builder->groups, laps, count, rows)) &&
           table_add(&builder->kernels, laps, count, rows) && account(builder, laps, count, rows) &&
           pass_on(builder, laps, count, rows);
}

/* A program that waits for each dispatch has only lone laps. They get a copy of the whole path with no loops in it. */
__attribute__((flatten, noinline)) static bool take_lone_lap(struct report_builder *builder,
                                                             const struct timeline_lap *lap) {
    return take_laps(builder, lap, 1);
}

static bool on_laps(void *context, const struct timeline_lap *laps, size_t count) {
    return count == 1 ? take_lone_lap(context, laps) : take_laps(context, laps, count);
}

static bool on_excluded_lap(void *context, const struct timeline_lap *lap) {
    if (lap->flags & CAPTURE_LAP_SAMPLING)
        return take_sampled(context, lap, true);
    return account(context, lap, 1, &(uint32_t){REPORT_NO_INDEX});
}

__attribute__((flatten)) static bool on_task(void *context, const struct timeline_task *task) {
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
    return ledger_add_task(&builder->ledger, task) && (builder->tap || graph_add_task(builder->graph, task));
}

static bool on_compile(void *context, const struct timeline_compile *compile) {
    struct report_builder *builder = context;
    return ledger_add_compile(&builder->ledger, compile);
}

static bool on_activity(void *context, const struct timeline_activity *activity) {
    struct report_builder *builder = context;
    return ledger_add_activity(&builder->ledger, activity);
}

static bool on_overhead(void *context, const struct timeline_overhead *overhead) {
    struct report_builder *builder = context;
    return ledger_add_overhead(&builder->ledger, overhead);
}

static struct timeline_visitor visitor_of(struct report_builder *builder) {
    return (struct timeline_visitor){.context = builder,
                                     .submission = on_submission,
                                     .laps = on_laps,
                                     .excluded_lap = on_excluded_lap,
                                     .task = on_task,
                                     .compile = on_compile,
                                     .activity = on_activity,
                                     .overhead = on_overhead};
}

bool report_builder_update(struct report_builder *builder) {
    const struct timeline_visitor visitor = visitor_of(builder);
    return timeline_advance(builder->timeline, &visitor);
}

/* Which push constants are counters shows only once all of them have been seen. */
static bool read_by_shape(struct report_builder *builder) {
    const struct timeline_visitor visitor = visitor_of(builder);
    return timeline_advance(builder->timeline, &(struct timeline_visitor){0}) &&
           table_find_counters(&builder->groups, timeline_run(builder->timeline)) &&
           timeline_replay(builder->timeline, &visitor);
}

static const struct report *finish(struct report_builder *builder, bool was_read) {
    const struct report *report = was_read ? report_builder_snapshot(builder) : NULL;
    const int error = errno;
    report_builder_free(builder);
    errno = error;
    return report;
}

const struct report *report_build(struct timeline *timeline, const struct report_options *options) {
    struct report_builder *builder = report_builder_new(timeline, options);
    return finish(builder,
                  builder && (options->grouping == REPORT_BY_SHAPE ? read_by_shape : report_builder_update)(builder));
}

const struct report *report_build_tapped(struct timeline *timeline, report_tap *tap, void *context) {
    struct report_builder *builder = report_builder_new(timeline, &(struct report_options){0});
    if (!builder)
        return NULL;
    builder->tap = tap;
    builder->tap_context = context;
    builder->steps.keeps_bins = true;
    return finish(builder, report_builder_update(builder));
}
