/* The terminal report: the score, what to fix, then where the time went. */
#include "render/text/text.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/units.h"
#include "render/safe.h"

enum {
    USUAL_ROWS = 11,
    BRIEF_ROWS = 8,
    USUAL_VERDICTS = 5,
    BRIEF_VERDICTS = 3,
    USUAL_TASKS = 3,
    USUAL_DEVICE_ROWS = 16,
    FULL_FINDINGS = 3, /* the others get one line */
    SUBJECT_TIME_COLUMNS = sizeof ",  (1.00 ms)" - 1,
    SCORE_BAR_COLUMNS = 20,
    FINDING_INDENT = 5,
};

void text_heading(struct screen *screen, const char *title) {
    screen_blank_line(screen);
    screen_say(screen, SCREEN_HEADING, "%s", title);
}

const char *text_timed_dispatches(struct screen *screen, const struct report *report) {
    const uint64_t count = report->counts.timed, outside_count = report->sample.outside_dispatches;
    return pool_format(&screen->pool, "%s dispatch%s timed%s", units_count(count).text, count == 1 ? "" : "es",
                       outside_count
                           ? pool_format(&screen->pool, " (%s only by their buffers)", units_count(outside_count).text)
                           : "");
}

void text_title(struct screen *screen, const struct report *report) {
    const struct report_device *first = NULL;
    size_t devices = 0;
    ARRAY_EACH (device, &report->devices) {
        if (!device->identity.is_own && (device->usage.operations || report->empty_reason) && !devices++)
            first = device;
    }
    screen_line(screen, 0);
    if (!report->processes.count)
        return;
    const struct timeline_process *process = report->processes.items;
    if (first && first->queues.count)
        process = first->queues.items[0].process;
    screen_say(screen, SCREEN_BOLD, "%s", process->program);
    if (report->processes.count > 1)
        screen_say(screen, SCREEN_PLAIN, " (%zu processes)", report->processes.count);
    if (devices == 1)
        screen_say(screen, SCREEN_PLAIN, " on %s", first->title);
    else if (devices)
        screen_say(screen, SCREEN_PLAIN, " on %zu devices", devices);
    if (strcmp(report->mode, "none") == 0)
        return;
    screen_line(screen, 0);
    screen_say(screen, SCREEN_DIM, "%s, %s untimed, %s dropped", text_timed_dispatches(screen, report),
               units_count(report->untimed).text, units_count(report->dropped).text);
    if (report->excluded)
        screen_say(screen, SCREEN_DIM, ", %s excluded", units_count(report->excluded).text);
    screen_say(screen, SCREEN_DIM, "; mode %s, placement %s", report->mode, report->placement);
    if (report->instrument)
        screen_say(screen, SCREEN_DIM, ", by %s",
                   report->instrument == REPORT_TIMESTAMPS ? "timestamps" : "kernel clocks");
}

static enum screen_style score_style(double score) {
    if (score >= 85)
        return SCREEN_GREEN;
    return score >= 60 ? SCREEN_YELLOW : SCREEN_RED;
}

static void write_steps(struct screen *screen, const struct report *report) {
    const struct report_steps *steps = &report->steps;
    screen_line(screen, 2);
    if (steps->startup_ns > steps->median_ns)
        screen_say(screen, SCREEN_PLAIN, "%s of start-up, then ", units_duration(steps->startup_ns).text);
    screen_say(screen, SCREEN_PLAIN, "%s steps of %s with %s dispatch%s each", units_count(steps->count).text,
               units_duration(steps->median_ns).text, units_count(steps->dispatches).text,
               steps->dispatches == 1 ? "" : "es");
    if (report->no_score_reason || fabs(steps->score - report->score) <= 2)
        return;
    screen_line(screen, 2);
    screen_say(screen, SCREEN_PLAIN, "The steps alone score %.0f", steps->score);
    screen_say(screen, SCREEN_DIM, " (--from %" PRId64 "us --to %" PRId64 "us)",
               (steps->start_ns - report->origin_ns) / NS_PER_US, (steps->end_ns - report->origin_ns) / NS_PER_US + 1);
}

