/* The state that a dispatch's record describes: kernel, descriptors, push constants, conditions and labels. */
#include <string.h>

#include "kernels/pipeline.h"
#include "record/groups.h"
#include "record/heaps.h"
#include "record/inside.h"

static const struct pipeline unknown_pipeline;

static inline void note_kernel(struct bound_state *bound, const struct pipeline *pipeline) {
    bound->kernel = pipeline->kernel;
    bound->push = pipeline->push;
}

/* Returns what to bind: the kernel's twin, if that is likely to be what runs. */
static inline uint64_t bind_kernel(struct recorder *recorder, struct handle_map *map, uint64_t handle) {
    const struct pipeline *pipeline = handle_map_get(map, handle);
    if (pipeline && pipeline->stand_in)
        pipeline = handle_map_get(map, handle = pipeline->stand_in);
    if (!pipeline)
        pipeline = &unknown_pipeline;
    struct bound_state *bound = &recorder->bound;
    note_kernel(bound, pipeline);
    bound->original = handle;
    bound->twin = pipeline->twin;
    bound->is_twin_bound = bound->twin.handle && recorder->meter.clocks_kernels;
    return bound->is_twin_bound ? bound->twin.handle : handle;
}

__attribute__((noinline)) static void bind_for_drawing(struct recorder *recorder, struct handle_map *map,
                                                       uint64_t handle) {
    const struct pipeline *pipeline = handle_map_get(map, handle);
    struct drawing *drawing = &recorder->drawing;
    drawing->bound = pipeline ? pipeline->kernel : NULL;
    if (!recorder->in_pass)
        drawing->shaders = (struct pass_shaders){0};
    pass_shaders_add(&drawing->shaders, (struct pass_shaders){.first = drawing->bound});
}

FULL_HANDLER void handle_bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
    struct recorder *recorder = recorder_find(handle);
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
        pipeline = (VkPipeline)bind_kernel(recorder, &recorder->device->kernels->pipelines, HANDLE(pipeline));
    } else {
        groups_interrupt(recorder);
        if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
            bind_for_drawing(recorder, &recorder->device->kernels->pipelines, HANDLE(pipeline));
    }
    recorder->device->vk.CmdBindPipeline(handle, point, pipeline);
}

SHORT_HANDLER void handle_plain_bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline bound) {
    if (__builtin_expect(point != VK_PIPELINE_BIND_POINT_COMPUTE, false)) {
        handle_bind_pipeline(handle, point, bound);
        return;
    }
    struct recorder *recorder = recorder_seated(handle);
    const struct pipeline *pipeline = handle_map_get(&recorder->device->kernels->pipelines, HANDLE(bound));
    note_kernel(&recorder->bound, pipeline ? pipeline : &unknown_pipeline);
    recorder->device->vk.CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, bound);
}

/* The call may bind other stages too, so it is passed on as it is, and the dispatch binds the twin. */
void hook_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits *stages,
                            const uint64_t *shaders) {
    struct recorder *recorder = recorder_find(handle);
    recorder->device->newer.CmdBindShadersEXT(handle, count, stages, shaders);
    for (uint32_t i = 0; i < count; i++) {
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT) {
            bind_kernel(recorder, &recorder->device->kernels->shaders, shaders ? shaders[i] : 0);
            recorder->bound.is_twin_bound = false;
            if (shaders && recorder->bound.original != shaders[i]) /* it has a stand-in */
                recorder->device->newer.CmdBindShadersEXT(handle, 1, &stages[i], &recorder->bound.original);
        } else if (stages[i] == VK_SHADER_STAGE_FRAGMENT_BIT) {
            bind_for_drawing(recorder, &recorder->device->kernels->shaders, shaders ? shaders[i] : 0);
        }
    }
}

/* `sets` is NULL for descriptor buffers, whose contents are opaque. */
static inline struct device *bind_sets(VkCommandBuffer handle, bool computes, uint32_t first, uint32_t count,
                                       const VkDescriptorSet *sets) {
    struct recorder *recorder = recorder_find(handle);
    for (uint32_t i = 0; computes && i < count && first + i < MAX_SETS; i++) {
        recorder->bound.sets[first + i] = sets ? sets[i] : VK_NULL_HANDLE;
        recorder->bound.pushed_sets &= ~(1U << (first + i));
        handle_map_prefetch(&recorder->device->objects->descriptor_sets, HANDLE(recorder->bound.sets[first + i]));
    }
    return recorder->device;
}

__attribute__((noinline)) static void bind_any_sets(VkCommandBuffer handle, VkPipelineBindPoint point,
                                                    VkPipelineLayout layout, uint32_t first, uint32_t count,
                                                    const VkDescriptorSet *sets, uint32_t offset_count,
                                                    const uint32_t *offsets) {
    bind_sets(handle, point == VK_PIPELINE_BIND_POINT_COMPUTE, first, count, sets)
        ->vk.CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count, offsets);
}

