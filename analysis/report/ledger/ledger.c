#include "report/ledger/ledger.h"

#include "base/clock.h"
#include "capture/read/attribution.h"

/* Adds an interval that starts no earlier than the others to the unions. */
static void occupy(struct ledger_totals *totals, enum ledger_class class, int64_t start_ns, int64_t end_ns) {
    totals->busy_ns += attribution_add_busy(&totals->busy_until_ns, start_ns, end_ns);
    if (class != LEDGER_TRANSFER)
        *(class == LEDGER_WORK ? &totals->work_ns : &totals->excluded_ns) +=
            attribution_add_busy(&totals->work_until_ns, start_ns, end_ns);
}

static void open_window(const struct ledger *ledger, const struct ledger_entry *entry) {
    const struct timeline_lap *lap = entry->laps;
    struct ledger_device *device = entry->device;
    const int64_t earlier_until_ns = device->now.busy_until_ns;
    device->is_open = true;
    device->start_ns = device->end_ns =
        lap->submission && !device->stretch_ns
            ? min_of(max_of(lap->submission->submit_ns, ledger->run->from_ns), lap->start_ns)
            : lap->start_ns;
    device->now = (struct ledger_totals){.busy_until_ns = device->start_ns, .work_until_ns = device->start_ns};
    device->at_end = device->now;
    if (earlier_until_ns)
        occupy(&device->now, device->earlier_class, device->start_ns, earlier_until_ns);
}

static void classify(struct ledger_entry *entry) {
    bool only_transfers = true;
    entry->first_dispatches = 0;
    for (uint32_t i = 0; i < entry->laps->work_count; i++) {
        const struct timeline_work *work = entry->laps->works[i];
        entry->first_dispatches += work->kernel && !work->excluded;
        only_transfers &= work->facts.kind >= CAPTURE_WORK_UPLOAD && work->facts.kind <= CAPTURE_WORK_COPY;
    }
    entry->class = only_transfers ? LEDGER_TRANSFER : LEDGER_WORK;
    if (entry->rows[0] == REPORT_NO_INDEX)
        entry->class = LEDGER_EXCLUDED;
}

bool ledger_approach(struct ledger *ledger, struct ledger_entry *entry) {
    const struct timeline_lap *lap = entry->laps;
    struct ledger_device *device = entry->device = ledger_device_of(ledger, lap->queue->device);
    if (!device || !ARRAY_REACH(&ledger->queues, lap->queue->index))
        return false;
    entry->run = ledger->run;
    entry->evidence = ledger->evidence[lap->queue->device->is_own];
    classify(entry);
    const bool extends_window = lap->submission ? entry->first_dispatches > 0 : entry->class != LEDGER_EXCLUDED;
    if (!device->is_open && (extends_window || (lap->submission && lap->submission->dispatch_count)))
        open_window(ledger, entry);
    if (device->ends_now && !extends_window)
        device->at_end = device->now;
    if (!device->ends_now && extends_window && !ledger_extend_window(ledger, entry))
        return false;
    device->ends_now = extends_window;
    if (!device->is_open || lap->start_ns <= device->now.busy_until_ns)
        return true;
    const bool explained = ledger_explain_gap(ledger, entry);
    device->now.busy_until_ns = lap->start_ns;
    return explained;
}

