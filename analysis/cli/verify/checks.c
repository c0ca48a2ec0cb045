#include "cli/verify/checks.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/units.h"
#include "capture/format/words.h"
#include "cli/launch/probe.h"
#include "render/safe.h"
#include "report/report.h"

#define TIME(ns) units_duration((int64_t)(ns)).text

#define TIME_LIMIT 0.05
#define SHARE_LIMIT 0.03
#define STAMPS_OVERHEAD_LIMIT 0.03
#define TWINS_OVERHEAD_LIMIT 0.05
#define PROCESS_NOISE 0.01 /* by which two processes may differ throughout, even if the two unprofiled ones did not */
/* A CPU's speed depends on its core and its neighbours, and it hands each command from one thread to another. */
#define CPU_LIMIT 0.25
#define CPU_HANDOVER_NS (60.0 * NS_PER_US)

/* A time, and how much of it may be owed to other work. */
struct noisy_time {
    double ns, noise_ns;
};

struct checks {
    const struct crew *crew;
    unsigned *counts;
    bool is_cpu;
    struct noisy_time truths[CREW_CHAIN_COUNT]; /* of one turn of each chain, unprofiled */

    /* Of the worker that is being judged. */
    enum crew_role role;
    const struct crew_member *member;
    const struct report *report;
    const struct capture_check *self_check;
    const struct report_row *kernels[WORKER_KERNEL_COUNT];
};

__attribute__((format(printf, 4, 5))) static void row(const struct checks *checks, const char *name,
                                                      enum checks_outcome outcome, const char *format, ...) {
    static const char *const words[] = {"ok", "FAILED", "too noisy", "not offered"};
    printf("%-11s%-11s%-13s", CREW_ROLE_NAMES[checks->role], name, words[outcome]);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    checks->counts[outcome]++;
}

static enum checks_outcome passes_if(bool is_right) {
    return is_right ? CHECKS_OK : CHECKS_FAILED;
}

static enum checks_outcome judge(double error, double limit, double noise) {
    return error <= limit ? CHECKS_OK : error <= limit + 2 * noise ? CHECKS_NOISY : CHECKS_FAILED;
}

/* How far a time of so many dispatches may be off. */
static double limit_of(const struct checks *checks, double share, double ns, unsigned dispatches) {
    return checks->is_cpu ? (share + CPU_LIMIT) * ns + dispatches * CPU_HANDOVER_NS : share * ns;
}

/* Other work only lengthens a time, so the least is the truest, and the nearer the others come the surer it is. */
static struct noisy_time least_time(const struct checks *checks, const struct distribution *times) {
    const int64_t near_ns = distribution_quantile(times, checks->is_cpu ? 0.9 : 0.25);
    return (struct noisy_time){(double)times->min_ns, (double)(near_ns - times->min_ns)};
}

static struct noisy_time unprofiled_time(const struct checks *checks, enum crew_chain chain) {
    const struct noisy_time one = least_time(checks, &checks->crew->members[CREW_UNPROFILED].times[chain]),
                            other = least_time(checks, &checks->crew->members[CREW_CONTROL].times[chain]);
    return (struct noisy_time){fmin(one.ns, other.ns), fabs(one.ns - other.ns) + fmax(one.noise_ns, other.noise_ns)};
}

/* One turn's part of a chain's time, less what submitting and waiting take. */
static struct noisy_time turn_time(const struct checks *checks, enum crew_chain chain, struct noisy_time whole,
                                   struct noisy_time least) {
    const double turns = checks->crew->orders[chain].turns;
    return (struct noisy_time){fmax(whole.ns - least.ns, 1) / turns, (whole.noise_ns + least.noise_ns) / turns};
}

static void check_results(const struct checks *checks) {
    const uint32_t chains = (uint32_t)checks->member->times[CREW_MIXED].count, wrong = checks->member->wrong_count;
    row(checks, "results", passes_if(!wrong), "%u of %u chains right", chains - wrong, chains);
}

