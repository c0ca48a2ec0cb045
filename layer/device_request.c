#include "device_request.h"

#include <string.h>

#include "instance.h"

#define CALIBRATION_KHR "VK_KHR_calibrated_timestamps"

struct offer {
    VkExtensionProperties *extensions;
    uint32_t count;
    uint32_t api_version; /* the lower of the program's and the device's */
};

static bool offers(const struct offer *offer, const char *name) {
    for (uint32_t i = 0; i < offer->count; i++)
        if (strcmp(offer->extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

static bool read_offer(const struct device *device, struct offer *offer) {
    const struct instance *instance = device->instance;
    const uint32_t device_version = device->properties.apiVersion;
    offer->api_version = instance->api_version < device_version ? instance->api_version : device_version;
    const PFN_vkEnumerateDeviceExtensionProperties list = instance->vk.EnumerateDeviceExtensionProperties;
    if (list(device->physical, NULL, &offer->count, NULL) != VK_SUCCESS)
        offer->count = 0;
    offer->extensions = calloc(offer->count + 1, sizeof *offer->extensions);
    if (offer->extensions && list(device->physical, NULL, &offer->count, offer->extensions) < VK_SUCCESS)
        offer->count = 0;
    return offer->extensions;
}

static bool read_families(struct device *device) {
    const instance_table *vk = &device->instance->vk;
    vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count, NULL);
    VkQueueFamilyProperties *properties = calloc(device->family_count, sizeof *properties);
    device->families = properties ? calloc(device->family_count, sizeof *device->families) : NULL;
    if (device->families) {
        vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count, properties);
        for (uint32_t i = 0; i < device->family_count; i++)
            device->families[i] = (struct family){
                .index = i, .flags = properties[i].queueFlags, .valid_bits = properties[i].timestampValidBits};
    }
    free(properties);
    return device->families;
}

static void read_identity(struct device *device, const struct offer *offer) {
    const VkPhysicalDeviceProperties *properties = &device->properties;
    VkPhysicalDeviceSubgroupProperties subgroup = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    memcpy(id.deviceUUID, properties->pipelineCacheUUID, VK_UUID_SIZE); /* for a driver that fills in nothing */
    device->driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
    if (offer->api_version >= VK_API_VERSION_1_1)
        id.pNext = &subgroup;
    if (offer->api_version >= VK_API_VERSION_1_2)
        subgroup.pNext = &device->driver;
    if (device->instance->vk.GetPhysicalDeviceProperties2)
        device->instance->vk.GetPhysicalDeviceProperties2(
            device->physical,
            &(VkPhysicalDeviceProperties2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &id});
    device->record = (struct capture_device){
        .name = properties->deviceName,
        .driver = device->driver.driverInfo,
        .vendor_id = properties->vendorID,
        .driver_version = properties->driverVersion,
        .api_version = properties->apiVersion,
        .is_cpu = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
        .subgroup_size = subgroup.subgroupSize,
        .tick_ns = properties->limits.timestampPeriod,
    };
    memcpy(device->record.uuid, id.deviceUUID, VK_UUID_SIZE);
}

/* Vulkan 1.2 requires the feature, but asking a driver for one that it lacks would cost the program its device. */
static bool has_core_host_reset(const struct device *device, const struct offer *offer) {
    VkPhysicalDeviceHostQueryResetFeatures feature = {.sType =
                                                          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES};
    if (offer->api_version >= VK_API_VERSION_1_2)
        device->instance->vk.GetPhysicalDeviceFeatures2(
            device->physical,
            &(VkPhysicalDeviceFeatures2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &feature});
    return feature.hostQueryReset;
}

/* The feature may stand in only one of two structures, and the program may have chained either. */
static bool enable_host_reset(struct device_request *request) {
    const void **chain = &request->info.pNext;
    const VkPhysicalDeviceVulkan12Features *core =
        chain_find(*chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceHostQueryResetFeatures *single =
        chain_find(*chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    if ((core && core->hostQueryReset) || (single && single->hostQueryReset))
        return true;
    if (core || single) {
        void *copy = chain_edit(chain, core ? core->sType : single->sType, &request->copies);
        if (copy && core)
            ((VkPhysicalDeviceVulkan12Features *)copy)->hostQueryReset = VK_TRUE;
        else if (copy)
            ((VkPhysicalDeviceHostQueryResetFeatures *)copy)->hostQueryReset = VK_TRUE;
        return copy;
    }
    request->host_reset = (VkPhysicalDeviceHostQueryResetFeatures){
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, (void *)*chain, VK_TRUE};
    *chain = &request->host_reset;
    return true;
}

static void read_program_choices(struct device *device, const void *chain) {
    const VkDeviceGroupDeviceCreateInfo *group = chain_find(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    const VkPhysicalDeviceVulkan13Features *core =
        chain_find(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    const VkPhysicalDeviceSynchronization2Features *single =
        chain_find(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES);
    device->is_group = group && group->physicalDeviceCount > 1;
    device->has_synchronization2 = (core && core->synchronization2) || (single && single->synchronization2);
}

bool device_request_prepare(struct device_request *request, struct device *device) {
    const instance_table *vk = &device->instance->vk;
    vk->GetPhysicalDeviceProperties(device->physical, &device->properties);
    vk->GetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
    struct offer offer = {0};
    if (!read_families(device) || !read_offer(device, &offer))
        return false;
    read_identity(device, &offer);
    read_program_choices(device, request->info.pNext);

    const char *wanted[2];
    size_t count = 0;
    /* Lavapipe's vkGetQueryPoolResults waits for the whole device, which would hang a program whose work waits for
     * the host. Copying results out costs a CPU device nothing. */
    const bool core_reset = has_core_host_reset(device, &offer);
    device->reads_on_host = !device->record.is_cpu &&
                            (core_reset || offers(&offer, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME)) &&
                            enable_host_reset(request);
    if (device->reads_on_host && !core_reset)
        wanted[count++] = VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME;
    if (offers(&offer, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)) {
        if (gpu_clock_find_domains(device, "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT"))
            wanted[count++] = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    } else if (offers(&offer, CALIBRATION_KHR)) {
        if (gpu_clock_find_domains(device, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR"))
            wanted[count++] = CALIBRATION_KHR;
    }
    free(offer.extensions);

    VkDeviceCreateInfo *info = &request->info;
    request->extensions = chain_add_names(info->ppEnabledExtensionNames, &info->enabledExtensionCount, wanted, count);
    info->ppEnabledExtensionNames = request->extensions;
    return request->extensions;
}