/* Compute programs bind one set for each dispatch. */
SHORT_HANDLER void handle_bind_sets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                                    uint32_t first, uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count,
                                    const uint32_t *offsets) {
    struct recorder *recorder =
        point == VK_PIPELINE_BIND_POINT_COMPUTE && count == 1 && first < MAX_SETS ? recorder_peek(handle) : NULL;
    if (!recorder || recorder->bound.pushed_sets) {
        bind_any_sets(handle, point, layout, first, count, sets, offset_count, offsets);
        return;
    }
    recorder->bound.sets[first] = *sets;
    handle_map_prefetch(&recorder->device->objects->descriptor_sets, HANDLE(*sets));
    recorder->device->vk.CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count, offsets);
}

void hook_CmdBindDescriptorSets2(VkCommandBuffer handle, const struct bind_sets_info *info) {
    bind_sets(handle, info->stages & VK_SHADER_STAGE_COMPUTE_BIT, info->first_set, info->set_count, info->sets)
        ->newer.CmdBindDescriptorSets2(handle, info);
}

void hook_CmdSetDescriptorBufferOffsetsEXT(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                                           uint32_t first, uint32_t count, const uint32_t *indices,
                                           const VkDeviceSize *offsets) {
    bind_sets(handle, point == VK_PIPELINE_BIND_POINT_COMPUTE, first, count, NULL)
        ->vk.CmdSetDescriptorBufferOffsetsEXT(handle, point, layout, first, count, indices, offsets);
}

void hook_CmdSetDescriptorBufferOffsets2EXT(VkCommandBuffer handle, const struct bind_sets_info *info) {
    bind_sets(handle, info->stages & VK_SHADER_STAGE_COMPUTE_BIT, info->first_set, info->set_count, NULL)
        ->newer.CmdSetDescriptorBufferOffsets2EXT(handle, info);
}

/* The set that pushes go to, or NULL. What was pushed before stays while the layout is compatible. */
static struct descriptor_set *pushed_set(struct recorder *recorder, VkPipelineLayout handle, uint32_t index) {
    if (index >= MAX_SETS)
        return NULL;
    const struct pipeline_layout *layout = handle_map_get(&recorder->device->objects->pipeline_layouts, HANDLE(handle));
    struct set_layout *wanted = layout ? layout->pushed_set : NULL;
    if (!wanted || !recorder->pushed || !set_layout_equal(recorder->pushed->layout, wanted)) {
        descriptor_set_destroy(recorder->pushed);
        recorder->pushed = wanted ? descriptor_set_create(wanted) : NULL;
    }
    recorder->bound.pushed_sets = 1U << index;
    recorder->bound.sets[index] = VK_NULL_HANDLE;
    return recorder->pushed;
}

static struct device *push_writes(VkCommandBuffer handle, bool computes, VkPipelineLayout layout, uint32_t index,
                                  uint32_t count, const VkWriteDescriptorSet *writes) {
    struct recorder *recorder = recorder_find(handle);
    struct descriptor_set *set = computes ? pushed_set(recorder, layout, index) : NULL;
    for (uint32_t i = 0; set && i < count; i++)
        descriptor_set_write(recorder->device, set, &writes[i]);
    return recorder->device;
}

static struct device *push_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate template_handle,
                                    VkPipelineLayout layout, uint32_t index, const void *data) {
    struct recorder *recorder = recorder_find(handle);
    const struct update_template *update =
        handle_map_get(&recorder->device->objects->templates, HANDLE(template_handle));
    struct descriptor_set *set =
        update && update->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE ? pushed_set(recorder, layout, index) : NULL;
    if (set)
        descriptor_set_apply(recorder->device, set, update, data);
    return recorder->device;
}

void hook_CmdPushDescriptorSetKHR(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                                  uint32_t index, uint32_t count, const VkWriteDescriptorSet *writes) {
    push_writes(handle, point == VK_PIPELINE_BIND_POINT_COMPUTE, layout, index, count, writes)
        ->vk.CmdPushDescriptorSetKHR(handle, point, layout, index, count, writes);
}

void hook_CmdPushDescriptorSet2(VkCommandBuffer handle, const struct push_set_info *info) {
    push_writes(handle, info->stages & VK_SHADER_STAGE_COMPUTE_BIT, info->layout, info->set, info->write_count,
                info->writes)
        ->newer.CmdPushDescriptorSet2(handle, info);
}

void hook_CmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer handle, VkDescriptorUpdateTemplate update,
                                              VkPipelineLayout layout, uint32_t index, const void *data) {
    push_template(handle, update, layout, index, data)
        ->vk.CmdPushDescriptorSetWithTemplateKHR(handle, update, layout, index, data);
}

