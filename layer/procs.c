/* The layer's face to the loader: negotiation, the two GetProcAddr functions, and the tables behind them. */
#include "procs.h"

#include <stddef.h>
#include <string.h>

#include "base/array.h"
#include "device.h"
#include "instance.h"
#include "run.h"
#include "settings/run_folder.h"

struct proc {
    const char *name, *alias; /* "" or the name itself for no alias */
    size_t slot;              /* offset of the next layer's function in struct device */
    PFN_vkVoidFunction hook;
    const PFN_vkVoidFunction *plain_hook;
};

static const struct proc device_procs[] = {
#define NAMES(name, suffix) "vk" #name, "vk" #name #suffix
#define CALL(name, suffix) {NAMES(name, suffix), offsetof(struct device, vk.name), NULL, NULL},
#define HOOK(name, suffix)                                                                                             \
    {NAMES(name, suffix), offsetof(struct device, vk.name), (PFN_vkVoidFunction)hook_##name, NULL},
#define PROMOTED(name, core) {"vk" #core, "", offsetof(struct device, vk.name), (PFN_vkVoidFunction)hook_##name, NULL},
#define NEWER(name, alias, ...)                                                                                        \
    {"vk" #name, alias, offsetof(struct device, newer.name), (PFN_vkVoidFunction)hook_##name, NULL},
#define PLAIN(name, suffix, ...)                                                                                       \
    {NAMES(name, suffix), offsetof(struct device, newer.plain[PLAIN_##name]), NULL, &plain_action_hooks[PLAIN_##name]},
    {"vkGetCalibratedTimestampsKHR", "vkGetCalibratedTimestampsEXT",
     offsetof(struct device, newer.GetCalibratedTimestamps), NULL, NULL},
    DEVICE_CALLS(CALL) DEVICE_HOOKS(HOOK) PROMOTED_HOOKS(PROMOTED) NEWER_HOOKS(NEWER) PLAIN_ACTIONS(PLAIN)};

static PFN_vkVoidFunction next_instance_proc(const struct instance *instance, const char *name, const char *alias) {
    return instance->next(instance->handle, instance->api_version < VK_API_VERSION_1_1 ? alias : name);
}

void procs_load_instance(struct instance *instance) {
#define X(name, suffix) instance->vk.name = (PFN_vk##name)next_instance_proc(instance, NAMES(name, suffix));
    INSTANCE_CALLS(X)
#undef X
}

/* An alias comes first: it exists only if its extension is on, while drivers hand out core names too freely. */
static PFN_vkVoidFunction next_device_proc(const struct device *device, PFN_vkGetDeviceProcAddr next,
                                           const struct proc *proc) {
    PFN_vkVoidFunction found = *proc->alias ? next(device->handle, proc->alias) : NULL;
    if (!found)
        found = next(device->handle, proc->name);
    if (!found && strstr(proc->name, "DebugUtils")) /* device commands of an instance extension */
        found = device->instance->next(device->instance->handle, proc->name);
    return found;
}

void procs_load_device(struct device *device, PFN_vkGetDeviceProcAddr next) {
    for (size_t i = 0; i < COUNT_OF(device_procs); i++) {
        PFN_vkVoidFunction *slot = (PFN_vkVoidFunction *)((char *)device + device_procs[i].slot);
        if (!*slot)
            *slot = next_device_proc(device, next, &device_procs[i]);
    }
    device->vk.GetDeviceProcAddr = next;
}

static PFN_vkVoidFunction find_device_hook(const char *name) {
    for (const struct proc *proc = device_procs; proc < device_procs + COUNT_OF(device_procs); proc++)
        if (strcmp(name, proc->name) == 0 || strcmp(name, proc->alias) == 0)
            return proc->plain_hook ? *proc->plain_hook : proc->hook;
    return NULL;
}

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
    const PFN_vkVoidFunction next = device->vk.GetDeviceProcAddr(handle, name);
    if (!next || device->instance->disabled)
        return next;
    hook = find_device_hook(name);
    if (!hook && is_unknown_command(name))
        run_note(CAPTURE_NOTE_UNKNOWN_COMMAND, name);
    return hook ? hook : next;
}

EXPORT PFN_vkVoidFunction vklap_GetInstanceProcAddr(VkInstance handle, const char *name);

PFN_vkVoidFunction vklap_GetInstanceProcAddr(VkInstance handle, const char *name) {
    static const struct {
        const char *name;
        PFN_vkVoidFunction hook;
    } always[] = {
        {"vkGetInstanceProcAddr", (PFN_vkVoidFunction)vklap_GetInstanceProcAddr},
        {"vkCreateInstance", (PFN_vkVoidFunction)hook_CreateInstance},
        {"vkDestroyInstance", (PFN_vkVoidFunction)hook_DestroyInstance},
        {"vkCreateDevice", (PFN_vkVoidFunction)hook_CreateDevice},
        {RUN_FOLDER_QUERY, (PFN_vkVoidFunction)run_folder},
    };
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (strcmp(name, always[i].name) == 0)
            return always[i].hook;
    PFN_vkVoidFunction hook = find_chain_hook(name);
    const struct instance *instance = handle ? instance_find(handle) : NULL;
    if (hook || !instance)
        return hook;
    const PFN_vkVoidFunction next = instance->next(handle, name);
    hook = next && !instance->disabled ? find_device_hook(name) : NULL;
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
