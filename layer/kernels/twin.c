#include "kernels/twin.h"

#include <stdlib.h>

#include "core/chain.h"
#include "spirv/rewrite/clocks.h"

/* A twin is always compiled if it must be, and derives from nothing. */
#define DROPPED_PIPELINE_FLAGS                                                                                         \
    (VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT)

static void unlink_structure(void *head, VkStructureType type) {
    for (VkBaseOutStructure *link = head; link; link = link->pNext)
        if (link->pNext && link->pNext->sType == type)
            link->pNext = link->pNext->pNext;
}

/* The request is the program's own, less the old code and whatever the driver would write back to the program. */
static uint64_t create_pipeline(struct device *device, const struct kernel_source *source, const uint32_t *words,
                                size_t word_count) {
    const VkShaderModuleCreateInfo module_info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                                  word_count * sizeof *words, words};
    VkComputePipelineCreateInfo info = *source->pipeline;
    VkPipeline pipeline = VK_NULL_HANDLE;
    void *chain = NULL, *stage_chain = NULL;
    if (chain_own(&info.pNext, &chain) && chain_own(&info.stage.pNext, &stage_chain) &&
        device->vk.CreateShaderModule(device->handle, &module_info, NULL, &info.stage.module) == VK_SUCCESS) {
        unlink_structure(&info, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
        unlink_structure(&info.stage, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        struct pipeline_flags_info *wide_flags = (void *)chain_find(info.pNext, STRUCTURE_PIPELINE_FLAGS);
        const VkPipelineCreateFlags added =
            (device->features & FEATURE_STATISTICS ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR : 0) |
            (source->wants_assembly ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0);
        if (wide_flags)
            wide_flags->flags = (wide_flags->flags & ~(VkFlags64)DROPPED_PIPELINE_FLAGS) | added;
        else
            info.flags |= added;
        info.flags &= ~DROPPED_PIPELINE_FLAGS;
        if (device->vk.CreateComputePipelines(device->handle, source->cache, 1, &info, NULL, &pipeline) != VK_SUCCESS)
            pipeline = VK_NULL_HANDLE;
        device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    }
    free(chain);
    free(stage_chain);
    return HANDLE(pipeline);
}

static uint64_t create_shader(struct device *device, const struct kernel_source *source, const uint32_t *words,
                              size_t word_count) {
    struct shader_info info = *source->shader;
    info.code = words;
    info.code_bytes = word_count * sizeof *words;
    uint64_t shader;
    return device->newer.CreateShadersEXT(device->handle, 1, &info, NULL, &shader) == VK_SUCCESS ? shader : 0;
}

uint64_t twin_compile(struct device *device, const struct kernel_source *source, const uint32_t *words,
                      size_t word_count) {
    return (source->shader ? create_shader : create_pipeline)(device, source, words, word_count);
}

enum capture_fallback twin_finish(struct device *device, const struct kernel_source *source,
                                  const struct twin_code *code, struct twin *twin) {
    if (code->moved_push_bytes > CAPTURE_MAX_PUSH_BYTES)
        return CAPTURE_FALLBACK_NO_PUSH_ROOM;
    twin->is_shader = source->shader;
    twin->address_stages = source->widened.address_stages;
    twin->moved_push_bytes = (uint16_t)code->moved_push_bytes;
    twin->address_offset = (uint8_t)source_address_offset(source, device);
    twin->takes_push_data = source->uses_heaps;
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .pushConstantRangeCount = source->widened.count,
                                             .pPushConstantRanges = source->widened.ranges};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    if (!source->uses_heaps && device->vk.CreatePipelineLayout(device->handle, &info, NULL, &layout) != VK_SUCCESS)
        return CAPTURE_FALLBACK_COMPILE_FAILED;
    twin->layout = layout;
    twin->handle = twin_compile(device, source, code->words, code->word_count);
    return twin->handle ? CAPTURE_FALLBACK_NONE : CAPTURE_FALLBACK_COMPILE_FAILED;
}

enum capture_fallback twin_obstacle(const struct kernel_source *source) {
    if (!source_has_code(source))
        return CAPTURE_FALLBACK_NO_CODE;
    if (source->is_bound_by_device)
        return CAPTURE_FALLBACK_GENERATED;
    return source->widened.address_stages ? CAPTURE_FALLBACK_NONE : CAPTURE_FALLBACK_NO_PUSH_ROOM;
}

struct twin twin_create(struct device *device, const struct kernel_source *source, const uint32_t workgroup[3]) {
    struct twin twin = {.is_shader = source->shader, .has_base = source->has_base};
    if (!(device->features & FEATURE_INSIDE))
        return twin;
    twin.fallback = (uint8_t)twin_obstacle(source);
    if (twin.fallback)
        return twin;
    const struct spirv_clocks_options options = {.entry_point = source->entry_point,
                                                 .push_offset_bytes = source_address_offset(source, device),
                                                 .push_limit_bytes = source_push_limit_bytes(source, device),
                                                 .has_base = source->has_base,
                                                 .clock_wraps = device->has_narrow_kernel_clock,
                                                 .has_subgroup_ballot = device->features & FEATURE_SUBGROUP_BALLOT};
    struct spirv_clocks_result code;
    if (spirv_clocks_add(source->module->words, source->module->word_count, &options, &code) != SPIRV_ACCEPTED) {
        twin.fallback = CAPTURE_FALLBACK_REFUSED;
        return twin;
    }
    const uint32_t subgroup_size = device->record.subgroup_size ? device->record.subgroup_size : 32;
    const uint32_t subgroups = (workgroup[0] * workgroup[1] * workgroup[2] + subgroup_size - 1) / subgroup_size;
    twin.ends_per_workgroup = code.ends_by_subgroup && subgroups ? (uint16_t)subgroups : 1;
    twin.fallback = (uint8_t)twin_finish(
        device, source, &(struct twin_code){code.words, code.word_count, code.moved_push_bytes}, &twin);
    free(code.words);
    return twin;
}

void twin_destroy(struct device *device, const struct twin *twin) {
    if (twin->handle && twin->is_shader)
        device->newer.DestroyShaderEXT(device->handle, twin->handle, NULL);
    else if (twin->handle)
        device->vk.DestroyPipeline(device->handle, (VkPipeline)twin->handle, NULL);
    if (twin->layout)
        device->vk.DestroyPipelineLayout(device->handle, twin->layout, NULL);
}
