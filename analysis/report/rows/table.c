#include "report/rows/table.h"

#include "base/numbers.h"

enum {
    MAX_MIXES = 4096,
    MAX_PARTS = 1 << 20,
    MAX_WATCHED_SHAPES = 8192, /* beyond one for each row */
};

static uint64_t family_of(const struct timeline_work *work) {
    return counters_family(work->kernel->index, &work->facts);
}

uint64_t table_counter_words(const struct table *table, const struct timeline_work *work) {
    return work->kernel && work->facts.push_bytes ? counters_find(&table->counters, family_of(work)) : 0;
}

bool table_find_counters(struct table *table, const struct timeline_run *run) {
    ARRAY_EACH (process, &run->processes)
        table->is_sampled |= (*process)->sample > 1;
    ARRAY_EACH (work, &run->works)
        if ((*work)->kernel && (*work)->facts.push_bytes &&
            !counters_add(&table->counters, family_of(*work), &(*work)->facts))
            return false;
    return true;
}

/* The same for works that differ only in counters. A work whose push constants were not kept, as in long runs of
 * format 1, joins the rest of its family if they are all one shape. */
static uint64_t shape_key(const struct table *table, const struct timeline_work *work) {
    if (!work->kernel)
        return work->shape;
    if (table->is_sampled)
        return family_of(work);
    const struct capture_work *sole =
        work->facts.flags & CAPTURE_WORK_PUSH_OMITTED ? counters_sole_shape(&table->counters, family_of(work)) : NULL;
    const uint64_t counter_words = sole ? sole->counter_words : table_counter_words(table, work);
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
        return shape_key(table, work);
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
        const bool is_first = lap->work_count == 1 && !table->rows.items[place->row].figures.outside_count &&
                              !(lap->flags & (CAPTURE_LAP_UNCERTAIN | CAPTURE_LAP_OUTSIDE_SAMPLE));
        if (!ARRAY_PUSH(&table->shapes,
                        (struct table_shape){.row = place->row, .first_ns = is_first ? lap->cost_ns : 0}) ||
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
    const uint32_t place = table_is_by_work(table) ? work->index : lap->queue->index;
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
    return !table_is_by_work(table) ||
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

static bool add_outside_row(struct table *table, const struct timeline_lap *lap) {
    table->outside_row = (uint32_t)table->rows.count;
    return ARRAY_PUSH(&table->rows, (struct table_row){.work = lap->works[0], .queue = lap->queue, .is_mix = true});
}

bool table_add_sampled(struct table *table, const struct timeline_lap *lap, bool is_excluded, uint32_t *row) {
    const bool is_outside = lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE;
    *row = REPORT_NO_INDEX;
    if (!is_outside && !is_excluded && !table_add(table, lap, 1, row))
        return false;
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct timeline_work *work = lap->works[i];
        const struct table_place *place = work->excluded ? NULL : place_of(table, work, lap);
        if ((!place && !work->excluded) ||
            !strata_add_work(&table->strata, lap, work, place ? place->row : REPORT_NO_INDEX))
            return false;
        if (place && is_outside) {
            count_call(&table->rows.items[place->row].figures, lap, i);
            table->rows.items[place->row].figures.outside_count++;
            *row = *row == REPORT_NO_INDEX ? place->row : *row;
        }
    }
    if (is_outside)
        return (table->strata.outside_laps || add_outside_row(table, lap)) && strata_add_outside(&table->strata, lap);
    return strata_add_timed(&table->strata, lap, *row,
                            !is_excluded && table->rows.items[*row].is_mix ? 1 : lap->work_count);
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
    strata_free(&table->strata);
}
