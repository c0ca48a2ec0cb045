#include "diff/notes.h"

#include <math.h>
#include <stdarg.h>

#include "base/numbers.h"
#include "base/units.h"
#include "capture/format/words.h"
#include "timeline/limits.h"

enum {
    MAX_VALUES = 8, /* of one condition in one run */
    MAX_FILE_NOTES = 3,
};

#define OVERLAPPED_SHARE 0.25
#define LEAST_STEPS_SHARE 0.5
#define NOTABLE_ONE_OFFS 0.05 /* of the steps' time */
#define INSTRUMENT_DIFFERS "instrument_differs"

/* Distinct texts, in order. */
struct values {
    const char *items[MAX_VALUES];
    size_t count;
};

__attribute__((format(printf, 3, 4))) static void add_note(struct diff *diff, const char *key, const char *format,
                                                           ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = pool_vformat(&diff->pool, format, arguments);
    va_end(arguments);
    diff->pool.failed |= !ARRAY_PUSH(&diff->notes, (struct diff_note){key, text});
}

/* The latest note is about a limit. */
static void mark_as_limit(struct diff *diff) {
    diff->is_incomplete = true;
    if (diff->notes.count)
        diff->notes.items[diff->notes.count - 1].is_limit = true;
}

static void add_value(struct values *values, const char *text) {
    size_t place = 0;
    while (place < values->count && strcmp(values->items[place], text) < 0)
        place++;
    if (values->count == MAX_VALUES || (place < values->count && strcmp(values->items[place], text) == 0))
        return;
    memmove(&values->items[place + 1], &values->items[place], (values->count++ - place) * sizeof text);
    values->items[place] = text;
}

static const char *join_values(struct pool *pool, const struct values *values) {
    const char *text = "none";
    for (size_t i = 0; i < values->count; i++)
        text = i ? pool_format(pool, "%s and %s", text, values->items[i]) : pool_text(pool, values->items[i]);
    return text;
}

static void note_conditions(struct diff *diff, struct diff_conditions *conditions, const struct timeline_run *run,
                            const struct diff_reading *reading) {
    static const struct {
        const char *key, *words;
    } names[DIFF_CONDITION_COUNT] = {
        [DIFF_DEVICE] = {"device_differs", "device"},
        [DIFF_DRIVER] = {"driver_differs", "driver"},
        [DIFF_INSTRUMENT] = {INSTRUMENT_DIFFERS, "instrument"},
        [DIFF_MODE] = {"mode_differs", "mode"},
        [DIFF_PLACEMENT] = {"placement_differs", "placement of stamps"},
        [DIFF_SAMPLING] = {"sampling_differs", "sampling"},
    };
    struct values values[DIFF_CONDITION_COUNT] = {0};
    for (size_t i = 0; i < reading->queue_was_used.count; i++) {
        const struct timeline_queue *queue = run->queues.items[i];
        if (!reading->queue_was_used.items[i] || queue->device->is_own)
            continue;
        add_value(&values[DIFF_DEVICE], queue->device->facts.name);
        add_value(&values[DIFF_DRIVER], queue->device->facts.driver);
        const char *stamps = queue->facts.check.stamps_priced ? "timestamps less their cost" : "timestamps";
        add_value(&values[DIFF_INSTRUMENT], reading->clocked_count ? "kernel clocks" : stamps);
        add_value(&values[DIFF_MODE], timeline_mode_key(queue->process->mode));
        add_value(&values[DIFF_PLACEMENT], timeline_placement_key(queue->facts.placement));
    }
    if (!reading->queue_was_used.count)
        return; /* its kernels were only counted */
    const struct report_sample *sample = &reading->report->sample;
    if (sample->outside_ns)
        add_value(&values[DIFF_SAMPLING], pool_format(&diff->pool, "1 in %s", units_count(sample->rate).text));
    for (int i = 0; i < DIFF_CONDITION_COUNT; i++) {
        const char *text = join_values(&diff->pool, &values[i]);
        if (!conditions->path) {
            conditions->first[i] = text;
        } else if (!conditions->differs[i] && strcmp(text, conditions->first[i]) != 0) {
            conditions->differs[i] = true;
            if (i == DIFF_PLACEMENT && conditions->differs[DIFF_MODE])
                continue; /* a mode brings its placement with it */
            add_note(diff, names[i].key, "The %s differs, which changes times by itself: %s in %s, but %s in %s.",
                     names[i].words, conditions->first[i], conditions->path, text, run->folder);
        }
    }
    if (!conditions->path)
        conditions->path = pool_text(&diff->pool, run->folder);
}

