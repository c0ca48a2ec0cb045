#include "report/pause/stretches.h"

#include <math.h>

#include "base/shell.h"
#include "base/units.h"
#include "report/builder.h"
#include "report/findings/rule.h"

#define RECORD_FIRST                                                                                                   \
    "If the program records them once and submits them again and again, run it without --paused, and type `vklap "     \
    "stop` once it is at work"

enum {
    MUCH_RECORDED_PAUSED = 4 /* one in this many of the stretches' dispatches */
};

/* The judged devices' totals at the end: all that the ledger booked, before the report's corrections. */
struct closing {
    struct stretch_sums *totals; /* by the report's devices */
    struct stretch_sums whole;
};

static struct stretch_sums sums_of(const struct draft *draft, const struct closing *closing, int64_t start_ns) {
    const struct pause_books *books = &draft->builder->pauses;
    const struct stretch_sums none = {0};
    struct stretch_sums sums = {.is_own = draft->judges_own};
    ARRAY_EACH (closed, &books->closed)
        if (closed->start_ns == start_ns && closed->is_own == draft->judges_own)
            sums = *closed;
    for (size_t i = 0; i < draft->report->devices.count; i++) {
        const uint32_t index = draft->report->devices.items[i].index;
        if (closing->totals[i].start_ns == start_ns)
            stretch_sums_add_growth(&sums, index < books->openings.count ? &books->openings.items[index] : &none,
                                    &closing->totals[i]);
    }
    return sums;
}

/* What the report made of each kind of loss holds for the stretch in proportion. A kind that is too small to count in
 * the whole run counts in a stretch where it is large enough. */
static double score_stretch(const struct draft *draft, const struct stretch_sums *whole,
                            const struct stretch_sums *sums) {
    const struct report_split *split = &draft->report->split;
    const double window_share = share_of((double)sums->window_ns, (double)whole->window_ns);
    const double window_ns = (double)split->window_ns * window_share;
    double lost_ns = 0;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        const double share =
            whole->lost_ns[kind] ? (double)sums->lost_ns[kind] / (double)whole->lost_ns[kind] : window_share;
        const double ns = (double)draft->unforgiven_ns[kind] * share;
        if (split->lost_ns[kind] ||
            (ns >= rules[kind]->least_share * window_ns && sums->counts[kind] >= rules[kind]->least_count))
            lost_ns += ns;
    }
    return lost_ns < window_ns ? 100 * (1 - lost_ns / window_ns) : 0;
}

/* A stretch may hold too little of a sample, or too much. Then its part of the losses that were scaled up is unlike its
 * part of the dispatches. It may also hold all that the sample never met. */
static bool is_sampled_fairly(const struct draft *draft, const struct stretch_sums *whole,
                              const struct stretch_sums *sums) {
    const double dispatch_share = share_of((double)sums->dispatches, (double)whole->dispatches);
    double doubt_ns = (double)draft->report->sample.unmet_ns;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (draft->scaled_kinds >> kind & 1)
            doubt_ns += (double)draft->unforgiven_ns[kind] *
                        fabs(share_of((double)sums->lost_ns[kind], (double)whole->lost_ns[kind]) - dispatch_share);
    return 100 * doubt_ns <= REPORT_MAX_SCORE_ERROR * (double)sums->window_ns;
}

/* The stretch that ends with pause `place`, if there is one and the report's time range holds some of it. */
static bool find_stretch(const struct draft *draft, size_t place, struct report_stretch *stretch) {
    const struct timeline_run *run = draft->run;
    const struct timeline_pause *before = place ? &run->pauses.items[place - 1] : NULL;
    *stretch = (struct report_stretch){
        .start_ns = before ? before->end_ns : INT64_MIN,
        .end_ns = place < run->pauses.count ? run->pauses.items[place].start_ns : INT64_MAX,
    };
    return (before ? before->has_end : !run->forgotten_pause_count) && stretch->start_ns <= stretch->end_ns &&
           stretch->end_ns > run->from_ns &&
           (!draft->filters->to_ns ||
            max_of(stretch->start_ns, run->origin_ns) - run->origin_ns < draft->filters->to_ns);
}

static void fill_stretch(const struct draft *draft, const struct closing *closing, struct report_stretch *stretch) {
    const struct stretch_sums sums = sums_of(draft, closing, stretch->start_ns);
    stretch->start_ns = max_of(stretch->start_ns, draft->run->origin_ns);
    stretch->end_ns = max_of(stretch->end_ns, stretch->start_ns);
    stretch->window_ns = sums.window_ns;
    stretch->busy_share = share_of((double)min_of(sums.busy_ns, sums.window_ns), (double)sums.window_ns);
    stretch->dispatches = sums.dispatches;
    stretch->scored =
        sums.window_ns && !draft->report->no_score_reason && is_sampled_fairly(draft, &closing->whole, &sums);
    stretch->score = stretch->scored ? score_stretch(draft, &closing->whole, &sums) : 0;
}

