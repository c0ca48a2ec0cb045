#include "cli/launch/probe.h"

#include <dlfcn.h>
#include <ftw.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/folder.h"
#include "cli/launch/layer_env.h"
#include "settings/run_folder.h"

static void note_path(void *library, char path[PATH_MAX]) {
    struct link_map *map;
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && !realpath(map->l_name, path))
        *path = '\0';
}

/* Makes a device with one queue of each compute family, so that the layer's self-check runs on each. */
static VkResult open_device(void *loader, VkPhysicalDevice physical) {
    static const float priority = 1;
    VkQueueFamilyProperties families[PROBE_MAX_FAMILIES];
    VkDeviceQueueCreateInfo queues[PROBE_MAX_FAMILIES];
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pQueueCreateInfos = queues};
    uint32_t family_count = PROBE_MAX_FAMILIES;
    PROBE_CALL(loader, vkGetPhysicalDeviceQueueFamilyProperties)(physical, &family_count, families);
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
    const VkResult result = PROBE_CALL(loader, vkCreateDevice)(physical, &info, NULL, &device);
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < info.queueCreateInfoCount; i++)
        PROBE_CALL(loader, vkGetDeviceQueue)(device, queues[i].queueFamilyIndex, 0, &(VkQueue){0});
    PROBE_CALL(loader, vkDestroyDevice)(device, NULL);
    return VK_SUCCESS;
}

static void open_devices(void *loader, VkInstance instance, struct probe *probe) {
    VkPhysicalDevice devices[PROBE_MAX_DEVICES];
    uint32_t count = PROBE_MAX_DEVICES;
    if (PROBE_CALL(loader, vkEnumeratePhysicalDevices)(instance, &count, devices) < 0)
        return;
    probe->device_count = count;
    for (uint32_t i = 0; i < count; i++) {
        const VkResult result = open_device(loader, devices[i]);
        if (result == VK_SUCCESS)
            continue;
        VkPhysicalDeviceProperties properties;
        PROBE_CALL(loader, vkGetPhysicalDeviceProperties)(devices[i], &properties);
        snprintf(probe->failed_device, sizeof probe->failed_device, "%s", properties.deviceName);
        probe->failed_result = result;
    }
}

VkResult probe_make_instance(void *loader, uint32_t *loader_version, VkInstance *instance) {
    *loader_version = VK_API_VERSION_1_0;
    if (PROBE_CALL(loader, vkEnumerateInstanceVersion))
        PROBE_CALL(loader, vkEnumerateInstanceVersion)(loader_version);
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "vklap doctor", .apiVersion = *loader_version};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    return PROBE_CALL(loader, vkCreateInstance)(&info, NULL, instance);
}

static void try_vulkan(bool opens_devices, struct probe *probe) {
    void *loader = dlopen(PROBE_LOADER, RTLD_NOW);
    if (!loader) {
        snprintf(probe->loader_error, sizeof probe->loader_error, "%s", dlerror());
        return;
    }
    note_path(loader, probe->loader_path);
    VkInstance instance;
    probe->instance_result = probe_make_instance(loader, &probe->loader_version, &instance);
    note_path(dlopen(RUN_FOLDER_LAYER_SONAME, RTLD_LAZY | RTLD_NOLOAD), probe->layer_path);
    if (probe->instance_result != VK_SUCCESS)
        return;
    if (opens_devices)
        open_devices(loader, instance, probe);
    PROBE_CALL(loader, vkDestroyInstance)(instance, NULL);
}

/* The mode stays, since inside mode adds a check of its own. An empty variable would not override the user's file, so
 * an empty list is given as a comma. */
void probe_reset_settings(const char *folder) {
    unsetenv("VKLAP_DISABLE");
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (id != SETTING_MODE)
            layer_env_set(id, *settings_table[id].default_value ? settings_table[id].default_value : ",");
    layer_env_set(SETTING_OUTPUT_DIR, folder);
}

static void run_child(bool opens_devices, const char *folder, struct probe *probe) {
    alarm(PROBE_TIMEOUT_S);
    /* The layer would repeat what the caller says about the settings. */
    if (!getenv("VK_LOADER_DEBUG") && !freopen("/dev/null", "w", stderr))
        return;
    probe_reset_settings(folder);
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

bool probe_make_scratch(char folder[PATH_MAX]) {
    const char *temporary = getenv("TMPDIR");
    return folder_join(temporary && *temporary ? temporary : "/tmp", "vklap-XXXXXX", folder) && mkdtemp(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    if (place->level)
        remove(path);
    return 0;
}

void probe_empty_scratch(const char *folder) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *probe_check_words(const struct capture_check *check) {
    static const char *const verdicts[] = {
        [CAPTURE_VERDICT_NOT_RUN] = "the self-check did not run, so end stamps are used",
        [CAPTURE_VERDICT_INCONCLUSIVE] = "the self-check was inconclusive, so end stamps are used; try an idle GPU",
        [CAPTURE_VERDICT_REFUSED] = "the self-check refused launch stamps, so end stamps are used",
        [CAPTURE_VERDICT_PROVED] = "the self-check proved launch stamps",
        [CAPTURE_VERDICT_UNSAFE] = "the self-check's kernels computed wrongly between launch stamps, so none are used",
    };
    static const char *const end_stamps[CAPTURE_END_STAMPS_COUNT] = {
        [CAPTURE_END_STAMPS_LATE] = "stamps land late after a barrier, so end stamps are used before it",
        [CAPTURE_END_STAMPS_WRONG] = "stamps between kernels give wrong times, so only whole command buffers are timed",
        [CAPTURE_END_STAMPS_UNSAFE] = "stamps between kernels change results, so only whole command buffers are timed",
    };
    return end_stamps[check->end_stamps] ? end_stamps[check->end_stamps] : verdicts[check->verdict];
}
