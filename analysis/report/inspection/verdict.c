#include "report/inspection/verdict.h"

#include <math.h>

#include "base/array.h"
#include "base/numbers.h"
#include "base/units.h"

/* What explains this share of a time holds it up. */
#define DOMINANT 0.5
/* A fault is worth a word from this share of the time that is left. */
#define WORTHWHILE 0.25
/* Real code reaches about two thirds of a roof, so a waste may take this much longer than the roofs say. */
#define SLACK 1.5
/* Counts that need this much more than the measured time show work that the compiler removed. */
#define IMPOSSIBLE 1.25
#define FASTEST_ATOMICS 8.0

enum {
    FEW_INVOCATIONS = 4, /* a grid is small if the device holds this many times more */
    /* Runs on a CPU are scaled down, so only a kernel below these is taken for one that is tiny by nature. */
    MIN_UNMEASURED_NS = 50,
    MIN_UNMEASURED_INVOCATIONS = 1024,
};

/* A CPU has neither sectors nor banks, so its times cannot price a fault. These proportions, of a large GPU, still say
 * whether the fault would matter on one. */
static const struct capture_roofs typical_gpu = {
    .bandwidth_count = 2,
    .bandwidths = (const struct capture_bandwidth[]){{1 << 20, 5000 * NS_PER_S}, {64 << 20, 2500 * NS_PER_S}},
    .sectors_per_s = 800 * NS_PER_S,
    .bank_turns_per_s = 200 * NS_PER_S,
    .operations_per_s = {100000 * NS_PER_S, 50000 * NS_PER_S, 25000 * NS_PER_S, 500000 * NS_PER_S, 1000000 * NS_PER_S},
    .atomics_per_s = 500 * NS_PER_S,
    .contended_atomics_per_s = NS_PER_S,
    .launch_floor_ns = 2 * NS_PER_US,
};

struct verdict_basis verdict_prepare(struct demand demand, bool is_cpu) {
    struct verdict_basis basis = {.demand = demand, .on_gpu = demand, .is_cpu = is_cpu};
    if (demand.roofs)
        demand_work_out(&basis.demand);
    basis.on_gpu.roofs = is_cpu || !demand.roofs ? &typical_gpu : demand.roofs;
    demand_work_out(&basis.on_gpu);
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++)
        basis.wastes[kind] = waste_of_kernel(&basis.on_gpu, kind);
    return basis;
}

/* What the measured time leaves of a waste. No compiler removes atomics, but some get through faster than those of the
 * benchmark. */
static struct waste bound_by_time(struct waste waste, enum waste_kind kind, double work_ns) {
    if (waste.left_ns + waste.least_ns > (kind == WASTE_ATOMICS ? FASTEST_ATOMICS : IMPOSSIBLE) * work_ns)
        return (struct waste){0};
    if (waste.left_ns + waste.most_ns > IMPOSSIBLE * work_ns)
        waste.most_ns -= waste.doubtful_ns;
    return waste;
}

/* The largest that has not been taken yet, or WASTE_COUNT. */
static enum waste_kind take_largest(const struct waste *wastes, bool *is_taken) {
    enum waste_kind largest = WASTE_COUNT;
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++)
        if (!is_taken[kind] && wastes[kind].most_ns > (largest == WASTE_COUNT ? 0 : wastes[largest].most_ns))
            largest = kind;
    if (largest != WASTE_COUNT)
        is_taken[largest] = true;
    return largest;
}

/* A kernel that is half way to its limit, or would be if its data were in no cache, is well tuned. Only a sure waste is
 * held against it. */
static bool is_tuned(const struct verdict_basis *basis, double work_ns) {
    return basis->on_gpu.cold_ns >= DOMINANT * work_ns;
}

/* The waste that is held against a tuned kernel. A conflict that no compiler can remove counts in full, if the time
 * leaves room for all of it. */
static double sure_ns(const struct waste *waste, enum waste_kind kind, double work_ns) {
    const bool is_whole = kind == WASTE_BANKS && waste->least_ns > 0 && waste->left_ns + waste->most_ns <= work_ns;
    return is_whole ? waste->most_ns : waste->least_ns;
}

