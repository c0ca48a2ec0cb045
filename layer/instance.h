#ifndef VKLAP_LAYER_INSTANCE_H
#define VKLAP_LAYER_INSTANCE_H

#include <stdbool.h>

#include "api.h"

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr next;
    uint32_t api_version;
    uint64_t program_hash; /* of the names that a driver can know the program by */
    bool disabled;         /* the layer only passes calls on */
    instance_table vk;
};

/* From a VkInstance or VkPhysicalDevice. */
struct instance *instance_find(const void *dispatchable);

#endif
