/* Recording work and dependencies. */
#include <string.h>

#include "mock.h"

static void set_device_mask(VkCommandBuffer buffer, uint32_t mask) {
}

static void dispatch_record(VkCommandBuffer buffer, struct command command) {
    command_require_family(buffer, VK_QUEUE_COMPUTE_BIT, "a dispatch");
    command.kind = COMMAND_DISPATCH;
    command.units = UNIT_COMPUTE;
    kernel_prepare(buffer, &command);
    command_record(buffer, command);
}

static void dispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z) {
    uint64_t workgroups = (uint64_t)x * y * z;
    dispatch_record(buffer, (struct command){.act.grid = {x, y, z},
                                             .shapes = workgroups > MOCK_WIDTH ? SHAPE_LARGE : SHAPE_DIRECT});
}

static void dispatch_base(VkCommandBuffer buffer, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x,
                          uint32_t y, uint32_t z) {
    dispatch(buffer, x, y, z);
}

static void dispatch_indirect(VkCommandBuffer buffer, VkBuffer grid, VkDeviceSize offset) {
    REQUIRE(offset + sizeof(VkDispatchIndirectCommand) <= grid->bytes, "an indirect grid lies outside its buffer");
    dispatch_record(buffer, (struct command){.source = grid, .source_offset = offset, .shapes = SHAPE_INDIRECT});
}

static void transfer_record(VkCommandBuffer buffer, struct command command) {
    REQUIRE(command.target_offset + command.value <= command.target->bytes &&
                (!command.source || command.source_offset + command.value <= command.source->bytes),
            "a copy or fill runs past the end of its buffer");
    command.units = UNIT_TRANSFER;
    command.shapes = SHAPE_COPY;
    command_record(buffer, command);
}

static void copy_buffer(VkCommandBuffer buffer, VkBuffer source, VkBuffer target, uint32_t count,
                        const VkBufferCopy *regions) {
    for (uint32_t i = 0; i < count; i++)
        transfer_record(buffer, (struct command){.kind = COMMAND_COPY,
                                                 .source = source,
                                                 .source_offset = regions[i].srcOffset,
                                                 .target = target,
                                                 .target_offset = regions[i].dstOffset,
                                                 .value = regions[i].size});
}

static void copy_buffer2(VkCommandBuffer buffer, const VkCopyBufferInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const VkBufferCopy2 *region = &info->pRegions[i];
        copy_buffer(buffer, info->srcBuffer, info->dstBuffer, 1,
                    &(VkBufferCopy){region->srcOffset, region->dstOffset, region->size});
    }
}

static void fill_buffer(VkCommandBuffer buffer, VkBuffer target, VkDeviceSize offset, VkDeviceSize bytes,
                        uint32_t word) {
    transfer_record(buffer, (struct command){.kind = COMMAND_FILL,
                                             .target = target,
                                             .target_offset = offset,
                                             .value = bytes == VK_WHOLE_SIZE ? target->bytes - offset : bytes,
                                             .word = word});
}

/* Word by word, which suits the indirect grids that it is used for. */
static void update_buffer(VkCommandBuffer buffer, VkBuffer target, VkDeviceSize offset, VkDeviceSize bytes,
                          const void *data) {
    for (uint32_t at = 0, word; at < bytes; at += sizeof word) {
        memcpy(&word, (const uint8_t *)data + at, sizeof word);
        fill_buffer(buffer, target, offset + at, sizeof word, word);
    }
}

static void unknown_work(VkCommandBuffer buffer, int64_t duration_ns) {
    command_record(buffer, (struct command){.kind = COMMAND_WORK, .units = UNIT_COMPUTE, .duration_ns = duration_ns});
}

static void execute_commands(VkCommandBuffer buffer, uint32_t count, const VkCommandBuffer *secondaries) {
    for (uint32_t i = 0; i < count; i++)
        command_record(buffer, (struct command){.kind = COMMAND_EXECUTE, .buffer = secondaries[i]});
}

/* The units whose earlier work a dependency waits for. Like a real one, the GPU then holds back all that follows. */
static uint32_t dependency_units(VkCommandBuffer buffer, VkPipelineStageFlags2 source, VkPipelineStageFlags2 target) {
    if ((source | target) & VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT)
        command_require_family(buffer, VK_QUEUE_COMPUTE_BIT, "a barrier at the compute stage");
    if (!(target & ~(VK_PIPELINE_STAGE_2_HOST_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT)))
        return 0;
    if (source & (VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT))
        return UNIT_ALL;
    bool transfer =
        source & (VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT | VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT);
    return (source & VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT ? UNIT_COMPUTE : 0) | (transfer ? UNIT_TRANSFER : 0);
}

static void barrier_record(VkCommandBuffer buffer, uint32_t units, uint32_t shapes, uint32_t memory_count,
                           uint32_t buffer_count, uint32_t image_count) {
    shapes |= (memory_count ? SHAPE_MEMORY : 0) | (buffer_count ? SHAPE_BUFFER : 0) | (image_count ? SHAPE_IMAGE : 0);
    command_record(
        buffer, (struct command){.kind = COMMAND_BARRIER, .units = units, .shapes = shapes ? shapes : SHAPE_EXECUTION});
}