/* Imagines the faults fixed one by one, the largest first. Each saves the time down to what the others still need, and
 * no more than it can waste. So the savings never overlap, and time that no fault explains goes to none. */
static void share_out(const struct verdict_basis *basis, double work_ns, double *savings_ns) {
    struct waste wastes[WASTE_COUNT];
    bool is_taken[WASTE_COUNT] = {0};
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++)
        wastes[kind] = bound_by_time(basis->wastes[kind], kind, work_ns);
    const double whole_ns = work_ns;
    for (enum waste_kind kind; (kind = take_largest(wastes, is_taken)) != WASTE_COUNT;) {
        const struct waste *waste = &wastes[kind];
        double after_ns = basis->on_gpu.bound_ns;
        for (enum waste_kind other = 0; other < WASTE_COUNT; other++)
            after_ns = fmax(after_ns, wastes[other].left_ns + (other == kind ? 0 : wastes[other].least_ns));
        const double saving_ns = fmin(work_ns - after_ns, SLACK * waste->most_ns);
        const bool holds_it_up = is_tuned(basis, work_ns)
                                     ? waste->left_ns + sure_ns(waste, kind, work_ns) >= REPORT_NEAR_LIMIT * work_ns
                                     : waste->left_ns + waste->most_ns >= DOMINANT * work_ns;
        if (!holds_it_up || fmin(saving_ns, waste->most_ns) < WORTHWHILE * work_ns ||
            saving_ns < WORTHWHILE * WORTHWHILE * whole_ns)
            continue;
        savings_ns[kind] = saving_ns;
        work_ns -= saving_ns;
        wastes[kind].least_ns = 0;
    }
}

/* Only what no compiler removes counts. */
void verdict_find_sure_faults(const struct verdict_basis *basis, double savings_ns[WASTE_COUNT]) {
    struct verdict_basis sure = *basis;
    double work_ns = fmax(basis->on_gpu.bound_ns, basis->on_gpu.instructions_ns);
    for (struct waste *waste = sure.wastes; waste < sure.wastes + WASTE_COUNT; waste++) {
        waste->most_ns -= waste->doubtful_ns;
        waste->doubtful_ns = 0;
        const double waste_ns = sure_ns(waste, (enum waste_kind)(waste - sure.wastes), INFINITY);
        work_ns = fmax(work_ns, waste->left_ns + fmax(waste_ns, waste->most_ns / SLACK));
    }
    sure.on_gpu.cold_ns = sure.on_gpu.bound_ns;
    const double least_ns =
        basis->is_cpu ? MIN_UNMEASURED_NS : VERDICT_MIN_FLOORS * (double)sure.on_gpu.roofs->launch_floor_ns;
    if (work_ns >= least_ns && sure.on_gpu.workgroups * sure.on_gpu.threads >= MIN_UNMEASURED_INVOCATIONS)
        share_out(&sure, work_ns, savings_ns);
}

static void give(struct verdict *verdict, enum verdict_reason reason, enum report_limiter limiter, double busy_ns) {
    verdict->reason = reason;
    verdict->limiter = limiter;
    verdict->busy_ns = busy_ns;
}

static bool blame_fault(struct verdict *verdict) {
    static const enum report_limiter limiters[WASTE_COUNT] = {REPORT_LIMITER_MEMORY, REPORT_LIMITER_MEMORY,
                                                              REPORT_LIMITER_MEMORY, REPORT_LIMITER_ATOMICS,
                                                              REPORT_LIMITER_ARITHMETIC};
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++)
        if (verdict->savings_ns[kind] > verdict->busy_ns)
            give(verdict, VERDICT_FAULT, limiters[kind], verdict->savings_ns[kind]);
    return verdict->busy_ns > 0;
}

