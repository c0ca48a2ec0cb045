/* Barriers and events. Each barrier of the first version is turned into one of the second, and handled as such. */
#include "core/chain.h"
#include "record/groups.h"
#include "waits/waitable.h"

#define WRITES                                                                                                         \
    (VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT |            \
     VK_ACCESS_2_MEMORY_WRITE_BIT)

/* A layout transition or a change of owner is work of its own. Both versions of a barrier have these member names. */
#define CHANGES_OWNER(barrier) ((barrier)->srcQueueFamilyIndex != (barrier)->dstQueueFamilyIndex)
#define CHANGES_IMAGE(barrier) ((barrier)->oldLayout != (barrier)->newLayout || CHANGES_OWNER(barrier))

struct barrier {
    struct scopes scopes;
    VkAccessFlags2 source_access;
    uint32_t traits;
    bool does_work;
};

static inline void add_barrier(struct recorder *recorder, const struct order *before, struct barrier barrier) {
    if (barrier.does_work)
        groups_close(recorder);
    /* A driver may treat a barrier that makes no write available as an execution barrier. */
    groups_add_dependency(recorder, before, barrier.scopes,
                          barrier.traits | (barrier.source_access & WRITES ? 0 : TRAIT_EXECUTION_BARRIER));
}

/* The first version's barriers all have their command's scopes, so they fold into one. */
static inline struct barrier fold(struct scopes scopes, uint32_t memory_count, const VkMemoryBarrier *memory,
                                  uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                  const VkImageMemoryBarrier *images) {
    struct barrier all = {.scopes = scopes,
                          .traits =
                              (buffer_count ? TRAIT_BUFFER_BARRIER : 0) | (image_count ? TRAIT_IMAGE_BARRIER : 0)};
    for (uint32_t i = 0; i < memory_count; i++)
        all.source_access |= memory[i].srcAccessMask;
    for (uint32_t i = 0; i < buffer_count; i++) {
        all.source_access |= buffers[i].srcAccessMask;
        all.does_work |= CHANGES_OWNER(&buffers[i]);
    }
    for (uint32_t i = 0; i < image_count; i++) {
        all.source_access |= images[i].srcAccessMask;
        all.does_work |= CHANGES_IMAGE(&images[i]);
    }
    return all;
}

static void add_barriers(struct recorder *recorder, struct order before, const VkDependencyInfo *info) {
#define ADD(given, traits, does_work)                                                                                  \
    add_barrier(recorder, &before,                                                                                     \
                (struct barrier){{(given).srcStageMask, (given).dstStageMask},                                         \
                                 (given).srcAccessMask,                                                                \
                                 (traits) | TRAIT_SYNCHRONIZATION2,                                                    \
                                 does_work})
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        ADD(info->pMemoryBarriers[i], 0, false);
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        ADD(info->pBufferMemoryBarriers[i], TRAIT_BUFFER_BARRIER, CHANGES_OWNER(&info->pBufferMemoryBarriers[i]));
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++)
        ADD(info->pImageMemoryBarriers[i], TRAIT_IMAGE_BARRIER, CHANGES_IMAGE(&info->pImageMemoryBarriers[i]));
    if (!info->pNext)
        return;
#define ADD_NEWER(given) ADD((given).scopes, TRAIT_UNPROVED, (given).source_family != (given).destination_family)
    const struct memory_range_barriers_info *ranges = chain_find(info->pNext, STRUCTURE_MEMORY_RANGE_BARRIERS);
    for (uint32_t i = 0; ranges && i < ranges->count; i++)
        ADD_NEWER(ranges->barriers[i]);
    const struct tensor_barriers_info *tensors = chain_find(info->pNext, STRUCTURE_TENSOR_BARRIERS);
    for (uint32_t i = 0; tensors && i < tensors->count; i++)
        ADD_NEWER(tensors->barriers[i]);
    const struct tensor_barrier *tensor = chain_find(info->pNext, STRUCTURE_TENSOR_BARRIER);
    if (tensor)
        ADD_NEWER(*tensor);
}

