/* What a reader must know to trust the figures, and why a run is empty. */
#include <stdarg.h>
#include <stdio.h>

#include "base/units.h"
#include "capture/format/words.h"
#include "report/builder.h"
#include "report/hidden_names.h"
#include "report/inspection/compiler.h"
#include "report/inspection/inspection.h"
#include "report/unfinished.h"
#include "timeline/limits.h"

enum {
    MAX_NOTES_OF_A_KIND = 8,
    MAX_NAMED_KERNELS = 3,
    MAX_NOTES = 5 * (MAX_NOTES_OF_A_KIND + 1) + CAPTURE_MISS_REASON_COUNT + CAPTURE_FALLBACK_COUNT +
                CAPTURE_OBSTACLE_COUNT + LIMITS_MAX_SENTENCES + REPORT_MAX_KINDS + 30,
};

#define MOSTLY_SHARED 0.2
#define MUCH_OF_WINDOW 0.1
#define MOSTLY_INSPECTED 0.95
#define MUCH_UNCERTAIN 0.05
#define COSTLY_STAMPS 0.02

enum weight {
    REMARK,
    WARNING
};

/* Warnings stay before remarks. */
__attribute__((format(printf, 4, 5))) static void note(struct draft *draft, enum weight weight, const char *key,
                                                       const char *format, ...) {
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
            note(draft, WARNING, key, "%s", entry->text);
    if (count > MAX_NOTES_OF_A_KIND)
        note(draft, WARNING, key, "And %zu more like these.", count - MAX_NOTES_OF_A_KIND);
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
            note(draft, WARNING, "replaced", "More kernels were to be replaced: see `vklap report --detail`.");
            return;
        }
        noted[count++] = facts;
        note(draft, WARNING, facts->replacement_hash ? "replaced" : "not_replaced", "%s was %sreplaced: %s",
             facts->replace_kernel, facts->replacement_hash ? "" : "not ", facts->replace_words);
    }
}

static void note_unknown_commands(struct draft *draft) {
    char names[CAPTURE_MAX_TEXT_BYTES] = "";
    ARRAY_EACH (entry, &draft->run->notes) {
        const size_t used = strlen(names);
        if (entry->kind == TIMELINE_NOTE_UNKNOWN_COMMAND)
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", entry->text);
    }
    if (*names)
        note(draft, REMARK, "unknown_commands",
             "The program fetched commands that vklap does not know. If it used them, their time went to the work "
             "beside them: %s.",
             names);
}

static void note_limits(struct draft *draft) {
    const struct limits limits =
        limits_describe(draft->run, report_concerns(draft->report->options.grouping), draft->pool);
    for (size_t i = 0; i < limits.count; i++)
        note(draft, WARNING, REPORT_LIMIT_REACHED, "%s", limits.items[i]);
    const struct table *kernels = &draft->builder->kernels, *groups = &draft->builder->groups;
    if (kernels->folds_mixes || groups->folds_mixes)
        note(draft, WARNING, REPORT_LIMIT_REACHED,
             "The run has too many different mixed groups: later ones share the row (other mixes). Narrow it with "
             "--kernel, --label, --from or --to.");
    if (kernels->has_unwatched_shapes || groups->has_unwatched_shapes)
        note(draft, REMARK, REPORT_UNWATCHED_SHAPES,
             "The run has too many different shapes to watch: calls of the later ones are never flagged as possibly "
             "preempted.");
}

/* Any running program has some work under way. That is only worth a word when it is slow, or all that there is. */
static void note_unfinished(struct draft *draft) {
    size_t count = 0;
    ARRAY_EACH (work, &draft->report->unfinished) {
        const bool is_alarming = unfinished_is_alarming(work);
        if ((is_alarming || draft->report->empty_reason) && count++ < MAX_NOTES_OF_A_KIND)
            note(draft, is_alarming ? WARNING : REMARK, capture_miss_key(unfinished_reason(work)), "%s",
                 unfinished_describe(draft, work));
    }
    if (count > MAX_NOTES_OF_A_KIND)
        note(draft, WARNING, capture_miss_key(CAPTURE_MISS_UNFINISHED), "And %zu more like these.",
             count - MAX_NOTES_OF_A_KIND);
}