/* False if a kernel's times cannot be judged. */
static bool check_dispatches(const struct checks *checks) {
    const struct timeline_counts *counts = &checks->report->counts;
    const uint64_t calls = checks->member->times[CREW_MIXED].count * checks->crew->orders[CREW_MIXED].turns;
    const uint64_t lone_calls = checks->member->times[CREW_LEAST].count, all = calls * WORKER_KERNEL_COUNT + lone_calls;
    const bool has_stamps = checks->member->reply.has_timestamps;
    const enum capture_miss_reason excuse = has_stamps ? CAPTURE_MISS_COUNTED : CAPTURE_MISS_NO_TIMESTAMPS;
    uint64_t found = counts->timed;
    const char *lost = "";
    for (enum capture_miss_reason reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
        const bool is_excused = reason == excuse || reason == CAPTURE_MISS_COUNTED ||
                                (reason == CAPTURE_MISS_CLOCK_WRAPPED && checks->is_cpu); /* by a slow compile */
        found += is_excused ? counts->missed[reason] : 0;
        lost = counts->missed[reason] && !is_excused ? capture_miss_key(reason) : lost;
    }
    bool is_right = found == all && !*lost;
    for (enum worker_kernel kernel = 0; kernel < WORKER_KERNEL_COUNT && has_stamps; kernel++) {
        const struct report_row *of = checks->kernels[kernel];
        const uint64_t due = calls + (kernel == WORKER_BRIEF ? lone_calls : 0);
        is_right &= of && of->count <= due && of->count + (found - counts->timed) >= due;
    }
    row(checks, "dispatches", passes_if(is_right), "%s of %s%s%s", units_count(found).text, units_count(all).text,
        *lost ? "; some are " : "", lost);
    return checks->kernels[WORKER_FORTY] && checks->kernels[WORKER_BRIEF] && checks->kernels[WORKER_SIXTY];
}

/* What a stamp between two kernels may add, in the laps or beside them. */
static double end_stamp_ns(const struct checks *checks) {
    return checks->self_check->stamps_priced ? checks->self_check->end_stamp_ns
                                             : fmax(checks->self_check->end_stamp_ns, checks->truths[WORKER_BRIEF].ns);
}

/* The kernel's median as reported, or on a CPU one of its least times. The noise is that of the comparison with its
 * unprofiled time. */
static struct noisy_time reading_of(const struct checks *checks, enum worker_kernel kernel) {
    const struct report_row *of = checks->kernels[kernel];
    const struct noisy_time truth = checks->truths[kernel];
    const double median_ns = (double)of->median_ns, low_ns = (double)distribution_quantile(&of->alone, 0.05);
    const double slowed_ns = median_ns > truth.ns ? median_ns - low_ns : 0;
    return (struct noisy_time){checks->is_cpu ? low_ns : median_ns, truth.noise_ns + slowed_ns};
}

static void check_time(const struct checks *checks, const char *name, enum worker_kernel kernel) {
    const struct noisy_time reading = reading_of(checks, kernel);
    const double true_ns = checks->truths[kernel].ns, launch_ns = checks->truths[WORKER_BRIEF].ns;
    double limit_ns = limit_of(checks, TIME_LIMIT, true_ns, 1) + NS_PER_US + launch_ns / 2;
    if (checks->role == CREW_ISOLATE || !checks->self_check->stamps_priced)
        limit_ns += launch_ns / 2 + 2 * end_stamp_ns(checks);
    row(checks, name, judge(fabs(reading.ns - true_ns), limit_ns, reading.noise_ns), "%s, unprofiled %s; limit %s",
        TIME(reading.ns), TIME(true_ns), TIME(limit_ns));
}

static void check_shares(const struct checks *checks) {
    const struct noisy_time forty = reading_of(checks, WORKER_FORTY), sixty = reading_of(checks, WORKER_SIXTY);
    const double true_ns = checks->truths[WORKER_FORTY].ns + checks->truths[WORKER_SIXTY].ns;
    const double share = share_of(forty.ns, forty.ns + sixty.ns), truth = checks->truths[WORKER_FORTY].ns / true_ns;
    const double noise = (forty.noise_ns + sixty.noise_ns) / true_ns / 2;
    row(checks, "shares", judge(fabs(share - truth), checks->is_cpu ? CPU_LIMIT / 2 : SHARE_LIMIT, noise),
        "%.1f : %.1f, unprofiled %.1f : %.1f", 100 * share, 100 - 100 * share, 100 * truth, 100 - 100 * truth);
}

