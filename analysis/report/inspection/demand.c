#include "report/inspection/demand.h"

#include <math.h>

#include "base/array.h"
#include "base/numbers.h"

/* Footprints are estimates, so figures within this share of each other are taken for the same. */
#define SAME_BYTES 0.1

/* A cache may end anywhere between two measured footprints, so the one below counts. And a small footprint that reads
 * slower than a larger one shows the benchmark's launch, not the memory. */
double demand_bandwidth(const struct capture_roofs *roofs, double footprint_bytes) {
    uint64_t best = 0;
    for (uint32_t i = roofs->bandwidth_count; i--;) {
        const struct capture_bandwidth *measured = &roofs->bandwidths[i];
        best = measured->bytes_per_s > best ? measured->bytes_per_s : best;
        if ((double)measured->footprint_bytes <= footprint_bytes)
            break;
    }
    return (double)best;
}

double demand_arithmetic_ns(const struct capture_roofs *roofs, const struct report_tally *tally) {
    double ns = 0;
    for (size_t kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++)
        ns = fmax(ns, demand_ns(tally->operations[kind], (double)roofs->operations_per_s[kind]));
    return ns;
}

/* No instruction is faster than a fused multiply-add, which is two operations. */
double demand_instructions_ns(const struct capture_roofs *roofs, const struct report_tally *tally) {
    return demand_ns(2 * tally->offered_lanes, (double)roofs->operations_per_s[CAPTURE_ARITHMETIC_FP32]);
}

/* Memory that is changed in place moves both ways. */
static double passes_over(const struct report_resource *resource) {
    const double footprint = resource->footprint_bytes;
    const struct report_tally *tally = &resource->tally;
    return fabs(tally->loaded_bytes - footprint) < SAME_BYTES * footprint &&
                   fabs(tally->stored_bytes - footprint) < SAME_BYTES * footprint
               ? 2
               : 1;
}

/* Lanes that meet at an address could be one atomic. */
static double needed_atomics(const struct report_resource *resource) {
    const struct report_tally *tally = &resource->tally;
    const double merged = tally->atomics * fmin(1, share_of(tally->atomic_requests, tally->atomic_turns));
    return resource->space == CAPTURE_SPACE_SHARED ? 0 : merged;
}

void demand_work_out(struct demand *demand) {
    const struct report_inspection *counts = demand->counts;
    const struct capture_roofs *roofs = demand->roofs;
    double needed_bytes = 0, atomics = 0;
    ARRAY_EACH (resource, &counts->resources) {
        const double moved_bytes = resource->footprint_bytes * passes_over(resource);
        demand->moved_bytes += moved_bytes;
        needed_bytes += fmin(moved_bytes, resource->tally.loaded_bytes + resource->tally.stored_bytes);
        atomics += needed_atomics(resource);
    }
    demand->bytes_per_s = demand_bandwidth(roofs, counts->footprint_bytes);
    demand->cold_bytes_per_s = demand_bandwidth(roofs, INFINITY);
    demand->memory_ns = demand_ns(needed_bytes, demand->bytes_per_s);
    demand->arithmetic_ns = demand_arithmetic_ns(roofs, &counts->tally);
    demand->atomics_ns = demand_ns(atomics, (double)roofs->atomics_per_s);
    demand->bound_ns = fmax(demand->memory_ns, fmax(demand->arithmetic_ns, demand->atomics_ns));
    demand->cold_ns = fmax(demand->bound_ns, demand_ns(needed_bytes, demand->cold_bytes_per_s));
    demand->operations = counts->tally.flops + counts->tally.operations[CAPTURE_ARITHMETIC_INT_MATRIX];

    demand->sectors_ns = demand_ns(counts->tally.sectors, (double)roofs->sectors_per_s);
    demand->banks_ns = demand_ns(counts->tally.bank_turns, (double)roofs->bank_turns_per_s);
    demand->instructions_ns = demand_instructions_ns(roofs, &counts->tally);
    demand->workgroups_ns = demand_ns(demand->workgroups, (double)roofs->workgroups_per_s);
}
