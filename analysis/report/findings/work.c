/* The findings about how the work uses the GPU: when each applies, and what it says. */
#include <math.h>

#include "base/clock.h"
#include "base/units.h"
#include "report/findings/rule.h"

enum {
    MAX_PAIRS = 65536,   /* beyond two for each kernel, which is what tuning leaves behind */
    MAX_GAP_FLOORS = 10, /* a gap beyond so many launches is a preemption or a wait, which fusing would not save */
};

#define MIN_IDLE_SHARE 0.25
#define LONG_KERNEL_NS (100 * NS_PER_MS)
#define WATCHDOG_NS NS_PER_S

static bool is_tiny(const struct ledger_entry *entry, const struct timeline_lap *lap) {
    /* A short dispatch beside a long one costs no launch of its own. */
    return (!lap->clocked || lap->clocked->group_size == 1) &&
           launch_work_ns(&entry->launch, lap) < launch_floor_ns(&entry->launch, lap);
}

/* The stamp is no loss of the program's: it is gone without the layer. Empty time belongs to barrier_gaps. */
static bool watch_tiny_dispatches(const struct ledger_entry *entry, enum report_kind kind) {
    const int64_t ample_ns = 2 * entry->launch.floor_ns + entry->launch.end_stamp_ns; /* for each work of a lap */
    const bool has_clocked = entry->clocked_count;
    LEDGER_EACH_LAP (lap, entry) {
        if ((!has_clocked && lap->cost_ns >= ample_ns * lap->work_count) || !is_tiny(entry, lap))
            continue;
        const int64_t ns = launch_floor_ns(&entry->launch, lap) + min_of(launch_work_ns(&entry->launch, lap), 0);
        if (!ledger_lose_in_lap(entry, kind, lap, lap->group_count, ns - (lap->clocked ? lap->clocked->empty_ns : 0)))
            return false;
    }
    return true;
}

static bool tiny_dispatches(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    inquiry_add_rows(inquiry, 0);
    finding->evidence =
        pool_format(inquiry->pool,
                    inquiry->report->instrument == REPORT_KERNEL_CLOCKS
                        ? "%s groups spent longer launching than working: %s each, beyond the gaps at their barriers."
                        : "%s groups spent longer launching (%s each) than working.",
                    inquiry_times(inquiry).text, inquiry_each(inquiry).text);
    if (inquiry->report->ordered_ns)
        finding->evidence = pool_format(
            inquiry->pool, "%s Kernels that were timed as one are judged by their mean, so some may be long.",
            finding->evidence);
    finding->action = "Fuse them with neighbours, give each more work, or drop barriers that order nothing.";
    return true;
}

RULE(tiny_dispatches, .title = "Launches outweigh the work", .watch = watch_tiny_dispatches, .least_share = 0.02,
     .least_count = 20, .is_estimate = true);

static bool transfer_heavy(const struct inquiry *inquiry) {
    static const char *const actions[LEDGER_DIRECTIONS] = {
        "Upload once and keep the data on the device, or upload on a transfer queue while kernels run.",
        "Read back less, or less often, or download on a transfer queue while kernels run.",
        "Let kernels read the data where it is, or swap buffers instead of copying between them."};
    struct report_finding *finding = inquiry->finding;
    const struct evidence_sum *sums = inquiry->draft->totals.transfers;
    int64_t total_ns = 0;
    size_t largest = 0;
    for (size_t i = 0; i < LEDGER_DIRECTIONS; i++) {
        total_ns += sums[i].ns;
        largest = sums[i].ns > sums[largest].ns ? i : largest;
    }
    const double alone = share_of((double)finding->lost_ns, (double)total_ns);
    for (uint32_t i = 0; i < LEDGER_DIRECTIONS; i++)
        inquiry_add_subject(inquiry, (struct report_subject){timeline_kind_key(CAPTURE_WORK_UPLOAD + i), "transfer",
                                                             REPORT_NO_INDEX, sums[i].count,
                                                             (int64_t)((double)sums[i].ns * alone), NULL});
    const bool is_own = inquiry->draft->judges_own;
    finding->evidence = pool_format(inquiry->pool, "No %s ran during %s %s of %s%s.", is_own ? "session" : "kernel",
                                    inquiry_times(inquiry).text, inquiry_plural(inquiry, "transfer", "transfers"),
                                    inquiry_each(inquiry).text, inquiry_plural(inquiry, "", " on average"));
    finding->action = is_own ? "Move less data, or move it while other work runs." : actions[largest];
    return true;
}

RULE(transfer_heavy, .title = "Transfers hold up the kernels", .own_title = "Transfers hold up the work",
     .least_share = 0.10);

