/* Instances, and what the GPUs say about themselves. */
#include <stdio.h>
#include <string.h>

#include "mock.h"

#define HEAP_BYTES (UINT64_C(16) << 30)
#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

enum {
    MAX_DESCRIPTORS = 1024
};

struct VkInstance_T {
    VK_LOADER_DATA loader;
    struct VkPhysicalDevice_T gpus[SCRIPT_MAX_GPUS];
    VkPhysicalDevice handles[SCRIPT_MAX_GPUS];
};

static size_t instance_count;

static const VkPhysicalDeviceMemoryProperties memory_properties = {
    .memoryTypeCount = 4,
    .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                    {HOST_MEMORY, 1},
                    {HOST_MEMORY | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1},
                    {HOST_MEMORY | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}},
    .memoryHeapCount = 2,
    .memoryHeaps = {{HEAP_BYTES, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {HEAP_BYTES, 0}},
};

VkPhysicalDeviceMemoryProperties gpu_memory_properties(void) {
    VkPhysicalDeviceMemoryProperties properties = memory_properties;
    properties.memoryTypeCount -= (script.lacks & LACKS_VISIBLE_MEMORY) != 0;
    return properties;
}

static const struct {
    enum ability ability;
    VkExtensionProperties properties;
} extensions[] = {
    {ABILITY_CALIBRATION, {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, 2}},
    {ABILITY_HOST_RESET, {VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, 1}},
    {ABILITY_TIMELINE, {VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME, 2}},
    {ABILITY_SYNC2, {VK_KHR_SYNCHRONIZATION_2_EXTENSION_NAME, 1}},
    {ABILITY_DEVICE_GROUP, {VK_KHR_DEVICE_GROUP_EXTENSION_NAME, 4}},
    {ABILITY_CLOCK, {VK_KHR_SHADER_CLOCK_EXTENSION_NAME, 1}},
    {ABILITY_ATOMICS, {VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME, 1}},
    {ABILITY_ADDRESS, {VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME, 1}},
    {ABILITY_STATISTICS, {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1}},
    {ABILITY_NVIDIA_SIZE, {VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, 1}},
    {ABILITY_ARM_SIZE, {VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME, 2}},
    {ABILITY_DRIVER_ID, {VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, 1}},
    {ABILITY_INTEL, {VK_INTEL_PERFORMANCE_QUERY_EXTENSION_NAME, 2}},
    {ABILITY_IDLE, {VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME, 2}},
    {ABILITY_IDLE, {"VK_NV_command_buffer_inheritance", 1}},
    {ABILITY_IDLE, {"VK_NV_per_stage_descriptor_set", 1}},
};

uint32_t abilities_offered(void) {
    return compiler_abilities() | ABILITY_IDLE | ABILITY_TIMELINE | ABILITY_SYNC2 | ABILITY_PROTECTED |
           (script.calibration ? ABILITY_CALIBRATION : 0) | (script.host_reset ? ABILITY_HOST_RESET : 0) |
           (script.intel ? ABILITY_INTEL : 0) | (script.lacks & LACKS_DEVICE_GROUP ? 0 : ABILITY_DEVICE_GROUP) |
           (script.lacks & LACKS_CLOCK ? 0 : ABILITY_CLOCK) | (script.lacks & LACKS_INT64 ? 0 : ABILITY_INT64) |
           (script.lacks & LACKS_ATOMICS ? 0 : ABILITY_ATOMICS) | (script.lacks & LACKS_ADDRESS ? 0 : ABILITY_ADDRESS);
}

uint32_t extension_ability(const char *name) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (!strcmp(name, extensions[i].properties.extensionName))
            return extensions[i].ability & abilities_offered();
    return 0;
}