/* From the start of the first judged device's window to the end of the last one's. */
static struct timeline_pause span_of_windows(const struct report *report) {
    struct timeline_pause span = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    ARRAY_EACH (device, &report->devices) {
        if (device->is_judged) {
            span.start_ns = min_of(span.start_ns, device->start_ns);
            span.end_ns = max_of(span.end_ns, report_end_ns(device));
        }
    }
    return span;
}

/* Before the first pause there is a stretch only if it had work, since the run may have begun paused. Nor are those
 * listed whose work the size cap has removed. */
static size_t first_place(const struct timeline_run *run, int64_t work_start_ns) {
    size_t place = 0;
    while (place < (run->lacks_oldest ? run->pauses.count : 1) && run->pauses.items[place].end_ns <= work_start_ns)
        place++;
    return place;
}

void draft_add_stretches(struct draft *draft) {
    struct report *report = draft->report;
    const struct timeline_run *run = draft->run;
    report->is_paused = run->is_paused;
    if (!run->pauses.count)
        return;
    struct closing closing = {pool_zeroed(draft->pool, report->devices.count, sizeof *closing.totals)};
    if (!closing.totals || !POOL_LIST(draft->pool, &report->stretches, REPORT_LISTED_STRETCHES))
        return;
    for (size_t i = 0; i < report->devices.count; i++) {
        const struct report_device *device = &report->devices.items[i];
        if (!device->is_judged)
            continue;
        const struct ledger_device *account = &draft->ledger->devices.items[device->index];
        closing.totals[i] = stretch_sums_read(draft->ledger, run->devices.items[device->index], ledger_window(account),
                                              account->end_ns);
        stretch_sums_add_growth(&closing.whole, &(struct stretch_sums){0}, &closing.totals[i]);
    }
    const struct timeline_pause windows = span_of_windows(report);
    ARRAY_EACH (pause, &run->pauses)
        if (pause->start_ns >= windows.start_ns && pause->end_ns <= windows.end_ns)
            report->paused_ns = min_of(report->paused_ns + (pause->end_ns - pause->start_ns), CAPTURE_MAX_TIME_NS);
    const size_t first = first_place(run, windows.start_ns);
    struct report_stretch stretch;
    report->stretch_count = run->forgotten_pause_count;
    for (size_t place = first; place <= run->pauses.count; place++)
        report->stretch_count += find_stretch(draft, place, &stretch);
    for (size_t place = first, number = run->forgotten_pause_count; place <= run->pauses.count; place++) {
        if (!find_stretch(draft, place, &stretch) || ++number + REPORT_LISTED_STRETCHES <= report->stretch_count)
            continue;
        stretch.number = number;
        fill_stretch(draft, &closing, &stretch);
        report->stretches.items[report->stretches.count++] = stretch;
    }
}

const char *stretches_why_empty(const struct draft *draft, const char **key) {
    const struct report *report = draft->report;
    const struct timeline_options *filters = draft->filters;
    if (!draft->run->pauses.count || report->untimed || report->dropped ||
        report->excluded > report->counts.missed[CAPTURE_MISS_PAUSED] || report->operations.count || filters->from_ns ||
        filters->to_ns)
        return NULL;
    *key = report->counts.paused_in_stretch ? REPORT_RECORDED_PAUSED : "paused";
    if (report->counts.paused_in_stretch)
        return "all that ran after `vklap start` was in command buffers that were recorded while paused, and so have "
               "no stamps. " RECORD_FIRST;
    if (report->stretch_count)
        return "the program submitted no compute work after `vklap start`";
    if (report->is_paused)
        return pool_format(draft->pool, "the run is paused, and has not been started. Type `vklap start %s`",
                           shell_quote(report->folder).text);
    return "the run was paused, and was never started. Next time, type `vklap start` while the program runs";
}

const char *stretches_note(const struct draft *draft, bool *is_warning) {
    const struct timeline_counts *counts = &draft->report->counts;
    *is_warning = counts->paused_in_stretch * MUCH_RECORDED_PAUSED >= counts->paused_in_stretch + counts->timed;
    if (!counts->paused_in_stretch || draft->report->empty_reason)
        return NULL;
    return pool_format(draft->pool,
                       "%s %s after `vklap start` in command buffers that were recorded while paused, and so have no "
                       "stamps. " RECORD_FIRST ".",
                       units_count(counts->paused_in_stretch).text,
                       counts->paused_in_stretch == 1 ? "dispatch ran" : "dispatches ran");
}
