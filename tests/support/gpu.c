/* The instance, the device and its queues. */
#include "gpu_owned.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICES = 16,
    MAX_FAMILIES = 8,
    MAX_EXTENSIONS = 16,
};

void gpu_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(NULL);
    _Exit(EXIT_FAILURE);
}

void gpu_unsupported(const char *what) {
    fprintf(stderr, "%s: this Vulkan device lacks %s\n", program_invocation_short_name, what);
    fflush(NULL);
    _Exit(GPU_EXIT_UNSUPPORTED);
}

void gpu_check(VkResult result, const char *call) {
    if (result != VK_SUCCESS)
        gpu_fail("%s gave VkResult %d", call, result);
}

PFN_vkVoidFunction gpu_proc(const struct gpu *gpu, const char *name) {
    PFN_vkVoidFunction function = vkGetDeviceProcAddr(gpu->device, name);
    if (!function)
        gpu_unsupported(name);
    return function;
}

/* Loader 1.3.239 names an object by a search of all devices, with no lock, and crashes on one that is half made. */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;

void gpu_name(const struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name) {
    VkDebugUtilsObjectNameInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                          .objectType = type,
                                          .objectHandle = handle,
                                          .pObjectName = name};
    pthread_mutex_lock(&devices_lock);
    if (gpu->has_debug_utils)
        GPU_CHECK(GPU_PROC(gpu, vkSetDebugUtilsObjectNameEXT)(gpu->device, &info));
    pthread_mutex_unlock(&devices_lock);
}

static uint32_t names_count(const char *const *names) {
    uint32_t count = 0;
    while (names && names[count])
        count++;
    return count;
}

/* Asks the instance if `physical` is null. */
static bool has_extension(VkPhysicalDevice physical, const char *name) {
    uint32_t count = 1024;
    VkExtensionProperties *all = gpu_zeroed(count, sizeof *all);
    GPU_CHECK(physical ? vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all)
                       : vkEnumerateInstanceExtensionProperties(NULL, &count, all));
    bool found = false;
    for (uint32_t i = 0; i < count && !found; i++)
        found = strcmp(all[i].extensionName, name) == 0;
    free(all);
    return found;
}

static void instance_create(struct gpu *gpu, const struct gpu_options *options) {
    const char *extensions[MAX_EXTENSIONS];
    uint32_t count = names_count(options->instance_extensions);
    if (count >= MAX_EXTENSIONS)
        gpu_fail("too many instance extensions");
    for (uint32_t i = 0; i < count; i++)
        extensions[i] = options->instance_extensions[i];
    gpu->has_debug_utils = has_extension(VK_NULL_HANDLE, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    if (gpu->has_debug_utils)
        extensions[count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;

    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = options->application_name,
                                     .apiVersion = options->api_version};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pNext = options->instance_next,
                                 .pApplicationInfo = &application,
                                 .enabledLayerCount = names_count(options->layers),
                                 .ppEnabledLayerNames = options->layers,
                                 .enabledExtensionCount = count,
                                 .ppEnabledExtensionNames = extensions};
    VkResult result = vkCreateInstance(&info, NULL, &gpu->instance);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        gpu_unsupported("an instance extension");
    gpu_check(result, "vkCreateInstance");
    gpu->owns_instance = true;
}

static void physical_choose(struct gpu *gpu, uint32_t rank) {
    static const VkPhysicalDeviceType best_first[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER, VK_PHYSICAL_DEVICE_TYPE_CPU};
    VkPhysicalDevice all[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (vkEnumeratePhysicalDevices(gpu->instance, &count, all) < 0 || count == 0)
        gpu_fail("found no Vulkan device");
    for (size_t type = 0; type < sizeof best_first / sizeof *best_first; type++) {
        for (uint32_t i = 0; i < count; i++) {
            gpu->physical = all[i];
            vkGetPhysicalDeviceProperties(all[i], &gpu->properties);
            if (gpu->properties.deviceType == best_first[type] && rank-- == 0)
                return;
        }
    }
    gpu_unsupported("a second device beside it");
}

static uint32_t family_choose(const VkQueueFamilyProperties *families, uint32_t count, VkQueueFlags needed) {
    const char *wish = getenv(GPU_FAMILY_VARIABLE);
    bool compute_only = wish && strcmp(wish, "compute") == 0;
    bool numbered = wish && *wish && !compute_only;
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFlags flags = families[i].queueFlags;
        if ((flags & needed) == needed && !(compute_only && (flags & VK_QUEUE_GRAPHICS_BIT)) &&
            (!numbered || strtoul(wish, NULL, 10) == i))
            return i;
    }
    gpu_unsupported("such a queue family");
}

