#include "pipeline.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "chain.h"
#include "device.h"
#include "loaded_objects.h"

struct module {
    struct spirv_module *spirv;
    char *name; /* under the device's lock */
};

void module_destroy(void *module) {
    spirv_module_free(((struct module *)module)->spirv);
    free(((struct module *)module)->name);
    free(module);
}

VkResult hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkShaderModule *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateShaderModule(handle, info, allocator, created);
    struct module *module = result == VK_SUCCESS ? calloc(1, sizeof *module) : NULL;
    if (module) {
        module->spirv = spirv_module_parse(info->pCode, info->codeSize / sizeof(uint32_t));
        if (!module->spirv || !handle_map_put(&device->modules, HANDLE(*created), module))
            module_destroy(module);
    }
    return result;
}

DESTROY_HOOK(DestroyShaderModule, VkShaderModule, modules, module_destroy)

static struct kernel *kernel_from_words(struct kernel_source source, const void *words, size_t bytes) {
    struct spirv_module *spirv = spirv_module_parse(words, bytes / sizeof(uint32_t));
    source.module = spirv;
    source.opaque_hash = spirv ? 0 : XXH3_64bits(words, bytes);
    struct kernel *kernel = kernel_intern(&source);
    spirv_module_free(spirv);
    return kernel;
}

static struct kernel *kernel_from_stage(struct device *device, const VkPipelineShaderStageCreateInfo *stage) {
    static _Atomic uint64_t codeless_count;
    struct kernel_source source = {.entry_point = stage->pName, .specialization = stage->pSpecializationInfo};
    const struct module *module = handle_map_get(&device->modules, HANDLE(stage->module));
    if (module) {
        pthread_mutex_lock(&device->lock);
        source.module = module->spirv;
        source.module_name = module->name;
        struct kernel *kernel = kernel_intern(&source);
        pthread_mutex_unlock(&device->lock);
        return kernel;
    }
    const VkShaderModuleCreateInfo *code = chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    source.module_name = name ? name->pObjectName : NULL;
    if (code)
        return kernel_from_words(source, code->pCode, code->codeSize);
    source.opaque_hash = identifier && identifier->identifierSize
                             ? XXH3_64bits(identifier->pIdentifier, identifier->identifierSize)
                             : ++codeless_count; /* from a pipeline binary: nothing says that two are the same */
    return kernel_intern(&source);
}

static void add_pipeline(struct handle_map *map, uint64_t handle, struct kernel *kernel, struct push_range push,
                         struct compile *compile) {
    handle_map_put_copy(map, handle, &(struct pipeline){kernel, push}, sizeof(struct pipeline));
    if (!compile->kernel)
        compile->kernel = kernel;
}

static void end_compile(struct device *device, struct compile *compile) {
    compile->end_ns = clock_now_ns();
    host_log_compile(device, compile);
    if (compile->kernel)
        loaded_objects_write();
}

VkResult hook_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                     const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                     VkPipeline *created) {
    struct device *device = device_find(handle);
    struct compile compile = {.start_ns = clock_now_ns()};
    const VkResult result = device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, created);
    for (uint32_t i = 0; i < count; i++) { /* some may have been made even if the call failed */
        if (!created[i])
            continue;
        const struct pipeline_layout *layout = handle_map_get(&device->pipeline_layouts, HANDLE(infos[i].layout));
        add_pipeline(&device->pipelines, HANDLE(created[i]), kernel_from_stage(device, &infos[i].stage),
                     layout ? layout->push : (struct push_range){0}, &compile);
    }
    end_compile(device, &compile);
    return result;
}

VkResult hook_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                      const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                      VkPipeline *created) {
    struct device *device = device_find(handle);
    struct compile compile = {.start_ns = clock_now_ns()};
    const VkResult result = device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, created);
    end_compile(device, &compile);
    return result;
}

DESTROY_HOOK(DestroyPipeline, VkPipeline, pipelines, free)

VkResult hook_CreateShadersEXT(VkDevice handle, uint32_t count, const struct shader_info *infos,
                               const VkAllocationCallbacks *allocator, uint64_t *created) {
    struct device *device = device_find(handle);
    struct compile compile = {.start_ns = clock_now_ns()};
    const VkResult result = device->newer.CreateShadersEXT(handle, count, infos, allocator, created);
    for (const struct shader_info *info = infos; info < infos + count; info++, created++) {
        if (!*created || info->stage != VK_SHADER_STAGE_COMPUTE_BIT)
            continue;
        const struct kernel_source source = {.entry_point = info->entry_point, .specialization = info->specialization};
        struct kernel *kernel =
            info->code_type == SHADER_CODE_SPIRV
                ? kernel_from_words(source, info->code, info->code_bytes)
                : kernel_intern(&(struct kernel_source){.opaque_hash = XXH3_64bits(info->code, info->code_bytes)});
        add_pipeline(&device->shaders, *created, kernel, push_range_of(info->push_ranges, info->push_range_count),
                     &compile);
    }
    end_compile(device, &compile);
    return result;
}

void hook_DestroyShaderEXT(VkDevice handle, uint64_t shader, const VkAllocationCallbacks *allocator) {
    struct device *device = device_find(handle);
    free(handle_map_take(&device->shaders, shader));
    device->newer.DestroyShaderEXT(handle, shader, allocator);
}

static void set_name(struct device *device, VkObjectType type, uint64_t object, const char *name) {
    if (type == VK_OBJECT_TYPE_PIPELINE || type == OBJECT_TYPE_SHADER) {
        struct pipeline *pipeline =
            handle_map_get(type == VK_OBJECT_TYPE_PIPELINE ? &device->pipelines : &device->shaders, object);
        if (pipeline)
            pipeline->kernel = kernel_renamed(pipeline->kernel, name);
    }
    struct module *module = type == VK_OBJECT_TYPE_SHADER_MODULE ? handle_map_get(&device->modules, object) : NULL;
    if (module) {
        pthread_mutex_lock(&device->lock);
        free(module->name);
        module->name = name ? strndup(name, CAPTURE_MAX_TEXT_BYTES) : NULL;
        pthread_mutex_unlock(&device->lock);
    }
}

VkResult hook_SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info) {
    struct device *device = device_find(handle);
    set_name(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->vk.SetDebugUtilsObjectNameEXT(handle, info);
}

/* The two enumerations agree on pipelines and modules. */
VkResult hook_DebugMarkerSetObjectNameEXT(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info) {
    struct device *device = device_find(handle);
    set_name(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->vk.DebugMarkerSetObjectNameEXT(handle, info);
}
