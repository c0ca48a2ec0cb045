/* The findings that rest on counts. report/inspection/ finds the faults, and settle.c books their losses. */
#include <ctype.h>
#include <math.h>

#include "base/units.h"
#include "report/findings/rule.h"
#include "report/inspection/demand.h"

enum {
    MIN_BANDWIDTH_BYTES = 1000000, /* a call: with less, launch and latency set the pace */
    MAX_STREAMING_PASSES = 4,      /* a kernel that loads its footprint more often than this is not streaming it */
};

#define FAULT_SHARE 0.02
#define LOW_BANDWIDTH_SHARE 0.10

static double usual_share_of(const struct report_row *row) {
    return row->share * share_of((double)report_usual_ns(row), (double)row->total_ns);
}

static const struct report_fault *fault_of(const struct report_row *row, enum report_kind kind) {
    for (size_t i = 0; row->inspection && i < row->inspection->faults.count; i++)
        if (row->inspection->faults.items[i].kind == kind)
            return &row->inspection->faults.items[i];
    return NULL;
}

static bool is_on_cpu(const struct inquiry *inquiry, const struct report_inspection *inspection) {
    return inquiry->draft->run->devices.items[inspection->device]->facts.is_cpu;
}

static void add_faulty(const struct inquiry *inquiry, const struct report_row *row, struct evidence_sum sum) {
    inquiry_add_subject(inquiry, (struct report_subject){row->name, "kernel", row->kernel->index, sum.count, sum.ns,
                                                         .fault = fault_of(row, inquiry->finding->kind)});
    inquiry->finding->count += sum.count;
}

/* With no loss, as on a CPU or with no verdict, a fault is advice. A kernel that was never timed may be of any size. */
static void add_faulty_kernels(const struct inquiry *inquiry) {
    const struct report_finding *finding = inquiry->finding;
    for (size_t i = 0; finding->lost_ns && i < inquiry->evidence->subjects.count; i++)
        if (inquiry->evidence->subjects.items[i].ns && fault_of(&inquiry->draft->rows[i], finding->kind))
            add_faulty(inquiry, &inquiry->draft->rows[i], inquiry->evidence->subjects.items[i]);
    ARRAY_EACH (row, &inquiry->report->kernels) {
        const int64_t ns = report_usual_ns(row);
        if (!finding->lost_ns && fault_of(row, finding->kind) &&
            (!row->count || (double)(ns + row->shared_ns) >= FAULT_SHARE * (double)inquiry->report->grouped_ns))
            add_faulty(inquiry, row,
                       (struct evidence_sum){row->count ? row->count : row->inspection->counted_calls, ns});
    }
}

static bool tell_fault(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    finding->count = 0;
    add_faulty_kernels(inquiry);
    const struct report_row *largest = NULL;
    ARRAY_EACH (row, &inquiry->report->kernels)
        if (finding->subjects.count && row->kernel->index == finding->subjects.items[0].kernel)
            largest = row;
    if (!largest)
        return false;
    const struct report_fault *fault = finding->subjects.items[0].fault;
    const char *saving = is_on_cpu(inquiry, largest->inspection)
                             ? "That would slow it on a GPU. This device is a CPU, so no saving can be given."
                             : "Its efficiency is unknown, so no saving can be given.";
    if (!isnan(fault->saving_ns))
        saving = pool_format(inquiry->pool, "Fixing it saves up to %s of its %s a call.",
                             units_duration(llround(fault->saving_ns)).text,
                             units_duration(llround(largest->inspection->time_ns)).text);
    finding->evidence = pool_format(inquiry->pool, "In %s at %s, %c%s %s", largest->name, fault->where,
                                    tolower(*fault->evidence), fault->evidence + (*fault->evidence != 0), saving);
    finding->action = fault->action;
    return true;
}

#define FAULT_RULE(name, words)                                                                                        \
    static bool name(const struct inquiry *inquiry) {                                                                  \
        return tell_fault(inquiry);                                                                                    \
    }                                                                                                                  \
    RULE(name, .title = (words), .least_share = FAULT_SHARE, .is_estimate = true, .is_counted = true)

FAULT_RULE(scattered_access, "Neighbouring lanes touch distant memory");
FAULT_RULE(repeated_loads, "The same data is loaded again and again");
FAULT_RULE(bank_conflicts, "Lanes queue at the banks of shared memory");
FAULT_RULE(atomic_contention, "Atomics queue at a few addresses");
FAULT_RULE(divergence, "Most lanes stand idle");

/* It does little but stream through memory, and does that slowly, for no reason that another finding gives. */
static bool streams_slowly(const struct inquiry *inquiry, const struct report_row *row) {
    const struct report_inspection *inspection = row->inspection;
    if (!inspection || inspection->limiter != REPORT_LIMITER_LATENCY || inspection->faults.count ||
        is_on_cpu(inquiry, inspection))
        return false;
    ARRAY_EACH (earlier, &inquiry->report->findings)
        ARRAY_EACH (subject, &earlier->subjects)
            if (rules[earlier->kind]->is_in_kernel && subject->kernel == row->kernel->index)
                return false;
    const struct report_tally *tally = &inspection->tally;
    const struct capture_roofs *roofs = inquiry->draft->run->devices.items[inspection->device]->roofs;
    return inspection->footprint_bytes >= MIN_BANDWIDTH_BYTES && tally->flops < inspection->footprint_bytes &&
           tally->loaded_bytes + tally->stored_bytes + tally->shared_bytes <=
               MAX_STREAMING_PASSES * inspection->footprint_bytes &&
           inspection->bytes_per_s < LOW_BANDWIDTH_SHARE * demand_bandwidth(roofs, INFINITY);
}

static bool low_bandwidth(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const struct report_row *largest = NULL;
    ARRAY_EACH (row, &inquiry->report->kernels) {
        if (usual_share_of(row) < RULE_ADVICE_SHARE || !streams_slowly(inquiry, row))
            continue;
        inquiry_add_row(inquiry, row, (struct evidence_sum){row->own_count, row->total_ns});
        finding->count += row->own_count;
        largest = !largest || row->total_ns > largest->total_ns ? row : largest;
    }
    if (!largest)
        return false;
    const struct report_inspection *inspection = largest->inspection;
    finding->evidence =
        pool_format(inquiry->pool, "%s moves its %s at %s, where the device reaches %s, and computes little meanwhile.",
                    largest->name, units_bytes(inspection->footprint_bytes).text,
                    units_rate(inspection->bytes_per_s).text, units_rate(inspection->roof_bytes_per_s).text);
    finding->action = "Keep more loads in flight: have each invocation load several values before it uses any, and "
                      "avoid loads whose addresses come from other loads.";
    return true;
}

RULE(low_bandwidth, .title = "Far below the memory's rate", .is_last = true);
