#include "report/ledger/streaks.h"

#include "report/ledger/bins.h"

enum {
    WARM_UP_STEPS = 4,  /* this many at the start of a streak may be set aside... */
    WARM_UP_FACTOR = 3, /* ...if they took this many times as long as the next */
};

struct steps_streak pattern_best_streak(const struct steps_pattern *pattern) {
    if (streak_coverage(&pattern->current) <= streak_coverage(&pattern->best))
        return pattern->best;
    struct steps_streak streak = pattern->current;
    streak.median_ns = distribution_quantile(&pattern->intervals, 0.5);
    streak.p95_ns = distribution_quantile(&pattern->intervals, 0.95);
    for (size_t kind = 0; kind < ONE_OFFS_KINDS; kind++)
        streak.rare[kind] = one_offs_find(pattern->heaviest[kind].cases.items, pattern->heaviest[kind].cases.count,
                                          ONE_OFFS_KEPT, streak.count - 1);
    return streak;
}

static __attribute__((noinline)) void forget_streak(struct steps_pattern *pattern) {
    distribution_free(&pattern->intervals);
    for (size_t kind = 0; kind < ONE_OFFS_KINDS; kind++) {
        ARRAY_FREE(&pattern->heaviest[kind].cases);
        pattern->heaviest[kind].least_ns = 0;
    }
}

void pattern_free(struct steps_pattern *pattern) {
    if (pattern->after_wait)
        pattern_free(pattern->after_wait);
    free(pattern->after_wait);
    forget_streak(pattern);
    free(pattern->bins);
}

/* Keeps the current streak if it is the best so far. */
static __attribute__((noinline)) void end_streak(struct steps_pattern *pattern) {
    if (pattern->bins && streak_coverage(&pattern->current) > streak_coverage(&pattern->best))
        pattern->bins->best = pattern->bins->current;
    pattern->best = pattern_best_streak(pattern);
}

static bool add_to_bins(struct steps_pattern *pattern, const struct steps_mark *mark) {
    const struct steps_mark *last = &pattern->current.last;
    if (!pattern->bins && !(pattern->bins = calloc(1, sizeof *pattern->bins)))
        return false;
    if (pattern->current.count == 1)
        pattern->bins->current.count = 0;
    bins_add(&pattern->bins->current,
             (struct report_bin){1, mark->dispatches - last->dispatches, max_of(mark->gpu_ns - last->gpu_ns, 0),
                                 marks_between_ns(last, mark)});
    return true;
}

static bool weigh_step(struct steps_pattern *pattern, const struct steps_mark *mark) {
    const struct steps_mark *last = &pattern->current.last;
#pragma GCC unroll 8
    for (size_t kind = 0; kind < ONE_OFFS_KINDS; kind++) {
        const int64_t ns = mark->lost_ns[kind] - last->lost_ns[kind];
        if (ns > pattern->heaviest[kind].least_ns &&
            !heaviest_add(&pattern->heaviest[kind], (struct evidence_sum){mark->counts[kind] - last->counts[kind], ns}))
            return false;
    }
    return true;
}

static void skip_pause(struct steps_streak *streak, const struct steps_mark *mark) {
    struct steps_mark *first = &streak->first;
    const struct steps_mark *last = &streak->last;
    streak->edge_steps += streak->paused_dispatches - last->dispatches >= streak_stride(streak);
    streak->origin = streak->has_moved ? streak->origin : *first;
    streak->has_moved = true;
    first->start_ns += mark->start_ns - last->start_ns;
    first->overhead_ns += mark->overhead_ns - last->overhead_ns;
    first->dispatches += mark->dispatches - last->dispatches;
    first->submissions += mark->submissions - last->submissions;
    first->accounted_ns += mark->accounted_ns - last->accounted_ns;
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++)
        first->lost_ns[kind] += mark->lost_ns[kind] - last->lost_ns[kind];
    for (size_t kind = 0; kind < ONE_OFFS_KINDS; kind++)
        first->counts[kind] += mark->counts[kind] - last->counts[kind];
    streak->last = *mark;
}

static bool extend(struct steps_pattern *pattern, const struct steps_mark *mark, uint64_t paused_dispatches,
                   bool keeps_bins) {
    struct steps_streak *streak = &pattern->current;
    const bool follows_pause = paused_dispatches != streak->paused_dispatches;
    streak->paused_dispatches = paused_dispatches;
    if (streak->count <= follows_pause) {
        *streak =
            (struct steps_streak){.count = 1, .first = *mark, .last = *mark, .paused_dispatches = paused_dispatches};
        return true;
    }
    if (follows_pause) {
        skip_pause(streak, mark);
        return true;
    }
    const uint64_t dispatches = mark->dispatches - streak->last.dispatches;
    const uint64_t submissions = mark->submissions - streak->last.submissions;
    const int64_t interval_ns = marks_between_ns(&streak->last, mark);
    const bool is_even = submissions == pattern->stride_submissions ||
                         (uint64_t)llabs((int64_t)(dispatches - pattern->stride_dispatches)) * 10 <= dispatches;
    const bool was_warm_up = streak->count <= WARM_UP_STEPS && interval_ns < pattern->intervals.min_ns / WARM_UP_FACTOR;
    if (streak->count > 1 && (!is_even || was_warm_up)) {
        if (!was_warm_up && streak->count >= STREAK_MIN_STEPS)
            end_streak(pattern);
        forget_streak(pattern);
        streak->first = streak->last;
        streak->count = 1;
        streak->edge_steps = 0;
        streak->has_moved = false;
    }
    if (!weigh_step(pattern, mark) || (keeps_bins && !add_to_bins(pattern, mark)))
        return false;
    pattern->stride_dispatches = dispatches;
    pattern->stride_submissions = submissions;
    streak->count++;
    streak->last = *mark;
    return distribution_add(&pattern->intervals, interval_ns);
}

bool pattern_recurs(const struct steps_pattern *pattern) {
    return pattern &&
           (pattern->current.count >= STREAK_MIN_STEPS || pattern->best.count || pattern_recurs(pattern->after_wait));
}

/* Gives a pattern its `after_wait`, with the returns so far if they followed waits. */
static __attribute__((noinline)) bool part_by_waits(struct steps_pattern *pattern) {
    struct steps_pattern *part = pattern->after_wait = malloc(sizeof *part);
    if (!part)
        return false;
    *part = (struct steps_pattern){.queue = pattern->queue, .stream = pattern->stream};
    if (!pattern->began_after_wait)
        return true;
    part->current = pattern->current;
    part->best = pattern->best;
    part->stride_dispatches = pattern->stride_dispatches;
    part->stride_submissions = pattern->stride_submissions;
    for (size_t kind = 0; kind < ONE_OFFS_KINDS; kind++)
        ARRAY_EACH (sum, &pattern->heaviest[kind].cases)
            if (!heaviest_add(&part->heaviest[kind], *sum))
                return false;
    if (pattern->bins && (part->bins = malloc(sizeof *part->bins)))
        *part->bins = *pattern->bins;
    return (!pattern->bins || part->bins) && distribution_merge(&part->intervals, &pattern->intervals);
}

bool pattern_add_return(struct steps_pattern *pattern, const struct steps_mark *mark, bool follows_wait,
                        uint64_t paused_dispatches, bool keeps_bins) {
    return (pattern->after_wait || follows_wait == pattern->began_after_wait || part_by_waits(pattern)) &&
           extend(pattern, mark, paused_dispatches, keeps_bins) &&
           (!follows_wait || !pattern->after_wait || extend(pattern->after_wait, mark, paused_dispatches, keeps_bins));
}
