#include "report/rows/table.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "report/rows/titles.h"

enum {
    MAX_MIXES = 4096,
    MAX_PARTS = 1 << 20,
    MAX_WATCHED_SHAPES = 8192, /* beyond one for each row */
    MIN_OUTLIER_SAMPLES = 8,
    OUTLIER_FACTOR = 3,
};

/* A time slice is far longer than this, and a cache miss far shorter. */
#define MIN_OUTLIER_EXCESS_NS (200 * NS_PER_US)

static bool is_by_work(const struct table *table) {
    return table->grouping <= REPORT_BY_LABEL;
}

static uint64_t family_of(const struct timeline_work *work) {
    return counters_family(work->kernel->index, &work->facts);
}

static uint64_t counter_words_of(const struct counters *counters, const struct timeline_work *work) {
    return work->kernel && work->facts.push_bytes ? counters_find(counters, family_of(work)) : 0;
}

bool table_find_counters(struct table *table, const struct timeline_run *run) {
    ARRAY_EACH (work, &run->works)
        if ((*work)->kernel && (*work)->facts.push_bytes &&
            !counters_add(&table->counters, family_of(*work), &(*work)->facts))
            return false;
    return true;
}

/* The same for works that differ only in counters. A work whose push constants were not kept, as in long runs of
 * format 1, joins the rest of its family if they are all one shape. */
static uint64_t shape_key(const struct counters *counters, const struct timeline_work *work) {
    const struct capture_work *sole = work->kernel && (work->facts.flags & CAPTURE_WORK_PUSH_OMITTED)
                                          ? counters_sole_shape(counters, family_of(work))
                                          : NULL;
    const uint64_t counter_words = sole ? sole->counter_words : counter_words_of(counters, work);
    if (!counter_words)
        return work->shape;
    const struct capture_work *facts = sole ? sole : &work->facts;
    uint64_t key = family_of(work);
    for (uint32_t place = 0; place < COUNTERS_PUSH_WORDS; place++)
        key = map_key_number(key, counter_words >> place & 1 ? 0 : counters_push_word(facts, place));
    return key;
}

static uint64_t key_of(const struct table *table, const struct timeline_work *work,
                       const struct timeline_queue *queue) {
    const uint64_t label = work->label ? work->label->index + 1 : 0;
    switch (table->grouping) {
    case REPORT_BY_KERNEL:
        if (work->kernel)
            return (uint64_t)work->kernel->index * CAPTURE_WORK_KIND_COUNT;
        if (work->pass)
            return CAPTURE_WORK_DRAW + (work->pass->index + UINT64_C(1)) * CAPTURE_WORK_KIND_COUNT;
        return work->facts.kind + (work->facts.kind == CAPTURE_WORK_SESSION ? label * CAPTURE_WORK_KIND_COUNT : 0);
    case REPORT_BY_SHAPE:
        return shape_key(&table->counters, work);
    case REPORT_BY_LABEL:
        return label;
    case REPORT_BY_QUEUE:
        return queue->index;
    case REPORT_BY_DEVICE:
        return queue->device->index;
    default:
        return queue->process->index;
    }
}

/* Gives a shape a distribution of its own, in which to look for outliers. A family's later shapes share one, since
 * they most likely differ only in a counter. */
static bool watch_shape(struct table *table, const struct timeline_work *work, const struct timeline_lap *lap,
                        struct table_place *place) {
    /* Calls whose grid is unknown may differ in size, so a long one is no outlier. */
    if (table->grouping > REPORT_BY_SHAPE || !work->kernel ||
        (work->facts.flags & (CAPTURE_WORK_INDIRECT | CAPTURE_WORK_CONDITIONAL)))
        return true;
    struct map *known = &table->shape_places;
    const uint64_t family = family_of(work);
    uint64_t key = work->shape;
    size_t shape = 0, siblings = 0;
    if (!map_find(known, key, &shape) && map_find(known, family, &siblings) && siblings >= COUNTERS_MAX_SIZES)
        map_find(known, key = map_key_number(family, place->row), &shape);
    if (!shape && table->shapes.count < MAX_WATCHED_SHAPES + table->rows.count) {
        shape = table->shapes.count + 1;
        const bool is_alone = lap->work_count == 1 && !(lap->flags & CAPTURE_LAP_UNCERTAIN);
        if (!ARRAY_PUSH(&table->shapes,
                        (struct table_shape){.row = place->row, .first_ns = is_alone ? lap->cost_ns : 0}) ||
            !map_put(known, key, shape) || !map_put(known, family, siblings + 1))
            return false;
    }
    table->has_unwatched_shapes |= !shape;
    place->shape = shape & INT32_MAX;
    return true;
}

