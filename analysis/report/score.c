/* Each device's use and window, and the score that follows from them. */
#include "base/clock.h"
#include "report/builder.h"
#include "report/findings/findings.h"
#include "report/findings/pricing.h"
#include "report/rows/titles.h"
#include "report/sample/scaling.h"

/* A device is out of balance if it is this much less busy than another of its process, or more. */
#define IMBALANCE_SHARE 0.2

static void add_device(struct draft *draft, const struct timeline_device *identity, const char *title) {
    struct report_device *device = &draft->report->devices.items[draft->report->devices.count++];
    *device = (struct report_device){.index = identity->index, .title = title, .identity = *identity};
    device->identity.host = pool_text(draft->pool, identity->host);
    device->identity.facts.name = pool_text(draft->pool, identity->facts.name);
    device->identity.facts.driver = pool_text(draft->pool, identity->facts.driver);
    device->identity.roofs = timeline_copy_roofs(draft->pool, identity->roofs);
    const struct ledger *ledger = draft->ledger;
    if (identity->index >= ledger->devices.count || !ledger->devices.items[identity->index].extensions)
        return;
    const struct ledger_device *account = &ledger->devices.items[identity->index];
    const struct ledger_totals *totals = ledger_window(account);
    device->start_ns = account->start_ns;
    device->split = ledger_split(totals, account->start_ns, account->end_ns);
    device->usage.busy_ns = totals->busy_ns - max_of(totals->busy_until_ns - account->end_ns, 0);
    device->usage.busy_share = share_of((double)device->usage.busy_ns, (double)device->split.window_ns);
    draft->judges_own &= identity->is_own;
}

static void add_queues(struct draft *draft) {
    struct report *report = draft->report;
    report->placement = "none";
    int64_t *known_bytes_ns = pool_zeroed(draft->pool, report->devices.count, sizeof *known_bytes_ns);
    ARRAY_EACH (queue, &draft->run->queues)
        report->devices.items[(*queue)->device->index].queues.count++;
    ARRAY_EACH (device, &report->devices) {
        if (!known_bytes_ns || !POOL_LIST(draft->pool, &device->queues, device->queues.count))
            return;
        device->queues.count = 0;
    }
    ARRAY_EACH (entry, &draft->run->queues) {
        const struct timeline_queue *queue = *entry;
        struct report_device *device = &report->devices.items[queue->device->index];
        const struct report_usage usage = ledger_queue_usage(draft->ledger, queue);
        device->queues.items[device->queues.count++] =
            (struct report_queue){pool_text(draft->pool, queue->name), &report->processes.items[queue->process->index],
                                  queue->facts, usage, false};
        device->usage.total_ns += usage.total_ns;
        device->usage.operations += usage.operations;
        device->usage.dispatches += usage.dispatches;
        device->usage.submissions += usage.submissions;
        device->usage.memory_bytes = sum_saturating(device->usage.memory_bytes, usage.memory_bytes);
        if (usage.operations) {
            const struct ledger_queue *sums = &draft->ledger->queues.items[queue->index];
            device->queues.items[device->queues.count - 1].has_mostly_end_stamps = sums->end_stamp_lead > 0;
            known_bytes_ns[device->index] += sums->known_bytes_ns;
            report->stamps_ns +=
                sums->stamps_ns + up_to((int64_t)(sums->end_stamps * queue->facts.check.end_stamp_ns +
                                                  (sums->laps - sums->end_stamps) * queue->facts.check.launch_stamp_ns),
                                        usage.total_ns);
            /* A capture does not count command buffers, but a submission has at least one. */
            report->stamps_ns +=
                up_to((int64_t)(usage.submissions * queue->facts.check.buffer_flush_ns), device->split.window_ns);
        }
        device->usage.bytes_per_s =
            share_of((double)device->usage.memory_bytes * NS_PER_S, (double)known_bytes_ns[device->index]);
        if (usage.dispatches && !device->identity.is_own)
            draft_join_key(&report->placement, timeline_placement_key(queue->facts.placement));
    }
}

