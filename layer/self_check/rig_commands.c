/* What the rig records, and how it is run. */
#include "self_check/rig.h"

#include "base/clock.h"
#include "measure/boundary.h"

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static VkImageMemoryBarrier image_barrier(const struct check_rig *rig, VkImageLayout from, VkAccessFlags source) {
    return (VkImageMemoryBarrier){.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                  .srcAccessMask = source,
                                  .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
                                  .oldLayout = from,
                                  .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                  .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .image = rig->image,
                                  .subresourceRange = whole_image};
}

bool rig_warm_up(struct check_rig *rig) {
    if (!rig_begin(rig))
        return false;
    const device_table *vk = &rig->device->vk;
    const VkImageMemoryBarrier image = image_barrier(rig, VK_IMAGE_LAYOUT_UNDEFINED, 0);
    const VkMemoryBarrier grid = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vk->CmdUpdateBuffer(rig->commands, rig->buffer.handle, RIG_GRID_AT, sizeof(VkDispatchIndirectCommand),
                        &(VkDispatchIndirectCommand){1, 1, 1});
    rig_copy(rig);
    vk->CmdPipelineBarrier(rig->commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                           &grid, 0, NULL, 1, &image);
    rig_dispatch(rig, 1, 1, 0);
    rig_stamp(rig, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    return rig_run(rig);
}

static bool begin_buffer(struct check_rig *rig) {
    const device_table *vk = &rig->device->vk;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    VkCommandBuffer *buffer = &rig->buffers[rig->buffer_count++];
    if (!*buffer)
        *buffer = device_own_commands(rig->device, rig->queue->family->index, &rig->pool);
    rig->commands = *buffer;
    if (!rig->commands || !RIG_DOES(BeginCommandBuffer(rig->commands, &info)))
        return false;
    if (rig->pipeline) {
        vk->CmdBindPipeline(rig->commands, VK_PIPELINE_BIND_POINT_COMPUTE, rig->pipeline);
        vk->CmdBindDescriptorSets(rig->commands, VK_PIPELINE_BIND_POINT_COMPUTE, rig->layout, 0, 1, &rig->set, 0, NULL);
    }
    return true;
}

bool rig_begin(struct check_rig *rig) {
    if (rig->timed_out || clock_now_ns() > rig->deadline_ns)
        return false;
    rig->stamp_count = rig->buffer_count = 0;
    if (!begin_buffer(rig))
        return false;
    rig->device->vk.CmdResetQueryPool(rig->commands, rig->queries, 0, rig->pipeline ? RIG_STAMPS : 1);
    return true;
}

bool rig_next_buffer(struct check_rig *rig) {
    return RIG_DOES(EndCommandBuffer(rig->commands)) && begin_buffer(rig);
}

void rig_dispatch(struct check_rig *rig, uint32_t groups, uint32_t rounds, uint32_t link) {
    const device_table *vk = &rig->device->vk;
    const uint32_t push[] = {0, rounds, link};
    vk->CmdPushConstants(rig->commands, rig->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, push);
    if (groups)
        vk->CmdDispatch(rig->commands, groups, 1, 1);
    else
        vk->CmdDispatchIndirect(rig->commands, rig->buffer.handle, RIG_GRID_AT);
}

void rig_copy(struct check_rig *rig) {
    rig->device->vk.CmdCopyBuffer(rig->commands, rig->buffer.handle, rig->buffer.handle, 1,
                                  &(VkBufferCopy){RIG_HALVES_AT, RIG_HALVES_AT + rig->copy_bytes, rig->copy_bytes});
}

void rig_barrier(struct check_rig *rig, uint32_t trait) {
    const bool copies = trait == TRAIT_COPY;
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | (copies ? VK_PIPELINE_STAGE_TRANSFER_BIT : 0);
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | (copies ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
    const VkAccessFlags uses = writes | VK_ACCESS_SHADER_READ_BIT | (copies ? VK_ACCESS_TRANSFER_READ_BIT : 0);
    if (trait == TRAIT_SYNCHRONIZATION2) {
        const VkMemoryBarrier2 memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, NULL, stages, writes, stages, uses};
        rig->device->vk.CmdPipelineBarrier2(rig->commands,
                                            &(VkDependencyInfo){.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                                                .memoryBarrierCount = 1,
                                                                .pMemoryBarriers = &memory});
        return;
    }
    const VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, writes, uses};
    const VkBufferMemoryBarrier buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                          .srcAccessMask = writes,
                                          .dstAccessMask = uses,
                                          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .buffer = rig->buffer.handle,
                                          .size = RIG_GRID_AT};
    const VkImageMemoryBarrier image = image_barrier(rig, VK_IMAGE_LAYOUT_GENERAL, writes);
    const bool is_memory = !(trait & (TRAIT_EXECUTION_BARRIER | TRAIT_BUFFER_BARRIER | TRAIT_IMAGE_BARRIER));
    rig->device->vk.CmdPipelineBarrier(rig->commands, stages, stages, 0, is_memory, &memory,
                                       trait == TRAIT_BUFFER_BARRIER, &buffer, trait == TRAIT_IMAGE_BARRIER, &image);
}

