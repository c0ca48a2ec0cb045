/* Makes a report of what the builder has gathered, and frees it. */
#include <errno.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "capture/format/words.h"
#include "report/builder.h"
#include "report/findings/findings.h"
#include "report/findings/settle.h"
#include "report/inspection/inspection.h"
#include "report/notes/unfinished.h"
#include "report/pause/stretches.h"
#include "report/rows/rolled_over.h"

struct owned_report {
    struct report report;
    struct pool pool;
    atomic_size_t extra_owners;
};

static void add_processes(struct draft *draft) {
    struct report *report = draft->report;
    uint64_t *const by_class[] = {[CAPTURE_UNTIMED] = &report->untimed,
                                  [CAPTURE_DROPPED] = &report->dropped,
                                  [CAPTURE_EXCLUDED] = &report->excluded};
    report->mode = "none";
    if (!POOL_LIST(draft->pool, &report->processes, draft->run->processes.count))
        return;
    ARRAY_EACH (entry, &draft->run->processes) {
        struct timeline_process *process = &report->processes.items[report->processes.count++];
        *process = **entry;
        process->program = pool_text(draft->pool, process->program);
        process->host = pool_text(draft->pool, process->host);
        process->kernel_filter = pool_text(draft->pool, process->kernel_filter);
        if (process->has_layer)
            draft_join_key(&report->mode, timeline_mode_key(process->mode));
        report->sample.rate = (uint32_t)max_of(report->sample.rate, process->sample);
        report->counts.timed += process->counts.timed;
        report->counts.paused_in_stretch += process->counts.paused_in_stretch;
        report->counts.rolled_over_sessions += process->counts.rolled_over_sessions;
        for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
            report->counts.missed[reason] += process->counts.missed[reason];
            *by_class[capture_miss_class(reason)] += process->counts.missed[reason];
        }
    }
    draft_add_unfinished(draft);
}

static report_rows *list_for(struct report *report, const struct table *table, const struct table_row *row) {
    if (table->grouping != REPORT_BY_KERNEL)
        return row->work->is_own && report->lap_count ? NULL : &report->groups;
    if (row->work->is_own)
        return &report->sessions;
    if (row->is_mix)
        return &report->mixes;
    return row->work->kernel ? &report->kernels : &report->operations;
}

/* A copy that outlives the timeline. */
static const struct names_kernel *keep_kernel(struct pool *pool, struct names_kernel kernel) {
    struct capture_kernel *facts = &kernel.facts;
    const char **texts[] = {&kernel.name,           &kernel.base_name,      &facts->debug_name,
                            &facts->entry_point,    &facts->module_name,    &facts->source_file,
                            &facts->function_name,  &facts->replace_kernel, &facts->replace_words,
                            &facts->constant_types, &facts->push_types,     &facts->spirv_file};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = pool_text(pool, *texts[i]);
    if (facts->constant_count)
        facts->constants = pool_copy(pool, facts->constants, facts->constant_count * sizeof *facts->constants);
    return pool_copy(pool, &kernel, sizeof kernel);
}

/* Deals a table's finished rows out to the report's lists. A row with no calls only helps to name a mix. */
static void add_rows(struct draft *draft, const struct table *table, struct report_row *rows) {
    struct report *report = draft->report;
    inspection_fill_rows(draft, table, rows);
    for (size_t i = 0; !draft->pool->failed && i < table->rows.count; i++) {
        const int64_t whole_ns = table->rows.items[i].work->is_own ? report->own_ns : report->grouped_ns;
        report_rows *list = rows[i].count ? list_for(report, table, &table->rows.items[i]) : NULL;
        if (!list || (!list->items && !POOL_LIST(draft->pool, list, table->rows.count - i)))
            continue;
        const struct timeline_work *work = table->rows.items[i].work;
        const bool is_session = work->facts.kind == CAPTURE_WORK_SESSION && table->grouping <= REPORT_BY_LABEL;
        rows[i].self_ns = is_session ? host_self_ns(&draft->ledger->host, work->label) : REPORT_NO_TIME;
        rows[i].share = share_of((double)rows[i].total_ns, (double)whole_ns);
        rows[i].kernel = rows[i].kernel ? keep_kernel(draft->pool, *rows[i].kernel) : NULL;
        list->items[list->count++] = rows[i];
    }
}

static void append_rows(report_rows *list, const report_rows *more, struct pool *pool) {
    report_rows all = {0};
    if (!more->count || !POOL_LIST(pool, &all, list->count + more->count))
        return;
    ARRAY_EACH (row, list)
        all.items[all.count++] = *row;
    ARRAY_EACH (row, more)
        all.items[all.count++] = *row;
    *list = all;
}

/* Kernels that were counted and never timed. Each has one row among the shapes too. */
static void add_untimed_kernels(struct draft *draft) {
    const report_rows more = inspection_untimed_rows(draft, &draft->builder->kernels);
    ARRAY_EACH (row, &more)
        row->kernel = keep_kernel(draft->pool, *row->kernel);
    append_rows(&draft->report->kernels, &more, draft->pool);
    if (draft->report->options.grouping == REPORT_BY_SHAPE)
        append_rows(&draft->report->groups, &more, draft->pool);
}

