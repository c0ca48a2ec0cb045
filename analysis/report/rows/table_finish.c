/* Turns a table's sums into rows, with their names, outliers and estimates. */
#include "base/clock.h"
#include "base/numbers.h"
#include "report/rows/table.h"
#include "report/rows/titles.h"

enum {
    MIN_OUTLIER_SAMPLES = 8,
    OUTLIER_FACTOR = 3,
};

/* A time slice is far longer than this, and a cache miss far shorter. */
#define MIN_OUTLIER_EXCESS_NS (200 * NS_PER_US)

/* A slow first call is warm-up, however few calls follow: a late compile, or the first touch of some memory. */
static void count_outliers(const struct table_shape *shape, struct report_row *row) {
    const struct distribution *alone = &shape->alone;
    const int64_t median_ns = alone->count == 2 ? alone->min_ns : distribution_quantile(alone, 0.5);
    const int64_t limit_ns = max_of(OUTLIER_FACTOR * median_ns, median_ns + MIN_OUTLIER_EXCESS_NS);
    bool has_slow_first = shape->first_ns > limit_ns;
    row->warm_up_count += has_slow_first;
    row->warm_up_ns += has_slow_first ? shape->first_ns - median_ns : 0;
    if (alone->count < MIN_OUTLIER_SAMPLES || alone->max_ns <= limit_ns)
        return;
    for (struct distribution_cursor cursor = {0}; distribution_next(alone, &cursor);) {
        const bool holds_first =
            has_slow_first && distribution_bucket(cursor.ns) == distribution_bucket(shape->first_ns);
        const uint64_t count = cursor.count - holds_first;
        has_slow_first &= !holds_first;
        if (cursor.ns > limit_ns) {
            row->preempted_count += count;
            row->preempted_ns += (int64_t)count * (cursor.ns - median_ns);
        }
    }
}

struct naming {
    struct pool *pool;
    const char **devices;
    uint64_t *differing_words; /* by kernel */
    bool with_host, with_process;
};

static uint64_t *find_differing_words(const struct table *table, const struct timeline_run *run, struct pool *pool) {
    uint64_t *words = pool_zeroed(pool, run->kernels.count, sizeof *words);
    const struct capture_work **firsts = pool_zeroed(pool, run->kernels.count, sizeof *firsts);
    ARRAY_EACH (row, &table->rows) {
        if (pool->failed || table->is_sampled || !row->work->kernel ||
            (row->work->facts.flags & CAPTURE_WORK_PUSH_OMITTED))
            continue;
        const uint32_t kernel = row->work->kernel->index;
        if (!firsts[kernel])
            firsts[kernel] = &row->work->facts;
        words[kernel] |= counters_push_difference(firsts[kernel], &row->work->facts);
    }
    return words;
}

static const char *name_row(const struct table *table, const struct table_row *row, const struct naming *naming) {
    const struct timeline_work *work = row->work;
    const struct timeline_queue *queue = row->queue;
    struct pool *pool = naming->pool;
    switch (table->grouping) {
    case REPORT_BY_KERNEL:
        return pool_text(pool, timeline_work_name(work));
    case REPORT_BY_SHAPE:
        return titles_shape(
            pool, work,
            work->kernel ? naming->differing_words[work->kernel->index] & ~table_counter_words(table, work) : 0);
    case REPORT_BY_LABEL:
        return work->label ? pool_text(pool, work->label->path) : "(no label)";
    case REPORT_BY_QUEUE:
        return pool_format(pool, "%s, %s%s%s", naming->devices[queue->device->index], queue->name,
                           naming->with_process ? ", " : "",
                           naming->with_process ? titles_process(pool, queue->process, false) : "");
    case REPORT_BY_DEVICE:
        return naming->devices[queue->device->index];
    default:
        return titles_process(pool, queue->process, naming->with_host);
    }
}

