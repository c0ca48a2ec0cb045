/* The terminal report's findings: what each costs, its evidence and its fix. */
#include "base/units.h"
#include "render/safe.h"
#include "render/text/text.h"

enum {
    FINDING_INDENT = 5,
    SUBJECT_TIME_COLUMNS = sizeof ",  (1.00 ms)" - 1,
};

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
        parts[count++] =
            (struct cost_part){finding->rare_ns, pool_format(&screen->pool, "in %s",
                                                             units_counted(finding->rare_count, "rare case").text)};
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

void text_findings(struct screen *screen, const struct report *report, size_t shown, size_t in_full) {
    text_findings_heading(screen, report);
    for (size_t i = 0; i < report->findings.count && i < shown; i++)
        write_finding(screen, report, i, i < in_full);
    if (report->findings.count > in_full && shown == SIZE_MAX)
        screen_say(screen, SCREEN_DIM, "  (-v explains)");
}
