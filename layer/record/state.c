/* The state that a dispatch's record describes: kernel, descriptors, push constants, conditions and labels. */
#include <string.h>

#include "kernels/pipeline.h"
#include "record/groups.h"
#include "record/inside.h"

/* Returns what to bind: the kernel's twin, if that is likely to be what runs. */
static uint64_t bind_kernel(struct command_buffer *commands, struct handle_map *map, uint64_t handle) {
    static const struct pipeline unknown;
    const struct pipeline *pipeline = handle_map_get(map, handle);
    if (!pipeline)
        pipeline = &unknown;
    struct bound_state *bound = &commands->bound;
    bound->kernel = pipeline->kernel;
    bound->push = pipeline->push;
    bound->original = handle;
    bound->twin = pipeline->twin;
    bound->is_twin_bound = bound->twin.handle && commands->meter.clocks_kernels;
    return bound->is_twin_bound ? bound->twin.handle : handle;
}

void hook_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
    struct command_buffer *commands = command_buffer_find(handle);
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        pipeline = (VkPipeline)bind_kernel(commands, &commands->device->kernels->pipelines, HANDLE(pipeline));
    else
        groups_interrupt(commands);
    commands->device->vk.CmdBindPipeline(handle, point, pipeline);
}

/* The call may bind other stages too, so it is passed on as it is, and the dispatch binds the twin. */
void hook_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits *stages,
                            const uint64_t *shaders) {
    struct command_buffer *commands = command_buffer_find(handle);
    for (uint32_t i = 0; i < count; i++) {
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT) {
            bind_kernel(commands, &commands->device->kernels->shaders, shaders ? shaders[i] : 0);
            commands->bound.is_twin_bound = false;
        }
    }
    commands->device->newer.CmdBindShadersEXT(handle, count, stages, shaders);
}

/* `sets` is NULL for descriptor buffers, whose contents are opaque. */
static inline struct device *bind_sets(VkCommandBuffer handle, bool computes, uint32_t first, uint32_t count,
                                       const VkDescriptorSet *sets) {
    struct command_buffer *commands = command_buffer_find(handle);
    for (uint32_t i = 0; computes && i < count && first + i < MAX_SETS; i++) {
        commands->bound.sets[first + i] = sets ? sets[i] : VK_NULL_HANDLE;
        commands->bound.pushed_sets &= ~(1U << (first + i));
    }
    return commands->device;
}

void hook_CmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                                uint32_t first, uint32_t count, const VkDescriptorSet *sets, uint32_t offset_count,
                                const uint32_t *offsets) {
    bind_sets(handle, point == VK_PIPELINE_BIND_POINT_COMPUTE, first, count, sets)
        ->vk.CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count, offsets);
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
static struct descriptor_set *pushed_set(struct command_buffer *commands, VkPipelineLayout handle, uint32_t index) {
    if (index >= MAX_SETS)
        return NULL;
    const struct pipeline_layout *layout = handle_map_get(&commands->device->objects->pipeline_layouts, HANDLE(handle));
    struct set_layout *wanted = layout ? layout->pushed_set : NULL;
    if (!wanted || !commands->pushed || !set_layout_equal(commands->pushed->layout, wanted)) {
        descriptor_set_destroy(commands->pushed);
        commands->pushed = wanted ? descriptor_set_create(wanted) : NULL;
    }
    commands->bound.pushed_sets = 1U << index;
    commands->bound.sets[index] = VK_NULL_HANDLE;
    return commands->pushed;
}

static struct device *push_writes(VkCommandBuffer handle, bool computes, VkPipelineLayout layout, uint32_t index,
                                  uint32_t count, const VkWriteDescriptorSet *writes) {
    struct command_buffer *commands = command_buffer_find(handle);
    struct descriptor_set *set = computes ? pushed_set(commands, layout, index) : NULL;
    for (uint32_t i = 0; set && i < count; i++)
        descriptor_set_write(commands->device, set, &writes[i]);
    return commands->device;
}

static struct device *push_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate template_handle,
                                    VkPipelineLayout layout, uint32_t index, const void *data) {
    struct command_buffer *commands = command_buffer_find(handle);
    const struct update_template *update =
        handle_map_get(&commands->device->objects->templates, HANDLE(template_handle));
    struct descriptor_set *set =
        update && update->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE ? pushed_set(commands, layout, index) : NULL;
    if (set)
        descriptor_set_apply(commands->device, set, update, data);
    return commands->device;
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
    struct command_buffer *commands = command_buffer_find(handle);
    struct device *device = commands->device;
    if ((push->stages & VK_SHADER_STAGE_COMPUTE_BIT) && push->offset < CAPTURE_MAX_PUSH_BYTES && push->bytes) {
        const uint32_t room = CAPTURE_MAX_PUSH_BYTES - push->offset;
        memmove(commands->bound.push_constants + push->offset, push->values, push->bytes < room ? push->bytes : room);
    }
    if (commands->meter.clocks_kernels && push->offset + push->bytes > push_address_offset(device))
        inside_note_push(commands, push);
    return device;
}

void hook_CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                           uint32_t bytes, const void *values) {
    push_constants(handle, &(struct push_constants_info){{0}, layout, stages, offset, bytes, values})
        ->vk.CmdPushConstants(handle, layout, stages, offset, bytes, values);
}

void hook_CmdPushConstants2(VkCommandBuffer handle, const struct push_constants_info *info) {
    push_constants(handle, info)->newer.CmdPushConstants2(handle, info);
}

static struct device *set_conditional(VkCommandBuffer handle, bool conditional) {
    struct command_buffer *commands = command_buffer_find(handle);
    groups_interrupt(commands);
    commands->bound.conditional = conditional;
    return commands->device;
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
    struct command_buffer *commands = command_buffer_find(handle);
    struct recording *recording = meter_recording(&commands->meter);
    if (recording && !recording_add_label(recording, name))
        meter_fail(&commands->meter);
    return &commands->device->vk;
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
