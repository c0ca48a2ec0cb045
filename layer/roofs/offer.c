#include "roofs/offer.h"

#include <string.h>

#include "core/extensions.h"
#include "core/instance.h"

static bool find_family(const struct device *device, uint32_t *family) {
    uint32_t count = 0;
    device->instance->vk.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, NULL);
    for (*family = 0; *family < count; ++*family)
        if ((device->families[*family].flags & VK_QUEUE_COMPUTE_BIT) && device->families[*family].valid_bits)
            return true;
    return false;
}

/* Chains the features of each extension up to the first that is missing: those after it build on it. */
static void chain_extensions(const struct device *device, struct offer *offer) {
    const struct {
        const char *name;
        void *features;
        VkStructureType type;
    } rows[OFFER_EXTENSIONS] = {
        {VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, &offer->small_types,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES},
        {VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME, &offer->memory_model,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES},
        {VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, &offer->subgroups,
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES},
        {"VK_KHR_cooperative_matrix", &offer->matrices, STRUCTURE_MATRIX_FEATURES},
        {"VK_NV_cooperative_matrix2", &offer->matrices2, STRUCTURE_MATRIX2_FEATURES},
    };
    const size_t usable = device->api_version >= VK_API_VERSION_1_1 ? OFFER_EXTENSIONS : 1;
    extension_array offered = {0};
    extensions_read(device, &offered);
    for (size_t i = 0; i < usable && extensions_have(&offered, rows[i].name); i++) {
        memcpy(rows[i].features, &(VkBaseOutStructure){rows[i].type, offer->core.pNext}, sizeof(VkBaseOutStructure));
        offer->core.pNext = rows[i].features;
        offer->extensions[offer->info.enabledExtensionCount++] = rows[i].name;
    }
    ARRAY_FREE(&offered);
}

bool offer_read(const struct device *device, struct offer *offer) {
    static const float priority = 1;
    *offer = (struct offer){
        .info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                 .pNext = &offer->core,
                 .queueCreateInfoCount = 1,
                 .pQueueCreateInfos = &offer->queue,
                 .ppEnabledExtensionNames = offer->extensions},
        .core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
    };
    if (!device->instance->vk.GetPhysicalDeviceFeatures2 || !find_family(device, &offer->family))
        return false;
    offer->queue =
        (VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, offer->family, 1, &priority};
    chain_extensions(device, offer);
    device->instance->vk.GetPhysicalDeviceFeatures2(device->physical, &offer->core);
    /* Robust access, above all, would slow the benchmarks. */
    offer->core.features = (VkPhysicalDeviceFeatures){.shaderFloat64 = offer->core.features.shaderFloat64};
    offer->matrices.robust_access = VK_FALSE;
    const bool has_matrices =
        offer->matrices.matrices && offer->memory_model.vulkanMemoryModel && offer->subgroups.computeFullSubgroups;
    const bool has_workgroup_matrices =
        has_matrices && offer->matrices2.workgroup_scope && offer->matrices2.flexible_dimensions;
    offer->offered = (offer->small_types.shaderFloat16 ? OFFERED_FP16 : 0) |
                     (offer->core.features.shaderFloat64 ? OFFERED_FP64 : 0) |
                     (offer->small_types.shaderInt8 ? OFFERED_INT8 : 0) | (has_matrices ? OFFERED_MATRICES : 0) |
                     (has_workgroup_matrices ? OFFERED_WORKGROUP_MATRICES : 0) |
                     (offer->matrices2.tensors && device->api_version >= VK_API_VERSION_1_3 ? OFFERED_TENSORS : 0);
    return true;
}
