/* The layer's state for one VkInstance. */
#ifndef VKLAP_LAYER_CORE_INSTANCE_H
#define VKLAP_LAYER_CORE_INSTANCE_H

#include "core/commands.h"
#include "core/handle_map.h"
#include "core/matrix_api.h"

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr
        next; /* once the instance is made, only to pass on what others ask: see loader/tables.h */
    uint32_t api_version;
    uint64_t program_hash; /* of the names that a driver can know the program by */
    uint32_t kernel_flags; /* those of enum capture_kernel_flag that all its kernels have */
    bool disabled;         /* the layer only passes calls on */
    instance_table vk;
    /* The EXT and the KHR command. Each may be called only for a device that offers its extension. */
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_time_domains[2];
    /* For the roofs, and NULL unless they are wanted. */
    PFN_vkLayerCreateDevice create_own_device;
    PFN_vkLayerDestroyDevice destroy_own_device;
    VkResult (*list_matrices)(VkPhysicalDevice, uint32_t *, struct matrix_kind *);
    VkResult (*list_flexible_matrices)(VkPhysicalDevice, uint32_t *, struct flexible_matrix_kind *);
    struct {
#define X(name) PFN_vk##name name;
        DEBUG_UTILS_HOOKS(X)
#undef X
    } debug_utils;
};

extern struct handle_map instance_map;

/* From a VkInstance or VkPhysicalDevice. */
static inline struct instance *instance_find(const void *dispatchable) {
    return handle_map_get(&instance_map, dispatch_key(dispatchable));
}

#endif
