/* Work that is both recorded and submitted during a pause. It is only counted, and that after the driver has it. */
#ifndef VKLAP_LAYER_SUBMIT_PAUSED_H
#define VKLAP_LAYER_SUBMIT_PAUSED_H

#include "core/device.h"
#include "submit/infos.h"

/* Gives the call's dispatches. False if a buffer has stamps, labels or events, which need following even now. */
bool paused_can_pass(const struct device *device, const struct submit_infos *infos, uint64_t *dispatches);

/* Counts them, notes the call's semaphores, and passes on its result. */
VkResult paused_conclude(struct device *device, const struct submit_infos *infos, uint64_t dispatches, VkResult result);

#endif
