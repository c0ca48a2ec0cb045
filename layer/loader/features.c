#include "loader/features.h"

#include "base/array.h"
#include "core/chain.h"
#include "core/extensions.h"
#include "core/instance.h"
#include "core/run.h"
#include "kernels/compiler/dialects.h"

/* Where a feature's switch stands: in which structure, and how far into it. A zeroed place is nowhere. */
struct switch_place {
    VkStructureType type;
    size_t offset;
};

#define PLACE(type, name, member)                                                                                      \
    { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type##_FEATURES, offsetof(VkPhysicalDevice##name##Features, member) }

#define CALIBRATION_KHR "VK_KHR_calibrated_timestamps"

/* All that the layer asks of a device. A feature may stand in only one structure of a request, and the program may have
 * chained either its `own` or that of its `core` version. */
static const struct wanted {
    enum feature feature;
    uint32_t since; /* the version that has it without its extension, or 0 */
    const char *extension;
    struct switch_place own, core;
} wanted[] = {
    {FEATURE_HOST_QUERY_RESET, VK_API_VERSION_1_2, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME,
     PLACE(HOST_QUERY_RESET, HostQueryReset, hostQueryReset), PLACE(VULKAN_1_2, Vulkan12, hostQueryReset)},
    {FEATURE_CALIBRATION, 0, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, {0}, {0}},
    {FEATURE_CALIBRATION, 0, CALIBRATION_KHR, {0}, {0}},
    {FEATURE_SYNCHRONIZATION2, VK_API_VERSION_1_3, VK_KHR_SYNCHRONIZATION_2_EXTENSION_NAME,
     PLACE(SYNCHRONIZATION_2, Synchronization2, synchronization2), PLACE(VULKAN_1_3, Vulkan13, synchronization2)},
    {FEATURE_PERFORMANCE_QUERIES,
     0,
     VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME,
     {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR,
      offsetof(VkPhysicalDevicePerformanceQueryFeaturesKHR, performanceCounterQueryPools)},
     {0}},
    /* This feature needs every one of its rows. */
    {FEATURE_ADDRESSES,
     VK_API_VERSION_1_0,
     "",
     {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, offsetof(VkPhysicalDeviceFeatures2, features.shaderInt64)},
     {0}},
    {FEATURE_ADDRESSES, VK_API_VERSION_1_2, VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME,
     PLACE(SHADER_ATOMIC_INT64, ShaderAtomicInt64, shaderBufferInt64Atomics),
     PLACE(VULKAN_1_2, Vulkan12, shaderBufferInt64Atomics)},
    {FEATURE_ADDRESSES, VK_API_VERSION_1_2, VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME,
     PLACE(BUFFER_DEVICE_ADDRESS, BufferDeviceAddress, bufferDeviceAddress),
     PLACE(VULKAN_1_2, Vulkan12, bufferDeviceAddress)},
    {FEATURE_ADDRESSES, VK_API_VERSION_1_1, VK_KHR_DEVICE_GROUP_EXTENSION_NAME, {0}, {0}},
    {FEATURE_INSIDE,
     0,
     VK_KHR_SHADER_CLOCK_EXTENSION_NAME,
     {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
      offsetof(VkPhysicalDeviceShaderClockFeaturesKHR, shaderDeviceClock)},
     {0}},
    {FEATURE_CONDITIONS,
     0,
     VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME,
     {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT,
      offsetof(VkPhysicalDeviceConditionalRenderingFeaturesEXT, conditionalRendering)},
     {0}},
    {FEATURE_MEMORY_MODEL, VK_API_VERSION_1_2, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME,
     PLACE(VULKAN_MEMORY_MODEL, VulkanMemoryModel, vulkanMemoryModel), PLACE(VULKAN_1_2, Vulkan12, vulkanMemoryModel)},
    {FEATURE_DEVICE_SCOPE, VK_API_VERSION_1_2, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME,
     PLACE(VULKAN_MEMORY_MODEL, VulkanMemoryModel, vulkanMemoryModelDeviceScope),
     PLACE(VULKAN_1_2, Vulkan12, vulkanMemoryModelDeviceScope)},
    {FEATURE_SUBGROUP_BALLOT, 0, VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME, {0}, {0}},
    {FEATURE_STATISTICS,
     0,
     VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
     {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      offsetof(VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR, pipelineExecutableInfo)},
     {0}},
};
_Static_assert(COUNT_OF(wanted) <= MAX_WANTED, "each row may add a structure");

/* The commands that those extensions bring, and that are hidden from a program that did not ask for the extension. */
static const struct {
    const char *name, *extension;
} brought[] = {
    {"vkResetQueryPoolEXT", VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME},
    {"vkGetCalibratedTimestampsEXT", VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME},
    {"vkGetCalibratedTimestampsKHR", CALIBRATION_KHR},
    {"vkGetBufferDeviceAddressKHR", VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME},
    {"vkGetBufferOpaqueCaptureAddressKHR", VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME},
    {"vkGetDeviceMemoryOpaqueCaptureAddressKHR", VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME},
    {"vkCmdDispatchBaseKHR", VK_KHR_DEVICE_GROUP_EXTENSION_NAME},
    {"vkCmdSetDeviceMaskKHR", VK_KHR_DEVICE_GROUP_EXTENSION_NAME},
    {"vkGetDeviceGroupPeerMemoryFeaturesKHR", VK_KHR_DEVICE_GROUP_EXTENSION_NAME},
    {"vkGetDeviceGroupPresentCapabilitiesKHR", VK_KHR_DEVICE_GROUP_EXTENSION_NAME},
    {"vkGetDeviceGroupSurfacePresentModesKHR", VK_KHR_DEVICE_GROUP_EXTENSION_NAME},
    {"vkGetPipelineExecutablePropertiesKHR", VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME},
    {"vkGetPipelineExecutableStatisticsKHR", VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME},
    {"vkGetPipelineExecutableInternalRepresentationsKHR", VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME},
    {"vkCmdBeginConditionalRenderingEXT", VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME},
    {"vkCmdEndConditionalRenderingEXT", VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME},
    {"vkAcquireNextImage2KHR", VK_KHR_DEVICE_GROUP_EXTENSION_NAME},
};

/* We never switch these on, and only note whether the program did. */
#define NOTED_FEATURES (FEATURE_SYNCHRONIZATION2 | FEATURE_MEMORY_MODEL | FEATURE_PERFORMANCE_QUERIES)

/* The features to switch on where the device has them. */
static uint32_t features_to_add(const struct device *device, bool offers_addresses) {
    /* Lavapipe's vkGetQueryPoolResults waits for the whole device, which would hang a program whose work waits for
     * the host. Copying results out costs a CPU device nothing. */
    const bool is_inside = run.settings.mode == CAPTURE_MODE_INSIDE && device->offers_inside;
    const bool counts = run_counts() && offers_addresses;
    const uint32_t scope = device->features & FEATURE_MEMORY_MODEL ? FEATURE_DEVICE_SCOPE : 0;
    return FEATURE_CALIBRATION | (device->record.is_cpu ? 0 : FEATURE_HOST_QUERY_RESET) |
           (run.settings.inspect || dialect_has_free_statistics(device) ? FEATURE_STATISTICS : 0) |
           (is_inside ? FEATURE_INSIDE : 0) | (counts ? FEATURE_CONDITIONS : 0) |
           (is_inside || counts ? FEATURE_ADDRESSES | FEATURE_SUBGROUP_BALLOT | scope : 0);
}

uint32_t features_least_needed(const struct device *device) {
    if (device->features & (FEATURE_INSIDE | FEATURE_CONDITIONS))
        return FEATURE_INSIDE | FEATURE_CONDITIONS;
    return device->features & FEATURE_ADDRESSES ? FEATURE_ADDRESSES : device->features & ~NOTED_FEATURES;
}

static bool is_core(const struct device *device, const struct wanted *row) {
    return row->since && device->api_version >= row->since;
}

static bool find_time_domains(struct device *device, const struct wanted *row) {
    const PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
        device->instance->list_time_domains[strcmp(row->extension, CALIBRATION_KHR) == 0];
    VkTimeDomainEXT domains[16];
    uint32_t count = COUNT_OF(domains);
    if (!list || list(device->physical, &count, domains) < VK_SUCCESS)
        return false;
    bool samples_device = false;
    for (uint32_t i = 0; i < count; i++) {
        samples_device |= domains[i] == VK_TIME_DOMAIN_DEVICE_EXT;
        device->samples_host |= domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
    }
    return samples_device;
}

/* NULL if the chain has no such structure. */
static VkBool32 *find_switch(const void *chain, struct switch_place place) {
    const char *structure = place.type ? chain_find(chain, place.type) : NULL;
    return structure ? (VkBool32 *)(structure + place.offset) : NULL;
}

/* We ask even for a feature that the version requires: one that the driver lacks would cost the program its device. */
static bool is_offered(struct device *device, const extension_array *offered, const struct wanted *row) {
    const bool exists = is_core(device, row) || extensions_have(offered, row->extension);
    if (exists && row->feature == FEATURE_CALIBRATION)
        return find_time_domains(device, row);
    if (!exists || !row->own.type || !device->instance->vk.GetPhysicalDeviceFeatures2)
        return exists && !row->own.type;
    struct switches own = {.base.sType = row->own.type};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext =
                                         row->own.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 ? NULL : &own};
    device->instance->vk.GetPhysicalDeviceFeatures2(device->physical, &all);
    return *find_switch(&all, row->own);
}