/* A mix comes after all its parts, which so have their names already. */
static const char *name_mix(const struct table *table, const struct table_row *mix, const struct report_row *rows,
                            struct pool *pool) {
    if (table->strata.outside_laps && mix == &table->rows.items[table->outside_row])
        return TIMELINE_OUTSIDE_NAME;
    if (!mix->part_count)
        return mix->figures.is_ordered ? "(other mixes, in turn)" : "(other mixes)";
    const char **names = calloc(mix->part_count, sizeof *names);
    for (uint32_t i = 0; names && i < mix->part_count; i++)
        names[i] = rows[table->parts.items[mix->first_part + i]].name;
    const char *name =
        pool_adopt(pool, names ? timeline_join_names(names, mix->part_count, mix->figures.is_ordered) : NULL);
    free(names);
    return name ? name : "";
}

/* Gives each row its own copy of its sums, with its shapes' calls among its own. */
static void gather(const struct table *table, struct report_row *rows, struct pool *pool) {
    for (size_t i = 0; i < table->rows.count; i++) {
        rows[i] = table->rows.items[i].figures;
        rows[i].alone = (struct distribution){0};
        pool->failed |= !distribution_merge(&rows[i].alone, &table->rows.items[i].figures.alone);
    }
    ARRAY_EACH (shape, &table->shapes) {
        pool->failed |= !distribution_merge(&rows[shape->row].alone, &shape->alone);
        count_outliers(shape, &rows[shape->row]);
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        if (!rows[i].alone.count)
            pool->failed |= !distribution_merge(&rows[i].alone, &table->rows.items[i].uncertain);
        if (rows[i].alone.count)
            pool_adopt(pool, rows[i].alone.samples ? (void *)rows[i].alone.samples : rows[i].alone.buckets);
    }
}

static uint64_t grown(uint64_t count, uint64_t from, uint64_t to) {
    return count + (uint64_t)((double)count * share_of((double)(to - from), (double)from) + 0.5);
}

static void add_estimates(const struct table *table, const struct estimate *estimate, struct report_row *rows) {
    for (size_t i = 0; estimate->rows && i < table->rows.count; i++) {
        const struct table_row *source = &table->rows.items[i];
        const struct estimate_row *more = &estimate->rows[i == table->outside_row ? table->rows.count : i];
        struct report_row *row = &rows[i];
        if (source->is_mix)
            row->count += row->outside_count = more->own_count;
        row->total_ns += row->outside_ns = more->ns;
        row->error_ns = more->error_ns;
        row->own_count += (uint64_t)min_of((int64_t)more->own_count, (int64_t)row->outside_count);
        row->own_groups = grown(row->own_groups, source->figures.own_count, row->own_count);
        row->ordered_count = grown(row->ordered_count, row->count - row->outside_count, row->count);
        for (uint32_t part = 0; !row->is_ordered && part < source->part_count; part++)
            rows[table->parts.items[source->first_part + part]].shared_ns += more->ns;
    }
}

static void derive_figures(const struct table_row *source, struct report_row *row) {
    row->has_no_time = row->outside_count && row->outside_count == row->count && !row->own_count;
    row->mean_ns = row->own_count ? (row->total_ns + (int64_t)row->own_count / 2) / (int64_t)row->own_count : 0;
    row->bytes_per_s = share_of((double)row->memory_bytes * NS_PER_S, (double)source->known_bytes_ns);
    row->median_ns = distribution_quantile(&row->alone, 0.5);
    row->p95_ns = distribution_quantile(&row->alone, 0.95);
}

struct report_row *table_finish(const struct table *table, const struct estimate *estimate,
                                const struct timeline_run *run, struct pool *pool) {
    struct report_row *rows = pool_zeroed(pool, table->rows.count, sizeof *rows);
    const struct naming naming = {
        .pool = pool,
        .devices = table_is_by_work(table) ? NULL : titles_devices(pool, run),
        .differing_words = table->grouping == REPORT_BY_SHAPE ? find_differing_words(table, run, pool) : NULL,
        .with_host = titles_need_hosts(run),
        .with_process = run->processes.count > 1};
    if (!rows)
        return NULL;
    gather(table, rows, pool);
    add_estimates(table, estimate, rows);
    for (size_t i = 0; !pool->failed && i < table->rows.count; i++) {
        const struct table_row *source = &table->rows.items[i];
        derive_figures(source, &rows[i]);
        rows[i].name = source->is_mix ? name_mix(table, source, rows, pool) : name_row(table, source, &naming);
        if (!source->is_mix && table->grouping <= REPORT_BY_SHAPE)
            rows[i].kernel = source->work->kernel;
    }
    return rows;
}
