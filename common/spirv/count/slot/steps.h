/* Works out the steps of the requests that a twin logged. */
#ifndef VKLAP_SPIRV_COUNT_SLOT_STEPS_H
#define VKLAP_SPIRV_COUNT_SLOT_STEPS_H

#include "spirv/count/slot/plan.h"

/* Sums over a site's logged requests, each weighed by how many it stands for. */
struct count_sample {
    double requests, steps, needed_steps;
    /* For the steps' error, over the pieces of those requests. */
    double weights, squared_weights, squared_steps;
};

struct count_log {
    const uint32_t *words;
    uint32_t row_count; /* of those where a record may start */
    uint32_t subgroup_size;
    double subgroups; /* in the call, had they the usual size */
};

/* `samples` has a zeroed item for each site. */
void count_sum_steps(const struct spirv_count_plan *plan, const struct count_log *log, struct count_sample *samples);

#endif
