/* Chooses where to measure, and with what. record/ says only where the program orders its work. */
#ifndef VKLAP_LAYER_MEASURE_POLICY_H
#define VKLAP_LAYER_MEASURE_POLICY_H

#include "measure/meter.h"

/* At the start of a command buffer: decides whether it is timed at all. */
void policy_begin(struct meter *meter, VkCommandBufferUsageFlags usage);

/* Before each work of a timed buffer. Adds it to the recording, in the open lap or in a new one. `push` points to the
 * work's push constants. */
void policy_before_work(struct meter *meter, const struct work *work, const uint8_t *push,
                        const struct boundary *boundary);
void policy_after_work(struct meter *meter);

#endif
