/* Brings what is in slots to the host. */
#ifndef VKLAP_LAYER_MEASURE_READBACK_H
#define VKLAP_LAYER_MEASURE_READBACK_H

#include "measure/slots.h"

/* Records commands that copy the slots in `from` to memory in blocks that `*owned` holds or gains, and appends that
 * memory to `to`, span for span. Records nothing and returns false when there is no room. */
bool readback_copy(struct device *device, VkCommandBuffer commands, const span_array *from, struct block **owned,
                   span_array *to);

/* Reads slots without waiting. VK_NOT_READY if a stamp has not arrived. Work that writes to memory must be known
 * to be over. */
VkResult readback_read(struct device *device, const struct span *spans, size_t count, uint64_t *values);

#endif