static bool stands_by_the_score(const struct report_note *note) {
    return strcmp(note->key, REPORT_COSTLY_STAMPS) == 0 || strcmp(note->key, REPORT_SAMPLED) == 0 ||
           strcmp(note->key, REPORT_MUCH_UNSAMPLED) == 0;
}

static void write_score_notes(struct screen *screen, const struct report *report) {
    ARRAY_EACH (note, &report->notes) {
        if (stands_by_the_score(note)) {
            screen_line(screen, 2);
            screen_say(screen, note->is_warning ? SCREEN_YELLOW : SCREEN_PLAIN, "%s", note->text);
        }
    }
}

void text_score(struct screen *screen, const struct report *report) {
    screen_blank_line(screen);
    if (report->empty_reason) {
        screen_say(screen, SCREEN_YELLOW, "%s", report->operations.count ? "No score" : "Nothing was timed");
        screen_say(screen, SCREEN_PLAIN, ": %s.", report->empty_reason);
        text_next_step(screen, report);
        return;
    }
    if (report->no_score_reason) {
        screen_say(screen, SCREEN_BOLD, "No score");
        screen_say(screen, SCREEN_PLAIN, ": %s.", report->no_score_reason);
        text_next_step(screen, report);
    } else {
        int64_t busy_ns = 0;
        ARRAY_EACH (device, &report->devices)
            busy_ns += device->scored ? device->usage.busy_ns : 0;
        screen_say(screen, SCREEN_BOLD, "Score ");
        screen_say(screen, score_style(report->score), "%.0f/100  %s", report->score,
                   screen_bar(screen, report->score / 100, SCORE_BAR_COLUMNS));
        screen_say(screen, SCREEN_PLAIN, "  busy for %s of %s",
                   units_percent(share_of((double)busy_ns, (double)report->split.window_ns)).text,
                   units_duration(report->split.window_ns).text);
        if (report->empty_ns > report->split.window_ns / 100)
            screen_say(screen, SCREEN_PLAIN, ", %s of it empty between kernels", units_duration(report->empty_ns).text);
    }
    if (report->steps.count)
        write_steps(screen, report);
    text_stretches(screen, report);
    write_score_notes(screen, report);
    if (report->inspect_command) {
        screen_line(screen, 2);
        screen_say(screen, SCREEN_DIM, "%sTo see why the largest kernels take their time:",
                   report->no_score_reason ? "" : "The score is about keeping the GPU busy. ");
        screen_command(screen, 4, report->inspect_command);
    }
}

struct cost_part {
    int64_t ns;
    const char *words;
};

/* What recurs comes first. A part of under a twentieth is not worth its words. Returns their number. */
static size_t find_cost_parts(struct screen *screen, const struct report *report, const struct report_finding *finding,
                              struct cost_part parts[3]) {
    const int64_t least_ns = finding->lost_ns / 20;
    const bool has_one_offs = finding->warm_up_ns > least_ns || finding->rare_ns > least_ns;
    const bool is_worth_naming = finding->recurs || finding->recurring_ns > least_ns;
    size_t count = 0;
    if (is_worth_naming && finding->lost_per_step_ns)
        parts[count++] = (struct cost_part){finding->lost_per_step_ns, "a step"};
    else if (is_worth_naming && (report->steps.count || has_one_offs))
        parts[count++] =
            (struct cost_part){finding->recurring_ns, report->steps.count ? "outside the steps" : "that recurs"};
    if (finding->warm_up_ns > least_ns)
        parts[count++] = (struct cost_part){finding->warm_up_ns, "in warm-up"};
    if (finding->rare_ns > least_ns && (count || report->steps.count))
        parts[count++] = (struct cost_part){finding->rare_ns, pool_format(&screen->pool, "in %s rare case%s",
                                                                          units_count(finding->rare_count).text,
                                                                          finding->rare_count == 1 ? "" : "s")};
    return count;
}