/* Sessions are held to the limit only where there are no kernels. */
static unsigned concerns_of(const struct diff_reading *reading) {
    ARRAY_EACH (subject, &reading->subjects)
        if (subject->type == DIFF_KERNEL && subject->calls)
            return LIMITS_OF_PUSH;
    return LIMITS_OF_PUSH | LIMITS_OF_SESSIONS;
}

static void note_gaps(struct diff *diff, const struct timeline_run *run, const struct diff_reading *reading) {
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
        uint64_t count = 0;
        ARRAY_EACH (process, &run->processes)
            count += (*process)->counts.missed[reason];
        if (!count || capture_miss_class(reason) == CAPTURE_EXCLUDED ||
            (reason == CAPTURE_MISS_ROLLED_OVER && !run->lacks_oldest))
            continue;
        add_note(diff, "missing_dispatches", "Calls and totals leave out %s dispatches of %s: %s.",
                 units_count(count).text, run->folder, capture_miss_words(reason));
        if (limits_explain_miss(reason))
            mark_as_limit(diff);
    }
    const struct limits limits = limits_describe(run, concerns_of(reading), &diff->pool);
    for (size_t i = 0; i < limits.count; i++) {
        add_note(diff, REPORT_LIMIT_REACHED, "%s: %s", run->folder, limits.items[i]);
        mark_as_limit(diff);
    }
    size_t file_notes = 0;
    ARRAY_EACH (note, &run->notes)
        if (note->kind == TIMELINE_NOTE_FILE && file_notes++ < MAX_FILE_NOTES)
            add_note(diff, "damaged_file", "In %s, %s.", run->folder, note->text);
}

void diff_notes_add_run(struct diff *diff, struct diff_conditions *conditions, const struct timeline_run *run,
                        const struct diff_reading *reading) {
    note_conditions(diff, conditions, run, reading);
    note_gaps(diff, run, reading);
    const double overlapped = share_of((double)reading->overlapped_count, (double)reading->lap_count);
    if (overlapped > OVERLAPPED_SHARE)
        add_note(diff, "overlapped", "In %s, %s of the laps shared the device with other work, and read long.",
                 run->folder, units_percent(overlapped).text);
    ARRAY_EACH (note, &reading->report->notes)
        if (strcmp(note->key, REPORT_MUCH_UNSAMPLED) == 0)
            add_note(diff, REPORT_MUCH_UNSAMPLED, "In %s, %s", run->folder, note->text);
    if (reading->merges_shapes) {
        add_note(diff, "too_many_shapes",
                 "%s has too many different shapes, so unlike calls are compared. Narrow it with "
                 "--kernel, --label, --from or --to.",
                 run->folder);
        mark_as_limit(diff);
    }
    if (reading->skipped_count) {
        add_note(diff, "too_many_mixes", "%s has too many different mixed groups: %s laps were left out.", run->folder,
                 units_count(reading->skipped_count).text);
        mark_as_limit(diff);
    }
}

/* "a", or "a and 2 more", of the rows that `fits` accepts. NULL if there is none. */
static const char *name_rows(struct diff *diff, bool (*fits)(const struct diff_row *)) {
    const char *first = NULL;
    size_t count = 0;
    ARRAY_EACH (row, &diff->rows)
        if (fits(row) && !count++)
            first = row->name;
    return count > 1 ? pool_format(&diff->pool, "%s and %zu more", first, count - 1) : first;
}

static bool is_undecided(const struct diff_row *row) {
    return row->undecided;
}

