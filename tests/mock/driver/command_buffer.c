/* Command pools, and the life of a command buffer. */
#include <utlist.h>

#include "mock.h"

void command_record(VkCommandBuffer buffer, struct command command) {
    REQUIRE(buffer->state == BUFFER_RECORDING, "a command is recorded outside vkBegin and vkEndCommandBuffer");
    REQUIRE(!buffer->has_last_command, "a command follows the end of a counter that is scoped to its buffer");
    PUSH(&buffer->commands, command);
}

void command_require_family(VkCommandBuffer buffer, VkQueueFlags flags, const char *what) {
    REQUIRE(script.families.items[buffer->pool->family].queueFlags & flags,
            "%s on queue family %u, which cannot run it", what, buffer->pool->family);
}

static void buffer_clear(VkCommandBuffer buffer) {
    engine_lock();
    REQUIRE(!buffer->pending || buffer->pool->object.device->lost, "a pending command buffer is reset or freed");
    engine_unlock();
    buffer->state = BUFFER_INITIAL;
    buffer->commands.count = buffer->submissions = 0;
    buffer->bound = (struct bound){0};
    buffer->has_last_command = false;
}

static void buffer_free(VkCommandPool pool, VkCommandBuffer buffer) {
    buffer_clear(buffer);
    REQUIRE(pool->buffers && buffer->pool == pool, "a command buffer is freed to another pool");
    DL_DELETE(pool->buffers, buffer);
    ARRAY_FREE(&buffer->commands);
    free(buffer);
}

static VkResult buffer_reset(VkCommandBuffer buffer, VkCommandBufferResetFlags flags) {
    REQUIRE(buffer->pool->flags & VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
            "a command buffer is reset, which its pool does not allow");
    buffer_clear(buffer);
    return VK_SUCCESS;
}

static VkResult buffer_begin(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info) {
    REQUIRE(buffer->state != BUFFER_RECORDING, "a command buffer is begun twice");
    if (buffer->state != BUFFER_INITIAL)
        buffer_reset(buffer, 0);
    buffer->state = BUFFER_RECORDING;
    buffer->usage = info->flags;
    return VK_SUCCESS;
}

static VkResult buffer_end(VkCommandBuffer buffer) {
    REQUIRE(buffer->state == BUFFER_RECORDING, "a command buffer is ended without being begun");
    buffer->state = BUFFER_EXECUTABLE;
    return VK_SUCCESS;
}

static VkResult buffers_allocate(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *out) {
    bool fails = failure_is_due(FAIL_COMMAND_BUFFER);
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        VkCommandBuffer buffer = out[i] = fails ? NULL : mock_allocate(sizeof *buffer);
        if (!buffer)
            continue;
        set_loader_magic_value(buffer);
        buffer->pool = info->commandPool;
        DL_APPEND(buffer->pool->buffers, buffer);
    }
    return fails ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

static void buffers_free(VkDevice device, VkCommandPool pool, uint32_t count, const VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < count; i++)
        if (buffers[i])
            buffer_free(pool, buffers[i]);
}

static VkResult pool_create(VkDevice device, const VkCommandPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkCommandPool *out) {
    REQUIRE(info->queueFamilyIndex < script.families.count, "no queue family %u", info->queueFamilyIndex);
    if (failure_is_due(FAIL_COMMAND_POOL))
        return REFUSE(out, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    VkCommandPool pool = *out = object_create(device, "command pool", sizeof *pool);
    pool->family = info->queueFamilyIndex;
    pool->flags = info->flags;
    return VK_SUCCESS;
}

static VkResult pool_reset(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    VkCommandBuffer buffer;
    DL_FOREACH (pool->buffers, buffer)
        buffer_clear(buffer);
    return VK_SUCCESS;
}

static void pool_trim(VkDevice device, VkCommandPool pool, VkCommandPoolTrimFlags flags) {
}

static void pool_destroy(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks *allocator) {
    while (pool && pool->buffers)
        buffer_free(pool, pool->buffers);
    object_destroy(pool);
}

const struct entry command_buffer_entries[] = {
    ENTRY(vkCreateCommandPool, pool_create, 0),
    ENTRY(vkResetCommandPool, pool_reset, 0),
    ENTRY(vkTrimCommandPool, pool_trim, 1),
    ENTRY(vkDestroyCommandPool, pool_destroy, 0),
    ENTRY(vkAllocateCommandBuffers, buffers_allocate, 0),
    ENTRY(vkFreeCommandBuffers, buffers_free, 0),
    ENTRY(vkBeginCommandBuffer, buffer_begin, 0),
    ENTRY(vkEndCommandBuffer, buffer_end, 0),
    ENTRY(vkResetCommandBuffer, buffer_reset, 0),
    {0},
};