static void write_cost(struct screen *screen, const struct report *report, const struct report_finding *finding) {
    struct cost_part parts[3];
    const size_t count = find_cost_parts(screen, report, finding, parts);
    screen_say(screen, SCREEN_PLAIN, "Costs %s%s", finding->is_estimate ? "an estimated " : "",
               units_duration(finding->lost_ns).text);
    for (size_t i = 0; i < count; i++) {
        screen_say(screen, SCREEN_PLAIN, "%s", count > 1 && !i ? ":" : i && i == count - 1 ? ", and" : ",");
        if (count > 1 || parts[i].ns == finding->lost_per_step_ns)
            screen_say(screen, SCREEN_PLAIN, " %s", units_duration(parts[i].ns).text);
        screen_say(screen, SCREEN_PLAIN, " %s", parts[i].words);
    }
    screen_say(screen, SCREEN_PLAIN, ".");
}

static void write_meanwhile(struct screen *screen, const struct report_finding *finding) {
    ARRAY_EACH (filler, &finding->meanwhile) {
        if (filler == finding->meanwhile.items || filler->is_session != filler[-1].is_session) {
            screen_line(screen, FINDING_INDENT);
            screen_say(screen, SCREEN_BOLD,
                       filler->is_session ? "Meanwhile, in sessions:" : "Meanwhile, the host was:");
        } else {
            screen_say(screen, SCREEN_PLAIN, ",");
        }
        screen_say(screen, SCREEN_CYAN, " %s", filler->name);
        screen_say(screen, SCREEN_PLAIN, " (%s%s)", units_duration(filler->ns).text,
                   filler->count == 1 && finding->count > 1 ? ", once" : "");
    }
}

/* As many as fit on one line. */
static void write_subjects(struct screen *screen, const struct report_finding *finding) {
    screen_line(screen, FINDING_INDENT);
    ARRAY_EACH (subject, &finding->subjects) {
        const char *name = subject->name;
        if (finding->kind == REPORT_BARRIER_GAPS)
            name = subject->next ? pool_format(&screen->pool, "%s then %s", name, subject->next)
                                 : pool_format(&screen->pool, "the gaps after %s", name);
        const int columns = safe_columns(safe_printable(name).text) + SUBJECT_TIME_COLUMNS;
        if (subject == finding->subjects.items)
            screen_say(screen, SCREEN_BOLD, finding->kind == REPORT_GPU_STARVED ? "Before:" : "In:");
        else if (screen->options->verbose || screen->column + columns <= screen_width(screen))
            screen_say(screen, SCREEN_PLAIN, ",");
        else
            break;
        screen_say(screen, SCREEN_CYAN, " %s", name);
        if (finding->subjects.count > 1 && subject->ns)
            screen_say(screen, SCREEN_PLAIN, " (%s)", units_duration(subject->ns).text);
    }
}

void text_finding(struct screen *screen, const struct report *report, const struct report_finding *finding) {
    screen_line(screen, FINDING_INDENT);
    if (finding->lost_ns)
        write_cost(screen, report, finding);
    screen_say(screen, SCREEN_PLAIN, "%s%s", finding->lost_ns ? " " : "", finding->evidence);
    write_subjects(screen, finding);
    write_meanwhile(screen, finding);
    screen_line(screen, FINDING_INDENT);
    screen_say(screen, SCREEN_GREEN, "Fix:");
    screen_say(screen, SCREEN_PLAIN, " %s", finding->action);
}

static void write_finding(struct screen *screen, const struct report *report, size_t place, bool in_full) {
    static const enum screen_style styles[] = {SCREEN_PLAIN, SCREEN_YELLOW, SCREEN_RED, SCREEN_RED};
    const struct report_finding *finding = &report->findings.items[place];
    screen_line(screen, 0);
    screen_say(screen, SCREEN_DIM, "%3zu.", place + 1);
    screen->indent = FINDING_INDENT;
    screen_say(screen, SCREEN_BOLD, "%s", finding->title);
    if (finding->lost_ns)
        screen_say(screen, SCREEN_BOLD, ": %.*f points", finding->points < 1.5, finding->points);
    screen_say(screen, styles[finding->priority], "  [%s, %s]", report_kind_key(finding->kind),
               finding->lost_ns ? report_priority_key(finding->priority) : "advice");
    if (in_full)
        text_finding(screen, report, finding);
}

