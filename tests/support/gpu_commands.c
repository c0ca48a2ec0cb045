/* Recording command buffers. */
#include "gpu.h"

VkCommandPool gpu_pool(struct gpu *gpu, uint32_t family, VkCommandPoolCreateFlags flags) {
    VkCommandPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .flags = flags, .queueFamilyIndex = family};
    VkCommandPool pool;
    GPU_CHECK(vkCreateCommandPool(gpu->device, &info, NULL, &pool));
    gpu_own(gpu, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)pool);
    return pool;
}

VkCommandBuffer gpu_commands_in(const struct gpu *gpu, VkCommandPool pool, VkCommandBufferLevel level) {
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool,
                                        .level = level,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    GPU_CHECK(vkAllocateCommandBuffers(gpu->device, &info, &commands));
    return commands;
}

VkCommandBuffer gpu_commands(const struct gpu *gpu, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin(commands, usage);
    return commands;
}

void gpu_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    VkCommandBufferInheritanceInfo nothing = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage, .pInheritanceInfo = &nothing};
    GPU_CHECK(vkBeginCommandBuffer(commands, &info));
}

void gpu_end(VkCommandBuffer commands) {
    GPU_CHECK(vkEndCommandBuffer(commands));
}

void gpu_bind(VkCommandBuffer commands, const struct gpu_kernel *kernel, VkDescriptorSet set, const void *push) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    if (set)
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout, 0, 1, &set, 0, NULL);
    if (push)
        vkCmdPushConstants(commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, kernel->push_bytes, push);
}

void gpu_copy(VkCommandBuffer commands, const struct gpu_buffer *from, const struct gpu_buffer *to) {
    VkBufferCopy region = {.size = from->bytes < to->bytes ? from->bytes : to->bytes};
    vkCmdCopyBuffer(commands, from->handle, to->handle, 1, &region);
}

static void memory_barrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkAccessFlags writes,
                           VkPipelineStageFlags after, VkAccessFlags uses) {
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = writes, .dstAccessMask = uses};
    vkCmdPipelineBarrier(commands, before, after, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void gpu_barrier(VkCommandBuffer commands) {
    memory_barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
}

void gpu_barrier_between(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after) {
    memory_barrier(commands, before, VK_ACCESS_MEMORY_WRITE_BIT, after,
                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

void gpu_barrier_all(VkCommandBuffer commands) {
    gpu_barrier_between(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                        VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT);
}

void gpu_label_begin(const struct gpu *gpu, VkCommandBuffer commands, const char *name) {
    VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    if (gpu->has_debug_utils)
        GPU_PROC(gpu, vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
}

void gpu_label_end(const struct gpu *gpu, VkCommandBuffer commands) {
    if (gpu->has_debug_utils)
        GPU_PROC(gpu, vkCmdEndDebugUtilsLabelEXT)(commands);
}
