#include "command_buffer.h"

#include <string.h>
#include <utlist.h>

#include "base/hash.h"
#include "laps.h"
#include "run.h"

struct command_pool {
    const struct family *family;
    bool is_protected;
    struct command_buffer *buffers;
};

struct handle_map command_buffer_map;

void command_buffer_fail(struct command_buffer *commands) {
    if (commands->timed)
        commands->miss = CAPTURE_MISS_NO_RESOURCES;
    commands->timed = commands->laps.open = false;
    commands->laps.launch = LAUNCH_NONE;
}

struct recording *command_buffer_recording(struct command_buffer *commands) {
    if (!commands->recording) {
        commands->recording = recording_create(commands->device, commands->last_size);
        if (commands->recording)
            commands->recording->resets_itself = commands->recording->needs_copy = commands->resets_itself;
        else
            command_buffer_fail(commands);
    }
    return commands->recording;
}

void command_buffer_add_result(struct command_buffer *commands, struct handle_map *map, uint64_t handle) {
    if (command_buffer_recording(commands))
        recording_add_result(commands->recording, map, handle);
}

static void reset(struct command_buffer *commands) {
    recording_release(commands->recording);
    const size_t kept = offsetof(struct command_buffer, recording);
    memset((char *)commands + kept, 0, sizeof *commands - kept);
}

static void destroy(struct command_buffer *commands) {
    handle_map_take(&command_buffer_map, DISPATCHABLE(commands->handle));
    DL_DELETE(commands->pool->buffers, commands);
    recording_release(commands->recording);
    descriptor_set_destroy(commands->pushed);
    free(commands);
}

void command_pool_destroy(void *pool) {
    struct command_buffer *commands, *next;
    DL_FOREACH_SAFE (((struct command_pool *)pool)->buffers, commands, next)
        destroy(commands);
    free(pool);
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
    handle_map_put_copy(&device->command_pools, HANDLE(*created), &pool, sizeof pool);
    if (handle_map_get(&device->command_pools, HANDLE(*created)))
        return VK_SUCCESS;
    device->vk.DestroyCommandPool(handle, *created, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult hook_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                     VkCommandBuffer *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.AllocateCommandBuffers(handle, info, created);
    struct command_pool *pool = handle_map_get(&device->command_pools, HANDLE(info->commandPool));
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; i++) {
        struct command_buffer *commands = calloc(1, sizeof *commands);
        if (!commands || !handle_map_put(&command_buffer_map, DISPATCHABLE(created[i]), commands)) {
            free(commands);
            hook_FreeCommandBuffers(handle, info->commandPool, info->commandBufferCount, created);
            for (uint32_t j = 0; j < info->commandBufferCount; j++)
                created[j] = NULL;
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        commands->handle = created[i];
        commands->device = device;
        commands->pool = pool;
        commands->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        DL_APPEND(pool->buffers, commands);
    }
    return result;
}

DESTROY_HOOK(DestroyCommandPool, VkCommandPool, command_pools, command_pool_destroy)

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
    const struct command_pool *pool = handle_map_get(&device->command_pools, HANDLE(pool_handle));
    struct command_buffer *commands;
    DL_FOREACH (pool->buffers, commands)
        if (commands->recording)
            reset(commands);
    return device->vk.ResetCommandPool(handle, pool_handle, flags);
}

VkResult hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    struct command_buffer *commands = command_buffer_find(handle);
    reset(commands);
    return commands->device->vk.ResetCommandBuffer(handle, flags);
}

/* By a hash of a count, so that no rhythm of the program's can keep a buffer in or out. */
static bool is_sampled(void) {
    static _Atomic uint64_t count;
    const uint64_t turn = count++;
    return XXH3_64bits(&turn, sizeof turn) % run.settings.sample == 0;
}

static void choose_timing(struct command_buffer *commands, VkCommandBufferUsageFlags usage) {
    const struct family *family = commands->family;
    /* The host cannot reset queries between two executions that are in flight together. */
    commands->resets_itself =
        !commands->device->reads_on_host || (usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    const bool can_reset = family->flags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
    if (commands->pool->is_protected)
        commands->miss = CAPTURE_MISS_PROTECTED;
    else if (commands->device->is_group)
        commands->miss = CAPTURE_MISS_DEVICE_GROUP;
    else if (!family->valid_bits || (commands->resets_itself && !can_reset))
        commands->miss = CAPTURE_MISS_NO_TIMESTAMPS;
    else if (run.settings.sample > 1 && (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) && !is_sampled())
        commands->miss = CAPTURE_MISS_NOT_SAMPLED;
    else
        commands->timed = true;
}

VkResult hook_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    reset(commands);
    commands->family = commands->pool->family;
    commands->in_pass = commands->is_secondary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    choose_timing(commands, info->flags);
    return commands->device->vk.BeginCommandBuffer(handle, info);
}

VkResult hook_EndCommandBuffer(VkCommandBuffer handle) {
    struct command_buffer *commands = command_buffer_find(handle);
    laps_close(commands);
    struct recording *recording = commands->recording;
    if (recording) {
        commands->last_size = (struct recording_size){(uint32_t)recording->items.count, (uint32_t)recording->laps.count,
                                                      (uint32_t)recording->data.count};
        if (!commands->timed)
            recording->laps.count = 0;
    }
    if (!commands->timed) {
        commands->missed[commands->miss] += commands->dispatches;
        commands->dispatches = 0;
    }
    return commands->device->vk.EndCommandBuffer(handle);
}
