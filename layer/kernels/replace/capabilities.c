#include "kernels/replace/capabilities.h"

#include <spirv/unified1/spirv.h>

#include "base/array.h"
#include "core/chain.h"
#include "core/instance.h"
#include "core/matrix_api.h"
#include "spirv/newer.h"

#define CAPABILITY(word) .capability = SpvCapability##word, .name = #word
#define SWITCH(type, name, member)                                                                                     \
    { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(VkPhysicalDevice##name, member) }
#define BASIC(member) .places = {SWITCH(FEATURES_2, Features2, features.member)}
#define PROMOTED(minor, type, name, member)                                                                            \
    .places = {SWITCH(type##_FEATURES, name##Features, member),                                                        \
               SWITCH(VULKAN_1_##minor##_FEATURES, Vulkan1##minor##Features, member)}
#define ATOMIC_FLOAT(member) SWITCH(SHADER_ATOMIC_FLOAT_FEATURES_EXT, ShaderAtomicFloatFeaturesEXT, member)
#define SUBGROUP(operation) .subgroup_operations = VK_SUBGROUP_FEATURE_##operation##_BIT

/* The capabilities that compute kernels commonly use, from Vulkan's appendix on the SPIR-V environment. One needs any
 * of its switches, or its subgroup operations. With neither, every device has it. */
static const struct row {
    uint32_t capability;
    VkSubgroupFeatureFlags subgroup_operations;
    const char *name;
    struct place {
        VkStructureType type;
        size_t offset;
    } places[2];
} rows[] = {
    {CAPABILITY(Matrix)},
    {CAPABILITY(Shader)},
    {CAPABILITY(Sampled1D)},
    {CAPABILITY(Image1D)},
    {CAPABILITY(SampledBuffer)},
    {CAPABILITY(ImageBuffer)},
    {CAPABILITY(ImageQuery)},
    {CAPABILITY(StorageImageExtendedFormats)},
    {CAPABILITY(Float64), BASIC(shaderFloat64)},
    {CAPABILITY(Int64), BASIC(shaderInt64)},
    {CAPABILITY(Int16), BASIC(shaderInt16)},
    {CAPABILITY(ImageGatherExtended), BASIC(shaderImageGatherExtended)},
    {CAPABILITY(StorageImageReadWithoutFormat), BASIC(shaderStorageImageReadWithoutFormat)},
    {CAPABILITY(StorageImageWriteWithoutFormat), BASIC(shaderStorageImageWriteWithoutFormat)},
    {CAPABILITY(StorageBufferArrayDynamicIndexing), BASIC(shaderStorageBufferArrayDynamicIndexing)},
    {CAPABILITY(GroupNonUniform), SUBGROUP(BASIC)},
    {CAPABILITY(GroupNonUniformVote), SUBGROUP(VOTE)},
    {CAPABILITY(GroupNonUniformArithmetic), SUBGROUP(ARITHMETIC)},
    {CAPABILITY(GroupNonUniformBallot), SUBGROUP(BALLOT)},
    {CAPABILITY(GroupNonUniformShuffle), SUBGROUP(SHUFFLE)},
    {CAPABILITY(GroupNonUniformShuffleRelative), SUBGROUP(SHUFFLE_RELATIVE)},
    {CAPABILITY(GroupNonUniformClustered), SUBGROUP(CLUSTERED)},
    {CAPABILITY(GroupNonUniformQuad), SUBGROUP(QUAD)},
    {CAPABILITY(StorageBuffer16BitAccess), PROMOTED(1, 16BIT_STORAGE, 16BitStorage, storageBuffer16BitAccess)},
    {CAPABILITY(UniformAndStorageBuffer16BitAccess),
     PROMOTED(1, 16BIT_STORAGE, 16BitStorage, uniformAndStorageBuffer16BitAccess)},
    {CAPABILITY(StoragePushConstant16), PROMOTED(1, 16BIT_STORAGE, 16BitStorage, storagePushConstant16)},
    {CAPABILITY(VariablePointers), PROMOTED(1, VARIABLE_POINTERS, VariablePointers, variablePointers)},
    {CAPABILITY(VariablePointersStorageBuffer),
     PROMOTED(1, VARIABLE_POINTERS, VariablePointers, variablePointersStorageBuffer)},
    {CAPABILITY(Float16), PROMOTED(2, SHADER_FLOAT16_INT8, ShaderFloat16Int8, shaderFloat16)},
    {CAPABILITY(Int8), PROMOTED(2, SHADER_FLOAT16_INT8, ShaderFloat16Int8, shaderInt8)},
    {CAPABILITY(StorageBuffer8BitAccess), PROMOTED(2, 8BIT_STORAGE, 8BitStorage, storageBuffer8BitAccess)},
    {CAPABILITY(UniformAndStorageBuffer8BitAccess),
     PROMOTED(2, 8BIT_STORAGE, 8BitStorage, uniformAndStorageBuffer8BitAccess)},
    {CAPABILITY(StoragePushConstant8), PROMOTED(2, 8BIT_STORAGE, 8BitStorage, storagePushConstant8)},
    {CAPABILITY(Int64Atomics), PROMOTED(2, SHADER_ATOMIC_INT64, ShaderAtomicInt64, shaderBufferInt64Atomics)},
    {CAPABILITY(RuntimeDescriptorArray), PROMOTED(2, DESCRIPTOR_INDEXING, DescriptorIndexing, runtimeDescriptorArray)},
    {CAPABILITY(VulkanMemoryModel), PROMOTED(2, VULKAN_MEMORY_MODEL, VulkanMemoryModel, vulkanMemoryModel)},
    {CAPABILITY(VulkanMemoryModelDeviceScope),
     PROMOTED(2, VULKAN_MEMORY_MODEL, VulkanMemoryModel, vulkanMemoryModelDeviceScope)},
    {CAPABILITY(PhysicalStorageBufferAddresses),
     PROMOTED(2, BUFFER_DEVICE_ADDRESS, BufferDeviceAddress, bufferDeviceAddress)},
    {CAPABILITY(DotProduct), PROMOTED(3, SHADER_INTEGER_DOT_PRODUCT, ShaderIntegerDotProduct, shaderIntegerDotProduct)},
    {CAPABILITY(DotProductInputAll),
     PROMOTED(3, SHADER_INTEGER_DOT_PRODUCT, ShaderIntegerDotProduct, shaderIntegerDotProduct)},
    {CAPABILITY(DotProductInput4x8Bit),
     PROMOTED(3, SHADER_INTEGER_DOT_PRODUCT, ShaderIntegerDotProduct, shaderIntegerDotProduct)},
    {CAPABILITY(DotProductInput4x8BitPacked),
     PROMOTED(3, SHADER_INTEGER_DOT_PRODUCT, ShaderIntegerDotProduct, shaderIntegerDotProduct)},
    {CAPABILITY(AtomicFloat32AddEXT),
     .places = {ATOMIC_FLOAT(shaderBufferFloat32AtomicAdd), ATOMIC_FLOAT(shaderSharedFloat32AtomicAdd)}},
    {CAPABILITY(AtomicFloat64AddEXT),
     .places = {ATOMIC_FLOAT(shaderBufferFloat64AtomicAdd), ATOMIC_FLOAT(shaderSharedFloat64AtomicAdd)}},
    {CAPABILITY(WorkgroupMemoryExplicitLayoutKHR),
     .places = {SWITCH(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, WorkgroupMemoryExplicitLayoutFeaturesKHR,
                       workgroupMemoryExplicitLayout)}},
    {.capability = SPIRV_CAPABILITY_MATRICES,
     .name = "CooperativeMatrixKHR",
     .places = {{STRUCTURE_MATRIX_FEATURES, offsetof(struct matrix_features, matrices)}}},
};
_Static_assert(COUNT_OF(rows) <= 64, "each row has a bit");

static bool is_switched_on(const void *chain, struct place place) {
    const char *structure = place.type ? chain_find(chain, place.type) : NULL;
    return structure && *(const VkBool32 *)(structure + place.offset);
}

static uint32_t newest_version(const struct device *device, const VkDeviceCreateInfo *info) {
    if (device->api_version >= VK_API_VERSION_1_2)
        return device->api_version >= VK_API_VERSION_1_3 ? 0x10600 : 0x10500;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], VK_KHR_SPIRV_1_4_EXTENSION_NAME) == 0)
            return 0x10400;
    return device->api_version >= VK_API_VERSION_1_1 ? 0x10300 : 0x10000;
}

struct capabilities capabilities_read(const struct device *device, const VkDeviceCreateInfo *info) {
    VkPhysicalDeviceSubgroupProperties subgroup = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroup};
    if (device->api_version >= VK_API_VERSION_1_1 && device->instance->vk.GetPhysicalDeviceProperties2)
        device->instance->vk.GetPhysicalDeviceProperties2(device->physical, &all);
    VkPhysicalDeviceFeatures2 basic = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                       .pNext = (void *)info->pNext};
    const void *chain = info->pNext;
    if (info->pEnabledFeatures) {
        basic.features = *info->pEnabledFeatures;
        chain = &basic;
    }
    struct capabilities capabilities = {.spirv_version = newest_version(device, info)};
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->places[0].type ? is_switched_on(chain, row->places[0]) || is_switched_on(chain, row->places[1])
                                : !(row->subgroup_operations & ~subgroup.supportedOperations))
            capabilities.enabled |= UINT64_C(1) << (row - rows);
    return capabilities;
}

static const struct row *find_row(uint32_t capability) {
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->capability == capability)
            return row;
    return NULL;
}

bool capabilities_allow(const struct capabilities *capabilities, uint32_t capability) {
    const struct row *row = find_row(capability);
    return row && (capabilities->enabled >> (row - rows) & 1);
}

const char *capability_name(uint32_t capability) {
    const struct row *row = find_row(capability);
    return row ? row->name : NULL;
}
