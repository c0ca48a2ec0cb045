/* The program's own queries. */
#include "record/groups.h"
#include "waits/waitable.h"

/* These two take microseconds on a GPU, and no barrier of the program's need set them apart from a kernel. */
void hook_CmdResetQueryPool(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count) {
    struct recorder *recorder = recorder_find(handle);
    groups_close(recorder);
    recorder->device->vk.CmdResetQueryPool(handle, pool, first, count);
}

void hook_CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                                  VkBuffer target, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    struct recorder *recorder = recorder_find(handle);
    groups_close(recorder);
    recorder->device->vk.CmdCopyQueryPoolResults(handle, pool, first, count, target, offset, stride, flags);
}

static const device_table *before_query(VkCommandBuffer handle, VkQueryPool pool) {
    struct recorder *recorder = recorder_find(handle);
    groups_interrupt(recorder);
    recorder_add_result(recorder, &recorder->device->waits->query_pools, HANDLE(pool));
    return &recorder->device->vk;
}

void hook_CmdWriteTimestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query) {
    before_query(handle, pool)->CmdWriteTimestamp(handle, stage, pool, query);
}

void hook_CmdWriteTimestamp2(VkCommandBuffer handle, VkPipelineStageFlags2 stage, VkQueryPool pool, uint32_t query) {
    before_query(handle, pool)->CmdWriteTimestamp2(handle, stage, pool, query);
}

/* The end of a performance query may have to be its buffer's last command, so the closing stamp goes first. */
void hook_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query) {
    struct recorder *recorder = recorder_find(handle);
    if (recorder->device->features & FEATURE_PERFORMANCE_QUERIES)
        groups_close(recorder);
    before_query(handle, pool)->CmdEndQuery(handle, pool, query);
}
