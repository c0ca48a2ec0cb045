#include "diff/totals.h"

#include <math.h>
#include <stddef.h>

#include "base/clock.h"
#include "capture/read/attribution.h"
#include "diff/spread.h"

/* The host's part of the elapsed time strays further between processes than the GPU's. */
#define HOST_SPREAD 0.15
#define WAKE_UP_NS (10.0 * NS_PER_US) /* by which one wait may differ, as the scheduler places a thread */
#define SAME_WORK 0.01                /* two runs' dispatches agree within this share */
#define OTHER_STEPS 0.1               /* their steps differ by more than this one */
#define LONGER_RUN 1.5
#define LEAST_POINTS 2.0

struct sides {
    const size_t *run_count;
    struct diff_pace *const *paces;
};

/* Over a side's runs, the median of the double at `offset` in a pace. NAN unless most runs have one. */
static double middle_at(const struct sides *sides, int side, size_t offset) {
    double values[DIFF_MAX_RUNS];
    size_t count = 0;
    for (size_t run = 0; run < sides->run_count[side]; run++) {
        memcpy(&values[count], (const char *)&sides->paces[side][run] + offset, sizeof *values);
        count += !isnan(values[count]);
    }
    if (2 * count <= sides->run_count[side])
        return NAN;
    const double upper = diff_median(values, count);
    return (upper + values[(count - 1) / 2]) / 2;
}

#define MIDDLE(sides, side, member) middle_at(sides, side, offsetof(struct diff_pace, member))

static bool differ(const double values[DIFF_SIDES], double share) {
    return fabs(values[DIFF_NEW] - values[DIFF_OLD]) > share * fmin(values[DIFF_OLD], values[DIFF_NEW]);
}

/* The same dispatches in fewer, larger steps were only submitted otherwise. */
static void choose_span(struct diff_whole *whole, const struct sides *sides) {
    bool all_have_steps = true;
    whole->has_totals = true;
    for (int side = 0; side < DIFF_SIDES; side++) {
        for (const struct diff_pace *pace = sides->paces[side]; pace < sides->paces[side] + sides->run_count[side];
             pace++) {
            whole->has_totals &= pace->has_dispatches;
            whole->has_old_sample |= pace->has_old_sample;
            whole->has_any_steps |= pace->steps > 0;
            all_have_steps &= pace->steps > 0;
        }
        whole->dispatches[side] = MIDDLE(sides, side, dispatches);
        whole->steps[side] = MIDDLE(sides, side, steps);
        whole->step_dispatches[side] = MIDDLE(sides, side, step_dispatches);
        whole->steps_share[side] = MIDDLE(sides, side, steps_share);
        whole->set_aside_ns[side] = MIDDLE(sides, side, set_aside_ns);
    }
    whole->is_by_step = all_have_steps;
    whole->is_regrouped = all_have_steps && !differ(whole->dispatches, SAME_WORK) &&
                          differ(whole->steps, OTHER_STEPS) && differ(whole->step_dispatches, OTHER_STEPS);
}

/* A side's middle run. Its error shrinks with the number of runs, and `spread` gets their own disagreement. */
static struct diff_amount side_amount(const struct diff_whole *whole, const struct sides *sides, int side, int kind,
                                      struct diff_spread *spread) {
    const size_t offset =
        (whole->is_by_step ? offsetof(struct diff_pace, of_step) : offsetof(struct diff_pace, of_run)) +
        (size_t)kind * sizeof(struct diff_amount);
    const double scale = whole->is_regrouped ? whole->step_dispatches[DIFF_OLD] / whole->step_dispatches[side] : 1;
    const struct diff_amount amount = {
        .ns = scale * middle_at(sides, side, offset + offsetof(struct diff_amount, ns)),
        .error_ns = scale * middle_at(sides, side, offset + offsetof(struct diff_amount, error_ns)) /
                    sqrt((double)sides->run_count[side]),
        .preempted_ns = scale * middle_at(sides, side, offset + offsetof(struct diff_amount, preempted_ns)),
        .one_offs_ns = scale * middle_at(sides, side, offset + offsetof(struct diff_amount, one_offs_ns))};
    double levels[DIFF_MAX_RUNS];
    for (size_t run = 0; run < sides->run_count[side]; run++) {
        const struct diff_pace *pace = &sides->paces[side][run];
        levels[run] = scale * (whole->is_by_step ? pace->of_step : pace->of_run)[kind].ns / amount.ns;
    }
    diff_spread_add(spread, levels, sides->run_count[side]);
    return amount;
}

/* How far the total strays between runs, if they do not show more. */
static double assumed_spread(const struct diff *diff, int kind) {
    const double old_ns = diff->whole.totals[kind].ns[DIFF_OLD];
    const double idle_ns = fmax(old_ns - diff->whole.totals[DIFF_GPU].ns[DIFF_OLD], 0);
    const double spread_ns =
        DIFF_RUN_SPREAD * (old_ns - idle_ns) + HOST_SPREAD * idle_ns + (kind == DIFF_ELAPSED ? WAKE_UP_NS : 0);
    return spread_ns / old_ns * diff_assumed_spread(diff->options.run_count) / DIFF_RUN_SPREAD;
}

