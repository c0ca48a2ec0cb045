/* The program's own queries. */
#include "record/groups.h"
#include "waits/waitable.h"

/* These two take microseconds on a GPU, and no barrier of the program's need set them apart from a kernel. */
void hook_CmdResetQueryPool(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count) {
    struct command_buffer *commands = command_buffer_find(handle);
    groups_close(commands);
    commands->device->vk.CmdResetQueryPool(handle, pool, first, count);
}

void hook_CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                                  VkBuffer target, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    struct command_buffer *commands = command_buffer_find(handle);
    groups_close(commands);
    commands->device->vk.CmdCopyQueryPoolResults(handle, pool, first, count, target, offset, stride, flags);
}

static const device_table *before_query(VkCommandBuffer handle, VkQueryPool pool) {
    struct command_buffer *commands = command_buffer_find(handle);
    groups_interrupt(commands);
    command_buffer_add_result(commands, &commands->device->waits->query_pools, HANDLE(pool));
    return &commands->device->vk;
}

void hook_CmdWriteTimestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query) {
    before_query(handle, pool)->CmdWriteTimestamp(handle, stage, pool, query);
}

void hook_CmdWriteTimestamp2(VkCommandBuffer handle, VkPipelineStageFlags2 stage, VkQueryPool pool, uint32_t query) {
    before_query(handle, pool)->CmdWriteTimestamp2(handle, stage, pool, query);
}

void hook_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query) {
    before_query(handle, pool)->CmdEndQuery(handle, pool, query);
}
