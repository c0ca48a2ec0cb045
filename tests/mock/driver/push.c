/* Pipeline layouts, of which only the push constant ranges matter here, and pushes. */
#include <string.h>

#include "identity.h"

enum {
    MAX_RANGES = 16
};

struct VkPipelineLayout_T {
    struct object object;
    uint32_t range_count;
    VkPushConstantRange ranges[MAX_RANGES];
};

static uint32_t address_offset(void) {
    return (uint32_t)((script.push_bytes < MOCK_PUSH_BYTES ? script.push_bytes : MOCK_PUSH_BYTES) -
                      sizeof(VkDeviceAddress));
}

uint64_t layout_push_key(VkPipelineLayout layout) {
    return ITEMS(layout->ranges, layout->range_count);
}

static VkResult layout_create(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkPipelineLayout *out) {
    VkPipelineLayout layout = *out =
        object_share(device, "pipeline layout", sizeof *layout, identity_PipelineLayout(info));
    VkShaderStageFlags stages = 0;
    REQUIRE(info->pushConstantRangeCount <= MAX_RANGES, "a layout has too many push constant ranges");
    layout->range_count = info->pushConstantRangeCount;
    for (uint32_t i = 0; i < layout->range_count; i++) {
        const VkPushConstantRange range = layout->ranges[i] = info->pPushConstantRanges[i];
        REQUIRE(range.size && range.offset + range.size <= script.push_bytes, "a push constant range does not fit");
        REQUIRE(!(stages & range.stageFlags), "a stage is in two push constant ranges");
        REQUIRE(!script.forbid_inside || range.offset + range.size <= address_offset(),
                "a layout has room for a slot's address, which the script forbids");
        stages |= range.stageFlags;
    }
    return VK_SUCCESS;
}

/* Each byte must be in a range for every stage named, and the stages of every range that it is in must be named. */
static void push_constants(VkCommandBuffer buffer, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                           uint32_t bytes, const void *values) {
    const uint64_t key = layout_push_key(layout);
    for (uint32_t at = offset; at < offset + bytes; at += sizeof(uint32_t)) {
        VkShaderStageFlags covered = 0;
        for (const VkPushConstantRange *range = layout->ranges; range < layout->ranges + layout->range_count; range++)
            covered |= range->offset <= at && at < range->offset + range->size ? range->stageFlags : 0;
        REQUIRE(covered, "byte %u is pushed, which is in none of the layout's ranges", at);
        REQUIRE(covered == stages, "byte %u is pushed for stages %#x, and its ranges have %#x", at, stages, covered);
        if (at - address_offset() < sizeof(VkDeviceAddress) && (stages & VK_SHADER_STAGE_COMPUTE_BIT))
            buffer->bound.address_keys[(at - address_offset()) / sizeof(uint32_t)] = key;
    }
    memcpy((uint8_t *)buffer->bound.push + offset, values, bytes);
}

VkDeviceAddress push_take_address(struct bound *bound, uint64_t push_key) {
    REQUIRE(bound->address_keys[0] == push_key && bound->address_keys[1] == push_key,
            "a twin is dispatched with no new address pushed through a compatible layout");
    bound->address_keys[0] = 0;
    VkDeviceAddress address;
    memcpy(&address, (const uint8_t *)bound->push + address_offset(), sizeof address);
    return address;
}

DEFINE_DESTROY(layout_destroy, VkPipelineLayout)

const struct entry push_entries[] = {
    ENTRY(vkCreatePipelineLayout, layout_create, 0),
    ENTRY(vkDestroyPipelineLayout, layout_destroy, 0),
    ENTRY(vkCmdPushConstants, push_constants, 0),
    {0},
};
