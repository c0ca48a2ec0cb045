#include "kernels/kept_source.h"

#include "base/pool.h"
#include "core/chain.h"
#include "kernels/heap_use.h"

struct kept_source {
    struct kernel_source source;
    VkComputePipelineCreateInfo pipeline;
    struct shader_info shader;
    VkSpecializationInfo specialization;
    struct pipeline_layout *layout;
    struct held_sets sets;
    struct pool memory;
    struct kept_source *earlier; /* the one that it was made from, which holds the layouts; or NULL */
    atomic_uint references;
};

/* The structures that bear on how a kernel is compiled. The others carry its old code, its name or answers. */
static const struct {
    VkStructureType type;
    size_t bytes;
} kept_links[] = {
    {STRUCTURE_PIPELINE_FLAGS, sizeof(struct pipeline_flags_info)},
    {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
     sizeof(VkPipelineShaderStageRequiredSubgroupSizeCreateInfo)},
    {VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT, sizeof(VkPipelineRobustnessCreateInfoEXT)},
    {VK_STRUCTURE_TYPE_PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD, sizeof(VkPipelineCompilerControlCreateInfoAMD)},
    {STRUCTURE_HEAP_MAPPINGS, sizeof(struct heap_mappings_info)},
    /* Of an embedded sampler. */
    {VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, sizeof(VkSamplerReductionModeCreateInfo)},
    {VK_STRUCTURE_TYPE_SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT,
     sizeof(VkSamplerBorderColorComponentMappingCreateInfoEXT)},
};

static const void *keep_chain(struct pool *memory, const VkBaseInStructure *link) {
    const VkBaseInStructure *kept = NULL;
    for (; link; link = link->pNext) {
        for (size_t i = 0; i < COUNT_OF(kept_links); i++) {
            VkBaseInStructure *copy =
                link->sType == kept_links[i].type ? pool_copy(memory, link, kept_links[i].bytes) : NULL;
            if (copy) {
                copy->pNext = kept;
                kept = copy;
            }
        }
    }
    return kept;
}

/* False if a part of it is missing, such as a YCbCr conversion, which the program may destroy. */
static bool keep_sampler(struct pool *memory, const VkSamplerCreateInfo **sampler) {
    const VkBaseInStructure *link = (*sampler)->pNext;
    VkSamplerCreateInfo *copy = pool_copy(memory, *sampler, sizeof *copy);
    if (!copy)
        return false;
    copy->pNext = keep_chain(memory, link);
    *sampler = copy;
    while (link &&
           (link->sType == VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT || chain_find(copy->pNext, link->sType)))
        link = link->pNext;
    return !link;
}

/* Copies what the mappings of a kept chain point to. */
static bool keep_mappings(struct pool *memory, const void *chain) {
    struct heap_mappings_info *info = (void *)chain_find(chain, STRUCTURE_HEAP_MAPPINGS);
    if (!info || !info->count)
        return true;
    struct heap_mapping *mappings = pool_copy(memory, info->mappings, info->count * sizeof *mappings);
    info->mappings = mappings;
    for (uint32_t i = 0; mappings && i < info->count; i++) {
        const VkSamplerCreateInfo **sampler = heap_use_sampler(&mappings[i]);
        if (mappings[i].base.pNext || (sampler && *sampler && !keep_sampler(memory, sampler)))
            return false;
    }
    return mappings;
}

static const VkSpecializationInfo *keep_specialization(struct kept_source *kept, const VkSpecializationInfo *given) {
    if (!given || !given->mapEntryCount || !given->dataSize)
        return NULL;
    kept->specialization = (VkSpecializationInfo){
        given->mapEntryCount,
        pool_copy(&kept->memory, given->pMapEntries, given->mapEntryCount * sizeof *given->pMapEntries),
        given->dataSize, pool_copy(&kept->memory, given->pData, given->dataSize)};
    return &kept->specialization;
}

static bool keep_pipeline(struct device *device, struct kept_source *kept) {
    VkComputePipelineCreateInfo *info = &kept->pipeline;
    *info = *kept->source.pipeline;
    kept->source.pipeline = info;
    if (!kept->earlier && !kept->source.uses_heaps) {
        kept->layout = handle_map_get(&device->objects->pipeline_layouts, HANDLE(info->layout));
        if (!kept->layout)
            return false;
        kept->layout->references++;
        info->layout = kept->layout->copy;
    }
    info->basePipelineHandle = VK_NULL_HANDLE;
    info->basePipelineIndex = -1;
    info->pNext = keep_chain(&kept->memory, info->pNext);
    info->stage.pNext = keep_chain(&kept->memory, info->stage.pNext);
    info->stage.module = VK_NULL_HANDLE;
    info->stage.pName = kept->source.entry_point;
    info->stage.pSpecializationInfo = kept->source.specialization;
    return kept->source.uses_heaps ? keep_mappings(&kept->memory, info->stage.pNext) : info->layout != VK_NULL_HANDLE;
}

static bool keep_shader(struct device *device, struct kept_source *kept) {
    struct shader_info *info = &kept->shader;
    *info = *kept->source.shader;
    kept->source.shader = info;
    if (!kept->earlier && !kept->source.uses_heaps) {
        if (!held_sets_take(device, info->set_layouts, info->set_layout_count, &kept->sets))
            return false;
        info->set_layouts = kept->sets.copies;
    }
    info->base.pNext = keep_chain(&kept->memory, info->base.pNext);
    info->code = kept->source.module->words;
    info->code_bytes = kept->source.module->word_count * sizeof(uint32_t);
    info->entry_point = kept->source.entry_point;
    info->specialization = kept->source.specialization;
    if (info->push_range_count)
        info->push_ranges =
            pool_copy(&kept->memory, info->push_ranges, info->push_range_count * sizeof *info->push_ranges);
    return !kept->source.uses_heaps || keep_mappings(&kept->memory, info->base.pNext);
}

struct kernel_source *kept_source_create(struct device *device, const struct kernel_source *source) {
    struct kept_source *kept = calloc(1, sizeof *kept);
    if (!kept)
        return NULL;
    kept->references = 1;
    if ((kept->earlier = source->kept))
        kept->earlier->references++;
    kept->source = *source;
    kept->source.kept = kept;
    kept->source.cache = VK_NULL_HANDLE;
    kept->source.name = NULL;
    kept->source.owns_module = true;
    kept->source.module->references++;
    kept->source.entry_point = pool_text(&kept->memory, source->entry_point);
    kept->source.specialization = keep_specialization(kept, source->specialization);
    if ((source->shader ? keep_shader : keep_pipeline)(device, kept) && !kept->memory.failed)
        return &kept->source;
    kept_source_free(&kept->source);
    return NULL;
}

void kept_source_free(struct kernel_source *source) {
    for (struct kept_source *kept = source ? source->kept : NULL, *earlier; kept && !--kept->references;
         kept = earlier) {
        earlier = kept->earlier;
        source_release(&kept->source);
        pipeline_layout_release(kept->layout);
        held_sets_release(&kept->sets);
        pool_free(&kept->memory);
        free(kept);
    }
}