static void note_misses(struct draft *draft) {
    static const char *const classes[] = {
        [CAPTURE_UNTIMED] = "untimed", [CAPTURE_DROPPED] = "dropped", [CAPTURE_EXCLUDED] = "excluded"};
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
        const uint64_t count = draft->report->counts.missed[reason];
        const enum capture_miss_class class = capture_miss_class(reason);
        if (count > unfinished_count_dropped(draft->report, reason)) /* or else the notes that name them say it all */
            note(draft, class == CAPTURE_EXCLUDED ? REMARK : WARNING, capture_miss_key(reason), "%s %s %s: %s.",
                 units_count(count).text, count == 1 ? "dispatch was" : "dispatches were", classes[class],
                 reason == CAPTURE_MISS_FILTERED ? "a filter left them out" : capture_miss_words(reason));
    }
}

/* Whether the run is worth repeating in inside mode: it was not made so, and all of its queues could do it. */
static bool could_go_inside(const struct report *report) {
    ARRAY_EACH (device, &report->devices)
        ARRAY_EACH (queue, &device->queues)
            if (queue->usage.dispatches &&
                (queue->process->mode == CAPTURE_MODE_INSIDE || !queue->facts.check.has_inside_features ||
                 queue->facts.check.kernel_clock > CAPTURE_KERNEL_CLOCK_GOOD))
                return false;
    return report->counts.timed > 0;
}

/* One note for each reason, which names the kernels with the most calls. */
static void note_fallbacks(struct draft *draft) {
    const struct report_fallback *fallbacks = draft->report->fallbacks.items;
    for (size_t first = 0, end = 0; first < draft->report->fallbacks.count; first = end) {
        uint64_t count = 0;
        const char *names = "";
        for (; end < draft->report->fallbacks.count && fallbacks[end].key == fallbacks[first].key; end++) {
            count += fallbacks[end].count;
            if (end - first < MAX_NAMED_KERNELS)
                names = pool_format(draft->pool, "%s%s%.200s", names, *names ? ", " : "", fallbacks[end].name);
        }
        if (end - first > MAX_NAMED_KERNELS)
            names = pool_format(draft->pool, "%s and %zu more", names, end - first - MAX_NAMED_KERNELS);
        note(draft, WARNING, "timed_by_stamps", "Stamps timed %s %s of %s: %s.", units_count(count).text,
             count == 1 ? "dispatch" : "dispatches", names, fallbacks[first].words);
    }
}

static void note_inspection(struct draft *draft) {
    const struct report *report = draft->report;
    for (enum capture_obstacle obstacle = 0; report->is_inspected && obstacle < CAPTURE_OBSTACLE_COUNT; obstacle++) {
        const char *text = inspection_describe_obstacle(draft, obstacle);
        if (text)
            note(draft, WARNING, "not_counted", "%s", text);
    }
    if (report->is_inspected && report->counts.timed && report->inspected_share < MOSTLY_INSPECTED)
        note(draft, REMARK, "partly_inspected", "Only %s of the kernels' time is in calls that have counts.",
             units_percent(report->inspected_share).text);
}

