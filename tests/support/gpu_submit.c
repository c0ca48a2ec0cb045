/* Submitting work, and waiting for it. */
#include "gpu.h"

#include <errno.h>
#include <time.h>

void gpu_submit(const struct gpu *gpu, const struct gpu_batch *batch) {
    VkPipelineStageFlags stage = batch->wait_stage ? batch->wait_stage : VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkTimelineSemaphoreSubmitInfo values = {.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .waitSemaphoreValueCount = batch->wait != VK_NULL_HANDLE,
                                            .pWaitSemaphoreValues = &batch->wait_value,
                                            .signalSemaphoreValueCount = batch->signal != VK_NULL_HANDLE,
                                            .pSignalSemaphoreValues = &batch->signal_value};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .pNext = batch->wait_value || batch->signal_value ? &values : NULL,
                         .waitSemaphoreCount = values.waitSemaphoreValueCount,
                         .pWaitSemaphores = &batch->wait,
                         .pWaitDstStageMask = &stage,
                         .commandBufferCount = batch->commands != VK_NULL_HANDLE,
                         .pCommandBuffers = &batch->commands,
                         .signalSemaphoreCount = values.signalSemaphoreValueCount,
                         .pSignalSemaphores = &batch->signal};
    GPU_CHECK(vkQueueSubmit(gpu->queues[batch->queue].handle, 1, &info, batch->fence));
}

void gpu_idle(const struct gpu *gpu) {
    GPU_CHECK(vkQueueWaitIdle(gpu->queues[0].handle));
}

void gpu_run(const struct gpu *gpu, VkCommandBuffer commands) {
    gpu_end(commands);
    gpu_submit(gpu, &(struct gpu_batch){.commands = commands});
    gpu_idle(gpu);
}

VkFence gpu_fence(struct gpu *gpu) {
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    GPU_CHECK(vkCreateFence(gpu->device, &info, NULL, &fence));
    gpu_own(gpu, VK_OBJECT_TYPE_FENCE, (uint64_t)fence);
    return fence;
}

void gpu_fence_wait(const struct gpu *gpu, VkFence fence) {
    GPU_CHECK(vkWaitForFences(gpu->device, 1, &fence, VK_TRUE, UINT64_MAX));
    GPU_CHECK(vkResetFences(gpu->device, 1, &fence));
}

VkEvent gpu_event(struct gpu *gpu) {
    VkEventCreateInfo info = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    VkEvent event;
    GPU_CHECK(vkCreateEvent(gpu->device, &info, NULL, &event));
    gpu_own(gpu, VK_OBJECT_TYPE_EVENT, (uint64_t)event);
    return event;
}

static VkSemaphore semaphore_create(struct gpu *gpu, const void *next) {
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = next};
    VkSemaphore semaphore;
    GPU_CHECK(vkCreateSemaphore(gpu->device, &info, NULL, &semaphore));
    gpu_own(gpu, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)semaphore);
    return semaphore;
}

VkSemaphore gpu_semaphore(struct gpu *gpu) {
    return semaphore_create(gpu, NULL);
}

VkSemaphore gpu_timeline(struct gpu *gpu) {
    return semaphore_create(gpu, &(VkSemaphoreTypeCreateInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                                              .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE});
}

void gpu_timeline_signal(const struct gpu *gpu, VkSemaphore timeline, uint64_t value) {
    VkSemaphoreSignalInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = value};
    GPU_CHECK(vkSignalSemaphore(gpu->device, &info));
}

void gpu_timeline_wait(const struct gpu *gpu, VkSemaphore timeline, uint64_t value) {
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &timeline,
                                .pValues = &value};
    GPU_CHECK(vkWaitSemaphores(gpu->device, &info, UINT64_MAX));
}

void gpu_sleep_ms(uint32_t ms) {
    struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