static void barrier(VkCommandBuffer buffer, VkPipelineStageFlags source, VkPipelineStageFlags target,
                    VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                    uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                    const VkImageMemoryBarrier *images) {
    barrier_record(buffer, dependency_units(buffer, source, target), 0, memory_count, buffer_count, image_count);
}

static void barrier2(VkCommandBuffer buffer, const VkDependencyInfo *info) {
    device_require(buffer->pool->object.device, ABILITY_SYNC2, "vkCmdPipelineBarrier2");
    uint32_t units = 0;
#define ADD_UNITS(count, barriers)                                                                                     \
    for (uint32_t i = 0; i < info->count; i++)                                                                         \
    units |= dependency_units(buffer, info->barriers[i].srcStageMask, info->barriers[i].dstStageMask)
    ADD_UNITS(memoryBarrierCount, pMemoryBarriers);
    ADD_UNITS(bufferMemoryBarrierCount, pBufferMemoryBarriers);
    ADD_UNITS(imageMemoryBarrierCount, pImageMemoryBarriers);
#undef ADD_UNITS
    barrier_record(buffer, units, SHAPE_SYNC2, info->memoryBarrierCount, info->bufferMemoryBarrierCount,
                   info->imageMemoryBarrierCount);
}

static uint32_t count_barriers(VkCommandBuffer buffer) {
    uint32_t count = 0;
    ARRAY_EACH (command, &buffer->commands)
        count += command->kind == COMMAND_BARRIER;
    return count;
}

static void event_record(VkCommandBuffer buffer, VkEvent event, uint64_t value) {
    command_record(
        buffer,
        (struct command){.kind = COMMAND_SIGNAL, .signal = (struct signal *)event, .value = value, .deferred = true});
}

static void set_event(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags stages) {
    event_record(buffer, event, 1);
}

static void set_event2(VkCommandBuffer buffer, VkEvent event, const VkDependencyInfo *info) {
    event_record(buffer, event, 1);
}

static void reset_event(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags stages) {
    event_record(buffer, event, 0);
}

static void reset_event2(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags2 stages) {
    event_record(buffer, event, 0);
}

static void wait_record(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags2 target) {
    command_record(buffer, (struct command){.kind = COMMAND_WAIT,
                                            .signal = (struct signal *)event,
                                            .value = 1,
                                            .shapes = SHAPE_EVENT,
                                            .at_top = stages_hold_everything(target)});
}

static void wait_events(VkCommandBuffer buffer, uint32_t count, const VkEvent *events, VkPipelineStageFlags source,
                        VkPipelineStageFlags target, uint32_t memory_count, const VkMemoryBarrier *memory,
                        uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                        const VkImageMemoryBarrier *images) {
    for (uint32_t i = 0; i < count; i++)
        wait_record(buffer, events[i], target);
}

static void wait_events2(VkCommandBuffer buffer, uint32_t count, const VkEvent *events, const VkDependencyInfo *infos) {
    for (uint32_t i = 0; i < count; i++)
        wait_record(buffer, events[i], infos[i].memoryBarrierCount ? infos[i].pMemoryBarriers->dstStageMask : 0);
}

static VkResult override_performance(VkCommandBuffer buffer, const VkPerformanceOverrideInfoINTEL *info) {
    return VK_SUCCESS;
}

const struct entry command_entries[] = {
    ENTRY(vkCmdSetDeviceMask, set_device_mask, 1),
    ENTRY(vkCmdDispatch, dispatch, 0),
    ENTRY(vkCmdDispatchBase, dispatch_base, 1),
    ENTRY(vkCmdDispatchIndirect, dispatch_indirect, 0),
    ENTRY(vkCmdCopyBuffer, copy_buffer, 0),
    ENTRY(vkCmdCopyBuffer2, copy_buffer2, 3),
    ENTRY(vkCmdFillBuffer, fill_buffer, 0),
    ENTRY(vkCmdUpdateBuffer, update_buffer, 0),
    ENTRY(vkCmdWorkMOCK, unknown_work, 0),
    ENTRY(vkCountBarriersMOCK, count_barriers, 0),
    ENTRY(vkCmdExecuteCommands, execute_commands, 0),
    ENTRY(vkCmdPipelineBarrier, barrier, 0),
    ENTRY(vkCmdSetEvent, set_event, 0),
    ENTRY(vkCmdResetEvent, reset_event, 0),
    ENTRY(vkCmdWaitEvents, wait_events, 0),
    ENTRY(vkCmdPipelineBarrier2, barrier2, 3),
    ENTRY(vkCmdSetEvent2, set_event2, 3),
    ENTRY(vkCmdResetEvent2, reset_event2, 3),
    ENTRY(vkCmdWaitEvents2, wait_events2, 3),
    EXTENSION_ENTRY(vkCmdPipelineBarrier2KHR, barrier2, ABILITY_SYNC2),
    EXTENSION_ENTRY(vkCmdSetEvent2KHR, set_event2, ABILITY_SYNC2),
    EXTENSION_ENTRY(vkCmdResetEvent2KHR, reset_event2, ABILITY_SYNC2),
    EXTENSION_ENTRY(vkCmdWaitEvents2KHR, wait_events2, ABILITY_SYNC2),
    EXTENSION_ENTRY(vkCmdSetPerformanceOverrideINTEL, override_performance, ABILITY_INTEL),
    {0},
};
