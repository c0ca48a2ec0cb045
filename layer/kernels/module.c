#include "kernels/module.h"

#include <stdlib.h>
#include <string.h>

#include "capture/read/attachment.h"
#include "core/activity.h"
#include "core/run.h"

struct module *module_create(const struct device *device, const void *words, size_t bytes) {
    const size_t word_count = bytes / sizeof(uint32_t);
    struct spirv_module *spirv = spirv_module_parse(words, word_count);
    const bool keeps_words =
        spirv && ((device->features & FEATURE_INSIDE) || run_counts() || device->newer.CmdPushDataEXT);
    struct module *module = spirv ? calloc(1, sizeof *module + (keeps_words ? bytes : 0)) : NULL;
    if (module)
        *module = (struct module){.spirv = spirv,
                                  .word_count = word_count,
                                  .words = keeps_words ? memcpy(module + 1, words, bytes) : NULL,
                                  .references = 1,
                                  .attachment = run.settings.inspect ? capture_attachment_hash(words, bytes) : 0};
    else
        spirv_module_free(spirv);
    return module;
}

struct module *module_create_any(const struct device *device, const void *words, size_t bytes) {
    struct module *module = module_create(device, words, bytes);
    struct spirv_module *spirv = module ? NULL : spirv_module_parse_drawing(words, bytes / sizeof(uint32_t));
    if (spirv && (module = malloc(sizeof *module)))
        *module = (struct module){.spirv = spirv, .references = 1};
    else
        spirv_module_free(spirv);
    return module;
}

static void module_free(struct module *module) {
    spirv_module_free(module->spirv);
    free(module->name);
    free(module);
}

void module_destroy(void *object) {
    struct module *module = object;
    if (module && !--module->references)
        module_free(module);
}

void module_set_name(struct device *device, struct module *module, const char *name) {
    if (!module)
        return;
    pthread_mutex_lock(&device->kernels->names_lock);
    free(module->name);
    module->name = name ? strndup(name, CAPTURE_MAX_TEXT_BYTES) : NULL;
    pthread_mutex_unlock(&device->kernels->names_lock);
}

VkResult hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkShaderModule *created) {
    struct device *device = device_find(handle);
    const int64_t start_ns = clock_now_ns();
    struct module *module = module_create_any(device, info->pCode, info->codeSize);
    const VkResult result = device->vk.CreateShaderModule(handle, info, allocator, created);
    activity_note(CAPTURE_ACTIVITY_COMPILING, start_ns, 1);
    if (module && (result != VK_SUCCESS || !handle_map_put(&device->kernels->modules, HANDLE(*created), module)))
        module_free(module);
    return result;
}

DESTROY_HOOK(DestroyShaderModule, VkShaderModule, kernels->modules, module_destroy)
