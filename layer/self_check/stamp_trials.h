/* Finds out, with kernels of known length, where stamps tell the truth and do no harm, and what they cost. */
#ifndef VKLAP_LAYER_SELF_CHECK_STAMP_TRIALS_H
#define VKLAP_LAYER_SELF_CHECK_STAMP_TRIALS_H

#include "self_check/cache.h"
#include "self_check/rig.h"

/* The enum trait bits that can be tried on this device. */
uint32_t stamp_trials_traits(const struct device *device);

void stamp_trials_run(struct check_rig *rig, struct check_result *result);

#endif