/* What `device` lost by having less to do than `peer`: it starved, or was done while the peer ran on. Its window then
 * grows to the peer's end, or work that is handed out unevenly just once would cost nothing. */
static void weigh_against(struct report_device *device, const struct report_device *peer) {
    const int64_t shortfall_ns = peer->usage.busy_ns - device->usage.busy_ns;
    if ((double)shortfall_ns < IMBALANCE_SHARE * (double)peer->usage.busy_ns ||
        peer->start_ns >= report_end_ns(device) || device->start_ns >= report_end_ns(peer))
        return;
    struct report_split *split = &device->split;
    const int64_t tail_ns = up_to(report_end_ns(peer) - peer->split.overhead_ns - report_end_ns(device), shortfall_ns);
    const int64_t starved_ns = min_of(split->lost_ns[REPORT_GPU_STARVED], shortfall_ns - tail_ns);
    split->window_ns += tail_ns;
    split->lost_ns[REPORT_GPU_STARVED] -= starved_ns;
    split->lost_ns[REPORT_DEVICE_IMBALANCE] = tail_ns + starved_ns;
    device->usage.busy_share = share_of((double)device->usage.busy_ns, (double)split->window_ns);
    ARRAY_EACH (queue, &device->queues)
        queue->usage.busy_share = share_of((double)queue->usage.busy_ns, (double)split->window_ns);
}

static const struct report_device *busier(const struct report_device *a, const struct report_device *b) {
    return !a || (b && b->usage.busy_ns > a->usage.busy_ns) ? b : a;
}

/* Only the devices of one process are known to share a job. */
static void find_imbalance(struct draft *draft) {
    struct report *report = draft->report;
    const struct report_device **busiest = pool_zeroed(draft->pool, report->processes.count, sizeof *busiest);
    if (!busiest || draft->judges_own)
        return;
    ARRAY_EACH (device, &report->devices)
        ARRAY_EACH (queue, &device->queues)
            if (device->is_judged && queue->usage.dispatches)
                busiest[queue->process->index] = busier(busiest[queue->process->index], device);
    ARRAY_EACH (device, &report->devices) {
        const struct report_device *peer = NULL;
        ARRAY_EACH (queue, &device->queues)
            peer = busier(peer, queue->usage.dispatches ? busiest[queue->process->index] : NULL);
        if (peer && peer != device && device->is_judged)
            weigh_against(device, peer);
    }
}

static int compare_devices(const void *left, const void *right) {
    const struct report_device *a = left, *b = right;
    const int by_host = strcmp(a->identity.host, b->identity.host);
    if (by_host || a->identity.is_own != b->identity.is_own)
        return by_host ? by_host : a->identity.is_own - b->identity.is_own;
    return SMALLER_FIRST(a->index, b->index);
}

void draft_add_devices(struct draft *draft) {
    const char **titles = titles_devices(draft->pool, draft->run);
    if (!titles || !POOL_LIST(draft->pool, &draft->report->devices, draft->run->devices.count))
        return;
    draft->judges_own = true;
    ARRAY_EACH (device, &draft->run->devices)
        add_device(draft, *device, titles[(*device)->index]);
    ARRAY_EACH (device, &draft->report->devices)
        device->is_judged = device->split.window_ns > 0 && device->identity.is_own == draft->judges_own;
    add_queues(draft);
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        draft->evidence[kind] = &draft->ledger->evidence[draft->judges_own][kind];
    scaling_add_losses(draft, &draft->builder->kernels.strata);
    pricing_drop_outliers(draft);
    if (!draft->pool->failed)
        find_imbalance(draft);
    ARRAY_SORT(&draft->report->devices, compare_devices);
}