static __attribute__((noinline)) bool find_row(struct table *table, const struct timeline_work *work,
                                               const struct timeline_lap *lap, uint32_t place) {
    const struct timeline_queue *queue = lap->queue;
    const uint64_t key = key_of(table, work, queue) * 2 + work->is_own;
    size_t row = table->rows.count;
    if (!ARRAY_REACH(&table->places, place) ||
        (!map_find(&table->keys, key, &row) &&
         !(ARRAY_PUSH(&table->rows, (struct table_row){.work = work, .queue = queue}) &&
           map_put(&table->keys, key, row))))
        return false;
    table->places.items[place] = (struct table_place){.row = (uint32_t)row, .is_known = true};
    return watch_shape(table, work, lap, &table->places.items[place]);
}

/* NULL when memory runs out. */
static inline const struct table_place *place_of(struct table *table, const struct timeline_work *work,
                                                 const struct timeline_lap *lap) {
    const uint32_t place = is_by_work(table) ? work->index : lap->queue->index;
    const bool is_known = place < table->places.count && table->places.items[place].is_known;
    return is_known || find_row(table, work, lap, place) ? &table->places.items[place] : NULL;
}

static inline void count_flags(struct report_row *figures, const struct timeline_lap *lap) {
    figures->overlapped_count += (lap->flags & TIMELINE_LAP_OVERLAPPED) != 0;
    figures->uncertain_count += (lap->flags & CAPTURE_LAP_UNCERTAIN) != 0;
}

static inline void count_call(struct report_row *figures, const struct timeline_lap *lap, uint32_t place) {
    const struct capture_work_detail *own = timeline_own_times(lap, place);
    figures->count++;
    figures->compute_units += lap->works[place]->facts.compute_units;
    if (own) {
        figures->running_count++;
        figures->running_ns = sum_saturating(figures->running_ns, (uint64_t)own->running_ns);
    }
}

static inline void charge(struct table_row *row, const struct timeline_lap *lap, uint64_t calls, uint64_t bytes) {
    row->figures.own_count += calls;
    row->figures.own_groups += lap->group_count;
    row->figures.total_ns += lap->cost_ns;
    if (bytes != CAPTURE_UNKNOWN_BYTES) {
        row->figures.memory_bytes = sum_saturating(row->figures.memory_bytes, bytes);
        row->figures.sized_count += calls;
        row->known_bytes_ns += timeline_busy_ns(lap);
    }
    if (lap->flags & (TIMELINE_LAP_OVERLAPPED | CAPTURE_LAP_UNCERTAIN))
        count_flags(&row->figures, lap);
}

static inline bool add_sample(struct table_row *row, struct distribution *alone, const struct timeline_lap *lap) {
    return distribution_add(lap->flags & CAPTURE_LAP_UNCERTAIN ? &row->uncertain : alone, lap->cost_ns);
}

static inline bool add_alone(struct table *table, const struct timeline_lap *lap, uint32_t *charged) {
    const struct timeline_work *work = lap->works[0];
    const struct table_place *place = place_of(table, work, lap);
    if (!place)
        return false;
    struct table_row *row = &table->rows.items[ *charged = place->row];
    count_call(&row->figures, lap, 0);
    charge(row, lap, 1, work->facts.memory_bytes);
    return !is_by_work(table) ||
           add_sample(row, place->shape ? &table->shapes.items[place->shape - 1].alone : &row->figures.alone, lap);
}

/* Finds or makes the row for the present lap's mix of rows. */
static bool find_mix(struct table *table, const struct timeline_lap *lap, uint64_t key, size_t *row) {
    if (map_find(&table->mixes, key, row))
        return true;
    const bool has_room = table->mixes.count < MAX_MIXES && table->parts.count <= MAX_PARTS;
    table->folds_mixes |= !has_room;
    if (!has_room && map_find(&table->mixes, key = lap->group_count > 1, row))
        return true;
    const struct table_row mix = {.work = lap->works[0],
                                  .queue = lap->queue,
                                  .is_mix = true,
                                  .figures.is_ordered = lap->group_count > 1,
                                  .first_part = (uint32_t)table->parts.count,
                                  .part_count = has_room ? (uint32_t)table->attribution.owners.count : 0};
    for (uint32_t i = 0; i < mix.part_count; i++)
        if (!ARRAY_PUSH(&table->parts, table->attribution.owners.items[i]))
            return false;
    *row = table->rows.count;
    return ARRAY_PUSH(&table->rows, mix) && map_put(&table->mixes, key, *row);
}

