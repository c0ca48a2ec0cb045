#include "program.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vklap/vklap.h>

#include "harness.h"
#include "settings/run_folder.h"
#include "settings/settings.h"

/* VK_EXT_layer_settings as the specification lays it out, since old headers lack it. */
enum {
    SETTINGS_STRUCTURE = 1000496000,
    SETTING_STRING = 7,
};

struct layer_setting {
    const char *layer, *key;
    uint32_t type, count;
    const void *values;
};

struct layer_settings {
    uint32_t structure;
    const void *next;
    uint32_t count;
    const struct layer_setting *settings;
};

static void record_task(VklapProfiler *profiler, const char *name) {
    VklapAsyncTaskProfiler task = vklap_task_new(name);
    vklap_task_on_poll_start(&task);
    vklap_task_on_poll_end(&task, true);
    vklap_profiler_record_task(profiler, &task);
}

static int report_layer(struct dl_phdr_info *object, size_t bytes, void *context) {
    (void)bytes, (void)context;
    char path[PATH_MAX];
    if (strstr(object->dlpi_name, RUN_FOLDER_LAYER_SONAME) && realpath(object->dlpi_name, path))
        fprintf(stderr, PROGRAM_LOADED "%s\n", path);
    return 0;
}

static struct gpu *open_as_asked(const char *wishes) {
    const char *folder = strstr(wishes, "folder="), *mode = "isolate";
    const char *path = folder ? strchr(folder, '=') + 1 : NULL;
    const struct layer_setting settings[] = {
        {"VK_LAYER_OTHER_layer", "output_dir", SETTING_STRING, 1, &mode},
        {VKLAP_LAYER_NAME, "output_dir", SETTING_STRING, 1, &path},
        {VKLAP_LAYER_NAME, "mode", SETTING_STRING, 1, &mode},
    };
    const struct layer_settings chained = {SETTINGS_STRUCTURE, NULL, COUNT_OF(settings), settings};
    const char *layers[3] = {0}, **layer = layers;
    if (strstr(wishes, "listed"))
        *layer++ = VKLAP_LAYER_NAME;
    if (strstr(wishes, "validated"))
        *layer = "VK_LAYER_KHRONOS_validation";
    return gpu_open(&(struct gpu_options){.layers = layers, .instance_next = folder ? &chained : NULL});
}

static void enable_every_extension(void) {
    VkExtensionProperties listed[128];
    const char *names[COUNT_OF(listed)];
    uint32_t count = 0, one = 1;
    GPU_CHECK(vkEnumerateInstanceExtensionProperties(NULL, &count, NULL));
    if (count > COUNT_OF(listed) || vkEnumerateInstanceExtensionProperties(NULL, &one, listed) != VK_INCOMPLETE ||
        one != 1 || vkEnumerateInstanceExtensionProperties(NULL, &count, listed) != VK_SUCCESS)
        gpu_fail("the instance extensions are not listed as the specification says");
    for (uint32_t i = 0; i < count; i++)
        fprintf(stderr, PROGRAM_ENABLED "%s\n", names[i] = listed[i].extensionName);
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .enabledExtensionCount = count,
                                       .ppEnabledExtensionNames = names};
    VkInstance instance;
    GPU_CHECK(vkCreateInstance(&info, NULL, &instance));
    vkDestroyInstance(instance, NULL);
}

SCENARIO(program) {
    if (strstr(argument, "greedy"))
        enable_every_extension();
    VklapProfiler *profiler = vklap_profiler_new();
    record_task(profiler, PROGRAM_EARLY_TASK);
    struct gpu *gpu = open_as_asked(argument);
    const struct gpu_work work = gpu_work(gpu, PROGRAM_KERNEL, 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int i = 0; i < PROGRAM_DISPATCHES; i++) {
        gpu_work_record(commands, &work, 1, 1);
        gpu_barrier_all(commands);
    }
    gpu_run(gpu, commands);
    gpu_work_check(&work, PROGRAM_DISPATCHES);
    dl_iterate_phdr(report_layer, NULL);
    gpu_close(gpu);
    record_task(profiler, PROGRAM_LATE_TASK);
    vklap_profiler_free(profiler);
}
