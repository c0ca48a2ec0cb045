/* What one mean call asks of a device: its counts, turned into times by the device's roofs. */
#ifndef VKLAP_REPORT_INSPECTION_DEMAND_H
#define VKLAP_REPORT_INSPECTION_DEMAND_H

#include "base/clock.h"
#include "report/inspection/figures.h"

struct demand {
    /* The caller sets these. */
    const struct report_inspection *counts;
    const struct capture_roofs *roofs;
    double workgroups, threads; /* `threads` of one workgroup, or 0 if that is unknown */
    double subgroup_size;
    double room; /* how many of its invocations the device runs at once; no figure below depends on it */

    /* What no rewrite of the kernel could do without. The units work side by side, so the largest is the bound. */
    double memory_ns, arithmetic_ns, atomics_ns;
    double bound_ns;
    double cold_ns; /* the bound, if no cache holds the data when the call begins */
    double operations;

    /* What the kernel does as it is. */
    double moved_bytes; /* to and from its footprint, with the parts of sectors that it does not use */
    double bytes_per_s, cold_bytes_per_s;
    double sectors_ns, banks_ns, instructions_ns, workgroups_ns;
};

void demand_work_out(struct demand *demand);

/* The most that the device moves for a kernel with this footprint. 0 if it was not measured. */
double demand_bandwidth(const struct capture_roofs *roofs, double footprint_bytes);

/* The time that these operations need, and the time that subgroups take to run these instructions. */
double demand_arithmetic_ns(const struct capture_roofs *roofs, const struct report_tally *tally);
double demand_instructions_ns(const struct capture_roofs *roofs, const struct report_tally *tally);

/* 0 where the rate is not known. */
static inline double demand_ns(double amount, double per_s) {
    return per_s > 0 ? amount * NS_PER_S / per_s : 0;
}

#endif
