#include "kernels/source.h"

#include "base/hash.h"
#include "core/chain.h"

static void take_code(struct kernel_source *source, const void *code, size_t bytes, bool is_spirv) {
    source->module = is_spirv ? module_create(code, bytes) : NULL;
    source->owns_module = true;
    source->opaque_hash = source->module ? 0 : XXH3_64bits(code, bytes);
}

struct kernel_source source_of_pipeline(struct device *device, const VkComputePipelineCreateInfo *info) {
    static _Atomic uint64_t codeless_count;
    const VkPipelineShaderStageCreateInfo *stage = &info->stage;
    const struct pipeline_layout *layout = handle_map_get(&device->objects->pipeline_layouts, HANDLE(info->layout));
    struct kernel_source source = {.computes = true,
                                   .module = handle_map_get(&device->kernels->modules, HANDLE(stage->module)),
                                   .entry_point = stage->pName,
                                   .specialization = stage->pSpecializationInfo,
                                   .push = layout ? layout->push : (struct push_range){0}};
    if (source.module)
        return source;
    const VkShaderModuleCreateInfo *code = chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    source.name = name ? name->pObjectName : NULL;
    if (code)
        take_code(&source, code->pCode, code->codeSize, true);
    else if (identifier && identifier->identifierSize)
        take_code(&source, identifier->pIdentifier, identifier->identifierSize, false);
    else
        source.opaque_hash = ++codeless_count; /* from a pipeline binary: nothing says that two are the same */
    return source;
}

struct kernel_source source_of_shader(const struct shader_info *info) {
    const bool is_spirv = info->code_type == SHADER_CODE_SPIRV;
    struct kernel_source source = {.computes = info->stage == VK_SHADER_STAGE_COMPUTE_BIT,
                                   .entry_point = is_spirv ? info->entry_point : NULL,
                                   .specialization = is_spirv ? info->specialization : NULL,
                                   .push = push_range_of(info->push_ranges, info->push_range_count)};
    if (source.computes)
        take_code(&source, info->code, info->code_bytes, is_spirv);
    return source;
}

void source_release(struct kernel_source *source) {
    if (source->owns_module)
        module_destroy(source->module);
}