static void note_laps(struct draft *draft) {
    const struct report *report = draft->report;
    const struct report_builder *builder = draft->builder;
    const double shared = share_of((double)report->mixed_ns, (double)report->grouped_ns);
    if (shared > MOSTLY_SHARED)
        note(draft, WARNING, "mostly_shared", "%s of the time is shared by work with no barrier between. %s",
             units_percent(shared).text,
             could_go_inside(report) ? "`vklap run --mode inside` gives each dispatch its own time."
                                     : "`vklap run --mode isolate` times each dispatch alone.");
    if (report->ordered_ns)
        note(draft, REMARK, "timed_in_turn",
             "%s of the time is in laps that hold several kernels, which ran in turn and have no time of their own%s.",
             units_percent(share_of((double)report->ordered_ns, (double)report->grouped_ns)).text,
             strcmp(report->placement, "buffer") == 0 ? ": placement buffer stamps only the ends of command buffers"
                                                      : "");
    if (builder->overlapped_count)
        note(draft, WARNING, "overlapped",
             "%s laps (%s) overlapped work of another queue or process on the same device, and may read long.",
             units_count(builder->overlapped_count).text, units_duration(builder->overlapped_ns).text);
    struct evidence_sum preempted = {0}, warm_up = {0};
    ARRAY_EACH (row, &report->kernels) {
        preempted.count += row->preempted_count;
        preempted.ns += row->preempted_ns;
        warm_up.count += row->warm_up_count;
        warm_up.ns += row->warm_up_ns;
    }
    if (warm_up.count)
        note(draft, warm_up.ns * 20 > report->grouped_ns ? WARNING : REMARK, "warm_up",
             "%s first %s far longer than later ones, by %s in all: warm-up, which totals and means include.",
             units_count(warm_up.count).text, warm_up.count == 1 ? "call ran" : "calls ran",
             units_duration(warm_up.ns).text);
    if (preempted.count)
        note(draft, preempted.ns * 20 > report->grouped_ns ? WARNING : REMARK, "possibly_preempted",
             "%s %s far longer than usual, by %s in all: possibly preempted. Medians are the safer guide.",
             units_count(preempted.count).text, preempted.count == 1 ? "dispatch ran" : "dispatches ran",
             units_duration(preempted.ns).text);
    const double uncertain = share_of((double)builder->uncertain_ns, (double)report->grouped_ns);
    if (uncertain > MUCH_UNCERTAIN)
        note(draft, WARNING, "uncertain",
             "%s of the time is in laps that may hold part of a wait, or of a neighbour's time.",
             units_percent(uncertain).text);
}

static void note_window(struct draft *draft) {
    const struct report *report = draft->report;
    const double unobserved = share_of((double)report->split.unobserved_ns, (double)report->split.window_ns);
    if (!report->no_score_reason && unobserved > MUCH_OF_WINDOW)
        note(draft, WARNING, "much_unobserved",
             "%s of the window is work that was left out, and the gaps around it. The score takes it for useful.",
             units_percent(unobserved).text);
    const double unexplained = share_of((double)report->split.unexplained_ns, (double)report->split.window_ns);
    const bool is_after_kernels = draft->totals.empty_ns > report->split.unexplained_ns / 2;
    if (!report->no_score_reason && unexplained > MUCH_OF_WINDOW)
        note(draft, WARNING, "much_unexplained",
             "For %s of the window the device was idle with work submitted, which the score does not count. %s",
             units_percent(unexplained).text,
             is_after_kernels ? "Most of it follows kernels: before a stamp, or in pauses too long for a barrier, as "
                                "when the device is shared."
                              : "Look for many small submissions, waits on events or semaphores, or another program on "
                                "the device.");
}

static void note_end_stamps(struct draft *draft, const struct report_queue *queue) {
    static const char *const verdicts[] = {
        [CAPTURE_VERDICT_NOT_RUN] = "the self-check did not run",
        [CAPTURE_VERDICT_INCONCLUSIVE] = "the self-check was inconclusive",
        [CAPTURE_VERDICT_REFUSED] = "the self-check refused launch stamps",
        [CAPTURE_VERDICT_PROVED] = "as asked",
        [CAPTURE_VERDICT_UNSAFE] = "the self-check's kernels computed wrongly between launch stamps",
    };
    const struct capture_check *check = &queue->facts.check;
    const char *where = "", *why = verdicts[check->verdict];
    if (queue->facts.placement == CAPTURE_PLACEMENT_BEFORE_BARRIER) {
        where = " before barriers";
        why = "the self-check found that they land late after one";
    } else if (queue->facts.placement == CAPTURE_PLACEMENT_LAUNCH) {
        where = " for most groups";
        why = "launch stamps are not proved for their commands or barriers";
    }
    note(draft, REMARK, "end_stamps", "End stamps were used%s (%s)%s%s%s.", where, why,
         check->end_stamp_ns ? ": each adds about " : "",
         check->end_stamp_ns ? units_duration(check->end_stamp_ns).text : "",
         !check->end_stamp_ns   ? ""
         : check->stamps_priced ? " to the run"
                                : " to its group");
}