VkBool32 *feature_member(void *structure, enum ability ability) {
#define MEMBER(ability, TYPE, Type, member)                                                                            \
    { ability, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE##_FEATURES, offsetof(VkPhysicalDevice##Type##Features, member) }
    static const struct {
        enum ability ability;
        VkStructureType type;
        size_t offset;
    } members[] = {
        MEMBER(ABILITY_HOST_RESET, VULKAN_1_2, Vulkan12, hostQueryReset),
        MEMBER(ABILITY_HOST_RESET, HOST_QUERY_RESET, HostQueryReset, hostQueryReset),
        MEMBER(ABILITY_TIMELINE, VULKAN_1_2, Vulkan12, timelineSemaphore),
        MEMBER(ABILITY_TIMELINE, TIMELINE_SEMAPHORE, TimelineSemaphore, timelineSemaphore),
        MEMBER(ABILITY_SYNC2, VULKAN_1_3, Vulkan13, synchronization2),
        MEMBER(ABILITY_SYNC2, SYNCHRONIZATION_2, Synchronization2, synchronization2),
        MEMBER(ABILITY_PROTECTED, VULKAN_1_1, Vulkan11, protectedMemory),
        MEMBER(ABILITY_PROTECTED, PROTECTED_MEMORY, ProtectedMemory, protectedMemory),
        MEMBER(ABILITY_ATOMICS, VULKAN_1_2, Vulkan12, shaderBufferInt64Atomics),
        MEMBER(ABILITY_ATOMICS, SHADER_ATOMIC_INT64, ShaderAtomicInt64, shaderBufferInt64Atomics),
        MEMBER(ABILITY_ADDRESS, VULKAN_1_2, Vulkan12, bufferDeviceAddress),
        MEMBER(ABILITY_ADDRESS, BUFFER_DEVICE_ADDRESS, BufferDeviceAddress, bufferDeviceAddress),
        {ABILITY_INT64, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
         offsetof(VkPhysicalDeviceFeatures2, features.shaderInt64)},
        {ABILITY_STATISTICS, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
         offsetof(VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR, pipelineExecutableInfo)},
        {ABILITY_CLOCK, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
         offsetof(VkPhysicalDeviceShaderClockFeaturesKHR, shaderDeviceClock)},
    };
#undef MEMBER
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (members[i].ability == ability && members[i].type == ((VkBaseOutStructure *)structure)->sType)
            return (VkBool32 *)((char *)structure + members[i].offset);
    return NULL;
}

static VkResult instance_create(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *out) {
    engine_lock();
    if (!instance_count++) {
        script_load();
        query_clock_start();
    }
    REQUIRE(!script.reloads || atexit(engine_tear_down) == 0, "out of memory");
    engine_unlock();
    VkInstance instance = *out = mock_allocate(sizeof *instance);
    set_loader_magic_value(instance);
    VkApplicationInfo program = info->pApplicationInfo ? *info->pApplicationInfo : (VkApplicationInfo){0};
    bool chained = program.pApplicationName && strcmp(program.pApplicationName, MOCK_CHAINED_PROGRAM) == 0;
    for (uint32_t i = 0; i < SCRIPT_MAX_GPUS; i++) {
        instance->gpus[i] = (struct VkPhysicalDevice_T){
            .index = i, .minor_version = VK_API_VERSION_MINOR(program.apiVersion), .chained = chained};
        instance->handles[i] = &instance->gpus[i];
        set_loader_magic_value(&instance->gpus[i]);
    }
    return VK_SUCCESS;
}

static void instance_destroy(VkInstance instance, const VkAllocationCallbacks *allocator) {
    engine_lock();
    instance_count--;
    engine_unlock();
    free(instance);
}

static VkResult instance_version(uint32_t *version) {
    *version = VK_API_VERSION_1_3;
    return VK_SUCCESS;
}

static VkResult instance_extensions(const char *layer, uint32_t *count, VkExtensionProperties *out) {
    static const VkExtensionProperties offered[] = {{VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, 2},
                                                    {VK_KHR_DEVICE_GROUP_CREATION_EXTENSION_NAME, 1}};
    return enumerate(offered, COUNT_OF(offered), sizeof *offered, count, out);
}

static VkResult gpus_list(VkInstance instance, uint32_t *count, VkPhysicalDevice *out) {
    return enumerate(instance->handles, (uint32_t)script.gpus, sizeof(VkPhysicalDevice), count, out);
}

static VkResult groups_list(VkInstance instance, uint32_t *count, VkPhysicalDeviceGroupProperties *out) {
    VkPhysicalDeviceGroupProperties groups[SCRIPT_MAX_GPUS] = {0};
    for (uint32_t i = 0; i < script.gpus; i++) {
        VkPhysicalDeviceGroupProperties *group = &groups[script.group ? 0 : i];
        group->sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES;
        group->physicalDevices[group->physicalDeviceCount++] = instance->handles[i];
    }
    return enumerate(groups, script.group ? 1 : (uint32_t)script.gpus, sizeof *groups, count, out);
}

static VkResult gpu_extensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count, VkExtensionProperties *out) {
    VkExtensionProperties offered[COUNT_OF(extensions)];
    uint32_t available = 0;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (extensions[i].ability & abilities_offered())
            offered[available++] = extensions[i].properties;
    return enumerate(offered, available, sizeof *offered, count, out);
}

