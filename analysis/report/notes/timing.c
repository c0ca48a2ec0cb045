/* The notes on how the work was timed, and how far its times can be trusted. */
#include "base/units.h"
#include "capture/format/words.h"
#include "report/builder.h"
#include "report/notes/notes.h"

enum {
    MAX_NAMED_KERNELS = 3
};

#define MOSTLY_SHARED 0.2
#define MUCH_OF_WINDOW 0.1
#define MUCH_UNCERTAIN 0.05
#define COSTLY_STAMPS 0.02

/* Whether the run is worth repeating in inside mode: it was not made so, and all of its queues could do it. */
static bool could_go_inside(const struct report *report) {
    ARRAY_EACH (device, &report->devices)
        ARRAY_EACH (queue, &device->queues)
            if (queue->usage.dispatches &&
                (queue->process->mode == CAPTURE_MODE_INSIDE || !queue->facts.check.has_inside_features ||
                 queue->facts.check.kernel_clock > CAPTURE_KERNEL_CLOCK_GOOD))
                return false;
    return report->counts.timed > 0;
}

/* One note for each reason, which names the kernels with the most calls. */
void notes_on_fallbacks(struct draft *draft) {
    const struct report_fallback *fallbacks = draft->report->fallbacks.items;
    for (size_t first = 0, end = 0; first < draft->report->fallbacks.count; first = end) {
        uint64_t count = 0;
        const char *names = "";
        for (; end < draft->report->fallbacks.count && fallbacks[end].key == fallbacks[first].key; end++) {
            count += fallbacks[end].count;
            if (end - first < MAX_NAMED_KERNELS)
                names = pool_format(draft->pool, "%s%s%.200s", names, *names ? ", " : "", fallbacks[end].name);
        }
        if (end - first > MAX_NAMED_KERNELS)
            names = pool_format(draft->pool, "%s and %zu more", names, end - first - MAX_NAMED_KERNELS);
        notes_add(draft, WARNING, "timed_by_stamps", "Stamps timed %s %s of %s: %s.", units_count(count).text,
                  count == 1 ? "dispatch" : "dispatches", names, fallbacks[first].words);
    }
}

void notes_on_laps(struct draft *draft) {
    const struct report *report = draft->report;
    const struct report_builder *builder = draft->builder;
    const double shared = share_of((double)report->mixed_ns, (double)report->grouped_ns);
    if (shared > MOSTLY_SHARED)
        notes_add(draft, WARNING, "mostly_shared", "%s of the time is shared by work with no barrier between. %s",
                  units_percent(shared).text,
                  could_go_inside(report) ? "`vklap run --mode inside` gives each dispatch its own time."
                                          : "`vklap run --mode isolate` times each dispatch alone.");
    if (report->ordered_ns)
        notes_add(
            draft, REMARK, "timed_in_turn",
            "%s of the time is in laps that hold several kernels, which ran in turn and have no time of their own%s.",
            units_percent(share_of((double)report->ordered_ns, (double)report->grouped_ns)).text,
            strcmp(report->placement, "buffer") == 0 ? ": placement buffer stamps only the ends of command buffers"
                                                     : "");
    if (builder->overlapped_count)
        notes_add(draft, WARNING, "overlapped",
                  "%s laps (%s) overlapped work of another queue or process on the same device, and may read long.",
                  units_count(builder->overlapped_count).text, units_duration(builder->overlapped_ns).text);
    struct evidence_sum preempted = {0}, warm_up = {0};
    ARRAY_EACH (row, &report->kernels) {
        preempted.count += row->preempted_count;
        preempted.ns += row->preempted_ns;
        warm_up.count += row->warm_up_count;
        warm_up.ns += row->warm_up_ns;
    }
    if (warm_up.count)
        notes_add(draft, warm_up.ns * 20 > report->grouped_ns ? WARNING : REMARK, "warm_up",
                  "%s first %s far longer than later ones, by %s in all: warm-up, which totals and means include.",
                  units_count(warm_up.count).text, warm_up.count == 1 ? "call ran" : "calls ran",
                  units_duration(warm_up.ns).text);
    if (preempted.count)
        notes_add(draft, preempted.ns * 20 > report->grouped_ns ? WARNING : REMARK, "possibly_preempted",
                  "%s %s far longer than usual, by %s in all: possibly preempted. Medians are the safer guide.",
                  units_count(preempted.count).text, preempted.count == 1 ? "dispatch ran" : "dispatches ran",
                  units_duration(preempted.ns).text);
    const double uncertain =
        share_of((double)builder->uncertain_ns, (double)(report->grouped_ns - report->sample.outside_ns));
    if (uncertain > MUCH_UNCERTAIN)
        notes_add(draft, WARNING, "uncertain",
                  "%s of the time is in laps that may hold part of a wait, or of a neighbour's time.",
                  units_percent(uncertain).text);
}

