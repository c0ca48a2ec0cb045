/* The Vulkan declarations that the layer is built on.
 *
 * What is newer than the 1.3.239 headers is declared here under names of our own, so that a layer built with any
 * headers serves any program. Newer headers check these declarations. */
#ifndef VKLAP_LAYER_CORE_API_H
#define VKLAP_LAYER_CORE_API_H

#include <stdbool.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_core.h>

#if __has_include(<vulkan/vk_layer_dispatch_table.h>)
#include <vulkan/vk_layer_dispatch_table.h>
typedef VkLayerInstanceDispatchTable instance_table;
typedef VkLayerDispatchTable device_table;
#else
#include <vulkan/utility/vk_dispatch_table.h>
typedef VkuInstanceDispatchTable instance_table;
typedef VkuDeviceDispatchTable device_table;
#endif

/* Any handle as a map key. Non-dispatchable handles are pointers on 64-bit systems and integers elsewhere. */
#define HANDLE(handle) ((uint64_t)(handle))
#define DISPATCHABLE(handle) ((uint64_t)(uintptr_t)(handle))

/* What an instance shares with its physical devices, and a device with its queues and command buffers. */
static inline uint64_t dispatch_key(const void *dispatchable) {
    return DISPATCHABLE(*(void *const *)dispatchable);
}

#define STRUCTURE_MEMORY_RANGE_BARRIERS ((VkStructureType)1000318004)
#define STRUCTURE_TENSOR_BARRIER ((VkStructureType)1000460008)
#define STRUCTURE_TENSOR_BARRIERS ((VkStructureType)1000460013)
#define STRUCTURE_LAYER_SETTINGS ((VkStructureType)1000496000)
#define STRUCTURE_PIPELINE_FLAGS ((VkStructureType)1000470005)
#define STRUCTURE_PIPELINE_BINARIES ((VkStructureType)1000483002)
#define PIPELINE_IS_BOUND_BY_DEVICE (UINT64_C(1) << 18 | UINT64_C(1) << 38) /* INDIRECT_BINDABLE, of NV and of EXT */
#define PIPELINE_CAPTURES_DATA (UINT64_C(1) << 31)
#define SHADER_HAS_BASE 0x10U
#define SHADER_IS_BOUND_BY_DEVICE 0x80U
#define OBJECT_TYPE_SHADER ((VkObjectType)1000482000)

struct layer_setting {
    const char *layer_name, *name;
    enum {
        SETTING_BOOL,
        SETTING_I32,
        SETTING_I64,
        SETTING_U32,
        SETTING_U64,
        SETTING_F32,
        SETTING_F64,
        SETTING_TEXT
    } type;
    uint32_t value_count;
    const void *values;
};

struct layer_settings_info {
    VkBaseInStructure base;
    uint32_t count;
    const struct layer_setting *settings;
};

struct shader_info {
    VkBaseInStructure base;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags next_stage;
    enum {
        SHADER_CODE_BINARY,
        SHADER_CODE_SPIRV
    } code_type;
    size_t code_bytes;
    const void *code;
    const char *entry_point;
    uint32_t set_layout_count;
    const VkDescriptorSetLayout *set_layouts;
    uint32_t push_range_count;
    const VkPushConstantRange *push_ranges;
    const VkSpecializationInfo *specialization;
};

struct pipeline_flags_info {
    VkBaseInStructure base;
    VkFlags64 flags;
};

/* The start of VkPipelineBinaryInfoKHR. */
struct pipeline_binaries_info {
    VkBaseInStructure base;
    uint32_t count;
};

/* VkBindDescriptorSetsInfo. VkSetDescriptorBufferOffsetsInfoEXT is the same up to `set_count`. */
struct bind_sets_info {
    VkBaseInStructure base;
    VkShaderStageFlags stages;
    VkPipelineLayout layout;
    uint32_t first_set, set_count;
    const VkDescriptorSet *sets;
    uint32_t dynamic_offset_count;
    const uint32_t *dynamic_offsets;
};

struct push_constants_info {
    VkBaseInStructure base;
    VkPipelineLayout layout;
    VkShaderStageFlags stages;
    uint32_t offset, bytes;
    const void *values;
};

struct push_set_info {
    VkBaseInStructure base;
    VkShaderStageFlags stages;
    VkPipelineLayout layout;
    uint32_t set, write_count;
    const VkWriteDescriptorSet *writes;
};

struct push_template_info {
    VkBaseInStructure base;
    VkDescriptorUpdateTemplate update_template;
    VkPipelineLayout layout;
    uint32_t set;
    const void *data;
};

/* The start of VkGeneratedCommandsInfoEXT. */
struct generated_commands_info {
    VkBaseInStructure base;
    VkShaderStageFlags stages;
};

struct memory_range_barrier {
    VkMemoryBarrier2 scopes;
    uint32_t source_family, destination_family;
    VkDeviceAddress address;
    VkDeviceSize bytes;
    VkFlags address_flags;
};

struct memory_range_barriers_info {
    VkBaseInStructure base;
    uint32_t count;
    const struct memory_range_barrier *barriers;
};

struct tensor_barrier {
    VkMemoryBarrier2 scopes;
    uint32_t source_family, destination_family;
    uint64_t tensor;
};

struct tensor_barriers_info {
    VkBaseInStructure base;
    uint32_t count;
    const struct tensor_barrier *barriers;
};

#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(struct ours) == sizeof(theirs), #theirs " differs")
#ifdef VK_VERSION_1_4
SAME_SIZE(layer_setting, VkLayerSettingEXT);
SAME_SIZE(layer_settings_info, VkLayerSettingsCreateInfoEXT);
SAME_SIZE(shader_info, VkShaderCreateInfoEXT);
SAME_SIZE(pipeline_flags_info, VkPipelineCreateFlags2CreateInfo);
_Static_assert(STRUCTURE_PIPELINE_FLAGS == VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO &&
                   STRUCTURE_PIPELINE_BINARIES == VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR &&
                   SHADER_HAS_BASE == VK_SHADER_CREATE_DISPATCH_BASE_BIT_EXT &&
                   SHADER_IS_BOUND_BY_DEVICE == VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT,
               "a constant of pipelines or shaders differs");
SAME_SIZE(bind_sets_info, VkBindDescriptorSetsInfo);
SAME_SIZE(push_constants_info, VkPushConstantsInfo);
SAME_SIZE(push_set_info, VkPushDescriptorSetInfo);
SAME_SIZE(push_template_info, VkPushDescriptorSetWithTemplateInfo);
_Static_assert((int)OBJECT_TYPE_SHADER == (int)VK_OBJECT_TYPE_SHADER_EXT, "VK_OBJECT_TYPE_SHADER_EXT differs");
#endif
#ifdef VK_ARM_tensors
SAME_SIZE(tensor_barrier, VkTensorMemoryBarrierARM);
SAME_SIZE(tensor_barriers_info, VkTensorDependencyInfoARM);
_Static_assert(STRUCTURE_TENSOR_BARRIER == VK_STRUCTURE_TYPE_TENSOR_MEMORY_BARRIER_ARM &&
                   STRUCTURE_TENSOR_BARRIERS == VK_STRUCTURE_TYPE_TENSOR_DEPENDENCY_INFO_ARM,
               "a constant of tensors differs");
#endif
#ifdef VK_KHR_device_address_commands
SAME_SIZE(memory_range_barrier, VkMemoryRangeBarrierKHR);
SAME_SIZE(memory_range_barriers_info, VkMemoryRangeBarriersInfoKHR);
#endif

#endif
