/* The life of a command buffer: its pool, and how it is allocated, begun, ended, reset and freed. */
#include <utlist.h>

#include "core/run.h"
#include "measure/policy.h"
#include "measure/stamps.h"
#include "record/counting.h"
#include "record/heaps.h"

struct handle_map command_buffer_map;

static void reset(struct command_buffer *commands) {
    recorder_close(commands);
    recording_release(commands->recorded.recording);
    commands->recorded = (struct recorded){0};
}

static void destroy(struct command_buffer *commands) {
    reset(commands);
    handle_map_take(&command_buffer_map, DISPATCHABLE(commands->handle));
    DL_DELETE(commands->pool->buffers, commands);
    free(commands);
}

static void command_pool_destroy(void *pool) {
    struct command_buffer *commands, *next;
    DL_FOREACH_SAFE (((struct command_pool *)pool)->buffers, commands, next)
        destroy(commands);
    free(pool);
}

void record_objects_forget(struct device *device) {
    handle_map_destroy(&device->record_objects->command_pools, command_pool_destroy);
    handle_map_destroy(&device->record_objects->render_passes, free);
}

/* Every hook counts on finding a command buffer's state, so these two and vkBeginCommandBuffer fail as the driver would
 * without memory. */
VkResult hook_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkCommandPool *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateCommandPool(handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;
    const struct command_pool pool = {.device = device,
                                      .family = device_family(device, info->queueFamilyIndex),
                                      .is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    handle_map_put_copy(&device->record_objects->command_pools, HANDLE(*created), &pool, sizeof pool);
    if (handle_map_get(&device->record_objects->command_pools, HANDLE(*created)))
        return VK_SUCCESS;
    device->vk.DestroyCommandPool(handle, *created, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult hook_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                     VkCommandBuffer *created) {
    struct device *device = device_find(handle);
    const VkResult result = ACTIVITY_TIMED(ALLOCATING, device->vk.AllocateCommandBuffers(handle, info, created));
    struct command_pool *pool = handle_map_get(&device->record_objects->command_pools, HANDLE(info->commandPool));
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
        commands->last_size = (struct recording_size){.works = 1, .laps = 1}; /* less than an empty array grows to */
        commands->pool = pool;
        commands->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        DL_APPEND(pool->buffers, commands);
    }
    return result;
}

DESTROY_HOOK(DestroyCommandPool, VkCommandPool, record_objects->command_pools, command_pool_destroy)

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
    const struct command_pool *pool = handle_map_get(&device->record_objects->command_pools, HANDLE(pool_handle));
    struct command_buffer *commands;
    DL_FOREACH (pool->buffers, commands)
        if (commands->recorded.recording || commands->recorder)
            reset(commands);
    return device->vk.ResetCommandPool(handle, pool_handle, flags);
}

VkResult hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    struct command_buffer *commands = command_buffer_find(handle);
    reset(commands);
    return commands->pool->device->vk.ResetCommandBuffer(handle, flags);
}

VkResult hook_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    reset(commands);
    struct recorder *recorder = recorder_open(commands);
    if (!recorder)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    recorder->in_pass = commands->is_secondary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    if (commands->is_secondary)
        commands->inherited_heaps = heaps_inherit(recorder, info->pInheritanceInfo);
    policy_begin(&recorder->meter, info->flags);
    if (run_counts())
        counting_begin(recorder, info, commands->is_secondary);
    recorder_choose_handlers(recorder);
    return recorder->device->vk.BeginCommandBuffer(handle, info);
}

VkResult hook_EndCommandBuffer(VkCommandBuffer handle) {
    struct command_buffer *commands = command_buffer_find(handle);
    if (commands->recorder && !commands->recorder->in_pass)
        stamps_close_lap(&commands->recorder->meter);
    const struct activity_mark begun = commands->recorder ? commands->recorder->meter.begun : (struct activity_mark){0};
    recorder_close(commands);
    const VkResult result = commands->pool->device->vk.EndCommandBuffer(handle);
    if (begun.thread && commands->recorded.recording)
        commands->recorded.recording->span = activity_end_recording(begun);
    return result;
}
