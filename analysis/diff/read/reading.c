#include "diff/read/reading.h"

#include <math.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/numbers.h"

enum {
    /* Exact times, since a histogram's steps would use up a third of a 5% limit. */
    MAX_KEPT = 1024,
    /* Beyond one cell for each subject: past the first, new cells ignore push constants, past the second grids too, and
     * past the third new mixes are left out. */
    CELLS_WITH_PUSH = 65536,
    CELLS_WITH_GRIDS = 98304,
    MAX_CELLS_FOR_MIXES = 131072,
};

#define NO_PLACE SIZE_MAX

/* What is worked out once for each of the timeline's works. */
struct known_work {
    bool ready;
    size_t subject;
    uint64_t size;
    uint64_t keys[DIFF_BASIS_COUNT];
    uint64_t subject_keys[DIFF_BASIS_COUNT]; /* the same with the subject, so for this run only */
    uint64_t setting;                        /* of its latest lap alone, which went to `cell` */
    size_t cell;
};

struct diff_reader {
    struct diff_reading *reading;
    ARRAY(struct known_work) works;
    ARRAY(const struct timeline_work *) first_works; /* of each subject */
    struct map subject_places, cell_places;
    uint64_t random;
};

static enum diff_type type_of(const struct timeline_work *work) {
    if (work->is_own)
        return DIFF_SESSION;
    return work->kernel ? DIFF_KERNEL : DIFF_OPERATION;
}

static bool find_subject(struct diff_reader *reader, const struct timeline_work *work, size_t *subject) {
    const uint64_t key = work->kernel ? work->kernel->index
                         : work->pass ? UINT64_MAX - work->pass->index
                                      : map_key_text(type_of(work), timeline_work_name(work));
    if (map_find(&reader->subject_places, key, subject))
        return true;
    *subject = reader->reading->subjects.count;
    return ARRAY_PUSH(&reader->reading->subjects, (struct diff_subject){.type = type_of(work)}) &&
           ARRAY_PUSH(&reader->first_works, work) && map_put(&reader->subject_places, key, *subject);
}

static bool learn_work(struct diff_reader *reader, const struct timeline_work *work) {
    if (!ARRAY_REACH(&reader->works, work->index))
        return false;
    struct known_work *known = &reader->works.items[work->index];
    if (!find_subject(reader, work, &known->subject))
        return false;
    const struct capture_work *facts = &work->facts;
    const uint64_t size = work->kernel ? facts->compute_units : facts->memory_bytes;
    known->keys[DIFF_SAME_GRID] = DIFF_KEY_OF(facts->grid[0], facts->grid[1], facts->grid[2], size);
    known->keys[DIFF_SAME_SHAPE] = DIFF_KEY_OF(known->keys[DIFF_SAME_GRID], facts->memory_bytes, facts->compute_units,
                                               XXH3_64bits(facts->push, facts->push_bytes));
    for (int basis = 0; basis < DIFF_BASIS_COUNT; basis++)
        known->subject_keys[basis] = DIFF_KEY_OF(known->keys[basis], known->subject);
    known->size = size;
    known->ready = true;
    return true;
}

static int compare_subjects(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return SMALLER_FIRST(a, b);
}

void diff_cell_order_subjects(struct diff_cell *cell) {
    uint32_t *subjects = cell->subjects.items;
    qsort(subjects, cell->subjects.count, sizeof *subjects, compare_subjects);
    size_t kept = 0;
    for (size_t i = 0; i < cell->subjects.count; i++)
        if (!kept || subjects[i] != subjects[kept - 1])
            subjects[kept++] = subjects[i];
    cell->subjects.count = kept;
}

static uint32_t sample_rate_of(const struct timeline_lap *lap) {
    return lap->flags & CAPTURE_LAP_IN_SAMPLE ? lap->queue->process->sample : 0;
}

static bool add_cell(struct diff_reader *reader, const struct timeline_lap *lap, int basis, uint64_t key) {
    diff_cells *cells = &reader->reading->cells;
    if (!ARRAY_PUSH(cells, (struct diff_cell){.finest = basis,
                                              .is_ordered = lap->group_count > 1,
                                              .sample_rate = sample_rate_of(lap)}))
        return false;
    struct diff_cell *cell = &cells->items[cells->count - 1];
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct known_work *known = &reader->works.items[lap->works[i]->index];
        if (!ARRAY_PUSH(&cell->subjects, (uint32_t)known->subject))
            return false;
        for (int each = 0; each < DIFF_BASIS_COUNT; each++)
            cell->keys[each] += known->keys[each];
        cell->size += (double)known->size / lap->work_count;
    }
    cell->keys[DIFF_SAME_SHAPE] = map_key_text(cell->keys[DIFF_SAME_SHAPE], lap->queue->device->facts.name);
    diff_cell_order_subjects(cell);
    return map_put(&reader->cell_places, key, cells->count - 1);
}

