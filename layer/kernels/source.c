#include "kernels/source.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "core/chain.h"

static void take_code(struct kernel_source *source, const struct device *device, const void *code, size_t bytes,
                      bool is_spirv) {
    source->module = is_spirv ? (source->computes ? module_create : module_create_any)(device, code, bytes) : NULL;
    source->owns_module = true;
    source->opaque_hash = source->module ? 0 : XXH3_64bits(code, bytes);
}

void source_of_stage(struct kernel_source *source, struct device *device,
                     const VkPipelineShaderStageCreateInfo *stage) {
    static _Atomic uint64_t codeless_count;
    source->entry_point = stage->pName;
    source->specialization = stage->pSpecializationInfo;
    source->module = handle_map_get(&device->kernels->modules, HANDLE(stage->module));
    if (source->module)
        return;
    const VkShaderModuleCreateInfo *code = chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    source->name = name ? name->pObjectName : NULL;
    if (code)
        take_code(source, device, code->pCode, code->codeSize, true);
    else if (identifier && identifier->identifierSize)
        take_code(source, device, identifier->pIdentifier, identifier->identifierSize, false);
    else
        source->opaque_hash = ++codeless_count; /* from a pipeline binary: nothing says that two are the same */
}

void source_of_pipeline(struct kernel_source *source, struct device *device, const VkComputePipelineCreateInfo *info,
                        VkPipelineCache cache) {
    const struct pipeline_flags_info *wide_flags = chain_find(info->pNext, STRUCTURE_PIPELINE_FLAGS);
    const struct pipeline_binaries_info *binaries = chain_find(info->pNext, STRUCTURE_PIPELINE_BINARIES);
    const VkFlags64 flags = wide_flags ? wide_flags->flags : info->flags;
    source->pipeline = info;
    source->cache = cache;
    source->computes = true;
    source->has_base = flags & VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
    source->is_from_binary = binaries && binaries->count;
    source->uses_heaps = flags & PIPELINE_USES_HEAPS;
    source->is_bound_by_device = flags & PIPELINE_IS_BOUND_BY_DEVICE;
    source_of_stage(source, device, &info->stage);
    const struct pipeline_layout *layout = handle_map_get(&device->objects->pipeline_layouts, HANDLE(info->layout));
    if (layout) {
        source->push = layout->push;
        push_ranges_widen(device, layout->ranges, layout->range_count, &source->widened);
    }
}

void source_of_shader(struct kernel_source *source, struct device *device, struct shader_info *info) {
    source->shader = info;
    source->computes = info->stage == VK_SHADER_STAGE_COMPUTE_BIT;
    source->has_base = info->flags & SHADER_HAS_BASE;
    source->is_from_binary = info->code_type != SHADER_CODE_SPIRV;
    source->uses_heaps = info->flags & SHADER_USES_HEAPS;
    source->is_bound_by_device = info->flags & SHADER_IS_BOUND_BY_DEVICE;
    source->entry_point = source->is_from_binary ? NULL : info->entry_point;
    source->specialization = source->is_from_binary ? NULL : info->specialization;
    source->push = push_range_of(info->push_ranges, info->push_range_count);
    if (source->computes || info->stage == VK_SHADER_STAGE_FRAGMENT_BIT)
        take_code(source, device, info->code, info->code_bytes, !source->is_from_binary);
    /* A shader of any stage must agree with the layouts that are used with it. */
    if (!source->uses_heaps && push_ranges_widen(device, info->push_ranges, info->push_range_count, &source->widened)) {
        info->push_range_count = source->widened.count;
        info->push_ranges = source->widened.ranges;
    }
}

static int compare_constants(const void *left, const void *right) {
    const struct capture_constant *a = left, *b = right;
    return SMALLER_FIRST(a->id, b->id);
}

struct capture_constant *source_read_constants(const struct kernel_source *source, uint32_t *count) {
    const VkSpecializationInfo *info = source->specialization;
    *count = info ? info->mapEntryCount : 0;
    struct capture_constant *constants = calloc(*count + 1, sizeof *constants);
    if (!constants)
        return NULL;
    for (uint32_t i = 0; info && i < *count; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        constants[i].id = entry->constantID;
        if (entry->size && entry->size <= sizeof(uint64_t) && entry->offset + entry->size <= info->dataSize) {
            constants[i].bytes = (uint32_t)entry->size;
            memcpy(&constants[i].value, (const char *)info->pData + entry->offset, entry->size);
        }
    }
    qsort(constants, *count, sizeof *constants, compare_constants);
    return constants;
}

void source_release(struct kernel_source *source) {
    if (source->owns_module)
        module_destroy(source->module);
}
