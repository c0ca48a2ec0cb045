#include "diff/pace.h"

#include <math.h>

#include "diff/estimate.h"
#include "report/ledger/one_offs.h"

enum {
    MAX_ONE_OFFS = 2
};

#define SCATTERED_SHARE 0.25
#define SAMPLE_SIGMAS 3.0

/* What the calls that were extreme outliers of their shapes took beyond the usual. */
struct outliers {
    double preempted_ns, warm_up_ns;
};

static struct outliers outliers_of(const struct report *report) {
    const report_rows *lists[] = {&report->kernels, &report->operations, &report->mixes};
    struct outliers sum = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        ARRAY_EACH (row, lists[i]) {
            int64_t excess_ns = report_excess_ns(row);
            sum.warm_up_ns += (double)take_from(&excess_ns, row->warm_up_ns);
            sum.preempted_ns += (double)excess_ns;
        }
    }
    return sum;
}

static void take_off_preemption(struct diff_amount *amount, double preempted_ns) {
    amount->preempted_ns = fmin(preempted_ns, 0.99 * amount->ns);
    amount->ns -= amount->preempted_ns;
}

/* From the first device's start to the last one's end. Compiles are left out, since a cache decides what they take. */
static double window_ns_of(const struct report *report) {
    int64_t start_ns = INT64_MAX, end_ns = INT64_MIN, aside_ns = report->paused_ns;
    ARRAY_EACH (device, &report->devices) {
        if (!device->is_judged)
            continue;
        start_ns = min_of(start_ns, device->start_ns);
        end_ns = max_of(end_ns, report_end_ns(device));
        aside_ns = max_of(aside_ns, device->split.overhead_ns + device->split.lost_ns[REPORT_COMPILE_STALL]);
    }
    return end_ns > start_ns ? (double)(end_ns - start_ns - aside_ns) : 0;
}

/* Laps that overlap count once. */
static double gpu_ns_of(const struct report *report) {
    int64_t busy_ns = 0;
    ARRAY_EACH (device, &report->devices)
        busy_ns += device->is_judged ? device->usage.busy_ns - device->split.stamps_ns : 0;
    return (double)min_of(busy_ns, report->grouped_ns);
}

/* Calls that were counted, or that an old sample lacks, have no time, so they are taken to be like the others. */
static void measure_run(struct diff_pace *pace, const struct report *report, struct outliers outliers) {
    struct diff_amount *gpu = &pace->of_run[DIFF_GPU], *elapsed = &pace->of_run[DIFF_ELAPSED];
    const double timed = (double)report->counts.timed;
    const double usual_ns = fmax(gpu_ns_of(report) - outliers.warm_up_ns, 1);
    const double counted_ns = usual_ns * (double)report->counts.missed[CAPTURE_MISS_COUNTED] / timed;
    gpu->ns = usual_ns * pace->dispatches / timed;
    elapsed->ns = fmax(window_ns_of(report) - outliers.warm_up_ns, 1) + counted_ns;
    for (int kind = 0; kind < DIFF_TOTAL_COUNT; kind++) {
        struct diff_amount *amount = &pace->of_run[kind];
        take_off_preemption(amount, outliers.preempted_ns * (kind == DIFF_GPU ? pace->dispatches / timed : 1));
        amount->error_ns = counted_ns + (report->lap_count < DIFF_MIN_LAPS ? DIFF_TIME_SLICE_NS : 0);
        if (pace->has_old_sample)
            amount->error_ns += amount->ns * SAMPLE_SIGMAS / sqrt(fmin(timed, (double)report->submission_count));
    }
    /* With nothing that repeats, one run cannot tell whether a long gap is the program's or the machine's. */
    ARRAY_EACH (finding, &report->findings)
        if (finding->kind < REPORT_COMPILE_STALL)
            elapsed->error_ns += (double)(finding->rare_ns + finding->warm_up_ns);
}

struct bin_mean {
    double step_ns, steps;
    bool is_first;
};

static int compare_bins(const void *left, const void *right) {
    return LARGER_FIRST(((const struct bin_mean *)left)->step_ns, ((const struct bin_mean *)right)->step_ns);
}

/* Of bins that are sorted slowest first, how many stand far out from the one at `usual`, and so from the rest. */
static size_t count_outstanding(const struct bin_mean *bins, size_t count, size_t usual) {
    const double middle_ns = bins[count / 2].step_ns;
    size_t found = 0;
    while (found < usual && bins[found].step_ns - middle_ns > ONE_OFFS_FACTOR * (bins[usual].step_ns - middle_ns))
        found++;
    return found;
}

/* One or two of any size, unless over a quarter of the bins are like them. A shared host also scatters small
 * pauses over a run, so in elapsed time up to a third may be set aside while they add little. */
static size_t count_one_offs(const struct bin_mean *bins, size_t count, enum diff_total_kind kind) {
    const size_t scattered = count_outstanding(bins, count, count / 3);
    double added = 0;
    for (size_t i = 0; i < scattered; i++)
        added += (bins[i].step_ns / bins[count / 2].step_ns - 1) / (double)count;
    if (kind == DIFF_ELAPSED && scattered > MAX_ONE_OFFS && added < SCATTERED_SHARE)
        return scattered;
    const int64_t most = min_of((int64_t)count / 3, MAX_ONE_OFFS);
    return (size_t)min_of((int64_t)count_outstanding(bins, count, (size_t)max_of((int64_t)count / 4, most)), most);
}

