/* The five faults that counts can show: how much time each may waste in a kernel, and the words for it.
 *
 * Counts do not say which cache serves a load, or what the driver's compiler removed. So a waste is a range, and
 * verdict.c lets the measured time decide. */
#ifndef VKLAP_REPORT_INSPECTION_WASTE_H
#define VKLAP_REPORT_INSPECTION_WASTE_H

#include "base/pool.h"
#include "report/inspection/demand.h"

enum waste_kind {
    WASTE_SCATTERED,
    WASTE_REPEATED,
    WASTE_BANKS,
    WASTE_ATOMICS,
    WASTE_DIVERGENCE,
    WASTE_COUNT,
};

/* The findings are in the same order. */
static inline enum report_kind waste_finding(enum waste_kind kind) {
    return REPORT_SCATTERED_ACCESS + kind;
}
_Static_assert(REPORT_SCATTERED_ACCESS + WASTE_DIVERGENCE == REPORT_DIVERGENCE, "each waste has its finding");

/* All are 0 for a site or a kernel that does not have the fault. */
struct waste {
    double least_ns, most_ns; /* wasted */
    double doubtful_ns;       /* the part of `most_ns` that a compiler may have removed */
    double left_ns;           /* what the same part of the device would still have to do without the fault */
};

struct waste waste_of_site(const struct demand *demand, enum waste_kind kind, const struct report_site *site);
struct waste waste_of_kernel(const struct demand *demand, enum waste_kind kind);

/* Fills in the place and the words of a fault that `site` has most of. They point into `pool`. */
void waste_describe(const struct demand *demand, enum waste_kind kind, const struct report_site *site,
                    struct report_fault *fault, struct pool *pool);

#endif
