/* Gets a GPU's roofs: from the cache, or else by benchmarks on a VkDevice that we make for them.
 *
 * That device is gone before the program's is made. So the benchmarks can use features that the program did not ask
 * for, hold none of its memory or queues, and cannot lose it its device. */
#ifndef VKLAP_LAYER_LOADER_ROOF_DEVICE_H
#define VKLAP_LAYER_LOADER_ROOF_DEVICE_H

#include "core/device.h"
#include "core/instance.h"

/* Notes what the benchmarks need of the loader and the layers below. Call it while the instance is being made. */
void roof_device_prepare(struct instance *instance, const VkLayerInstanceCreateInfo *callbacks,
                         PFN_GetPhysicalDeviceProcAddr next);

/* Fills in `device->roofs`, if the settings ask for them. The device has only its facts so far. */
void roof_device_find_roofs(struct device *device);

#endif