static void blame_busiest(const struct demand *demand, struct verdict *verdict) {
    const double work_ns = verdict->time_ns - verdict->launch_ns;
    const struct {
        enum verdict_reason reason;
        enum report_limiter limiter;
        double ns;
    } parts[] = {
        {VERDICT_FOOTPRINT, REPORT_LIMITER_MEMORY, demand_ns(demand->moved_bytes, demand->bytes_per_s)},
        {VERDICT_OPERATIONS, REPORT_LIMITER_ARITHMETIC, demand->arithmetic_ns},
        {VERDICT_ATOMICS, REPORT_LIMITER_ATOMICS, demand->atomics_ns},
        {VERDICT_WORKGROUPS, REPORT_LIMITER_LAUNCH, demand->workgroups_ns},
        {VERDICT_SECTORS, REPORT_LIMITER_MEMORY, demand->sectors_ns},
        {VERDICT_BANKS, REPORT_LIMITER_MEMORY, demand->banks_ns},
        {VERDICT_INSTRUCTIONS, REPORT_LIMITER_ARITHMETIC, demand->instructions_ns},
    };
    /* Near the limit, the necessary work is the answer. */
    const bool is_near = verdict->limit_ns >= REPORT_NEAR_LIMIT * verdict->time_ns;
    for (size_t i = 0; i < COUNT_OF(parts) && !(is_near && parts[i].reason == VERDICT_WORKGROUPS); i++)
        if (parts[i].ns > verdict->busy_ns && (is_near || parts[i].ns <= IMPOSSIBLE * work_ns))
            give(verdict, parts[i].reason, parts[i].limiter, parts[i].ns);
    if (is_near || verdict->busy_ns >= DOMINANT * work_ns)
        return;
    const double cold_ns = demand_ns(demand->moved_bytes, demand->cold_bytes_per_s);
    const double invocations = demand->workgroups * demand->threads;
    if (cold_ns >= DOMINANT * work_ns && cold_ns <= IMPOSSIBLE * work_ns)
        give(verdict, VERDICT_COLD_FOOTPRINT, REPORT_LIMITER_MEMORY, cold_ns);
    else if (invocations > 0 && invocations * FEW_INVOCATIONS <= demand->room)
        give(verdict, VERDICT_FEW_INVOCATIONS, REPORT_LIMITER_PARALLELISM, verdict->busy_ns);
    else
        give(verdict, VERDICT_WAITING, REPORT_LIMITER_LATENCY, verdict->busy_ns);
}

static void find_limit(const struct demand *demand, struct verdict_times times, struct verdict *verdict) {
    /* Kernels that need different parts of the device overlap so well that each costs less than it needs alone. */
    if (demand->bound_ns > times.time_ns)
        verdict->time_ns = fmax(times.time_ns, times.running_ns);
    verdict->limit_ns = demand->bound_ns;
    if (demand->bound_ns > verdict->time_ns) {
        verdict->reason = VERDICT_MODEL_FAILS;
        return;
    }
    /* The floor is a typical launch. One call's may be shorter, or partly hidden behind the work. */
    verdict->limit_ns = fmin(demand->bound_ns + times.launch_ns, verdict->time_ns);
    verdict->launch_ns = verdict->limit_ns - demand->bound_ns;
    verdict->reason = VERDICT_WAITING; /* until something explains the time */
}

struct verdict verdict_reach(const struct verdict_basis *basis, struct verdict_times times) {
    struct verdict verdict = {.reason = VERDICT_NO_ROOFS, .limiter = REPORT_NO_LIMITER, .time_ns = times.time_ns};
    if (basis->demand.roofs)
        find_limit(&basis->demand, times, &verdict);
    const bool is_near = verdict_is_given(&verdict) && verdict.limit_ns >= REPORT_NEAR_LIMIT * verdict.time_ns;
    if (basis->is_cpu && !is_near)
        verdict_find_sure_faults(basis, verdict.savings_ns);
    if (!verdict_is_given(&verdict))
        return verdict;
    const double work_ns = verdict.time_ns - verdict.launch_ns;
    if (!basis->is_cpu && !is_near && verdict.time_ns >= VERDICT_MIN_FLOORS * times.floor_ns)
        share_out(basis, work_ns, verdict.savings_ns);
    if (verdict.launch_ns >= DOMINANT * verdict.time_ns)
        give(&verdict, VERDICT_LAUNCH, REPORT_LIMITER_LAUNCH, verdict.launch_ns);
    else if (basis->is_cpu || !blame_fault(&verdict))
        blame_busiest(&basis->demand, &verdict);
    if (!is_near && (basis->is_cpu || !is_tuned(basis, work_ns)))
        verdict.room_ns = verdict.time_ns - verdict.limit_ns;
    return verdict;
}
