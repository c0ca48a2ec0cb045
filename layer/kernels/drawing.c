/* Graphics pipelines and fragment shader objects. Each is known by one shader, which is interned as a kernel is, so
 * that the render passes which use it get their names in the same ways. */
#include "core/chain.h"
#include "kernels/pipeline.h"

static struct kernel *intern_shader(struct device *device, struct kernel_source *source) {
    /* A module that also computes lists only its compute entry points, so this shader is not found. */
    if (source->module)
        source->opaque_hash = spirv_module_hash(source->module->spirv);
    return kernel_intern(device, source);
}

static struct kernel *keep(struct device *device, struct handle_map *map, uint64_t handle, struct kernel *shader,
                           bool shades_fragments) {
    const struct pipeline pipeline = {.kernel = shader, .device = device, .shades_fragments = shades_fragments};
    if (shader)
        handle_map_put_copy(map, handle, &pipeline, sizeof pipeline);
    return shader;
}

struct kernel *drawing_keep_shader(struct device *device, struct kernel_source *source, uint64_t handle) {
    return keep(device, &device->kernels->shaders, handle, intern_shader(device, source), true);
}

/* Its fragment stage, else its first, else NULL. Drivers ignore the stages of a pipeline that has no part for them. */
static const VkPipelineShaderStageCreateInfo *naming_stage(const VkGraphicsPipelineCreateInfo *info, bool links) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    const VkFlags shader_parts = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    if (!info->stageCount ||
        (parts ? !(parts->flags & shader_parts) : links || (info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)))
        return NULL;
    for (uint32_t i = 0; i < info->stageCount; i++)
        if (info->pStages[i].stage == VK_SHADER_STAGE_FRAGMENT_BIT)
            return &info->pStages[i];
    return info->pStages;
}

struct kernel *drawing_keep_pipeline(struct device *device, const VkGraphicsPipelineCreateInfo *info, uint64_t handle) {
    struct handle_map *map = &device->kernels->pipelines;
    const VkPipelineLibraryCreateInfoKHR *linked =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const uint32_t library_count = linked ? linked->libraryCount : 0;
    const VkPipelineShaderStageCreateInfo *stage = naming_stage(info, library_count > 0);
    bool shades_fragments = stage && stage->stage == VK_SHADER_STAGE_FRAGMENT_BIT;
    struct kernel *shader = NULL;
    if (stage) {
        struct kernel_source source = {0};
        source_of_stage(&source, device, stage);
        shader = intern_shader(device, &source);
        source_release(&source);
    }
    for (uint32_t i = 0; i < library_count && !shades_fragments; i++) {
        const struct pipeline *library = handle_map_get(map, HANDLE(linked->pLibraries[i]));
        if (library) {
            shader = library->kernel;
            shades_fragments = library->shades_fragments;
        }
    }
    return keep(device, map, handle, shader, shades_fragments);
}