static VkBool32 *requested_switch(const struct device_request *request, const struct wanted *row) {
    VkBool32 *core = find_switch(request->info.pNext, row->core);
    return core ? core : find_switch(request->info.pNext, row->own);
}

static bool switch_on(struct device_request *request, const struct wanted *row) {
    if (!row->own.type)
        return true;
    const VkBool32 *given = requested_switch(request, row);
    if (given && (*given || !chain_own(&request->info.pNext, &request->chain_copy)))
        return *given;
    if (!given) {
        struct switches *added = &request->added[row - wanted];
        added->base = (VkBaseOutStructure){row->own.type, (void *)request->info.pNext};
        request->info.pNext = added;
        if (row->own.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 && request->info.pEnabledFeatures) {
            memcpy(added->values, request->info.pEnabledFeatures, sizeof added->values);
            request->info.pEnabledFeatures = NULL; /* a request may give these in only one of the two ways */
        }
    }
    *requested_switch(request, row) = VK_TRUE;
    return true;
}

static bool offers_all(struct device *device, const extension_array *offered, uint32_t features) {
    for (const struct wanted *row = wanted; row < wanted + COUNT_OF(wanted); row++)
        if ((row->feature & features) && !is_offered(device, offered, row))
            return false;
    return true;
}

static bool offers_twins(struct device *device, const extension_array *offered, const VkDeviceCreateInfo *info) {
    static const char *const rivals[] = {
        VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME, /* it rules out the KHR extension, which we use */
        "VK_NV_command_buffer_inheritance",          /* the next buffer would inherit a twin, and no slot for it */
        "VK_NV_per_stage_descriptor_set",            /* commands may bring layouts that were never widened */
        "VK_NV_push_constant_bank",                  /* a kernel may look for its slot's address in another bank */
    };
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        for (size_t rival = 0; rival < COUNT_OF(rivals); rival++)
            if (strcmp(info->ppEnabledExtensionNames[i], rivals[rival]) == 0)
                return false;
    const uint32_t scope = device->features & FEATURE_MEMORY_MODEL ? FEATURE_DEVICE_SCOPE : 0;
    return offers_all(device, offered, FEATURE_ADDRESSES | scope) && !device->is_group;
}