static bool add_mix(struct table *table, const struct timeline_lap *lap, uint32_t *place) {
    const bool is_ordered = attribution_judge(&table->attribution) == ATTRIBUTION_ORDERED;
    uint64_t key = is_ordered;
    for (uint32_t i = 0; is_ordered && i < lap->work_count; i++)
        table->rows.items[place_of(table, lap->works[i], lap)->row].figures.ordered_count += !lap->works[i]->excluded;
    ARRAY_EACH (owner, &table->attribution.owners) {
        key += map_key_number(0, *owner);
        table->rows.items[*owner].figures.shared_ns += is_ordered ? 0 : lap->cost_ns;
        count_flags(&table->rows.items[*owner].figures, lap);
    }
    size_t row;
    if (!find_mix(table, lap, key, &row))
        return false;
    *place = (uint32_t)row;
    table->rows.items[row].figures.count++;
    charge(&table->rows.items[row], lap, 1, CAPTURE_UNKNOWN_BYTES);
    return add_sample(&table->rows.items[row], &table->rows.items[row].figures.alone, lap);
}

static __attribute__((noinline)) bool add_several(struct table *table, const struct timeline_lap *lap,
                                                  uint32_t *place) {
    uint64_t bytes = 0;
    attribution_begin_lap(&table->attribution, lap->group_count);
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct timeline_work *work = lap->works[i];
        const struct table_place *known = place_of(table, work, lap);
        if (!known || !attribution_add_work(&table->attribution, *place = known->row))
            return false;
        if (!work->excluded)
            count_call(&table->rows.items[*place].figures, lap, i);
        bytes = sum_saturating(bytes, work->facts.memory_bytes);
    }
    if (attribution_judge(&table->attribution) != ATTRIBUTION_OWN)
        return add_mix(table, lap, place);
    charge(&table->rows.items[*place], lap, lap->work_count, bytes);
    return true;
}

bool table_add(struct table *table, const struct timeline_lap *laps, size_t count, uint32_t *rows) {
    for (size_t i = 0; i < count; i++)
        if (!(laps[i].work_count == 1 ? add_alone(table, &laps[i], &rows[i]) : add_several(table, &laps[i], &rows[i])))
            return false;
    return true;
}

/* A slow first call is warm-up, however few calls follow: a late compile, or memory that is touched for the first time.
 */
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
        if (pool->failed || !row->work->kernel || (row->work->facts.flags & CAPTURE_WORK_PUSH_OMITTED))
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
        return titles_shape(pool, work,
                            work->kernel ? naming->differing_words[work->kernel->index] &
                                               ~counter_words_of(&table->counters, work)
                                         : 0);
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

static void derive_figures(const struct table_row *source, struct report_row *row) {
    row->mean_ns = row->own_count ? (row->total_ns + (int64_t)row->own_count / 2) / (int64_t)row->own_count : 0;
    row->bytes_per_s = share_of((double)row->memory_bytes * NS_PER_S, (double)source->known_bytes_ns);
    row->median_ns = distribution_quantile(&row->alone, 0.5);
    row->p95_ns = distribution_quantile(&row->alone, 0.95);
}

struct report_row *table_finish(const struct table *table, const struct timeline_run *run, struct pool *pool) {
    struct report_row *rows = pool_zeroed(pool, table->rows.count, sizeof *rows);
    const struct naming naming = {
        .pool = pool,
        .devices = is_by_work(table) ? NULL : titles_devices(pool, run),
        .differing_words = table->grouping == REPORT_BY_SHAPE ? find_differing_words(table, run, pool) : NULL,
        .with_host = titles_need_hosts(run),
        .with_process = run->processes.count > 1};
    if (!rows)
        return NULL;
    gather(table, rows, pool);
    for (size_t i = 0; !pool->failed && i < table->rows.count; i++) {
        const struct table_row *source = &table->rows.items[i];
        derive_figures(source, &rows[i]);
        rows[i].name = source->is_mix ? name_mix(table, source, rows, pool) : name_row(table, source, &naming);
        if (!source->is_mix && table->grouping <= REPORT_BY_SHAPE)
            rows[i].kernel = source->work->kernel;
    }
    return rows;
}

void table_free(struct table *table) {
    ARRAY_EACH (row, &table->rows) {
        distribution_free(&row->figures.alone);
        distribution_free(&row->uncertain);
    }
    ARRAY_EACH (shape, &table->shapes)
        distribution_free(&shape->alone);
    ARRAY_FREE(&table->rows);
    ARRAY_FREE(&table->places);
    ARRAY_FREE(&table->parts);
    ARRAY_FREE(&table->shapes);
    attribution_free(&table->attribution);
    map_free(&table->keys);
    map_free(&table->mixes);
    counters_free(&table->counters);
    map_free(&table->shape_places);
}
