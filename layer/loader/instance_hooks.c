/* Makes and destroys an instance. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/hash.h"
#include "collect/process.h"
#include "core/chain.h"
#include "loader/roof_device.h"
#include "loader/tables.h"
#include "settings/settings.h"

static VkLayerInstanceCreateInfo *find_link(const VkInstanceCreateInfo *info, VkLayerFunction function) {
    VkLayerInstanceCreateInfo *link = (VkLayerInstanceCreateInfo *)info;
    do
        link = (VkLayerInstanceCreateInfo *)chain_find(link->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link && link->function != function);
    return link;
}

/* Vulkan 1.0 needs these for the device's UUID and for the device extensions that we enable. The loader offers each
 * driver only the names that it knows. */
static VkResult create_below(const struct instance *instance, VkInstanceCreateInfo info,
                             const VkAllocationCallbacks *allocator, VkInstance *handle) {
    static const char *const wanted[] = {VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME,
                                         VK_KHR_EXTERNAL_MEMORY_CAPABILITIES_EXTENSION_NAME,
                                         VK_KHR_DEVICE_GROUP_CREATION_EXTENSION_NAME};
    const size_t count = !instance->disabled && instance->api_version < VK_API_VERSION_1_1 ? COUNT_OF(wanted) : 0;
    const char **names = chain_add_names(info.ppEnabledExtensionNames, &info.enabledExtensionCount, wanted, count);
    if (!names)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    info.ppEnabledExtensionNames = names;
    const VkResult result = ((PFN_vkCreateInstance)instance->next(NULL, "vkCreateInstance"))(&info, allocator, handle);
    free(names);
    return result;
}

static uint64_t hash_program(const VkApplicationInfo *application) {
    const char *const names[] = {program_invocation_short_name, application ? application->pApplicationName : NULL,
                                 application ? application->pEngineName : NULL};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hash = XXH3_64bits_withSeed(names[i], names[i] ? strlen(names[i]) : 0, hash);
    return hash;
}

/* wgpu enables the extension for labels only under its debug flag. */
static bool wgpu_hides_labels(const VkInstanceCreateInfo *info) {
    const char *engine = info->pApplicationInfo ? info->pApplicationInfo->pEngineName : NULL;
    bool hides = engine && strcmp(engine, "wgpu-hal") == 0;
    for (uint32_t i = 0; hides && i < info->enabledExtensionCount; i++)
        hides = strcmp(info->ppEnabledExtensionNames[i], VK_EXT_DEBUG_UTILS_EXTENSION_NAME) != 0;
    return hides;
}

VkResult hook_CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkInstance *handle) {
    VkLayerInstanceCreateInfo *link = find_link(info, VK_LAYER_LINK_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerInstanceLink below = *link->u.pLayerInfo;
    link->u.pLayerInfo = below.pNext;
    struct instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->disabled = settings_vklap_is_disabled(); /* the loader honours it on some routes only */
    instance->next = below.pfnNextGetInstanceProcAddr;
    instance->program_hash = hash_program(info->pApplicationInfo);
    instance->kernel_flags = wgpu_hides_labels(info) ? CAPTURE_KERNEL_WGPU_HIDES_LABELS : 0;
    instance->api_version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;

    VkResult result = create_below(instance, *info, allocator, handle);
    if (result == VK_SUCCESS) {
        instance->handle = *handle;
        tables_load_instance(instance);
        if (handle_map_put(&instance_map, dispatch_key(*handle), instance)) {
            instance->disabled = instance->disabled || !process_enter(info);
            if (!instance->disabled)
                roof_device_prepare(instance, find_link(info, VK_LOADER_LAYER_CREATE_DEVICE_CALLBACK),
                                    below.pfnNextGetPhysicalDeviceProcAddr);
            return VK_SUCCESS;
        }
        instance->vk.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    free(instance);
    return result;
}

void hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    struct instance *instance = handle_map_take(&instance_map, dispatch_key(handle));
    if (!instance->disabled)
        process_leave();
    instance->vk.DestroyInstance(handle, allocator);
    free(instance);
}