static bool is_clocked_on_one_side(const struct diff_row *row) {
    return diff_row_is_compared(row) && (row->running_ns[DIFF_OLD] > 0) != (row->running_ns[DIFF_NEW] > 0);
}

static bool is_unchecked(const struct diff_row *row) {
    return row->gated && (row->lacks_time || (row->verdict == DIFF_SHARED &&
                                              (row->own_calls[DIFF_OLD] > 0) != (row->own_calls[DIFF_NEW] > 0)));
}

static void note_rows_of_two_kinds(struct diff *diff) {
    const char *names = name_rows(diff, is_clocked_on_one_side);
    ARRAY_EACH (note, &diff->notes)
        if (strcmp(note->key, INSTRUMENT_DIFFERS) == 0)
            names = NULL; /* that note says it of all rows */
    if (names)
        add_note(diff, INSTRUMENT_DIFFERS,
                 "Timed by kernel clocks on one side and by stamps on the other, which changes times by "
                 "itself: %s. `vklap report` says why.",
                 names);
    if ((names = name_rows(diff, is_unchecked)))
        add_note(diff, "not_compared", "Not compared, for lack of a time of their own on one side: %s.", names);
}

void diff_notes_add_rows(struct diff *diff) {
    note_rows_of_two_kinds(diff);
    if (diff->drift != 0)
        add_note(diff, "drift",
                 "Nearly all kernels are about %s %s. Whole runs vary that much, so each kernel is judged "
                 "against the others. More runs a side would show whether it is real.",
                 units_percent(fabs(diff->drift)).text, diff->drift > 0 ? "slower" : "faster");
    const char *undecided = name_rows(diff, is_undecided);
    if (undecided)
        add_note(diff, "too_noisy",
                 "Over the limit, but too noisy to call slower: %s. Give more calls, or more runs a "
                 "side: vklap diff OLD... vs NEW...",
                 undecided);
}

static void note_steps(struct diff *diff) {
    const struct diff_whole *whole = &diff->whole;
    if (whole->is_regrouped)
        add_note(diff, "steps_regrouped",
                 "The same number of dispatches is cut into other steps, so the new totals are for as many dispatches "
                 "as an old step has.");
    const double share = fmin(whole->steps_share[DIFF_OLD], whole->steps_share[DIFF_NEW]);
    if (share < LEAST_STEPS_SHARE)
        add_note(diff, "outside_steps",
                 "The steps hold only %s of a run's GPU time, and the totals leave out the rest. Compare "
                 "it too, with --label, or --from and --to.",
                 units_percent(share).text);
    for (int side = 0; side < DIFF_SIDES; side++)
        if (whole->set_aside_ns[side] > NOTABLE_ONE_OFFS * whole->steps[side] * whole->totals[DIFF_ELAPSED].ns[side])
            add_note(diff, "one_offs",
                     "The %s side's time a step leaves out %s of warm-up or pauses that did not recur.",
                     side == DIFF_OLD ? "old" : "new", units_duration(llround(whole->set_aside_ns[side])).text);
}

void diff_notes_add_totals(struct diff *diff) {
    const struct diff_whole *whole = &diff->whole;
    if (!whole->has_totals)
        return;
    if (whole->is_by_step)
        note_steps(diff);
    else if (whole->has_old_sample)
        add_note(diff, "sampled",
                 "A run that an earlier vklap sampled has no steps, so whole runs are compared, by an estimate. Record "
                 "it again, or give --gate kernels.");
    else if (whole->has_any_steps)
        add_note(diff, "steps_differ",
                 "Only some of the runs have steps, so whole runs are compared, and a longer run counts as slower.");
    for (enum diff_total_kind kind = 0; kind < DIFF_TOTAL_COUNT; kind++)
        if (whole->totals[kind].undecided && !diff->is_incomplete)
            add_note(diff, DIFF_TOTAL_TOO_NOISY,
                     "%s is over the limit, but %s. Give more steps, or more runs a side: vklap diff "
                     "OLD... vs NEW...",
                     diff_total_name(diff, kind),
                     whole->totals[kind].hides_in_outliers ? "only through extreme calls, which may have been preempted"
                                                           : "noise could explain that");
}
