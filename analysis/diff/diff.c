/* Reads the runs one after another, and sorts what ran in them into rows. */
#include "diff/diff.h"

#include <errno.h>

#include "base/map.h"
#include "base/numbers.h"
#include "capture/format/words.h"
#include "diff/estimate.h"
#include "diff/judge.h"
#include "diff/match.h"
#include "diff/notes.h"
#include "diff/read/scaling.h"
#include "diff/totals.h"

#define NEARLY_ALL 0.95

const char *const diff_gate_keys[1 + DIFF_TOTAL_COUNT] = {"kernels", "gpu", "step"};

struct builder {
    struct diff *diff;
    diff_subjects subjects; /* of all runs, as first seen but for their names, which are the latest */
    ARRAY(size_t) subject_rows;
    diff_cells cells; /* of all runs, whose subjects are places in `subjects` */
    struct map mix_rows;
    struct diff_conditions conditions;
    struct diff_pace *paces[DIFF_SIDES];
    bool is_sampled[DIFF_SIDES]; /* any of its runs */
};

static bool add_subject(struct builder *builder, const struct diff_subject *subject) {
    return ARRAY_PUSH(&builder->subjects, *subject) && ARRAY_PUSH(&builder->subject_rows, builder->diff->rows.count) &&
           ARRAY_PUSH(&builder->diff->rows, (struct diff_row){.type = subject->type});
}

/* Sets `places` to where each of a run's subjects stands among those of all runs. */
static bool take_subjects(struct builder *builder, const diff_subjects *fresh, enum diff_side side, uint32_t *places) {
    struct diff *diff = builder->diff;
    if (!diff_match(&builder->subjects, fresh, places))
        return false;
    for (size_t i = 0; i < fresh->count; i++) {
        const struct diff_subject *subject = &fresh->items[i];
        if (places[i] == DIFF_UNMATCHED) {
            places[i] = (uint32_t)builder->subjects.count;
            if (!add_subject(builder, subject))
                return false;
        }
        struct diff_subject *known = &builder->subjects.items[places[i]];
        struct diff_row *row = &diff->rows.items[builder->subject_rows.items[places[i]]];
        known->name = row->name =
            row->name && strcmp(row->name, subject->name) == 0 ? row->name : pool_text(&diff->pool, subject->name);
        row->rebuilt |= known->hash != subject->hash || known->replacement_hash != subject->replacement_hash;
        row->replaced[side] |= subject->replacement_hash != 0;
        row->calls[side] += (double)subject->calls;
        row->untimed_calls[side] += (double)subject->untimed_calls;
    }
    return true;
}

/* The report has joined counts to times. Kernels have the same names there. */
static bool take_figures(struct builder *builder, const struct diff_reading *reading, const uint32_t *places,
                         const struct timeline_run *run, enum diff_side side) {
    struct diff *diff = builder->diff;
    const diff_subjects *fresh = &reading->subjects;
    const struct report *report = reading->report;
    struct map inspected = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < report->kernels.count; i++)
        ok = !report->kernels.items[i].inspection ||
             map_put(&inspected, map_key_text(0, report->kernels.items[i].name), i);
    for (size_t i = 0, place; ok && i < fresh->count; i++) {
        const struct diff_subject *subject = &fresh->items[i];
        const struct diff_figures **kept = &diff->rows.items[builder->subject_rows.items[places[i]]].figures[side];
        if (subject->type != DIFF_KERNEL || (*kept && (*kept)->is_counted))
            continue;
        const struct timeline_compiled *compiled =
            subject->kernel < run->compiled.count ? run->compiled.items[subject->kernel] : NULL;
        const struct report_inspection *inspection = map_find(&inspected, map_key_text(0, subject->name), &place)
                                                         ? report->kernels.items[place].inspection
                                                         : NULL;
        if (inspection || (compiled && !*kept)) {
            const struct diff_figures figures = diff_figures_of(inspection, compiled ? &compiled->facts : NULL);
            *kept = pool_copy(&diff->pool, &figures, sizeof figures);
        }
    }
    map_free(&inspected);
    return ok;
}

static bool find_row(struct builder *builder, struct diff_cell *cell) {
    struct diff *diff = builder->diff;
    const uint64_t key =
        map_key_bytes(cell->is_ordered, cell->subjects.items, cell->subjects.count * sizeof *cell->subjects.items);
    if (cell->subjects.count == 1)
        cell->row = builder->subject_rows.items[cell->subjects.items[0]];
    else if (!map_find(&builder->mix_rows, key, &cell->row))
        return map_put(&builder->mix_rows, key, cell->row = diff->rows.count) &&
               ARRAY_PUSH(&diff->rows, (struct diff_row){.type = DIFF_OPERATION});
    return true;
}