static bool has_running_time(const struct timeline_lap *lap) {
    return lap->clocked && timeline_own_times(lap, 0);
}

/* What laps must have in common to share a cell, besides their works. It is never 0, and leaves the low two bits for
 * the caller to add. */
static uint64_t setting_of(const struct timeline_lap *lap) {
    return (uint64_t)sample_rate_of(lap) << 32 | 4 * (lap->queue->device->index + UINT64_C(1));
}

/* Keys are sums, since the works of a group have no order. `cell` is NO_PLACE for a lap that is skipped. */
static bool find_cell(struct diff_reader *reader, const struct timeline_lap *lap, size_t *cell) {
    const size_t count = reader->reading->cells.count;
    uint32_t flags = 0;
    for (uint32_t i = 0; i < lap->work_count; i++)
        flags |= lap->works[i]->facts.flags;
    const int finest = flags & CAPTURE_WORK_PUSH_OMITTED ? DIFF_SAME_GRID : DIFF_SAME_SHAPE;
    for (int basis = finest; basis < DIFF_BASIS_COUNT; basis++) {
        uint64_t key = setting_of(lap) + 2ULL * (lap->group_count > 1) + has_running_time(lap);
        for (uint32_t i = 0; i < lap->work_count; i++)
            key += reader->works.items[lap->works[i]->index].subject_keys[basis];
        if (map_find(&reader->cell_places, key, cell))
            return true;
        static const size_t limits[DIFF_BASIS_COUNT] = {CELLS_WITH_PUSH, CELLS_WITH_GRIDS, MAX_CELLS_FOR_MIXES};
        const bool has_room = count < limits[basis] + reader->reading->subjects.count ||
                              (basis == DIFF_ANY_SHAPE && lap->work_count == 1);
        reader->reading->merges_shapes |= !has_room;
        if (has_room) {
            *cell = count;
            return add_cell(reader, lap, basis, key);
        }
    }
    *cell = NO_PLACE;
    return true;
}

static uint64_t next_random(struct diff_reader *reader) {
    reader->random = reader->random * UINT64_C(6364136223846793005) + 1;
    return reader->random >> 32;
}

/* Reservoir sampling: the nth lap is kept with a chance of MAX_KEPT in n, so in the end each has had the same. The
 * next one to keep is drawn at once, which spares those between. The seed is fixed, so a diff can be repeated. */
static bool keep_lap(struct diff_reader *reader, struct diff_cell *cell, const struct timeline_lap *lap,
                     uint32_t calls) {
    const float call_ns = (float)lap->cost_ns / (float)calls;
    const struct timeline_clocked *clocked = has_running_time(lap) ? lap->clocked : NULL;
    cell->next_kept = cell->lap_count;
    if (cell->lap_count >= MAX_KEPT) {
        const double chance = ((double)next_random(reader) + 1) / 0x1p32;
        cell->next_kept += (uint64_t)(((double)cell->lap_count - MAX_KEPT / 2.0) * expm1(-log(chance) / MAX_KEPT));
    }
    if (cell->call_ns.count < MAX_KEPT)
        return ARRAY_PUSH(&cell->call_ns, call_ns) &&
               (!clocked || ARRAY_PUSH(&cell->running_ns, (float)clocked->own.running_ns));
    const uint64_t place = next_random(reader) * MAX_KEPT >> 32;
    cell->call_ns.items[place] = call_ns;
    if (clocked)
        cell->running_ns.items[place] = (float)clocked->own.running_ns;
    return true;
}

static inline bool add_to_cell(struct diff_reader *reader, struct diff_cell *cell, const struct timeline_lap *lap,
                               uint32_t calls) {
    cell->calls += calls;
    cell->total_ns = sum_saturating(cell->total_ns, lap->cost_ns);
    return cell->lap_count++ < cell->next_kept || keep_lap(reader, cell, lap, calls);
}

/* NULL when memory runs out. */
static struct diff_subject *subject_of(struct diff_reader *reader, const struct timeline_work *work) {
    const bool ready = work->index < reader->works.count && reader->works.items[work->index].ready;
    return ready || learn_work(reader, work)
               ? &reader->reading->subjects.items[reader->works.items[work->index].subject]
               : NULL;
}

