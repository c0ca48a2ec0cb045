/* Barriers and events, in both versions. */
#include "chain.h"
#include "laps.h"

#define WRITES                                                                                                         \
    (VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT |            \
     VK_ACCESS_2_MEMORY_WRITE_BIT)

/* A driver may treat a barrier that makes no write available as an execution barrier. */
static uint32_t shape_of(VkAccessFlags2 source_access, uint32_t shape) {
    return source_access & WRITES ? shape : shape | SHAPE_EXECUTION_BARRIER;
}

/* A layout transition or a change of owner is work of its own. Both versions of a barrier have these member names. */
#define CHANGES_OWNER(barrier) ((barrier)->srcQueueFamilyIndex != (barrier)->dstQueueFamilyIndex)
#define CHANGES_IMAGE(barrier) ((barrier)->oldLayout != (barrier)->newLayout || CHANGES_OWNER(barrier))

struct barriers {
    uint32_t memory_count, buffer_count, image_count;
    const VkMemoryBarrier *memory;
    const VkBufferMemoryBarrier *buffers;
    const VkImageMemoryBarrier *images;
};

/* Closes the lap if the barriers do work. Returns their shapes. */
static inline uint32_t before_barriers(struct command_buffer *commands, const struct barriers *all) {
    VkAccessFlags access = 0;
    bool works = false;
    for (uint32_t i = 0; i < all->memory_count; i++)
        access |= all->memory[i].srcAccessMask;
    for (uint32_t i = 0; i < all->buffer_count; i++) {
        access |= all->buffers[i].srcAccessMask;
        works |= CHANGES_OWNER(&all->buffers[i]);
    }
    for (uint32_t i = 0; i < all->image_count; i++) {
        access |= all->images[i].srcAccessMask;
        works |= CHANGES_IMAGE(&all->images[i]);
    }
    if (works)
        laps_close(commands);
    return shape_of(access,
                    (all->buffer_count ? SHAPE_BUFFER_BARRIER : 0) | (all->image_count ? SHAPE_IMAGE_BARRIER : 0));
}

static void close_for_work_in(struct command_buffer *commands, const VkDependencyInfo *info) {
    bool works = false;
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        works |= CHANGES_OWNER(&info->pBufferMemoryBarriers[i]);
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
        works |= CHANGES_IMAGE(&info->pImageMemoryBarriers[i]);
    if (works)
        laps_close(commands);
}

/* The barriers of one command do not chain with each other, so each is applied to the order as it was before. */
static void add_scopes(struct command_buffer *commands, const struct order *before, const void *barrier,
                       uint32_t shapes) {
    VkMemoryBarrier2 scopes; /* every kind of barrier begins like this one */
    __builtin_memcpy(&scopes, barrier, sizeof scopes);
    struct order alone = *before;
    order_add_dependency(&alone, &commands->laps.last_dependency, scopes.srcStageMask, scopes.dstStageMask);
    for (int stage = 0; stage < STAGE_WORK_COUNT; stage++) {
        commands->laps.order.after[stage] |= alone.after[stage];
        commands->laps.order.direct[stage] |= alone.direct[stage];
    }
    commands->laps.barrier_shapes |= shape_of(scopes.srcAccessMask, shapes | SHAPE_SYNCHRONIZATION2);
}

static void add_dependencies(struct command_buffer *commands, const VkDependencyInfo *info, uint32_t shapes) {
    if (commands->in_pass)
        return;
    const struct order before = commands->laps.order;
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        add_scopes(commands, &before, &info->pMemoryBarriers[i], shapes);
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        add_scopes(commands, &before, &info->pBufferMemoryBarriers[i], shapes | SHAPE_BUFFER_BARRIER);
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
        add_scopes(commands, &before, &info->pImageMemoryBarriers[i], shapes | SHAPE_IMAGE_BARRIER);
    const struct memory_range_barriers_info *ranges = chain_find(info->pNext, STRUCTURE_MEMORY_RANGE_BARRIERS);
    for (uint32_t i = 0; ranges && i < ranges->count; i++)
        add_scopes(commands, &before, &ranges->barriers[i], SHAPE_UNPROVED);
}

void hook_CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags source, VkPipelineStageFlags destination,
                             VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                             uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                             const VkImageMemoryBarrier *images) {
    struct command_buffer *commands = command_buffer_find(handle);
    const struct barriers all = {memory_count, buffer_count, image_count, memory, buffers, images};
    laps_add_dependency(commands, source, destination, before_barriers(commands, &all));
    laps_before_barrier(commands);
    commands->device->vk.CmdPipelineBarrier(handle, source, destination, flags, memory_count, memory, buffer_count,
                                            buffers, image_count, images);
}

void hook_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    close_for_work_in(commands, info);
    add_dependencies(commands, info, 0);
    laps_before_barrier(commands);
    commands->device->vk.CmdPipelineBarrier2(handle, info);
}

/* The newest set of an event in this command buffer, or NULL. */
static const struct event_set *find_set(const struct lap_state *state, VkEvent event) {
    for (uint32_t age = 1; age <= RECENT_EVENTS && age <= state->set_count; age++) {
        const struct event_set *set = &state->sets[(state->set_count - age) % RECENT_EVENTS];
        if (set->event == event)
            return set;
    }
    return NULL;
}

static const device_table *before_set(VkCommandBuffer handle, VkEvent event) {
    struct command_buffer *commands = command_buffer_find(handle);
    struct lap_state *state = &commands->laps;
    laps_interrupt(commands);
    state->sets[state->set_count++ % RECENT_EVENTS] = (struct event_set){event, state->work_count};
    command_buffer_add_result(commands, &commands->device->events, HANDLE(event));
    return &commands->device->vk;
}

void hook_CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages) {
    before_set(handle, event)->CmdSetEvent(handle, event, stages);
}

void hook_CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo *info) {
    before_set(handle, event)->CmdSetEvent2(handle, event, info);
}

/* A wait orders only the work before its set. Returns whether that is all of the group's work.
 * An event that is set elsewhere can keep the queue waiting, so no lap spans the wait. */
static bool before_wait(struct command_buffer *commands, VkEvent event) {
    const struct event_set *set = find_set(&commands->laps, event);
    if (!set) {
        laps_close(commands);
        if (command_buffer_recording(commands) && !recording_add_wait(commands->recording, event))
            command_buffer_fail(commands);
    }
    laps_interrupt(commands);
    return set && set->work_count == commands->laps.work_count;
}

void hook_CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent *events, VkPipelineStageFlags source,
                        VkPipelineStageFlags destination, uint32_t memory_count, const VkMemoryBarrier *memory,
                        uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                        const VkImageMemoryBarrier *images) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_barriers(commands, &(struct barriers){memory_count, buffer_count, image_count, memory, buffers, images});
    for (uint32_t i = 0; i < count; i++)
        if (before_wait(commands, events[i]))
            laps_add_dependency(commands, source, destination, SHAPE_UNPROVED);
    commands->device->vk.CmdWaitEvents(handle, count, events, source, destination, memory_count, memory, buffer_count,
                                       buffers, image_count, images);
}

void hook_CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent *events, const VkDependencyInfo *infos) {
    struct command_buffer *commands = command_buffer_find(handle);
    for (uint32_t i = 0; i < count; i++) {
        close_for_work_in(commands, &infos[i]);
        if (before_wait(commands, events[i]))
            add_dependencies(commands, &infos[i], SHAPE_UNPROVED);
    }
    commands->device->vk.CmdWaitEvents2(handle, count, events, infos);
}
