/* The notes on what a report lacks. */
#include "report/notes/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "capture/format/words.h"
#include "report/builder.h"
#include "report/inspection/compiler.h"
#include "report/inspection/inspection.h"
#include "report/notes/hidden_names.h"
#include "report/notes/unfinished.h"
#include "report/pause/stretches.h"
#include "timeline/limits.h"

enum {
    MAX_NOTES_OF_A_KIND = 8,
    MAX_LISTED_KERNELS = 24,
    MAX_LISTED_NAME_BYTES = 80, /* so that they all fit in one note */
    MAX_NOTES = 5 * (MAX_NOTES_OF_A_KIND + 1) + CAPTURE_MISS_REASON_COUNT + CAPTURE_FALLBACK_COUNT +
                CAPTURE_OBSTACLE_COUNT + LIMITS_MAX_SENTENCES + REPORT_KIND_COUNT + 30,
};

#define MOSTLY_INSPECTED 0.95

void notes_add(struct draft *draft, enum note_weight weight, const char *key, const char *format, ...) {
    char text[2 * CAPTURE_MAX_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct report_note *notes = draft->report->notes.items;
    size_t place = draft->report->notes.count++;
    for (; weight == WARNING && place && !notes[place - 1].is_warning; place--)
        notes[place] = notes[place - 1];
    notes[place] = (struct report_note){key, pool_text(draft->pool, text), weight == WARNING};
}

static void pass_on_notes(struct draft *draft, enum timeline_note_kind kind, const char *key) {
    size_t count = 0;
    ARRAY_EACH (entry, &draft->run->notes)
        if (entry->kind == kind && count++ < MAX_NOTES_OF_A_KIND)
            notes_add(draft, WARNING, key, "%s", entry->text);
    if (count > MAX_NOTES_OF_A_KIND)
        notes_add(draft, WARNING, key, "And %zu more like these.", count - MAX_NOTES_OF_A_KIND);
}

/* A kernel's variants share a note. */
static void note_replacements(struct draft *draft) {
    const struct capture_kernel *noted[MAX_NOTES_OF_A_KIND];
    size_t count = 0;
    ARRAY_EACH (row, &draft->report->kernels) {
        const struct capture_kernel *facts = row->kernel ? &row->kernel->facts : NULL;
        bool is_news = facts && *facts->replace_kernel;
        for (size_t i = 0; is_news && i < count; i++)
            is_news = strcmp(noted[i]->replace_kernel, facts->replace_kernel) != 0 ||
                      strcmp(noted[i]->replace_words, facts->replace_words) != 0;
        if (!is_news)
            continue;
        if (count == MAX_NOTES_OF_A_KIND) {
            notes_add(draft, WARNING, "replaced", "More kernels were to be replaced: see `vklap report --detail`.");
            return;
        }
        noted[count++] = facts;
        notes_add(draft, WARNING, facts->replacement_hash ? "replaced" : "not_replaced", "%s was %sreplaced: %s",
                  facts->replace_kernel, facts->replacement_hash ? "" : "not ", facts->replace_words);
    }
}

/* A filter that finds nothing is probably mistyped. A kernel's variants are listed once. */
static void note_filtered_kernels(struct draft *draft) {
    if (draft->report->kernels.count || (draft->filters->kernel_filter && draft->report->operations.count))
        return;
    struct map listed = {0};
    const char *names = "";
    ARRAY_EACH (kernel, &draft->run->kernels) {
        const uint64_t key = map_key_text(0, names_to_type(*kernel));
        if (!(*kernel)->is_filtered_out || map_find(&listed, key, &(size_t){0}))
            continue;
        draft->pool->failed |= !map_put(&listed, key, 0);
        if (listed.count <= MAX_LISTED_KERNELS)
            names =
                pool_format(draft->pool, "%s%s%.*s", names, *names ? ", " : "",
                            (int)text_cut_bytes(names_to_type(*kernel), MAX_LISTED_NAME_BYTES), names_to_type(*kernel));
    }
    if (listed.count > MAX_LISTED_KERNELS)
        names = pool_format(draft->pool, "%s and %zu more", names, listed.count - MAX_LISTED_KERNELS);
    if (listed.count)
        notes_add(draft, WARNING, "filtered_kernels", "These kernels did run, and the filter left them out: %s.",
                  names);
    map_free(&listed);
}

static void note_unknown_commands(struct draft *draft) {
    char names[CAPTURE_MAX_TEXT_BYTES] = "";
    ARRAY_EACH (entry, &draft->run->notes) {
        const size_t used = strlen(names);
        if (entry->kind == TIMELINE_NOTE_UNKNOWN_COMMAND)
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", entry->text);
    }
    if (*names)
        notes_add(draft, REMARK, "unknown_commands",
                  "The program fetched commands that vklap does not know. If it used them, their time went to the work "
                  "beside them: %s.",
                  names);
}

static void note_limits(struct draft *draft) {
    const struct limits limits =
        limits_describe(draft->run, report_concerns(draft->report->options.grouping), draft->pool);
    for (size_t i = 0; i < limits.count; i++)
        notes_add(draft, WARNING, REPORT_LIMIT_REACHED, "%s", limits.items[i]);
    const struct table *kernels = &draft->builder->kernels, *groups = &draft->builder->groups;
    if (kernels->folds_mixes || groups->folds_mixes)
        notes_add(draft, WARNING, REPORT_LIMIT_REACHED,
                  "The run has too many different mixed groups: later ones share the row (other mixes). Narrow it with "
                  "--kernel, --label, --from or --to.");
    if (kernels->has_unwatched_shapes || groups->has_unwatched_shapes)
        notes_add(
            draft, REMARK, REPORT_UNWATCHED_SHAPES,
            "The run has too many different shapes to watch: calls of the later ones are never flagged as possibly "
            "preempted.");
}

/* Any running program has some work under way. That is only worth a word when it is slow, or all that there is. */
static void note_unfinished(struct draft *draft) {
    size_t count = 0;
    ARRAY_EACH (work, &draft->report->unfinished) {
        const bool is_alarming = unfinished_is_alarming(work);
        if ((is_alarming || draft->report->empty_reason) && count++ < MAX_NOTES_OF_A_KIND)
            notes_add(draft, is_alarming ? WARNING : REMARK, capture_miss_key(unfinished_reason(work)), "%s",
                      unfinished_describe(draft, work));
    }
    if (count > MAX_NOTES_OF_A_KIND)
        notes_add(draft, WARNING, capture_miss_key(CAPTURE_MISS_UNFINISHED), "And %zu more like these.",
                  count - MAX_NOTES_OF_A_KIND);
}

static void note_misses(struct draft *draft) {
    static const char *const classes[] = {
        [CAPTURE_UNTIMED] = "untimed", [CAPTURE_DROPPED] = "dropped", [CAPTURE_EXCLUDED] = "excluded"};
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
        const uint64_t count = draft->report->counts.missed[reason];
        const enum capture_miss_class class = capture_miss_class(reason);
        if (count > unfinished_count_dropped(draft->report, reason)) /* note_unfinished() covers those */
            notes_add(draft, class == CAPTURE_EXCLUDED ? REMARK : WARNING, capture_miss_key(reason), "%s %s %s: %s.",
                      units_count(count).text, count == 1 ? "dispatch was" : "dispatches were", classes[class],
                      reason == CAPTURE_MISS_FILTERED ? "a filter left them out" : capture_miss_words(reason));
    }
}