double rule_idle_lane_share(const struct timeline_lap *lap) {
    const uint32_t lanes = lap->queue->device->facts.subgroup_size, *size = lap->works[0]->kernel->facts.workgroup;
    const uint64_t threads = (uint64_t)size[0] * size[1] * size[2], idle = lanes ? -threads & (lanes - 1) : 0;
    if (!idle)
        return 0;
    /* Wider workgroups save only the subgroups that they make needless, and a dispatch needs at least one. */
    const uint32_t groups = lap->works[0]->facts.compute_units;
    const double spare = groups ? floor((double)idle * groups / lanes) * lanes / groups : (double)idle;
    const double share = spare / (double)(threads + idle);
    return share >= MIN_IDLE_SHARE ? share : 0;
}

static bool watch_workgroups(const struct ledger_entry *entry, enum report_kind kind) {
    const uint32_t lanes = entry->laps->queue->device->facts.subgroup_size;
    LEDGER_EACH_LAP (lap, entry) {
        if (!(lap->works[0]->kernel->facts.workgroup[0] & (lanes - 1)))
            continue; /* the usual case, in which no lane is idle whatever the other sizes are */
        if ((lap->flags & (TIMELINE_LAP_MIXED | CAPTURE_LAP_UNCERTAIN)) || is_tiny(entry, lap))
            continue;
        const double ns = rule_idle_lane_share(lap) * (double)launch_work_ns(&entry->launch, lap);
        if (!ledger_lose_in_lap(entry, kind, lap, 1, (int64_t)ns))
            return false;
    }
    return true;
}

static bool inefficient_workgroups(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    inquiry_add_rows(inquiry, 0);
    uint32_t lanes = 0;
    ARRAY_EACH (device, &inquiry->report->devices)
        if (device->split.lost_ns[REPORT_INEFFICIENT_WORKGROUPS] && device->identity.facts.subgroup_size > lanes)
            lanes = device->identity.facts.subgroup_size;
    const uint32_t *size = inquiry->draft->run->kernels.items[finding->subjects.items[0].kernel]->facts.workgroup;
    finding->evidence = pool_format(
        inquiry->pool, "Workgroups of %ux%ux%u leave lanes idle on a device that runs %u threads at a time.", size[0],
        size[1], size[2], lanes);
    finding->action = pool_format(inquiry->pool, "Make the workgroup size a multiple of %u, such as %u.", lanes,
                                  lanes < 64 ? 64 : lanes);
    return true;
}

RULE(inefficient_workgroups, .title = "Workgroups leave lanes idle", .watch = watch_workgroups, .least_share = 0.05,
     .is_estimate = true, .is_in_kernel = true);

static bool watch_long_kernels(const struct ledger_entry *entry, enum report_kind kind) {
    if (entry->longest_ns < LONG_KERNEL_NS)
        return true;
    LEDGER_EACH_LAP (lap, entry) {
        const int64_t ns = timeline_busy_ns(lap);
        if (ns >= LONG_KERNEL_NS * lap->work_count && !(lap->flags & CAPTURE_LAP_UNCERTAIN) &&
            !evidence_add(&entry->evidence[kind], entry->rows[lap - entry->laps], (struct evidence_sum){1, ns},
                          ledger_span(entry, lap->start_ns, lap->duration_ns)))
            return false;
    }
    return true;
}

static bool long_kernel(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    int64_t longest_ns = 0;
    bool is_group = false;
    for (size_t i = 0; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        const struct report_row *row = &inquiry->draft->rows[i];
        /* A few slow calls among many are a driver's late compile, or preemptions. */
        const bool are_outliers =
            (sum.count == 1 && row->count - row->outside_count > 2) ||
            (sum.count <= row->preempted_count + row->warm_up_count && row->median_ns < LONG_KERNEL_NS);
        if (!sum.count || (are_outliers && sum.ns / (int64_t)sum.count < WATCHDOG_NS))
            continue;
        inquiry_add_row(inquiry, row, sum);
        finding->count += sum.count;
        const int64_t ns = max_of(row->alone.max_ns, sum.ns / (int64_t)sum.count);
        if (ns > longest_ns) {
            longest_ns = ns;
            is_group = !row->kernel || row->alone.max_ns < LONG_KERNEL_NS;
        }
    }
    /* The sample may have missed them, but where a buffer holds nothing else their mean is known. */
    ARRAY_EACH (row, &inquiry->report->kernels) {
        if (!row->outside_count || row->count > row->outside_count || row->error_ns || row->mean_ns < LONG_KERNEL_NS)
            continue;
        inquiry_add_row(inquiry, row, (struct evidence_sum){row->count, row->total_ns});
        finding->count += row->count;
        longest_ns = max_of(longest_ns, row->mean_ns);
    }
    finding->priority = longest_ns >= WATCHDOG_NS ? REPORT_MEDIUM : REPORT_LOW;
    finding->evidence = pool_format(inquiry->pool,
                                    "The longest%s took %s, which on a GPU can freeze a display or trip the "
                                    "driver's watchdog.",
                                    is_group ? " group of dispatches" : "", units_duration(longest_ns).text);
    finding->action = "Split it into dispatches of a few milliseconds, in several submissions.";
    return finding->count > 0;
}