void text_findings_heading(struct screen *screen, const struct report *report) {
    if (report->findings.count) {
        text_heading(screen, "What to fix");
    } else if (report->hidden_kinds) {
        screen_line(screen, 2);
        screen_say(screen, SCREEN_PLAIN, "Every finding is allowed, and so hidden.");
    } else if (!report->no_score_reason) {
        screen_line(screen, 2);
        screen_say(screen, SCREEN_PLAIN, "No findings: to go faster, speed up the largest %s.",
                   report->kernels.count ? "kernels" : "sessions");
    }
}

static void write_findings(struct screen *screen, const struct report *report, size_t shown, size_t in_full) {
    text_findings_heading(screen, report);
    for (size_t i = 0; i < report->findings.count && i < shown; i++)
        write_finding(screen, report, i, i < in_full);
    if (report->findings.count > in_full && shown == SIZE_MAX)
        screen_say(screen, SCREEN_DIM, "  (-v explains)");
}

void text_critical_path(struct screen *screen, const struct report_graph *graph) {
    const double whole_ns = (double)graph->critical_ns;
    if (!graph->critical_ns)
        return;
    text_heading(screen, "Critical path");
    screen->indent = 2;
    screen_say(screen, SCREEN_PLAIN, " %s: %s on the device, %s on the host, %s launching, %s waking up",
               units_duration(graph->critical_ns).text, units_percent((double)graph->device_ns / whole_ns).text,
               units_percent((double)graph->host_ns / whole_ns).text,
               units_percent((double)graph->launch_ns / whole_ns).text,
               units_percent((double)graph->wake_ns / whole_ns).text);
}

static void write_notes(struct screen *screen, const struct report *report, bool with_remarks) {
    size_t written = 0;
    ARRAY_EACH (note, &report->notes) {
        const bool is_by_the_score = !screen->options->detail && stands_by_the_score(note);
        if (is_by_the_score || (!note->is_warning && !with_remarks))
            continue;
        if (!written++)
            screen_blank_line(screen);
        screen_line(screen, 0);
        screen_say(screen, note->is_warning ? SCREEN_YELLOW : SCREEN_DIM, note->is_warning ? "Warning:" : "Note:");
        screen->indent = 2;
        screen_say(screen, note->is_warning ? SCREEN_PLAIN : SCREEN_DIM, " %s", note->text);
    }
}

static size_t rows_or(const struct render_options *options, size_t usual) {
    if (options->top)
        return options->top;
    return options->verbose ? SIZE_MAX : usual;
}

bool render_text(FILE *out, const struct render_input *input) {
    const struct report *report = input->report;
    const struct render_options *options = &input->options;
    struct screen screen = {.out = out, .options = options};
    text_title(&screen, report);
    if (options->detail) {
        text_detail(&screen, input);
    } else {
        text_score(&screen, report);
        write_findings(&screen, report, SIZE_MAX, options->verbose ? SIZE_MAX : FULL_FINDINGS);
        text_verdicts(&screen, report, rows_or(options, USUAL_VERDICTS));
        text_work(&screen, report, rows_or(options, USUAL_ROWS), false);
        if (options->verbose)
            text_fallbacks(&screen, report);
        text_devices(&screen, report, rows_or(options, USUAL_DEVICE_ROWS));
        text_tasks(&screen, report, rows_or(options, USUAL_TASKS));
        text_critical_path(&screen, &report->graph);
    }
    write_notes(&screen, report, true);
    return screen_close(&screen);
}

bool render_summary(FILE *out, const struct render_input *input) {
    const struct report *report = input->report;
    struct screen screen = {.out = out, .options = &input->options};
    text_title(&screen, report);
    text_score(&screen, report);
    write_findings(&screen, report, FULL_FINDINGS, 1);
    text_verdicts(&screen, report, BRIEF_VERDICTS);
    text_work(&screen, report, BRIEF_ROWS, true);
    write_notes(&screen, report, false);
    return screen_close(&screen);
}