static void add_sums(struct draft *draft, const struct table *kernels) {
    struct report *report = draft->report;
    for (size_t i = 0; !draft->pool->failed && i < kernels->rows.count; i++) {
        const struct table_row *source = &kernels->rows.items[i];
        const struct report_row *row = &draft->rows[i];
        *(source->work->is_own ? &report->own_ns : &report->grouped_ns) += row->total_ns;
        if (source->is_mix && source->figures.count)
            *(row->is_ordered ? &report->ordered_ns : &report->mixed_ns) += row->total_ns;
        report->sample.outside_ns += row->outside_ns;
        report->sample.outside_dispatches += row->kernel ? row->outside_count : 0;
    }
    report->sample.buffer_count = kernels->strata.buffer_count;
    for (size_t i = 0; draft->estimate.devices && i < draft->run->devices.count; i++)
        report->sample.unmet_ns += draft->estimate.devices[i].unmet_ns;
    report->sample.filtered_ns = draft->estimate.filtered_ns;
    report->sample.error_ns = draft->estimate.rows ? draft->estimate.rows[kernels->rows.count + 1].error_ns : 0;
}

static void add_tables(struct draft *draft) {
    struct report *report = draft->report;
    const struct table *kernels = &draft->builder->kernels, *groups = &draft->builder->groups;
    const size_t device_count = draft->run->devices.count;
    const struct estimate of_groups = estimate_make(&groups->strata, groups->rows.count, device_count, draft->pool);
    draft->estimate = estimate_make(&kernels->strata, kernels->rows.count, device_count, draft->pool);
    struct report_row *rows = table_finish(kernels, &draft->estimate, draft->run, draft->pool);
    draft->rows = rows;
    add_sums(draft, kernels);
    if (draft->run->is_inspected)
        join_shapes(draft->join, &draft->builder->times, draft->run);
    add_rows(draft, kernels, rows);
    add_rows(draft, groups, table_finish(groups, &of_groups, draft->run, draft->pool));
    add_untimed_kernels(draft);
    fallbacks_finish(&draft->builder->fallbacks, draft);
    report_rows *lists[] = {&report->kernels, &report->operations, &report->mixes, &report->sessions, &report->groups};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        report_sort_rows(lists[i], report->options.order);
}

static int compare_tasks(const void *left, const void *right) {
    const struct report_task *a = left, *b = right;
    return a->elapsed_ns != b->elapsed_ns ? LARGER_FIRST(a->elapsed_ns, b->elapsed_ns) : strcmp(a->name, b->name);
}

static void add_tasks(struct draft *draft) {
    struct report *report = draft->report;
    if (!POOL_LIST(draft->pool, &report->tasks, draft->builder->tasks.count))
        return;
    ARRAY_EACH (task, &draft->builder->tasks) {
        if (task->count) {
            report->tasks.items[report->tasks.count] = *task;
            report->tasks.items[report->tasks.count++].name = pool_text(draft->pool, task->name);
        }
    }
    ARRAY_SORT(&report->tasks, compare_tasks);
}

static void add_steps(struct draft *draft) {
    const struct report_builder *builder = draft->builder;
    if (!draft->report->counts.missed[CAPTURE_MISS_NOT_SAMPLED])
        steps_finish(&builder->steps, &builder->ledger, &draft->report->steps, &draft->steps_split, draft->step_losses);
}

static void add_graph(struct draft *draft) {
    const struct report_builder *builder = draft->builder;
    const struct report_split *split = &draft->report->split;
    /* Work that has no record would pass for the host's time, be it in many submissions or in one long one, and
     * what inspecting took would pass for the program's. */
    const bool with_path =
        split->window_ns > 0 && split->overhead_ns - split->paused_ns <= split->window_ns / 100 &&
        (!builder->incomplete_count || (builder->incomplete_count * 20 <= builder->submission_count &&
                                        split->unobserved_ns <= split->window_ns / 10));
    graph_finish(builder->graph, draft->rows, with_path, &draft->report->graph, draft->pool);
}

const struct report *report_builder_snapshot(const struct report_builder *builder) {
    struct owned_report *owned = calloc(1, sizeof *owned);
    if (!owned)
        return NULL;
    const struct timeline_run *run = timeline_run(builder->timeline);
    owned->report = (struct report){.folder = pool_text(&owned->pool, run->folder),
                                    .made_ns = clock_now_ns(),
                                    .origin_ns = run->origin_ns,
                                    .options = builder->options,
                                    .lap_count = builder->lap_count,
                                    .submission_count = builder->submission_count,
                                    .stopped_ns = builder->ledger.stopped_ns};
    struct join join = {0};
    struct draft draft = {.builder = builder,
                          .ledger = &builder->ledger,
                          .run = run,
                          .filters = timeline_options(builder->timeline),
                          .join = &join,
                          .report = &owned->report,
                          .pool = &owned->pool};
    void (*const stages[])(struct draft *) = {
        add_processes,  add_tables,      draft_add_rolled_over, add_tasks, add_steps,    draft_add_devices,
        settle_kernels, draft_add_score, draft_add_stretches,   add_graph, findings_add, draft_add_notes};
    for (size_t i = 0; i < COUNT_OF(stages) && !owned->pool.failed; i++)
        stages[i](&draft);
    join_free(&join);
    if (!owned->pool.failed)
        return &owned->report;
    report_release(&owned->report);
    errno = ENOMEM;
    return NULL;
}

const struct report *report_retain(const struct report *report) {
    atomic_fetch_add(&((struct owned_report *)report)->extra_owners, 1);
    return report;
}

void report_release(const struct report *report) {
    struct owned_report *owned = (struct owned_report *)report;
    if (owned && atomic_fetch_sub(&owned->extra_owners, 1) == 0) {
        pool_free(&owned->pool);
        free(owned);
    }
}
