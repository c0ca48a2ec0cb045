/* The layer's face to the loader: negotiation, and the two GetProcAddr functions. */
#include <stddef.h>
#include <string.h>

#include "base/array.h"
#include "collect/process.h"
#include "collect/sink.h"
#include "loader/features.h"
#include "loader/tables.h"
#include "settings/run_folder.h"

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_unknown_command(const char *name) {
    static const char *const quiet[] = {QUIET_COMMANDS};
    for (size_t i = 0; i < COUNT_OF(quiet); i++)
        if (starts_with(name, quiet[i]))
            return false;
    return starts_with(name, "vkCmd");
}

static PFN_vkVoidFunction get_device_proc(VkDevice handle, const char *name);

/* The hooks that stay even when the layer is disabled, since they keep the chain together. */
static PFN_vkVoidFunction find_chain_hook(const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc;
    return strcmp(name, "vkDestroyDevice") == 0 ? (PFN_vkVoidFunction)hook_DestroyDevice : NULL;
}

static PFN_vkVoidFunction get_device_proc(VkDevice handle, const char *name) {
    PFN_vkVoidFunction hook = find_chain_hook(name);
    if (hook)
        return hook;
    const struct device *device = device_find(handle);
    const PFN_vkVoidFunction next = features_hide(device, name) ? NULL : device->vk.GetDeviceProcAddr(handle, name);
    if (!next || device->instance->disabled)
        return next;
    hook = tables_find_hook(name);
    if (!hook && is_unknown_command(name))
        sink_note(CAPTURE_NOTE_UNKNOWN_COMMAND, name);
    return hook ? hook : next;
}

PFN_vkVoidFunction vklap_GetInstanceProcAddr(VkInstance handle, const char *name) {
    static const struct {
        const char *name;
        PFN_vkVoidFunction hook;
    } always[] = {
        {"vkGetInstanceProcAddr", (PFN_vkVoidFunction)vklap_GetInstanceProcAddr},
        {"vkCreateInstance", (PFN_vkVoidFunction)hook_CreateInstance},
        {"vkDestroyInstance", (PFN_vkVoidFunction)hook_DestroyInstance},
        {"vkCreateDevice", (PFN_vkVoidFunction)hook_CreateDevice},
        {RUN_FOLDER_QUERY, (PFN_vkVoidFunction)process_folder},
    };
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (strcmp(name, always[i].name) == 0)
            return always[i].hook;
    PFN_vkVoidFunction hook = find_chain_hook(name);
    const struct instance *instance = handle ? instance_find(handle) : NULL;
    if (hook || !instance)
        return hook;
    const PFN_vkVoidFunction next = instance->next(handle, name);
    hook = next && !instance->disabled ? tables_find_hook(name) : NULL;
    return hook ? hook : next;
}

EXPORT VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = vklap_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
