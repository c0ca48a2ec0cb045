#include "report/findings/settle.h"

#include <math.h>

#include "report/builder.h"
#include "report/findings/rule.h"
#include "report/inspection/inspection.h"

struct settling {
    struct draft *draft;
    size_t row_count;
    struct evidence *settled;       /* by kind: copies that take the place of the draft's */
    struct report_device **devices; /* by the timeline's index */
    double *room_ns;                /* by row: the most that the rules which estimate may still claim */
};

static bool has_fault(const struct report_inspection *inspection, enum report_kind kind) {
    ARRAY_EACH (fault, &inspection->faults)
        if (fault->kind == kind && !isnan(fault->saving_ns))
            return true;
    return false;
}

/* Books the counted faults of one shape, and leaves the rest of what lies above its limit as room. */
static void book_shape(struct settling *settling, const struct join_shape *shape) {
    struct draft *draft = settling->draft;
    const struct shape_times *times = shape->times;
    const struct verdict *verdict = &shape->verdict;
    const uint32_t row = inspection_row_of(&draft->builder->kernels, shape);
    const struct report_inspection *inspection = draft->rows[row].inspection;
    if (!inspection || inspection->is_near_limit || inspection->model_fails)
        return;
    /* The calls outside the sample are taken to be like the others. */
    const struct report_row *figures = &draft->rows[row];
    const double weight = share_of((double)figures->count, (double)(figures->count - figures->outside_count));
    if (!verdict_is_given(verdict)) {
        settling->room_ns[row] += verdict->reason == VERDICT_MODEL_FAILS ? 0 : weight * (double)times->working_ns;
        return;
    }
    /* Each call counts for a typical one, so that a preemption is nobody's fault. */
    const double work_ns = verdict->time_ns - verdict->launch_ns;
    const double calls = weight * fmin((double)times->watched_calls, share_of((double)times->working_ns, work_ns));
    double room_ns = calls * verdict->room_ns;
    struct report_split *split = &settling->devices[times->device->index]->split;
    for (enum waste_kind waste = 0; waste < WASTE_COUNT && !times->device->facts.is_cpu; waste++) {
        const enum report_kind kind = waste_finding(waste);
        const int64_t wanted_ns = has_fault(inspection, kind) ? llround(calls * verdict->savings_ns[waste]) : 0;
        const int64_t ns = take_from(&split->useful_ns, wanted_ns);
        if (!ns)
            continue;
        split->lost_ns[kind] += ns;
        room_ns -= (double)ns;
        draft->totals.counts[kind] += times->watched_calls;
        draft->pool->failed |= !evidence_add(&settling->settled[kind], row,
                                             (struct evidence_sum){times->watched_calls, ns}, times->example);
    }
    settling->room_ns[row] += fmax(room_ns, 0);
}

/* Cuts a row's estimates down alike, until they fit its room. */
static void cut_row(struct settling *settling, size_t row) {
    struct draft *draft = settling->draft;
    double claimed_ns = 0;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        claimed_ns += rules[kind]->is_in_kernel ? (double)settling->settled[kind].subjects.items[row].ns : 0;
    if (!draft->rows[row].inspection || claimed_ns <= settling->room_ns[row])
        return;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        if (!rules[kind]->is_in_kernel)
            continue;
        struct evidence_sum *sum = &settling->settled[kind].subjects.items[row];
        sum->ns = (int64_t)((double)sum->ns * settling->room_ns[row] / claimed_ns);
        if (!sum->ns) {
            draft->totals.counts[kind] -= sum->count; /* the ledger's count is added later */
            sum->count = 0;
        }
    }
}

static double sum_of(const struct evidence *evidence) {
    double ns = 0;
    ARRAY_EACH (sum, &evidence->subjects)
        ns += (double)sum->ns;
    return ns;
}