RULE(long_kernel, .title = "A dispatch runs for very long", .watch = watch_long_kernels);

/* A gap is filed under the kernel before it and, if both ran alone, the one after it: only such a pair can be fused. */
static uint64_t gap_key(const struct timeline_lap *lap) {
    const uint64_t next = lap->clocked->is_pair ? lap->works[0]->kernel->index + UINT64_C(1) : 0;
    return next << 32 | lap->clocked->before->kernel->index;
}

/* A pair that finds no room goes under its first kernel. */
static __attribute__((noinline)) bool find_gap_subject(struct evidence *evidence, const struct timeline_lap *lap,
                                                       size_t *subject) {
    const uint32_t before = lap->clocked->before->kernel->index;
    if (!lap->clocked->is_pair)
        return evidence_find_subject(evidence, before, subject);
    evidence->last_kernel = (uint32_t)max_of(evidence->last_kernel, max_of(before, lap->works[0]->kernel->index));
    const bool has_room = evidence->keys.count < MAX_PAIRS + 2 * (size_t)evidence->last_kernel ||
                          map_find(&evidence->places, gap_key(lap), subject);
    evidence->lacks_keys |= !has_room;
    return evidence_find_subject(evidence, has_room ? gap_key(lap) : before, subject);
}

static bool watch_barrier_gaps(const struct ledger_entry *entry, enum report_kind kind) {
    if (!entry->clocked_count || (entry->laps->flags & TIMELINE_LAP_OVERLAPPED))
        return true;
    struct evidence *evidence = &entry->evidence[kind];
    struct ledger_totals *totals = &entry->device->now;
    const int64_t most_ns = MAX_GAP_FLOORS * entry->launch.floor_ns;
    int64_t left_ns = totals->empty_ns;
    uint64_t count = 0;
    LEDGER_EACH_LAP (lap, entry) {
        const struct timeline_clocked *clocked = lap->clocked;
        const int64_t ns = clocked ? min_of(min_of(clocked->gap_before_ns, most_ns), left_ns) : 0;
        if (!ns)
            continue;
        size_t subject;
        if (!(evidence_recall_subject(evidence, gap_key(lap), &subject) || find_gap_subject(evidence, lap, &subject)) ||
            !evidence_add(evidence, (uint32_t)subject, (struct evidence_sum){1, ns},
                          ledger_span(entry, lap->start_ns - ns, ns)))
            return false;
        left_ns -= ns;
        count++;
    }
    totals->lost_ns[kind] += totals->empty_ns - left_ns;
    totals->counts[kind] += count;
    totals->empty_ns = left_ns;
    return true;
}

static bool barrier_gaps(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const struct names_kernel *const *kernels = inquiry->draft->run->kernels.items;
    struct report_subject best = {0};
    for (size_t i = 0; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        const uint32_t before = (uint32_t)inquiry->evidence->keys.items[i],
                       next = (uint32_t)(inquiry->evidence->keys.items[i] >> 32);
        const struct report_subject subject = {
            kernels[before]->name, "kernel", before, sum.count, sum.ns, next ? kernels[next - 1]->name : NULL};
        inquiry_add_subject(inquiry, subject);
        best = next && subject.ns > best.ns ? subject : best;
    }
    finding->evidence = pool_format(inquiry->pool, "No kernel ran at %s barriers, for %s each.",
                                    inquiry_times(inquiry).text, inquiry_each(inquiry).text);
    if (best.ns)
        finding->evidence =
            pool_format(inquiry->pool, "%s Fusing %s with the %s after it would close %s of that.", finding->evidence,
                        best.name, best.next, units_duration(min_of(best.ns, finding->lost_ns)).text);
    if (inquiry->evidence->lacks_keys)
        finding->evidence =
            pool_format(inquiry->pool,
                        "%s There were too many pairs to follow, so a later one may save more: narrow it with --from.",
                        finding->evidence);
    finding->action = "Fuse kernels that follow each other, or put independent work between the same two barriers.";
    return true;
}

RULE(barrier_gaps, .title = "The GPU stands empty between kernels", .watch = watch_barrier_gaps, .least_share = 0.02,
     .least_count = 20, .is_idle = true);
