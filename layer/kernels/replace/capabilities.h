/* Which SPIR-V the program made its device for. What the layer adds to a device does not count, since that differs from
 * one mode to the next. */
#ifndef VKLAP_LAYER_KERNELS_REPLACE_CAPABILITIES_H
#define VKLAP_LAYER_KERNELS_REPLACE_CAPABILITIES_H

#include "core/device.h"

struct capabilities {
    uint32_t spirv_version;
    uint64_t enabled; /* a bit for each row of the table in capabilities.c */
};

struct capabilities capabilities_read(const struct device *device, const VkDeviceCreateInfo *info);

/* False also for one that we do not know. */
bool capabilities_allow(const struct capabilities *capabilities, uint32_t capability);

/* NULL for one that we do not know. */
const char *capability_name(uint32_t capability);

#endif