/* Some features stand on others. */
static void settle_features(struct device *device) {
    const uint32_t on = device->features;
    if (!(on & FEATURE_ADDRESSES) || ((on & FEATURE_MEMORY_MODEL) && !(on & FEATURE_DEVICE_SCOPE)))
        device->features &= ~FEATURE_INSIDE;
    else if (run_counts() && (device->has_subgroups || (on & FEATURE_SUBGROUP_BALLOT)))
        device->features |= FEATURE_COUNT;
}

bool features_request(struct device_request *request, struct device *device) {
    extension_array offered = {0};
    if (!extensions_read(device, &offered))
        return false;
    for (const struct wanted *row = wanted; row < wanted + COUNT_OF(wanted); row++)
        if ((row->feature & NOTED_FEATURES) && requested_switch(request, row) && *requested_switch(request, row))
            device->features |= row->feature;
    const bool offers_addresses =
        !(request->withheld & FEATURE_ADDRESSES) && offers_twins(device, &offered, &request->info);
    device->offers_inside =
        offers_addresses && !(request->withheld & FEATURE_INSIDE) && offers_all(device, &offered, FEATURE_INSIDE);
    const char *extensions[COUNT_OF(wanted)];
    size_t count = 0;
    uint32_t to_add = features_to_add(device, offers_addresses) & ~request->withheld;
    for (const struct wanted *row = wanted; row < wanted + COUNT_OF(wanted); row++) {
        if (!(row->feature & to_add) || !is_offered(device, &offered, row))
            continue;
        const bool is_on = switch_on(request, row);
        device->features = is_on ? device->features | row->feature : device->features & ~row->feature;
        if (!is_on || row->feature != FEATURE_ADDRESSES)
            to_add &= ~row->feature;
        if (is_on && !is_core(device, row))
            extensions[count++] = row->extension;
    }
    ARRAY_FREE(&offered);
    settle_features(device);
    VkDeviceCreateInfo *info = &request->info;
    const uint32_t own_count = info->enabledExtensionCount;
    request->extensions =
        chain_add_names(info->ppEnabledExtensionNames, &info->enabledExtensionCount, extensions, count);
    info->ppEnabledExtensionNames = request->extensions;
    device->hidden_commands = 0; /* an earlier request may have been refused */
    for (uint32_t added = own_count; request->extensions && added < info->enabledExtensionCount; added++)
        for (size_t i = 0; i < COUNT_OF(brought); i++)
            device->hidden_commands |= (uint32_t)(strcmp(request->extensions[added], brought[i].extension) == 0) << i;
    return request->extensions;
}

bool features_hide(const struct device *device, const char *command) {
    for (size_t i = 0; i < COUNT_OF(brought); i++)
        if ((device->hidden_commands >> i & 1) && strcmp(command, brought[i].name) == 0)
            return true;
    return false;
}

void features_release(struct device_request *request) {
    free(request->extensions);
    free(request->chain_copy);
}