/* Fills in `gpu->queues` but for the handles, and gives the number of `infos`. */
static uint32_t queues_plan(struct gpu *gpu, const struct gpu_options *options, VkDeviceQueueCreateInfo *infos) {
    static const float priorities[GPU_MAX_QUEUES] = {0};
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t family_count = MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu->physical, &family_count, families);
    uint32_t first = family_choose(families, family_count, options->queue_flags | VK_QUEUE_COMPUTE_BIT);
    /* SwiftShader gives one queue for all of its families, which validation holds against the program. */
    const bool has_others = gpu->properties.vendorID != GPU_VENDOR_SWIFTSHADER;
    uint32_t info_count = options->every_family && has_others ? family_count : 1;
    for (uint32_t i = 0; i < info_count; i++) {
        uint32_t family = (first + i) % family_count;
        uint32_t count = i == 0 && options->queue_count ? options->queue_count : 1;
        if (count > families[family].queueCount || gpu->queue_count + count > GPU_MAX_QUEUES)
            gpu_unsupported("that many queues");
        infos[i] = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                             .flags = i == 0 ? options->queue_create_flags : 0,
                                             .queueFamilyIndex = family,
                                             .queueCount = count,
                                             .pQueuePriorities = priorities};
        while (count--)
            gpu->queues[gpu->queue_count++] = (struct gpu_queue){.family = family, .properties = families[family]};
    }
    return info_count;
}

static void queues_fetch(struct gpu *gpu, const VkDeviceCreateInfo *device) {
    struct gpu_queue *queue = gpu->queues;
    for (uint32_t i = 0; i < device->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *made = &device->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < made->queueCount; index++, queue++) {
            VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
                                       .flags = made->flags,
                                       .queueFamilyIndex = queue->family,
                                       .queueIndex = index};
            if (made->flags)
                vkGetDeviceQueue2(gpu->device, &info, &queue->handle);
            else
                vkGetDeviceQueue(gpu->device, queue->family, index, &queue->handle);
            queue->pool = gpu_pool(gpu, queue->family, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
        }
    }
}

static void device_create(struct gpu *gpu, const struct gpu_options *options) {
    if (gpu->properties.apiVersion < options->api_version)
        gpu_unsupported("that version of Vulkan");
    for (const char *const *name = options->extensions; name && *name; name++)
        if (!has_extension(gpu->physical, *name))
            gpu_unsupported(*name);

    VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
        .pNext = (void *)options->device_next,
        .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceSynchronization2Features synchronization2 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES,
        .pNext = &timelines,
        .synchronization2 = VK_TRUE};
    VkDeviceQueueCreateInfo queues[MAX_FAMILIES];
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = options->device_next,
                               .queueCreateInfoCount = queues_plan(gpu, options, queues),
                               .pQueueCreateInfos = queues,
                               .enabledExtensionCount = names_count(options->extensions),
                               .ppEnabledExtensionNames = options->extensions};
    if (!options->own_features && options->api_version >= VK_API_VERSION_1_2)
        info.pNext = options->api_version >= VK_API_VERSION_1_3 ? (void *)&synchronization2 : (void *)&timelines;
    pthread_mutex_lock(&devices_lock);
    VkResult result = vkCreateDevice(gpu->physical, &info, NULL, &gpu->device);
    pthread_mutex_unlock(&devices_lock);
    if (result == VK_ERROR_FEATURE_NOT_PRESENT)
        gpu_unsupported("a feature");
    gpu_check(result, "vkCreateDevice");
    queues_fetch(gpu, &info);
}

struct gpu *gpu_open(const struct gpu_options *options) {
    struct gpu_options chosen = options ? *options : (struct gpu_options){0};
    if (!chosen.api_version)
        chosen.api_version = VK_API_VERSION_1_2;
    struct gpu *gpu = gpu_zeroed(1, sizeof *gpu);
    if (chosen.sibling) {
        gpu->instance = chosen.sibling->instance;
        gpu->has_debug_utils = chosen.sibling->has_debug_utils;
    } else {
        instance_create(gpu, &chosen);
    }
    physical_choose(gpu, chosen.device_rank);
    device_create(gpu, &chosen);
    return gpu;
}

void gpu_close(struct gpu *gpu) {
    gpu_destroy_all(gpu);
    pthread_mutex_lock(&devices_lock);
    vkDestroyDevice(gpu->device, NULL);
    pthread_mutex_unlock(&devices_lock);
    if (gpu->owns_instance)
        vkDestroyInstance(gpu->instance, NULL);
    free(gpu);
}
