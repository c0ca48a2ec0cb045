#include "loader/facts.h"

#include <stdlib.h>
#include <string.h>

#include "core/chain.h"
#include "core/instance.h"
#include "loader/size.h"

static bool read_families(struct device *device) {
    const instance_table *vk = &device->instance->vk;
    uint32_t count = 0;
    vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, NULL);
    VkQueueFamilyProperties *properties = calloc(count, sizeof *properties);
    device->families = properties ? calloc(count + 1, sizeof *device->families) : NULL;
    if (device->families) {
        vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, properties);
        for (uint32_t i = 0; i < count; i++)
            device->families[i] = (struct family){
                .index = i, .flags = properties[i].queueFlags, .valid_bits = properties[i].timestampValidBits};
        device->families[count].index = device->family_count = count;
    }
    free(properties);
    return device->families;
}

static void read_identity(struct device *device, const extension_array *offered) {
    const VkPhysicalDeviceProperties *properties = &device->properties;
    VkPhysicalDeviceSubgroupProperties subgroup = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    memcpy(id.deviceUUID, properties->pipelineCacheUUID, VK_UUID_SIZE); /* for a driver that fills in nothing */
    device->driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
    if (device->api_version >= VK_API_VERSION_1_2 || extensions_have(offered, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))
        id.pNext = subgroup.pNext = &device->driver;
    if (device->api_version >= VK_API_VERSION_1_1)
        id.pNext = &subgroup;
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
    const VkSubgroupFeatureFlags needed =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
    device->has_subgroups =
        (subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) && (subgroup.supportedOperations & needed) == needed;
    memcpy(device->record.uuid, id.deviceUUID, VK_UUID_SIZE);
}

bool facts_read(struct device *device, const VkDeviceCreateInfo *info) {
    const struct instance *instance = device->instance;
    instance->vk.GetPhysicalDeviceProperties(device->physical, &device->properties);
    instance->vk.GetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
    const uint32_t device_version = device->properties.apiVersion;
    const uint32_t program_version = instance->api_version ? instance->api_version : VK_API_VERSION_1_0;
    device->api_version = program_version < device_version ? program_version : device_version;
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    device->is_group = group && group->physicalDeviceCount > 1;
    extension_array offered = {0};
    if (!extensions_read(device, &offered))
        return false;
    read_identity(device, &offered);
    size_read(device, &offered);
    ARRAY_FREE(&offered);
    return read_families(device);
}