static bool take_reading(struct builder *builder, struct diff_reading *reading, const struct timeline_run *source,
                         enum diff_side side, uint32_t run) {
    uint32_t *places = calloc(reading->subjects.count, sizeof *places);
    bool ok = places && take_subjects(builder, &reading->subjects, side, places) &&
              take_figures(builder, reading, places, source, side) &&
              ARRAY_RESERVE(&builder->cells, reading->cells.count);
    for (size_t i = 0; ok && i < reading->cells.count; i++) {
        struct diff_cell *cell = &builder->cells.items[builder->cells.count++];
        *cell = reading->cells.items[i];
        reading->cells.items[i] = (struct diff_cell){0};
        cell->side = side;
        cell->run = run;
        for (enum diff_basis basis = 0; basis < cell->finest; basis++)
            cell->keys[basis] = side; /* like nothing on the other side */
        ARRAY_EACH (place, &cell->subjects)
            *place = places[*place];
        diff_cell_order_subjects(cell);
        ok = find_row(builder, cell);
    }
    free(places);
    return ok;
}

/* Copies alone do not make a run: every dispatch may have gone untimed. */
static bool has_timed_work(const struct diff_reading *reading, const struct timeline_run *run) {
    bool has_sessions = false, missed = false;
    ARRAY_EACH (subject, &reading->subjects) {
        if (subject->type == DIFF_KERNEL)
            return true;
        has_sessions |= subject->type == DIFF_SESSION;
    }
    ARRAY_EACH (process, &run->processes)
        for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
            missed |= (*process)->counts.missed[reason] && capture_miss_class(reason) != CAPTURE_EXCLUDED;
    return has_sessions && !missed;
}

static bool read_run(struct builder *builder, enum diff_side side, uint32_t run) {
    struct diff *diff = builder->diff;
    const char *path = diff->options.paths[side][run];
    struct timeline *timeline = timeline_open(path, &diff->options.timeline);
    if (!timeline)
        return false;
    struct diff_reading reading;
    bool ok = false;
    if (!diff_reading_make(&reading, timeline)) {
        diff->error = pool_format(&diff->pool, "cannot read %s: %s", path, strerror(errno));
    } else if (!has_timed_work(&reading, timeline_run(timeline))) {
        const char *reason = reading.report->empty_reason;
        diff->error = pool_format(&diff->pool, "%s has no timed dispatch to compare: %s", path,
                                  reason ? reason : "see `vklap report`");
    } else {
        diff_notes_add_run(diff, &builder->conditions, timeline_run(timeline), &reading);
        builder->paces[side][run] = diff_pace_of(reading.report);
        ARRAY_EACH (finding, &reading.report->findings)
            diff->titles[finding->kind] = pool_text(&diff->pool, finding->title);
        const bool is_sampled = reading.report->sample.outside_ns > 0;
        ok = (!is_sampled || diff_scale_cells(&reading)) &&
             take_reading(builder, &reading, timeline_run(timeline), side, run);
        builder->is_sampled[side] |= is_sampled;
        diff->total_ns[side] += reading.unplaced_ns / (double)diff->options.run_count[side];
    }
    diff_reading_free(&reading);
    timeline_close(timeline);
    return ok;
}

static bool describe_mix(struct builder *builder, struct diff_row *row, const struct diff_cell *cell) {
    struct diff *diff = builder->diff;
    const char **names = calloc(cell->subjects.count, sizeof *names);
    if (!names)
        return false;
    /* A sample may have missed the mix, unless one of its works is gone. */
    const enum diff_side other = cell->side == DIFF_OLD ? DIFF_NEW : DIFF_OLD;
    row->lacks_time = builder->is_sampled[other] && row->own_calls[other] == 0;
    for (size_t i = 0; i < cell->subjects.count; i++) {
        const struct diff_row *own = &diff->rows.items[builder->subject_rows.items[cell->subjects.items[i]]];
        names[i] = own->name;
        row->rebuilt |= own->rebuilt;
        row->lacks_time &= own->calls[other] > 0 || own->calls[cell->side] == 0;
        if (own->type == DIFF_KERNEL)
            row->type = DIFF_MIX;
    }
    memcpy(row->calls, row->own_calls, sizeof row->calls);
    row->name = pool_adopt(&diff->pool, timeline_join_names(names, cell->subjects.count, cell->is_ordered));
    free(names);
    return row->name != NULL;
}

static int compare_cells(const void *left, const void *right) {
    return SMALLER_FIRST(((const struct diff_cell *)left)->row, ((const struct diff_cell *)right)->row);
}

static bool is_same_code(const struct diff_row *row) {
    return !row->rebuilt && row->type != DIFF_SESSION;
}