/* Whole runs say nothing sure if a part of one is missing, or if steps that cannot be seen may differ in number. */
static bool is_doubtful(const struct diff *diff) {
    const struct diff_whole *whole = &diff->whole;
    return !whole->is_by_step &&
           (diff->is_incomplete || (whole->has_old_sample && differ(whole->dispatches, SAME_WORK)));
}

/* Buffers outside a sample have no stamps within them, so an error in the stamps' price does not cancel out. */
static double price_doubt_of(const struct sides *sides) {
    if (!sides->paces[DIFF_OLD]->is_sampled && !sides->paces[DIFF_NEW]->is_sampled)
        return 0;
    return ATTRIBUTION_PRICE_DOUBT * fabs(MIDDLE(sides, DIFF_OLD, price_share) - MIDDLE(sides, DIFF_NEW, price_share));
}

static void judge_total(struct diff *diff, const struct sides *sides, int kind) {
    const struct diff_whole *whole = &diff->whole;
    struct diff_total *total = &diff->whole.totals[kind];
    struct diff_spread spread = {0};
    const struct diff_amount old = side_amount(whole, sides, DIFF_OLD, kind, &spread);
    const struct diff_amount new = side_amount(whole, sides, DIFF_NEW, kind, &spread);
    total->ns[DIFF_OLD] = old.ns;
    total->ns[DIFF_NEW] = new.ns;
    total->change = new.ns / old.ns - 1;
    total->noise = fabs(diff->drift) + hypot(hypot(old.error_ns, new.error_ns) / old.ns,
                                             fmax(assumed_spread(diff, kind), diff_spread_of(&spread)));
    total->noise += kind == DIFF_GPU ? price_doubt_of(sides) : 0;
    /* What came once or twice in a short run may be what recurs in a long one. */
    if (whole->steps[DIFF_NEW] > LONGER_RUN * whole->steps[DIFF_OLD])
        total->noise += old.one_offs_ns / old.ns;
    total->verdict = DIFF_WITHIN_NOISE;
    if (fabs(total->change) > total->noise && !is_doubtful(diff))
        total->verdict = total->change > 0 ? DIFF_SLOWER : DIFF_FASTER;

    total->gated = diff->options.has_limit && (diff->options.gates & DIFF_GATE_OF(kind));
    const double limit = diff->options.limit;
    total->regression = total->gated && total->change > limit && total->verdict == DIFF_SLOWER;
    /* Extreme calls may be another process's doing, or the program's own. */
    const double change_with_outliers = (new.ns + new.preempted_ns) / (old.ns + old.preempted_ns) - 1;
    total->hides_in_outliers = total->change <= limit && change_with_outliers > fmax(limit, total->noise);
    total->undecided = total->gated && !total->regression && (total->change > limit || total->hides_in_outliers);
}

/* A side with no score has no findings that cost points, whatever the program did. */
static void compare_findings(struct diff_whole *whole, const struct sides *sides) {
    for (int side = 0; side < DIFF_SIDES; side++)
        whole->score[side] = MIDDLE(sides, side, score);
    if (isnan(whole->score[DIFF_OLD]) || isnan(whole->score[DIFF_NEW]))
        return;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        struct diff_finding finding = {.kind = kind};
        for (int side = 0; side < DIFF_SIDES; side++) {
            const double points = middle_at(sides, side, offsetof(struct diff_pace, points) + kind * sizeof points);
            finding.is_found[side] = !isnan(points);
            finding.points[side] = isnan(points) ? 0 : points;
        }
        const double rise = finding.points[DIFF_NEW] - finding.points[DIFF_OLD];
        if (finding.is_found[DIFF_OLD] == finding.is_found[DIFF_NEW] && fabs(rise) < LEAST_POINTS)
            continue;
        size_t place = whole->findings.count++;
        for (struct diff_finding *items = whole->findings.items;
             place && items[place - 1].points[DIFF_NEW] - items[place - 1].points[DIFF_OLD] < rise; place--)
            items[place] = items[place - 1];
        whole->findings.items[place] = finding;
    }
}

void diff_judge_totals(struct diff *diff, struct diff_pace *const paces[DIFF_SIDES]) {
    const struct sides sides = {diff->options.run_count, paces};
    choose_span(&diff->whole, &sides);
    for (int kind = 0; diff->whole.has_totals && kind < DIFF_TOTAL_COUNT; kind++)
        judge_total(diff, &sides, kind);
    compare_findings(&diff->whole, &sides);
}

const char *diff_total_name(const struct diff *diff, enum diff_total_kind kind) {
    static const char *const names[DIFF_TOTAL_COUNT][2] = {{"GPU time in a run", "GPU time a step"},
                                                           {"Elapsed time in a run", "Elapsed time a step"}};
    return names[kind][diff->whole.is_by_step];
}
