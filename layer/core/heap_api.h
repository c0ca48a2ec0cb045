/* VK_EXT_descriptor_heap, under names of our own, as in api.h. */
#ifndef VKLAP_LAYER_CORE_HEAP_API_H
#define VKLAP_LAYER_CORE_HEAP_API_H

#include <stddef.h>

#include "core/api.h"

#define STRUCTURE_BIND_HEAP ((VkStructureType)1000135003)
#define STRUCTURE_PUSH_DATA ((VkStructureType)1000135004)
#define STRUCTURE_HEAP_MAPPINGS ((VkStructureType)1000135006)
#define STRUCTURE_INHERITED_HEAPS ((VkStructureType)1000135010)
#define PIPELINE_USES_HEAPS (UINT64_C(1) << 36)
#define SHADER_USES_HEAPS 0x400U

enum {
    HEAP_PUSH_BYTES = 256 /* the least that maxPushDataSize may be */
};

enum heap_kind {
    HEAP_OF_SAMPLERS,
    HEAP_OF_RESOURCES,
    HEAP_KIND_COUNT
};

struct bind_heap_info {
    VkBaseInStructure base;
    VkDeviceAddress address;
    VkDeviceSize bytes, reserved_offset, reserved_bytes;
};

struct inherited_heaps_info {
    VkBaseInStructure base;
    const struct bind_heap_info *heaps[HEAP_KIND_COUNT];
};

struct push_data_info {
    VkBaseInStructure base;
    uint32_t offset;
    const void *values;
    size_t bytes;
};

/* Where the descriptors of some bindings come from. Each `push` is an offset in the push data. */
struct heap_mapping {
    VkBaseInStructure base;
    uint32_t set, first_binding, binding_count;
    VkFlags resource_types;
    enum {
        MAPPED_TO_OFFSET,
        MAPPED_TO_PUSHED_INDEX,
        MAPPED_TO_INDIRECT_INDEX,
        MAPPED_TO_INDIRECT_INDICES,
        MAPPED_TO_HEAP_DATA,
        MAPPED_TO_PUSH_DATA,
        MAPPED_TO_PUSHED_ADDRESS,
        MAPPED_TO_INDIRECT_ADDRESS,
    } source; /* those after these are for ray tracing */
    union {
        struct {
            uint32_t before[2];
            const VkSamplerCreateInfo *sampler;
        } offset;
        struct {
            uint32_t heap_offset, push, strides[2];
            const VkSamplerCreateInfo *sampler;
            VkBool32 is_combined;
            uint32_t sampler_heap_offset, sampler_push;
        } index; /* and indirect indices */
        struct {
            uint32_t heap_offset, push, address_offset, strides[2];
            const VkSamplerCreateInfo *sampler;
            VkBool32 is_combined;
            uint32_t sampler_heap_offset, sampler_push, after[3];
        } indirect_index;
        struct {
            uint32_t heap_offset, push;
        } heap_data;
        uint32_t push; /* for the last three */
    };
};

struct heap_mappings_info {
    VkBaseInStructure base;
    uint32_t count;
    const struct heap_mapping *mappings;
};

#ifdef VK_EXT_descriptor_heap
#define SAME_PLACE(ours, theirs)                                                                                       \
    _Static_assert(offsetof(struct heap_mapping, ours) ==                                                              \
                       offsetof(VkDescriptorSetAndBindingMappingEXT, sourceData.theirs),                               \
                   #theirs " differs")
SAME_SIZE(bind_heap_info, VkBindHeapInfoEXT);
SAME_SIZE(inherited_heaps_info, VkCommandBufferInheritanceDescriptorHeapInfoEXT);
SAME_SIZE(push_data_info, VkPushDataInfoEXT);
SAME_SIZE(heap_mapping, VkDescriptorSetAndBindingMappingEXT);
SAME_SIZE(heap_mappings_info, VkShaderDescriptorSetAndBindingMappingInfoEXT);
SAME_PLACE(offset.sampler, constantOffset.pEmbeddedSampler);
SAME_PLACE(index.sampler, pushIndex.pEmbeddedSampler);
SAME_PLACE(index.sampler, indirectIndexArray.pEmbeddedSampler);
SAME_PLACE(index.sampler_push, pushIndex.samplerPushOffset);
SAME_PLACE(index.sampler_push, indirectIndexArray.samplerPushOffset);
SAME_PLACE(indirect_index.sampler, indirectIndex.pEmbeddedSampler);
SAME_PLACE(indirect_index.sampler_push, indirectIndex.samplerPushOffset);
SAME_PLACE(heap_data.push, heapData.pushOffset);
#endif

#endif