/* Where stamps stood, if not in the cheapest place, and what they cost. */
static void note_placement(struct draft *draft) {
    const struct report_queue *end_stamped = NULL;
    bool are_unsafe = false, are_wrong = false, drains = false;
    int64_t flush_ns = 0;
    ARRAY_EACH (device, &draft->report->devices) {
        ARRAY_EACH (queue, &device->queues) {
            const struct capture_check *check = &queue->facts.check;
            const enum capture_placement placement = queue->facts.placement;
            if (!queue->usage.dispatches)
                continue;
            are_unsafe |= placement == CAPTURE_PLACEMENT_BUFFER && check->verdict == CAPTURE_VERDICT_UNSAFE;
            are_wrong |= check->end_stamps == CAPTURE_END_STAMPS_WRONG;
            flush_ns = max_of(flush_ns, check->buffer_flush_ns);
            if (placement == CAPTURE_PLACEMENT_END || placement == CAPTURE_PLACEMENT_BEFORE_BARRIER ||
                (placement == CAPTURE_PLACEMENT_LAUNCH && queue->has_mostly_end_stamps))
                end_stamped = queue;
            else
                drains |= check->end_stamp_drains;
        }
    }
    if (are_unsafe)
        note(draft, WARNING, "stamps_unsafe",
             "Only whole command buffers were timed: the self-check's kernels computed wrongly with stamps between "
             "them.");
    if (are_wrong)
        note(draft, WARNING, "stamps_wrong",
             "Only whole command buffers were timed: wherever the self-check put stamps between its kernels, they gave "
             "wrong times. Those of whole buffers may be wrong too.");
    if (end_stamped && strcmp(draft->report->mode, "isolate") != 0 && draft->report->instrument != REPORT_KERNEL_CLOCKS)
        note_end_stamps(draft, end_stamped);
    if (flush_ns)
        note(draft, REMARK, "buffer_flush",
             "Stamps also add about %s to each command buffer, in no lap: a driver may end one that holds any with a "
             "flush.",
             units_duration(flush_ns).text);
    if (drains)
        note(draft, REMARK, "end_stamp_drains",
             "A command buffer's last stamp drains the queue: buffers that could overlap ran in turn.");
}

static void note_devices(struct draft *draft) {
    const struct report_queue *fell_back = NULL;
    bool is_cpu = false;
    int64_t inferred_error_ns = -1;
    ARRAY_EACH (device, &draft->report->devices) {
        if (!device->usage.dispatches)
            continue;
        is_cpu |= device->identity.facts.is_cpu;
        if (!device->identity.calibrated)
            inferred_error_ns = max_of(inferred_error_ns, device->identity.clock_error_ns);
        ARRAY_EACH (queue, &device->queues) {
            if (queue->usage.dispatches && fallbacks_has_whole_queue(queue->process, &queue->facts.check))
                fell_back = queue;
        }
    }
    const double stamps = share_of((double)draft->report->stamps_ns, (double)draft->report->split.window_ns);
    if (!is_cpu && !draft->report->no_score_reason && stamps > COSTLY_STAMPS)
        note(draft, WARNING, REPORT_COSTLY_STAMPS, "The stamps themselves took about %.0f%% of the window; %s.",
             stamps * 100,
             could_go_inside(draft->report) ? "`vklap run --mode inside` needs none between kernels"
                                            : "`vklap run --sample 10` costs less");
    if (fell_back)
        note(draft, WARNING, "inside_fell_back", "Mode inside fell back to stamps: %s.",
             CAPTURE_KERNEL_CLOCK_WORDS[fell_back->facts.check.kernel_clock].words);
    if (is_cpu)
        note(draft, REMARK, "cpu_device", "The device is a CPU: its times say little about a GPU's.");
    note_placement(draft);
    if (inferred_error_ns >= 0)
        note(draft, REMARK, "uncalibrated",
             "The device has no calibrated clock. Durations are right, but its work is placed against the host's only "
             "to within about %s.",
             units_duration(inferred_error_ns).text);
}

