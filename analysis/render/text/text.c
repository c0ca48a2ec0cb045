/* The terminal report: the score, what to fix, then where the time went. */
#include "render/text/text.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/units.h"

enum {
    USUAL_ROWS = 11,
    BRIEF_ROWS = 8,
    USUAL_VERDICTS = 5,
    BRIEF_VERDICTS = 3,
    USUAL_TASKS = 3,
    USUAL_DEVICE_ROWS = 16,
    FULL_FINDINGS = 3, /* the others get one line */
    SCORE_BAR_COLUMNS = 20,
};

void text_heading(struct screen *screen, const char *title) {
    screen_blank_line(screen);
    screen_say(screen, SCREEN_HEADING, "%s", title);
}

const char *text_timed_dispatches(struct screen *screen, const struct report *report) {
    const uint64_t count = report->counts.timed, outside_count = report->sample.outside_dispatches;
    return pool_format(&screen->pool, "%s timed%s", units_counted(count, "dispatch").text,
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
    screen_say(screen, SCREEN_PLAIN, "%s steps of %s with %s each", units_count(steps->count).text,
               units_duration(steps->median_ns).text, units_counted(steps->dispatches, "dispatch").text);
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

void text_note(struct screen *screen, bool is_warning, const char *text) {
    screen_line(screen, 0);
    screen_say(screen, is_warning ? SCREEN_YELLOW : SCREEN_DIM, is_warning ? "Warning:" : "Note:");
    screen->indent = 2;
    screen_say(screen, is_warning ? SCREEN_PLAIN : SCREEN_DIM, " %s", text);
}

static void write_notes(struct screen *screen, const struct report *report, bool with_remarks) {
    size_t written = 0;
    ARRAY_EACH (note, &report->notes) {
        const bool is_by_the_score = !screen->options->detail && stands_by_the_score(note);
        if (is_by_the_score || (!note->is_warning && !with_remarks))
            continue;
        if (!written++)
            screen_blank_line(screen);
        text_note(screen, note->is_warning, note->text);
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
        text_findings(&screen, report, SIZE_MAX, options->verbose ? SIZE_MAX : FULL_FINDINGS);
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
    text_findings(&screen, report, FULL_FINDINGS, 1);
    text_verdicts(&screen, report, BRIEF_VERDICTS);
    text_work(&screen, report, BRIEF_ROWS, true);
    write_notes(&screen, report, false);
    return screen_close(&screen);
}