/* For a lap of several works, or one that is unlike its work's latest. */
static __attribute__((noinline)) bool take_new_lap(struct diff_reader *reader, const struct timeline_lap *lap) {
    struct diff_reading *reading = reader->reading;
    for (uint32_t i = 0; i < lap->work_count; i++) {
        struct diff_subject *subject = subject_of(reader, lap->works[i]);
        if (!subject)
            return false;
        subject->calls += !lap->works[i]->excluded;
    }
    size_t place;
    if (!find_cell(reader, lap, &place))
        return false;
    reading->skipped_count += place == NO_PLACE;
    if (place == NO_PLACE)
        return true;
    if (lap->work_count == 1) {
        struct known_work *known = &reader->works.items[lap->works[0]->index];
        known->setting = setting_of(lap) + has_running_time(lap);
        known->cell = place;
    }
    struct diff_cell *cell = &reading->cells.items[place];
    return add_to_cell(reader, cell, lap, cell->subjects.count > 1 ? 1 : lap->work_count);
}

static inline bool take_lap(struct diff_reader *reader, const struct timeline_lap *lap, uint64_t setting) {
    struct diff_reading *reading = reader->reading;
    const uint32_t index = lap->works[0]->index;
    if (lap->clocked) {
        reading->clocked_count++;
        setting += has_running_time(lap);
    }
    if (lap->work_count > 1 || index >= reader->works.count || reader->works.items[index].setting != setting)
        return take_new_lap(reader, lap);
    const struct known_work *known = &reader->works.items[index];
    reading->subjects.items[known->subject].calls++;
    return add_to_cell(reader, &reading->cells.items[known->cell], lap, 1);
}

/* Counts the calls of a lap outside the sample, or else the buffers of the sample that hold each subject. */
static bool count_in_sampled_run(struct diff_reader *reader, const struct timeline_lap *lap) {
    const uint64_t buffer = map_key_number(lap->queue->index, lap->submission->id);
    for (uint32_t i = 0; i < lap->work_count; i++) {
        struct diff_subject *subject = subject_of(reader, lap->works[i]);
        if (!subject)
            return false;
        if (lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE) {
            subject->calls += !lap->works[i]->excluded;
            subject->untimed_calls += !lap->works[i]->excluded;
        } else if (subject->latest_buffer != buffer) {
            subject->latest_buffer = buffer;
            subject->buffer_count++;
        }
    }
    return true;
}

static bool take_laps(void *context, const struct timeline_lap *laps, size_t count) {
    struct diff_reader *reader = context;
    struct diff_reading *reading = reader->reading;
    if (!ARRAY_REACH(&reading->queue_was_used, laps->queue->index))
        return false;
    reading->queue_was_used.items[laps->queue->index] = true;
    if (laps->submission && (laps->flags & CAPTURE_LAP_SAMPLING)) { /* such a lap comes alone */
        if (!count_in_sampled_run(reader, laps))
            return false;
        if (laps->flags & CAPTURE_LAP_OUTSIDE_SAMPLE)
            return true;
    }
    reading->lap_count += count;
    reading->overlapped_count += (laps->flags & TIMELINE_LAP_OVERLAPPED) != 0; /* such a lap comes alone */
    const uint64_t setting = setting_of(laps);
    for (const struct timeline_lap *lap = laps; lap < laps + count; lap++)
        if (!take_lap(reader, lap, setting))
            return false;
    return true;
}

/* A kernel whose few calls were all counted has no laps, but its counts can be compared. */
static bool add_counted_only(struct diff_reading *reading, const struct timeline_run *run) {
    ARRAY_EACH (row, &reading->report->kernels) {
        if (row->count || !row->inspection)
            continue;
        struct diff_subject subject = {.type = DIFF_KERNEL,
                                       .calls = row->inspection->counted_calls,
                                       .untimed_calls = row->inspection->counted_calls};
        diff_subject_describe(&subject, &(struct timeline_work){.kernel = run->kernels.items[row->kernel->index]});
        if (!ARRAY_PUSH(&reading->subjects, subject))
            return false;
    }
    return true;
}

bool diff_reading_make(struct diff_reading *reading, struct timeline *timeline) {
    *reading = (struct diff_reading){0};
    struct diff_reader reader = {.reading = reading};
    reading->report = report_build_tapped(timeline, take_laps, &reader);
    const bool ok = reading->report != NULL;
    for (size_t i = 0; ok && i < reader.first_works.count; i++)
        diff_subject_describe(&reading->subjects.items[i], reader.first_works.items[i]);
    ARRAY_FREE(&reader.works);
    ARRAY_FREE(&reader.first_works);
    map_free(&reader.subject_places);
    map_free(&reader.cell_places);
    return ok && add_counted_only(reading, timeline_run(timeline));
}

void diff_cells_free(diff_cells *cells) {
    ARRAY_EACH (cell, cells) {
        ARRAY_FREE(&cell->subjects);
        ARRAY_FREE(&cell->call_ns);
        ARRAY_FREE(&cell->running_ns);
    }
    ARRAY_FREE(cells);
}

void diff_reading_free(struct diff_reading *reading) {
    report_release(reading->report);
    ARRAY_FREE(&reading->subjects);
    diff_cells_free(&reading->cells);
    ARRAY_FREE(&reading->queue_was_used);
}