void rig_full_barrier(struct check_rig *rig) {
    device_full_barrier(rig->device, rig->commands);
}

void rig_clear_links(struct check_rig *rig) {
    rig->device->vk.CmdFillBuffer(rig->commands, rig->buffer.handle, 0, RIG_LINKS * sizeof(uint32_t), 0);
    rig_full_barrier(rig);
}

void rig_save_links(struct check_rig *rig) {
    const struct block *block = rig->readback;
    rig_full_barrier(rig);
    rig->device->vk.CmdCopyBuffer(rig->commands, rig->buffer.handle, block->buffer, 1,
                                  &(VkBufferCopy){0, block->first * sizeof(uint64_t), RIG_LINKS * sizeof(uint32_t)});
    rig_full_barrier(rig);
}

uint32_t rig_link(const struct check_rig *rig, uint32_t link) {
    uint32_t links[RIG_LINKS];
    memcpy(links, rig->readback->mapped + rig->readback->first, sizeof links);
    return links[link];
}

void rig_dispatch_twin(struct check_rig *rig, uint32_t groups, uint32_t rounds, VkDeviceAddress slot) {
    rig->device->vk.CmdBindPipeline(rig->commands, VK_PIPELINE_BIND_POINT_COMPUTE, (VkPipeline)rig->twin.handle);
    rig->device->vk.CmdPushConstants(rig->commands, rig->twin.layout, rig->twin.address_stages,
                                     push_address_offset(rig->device), sizeof slot, &slot);
    rig_dispatch(rig, groups, rounds, 0);
}

uint32_t rig_stamp(struct check_rig *rig, VkPipelineStageFlagBits stage) {
    rig->device->vk.CmdWriteTimestamp(rig->commands, stage, rig->queries, rig->stamp_count);
    return rig->stamp_count++;
}

bool rig_run(struct check_rig *rig) {
    VkDevice device = rig->device->handle;
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = rig->buffer_count,
                               .pCommandBuffers = rig->buffers};
    if (!RIG_DOES(EndCommandBuffer(rig->commands)) || !RIG_DOES(QueueSubmit(rig->queue->handle, 1, &info, rig->fence)))
        return false;
    const int64_t left_ns = rig->deadline_ns + rig->grace_ns - clock_now_ns();
    const VkResult result = rig->device->vk.WaitForFences(device, 1, &rig->fence, VK_TRUE, left_ns > 0 ? left_ns : 0);
    rig->timed_out = result == VK_TIMEOUT;
    return result == VK_SUCCESS && RIG_DOES(ResetFences(device, 1, &rig->fence)) &&
           RIG_DOES(GetQueryPoolResults(device, rig->queries, 0, rig->stamp_count, sizeof rig->stamps, rig->stamps,
                                        sizeof *rig->stamps, VK_QUERY_RESULT_64_BIT));
}

double rig_elapsed_ns(const struct check_rig *rig, uint32_t from, uint32_t to) {
    const double ticks = ticks_between(rig->stamps[from], rig->stamps[to], family_tick_mask(rig->queue->family));
    return ticks < 0 ? -1 : ticks * rig->device->record.tick_ns;
}