static void note_sample(struct draft *draft) {
    const struct report *report = draft->report;
    const struct report_sample *sample = &report->sample;
    if (!sample->outside_ns)
        return;
    const char *range = "";
    if (sample->has_score_range && !report->no_score_reason && sample->least_score < sample->most_score)
        range = pool_format(draft->pool, ", and the score lies between %.0f and %.0f", sample->least_score,
                            sample->most_score);
    notes_add(draft, REMARK, REPORT_SAMPLED,
              "Sampled 1 in %s: %s had each kernel timed. Counts, busy time and steps are exact; "
              "kernels' times are estimates%s. For exact times, run without --sample.",
              units_count(sample->rate).text, units_counted(sample->buffer_count, "command buffer").text, range);
    const double unmet = share_of((double)sample->unmet_ns, (double)report->split.window_ns);
    if (100 * unmet > REPORT_MAX_SCORE_ERROR)
        notes_add(draft, WARNING, REPORT_MUCH_UNSAMPLED,
                  "%s of the window is work that the sample never met, so no finding judges it.",
                  units_percent(unmet).text);
}

void notes_on_window(struct draft *draft) {
    const struct report *report = draft->report;
    note_sample(draft);
    const double unobserved = share_of((double)report->split.unobserved_ns, (double)report->split.window_ns);
    if (!report->no_score_reason && unobserved > MUCH_OF_WINDOW)
        notes_add(draft, WARNING, "much_unobserved",
                  "%s of the window is work that was left out, and the gaps around it. The score takes it for useful.",
                  units_percent(unobserved).text);
    const double unexplained = share_of((double)report->split.unexplained_ns, (double)report->split.window_ns);
    const bool is_after_kernels = draft->totals.empty_ns > report->split.unexplained_ns / 2;
    if (!report->no_score_reason && unexplained > MUCH_OF_WINDOW)
        notes_add(draft, WARNING, "much_unexplained",
                  "For %s of the window the device was idle with work submitted, which the score does not count. %s",
                  units_percent(unexplained).text,
                  is_after_kernels
                      ? "Most of it follows kernels: before a stamp, or in pauses too long for a barrier, as "
                        "when the device is shared."
                      : "Look for many small submissions, waits on events or semaphores, or another program on "
                        "the device.");
}

static void note_end_stamps(struct draft *draft, const struct report_queue *queue) {
    static const char *const verdicts[] = {
        [CAPTURE_VERDICT_NOT_RUN] = "the self-check did not run",
        [CAPTURE_VERDICT_INCONCLUSIVE] = "the self-check was inconclusive",
        [CAPTURE_VERDICT_REFUSED] = "the self-check refused launch stamps",
        [CAPTURE_VERDICT_PROVED] = "as asked",
        [CAPTURE_VERDICT_UNSAFE] = "the self-check's kernels computed wrongly between launch stamps",
    };
    const struct capture_check *check = &queue->facts.check;
    const char *where = "", *why = verdicts[check->verdict];
    if (queue->facts.placement == CAPTURE_PLACEMENT_BEFORE_BARRIER) {
        where = " before barriers";
        why = "the self-check found that they land late after one";
    } else if (queue->facts.placement == CAPTURE_PLACEMENT_LAUNCH) {
        where = " for most groups";
        why = "launch stamps are not proved for their commands or barriers";
    }
    notes_add(draft, REMARK, "end_stamps", "End stamps were used%s (%s)%s%s%s.", where, why,
              check->end_stamp_ns ? ": each adds about " : "",
              check->end_stamp_ns ? units_duration(check->end_stamp_ns).text : "",
              !check->end_stamp_ns   ? ""
              : check->stamps_priced ? " to the run"
                                     : " to its group");
}