static void gpu_features(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures *out) {
    *out = (VkPhysicalDeviceFeatures){.robustBufferAccess = true,
                                      .shaderInt64 = (abilities_offered() & ABILITY_INT64) != 0};
}

static void gpu_features2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *out) {
    gpu_features(gpu, &out->features);
    for (VkBaseOutStructure *link = out->pNext; link; link = link->pNext) {
        for (uint32_t ability = ABILITY_HOST_RESET; ability <= ABILITY_LAST; ability <<= 1) {
            VkBool32 *member = feature_member(link, ability);
            if (member)
                *member = (abilities_offered() & ability) != 0;
        }
    }
}

static void gpu_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *out) {
    *out = (VkPhysicalDeviceProperties){
        .apiVersion = VK_API_VERSION_1_3,
        .driverVersion = (uint32_t)script.driver_version,
        .deviceID = (uint32_t)script.device_id + gpu->index,
        .deviceType = script.cpu ? VK_PHYSICAL_DEVICE_TYPE_CPU : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .limits = {.maxImageDimension2D = 16384,
                   .maxStorageBufferRange = UINT32_MAX,
                   .maxPushConstantsSize = (uint32_t)script.push_bytes,
                   .maxMemoryAllocationCount = UINT32_MAX,
                   .bufferImageGranularity = 1,
                   .maxBoundDescriptorSets = 8,
                   .maxPerStageDescriptorStorageBuffers = MAX_DESCRIPTORS,
                   .maxPerStageResources = MAX_DESCRIPTORS,
                   .maxDescriptorSetStorageBuffers = MAX_DESCRIPTORS,
                   .maxComputeSharedMemorySize = 49152,
                   .maxComputeWorkGroupCount = {INT32_MAX, 65535, 65535},
                   .maxComputeWorkGroupInvocations = 1024,
                   .maxComputeWorkGroupSize = {1024, 1024, 64},
                   .minMemoryMapAlignment = 64,
                   .minStorageBufferOffsetAlignment = 16,
                   .timestampPeriod = (float)(script.period_ns * (1 + (double)script.period_error_percent / 100)),
                   .nonCoherentAtomSize = 64},
    };
    snprintf(out->deviceName, sizeof out->deviceName, "Mock GPU %u", gpu->index);
}

/* Each of these groups is in two structures, under the same names. */
#define IDENTITY_SET(properties)                                                                                       \
    snprintf((char *)(properties)->deviceUUID, VK_UUID_SIZE, "mock GPU %u", gpu->index % SCRIPT_MAX_GPUS)
#define DESCRIPTOR_LIMITS_SET(properties)                                                                              \
    (properties)->maxPerStageDescriptorUpdateAfterBindStorageBuffers =                                                 \
        (properties)->maxDescriptorSetUpdateAfterBindStorageBuffers = MAX_DESCRIPTORS

static void properties_fill(VkPhysicalDevice gpu, void *structure) {
    VkPhysicalDeviceVulkan11Properties *core11 = structure;
    VkPhysicalDeviceVulkan12Properties *core12 = structure;
    compiler_fill_properties(structure);
    switch (((VkBaseOutStructure *)structure)->sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES:
        IDENTITY_SET(core11);
        core11->maxMemoryAllocationSize = HEAP_BYTES;
        core11->subgroupSize = MOCK_SUBGROUP_SIZE;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES:
        DESCRIPTOR_LIMITS_SET(core12);
        core12->maxTimelineSemaphoreValueDifference = UINT64_MAX;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES:
        IDENTITY_SET((VkPhysicalDeviceIDProperties *)structure);
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES:
        ((VkPhysicalDeviceMaintenance3Properties *)structure)->maxMemoryAllocationSize = HEAP_BYTES;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES:
        ((VkPhysicalDeviceSubgroupProperties *)structure)->subgroupSize = MOCK_SUBGROUP_SIZE;
        ((VkPhysicalDeviceSubgroupProperties *)structure)->supportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
        ((VkPhysicalDeviceSubgroupProperties *)structure)->supportedOperations =
            VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES:
        DESCRIPTOR_LIMITS_SET((VkPhysicalDeviceDescriptorIndexingProperties *)structure);
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_PROPERTIES:
        ((VkPhysicalDeviceTimelineSemaphoreProperties *)structure)->maxTimelineSemaphoreValueDifference = UINT64_MAX;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES:
        snprintf(((VkPhysicalDeviceDriverProperties *)structure)->driverName, VK_MAX_DRIVER_NAME_SIZE, "mock");
        break;
    default:
        break;
    }
}