/* Stamps may cost what the self-check said, since reports own up to that. Isolating is slow by design. */
static void check_overhead(const struct checks *checks) {
    const struct noisy_time truth = checks->truths[CREW_MIXED];
    const struct noisy_time least = least_time(checks, &checks->member->times[CREW_LEAST]);
    const struct noisy_time took =
        turn_time(checks, CREW_MIXED, least_time(checks, &checks->member->times[CREW_MIXED]), least);
    const bool has_twins = checks->report->instrument == REPORT_KERNEL_CLOCKS;
    const struct report_queue *queue = checks->report->devices.items->queues.items;
    const bool has_launch_stamps = queue->facts.placement == CAPTURE_PLACEMENT_LAUNCH && !queue->has_mostly_end_stamps;
    const double stamp_ns = has_twins           ? 0
                            : has_launch_stamps ? checks->self_check->launch_stamp_ns
                                                : end_stamp_ns(checks);
    const double share = has_twins ? TWINS_OVERHEAD_LIMIT : STAMPS_OVERHEAD_LIMIT;
    const double limit_ns = limit_of(checks, share, truth.ns, WORKER_KERNEL_COUNT) + WORKER_KERNEL_COUNT * stamp_ns;
    const double added_ns = took.ns - truth.ns;
    const double noise_ns = took.noise_ns + truth.noise_ns + PROCESS_NOISE * truth.ns;
    const bool is_free = checks->role == CREW_ISOLATE;
    row(checks, "overhead", is_free ? CHECKS_OK : judge(added_ns, limit_ns, noise_ns),
        "%+.1f%% (%+.2f µs a dispatch) and %+.0f µs a submission; limit %s", 100 * added_ns / truth.ns,
        added_ns / WORKER_KERNEL_COUNT / NS_PER_US, (least.ns - unprofiled_time(checks, CREW_LEAST).ns) / NS_PER_US,
        is_free ? "none" : units_percent(limit_ns / truth.ns).text);
}

static void check_times(const struct checks *checks, bool has_kernels) {
    const enum capture_kernel_clock clock =
        checks->self_check->has_inside_features ? checks->self_check->kernel_clock : CAPTURE_KERNEL_CLOCK_LACKS_FEATURE;
    const bool is_inside = checks->role == CREW_INSIDE;
    if (!checks->member->reply.has_timestamps) {
        row(checks, "times", CHECKS_NOT_OFFERED, "the device has no timestamps");
    } else if (is_inside && clock != CAPTURE_KERNEL_CLOCK_GOOD) {
        row(checks, "times", CHECKS_NOT_OFFERED, "kernels' clock: %s", CAPTURE_KERNEL_CLOCK_WORDS[clock].key);
    } else if (checks->self_check->end_stamps >= CAPTURE_END_STAMPS_WRONG && checks->report->ordered_ns) {
        row(checks, "times", CHECKS_NOT_OFFERED, "only whole command buffers are timed");
    } else if (is_inside && checks->report->fallbacks.count) {
        row(checks, "times", CHECKS_FAILED, "stamps stood in for twins: %s", checks->report->fallbacks.items->key);
    } else if (has_kernels) {
        check_time(checks, "long", WORKER_SIXTY);
        if (checks->role != CREW_INSPECT) { /* which times as the default mode does */
            check_time(checks, "short", WORKER_BRIEF);
            check_shares(checks);
        }
        check_overhead(checks);
    }
}

