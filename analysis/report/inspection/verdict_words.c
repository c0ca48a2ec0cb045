/* What shows a kernel's limiter, or why it has none. */
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"
#include "report/inspection/verdict.h"

static struct units_text duration(double ns) {
    return units_duration((int64_t)fmin(round(ns), 1e18));
}

static const char *describe_traffic(const struct demand *demand, const struct verdict *verdict, struct pool *pool) {
    const double bytes_per_s = share_of(demand->moved_bytes * NS_PER_S, verdict->time_ns);
    const char *moves =
        pool_format(pool, "It moves %s at %s", units_bytes(demand->moved_bytes).text, units_rate(bytes_per_s).text);
    if (verdict->reason == VERDICT_FOOTPRINT)
        return pool_format(pool, "%s, and the device reaches %s with that footprint.", moves,
                           units_rate(demand->bytes_per_s).text);
    return pool_format(pool, "%s. Memory reaches %s, and its limit assumes a cache's %s.", moves,
                       units_rate(demand->cold_bytes_per_s).text, units_rate(demand->bytes_per_s).text);
}

/* For the reasons that are a number of things, which take the device a time at its best rate. */
static const char *describe_amount(const struct demand *demand, const struct verdict *verdict, struct pool *pool) {
    const struct report_tally *tally = &demand->counts->tally;
    const struct {
        double count;
        const char *things;
    } amounts[] = {
        [VERDICT_WORKGROUPS] = {demand->workgroups, "starts of a workgroup"},
        [VERDICT_SECTORS] = {tally->sectors, "sectors through the nearest cache"},
        [VERDICT_BANKS] = {tally->bank_turns, "turns of shared memory"},
        [VERDICT_OPERATIONS] = {demand->operations, "operations"},
        [VERDICT_INSTRUCTIONS] = {tally->instructions, "instructions of a subgroup"},
        [VERDICT_ATOMICS] = {tally->atomics, "atomics"},
    };
    return pool_format(pool, "At the device's best rate, its %s %s take %s, and a call takes %s.",
                       report_whole(amounts[verdict->reason].count).text, amounts[verdict->reason].things,
                       duration(verdict->busy_ns).text, duration(verdict->time_ns).text);
}

const char *verdict_describe(const struct verdict_basis *basis, const struct verdict *verdict, struct pool *pool) {
    const struct demand *demand = &basis->demand;
    switch (verdict->reason) {
    case VERDICT_NO_TIME:
        return "No call with these counts has a time of its own. A call is either counted or timed, so run it more "
               "often.";
    case VERDICT_CALLS_DIFFER:
        return "Its calls do different amounts of work under one shape, so the counted ones say too little of the "
               "timed ones.";
    case VERDICT_NO_ROOFS:
        return "The device's roofs were not measured.";
    case VERDICT_MODEL_FAILS:
        return pool_format(pool,
                           "The model fails for this kernel: its counts need %s under the roofs, and it took %s. The "
                           "driver may have removed work, or the kernel beats our benchmarks.",
                           duration(verdict->limit_ns).text, duration(verdict->time_ns).text);
    case VERDICT_LAUNCH:
        return pool_format(pool, "Launching takes %s of its %s, as it would for an empty kernel.",
                           duration(verdict->launch_ns).text, duration(verdict->time_ns).text);
    case VERDICT_FOOTPRINT:
    case VERDICT_COLD_FOOTPRINT:
        return describe_traffic(demand, verdict, pool);
    case VERDICT_FEW_INVOCATIONS:
        return pool_format(pool, "It has %s invocations, and the device has room for %s of them at once.",
                           report_whole(demand->workgroups * demand->threads).text, report_whole(demand->room).text);
    case VERDICT_FAULT:
        return pool_format(pool, "One of its shapes wastes up to %s of %s a call, which is little of the whole.",
                           duration(verdict->busy_ns).text, duration(verdict->time_ns).text);
    case VERDICT_WAITING:
        return pool_format(pool,
                           "Counted work fills only %s of its time: it likely waits on loads, barriers or slow "
                           "instructions.%s",
                           units_percent(share_of(verdict->busy_ns, verdict->time_ns)).text,
                           demand->counts->tally.operations[CAPTURE_ARITHMETIC_MATRIX] > 0
                               ? " Any decoding of its matrices as they load is not counted."
                               : "");
    default:
        return describe_amount(demand, verdict, pool);
    }
}
