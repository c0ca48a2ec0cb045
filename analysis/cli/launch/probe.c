#include "cli/launch/probe.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "cli/launch/layer_env.h"
#include "settings/run_folder.h"

/* The loader is opened here and never linked, so that reading a report needs no Vulkan. */
#define CALL(loader, name) ((PFN_##name)dlsym(loader, #name))

enum {
    MAX_DEVICES = 64,
    MAX_FAMILIES = 32,
};

static void note_path(void *library, char path[PATH_MAX]) {
    struct link_map *map;
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && !realpath(map->l_name, path))
        *path = '\0';
}

/* Makes a device with one queue of each compute family, so that the layer's self-check runs on each. */
static VkResult open_device(void *loader, VkPhysicalDevice physical) {
    static const float priority = 1;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    VkDeviceQueueCreateInfo queues[MAX_FAMILIES];
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pQueueCreateInfos = queues};
    uint32_t family_count = MAX_FAMILIES;
    CALL(loader, vkGetPhysicalDeviceQueueFamilyProperties)(physical, &family_count, families);
    for (uint32_t family = 0; family < family_count; family++)
        if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)
            queues[info.queueCreateInfoCount++] = (VkDeviceQueueCreateInfo){
                .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                .queueFamilyIndex = family,
                .queueCount = 1,
                .pQueuePriorities = &priority,
            };
    if (!info.queueCreateInfoCount)
        return VK_ERROR_FEATURE_NOT_PRESENT;
    VkDevice device;
    const VkResult result = CALL(loader, vkCreateDevice)(physical, &info, NULL, &device);
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < info.queueCreateInfoCount; i++)
        CALL(loader, vkGetDeviceQueue)(device, queues[i].queueFamilyIndex, 0, &(VkQueue){0});
    CALL(loader, vkDestroyDevice)(device, NULL);
    return VK_SUCCESS;
}

static void open_devices(void *loader, VkInstance instance, struct probe *probe) {
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (CALL(loader, vkEnumeratePhysicalDevices)(instance, &count, devices) < 0)
        return;
    probe->device_count = count;
    for (uint32_t i = 0; i < count; i++) {
        const VkResult result = open_device(loader, devices[i]);
        if (result == VK_SUCCESS)
            continue;
        VkPhysicalDeviceProperties properties;
        CALL(loader, vkGetPhysicalDeviceProperties)(devices[i], &properties);
        snprintf(probe->failed_device, sizeof probe->failed_device, "%s", properties.deviceName);
        probe->failed_result = result;
    }
}

static void try_vulkan(bool opens_devices, struct probe *probe) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!loader) {
        snprintf(probe->loader_error, sizeof probe->loader_error, "%s", dlerror());
        return;
    }
    note_path(loader, probe->loader_path);
    probe->loader_version = VK_API_VERSION_1_0;
    if (CALL(loader, vkEnumerateInstanceVersion))
        CALL(loader, vkEnumerateInstanceVersion)(&probe->loader_version);
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pApplicationName = "vklap doctor",
                                           .apiVersion = probe->loader_version};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkInstance instance;
    probe->instance_result = CALL(loader, vkCreateInstance)(&info, NULL, &instance);
    note_path(dlopen(RUN_FOLDER_LAYER_SONAME, RTLD_LAZY | RTLD_NOLOAD), probe->layer_path);
    if (probe->instance_result != VK_SUCCESS)
        return;
    if (opens_devices)
        open_devices(loader, instance, probe);
    CALL(loader, vkDestroyInstance)(instance, NULL);
}

static void run_child(bool opens_devices, const char *folder, struct probe *probe) {
    alarm(PROBE_TIMEOUT_S);
    /* The layer would repeat what the caller says about the settings. */
    if (!getenv("VK_LOADER_DEBUG") && !freopen("/dev/null", "w", stderr))
        return;
    unsetenv("VKLAP_DISABLE");
    /* The user's settings could skip the self-check. Their mode stays, since inside mode adds a check of its own. */
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SETTING_MODE)
            layer_env_set(id, settings_table[id].default_value);
    layer_env_set(SETTING_OUTPUT_DIR, folder);
    try_vulkan(opens_devices, probe);
}

bool probe_run(bool opens_devices, const char *folder, struct probe *probe) {
    struct probe *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return false;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        run_child(opens_devices, folder, shared);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child > 0)
        waitpid(child, &status, 0);
    *probe = *shared;
    probe->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    munmap(shared, sizeof *shared);
    return child > 0;
}
