#include "record/command_buffer.h"

#include <string.h>
#include <utlist.h>

#include "measure/policy.h"
#include "measure/stamps.h"

struct command_pool {
    const struct family *family;
    bool is_protected;
    struct command_buffer *buffers;
};

struct handle_map command_buffer_map;

void command_buffer_add_result(struct command_buffer *commands, struct handle_map *map, uint64_t handle) {
    if (meter_recording(&commands->meter))
        recording_add_result(commands->meter.recording, map, handle);
}

static void reset(struct command_buffer *commands) {
    meter_reset(&commands->meter);
    commands->covered_words.count = 0;
    const size_t kept = offsetof(struct command_buffer, in_pass);
    memset((char *)commands + kept, 0, sizeof *commands - kept);
}

static void destroy(struct command_buffer *commands) {
    handle_map_take(&command_buffer_map, DISPATCHABLE(commands->meter.handle));
    DL_DELETE(commands->pool->buffers, commands);
    recording_release(commands->meter.recording);
    descriptor_set_destroy(commands->pushed);
    ARRAY_FREE(&commands->covered_words);
    free(commands);
}

static void command_pool_destroy(void *pool) {
    struct command_buffer *commands, *next;
    DL_FOREACH_SAFE (((struct command_pool *)pool)->buffers, commands, next)
        destroy(commands);
    free(pool);
}

void recorders_forget(struct device *device) {
    handle_map_destroy(&device->recorders->command_pools, command_pool_destroy);
    handle_map_destroy(&device->recorders->render_passes, free);
}

/* Every hook counts on finding a command buffer's state, so these two fail as the driver would without memory. */
VkResult hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkCommandPool *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateCommandPool(handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;
    const struct command_pool pool = {.family = &device->families[info->queueFamilyIndex],
                                      .is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    handle_map_put_copy(&device->recorders->command_pools, HANDLE(*created), &pool, sizeof pool);
    if (handle_map_get(&device->recorders->command_pools, HANDLE(*created)))
        return VK_SUCCESS;
    device->vk.DestroyCommandPool(handle, *created, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult hook_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                     VkCommandBuffer *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.AllocateCommandBuffers(handle, info, created);
    struct command_pool *pool = handle_map_get(&device->recorders->command_pools, HANDLE(info->commandPool));
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        struct command_buffer *commands = calloc(1, sizeof *commands);
        if (!commands || !handle_map_put(&command_buffer_map, DISPATCHABLE(created[i]), commands)) {
            free(commands);
            hook_FreeCommandBuffers(handle, info->commandPool, info->commandBufferCount, created);
            for (uint32_t j = 0; j < info->commandBufferCount; j++)
                created[j] = NULL;
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        commands->meter = (struct meter){
            .handle = created[i], .device = device, .family = pool->family, .is_protected = pool->is_protected};
        commands->device = device;
        commands->pool = pool;
        commands->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        DL_APPEND(pool->buffers, commands);
    }
    return result;
}

DESTROY_HOOK(DestroyCommandPool, VkCommandPool, recorders->command_pools, command_pool_destroy)

void hook_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < count; i++) {
        struct command_buffer *commands = command_buffer_find(buffers[i]);
        if (commands)
            destroy(commands);
    }
    device_find(handle)->vk.FreeCommandBuffers(handle, pool, count, buffers);
}

VkResult hook_ResetCommandPool(VkDevice handle, VkCommandPool pool_handle, VkCommandPoolResetFlags flags) {
    struct device *device = device_find(handle);
    const struct command_pool *pool = handle_map_get(&device->recorders->command_pools, HANDLE(pool_handle));
    struct command_buffer *commands;
    DL_FOREACH (pool->buffers, commands)
        if (commands->meter.recording)
            reset(commands);
    return device->vk.ResetCommandPool(handle, pool_handle, flags);
}

VkResult hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    struct command_buffer *commands = command_buffer_find(handle);
    reset(commands);
    return commands->device->vk.ResetCommandBuffer(handle, flags);
}

VkResult hook_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    reset(commands);
    commands->in_pass = commands->is_secondary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    policy_begin(&commands->meter, info->flags);
    return commands->device->vk.BeginCommandBuffer(handle, info);
}

VkResult hook_EndCommandBuffer(VkCommandBuffer handle) {
    struct command_buffer *commands = command_buffer_find(handle);
    if (!commands->in_pass)
        stamps_close_lap(&commands->meter);
    meter_finish(&commands->meter);
    return commands->device->vk.EndCommandBuffer(handle);
}
