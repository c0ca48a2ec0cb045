#include "chain.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* The links that programs put in front of the two that we edit: hostQueryReset, and a batch's device masks. */
static size_t link_bytes(VkStructureType type) {
#define LINK(type, name)                                                                                               \
    { VK_STRUCTURE_TYPE_##type, sizeof(name) }
#define FEATURES(type, name) LINK(PHYSICAL_DEVICE_##type##_FEATURES, VkPhysicalDevice##name##Features)
    static const struct {
        VkStructureType type;
        size_t bytes;
    } known[] = {
        LINK(LOADER_DEVICE_CREATE_INFO, VkLayerDeviceCreateInfo),
        LINK(DEVICE_GROUP_DEVICE_CREATE_INFO, VkDeviceGroupDeviceCreateInfo),
        LINK(PHYSICAL_DEVICE_FEATURES_2, VkPhysicalDeviceFeatures2),
        FEATURES(VULKAN_1_1, Vulkan11),
        FEATURES(VULKAN_1_2, Vulkan12),
        FEATURES(VULKAN_1_3, Vulkan13),
        {STRUCTURE_VULKAN_1_4_FEATURES, sizeof(struct vulkan_1_4_features)},
        FEATURES(HOST_QUERY_RESET, HostQueryReset),
        FEATURES(16BIT_STORAGE, 16BitStorage),
        FEATURES(SYNCHRONIZATION_2, Synchronization2),
        FEATURES(DYNAMIC_RENDERING, DynamicRendering),
        FEATURES(MAINTENANCE_4, Maintenance4),
        FEATURES(SUBGROUP_SIZE_CONTROL, SubgroupSizeControl),
        LINK(DEVICE_GROUP_SUBMIT_INFO, VkDeviceGroupSubmitInfo),
        LINK(TIMELINE_SEMAPHORE_SUBMIT_INFO, VkTimelineSemaphoreSubmitInfo),
        LINK(PROTECTED_SUBMIT_INFO, VkProtectedSubmitInfo),
        LINK(PERFORMANCE_QUERY_SUBMIT_INFO_KHR, VkPerformanceQuerySubmitInfoKHR),
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].type == type)
            return known[i].bytes;
    return 0;
}

void *chain_edit(const void **chain, VkStructureType type, struct chain_copies *copies) {
    VkBaseInStructure *previous = NULL;
    size_t used = 0;
    for (const VkBaseInStructure *link = *chain; link; link = link->pNext) {
        const size_t bytes = link_bytes(link->sType);
        if (!bytes || bytes > sizeof copies->bytes - used)
            break;
        VkBaseInStructure *copy = memcpy(copies->bytes + used, link, bytes);
        used += (bytes + 7) & ~(size_t)7;
        if (previous)
            previous->pNext = copy;
        previous = copy;
        if (link->sType == type) {
            *chain = copies->bytes;
            return copy;
        }
    }
    return NULL;
}

const char **chain_add_names(const char *const *names, uint32_t *count, const char *const *extra, size_t extra_count) {
    const char **all = calloc(*count + extra_count + 1, sizeof *all);
    if (!all)
        return NULL;
    for (uint32_t i = 0; i < *count; i++)
        all[i] = names[i];
    for (size_t e = 0; e < extra_count; e++) {
        bool listed = false;
        for (uint32_t i = 0; i < *count; i++)
            listed |= strcmp(all[i], extra[e]) == 0;
        if (!listed)
            all[(*count)++] = extra[e];
    }
    return all;
}