static void note_run(struct draft *draft) {
    const struct report *report = draft->report;
    if (report_running_count(report))
        note(draft, REMARK, "still_running", "The program is still running.");
    if (report->stopped_ns)
        note(draft, REMARK, "stopped",
             "The program was stopped for %s, as by Ctrl-Z or a debugger. No finding counts that time.",
             units_duration(report->stopped_ns).text);
    for (enum report_kind kind = 0; kind < REPORT_MAX_KINDS; kind++)
        if ((report->options.allowed >> kind & 1) && report->split.lost_ns[kind])
            note(draft, REMARK, "allowed", "An allowed finding is hidden, and still costs %s of the window.",
                 units_percent(share_of((double)report->split.lost_ns[kind], (double)report->split.window_ns)).text);
}

static const char *why_empty(const struct draft *draft, const char **key) {
    const struct report *report = draft->report;
    bool has_device = false;
    ARRAY_EACH (device, &report->devices)
        has_device |= !device->identity.is_own;
    bool is_cut = false;
    ARRAY_EACH (entry, &draft->run->notes)
        is_cut |= entry->kind == TIMELINE_NOTE_FILE;
    const struct timeline_options *filters = draft->filters;
    const bool is_narrowed = filters->from_ns || filters->to_ns || filters->kernel_filter || filters->label_filter;
    const struct {
        bool holds;
        const char *key, *reason;
    } reasons[] = {
        {!report->processes.count && draft->run->unusable_file_count, "unreadable", "no capture could be read"},
        {!*report->folder, "no_sessions", "no session was recorded"},
        {report->counts.missed[CAPTURE_MISS_NO_TIMESTAMPS] > 0, "no_timestamps",
         "no timestamp support: the program's queues cannot time their work"},
        {report->unfinished.count && !report->untimed && !report->excluded, "unfinished",
         "the program submitted work, but it is unfinished"},
        {report->untimed || report->dropped, "untimed", "every dispatch was untimed or dropped"},
        {report->excluded && filters->kernel_filter && strpbrk(filters->kernel_filter, "[(@"), "excluded",
         "the filters left nothing: a name with [constants], a (size) or an @hash must be whole, and have no * or ?"},
        {report->excluded || (is_narrowed && report->processes.count), "excluded",
         "the filters or the time range left nothing"},
        {strcmp(report->mode, "none") == 0, "layer_not_loaded",
         "layer not loaded: no process started Vulkan with it (see `vklap doctor`)"},
        {report->operations.count > 0, "no_dispatches", "no dispatches: the program only drew or copied"},
        {is_cut, "incomplete", "the capture ends before any work: see the warning"},
        {!has_device, "no_device", "no device: the program started Vulkan, but created no device"},
        {true, "no_dispatches", "no dispatches: the program created a device, but submitted no compute work"},
    };
    size_t first = 0;
    while (!reasons[first].holds)
        first++;
    *key = reasons[first].key;
    return reasons[first].reason;
}

static void note_compiler(struct draft *draft) {
    const char *warning = compiler_warn_of_twins(draft->report, draft->pool);
    if (warning)
        note(draft, WARNING, REPORT_TWIN_DIFFERS, "%s", warning);
}

static void note_hidden_names(struct draft *draft) {
    bool is_urgent;
    const char *advice = hidden_names_advice(draft->report, &is_urgent);
    if (advice)
        note(draft, is_urgent ? WARNING : REMARK, "hidden_names", "%s", advice);
}

void draft_add_notes(struct draft *draft) {
    struct report *report = draft->report;
    if (!POOL_LIST(draft->pool, &report->notes, MAX_NOTES))
        return;
    if (!report->kernels.count && !report->counts.timed && !report->sessions.count)
        report->empty_reason = why_empty(draft, &report->empty_key);
    if (!draft->run->is_inspected)
        report->inspect_command = compiler_inspect_command(report, draft->pool);
    pass_on_notes(draft, TIMELINE_NOTE_FILE, "damaged_file");
    pass_on_notes(draft, TIMELINE_NOTE_WARNING, "warning");
    note_replacements(draft);
    note_hidden_names(draft);
    note_limits(draft);
    note_misses(draft);
    note_unfinished(draft);
    note_fallbacks(draft);
    note_inspection(draft);
    note_compiler(draft);
    note_laps(draft);
    note_window(draft);
    note_run(draft);
    note_devices(draft);
    note_unknown_commands(draft);
}
