/* Push constant ranges. Each dispatch of a twin is told its slot's address through the last 8 bytes of the push
 * constants, so every layout and shader object is made with a compute range that reaches them. */
#ifndef VKLAP_LAYER_OBJECTS_PUSH_RANGES_H
#define VKLAP_LAYER_OBJECTS_PUSH_RANGES_H

#include "core/device.h"

enum {
    MAX_PUSH_RANGES = 32 /* a stage is in one range at most, and there are no more stages than this */
};

/* The push constants that compute shaders see, cut at CAPTURE_MAX_PUSH_BYTES. */
struct push_range {
    uint16_t offset, bytes;
    bool is_cut;
};

struct push_range push_range_of(const VkPushConstantRange *ranges, uint32_t count);

static inline uint32_t push_address_offset(const struct device *device) {
    const uint32_t limit = device->properties.limits.maxPushConstantsSize;
    return ((limit < CAPTURE_MAX_PUSH_BYTES ? limit : CAPTURE_MAX_PUSH_BYTES) & ~7U) -
           (uint32_t)sizeof(VkDeviceAddress);
}

struct widened_ranges {
    VkShaderStageFlags address_stages; /* what the address is pushed to; 0 if there is no room, and no ranges follow */
    uint32_t count;
    VkPushConstantRange ranges[MAX_PUSH_RANGES];
};

/* Equal ranges widen alike, so layouts that were compatible stay so. Returns whether there is room. On a device with
 * no twins there never is. */
bool push_ranges_widen(const struct device *device, const VkPushConstantRange *ranges, uint32_t count,
                       struct widened_ranges *widened);

#endif