void hook_CmdPushDescriptorSetWithTemplate2(VkCommandBuffer handle, const struct push_template_info *info) {
    push_template(handle, info->update_template, info->layout, info->set, info->data)
        ->newer.CmdPushDescriptorSetWithTemplate2(handle, info);
}

static inline struct device *push_constants(VkCommandBuffer handle, const struct push_constants_info *push) {
    struct recorder *recorder = recorder_find(handle);
    struct device *device = recorder->device;
    if ((push->stages & VK_SHADER_STAGE_COMPUTE_BIT) && push->offset < CAPTURE_MAX_PUSH_BYTES && push->bytes) {
        const uint32_t room = CAPTURE_MAX_PUSH_BYTES - push->offset;
        memmove(recorder->bound.push_constants + push->offset, push->values, push->bytes < room ? push->bytes : room);
    }
    if (push->offset + push->bytes > CAPTURE_MAX_PUSH_BYTES && (push->stages & VK_SHADER_STAGE_COMPUTE_BIT))
        recorder->bound.has_long_push = true;
    if (!(recorder->meter.clocks_kernels | recorder->meter.inspects))
        return device;
    if (recorder->bound.pushed_sets == HEAPS_IN_USE)
        recorder->bound.pushed_sets = 0;
    if (push->offset + push->bytes > push_address_offset(device))
        inside_note_push(recorder, push);
    return device;
}

FULL_HANDLER void handle_push_constants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages,
                                        uint32_t offset, uint32_t bytes, const void *values) {
    push_constants(handle, &(struct push_constants_info){{0}, layout, stages, offset, bytes, values})
        ->vk.CmdPushConstants(handle, layout, stages, offset, bytes, values);
}

SHORT_HANDLER void handle_plain_push_constants(VkCommandBuffer handle, VkPipelineLayout layout,
                                               VkShaderStageFlags stages, uint32_t offset, uint32_t bytes,
                                               const void *values) {
    if (!(stages & VK_SHADER_STAGE_COMPUTE_BIT) || !bytes || (uint64_t)offset + bytes > CAPTURE_MAX_PUSH_BYTES) {
        handle_push_constants(handle, layout, stages, offset, bytes, values);
        return;
    }
    struct recorder *recorder = recorder_seated(handle);
    recorder->device->vk.CmdPushConstants(handle, layout, stages, offset, bytes, values);
    memmove(recorder->bound.push_constants + offset, values, bytes);
}

void hook_CmdPushConstants2(VkCommandBuffer handle, const struct push_constants_info *info) {
    push_constants(handle, info)->newer.CmdPushConstants2(handle, info);
}

static struct device *set_conditional(VkCommandBuffer handle, bool conditional) {
    struct recorder *recorder = recorder_find(handle);
    groups_interrupt(recorder);
    recorder->bound.conditional = conditional;
    return recorder->device;
}

void hook_CmdBeginConditionalRenderingEXT(VkCommandBuffer handle, const VkConditionalRenderingBeginInfoEXT *info) {
    set_conditional(handle, true)->vk.CmdBeginConditionalRenderingEXT(handle, info);
}

void hook_CmdBeginConditionalRendering2EXT(VkCommandBuffer handle, const void *info) {
    set_conditional(handle, true)->newer.CmdBeginConditionalRendering2EXT(handle, info);
}

void hook_CmdEndConditionalRenderingEXT(VkCommandBuffer handle) {
    set_conditional(handle, false)->vk.CmdEndConditionalRenderingEXT(handle);
}

/* A null name ends a label. */
static const device_table *mark_label(VkCommandBuffer handle, const char *name) {
    struct recorder *recorder = recorder_find(handle);
    struct recording *recording = meter_recording(&recorder->meter);
    if (recording && !recording_add_label(recording, name))
        meter_fail(&recorder->meter);
    return &recorder->device->vk;
}

void hook_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    mark_label(handle, label->pLabelName ? label->pLabelName : "")->CmdBeginDebugUtilsLabelEXT(handle, label);
}

void hook_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle) {
    mark_label(handle, NULL)->CmdEndDebugUtilsLabelEXT(handle);
}

void hook_CmdDebugMarkerBeginEXT(VkCommandBuffer handle, const VkDebugMarkerMarkerInfoEXT *marker) {
    mark_label(handle, marker->pMarkerName ? marker->pMarkerName : "")->CmdDebugMarkerBeginEXT(handle, marker);
}

void hook_CmdDebugMarkerEndEXT(VkCommandBuffer handle) {
    mark_label(handle, NULL)->CmdDebugMarkerEndEXT(handle);
}
