#include "objects/push_ranges.h"

#include "base/numbers.h"

struct push_range push_range_of(const VkPushConstantRange *ranges, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) { /* a stage is in one range at most */
        if (ranges[i].stageFlags & VK_SHADER_STAGE_COMPUTE_BIT) {
            const int64_t offset = min_of(ranges[i].offset, CAPTURE_MAX_PUSH_BYTES);
            const int64_t bytes = min_of(ranges[i].size, CAPTURE_MAX_PUSH_BYTES - offset);
            return (struct push_range){(uint16_t)offset, (uint16_t)bytes, bytes < ranges[i].size};
        }
    }
    return (struct push_range){0};
}

static bool overlaps(const VkPushConstantRange *range, uint32_t from, uint32_t to) {
    return from < to && range->offset < to && from < range->offset + range->size;
}

bool push_ranges_widen(const struct device *device, const VkPushConstantRange *ranges, uint32_t count,
                       struct widened_ranges *widened) {
    widened->address_stages = 0;
    if (!(device->features & (FEATURE_INSIDE | FEATURE_COUNT)) || count >= MAX_PUSH_RANGES)
        return false;
    const uint32_t address_from = push_address_offset(device), address_to = address_from + sizeof(VkDeviceAddress);
    uint32_t own = count;
    widened->ranges[own] = (VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, address_from, sizeof(VkDeviceAddress)};
    for (uint32_t i = 0; i < count; i++) {
        widened->ranges[i] = ranges[i];
        own = ranges[i].stageFlags & VK_SHADER_STAGE_COMPUTE_BIT ? i : own;
    }
    VkPushConstantRange *range = &widened->ranges[own];
    const uint32_t old_to = range->offset + range->size;
    const uint32_t from = range->offset < address_from ? range->offset : address_from;
    const uint32_t to = old_to > address_to ? old_to : address_to;
    /* A push must name the stages of every range that it touches, so the bytes that we take must be in no other. */
    for (uint32_t i = 0; i < count; i++)
        if (i != own && (overlaps(&ranges[i], from, range->offset) || overlaps(&ranges[i], old_to, to) ||
                         overlaps(&ranges[i], address_from, address_to)))
            return false;
    *range = (VkPushConstantRange){range->stageFlags, from, to - from};
    widened->count = count + (own == count);
    widened->address_stages = range->stageFlags;
    return true;
}