static void note_inspection(struct draft *draft) {
    const struct report *report = draft->report;
    for (enum capture_obstacle obstacle = 0; report->is_inspected && obstacle < CAPTURE_OBSTACLE_COUNT; obstacle++) {
        const char *text = inspection_describe_obstacle(draft, obstacle);
        if (text)
            notes_add(draft, WARNING, "not_counted", "%s", text);
    }
    if (report->is_inspected && report->counts.timed && report->inspected_share < MOSTLY_INSPECTED)
        notes_add(draft, REMARK, "partly_inspected", "Only %s of the kernels' time is in calls that have counts.",
                  units_percent(report->inspected_share).text);
}

static void note_run(struct draft *draft) {
    const struct report *report = draft->report;
    if (report_running_count(report))
        notes_add(draft, REMARK, "still_running", "The program is still running.");
    bool is_warning;
    const char *unstamped = stretches_note(draft, &is_warning);
    if (unstamped)
        notes_add(draft, is_warning ? WARNING : REMARK, REPORT_RECORDED_PAUSED, "%s", unstamped);
    if (report->stopped_ns)
        notes_add(draft, REMARK, "stopped",
                  "The program was stopped for %s, as by Ctrl-Z or a debugger. No finding counts that time.",
                  units_duration(report->stopped_ns).text);
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        const double share = share_of((double)report->split.lost_ns[kind], (double)report->split.window_ns);
        if ((report->options.allowed >> kind & 1) && share > 0)
            notes_add(draft, REMARK, "allowed", "--allow hides %s, which still costs %s of the window.",
                      report_kind_key(kind), units_percent(share).text);
        else if (report->hidden_kinds >> kind & 1)
            notes_add(draft, REMARK, "allowed", "--allow hides %s.", report_kind_key(kind));
    }
}

static void note_compiler(struct draft *draft) {
    const char *warning = compiler_warn_of_twins(draft->report, draft->pool);
    if (warning)
        notes_add(draft, WARNING, REPORT_TWIN_DIFFERS, "%s", warning);
}

static void note_hidden_names(struct draft *draft) {
    bool is_urgent;
    const char *advice = hidden_names_advice(draft->report, &is_urgent);
    if (advice)
        notes_add(draft, is_urgent ? WARNING : REMARK, "hidden_names", "%s", advice);
}

void draft_add_notes(struct draft *draft) {
    struct report *report = draft->report;
    if (!POOL_LIST(draft->pool, &report->notes, MAX_NOTES))
        return;
    if (!report->kernels.count && !report->counts.timed && !report->sessions.count)
        report->empty_reason = notes_why_empty(draft, &report->empty_key);
    if (!draft->run->is_inspected)
        report->inspect_command = compiler_inspect_command(report, draft->pool);
    pass_on_notes(draft, TIMELINE_NOTE_FILE, "damaged_file");
    pass_on_notes(draft, TIMELINE_NOTE_WARNING, "warning");
    note_replacements(draft);
    note_filtered_kernels(draft);
    note_hidden_names(draft);
    note_limits(draft);
    note_misses(draft);
    note_unfinished(draft);
    notes_on_fallbacks(draft);
    note_inspection(draft);
    note_compiler(draft);
    notes_on_laps(draft);
    notes_on_window(draft);
    note_run(draft);
    notes_on_devices(draft);
    note_unknown_commands(draft);
}