static void check_counting(const struct checks *checks, const struct timeline_run *run) {
    const double invocations = WORKER_WORKGROUP * checks->member->reply.workgroups;
    double flops = 0, true_flops = 0, bytes = 0;
    bool is_right = true;
    ARRAY_EACH (kernel, &run->inspected) {
        if (!kernel->obstacles)
            continue;
        const enum capture_obstacle obstacle = __builtin_ctz(kernel->obstacles);
        row(checks, "counts", obstacle == CAPTURE_OBSTACLE_LACKS_FEATURE ? CHECKS_NOT_OFFERED : CHECKS_FAILED, "%s",
            CAPTURE_OBSTACLE_WORDS[obstacle].words);
        return;
    }
    for (enum worker_kernel kernel = 0; kernel < WORKER_KERNEL_COUNT; kernel++) {
        const struct report_row *of = checks->kernels[kernel];
        const struct report_tally tally = of && of->inspection ? of->inspection->tally : (struct report_tally){0};
        const double due = 2 * invocations * checks->crew->orders[CREW_MIXED].rounds[kernel];
        /* The one invocation that has atomics may stand for others, where workgroups are sampled. */
        is_right &= fabs(tally.flops / due - 1) < 1e-6 && fabs(tally.loaded_bytes / (4 * invocations) - 1) < 0.002 &&
                    fabs(tally.stored_bytes / (4 * invocations) - 1) < 0.002;
        flops += tally.flops;
        true_flops += due;
        bytes += tally.loaded_bytes + tally.stored_bytes;
    }
    row(checks, "counts", passes_if(is_right), "%.0f of %.0f operations, %.0f of %.0f bytes", flops, true_flops, bytes,
        8 * invocations * WORKER_KERNEL_COUNT);
    const struct capture_roofs *roofs = checks->report->devices.items->identity.roofs;
    const struct report_row *longest = checks->kernels[WORKER_SIXTY];
    if (!is_right || checks->is_cpu)
        return;
    if (roofs && roofs->bandwidth_count)
        row(checks, "roofs", passes_if(!longest->inspection->model_fails), "%s, %s fp32 operations a second",
            units_rate((double)roofs->bandwidths[roofs->bandwidth_count - 1].bytes_per_s).text,
            units_amount((double)roofs->operations_per_s[CAPTURE_ARITHMETIC_FP32]).text);
    else
        row(checks, "roofs", CHECKS_NOT_OFFERED, "they could not be measured");
}

static void print_self_check(const struct checks *checks) {
    const struct report_device *device = checks->report->devices.items;
    const struct capture_queue *queue = &device->queues.items->facts;
    printf("driver     %s\n", safe_printable(device->identity.facts.driver).text);
    printf("stamps     %u bits of %g ns, %scalibrated; placement %s; launch %s, end %s, flush %s\n", queue->valid_bits,
           device->identity.facts.tick_ns, device->identity.calibrated ? "" : "not ", checks->report->placement,
           TIME(queue->check.launch_stamp_ns), TIME(queue->check.end_stamp_ns), TIME(queue->check.buffer_flush_ns));
    printf("verdict    %s\n", probe_check_words(&queue->check));
}

/* Returns whether the run could be read. */
static bool check_run(struct checks checks, bool is_first) {
    struct timeline *timeline = timeline_open(checks.member->folder, &(struct timeline_options){0});
    const struct report *report = checks.report = timeline ? report_build(timeline, &(struct report_options){0}) : NULL;
    if (report && report->devices.count && report->devices.items->queues.count) {
        checks.self_check = &report->devices.items->queues.items->facts.check;
        ARRAY_EACH (kernel, &report->kernels) {
            const struct capture_kernel *facts = kernel->kernel ? &kernel->kernel->facts : NULL;
            if (facts && facts->constant_count && facts->constants->value < WORKER_KERNEL_COUNT)
                checks.kernels[facts->constants->value] = kernel;
        }
        if (is_first)
            print_self_check(&checks);
        check_results(&checks);
        check_times(&checks, check_dispatches(&checks));
        if (checks.role == CREW_INSPECT)
            check_counting(&checks, timeline_run(timeline));
    } else {
        row(&checks, "run", CHECKS_FAILED, "the layer recorded nothing: see `vklap doctor`");
    }
    report_release(report);
    timeline_close(timeline);
    return checks.self_check;
}

void checks_print(const struct crew *crew, unsigned counts[CHECKS_OUTCOME_COUNT]) {
    struct checks checks = {.crew = crew, .is_cpu = crew->members->reply.is_cpu};
    checks.counts = counts;
    bool has_read = false;
    for (enum crew_chain chain = 0; chain <= CREW_MIXED; chain++)
        checks.truths[chain] =
            turn_time(&checks, chain, unprofiled_time(&checks, chain), unprofiled_time(&checks, CREW_LEAST));
    for (checks.role = 0; checks.role < CREW_ROLE_COUNT; checks.role++) {
        checks.member = &crew->members[checks.role];
        if (*checks.member->reply.problem)
            row(&checks, "run", CHECKS_FAILED, "%s", checks.member->reply.problem);
        else if (checks.role >= CREW_AUTO)
            has_read |= check_run(checks, !has_read);
        else if (checks.member->wrong_count)
            check_results(&checks);
        if (checks.role < CREW_AUTO && *checks.member->reply.problem)
            return; /* there is nothing to compare with */
    }
    printf("noise      %s of an unprofiled chain\n",
           units_percent(checks.truths[CREW_MIXED].noise_ns / checks.truths[CREW_MIXED].ns).text);
}