static void add_to_run(struct draft *draft, const struct report_device *device) {
    struct report_split *split = &draft->report->split;
    const struct ledger_totals *totals = ledger_window(&draft->ledger->devices.items[device->index]);
    split->window_ns += device->split.window_ns;
    split->overhead_ns += device->split.overhead_ns;
    split->paused_ns += device->split.paused_ns;
    split->useful_ns += device->split.useful_ns;
    split->stamps_ns += device->split.stamps_ns;
    split->unexplained_ns += device->split.unexplained_ns;
    split->unobserved_ns += device->split.unobserved_ns;
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        split->lost_ns[kind] += device->split.lost_ns[kind];
        draft->totals.lost_ns[kind] += totals->lost_ns[kind];
        draft->totals.counts[kind] += totals->counts[kind];
    }
    draft->totals.counts[REPORT_DEVICE_IMBALANCE] += device->split.lost_ns[REPORT_DEVICE_IMBALANCE] > 0;
    draft->totals.empty_ns += totals->empty_ns;
    draft->report->empty_ns += totals->empty_ns + totals->lost_ns[REPORT_BARRIER_GAPS];
    draft->totals.starved_after_wait_ns += totals->starved_after_wait_ns;
    draft->totals.starved_in_submit_ns += totals->starved_in_submit_ns;
    draft->totals.lost_core_ns += totals->lost_core_ns;
    for (size_t direction = 0; direction < LEDGER_DIRECTIONS; direction++) {
        draft->totals.transfers[direction].count += totals->transfers[direction].count;
        draft->totals.transfers[direction].ns += totals->transfers[direction].ns;
    }
}

/* weigh_against() has moved part of the run's gpu_starved to device_imbalance. This moves the same part of the steps'.
 */
static void rebalance_steps(struct draft *draft) {
    int64_t *lost_ns = draft->steps_split.lost_ns;
    const int64_t before_ns = draft->totals.lost_ns[REPORT_GPU_STARVED];
    const double moved =
        share_of((double)(before_ns - draft->report->split.lost_ns[REPORT_GPU_STARVED]), (double)before_ns);
    lost_ns[REPORT_DEVICE_IMBALANCE] = (int64_t)((double)lost_ns[REPORT_GPU_STARVED] * moved);
    lost_ns[REPORT_GPU_STARVED] -= lost_ns[REPORT_DEVICE_IMBALANCE];
}

static double score_of(const struct report_split *split) {
    int64_t lost_ns = 0;
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++)
        lost_ns += split->lost_ns[kind];
    return 100 * (1 - share_of((double)up_to(lost_ns, split->window_ns), (double)split->window_ns));
}

static bool is_isolated(const struct report *report) {
    ARRAY_EACH (process, &report->processes)
        if (process->mode == CAPTURE_MODE_ISOLATE)
            return true;
    return false;
}

void draft_add_score(struct draft *draft) {
    struct report *report = draft->report;
    ARRAY_EACH (device, &report->devices)
        if (device->is_judged)
            add_to_run(draft, device);
    rebalance_steps(draft);
    memcpy(draft->unforgiven_ns, report->split.lost_ns, sizeof draft->unforgiven_ns);
    if (!report->split.window_ns)
        report->no_score_reason = "no work was timed";
    else if (!draft->judges_own && is_isolated(report))
        report->no_score_reason = "isolate mode adds barriers, so the run's pace is not the program's own";
    else if (report->counts.missed[CAPTURE_MISS_NOT_SAMPLED])
        report->no_score_reason = "an earlier vklap timed only a sample, so totals and counts are the sample's";

    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        const bool matters = !report->no_score_reason && findings_loss_matters(draft, kind);
        ARRAY_EACH (device, &report->devices)
            if (!matters || !device->is_judged)
                findings_forgive(&device->split, kind);
        if (!matters) {
            findings_forgive(&report->split, kind);
            findings_forgive(&draft->steps_split, kind);
        }
    }
    if (report->no_score_reason)
        return;
    ARRAY_EACH (device, &report->devices) {
        device->scored = device->is_judged;
        device->score = device->scored ? score_of(&device->split) : 0;
    }
    report->score = score_of(&report->split);
    report->steps.score = report->steps.count ? score_of(&draft->steps_split) : 0;
    scaling_bound_scores(draft);
}
