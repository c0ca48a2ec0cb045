#include "judge.h"

#include <err.h>
#include <math.h>
#include <string.h>

#include "capture/write/identity.h"

static ARRAY(const struct report *) reports;
static ARRAY(char *) texts;
static struct {
    const char *host;
    uint32_t pid;
    int64_t behind_ns;
} pretence;

int judge_leave(void **state) {
    ARRAY_EACH (report, &reports)
        report_release(*report);
    ARRAY_EACH (text, &texts)
        free(*text);
    ARRAY_FREE(&reports);
    ARRAY_FREE(&texts);
    judge_pretend(NULL, 0, 0);
    return fixture_leave(state);
}

void judge_pretend(const char *host, uint32_t pid, int64_t behind_ns) {
    pretence.host = host;
    pretence.pid = pid;
    pretence.behind_ns = behind_ns;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names for --wrap
__typeof__(identity_fill) __real_identity_fill, __wrap_identity_fill;

void __wrap_identity_fill(struct capture_process *process, struct identity_text *text) {
    __real_identity_fill(process, text);
    if (!pretence.host)
        return;
    process->host = process->boot_id = pretence.host;
    process->pid = pretence.pid;
    process->opened_ns -= pretence.behind_ns;
    process->realtime_offset_ns = pretence.behind_ns;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

struct synthetic *judge_script(struct synthetic_options options) {
    options.start_ns = options.start_ns ? options.start_ns : JUDGE_START_NS;
    return synthetic_open("run", &options);
}

static int64_t check_split(const struct report_split *split) {
    int64_t lost_ns = 0;
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        assert_true(split->lost_ns[kind] >= 0);
        lost_ns += split->lost_ns[kind];
    }
    assert_true(split->useful_ns >= 0 && split->stamps_ns >= 0 && split->unexplained_ns >= 0 &&
                split->unobserved_ns >= 0);
    assert_int_equal(split->useful_ns + split->stamps_ns + lost_ns + split->unexplained_ns + split->unobserved_ns,
                     split->window_ns);
    return lost_ns;
}

static int64_t total_of(const report_rows *rows) {
    int64_t total_ns = 0;
    ARRAY_EACH (row, rows)
        total_ns += row->total_ns;
    return total_ns;
}

void judge_invariants(const struct report *report) {
    assert_true(report->score >= 0 && report->score <= 100);
    int64_t unlisted_ns = check_split(&report->split), previous_ns = INT64_MAX;
    bool recurred = true;
    double points = report->score;
    ARRAY_EACH (finding, &report->findings) {
        const int64_t ns = finding->recurs ? finding->recurring_ns : finding->lost_ns;
        assert_true(finding->recurs == recurred ? ns <= previous_ns : recurred);
        assert_true(*finding->evidence && *finding->action);
        assert_true(finding->recurring_ns >= 0 && finding->warm_up_ns >= 0 && finding->rare_ns >= 0);
        assert_int_equal(finding->recurring_ns + finding->warm_up_ns + finding->rare_ns, finding->lost_ns);
        previous_ns = ns;
        recurred = finding->recurs;
        unlisted_ns -= finding->lost_ns;
        points += finding->points;
    }
    if (!report->options.allowed && !report->no_score_reason)
        assert_true(unlisted_ns == 0 && fabs(points - 100) < 1e-6);
    ARRAY_EACH (device, &report->devices) {
        check_split(&device->split);
        assert_in_range(device->usage.busy_ns, 0, device->split.window_ns);
    }
    uint64_t calls = 0;
    ARRAY_EACH (row, &report->kernels)
        calls += row->count;
    assert_int_equal(calls, report->counts.timed);
    assert_int_equal(total_of(&report->kernels) + total_of(&report->operations) + total_of(&report->mixes),
                     report->grouped_ns);
    if (report->options.grouping != REPORT_BY_KERNEL && report->lap_count)
        assert_int_equal(total_of(&report->groups), report->grouped_ns);
}

const struct report *judge_with(struct timeline_options filters, struct report_options options) {
    struct timeline *timeline = timeline_open("run", &filters);
    assert_non_null(timeline);
    const struct report *report = report_build(timeline, &options);
    timeline_close(timeline);
    if (!report || !ARRAY_PUSH(&reports, report))
        err(EXIT_FAILURE, "cannot build the report");
    judge_invariants(report);
    return report;
}

const struct report *judge(void) {
    return judge_with((struct timeline_options){0}, (struct report_options){0});
}

const char *judge_render(const struct report *report, render_function *render, struct render_options options) {
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    assert_true(out && render(out, &(struct render_input){.report = report, .options = options}));
    assert_true(fclose(out) == 0 && ARRAY_PUSH(&texts, text));
    return text;
}

const struct report_row *judge_row(const report_rows *rows, const char *name) {
    ARRAY_EACH (row, rows)
        if (strcmp(row->name, name) == 0)
            return row;
    ARRAY_EACH (row, rows)
        print_error("there is a row '%s'\n", row->name);
    fail_msg("but none is named '%s'", name);
    abort();
}

static const struct report_finding *find(const struct report *report, enum report_kind kind) {
    ARRAY_EACH (finding, &report->findings)
        if (finding->kind == kind)
            return finding;
    return NULL;
}

const struct report_finding *judge_finding(const struct report *report, enum report_kind kind) {
    if (find(report, kind))
        return find(report, kind);
    fail_msg("no %s in:\n%s", report_kind_key(kind), judge_render(report, render_text, (struct render_options){0}));
    abort();
}

bool judge_has_finding(const struct report *report, enum report_kind kind) {
    return find(report, kind) != NULL;
}

const char *judge_note(const struct report *report, const char *key) {
    ARRAY_EACH (note, &report->notes)
        if (strcmp(note->key, key) == 0)
            return note->text;
    return NULL;
}

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text ? text : "(nothing)");
}
