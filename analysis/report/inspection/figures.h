/* What a report says of the inside of a kernel. docs/inspect.md explains the model.
 *
 * Counts and times are means for one call. A figure that is not known is NAN. */
#ifndef VKLAP_REPORT_INSPECTION_FIGURES_H
#define VKLAP_REPORT_INSPECTION_FIGURES_H

#include <math.h>

#include "base/units.h"
#include "capture/format/inspection.h"
#include "report/kinds.h"
#include "report/list.h"

/* From this efficiency on, a kernel is told that it is near its limit, and gets no advice. */
#define REPORT_NEAR_LIMIT 0.7

/* What a kernel is held up by: X(NAME, stable key). */
#define REPORT_LIMITERS(X)                                                                                             \
    X(MEMORY, "memory")                                                                                                \
    X(ARITHMETIC, "arithmetic")                                                                                        \
    X(ATOMICS, "atomics")                                                                                              \
    X(PARALLELISM, "parallelism")                                                                                      \
    X(LAUNCH, "launch")                                                                                                \
    X(LATENCY, "latency")

enum report_limiter {
#define X(name, key) REPORT_LIMITER_##name,
    REPORT_LIMITERS(X)
#undef X
    REPORT_NO_LIMITER, /* there is no time, there are no roofs, or the model fails */
};

/* What a call did, in all or in one part of the kernel. It has nothing but doubles, which add up. */
struct report_tally {
    double flops; /* the sum of `operations`, but for those on integers */
    double operations[CAPTURE_ARITHMETIC_COUNT];
    double instructions;               /* that subgroups ran */
    double lanes, offered_lanes;       /* over those instructions: the active lanes, and all that a subgroup has */
    double loaded_bytes, stored_bytes; /* of all but shared memory */
    double requests, sectors, needed_sectors; /* of the loads and stores whose sectors are known */
    double shared_bytes;                      /* loaded and stored */
    double shared_requests, bank_turns, needed_bank_turns;
    double atomics;                       /* one for each lane, in shared memory too */
    double atomic_requests, atomic_turns; /* a turn for each lane at the address where most of a request's lanes meet */
};

void report_add_tally(struct report_tally *sum, const struct report_tally *more, double weight);

/* A mean count, rounded. */
static inline struct units_text report_whole(double count) {
    return units_count((uint64_t)fmin(round(count), 1e18));
}

static inline double report_access_efficiency(const struct report_tally *tally) {
    return tally->sectors > 0 ? tally->needed_sectors / tally->sectors : NAN;
}

static inline double report_lane_efficiency(const struct report_tally *tally) {
    return tally->offered_lanes > 0 ? tally->lanes / tally->offered_lanes : NAN;
}

/* One place in the SPIR-V. */
struct report_site {
    enum capture_site_kind kind;
    uint32_t offset;  /* in words from the start of the module */
    const char *file; /* "" with no debug information, and then the line is 0 */
    uint32_t line;
    uint32_t loop, depth; /* as in struct capture_site */
    uint32_t resource;    /* its place among the inspection's, or REPORT_NO_INDEX for code */
    double runs;          /* by subgroups */
    double lanes;         /* the times that an invocation ran it */
    struct report_tally tally;
    uint32_t faults; /* 1 << kind for each fault that it has a large part in */
};

/* The sites of one source line. */
struct report_line {
    const char *file;
    uint32_t line;
    struct report_tally tally;
    uint32_t faults;
};

/* The sites of one resource in one loop, or the code of that loop. Loop 0 is what lies outside all loops. */
struct report_loop {
    uint32_t loop, depth;
    uint32_t resource; /* as in a site */
    uint32_t offset;   /* of its first site */
    struct report_tally tally;
    uint32_t faults;
};

struct report_resource {
    enum capture_space space;
    uint32_t set, binding;
    const char *name;       /* from the module, or "" */
    const char *title;      /* such as "binding 1 (weights)" or "shared memory" */
    double footprint_bytes; /* 0 for shared memory, and where unknown */
    struct report_tally tally;
};

/* Something that the counts show to slow a kernel. The report's findings sum these over kernels. */
struct report_fault {
    enum report_kind kind;
    double saving_ns; /* up to this, which no other fault has too; NAN on a CPU, and with no verdict */
    uint32_t site;    /* the place of the site that has most of it */
    const char *file; /* and that site's line, as in the site */
    uint32_t line;
    const char *where;             /* such as "blur.comp:12" or "binding 1 (weights) in loop 2" */
    const char *evidence, *action; /* sentences */
};

struct report_inspection {
    uint64_t counted_calls;
    uint64_t timed_calls;   /* that have counts, their own shape's or borrowed ones */
    double inspected_share; /* those calls' part of the row's time */
    double sampled_share;   /* of the workgroups, those that were counted */
    double sampling_error;  /* the largest standard error among the counts, as a share of that count */

    struct report_tally tally;
    double footprint_bytes;
    double access_efficiency; /* sectors needed over sectors touched */
    double lane_efficiency;   /* active lanes over those offered */

    /* The verdict. */
    double time_ns;    /* with the launch */
    double limit_ns;   /* the least that the necessary work needs under the roofs */
    double efficiency; /* limit_ns over time_ns, and never over 1: where the model fails, both are NAN */
    enum report_limiter limiter;
    bool is_near_limit, model_fails;
    const char *evidence; /* a sentence: what shows the limiter, or why there is none */

    /* Its place on a roofline. */
    uint32_t device;                           /* the timeline's index of the one that it spent most time on */
    double flops_per_s, bytes_per_s;           /* the bytes are the footprint's */
    double roof_flops_per_s, roof_bytes_per_s; /* for its mix of operations, and for its footprint */

    REPORT_LIST(struct report_fault) faults; /* largest saving first */
    REPORT_LIST(struct report_resource) resources;
    REPORT_LIST(struct report_site) sites; /* by offset */
    REPORT_LIST(struct report_line) lines; /* by file and line; empty with no debug information */
    REPORT_LIST(struct report_loop) loops; /* by loop, then resource */
};

/* What the driver's compiler made of a kernel. */
struct report_compiler {
    uint32_t device;                         /* the timeline's index */
    struct capture_compiler facts;           /* but for the ids */
    double occupancy;                        /* the subgroups that fit on a core, over those that it has room for */
    const char *limiter_key, *limiter_words; /* what keeps more from fitting; NULL if that is unknown */
    const char *twin_difference;             /* such as "spills 16 bytes, and the original 0"; NULL if none matters */
};

/* NULL for REPORT_NO_LIMITER. */
const char *report_limiter_key(enum report_limiter limiter);
const char *report_arithmetic_key(enum capture_arithmetic arithmetic);
const char *report_space_key(enum capture_space space); /* "buffer", "uniform", "address", "image" or "shared" */

#endif