/* The mean step, without the one-offs. So a stall counts if it keeps coming back, even in few steps. Steps next to each
 * other are alike, so the error is read from the bins and not from single steps. */
static struct diff_amount mean_step(struct bin_mean *bins, size_t count, enum diff_total_kind kind,
                                    double *set_aside_ns) {
    qsort(bins, count, sizeof *bins, compare_bins);
    const size_t rare_count = count_one_offs(bins, count, kind);

    struct diff_amount amount = {0};
    double steps = 0, squares = 0;
    for (size_t i = rare_count; i < count; i++) {
        amount.ns += bins[i].step_ns * bins[i].steps;
        steps += bins[i].steps;
    }
    amount.ns /= steps;
    *set_aside_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const double excess_ns = (bins[i].step_ns - amount.ns) * bins[i].steps;
        *set_aside_ns += i < rare_count ? excess_ns : 0;
        amount.one_offs_ns += i < rare_count && !bins[i].is_first ? excess_ns / steps : 0;
        squares += i < rare_count ? 0 : excess_ns * excess_ns;
    }
    const double freedom = fmax((double)(count - rare_count) - 1, 1);
    amount.error_ns = (2 + 3 / freedom) * sqrt(squares * (freedom + 1) / freedom) / steps; /* about Student's t */
    return amount;
}

static void measure_steps(struct diff_pace *pace, const struct report *report, struct outliers outliers) {
    const struct report_bins *all = &report->steps.bins;
    double most_dispatches = 0, gpu_ns = 0;
    ARRAY_EACH (bin, all) {
        most_dispatches = fmax(most_dispatches, (double)bin->dispatches / (double)bin->steps);
        gpu_ns += (double)bin->gpu_ns;
    }
    const bool has_counted = report->counts.missed[CAPTURE_MISS_COUNTED] > 0;
    pace->steps = (double)report->steps.count;
    pace->step_dispatches = has_counted ? most_dispatches : (double)report->steps.dispatches;
    pace->steps_share = fmin(share_of(gpu_ns * pace->steps / (pace->steps - 1), gpu_ns_of(report)), 1);

    double set_aside_ns[DIFF_TOTAL_COUNT];
    for (enum diff_total_kind kind = 0; kind < DIFF_TOTAL_COUNT; kind++) {
        struct bin_mean bins[REPORT_MAX_BINS];
        size_t count = 0;
        ARRAY_EACH (bin, all) {
            const double steps = (double)bin->steps;
            const double ns = (double)max_of(kind == DIFF_GPU ? bin->gpu_ns : bin->elapsed_ns, 1);
            /* A counted call has no time, so a bin with one would read short. */
            if (!has_counted || (double)bin->dispatches / steps >= most_dispatches)
                bins[count++] = (struct bin_mean){ns / steps, steps, bin == all->items};
        }
        pace->of_step[kind] = mean_step(bins, count, kind, &set_aside_ns[kind]);
        /* The bins that were set aside may hold some of the preempted calls. */
        take_off_preemption(&pace->of_step[kind],
                            fmax(outliers.preempted_ns * pace->steps_share - set_aside_ns[kind], 0) / pace->steps);
    }
    pace->set_aside_ns = set_aside_ns[DIFF_ELAPSED];
}

/* Where a filter cuts through buffers outside the sample, its part of their time is an estimate. */
static void allow_for_filter(struct diff_pace *pace, const struct report *report) {
    const double kept_ns = (double)report->grouped_ns;
    const double kept_share = share_of(kept_ns, kept_ns + (double)report->sample.filtered_ns);
    const double error = share_of((double)report->sample.error_ns, kept_ns);
    struct diff_amount *step = &pace->of_step[DIFF_GPU], *run = &pace->of_run[DIFF_GPU];
    step->ns = fmax(step->ns * kept_share, 1);
    step->error_ns = hypot(step->error_ns * kept_share, step->ns * error);
    step->one_offs_ns *= kept_share;
    run->error_ns = hypot(run->error_ns, run->ns * error);
}

struct diff_pace diff_pace_of(const struct report *report) {
    const uint64_t *missed = report->counts.missed;
    struct diff_pace pace = {
        .has_dispatches = report->counts.timed > 0 && report->kernels.count > 0,
        .has_old_sample = missed[CAPTURE_MISS_NOT_SAMPLED] > 0,
        .dispatches = (double)(report->counts.timed + missed[CAPTURE_MISS_COUNTED] + missed[CAPTURE_MISS_NOT_SAMPLED]),
        .score = report->no_score_reason ? NAN : report->score};
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++)
        pace.points[kind] = NAN;
    ARRAY_EACH (finding, &report->findings)
        pace.points[finding->kind] = finding->points;
    const struct outliers outliers = outliers_of(report);
    pace.price_share = share_of((double)report->split.stamps_ns, gpu_ns_of(report));
    pace.is_sampled = report->sample.outside_ns > 0;
    if (pace.has_dispatches)
        measure_run(&pace, report, outliers);
    if (pace.has_dispatches && report->steps.count)
        measure_steps(&pace, report, outliers);
    if (report->sample.filtered_ns)
        allow_for_filter(&pace, report);
    return pace;
}
