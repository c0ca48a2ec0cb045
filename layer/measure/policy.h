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

/* The same choice for a direct dispatch in a chain under launch stamps, where it needs no command of ours. If true, the
 * newest lap counts the dispatch, and the caller adds its work. If false, nothing has changed. */
bool policy_take_usual_dispatch(struct meter *meter, struct kernel *kernel, bool is_directly_after,
                                uint32_t barrier_traits);

#endif
