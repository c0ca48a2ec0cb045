#include "loader/tables.h"

#include "base/array.h"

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

void tables_load_instance(struct instance *instance) {
#define X(name, suffix) instance->vk.name = (PFN_vk##name)next_instance_proc(instance, NAMES(name, suffix));
    INSTANCE_CALLS(X)
#undef X
#define X(name) instance->debug_utils.name = (PFN_vk##name)instance->next(instance->handle, "vk" #name);
    DEBUG_UTILS_HOOKS(X)
#undef X
    static const char *const lists[] = {"vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
                                        "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        instance->list_time_domains[i] =
            (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)instance->next(instance->handle, lists[i]);
}

/* An alias comes first: it exists only if its extension is on, while drivers hand out core names too freely. */
static PFN_vkVoidFunction next_device_proc(const struct device *device, PFN_vkGetDeviceProcAddr next,
                                           const struct proc *proc) {
    PFN_vkVoidFunction found = *proc->alias ? next(device->handle, proc->alias) : NULL;
    return found ? found : next(device->handle, proc->name);
}

void tables_load_device(struct device *device, PFN_vkGetDeviceProcAddr next) {
    for (size_t i = 0; i < COUNT_OF(device_procs); i++) {
        PFN_vkVoidFunction *slot = (PFN_vkVoidFunction *)((char *)device + device_procs[i].slot);
        if (!*slot)
            *slot = next_device_proc(device, next, &device_procs[i]);
    }
#define X(name) device->vk.name = device->vk.name ? device->vk.name : device->instance->debug_utils.name;
    DEBUG_UTILS_HOOKS(X)
#undef X
    device->vk.GetDeviceProcAddr = next;
}

PFN_vkVoidFunction tables_find_hook(const char *name) {
    for (const struct proc *proc = device_procs; proc < device_procs + COUNT_OF(device_procs); proc++)
        if (strcmp(name, proc->name) == 0 || strcmp(name, proc->alias) == 0)
            return proc->plain_hook ? *proc->plain_hook : proc->hook;
    return NULL;
}