static void gpu_properties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *out) {
    gpu_properties(gpu, &out->properties);
    for (VkBaseOutStructure *link = out->pNext; link; link = link->pNext)
        properties_fill(gpu, link);
}

static void gpu_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *out) {
    enumerate(script.families.items, script.families.count - (uint32_t)script.unlisted_families, sizeof *out, count,
              out);
}

static void gpu_families2(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties2 *out) {
    VkQueueFamilyProperties families[SCRIPT_MAX_FAMILIES];
    gpu_families(gpu, count, out ? families : NULL);
    for (uint32_t i = 0; out && i < *count; i++)
        out[i].queueFamilyProperties = families[i];
}

static void gpu_memory(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties *out) {
    *out = gpu_memory_properties();
}

static void gpu_memory2(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties2 *out) {
    out->memoryProperties = gpu_memory_properties();
}

static void gpu_format(VkPhysicalDevice gpu, VkFormat format, VkFormatProperties *out) {
    *out = (VkFormatProperties){.optimalTilingFeatures = VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT |
                                                         VK_FORMAT_FEATURE_TRANSFER_SRC_BIT |
                                                         VK_FORMAT_FEATURE_TRANSFER_DST_BIT};
}

static VkResult gpu_image_format(VkPhysicalDevice gpu, VkFormat format, VkImageType type, VkImageTiling tiling,
                                 VkImageUsageFlags usage, VkImageCreateFlags flags, VkImageFormatProperties *out) {
    *out = (VkImageFormatProperties){{16384, 16384, 1}, 1, 1, VK_SAMPLE_COUNT_1_BIT, UINT32_MAX};
    return VK_SUCCESS;
}

static void gpu_sparse_formats(VkPhysicalDevice gpu, VkFormat format, VkImageType type, VkSampleCountFlagBits samples,
                               VkImageUsageFlags usage, VkImageTiling tiling, uint32_t *count,
                               VkSparseImageFormatProperties *out) {
    *count = 0;
}

static VkResult gpu_time_domains(VkPhysicalDevice gpu, uint32_t *count, VkTimeDomainEXT *out) {
    static const VkTimeDomainEXT domains[] = {VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT};
    REQUIRE(script.calibration, "time domains are asked of a GPU without calibrated timestamps");
    return enumerate(domains, COUNT_OF(domains), sizeof *domains, count, out);
}

const struct entry instance_entries[] = {
    ENTRY(vkCreateInstance, instance_create, 0),
    ENTRY(vkDestroyInstance, instance_destroy, 0),
    ENTRY(vkEnumerateInstanceVersion, instance_version, 0),
    ENTRY(vkEnumerateInstanceExtensionProperties, instance_extensions, 0),
    ENTRY(vkEnumeratePhysicalDevices, gpus_list, 0),
    ENTRY(vkEnumeratePhysicalDeviceGroups, groups_list, 0),
    ENTRY(vkEnumeratePhysicalDeviceGroupsKHR, groups_list, 0),
    ENTRY(vkEnumerateDeviceExtensionProperties, gpu_extensions, 0),
    ENTRY(vkGetPhysicalDeviceFeatures, gpu_features, 0),
    ENTRY(vkGetPhysicalDeviceFeatures2, gpu_features2, 0),
    ENTRY(vkGetPhysicalDeviceFeatures2KHR, gpu_features2, 0),
    ENTRY(vkGetPhysicalDeviceProperties, gpu_properties, 0),
    ENTRY(vkGetPhysicalDeviceProperties2, gpu_properties2, 0),
    ENTRY(vkGetPhysicalDeviceProperties2KHR, gpu_properties2, 0),
    ENTRY(vkGetPhysicalDeviceQueueFamilyProperties, gpu_families, 0),
    ENTRY(vkGetPhysicalDeviceQueueFamilyProperties2, gpu_families2, 0),
    ENTRY(vkGetPhysicalDeviceMemoryProperties, gpu_memory, 0),
    ENTRY(vkGetPhysicalDeviceMemoryProperties2, gpu_memory2, 0),
    ENTRY(vkGetPhysicalDeviceFormatProperties, gpu_format, 0),
    ENTRY(vkGetPhysicalDeviceImageFormatProperties, gpu_image_format, 0),
    ENTRY(vkGetPhysicalDeviceSparseImageFormatProperties, gpu_sparse_formats, 0),
    ENTRY(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT, gpu_time_domains, 0),
    ENTRY(vkCreateDevice, device_create, 0),
    {0},
};
