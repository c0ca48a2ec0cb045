#include "report/ledger/steps.h"

#include "report/ledger/bins.h"

enum {
    MAX_PATTERNS = 8192
};

/* Start-up may fill the table with submissions that never return, as tuning does, so those of its later half make way.
 * The earlier half stays, for steps that are longer than the table. */
static __attribute__((noinline)) bool make_room(struct steps *steps) {
    if (++steps->refused_count % (MAX_PATTERNS / 64) != 0)
        return true;
    size_t kept = MAX_PATTERNS / 2;
    for (size_t i = kept; i < steps->patterns.count; i++) {
        struct steps_pattern *pattern = &steps->patterns.items[i];
        if (!pattern_recurs(pattern)) {
            map_remove(&steps->places, pattern->key);
            pattern_free(pattern);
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
    return pattern_add_return(&steps->patterns.items[queue->latest_place - 1], mark, follows_wait,
                              queue->paused_dispatches, steps->keeps_bins);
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
    mark.gpu_ns = steps->keeps_bins ? gpu_ns_so_far(ledger) : 0;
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
            most = max_of(most, max_of(streak_coverage(&pattern->current), streak_coverage(&pattern->best)));
    const struct steps_pattern *chosen = NULL;
    ARRAY_EACH (whole, &steps->patterns)
        for (const struct steps_pattern *pattern = whole; pattern; pattern = pattern->after_wait) {
            const struct steps_streak streak = pattern_best_streak(pattern);
            if (!most || streak_coverage(&streak) * 4 < most * 3 ||
                streak_coverage(&streak) * 4 < steps->queues.items[pattern->stream].dispatches)
                continue;
            /* Strides within a tenth of each other mark the same steps, at different points. */
            if (!chosen || streak_stride(&streak) * 10 > streak_stride(chosen_streak) * 11 ||
                (streak_stride(&streak) * 11 > streak_stride(chosen_streak) * 10 &&
                 streak.count > chosen_streak->count)) {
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
    const bool is_last_cut = (ledger->run->pauses.count ? 1 : 2) * last_dispatches < streak_stride(&streak);
    const struct steps_mark *origin = streak.has_moved ? &streak.origin : &streak.first;
    *result = (struct report_steps){.count = streak.count + streak.edge_steps - is_last_cut,
                                    .intervals = streak.count - 1,
                                    .dispatches = streak_stride(&streak),
                                    .earlier_dispatches = streak.first.dispatches,
                                    .submissions = (streak.last.submissions - streak.first.submissions) / intervals,
                                    .startup_ns = max_of(origin->start_ns - device->start_ns - origin->overhead_ns, 0),
                                    .start_ns = origin->start_ns,
                                    .last_start_ns = streak.last.start_ns,
                                    .mean_ns = marks_between_ns(&streak.first, &streak.last) / intervals,
                                    .median_ns = streak.median_ns,
                                    .p95_ns = streak.p95_ns};
    if (pattern->bins)
        result->bins =
            bins_finish(streak_coverage(&pattern->current) > streak_coverage(&pattern->best) ? pattern->bins->current
                                                                                             : pattern->bins->best);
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
        pattern_free(pattern);
    ARRAY_FREE(&steps->patterns);
    ARRAY_FREE(&steps->queues);
    map_free(&steps->places);
}