static void count_work(struct ledger_queue *queue, struct ledger_entry *entry) {
    uint64_t works = 0, stamps = 0, end_stamps = 0, unlaunched = 0, known_bytes = queue->usage.memory_bytes;
    int64_t known_bytes_ns = 0, stamps_ns = 0, empty_ns = 0, longest_ns = 0;
    LEDGER_EACH_LAP (lap, entry) {
        uint64_t bytes = lap->works[0]->facts.memory_bytes;
        for (uint32_t i = 1; i < lap->work_count; i++)
            bytes = sum_saturating(bytes, lap->works[i]->facts.memory_bytes);
        works += lap->work_count;
        longest_ns = max_of(longest_ns, timeline_busy_ns(lap));
        if (lap->clocked) {
            empty_ns += lap->clocked->empty_ns;
        } else {
            stamps++;
            end_stamps += (lap->flags & CAPTURE_LAP_END_STAMP) != 0;
            unlaunched += (lap->flags & (CAPTURE_LAP_END_STAMP | CAPTURE_LAP_LAUNCH_TO_END)) == CAPTURE_LAP_END_STAMP;
            stamps_ns += lap->duration_ns - lap->cost_ns;
        }
        if (bytes != CAPTURE_UNKNOWN_BYTES) {
            known_bytes = sum_saturating(known_bytes, bytes);
            known_bytes_ns += lap->cost_ns;
        }
    }
    if (!entry->laps->queue->facts.check.stamps_priced) {
        queue->laps += stamps;
        queue->end_stamps += end_stamps;
    } else if (!(entry->laps->flags & CAPTURE_LAP_OUTSIDE_SAMPLE)) {
        queue->end_stamp_lead += 2 * (int64_t)unlaunched - (int64_t)stamps;
    }
    entry->longest_ns = longest_ns;
    entry->clocked_count = entry->count - stamps;
    queue->stamps_ns += stamps_ns;
    queue->usage.operations += works;
    queue->usage.dispatches += works - entry->laps->work_count + entry->first_dispatches;
    queue->usage.memory_bytes = known_bytes;
    queue->known_bytes_ns += known_bytes_ns;
    /* The totals start afresh when the window opens, so it does no harm to add to them before. */
    struct ledger_totals *totals = &entry->device->now;
    if (!(entry->laps->flags & TIMELINE_LAP_OVERLAPPED)) {
        *(entry->class == LEDGER_WORK ? &totals->work_stamps_ns : &totals->transfer_stamps_ns) += stamps_ns;
        totals->empty_ns += empty_ns;
    }
}

static void occupy_queue(struct ledger_queue *queue, const struct ledger_device *device, int64_t start_ns,
                         int64_t end_ns) {
    const int64_t added_ns = attribution_add_busy(&queue->busy_until_ns, max_of(start_ns, device->start_ns), end_ns);
    queue->usage.busy_ns += added_ns;
    queue->late_ns = (queue->late_after == device->extensions ? queue->late_ns : 0) +
                     up_to(queue->busy_until_ns - device->end_ns, added_ns);
    queue->late_after = device->extensions;
}

static bool enter_transfer(const struct ledger_entry *entry) {
    const struct timeline_lap *lap = entry->laps;
    const uint32_t direction = lap->works[0]->facts.kind - CAPTURE_WORK_UPLOAD;
    entry->device->now.transfers[direction].count += lap->work_count;
    entry->device->now.transfers[direction].ns += lap->cost_ns;
    entry->device->now.counts[REPORT_TRANSFER_HEAVY] += lap->work_count;
    return evidence_add(&entry->evidence[REPORT_TRANSFER_HEAVY], direction, (struct evidence_sum){1, lap->cost_ns},
                        ledger_span(entry, lap->start_ns, lap->duration_ns));
}

bool ledger_add_laps(struct ledger *ledger, struct ledger_entry *entry) {
    const struct timeline_lap *first = entry->laps, *last = &entry->laps[entry->count - 1];
    const int64_t end_ns = last->start_ns + last->duration_ns;
    struct ledger_device *device = entry->device;
    struct ledger_queue *queue = &ledger->queues.items[first->queue->index];
    entry->is_watched = false;
    entry->clocked_count = entry->longest_ns = entry->hidden_until_ns = 0;
    entry->launch = launch_on(first->queue);
    if (!first->submission && !ledger_add_session(ledger, first))
        return false;
    device->latest_process = first->queue->process;
    device->latest_id = first->submission ? first->submission->id : 0;
    device->is_blind = device->blind_queue || (first->submission && first->submission->incomplete);
    if (entry->class != LEDGER_EXCLUDED) {
        queue->usage.total_ns += end_ns - first->start_ns;
        count_work(queue, entry);
    }
    if (!device->is_open) {
        device->earlier_class = end_ns > device->now.busy_until_ns ? entry->class : device->earlier_class;
        device->now.busy_until_ns = max_of(device->now.busy_until_ns, end_ns);
        return true;
    }
    if (device->ends_now) {
        device->end_ns = max_of(device->end_ns, end_ns);
        device->extensions++;
    }
    entry->hidden_until_ns = device->now.work_until_ns;
    occupy(&device->now, entry->class, first->start_ns, end_ns);
    occupy_queue(queue, device, first->start_ns, end_ns);
    entry->is_watched = entry->first_dispatches == first->work_count;
    return entry->class != LEDGER_TRANSFER || enter_transfer(entry);
}