/* Where stamps stood, if not in the cheapest place, and what they cost. */
static void note_placement(struct draft *draft) {
    const struct report_queue *end_stamped = NULL;
    bool are_unsafe = false, are_wrong = false, drains = false;
    int64_t flush_ns = 0;
    ARRAY_EACH (device, &draft->report->devices) {
        ARRAY_EACH (queue, &device->queues) {
            const struct capture_check *check = &queue->facts.check;
            const enum capture_placement placement = queue->facts.placement;
            if (!queue->usage.dispatches)
                continue;
            are_unsafe |= placement == CAPTURE_PLACEMENT_BUFFER && check->verdict == CAPTURE_VERDICT_UNSAFE;
            are_wrong |= check->end_stamps == CAPTURE_END_STAMPS_WRONG;
            flush_ns = max_of(flush_ns, check->buffer_flush_ns);
            if (placement == CAPTURE_PLACEMENT_END || placement == CAPTURE_PLACEMENT_BEFORE_BARRIER ||
                (placement == CAPTURE_PLACEMENT_LAUNCH && queue->has_mostly_end_stamps))
                end_stamped = queue;
            else
                drains |= check->end_stamp_drains;
        }
    }
    if (are_unsafe)
        notes_add(
            draft, WARNING, "stamps_unsafe",
            "Only whole command buffers were timed: the self-check's kernels computed wrongly with stamps between "
            "them.");
    if (are_wrong)
        notes_add(
            draft, WARNING, "stamps_wrong",
            "Only whole command buffers were timed: wherever the self-check put stamps between its kernels, they gave "
            "wrong times. Those of whole buffers may be wrong too.");
    if (end_stamped && strcmp(draft->report->mode, "isolate") != 0 && draft->report->instrument != REPORT_KERNEL_CLOCKS)
        note_end_stamps(draft, end_stamped);
    if (flush_ns)
        notes_add(
            draft, REMARK, "buffer_flush",
            "Stamps also add about %s to each command buffer, in no lap: a driver may end one that holds any with a "
            "flush.",
            units_duration(flush_ns).text);
    if (drains)
        notes_add(draft, REMARK, "end_stamp_drains",
                  "A command buffer's last stamp drains the queue: buffers that could overlap ran in turn.");
}

static const char *how_to_stamp_less(const struct report *report) {
    if (could_go_inside(report))
        return "`vklap run --mode inside` needs none between kernels";
    return report->sample.rate > 1 ? "sampling spares only those within one-time command buffers"
                                   : "`vklap run --sample 10` costs less";
}

void notes_on_devices(struct draft *draft) {
    const struct report_queue *fell_back = NULL;
    bool is_cpu = false;
    int64_t inferred_error_ns = -1;
    ARRAY_EACH (device, &draft->report->devices) {
        if (!device->usage.dispatches)
            continue;
        is_cpu |= device->identity.facts.is_cpu;
        if (!device->identity.calibrated)
            inferred_error_ns = max_of(inferred_error_ns, device->identity.clock_error_ns);
        ARRAY_EACH (queue, &device->queues) {
            if (queue->usage.dispatches && fallbacks_has_whole_queue(queue->process, &queue->facts.check))
                fell_back = queue;
        }
    }
    const double stamps = share_of((double)draft->report->stamps_ns, (double)draft->report->split.window_ns);
    if (!is_cpu && !draft->report->no_score_reason && stamps > COSTLY_STAMPS)
        notes_add(draft, WARNING, REPORT_COSTLY_STAMPS, "The stamps themselves took about %.0f%% of the window; %s.",
                  stamps * 100, how_to_stamp_less(draft->report));
    if (fell_back)
        notes_add(draft, WARNING, "inside_fell_back", "Mode inside fell back to stamps: %s.",
                  CAPTURE_KERNEL_CLOCK_WORDS[fell_back->facts.check.kernel_clock].words);
    if (is_cpu)
        notes_add(draft, REMARK, "cpu_device", "The device is a CPU: its times say little about a GPU's.");
    note_placement(draft);
    if (inferred_error_ns >= 0)
        notes_add(
            draft, REMARK, "uncalibrated",
            "The device has no calibrated clock. Durations are right, but its work is placed against the host's only "
            "to within about %s.",
            units_duration(inferred_error_ns).text);
}
