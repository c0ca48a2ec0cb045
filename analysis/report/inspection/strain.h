/* The five faults that counts can show: how much time each may waste in a kernel, and the words for it.
 *
 * Counts do not say which cache serves a load, or what the driver's compiler removed. So a waste is a range, and
 * verdict.c lets the measured time decide. */
#ifndef VKLAP_REPORT_INSPECTION_STRAIN_H
#define VKLAP_REPORT_INSPECTION_STRAIN_H

#include "base/pool.h"
#include "report/inspection/demand.h"

enum strain_kind {
    STRAIN_SCATTERED,
    STRAIN_REPEATED,
    STRAIN_BANKS,
    STRAIN_ATOMICS,
    STRAIN_DIVERGENCE,
    STRAIN_COUNT,
};

/* The findings are in the same order. */
static inline enum report_kind strain_finding(enum strain_kind kind) {
    return REPORT_SCATTERED_ACCESS + kind;
}
_Static_assert(REPORT_SCATTERED_ACCESS + STRAIN_DIVERGENCE == REPORT_DIVERGENCE, "each strain has its finding");

/* All are 0 for a site or a kernel that does not have the fault. */
struct strain {
    double least_ns, most_ns; /* wasted */
    double doubtful_ns;       /* the part of `most_ns` that a compiler may have removed */
    double left_ns;           /* what the same part of the device would still have to do without the fault */
};

struct strain strain_of_site(const struct demand *demand, enum strain_kind kind, const struct report_site *site);
struct strain strain_of_kernel(const struct demand *demand, enum strain_kind kind);

/* Fills in the place and the words of a fault that `site` has most of. They point into `pool`. */
void strain_describe(const struct demand *demand, enum strain_kind kind, const struct report_site *site,
                     struct report_fault *fault, struct pool *pool);

#endif