static int64_t busy_ns_of(const struct report_split *split) {
    int64_t ns = split->window_ns - split->unexplained_ns - split->unobserved_ns;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        ns -= rules[kind]->is_idle || kind == REPORT_TRANSFER_HEAVY ? split->lost_ns[kind] : 0;
    return max_of(ns, 0);
}

/* The steps were measured before these losses were known, and get the part of them that they have of the work. */
static void settle_steps(const struct settling *settling) {
    struct draft *draft = settling->draft;
    double busy_ns = 0;
    ARRAY_EACH (device, &draft->report->devices)
        busy_ns += device->is_judged ? (double)busy_ns_of(&device->split) : 0;
    const double share = fmin(1, share_of((double)busy_ns_of(&draft->steps_split), busy_ns));
    for (enum waste_kind waste = 0; waste < WASTE_COUNT; waste++)
        draft->steps_split.lost_ns[waste_finding(waste)] =
            llround(sum_of(&settling->settled[waste_finding(waste)]) * share);
}

static bool is_settled(enum report_kind kind) {
    return rules[kind]->is_in_kernel || rules[kind]->is_counted;
}

/* Each copy has room for every row. */
static bool copy_evidence(struct settling *settling) {
    struct draft *draft = settling->draft;
    settling->settled = pool_zeroed(draft->pool, REPORT_KIND_COUNT, sizeof *settling->settled);
    for (enum report_kind kind = 0; settling->settled && kind < REPORT_KIND_COUNT; kind++) {
        struct evidence *copy = &settling->settled[kind];
        *copy = *draft->evidence[kind];
        if (!is_settled(kind) || !POOL_LIST(draft->pool, &copy->subjects, settling->row_count))
            continue;
        for (size_t row = 0; row < copy->subjects.count; row++)
            copy->subjects.items[row] = draft->evidence[kind]->subjects.items[row];
        copy->subjects.count = copy->subjects.capacity = settling->row_count;
    }
    return !draft->pool->failed;
}

/* Counted faults have the first claim on a kernel's time, so estimated losses count as useful until those are booked.
 */
static void lend_estimates(struct report_split *split) {
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        split->useful_ns += rules[kind]->is_in_kernel ? split->lost_ns[kind] : 0;
}

static void restore_estimate(const struct settling *settling, enum report_kind kind) {
    struct draft *draft = settling->draft;
    const double share = share_of(sum_of(&settling->settled[kind]), sum_of(draft->evidence[kind]));
    ARRAY_EACH (device, &draft->report->devices)
        device->split.lost_ns[kind] =
            take_from(&device->split.useful_ns, llround((double)device->split.lost_ns[kind] * share));
    draft->steps_split.lost_ns[kind] = llround((double)draft->steps_split.lost_ns[kind] * share);
    draft->step_losses[kind].before.ns = llround((double)draft->step_losses[kind].before.ns * share);
}

void settle_kernels(struct draft *draft) {
    if (!draft->join->shape_count || draft->judges_own)
        return;
    struct settling settling = {.draft = draft, .row_count = draft->builder->kernels.rows.count};
    settling.room_ns = pool_zeroed(draft->pool, settling.row_count, sizeof *settling.room_ns);
    settling.devices = pool_zeroed(draft->pool, draft->report->devices.count, sizeof *settling.devices);
    if (!settling.room_ns || !settling.devices || !copy_evidence(&settling))
        return;
    ARRAY_EACH (device, &draft->report->devices) {
        settling.devices[device->index] = device;
        lend_estimates(&device->split);
    }
    for (size_t i = 0; i < draft->join->shape_count; i++)
        book_shape(&settling, &draft->join->shapes[i]);
    for (size_t row = 0; row < settling.row_count; row++)
        cut_row(&settling, row);
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        if (rules[kind]->is_in_kernel)
            restore_estimate(&settling, kind);
        if (is_settled(kind))
            draft->evidence[kind] = &settling.settled[kind];
    }
    settle_steps(&settling);
}
