/* What a GPU offers for the roofs' benchmarks, as the request for a device that has it all switched on. */
#ifndef VKLAP_LAYER_ROOFS_OFFER_H
#define VKLAP_LAYER_ROOFS_OFFER_H

#include "core/device.h"
#include "core/matrix_api.h"

enum offered {
    OFFERED_FP16 = 1 << 0,
    OFFERED_FP64 = 1 << 1,
    OFFERED_INT8 = 1 << 2,
    OFFERED_MATRICES = 1 << 3,
    OFFERED_WORKGROUP_MATRICES = 1 << 4,
    OFFERED_TENSORS = 1 << 5,
};

enum {
    OFFER_EXTENSIONS = 5
};

struct offer {
    uint32_t offered; /* enum offered */
    uint32_t family;
    VkDeviceCreateInfo info; /* points at the members below */
    VkDeviceQueueCreateInfo queue;
    const char *extensions[OFFER_EXTENSIONS];
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceShaderFloat16Int8Features small_types;
    VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
    VkPhysicalDeviceSubgroupSizeControlFeatures subgroups;
    struct matrix_features matrices;
    struct matrix2_features matrices2;
};

/* `device` needs only its facts. False if no queue can both compute and write stamps. */
bool offer_read(const struct device *device, struct offer *offer);

#endif