static double change_of(const struct diff_estimate *estimate) {
    return share_of(estimate->like_ns[DIFF_NEW] - estimate->like_ns[DIFF_OLD], estimate->like_ns[DIFF_OLD]);
}

/* Compares a row's cells again, with running times in place of costs. A side that has none keeps its costs, so that the
 * other side's shapes are still weighted as they were. */
static bool estimate_running(struct diff_row *row, struct diff_cell *cells, size_t count, const size_t *run_count) {
    double calls[DIFF_SIDES] = {0};
    for (struct diff_cell *cell = cells; cell < cells + count; cell++) {
        for (size_t i = 0; i < cell->running_ns.count; i++)
            cell->call_ns.items[i] = cell->running_ns.items[i];
        calls[cell->side] += cell->running_ns.count ? (double)cell->calls : 0;
    }
    struct diff_estimate running;
    if (calls[DIFF_OLD] + calls[DIFF_NEW] == 0)
        return true;
    if (!diff_estimate(&running, cells, count, is_same_code(row), run_count))
        return false;
    for (int side = 0; side < DIFF_SIDES; side++)
        row->running_ns[side] = calls[side] >= NEARLY_ALL * row->own_calls[side] ? running.call_ns[side] : 0;
    if (diff_row_is_judged_by_running(row)) {
        row->estimate.noise = running.noise;
        row->change = change_of(&running);
    }
    return true;
}

static bool estimate_rows(struct builder *builder) {
    struct diff *diff = builder->diff;
    const size_t *run_count = diff->options.run_count;
    struct diff_cell *cells = builder->cells.items;
    ARRAY_SORT(&builder->cells, compare_cells);
    for (size_t first = 0, end = 0; first < builder->cells.count; first = end) {
        struct diff_row *row = &diff->rows.items[cells[first].row];
        for (; end < builder->cells.count && cells[end].row == cells[first].row; end++) {
            row->own_calls[cells[end].side] += (double)cells[end].calls;
            row->total_ns[cells[end].side] += (double)cells[end].total_ns;
        }
        if (cells[first].subjects.count > 1 && !describe_mix(builder, row, &cells[first]))
            return false;
        if (!diff_estimate(&row->estimate, cells + first, end - first, is_same_code(row), run_count))
            return false;
        row->change = change_of(&row->estimate);
        if (!estimate_running(row, cells + first, end - first, run_count))
            return false;
    }
    ARRAY_EACH (row, &diff->rows) {
        const bool is_on_both = row->calls[DIFF_OLD] > 0 && row->calls[DIFF_NEW] > 0;
        for (int side = 0; side < DIFF_SIDES; side++) {
            row->lacks_time |= is_on_both && row->untimed_calls[side] == row->calls[side];
            row->untimed_calls[side] /= (double)run_count[side];
            row->calls[side] /= (double)run_count[side];
            row->own_calls[side] /= (double)run_count[side];
            row->total_ns[side] /= (double)run_count[side];
        }
    }
    return true;
}

bool diff_build(struct diff *diff, const struct diff_options *options) {
    *diff = (struct diff){.options = *options};
    /* Elapsed time holds the work that a filter is meant to leave out. */
    const bool is_filtered = options->timeline.kernel_filter || options->timeline.label_filter;
    if (!options->gates)
        diff->options.gates =
            DIFF_GATE_KERNELS | DIFF_GATE_OF(DIFF_GPU) | (is_filtered ? 0 : DIFF_GATE_OF(DIFF_ELAPSED));
    struct builder builder = {.diff = diff};
    bool ok = true;
    for (enum diff_side side = 0; ok && side < DIFF_SIDES; side++) {
        builder.paces[side] = pool_zeroed(&diff->pool, options->run_count[side], sizeof *builder.paces[side]);
        ok = builder.paces[side] != NULL;
        for (uint32_t run = 0; ok && run < options->run_count[side]; run++)
            ok = read_run(&builder, side, run);
    }
    ok = ok && estimate_rows(&builder) && diff_judge(diff);
    if (ok) {
        diff_judge_totals(diff, builder.paces);
        diff->outcome = diff_outcome_of(diff);
        diff_notes_add_rows(diff);
        diff_notes_add_totals(diff);
    }
    ARRAY_FREE(&builder.subjects);
    ARRAY_FREE(&builder.subject_rows);
    diff_cells_free(&builder.cells);
    map_free(&builder.mix_rows);
    if (diff->pool.failed)
        diff->error = NULL;
    return ok && !diff->pool.failed;
}

void diff_free(struct diff *diff) {
    ARRAY_FREE(&diff->rows);
    ARRAY_FREE(&diff->notes);
    pool_free(&diff->pool);
}
