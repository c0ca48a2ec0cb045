/* Sets a shape's measured time against what its counts ask of the device. */
#ifndef VKLAP_REPORT_INSPECTION_VERDICT_H
#define VKLAP_REPORT_INSPECTION_VERDICT_H

#include "report/inspection/waste.h"

enum {
    VERDICT_MIN_FLOORS = 5 /* a shorter call is mostly filling and draining the device, which no rate describes */
};

/* All that the verdicts on one mean call need, whatever its time. */
struct verdict_basis {
    struct demand demand; /* its roofs are NULL if the device has none */
    struct demand on_gpu; /* the same, but that a typical GPU stands in for a CPU, and for missing roofs */
    struct waste wastes[WASTE_COUNT];
    bool is_cpu;
};

/* `demand` has only what its caller sets. */
struct verdict_basis verdict_prepare(struct demand demand, bool is_cpu);

struct verdict_times {
    double time_ns;    /* of a typical call, with its launch */
    double running_ns; /* more than that where calls overlap */
    double launch_ns;  /* the call's part in a launch floor */
    double floor_ns;
};

struct verdict {
    enum verdict_reason {
        /* There is no verdict. The first three are the caller's to give. */
        VERDICT_NO_TIME,
        VERDICT_CALLS_DIFFER,
        VERDICT_NO_ROOFS,
        VERDICT_MODEL_FAILS,
        /* What holds it up. */
        VERDICT_LAUNCH,
        VERDICT_WORKGROUPS,
        VERDICT_FOOTPRINT,
        VERDICT_COLD_FOOTPRINT,
        VERDICT_SECTORS,
        VERDICT_BANKS,
        VERDICT_OPERATIONS,
        VERDICT_INSTRUCTIONS,
        VERDICT_ATOMICS,
        VERDICT_FEW_INVOCATIONS,
        VERDICT_WAITING,
        VERDICT_FAULT,
    } reason;
    enum report_limiter limiter;
    double time_ns, launch_ns, limit_ns;
    double busy_ns;                 /* of the part of the device that the reason names */
    double savings_ns[WASTE_COUNT]; /* on a CPU, only their proportions mean anything */
    double room_ns;                 /* the most that those and the findings that only estimate may claim together */
};

static inline bool verdict_is_given(const struct verdict *verdict) {
    return verdict->reason > VERDICT_MODEL_FAILS;
}

struct verdict verdict_reach(const struct verdict_basis *basis, struct verdict_times times);

/* The faults that the counts show with no time on a GPU to go by. Only the savings' proportions mean anything. */
void verdict_find_sure_faults(const struct verdict_basis *basis, double savings_ns[WASTE_COUNT]);

/* A sentence. That for VERDICT_FAULT is meant for a row in which the fault is too small to be named. */
const char *verdict_describe(const struct verdict_basis *basis, const struct verdict *verdict, struct pool *pool);

#endif
