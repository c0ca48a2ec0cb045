/* Learns what a physical device is. */
#ifndef VKLAP_LAYER_LOADER_FACTS_H
#define VKLAP_LAYER_LOADER_FACTS_H

#include "core/device.h"

/* Fills in the device's properties, record and families. False when memory runs out. */
bool facts_read(struct device *device, const VkDeviceCreateInfo *info);

#endif