const struct ledger_totals *ledger_window(const struct ledger_device *device) {
    return device->ends_now ? &device->now : &device->at_end;
}

struct report_split ledger_split(const struct ledger_totals *totals, int64_t start_ns, int64_t end_ns) {
    struct report_split split = {.window_ns = end_ns - start_ns - totals->overhead_ns,
                                 .overhead_ns = totals->overhead_ns,
                                 .paused_ns = totals->paused_ns,
                                 .unexplained_ns = totals->unexplained_ns};
    memcpy(split.lost_ns, totals->lost_ns, sizeof split.lost_ns);
    /* Other work may run on past the last dispatch. */
    const int64_t busy_ns = totals->busy_ns - max_of(totals->busy_until_ns - end_ns, 0);
    const int64_t overrun_ns = max_of(totals->work_until_ns - end_ns, 0);
    const int64_t excluded_ns = up_to(totals->excluded_ns - overrun_ns, busy_ns);
    split.useful_ns = up_to(totals->work_ns + totals->excluded_ns - overrun_ns - excluded_ns, busy_ns - excluded_ns);
    split.unobserved_ns = totals->unobserved_ns + excluded_ns;
    int64_t transfers_ns = busy_ns - excluded_ns - split.useful_ns;
    split.stamps_ns = totals->flush_ns + take_from(&split.useful_ns, totals->work_stamps_ns) +
                      take_from(&transfers_ns, totals->transfer_stamps_ns);
    /* The first kinds lie in the gaps between laps. What the rules found lies within laps. */
    for (enum report_kind kind = REPORT_COMPILE_STALL + 1; kind < REPORT_KIND_COUNT; kind++)
        split.lost_ns[kind] = take_from(&split.useful_ns, split.lost_ns[kind]);
    split.lost_ns[REPORT_TRANSFER_HEAVY] = transfers_ns;
    split.unexplained_ns += take_from(&split.useful_ns, totals->empty_ns);
    return split;
}

struct report_usage ledger_queue_usage(const struct ledger *ledger, const struct timeline_queue *queue) {
    if (queue->index >= ledger->queues.count || queue->device->index >= ledger->devices.count)
        return (struct report_usage){0};
    const struct ledger_queue *sums = &ledger->queues.items[queue->index];
    const struct ledger_device *device = &ledger->devices.items[queue->device->index];
    struct report_usage usage = sums->usage;
    usage.busy_ns -=
        sums->late_after == device->extensions ? sums->late_ns : max_of(sums->busy_until_ns - device->end_ns, 0);
    const int64_t window_ns = device->end_ns - device->start_ns - ledger_window(device)->overhead_ns;
    usage.busy_ns = up_to(usage.busy_ns, window_ns);
    usage.busy_share = share_of((double)usage.busy_ns, (double)window_ns);
    usage.bytes_per_s = share_of((double)usage.memory_bytes * NS_PER_S, (double)sums->known_bytes_ns);
    return usage;
}

void ledger_free(struct ledger *ledger) {
    ARRAY_EACH (compiles, &ledger->compiles)
        ARRAY_FREE(compiles);
    for (size_t side = 0; side < COUNT_OF(ledger->evidence); side++)
        for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++)
            evidence_free(&ledger->evidence[side][kind]);
    ARRAY_EACH (device, &ledger->devices)
        ARRAY_FREE(&device->late_losses);
    host_free(&ledger->host);
    ARRAY_FREE(&ledger->compiles);
    ARRAY_FREE(&ledger->devices);
    ARRAY_FREE(&ledger->queues);
}