FULL_HANDLER static void handle_any_barrier(VkCommandBuffer handle, VkPipelineStageFlags source,
                                            VkPipelineStageFlags destination, VkDependencyFlags flags,
                                            uint32_t memory_count, const VkMemoryBarrier *memory, uint32_t buffer_count,
                                            const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                            const VkImageMemoryBarrier *images) {
    struct recorder *recorder = recorder_find(handle);
    add_barrier(
        recorder, &recorder->groups.order,
        fold((struct scopes){source, destination}, memory_count, memory, buffer_count, buffers, image_count, images));
    groups_before_barrier(recorder);
    recorder->device->vk.CmdPipelineBarrier(handle, source, destination, flags, memory_count, memory, buffer_count,
                                            buffers, image_count, images);
}

/* Between two dispatches there is mostly one memory barrier, the same each time. */
SHORT_HANDLER void handle_barrier(VkCommandBuffer handle, VkPipelineStageFlags source, VkPipelineStageFlags destination,
                                  VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                                  uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                                  const VkImageMemoryBarrier *images) {
    struct recorder *recorder = recorder_peek(handle);
    if (!recorder || memory_count != 1 || buffer_count || image_count || !(memory->srcAccessMask & WRITES) ||
        !groups_end_at_usual_barrier(recorder, (struct scopes){source, destination})) {
        handle_any_barrier(handle, source, destination, flags, memory_count, memory, buffer_count, buffers, image_count,
                           images);
        return;
    }
    stamps_write_launch(&recorder->meter);
    recorder->device->vk.CmdPipelineBarrier(handle, source, destination, flags, 1, memory, 0, NULL, 0, NULL);
}

void hook_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info) {
    struct recorder *recorder = recorder_find(handle);
    add_barriers(recorder, recorder->groups.order, info);
    groups_before_barrier(recorder);
    recorder->device->vk.CmdPipelineBarrier2(handle, info);
}

/* The newest set of an event in this command buffer, or NULL. */
static const struct event_set *find_set(const struct groups *groups, VkEvent event) {
    for (uint32_t age = 1; age <= RECENT_EVENTS && age <= groups->set_count; age++) {
        const struct event_set *set = &groups->sets[(groups->set_count - age) % RECENT_EVENTS];
        if (set->event == event)
            return set;
    }
    return NULL;
}

static const device_table *before_set(VkCommandBuffer handle, VkEvent event) {
    struct recorder *recorder = recorder_find(handle);
    struct groups *groups = &recorder->groups;
    groups_interrupt(recorder);
    groups->sets[groups->set_count++ % RECENT_EVENTS] = (struct event_set){event, groups->work_count};
    recorder_add_result(recorder, &recorder->device->waits->events, HANDLE(event));
    return &recorder->device->vk;
}

void hook_CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages) {
    before_set(handle, event)->CmdSetEvent(handle, event, stages);
}

void hook_CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo *info) {
    before_set(handle, event)->CmdSetEvent2(handle, event, info);
}

/* A wait orders only the work before its set. Returns the order that its dependencies apply to: the group's if the set
 * came after all of the group's work, and else an empty one. An event that is set elsewhere can keep the queue waiting,
 * so no lap spans the wait. */
static struct order before_wait(struct recorder *recorder, VkEvent event) {
    const struct event_set *set = find_set(&recorder->groups, event);
    if (!set)
        groups_close(recorder);
    if (!set && meter_recording(&recorder->meter) && !recording_add_wait(recorder->meter.recording, event))
        meter_fail(&recorder->meter);
    return set && set->work_count == recorder->groups.work_count ? recorder->groups.order : (struct order){0};
}

void hook_CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent *events, VkPipelineStageFlags source,
                        VkPipelineStageFlags destination, uint32_t memory_count, const VkMemoryBarrier *memory,
                        uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                        const VkImageMemoryBarrier *images) {
    struct recorder *recorder = recorder_find(handle);
    const struct barrier all =
        fold((struct scopes){source, destination}, memory_count, memory, buffer_count, buffers, image_count, images);
    for (uint32_t i = 0; i < count; i++) {
        const struct order before = before_wait(recorder, events[i]);
        add_barrier(recorder, &before, all);
    }
    groups_interrupt(recorder);
    recorder->device->vk.CmdWaitEvents(handle, count, events, source, destination, memory_count, memory, buffer_count,
                                       buffers, image_count, images);
}

void hook_CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent *events, const VkDependencyInfo *infos) {
    struct recorder *recorder = recorder_find(handle);
    for (uint32_t i = 0; i < count; i++)
        add_barriers(recorder, before_wait(recorder, events[i]), &infos[i]);
    groups_interrupt(recorder);
    recorder->device->vk.CmdWaitEvents2(handle, count, events, infos);
}
