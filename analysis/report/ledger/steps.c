#include "report/ledger/steps.h"

#include "report/ledger/stretches.h"

enum {
    MAX_PATTERNS = 8192,
    MIN_STEPS = 3,
    WARM_UP_STEPS = 4,  /* this many at the start of a streak may be set aside... */
    WARM_UP_FACTOR = 3, /* ...if they took this many times as long as the next */
};

static uint64_t stride_of(const struct steps_streak *streak) {
    return streak->count > 1 ? (streak->last.dispatches - streak->first.dispatches) / (streak->count - 1) : 0;
}

static int64_t between_ns(const struct steps_mark *first, const struct steps_mark *last) {
    return max_of(last->start_ns - first->start_ns - (last->overhead_ns - first->overhead_ns), 0);
}

static uint64_t coverage_of(const struct steps_streak *streak) {
    return streak->count < MIN_STEPS ? 0 : (streak->count + streak->edge_steps) * stride_of(streak);
}

static struct steps_streak best_streak(const struct steps_pattern *pattern) {
    if (coverage_of(&pattern->current) <= coverage_of(&pattern->best))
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

static void forget_pattern(struct steps_pattern *pattern) {
    if (pattern->after_wait)
        forget_pattern(pattern->after_wait);
    free(pattern->after_wait);
    forget_streak(pattern);
    free(pattern->stretches);
}

/* Keeps the current streak if it is the best so far. */
static __attribute__((noinline)) void end_streak(struct steps_pattern *pattern) {
    if (pattern->stretches && coverage_of(&pattern->current) > coverage_of(&pattern->best))
        pattern->stretches->best = pattern->stretches->current;
    pattern->best = best_streak(pattern);
}

static bool add_to_stretches(struct steps_pattern *pattern, const struct steps_mark *mark) {
    const struct steps_mark *last = &pattern->current.last;
    if (!pattern->stretches && !(pattern->stretches = calloc(1, sizeof *pattern->stretches)))
        return false;
    if (pattern->current.count == 1)
        pattern->stretches->current.count = 0;
    stretches_add(&pattern->stretches->current,
                  (struct report_stretch){1, mark->dispatches - last->dispatches,
                                          max_of(mark->gpu_ns - last->gpu_ns, 0), between_ns(last, mark)});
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
    streak->edge_steps += streak->paused_dispatches - last->dispatches >= stride_of(streak);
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
                   bool keeps_stretches) {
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
    const int64_t interval_ns = between_ns(&streak->last, mark);
    const bool is_even = submissions == pattern->stride_submissions ||
                         (uint64_t)llabs((int64_t)(dispatches - pattern->stride_dispatches)) * 10 <= dispatches;
    const bool was_warm_up = streak->count <= WARM_UP_STEPS && interval_ns < pattern->intervals.min_ns / WARM_UP_FACTOR;
    if (streak->count > 1 && (!is_even || was_warm_up)) {
        if (!was_warm_up && streak->count >= MIN_STEPS)
            end_streak(pattern);
        forget_streak(pattern);
        streak->first = streak->last;
        streak->count = 1;
        streak->edge_steps = 0;
        streak->has_moved = false;
    }
    if (!weigh_step(pattern, mark) || (keeps_stretches && !add_to_stretches(pattern, mark)))
        return false;
    pattern->stride_dispatches = dispatches;
    pattern->stride_submissions = submissions;
    streak->count++;
    streak->last = *mark;
    return distribution_add(&pattern->intervals, interval_ns);
}

static bool has_returned(const struct steps_pattern *pattern) {
    return pattern && (pattern->current.count >= MIN_STEPS || pattern->best.count || has_returned(pattern->after_wait));
}

/* Start-up may fill the table with submissions that never return, as tuning does, so those of its later half make way.
 * The earlier half stays, for steps that are longer than the table. */
static __attribute__((noinline)) bool make_room(struct steps *steps) {
    if (++steps->refused_count % (MAX_PATTERNS / 64) != 0)
        return true;
    size_t kept = MAX_PATTERNS / 2;
    for (size_t i = kept; i < steps->patterns.count; i++) {
        struct steps_pattern *pattern = &steps->patterns.items[i];
        if (!has_returned(pattern)) {
            map_remove(&steps->places, pattern->key);
            forget_pattern(pattern);
            continue;
        }
        steps->patterns.items[kept++] = *pattern;
        if (!map_put(&steps->places, pattern->key, kept))
            return false;
    }
    steps->patterns.count = kept;
    ARRAY_EACH (queue, &steps->queues)
        queue->latest_place = 0;
    return true;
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
    if (pattern->stretches && (part->stretches = malloc(sizeof *part->stretches)))
        *part->stretches = *pattern->stretches;
    return (!pattern->stretches || part->stretches) && distribution_merge(&part->intervals, &pattern->intervals);
}

static bool mark_pattern(struct steps *steps, size_t stream, const struct timeline_submission *submission,
                         bool follows_wait, const struct steps_mark *mark) {
    struct steps_queue *queue = &steps->queues.items[stream];
    if (!queue->latest_place || queue->latest_pattern != submission->pattern) {
        const uint64_t key = map_key_number(submission->pattern, stream);
        size_t place;
        if (!map_find(&steps->places, key, &place)) {
            if (steps->patterns.count == MAX_PATTERNS)
                return make_room(steps);
            if (!ARRAY_PUSH(&steps->patterns, (struct steps_pattern){.key = key,
                                                                     .queue = submission->queue,
                                                                     .stream = stream,
                                                                     .began_after_wait = follows_wait}) ||
                !map_put(&steps->places, key, place = steps->patterns.count))
                return false;
        }
        queue->latest_pattern = submission->pattern;
        queue->latest_place = place;
    }
    struct steps_pattern *pattern = &steps->patterns.items[queue->latest_place - 1];
    return (pattern->after_wait || follows_wait == pattern->began_after_wait || part_by_waits(pattern)) &&
           extend(pattern, mark, queue->paused_dispatches, steps->keeps_stretches) &&
           (!follows_wait || !pattern->after_wait ||
            extend(pattern->after_wait, mark, queue->paused_dispatches, steps->keeps_stretches));
}

static int64_t gpu_ns_so_far(const struct ledger *ledger) {
    int64_t ns = 0;
    for (size_t i = 0; i < ledger->devices.count; i++) {
        const struct ledger_totals *totals = &ledger->devices.items[i].now;
        if (!ledger->run->devices.items[i]->is_own)
            ns += totals->busy_ns - totals->excluded_ns - totals->work_stamps_ns - totals->transfer_stamps_ns;
    }
    return ns;
}

/* Whether the host ended a wait between `since_ns` and the submission. Later waits may have been delivered too. */
static bool has_waited(const struct ledger_device *device, int64_t since_ns,
                       const struct timeline_submission *submission) {
    for (uint32_t back = 1; back <= LEDGER_RECENT_WAITS; back++) {
        const struct ledger_wait *wait = &device->recent_waits[(device->wait_count - back) % LEDGER_RECENT_WAITS];
        if (wait->end_ns <= timeline_waited_by_ns(submission, wait->thread))
            return wait->end_ns > since_ns;
    }
    return false;
}

static bool add_to_stream(struct steps *steps, size_t stream, const struct timeline_submission *submission,
                          const struct ledger *ledger) {
    struct steps_queue *queue = &steps->queues.items[stream];
    const struct ledger_device *device = &ledger->devices.items[submission->queue->device->index];
    const struct ledger_totals *totals = &device->now;
    if (queue->stretch_ns != device->stretch_ns) {
        queue->submitted_ns = queue->stretch_ns = device->stretch_ns;
        queue->paused_dispatches = queue->dispatches;
    }
    struct steps_mark mark; /* with no initialiser, which would zero its lists first */
    mark.start_ns = submission->start_ns;
    mark.overhead_ns = totals->overhead_ns;
    mark.gpu_ns = steps->keeps_stretches ? gpu_ns_so_far(ledger) : 0;
    mark.dispatches = queue->dispatches;
    mark.submissions = queue->submissions;
    mark.accounted_ns = totals->busy_until_ns - device->start_ns - totals->overhead_ns;
    memcpy(mark.lost_ns, totals->lost_ns, sizeof mark.lost_ns);
    memcpy(mark.counts, totals->counts, sizeof mark.counts);
    mark.lost_ns[REPORT_TRANSFER_HEAVY] =
        totals->busy_ns - totals->work_ns - totals->excluded_ns - totals->transfer_stamps_ns;
    queue->dispatches += submission->dispatch_count;
    queue->submissions++;
    const bool follows_wait = !mark.submissions || has_waited(device, queue->submitted_ns, submission);
    queue->submitted_ns = submission->submit_ns;
    return mark_pattern(steps, stream, submission, follows_wait, &mark);
}

static __attribute__((noinline)) size_t family_stream(const struct timeline_run *run,
                                                      const struct timeline_queue *queue) {
    ARRAY_EACH (other, &run->queues)
        if ((*other)->process == queue->process && (*other)->device == queue->device &&
            (*other)->facts.family == queue->facts.family)
            return 2 * (size_t)(*other)->index + 1;
    return 2 * (size_t)queue->index + 1;
}

__attribute__((noinline)) bool steps_add(struct steps *steps, const struct timeline_submission *submission,
                                         const struct ledger *ledger) {
    const size_t own = 2 * (size_t)submission->queue->index;
    if (!submission->dispatch_count)
        return true;
    if (!ARRAY_REACH(&steps->queues, own + 1))
        return false;
    struct steps_queue *streams = steps->queues.items, *queue = &streams[own];
    if (queue->submissions && queue->submission_id == submission->id)
        return true;
    queue->submission_id = submission->id;
    if (!queue->family) {
        queue->family = family_stream(ledger->run, submission->queue);
        streams[queue->family].queue_count++;
    }
    return add_to_stream(steps, own, submission, ledger) &&
           (streams[queue->family].queue_count < 2 || add_to_stream(steps, queue->family, submission, ledger));
}

/* NULL unless the repeats hold a good part of their queue's work. */
static const struct steps_pattern *choose(const struct steps *steps, struct steps_streak *chosen_streak) {
    uint64_t most = 0;
    ARRAY_EACH (whole, &steps->patterns)
        for (const struct steps_pattern *pattern = whole; pattern; pattern = pattern->after_wait)
            most = max_of(most, max_of(coverage_of(&pattern->current), coverage_of(&pattern->best)));
    const struct steps_pattern *chosen = NULL;
    ARRAY_EACH (whole, &steps->patterns)
        for (const struct steps_pattern *pattern = whole; pattern; pattern = pattern->after_wait) {
            const struct steps_streak streak = best_streak(pattern);
            if (!most || coverage_of(&streak) * 4 < most * 3 ||
                coverage_of(&streak) * 4 < steps->queues.items[pattern->stream].dispatches)
                continue;
            /* Strides within a tenth of each other mark the same steps, at different points. */
            if (!chosen || stride_of(&streak) * 10 > stride_of(chosen_streak) * 11 ||
                (stride_of(&streak) * 11 > stride_of(chosen_streak) * 10 && streak.count > chosen_streak->count)) {
                chosen = pattern;
                *chosen_streak = streak;
            }
        }
    return chosen;
}

void steps_finish(const struct steps *steps, const struct ledger *ledger, struct report_steps *result,
                  struct report_split *steady, struct steps_loss losses[REPORT_KIND_COUNT]) {
    struct steps_streak streak = {0};
    const struct steps_pattern *pattern = choose(steps, &streak);
    if (!pattern)
        return;
    const struct ledger_device *device = &ledger->devices.items[pattern->queue->device->index];
    const int64_t intervals = (int64_t)streak.count - 1;
    /* If the mark lies late in a step, or the run was cut, little follows the last. */
    const uint64_t last_dispatches = steps->queues.items[pattern->stream].dispatches - streak.last.dispatches;
    const bool is_last_cut = (ledger->run->pauses.count ? 1 : 2) * last_dispatches < stride_of(&streak);
    const struct steps_mark *origin = streak.has_moved ? &streak.origin : &streak.first;
    *result = (struct report_steps){.count = streak.count + streak.edge_steps - is_last_cut,
                                    .intervals = streak.count - 1,
                                    .dispatches = stride_of(&streak),
                                    .earlier_dispatches = streak.first.dispatches,
                                    .submissions = (streak.last.submissions - streak.first.submissions) / intervals,
                                    .startup_ns = max_of(origin->start_ns - device->start_ns - origin->overhead_ns, 0),
                                    .start_ns = origin->start_ns,
                                    .last_start_ns = streak.last.start_ns,
                                    .mean_ns = between_ns(&streak.first, &streak.last) / intervals,
                                    .median_ns = streak.median_ns,
                                    .p95_ns = streak.p95_ns};
    if (pattern->stretches)
        result->stretches =
            stretches_finish(coverage_of(&pattern->current) > coverage_of(&pattern->best) ? pattern->stretches->current
                                                                                          : pattern->stretches->best);
    result->end_ns = min_of(streak.last.start_ns + result->mean_ns, device->end_ns);
    steady->window_ns = streak.last.accounted_ns - streak.first.accounted_ns;
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        steady->lost_ns[kind] = max_of(streak.last.lost_ns[kind] - streak.first.lost_ns[kind], 0);
        losses[kind].before.ns = max_of(origin->lost_ns[kind], 0);
    }
    for (size_t kind = 0; kind < ONE_OFFS_KINDS; kind++) {
        losses[kind].before.count = origin->counts[kind];
        losses[kind].count_within = streak.last.counts[kind] - streak.first.counts[kind];
        losses[kind].rare = streak.rare[kind];
    }
}

void steps_free(struct steps *steps) {
    ARRAY_EACH (pattern, &steps->patterns)
        forget_pattern(pattern);
    ARRAY_FREE(&steps->patterns);
    ARRAY_FREE(&steps->queues);
    map_free(&steps->places);
}
