#include "report/inspection/inspection.h"

#include "capture/format/words.h"
#include "report/inspection/compiler.h"
#include "report/inspection/summary.h"

enum {
    MAX_NAMED_KERNELS = 3
};

/* As `device` compiled the kernel, or else as any other did. */
static const struct report_compiler *copy_compiler(struct draft *draft, uint32_t kernel,
                                                   const struct timeline_device *device) {
    struct pool *pool = draft->pool;
    const struct timeline_compiled *found = draft->run->compiled.items[kernel];
    while (found && found->next && found->device != device)
        found = found->next;
    struct report_compiler *copy = found ? pool_zeroed(pool, 1, sizeof *copy) : NULL;
    if (!copy)
        return NULL;
    copy->device = found->device->index;
    copy->facts = timeline_copy_compiler(pool, &found->facts);
    compiler_judge(copy, &found->device->facts.size, pool);
    return copy;
}

/* A kernel's shapes share one copy. */
static const struct report_compiler *compiler_of(struct draft *draft, uint32_t kernel,
                                                 const struct timeline_device *device) {
    const size_t count = draft->run->compiled.count;
    if (kernel >= count ||
        (!draft->compilers && !(draft->compilers = pool_zeroed(draft->pool, count, sizeof *draft->compilers))))
        return NULL;
    if (!draft->compilers[kernel])
        draft->compilers[kernel] = copy_compiler(draft, kernel, device);
    return draft->compilers[kernel];
}

/* Counted calls carry no labels, so under a filter on labels they only lend their counts. */
static const struct timeline_inspected *counted_calls_of(const struct draft *draft, uint32_t kernel) {
    return kernel < draft->run->inspected.count && !draft->filters->label_filter ? &draft->run->inspected.items[kernel]
                                                                                 : NULL;
}

static int compare_rows_of(const void *left, const void *right, void *table) {
    const struct join_shape *a = *(const struct join_shape *const *)left, *b = *(const struct join_shape *const *)right;
    const int by_row = SMALLER_FIRST(inspection_row_of(table, a), inspection_row_of(table, b));
    return by_row ? by_row : SMALLER_FIRST(a, b);
}

static void inspect_rows(struct draft *draft, const struct table *table, struct report_row *rows) {
    struct join *join = draft->join;
    const struct join_shape **sorted = pool_zeroed(&join->pool, join->shape_count, sizeof *sorted);
    if ((draft->pool->failed |= join->pool.failed))
        return;
    for (size_t i = 0; i < join->shape_count; i++)
        sorted[i] = &join->shapes[i];
    qsort_r(sorted, join->shape_count, sizeof *sorted, compare_rows_of, (void *)table);
    for (size_t first = 0, end = 0; first < join->shape_count; first = end) {
        const uint32_t row = inspection_row_of(table, sorted[first]);
        const struct names_kernel *kernel = sorted[first]->times->work->kernel;
        while (end < join->shape_count && inspection_row_of(table, sorted[end]) == row)
            end++;
        const struct timeline_inspected *counted =
            table->grouping == REPORT_BY_KERNEL ? counted_calls_of(draft, kernel->index) : NULL;
        rows[row].inspection =
            summary_make(&(struct join_row){kernel, sorted + first, end - first, counted, ++join->visits}, draft->pool);
    }
}

static void add_inspected_share(struct draft *draft) {
    double spent_ns = 0, inspected_ns = 0;
    for (size_t i = 0; i < draft->join->shape_count; i++) {
        const struct join_shape *shape = &draft->join->shapes[i];
        spent_ns += (double)shape->times->spent_ns;
        inspected_ns += shape->source ? (double)shape->times->spent_ns : 0;
    }
    draft->report->is_inspected = true;
    draft->report->inspected_share = share_of(inspected_ns, spent_ns);
}

void inspection_fill_rows(struct draft *draft, const struct table *table, struct report_row *rows) {
    if (draft->pool->failed || table->grouping > REPORT_BY_SHAPE || !table->rows.count)
        return;
    for (size_t i = 0; i < table->rows.count; i++)
        if (rows[i].kernel)
            rows[i].compiler = compiler_of(draft, rows[i].kernel->index, table->rows.items[i].queue->device);
    if (!draft->run->is_inspected)
        return;
    inspect_rows(draft, table, rows);
    add_inspected_share(draft);
}

report_rows inspection_untimed_rows(struct draft *draft, const struct table *kernels) {
    const size_t count = draft->run->inspected.count;
    report_rows rows = {0};
    bool *is_timed = count ? pool_zeroed(draft->pool, count, sizeof *is_timed) : NULL;
    if (!is_timed || !POOL_LIST(draft->pool, &rows, count))
        return rows;
    ARRAY_EACH (row, &kernels->rows)
        if (!row->is_mix && row->figures.count && row->work->kernel && row->work->kernel->index < count)
            is_timed[row->work->kernel->index] = true;
    for (uint32_t i = 0; i < count; i++) {
        const struct join_row row = {.kernel = draft->run->kernels.items[i],
                                     .counted = is_timed[i] ? NULL : counted_calls_of(draft, i),
                                     .visit = SIZE_MAX};
        const struct report_inspection *inspection = row.counted ? summary_make(&row, draft->pool) : NULL;
        if (!inspection)
            continue;
        draft->report->is_inspected = true;
        rows.items[rows.count++] =
            (struct report_row){.name = pool_text(draft->pool, draft->run->kernels.items[i]->name),
                                .kernel = draft->run->kernels.items[i],
                                .compiler = compiler_of(draft, i, draft->run->devices.items[inspection->device]),
                                .inspection = inspection};
    }
    return rows;
}

const char *inspection_describe_obstacle(const struct draft *draft, enum capture_obstacle obstacle) {
    const char *names = "";
    size_t count = 0;
    ARRAY_EACH (row, &draft->report->kernels) {
        const uint32_t kernel = row->kernel->index;
        if (kernel < draft->run->inspected.count && (draft->run->inspected.items[kernel].obstacles >> obstacle & 1) &&
            count++ < MAX_NAMED_KERNELS)
            names = pool_format(draft->pool, "%s%s%.200s", names, *names ? ", " : "", row->name);
    }
    if (count > MAX_NAMED_KERNELS)
        names = pool_format(draft->pool, "%s and %zu more", names, count - MAX_NAMED_KERNELS);
    return count ? pool_format(draft->pool, "Calls of %s could not be counted: %s.", names,
                               CAPTURE_OBSTACLE_WORDS[obstacle].words)
                 : NULL;
}
