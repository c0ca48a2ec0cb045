#include "batch.h"

#include <string.h>

#include "chain.h"

struct batch_size batch_size(const struct batches *batches, uint32_t batch) {
    if (batches->is_second) {
        const VkSubmitInfo2 *info = &batches->second[batch];
        return (struct batch_size){info->commandBufferInfoCount, info->waitSemaphoreInfoCount,
                                   info->signalSemaphoreInfoCount};
    }
    const VkSubmitInfo *info = &batches->first[batch];
    return (struct batch_size){info->commandBufferCount, info->waitSemaphoreCount, info->signalSemaphoreCount};
}

VkCommandBuffer batch_buffer(const struct batches *batches, uint32_t batch, uint32_t index) {
    return batches->is_second ? batches->second[batch].pCommandBufferInfos[index].commandBuffer
                              : batches->first[batch].pCommandBuffers[index];
}

static struct batch_semaphore from_info(const VkSemaphoreSubmitInfo *info) {
    return (struct batch_semaphore){info->semaphore, info->value, info->stageMask};
}

static const VkTimelineSemaphoreSubmitInfo *values_of(const VkSubmitInfo *info) {
    static const VkTimelineSemaphoreSubmitInfo none;
    const VkTimelineSemaphoreSubmitInfo *values =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    return values ? values : &none;
}

static uint64_t value_at(const uint64_t *values, uint32_t count, uint32_t index) {
    return values && index < count ? values[index] : 0;
}

struct batch_semaphore batch_wait(const struct batches *batches, uint32_t batch, uint32_t index) {
    if (batches->is_second)
        return from_info(&batches->second[batch].pWaitSemaphoreInfos[index]);
    const VkSubmitInfo *info = &batches->first[batch];
    const VkTimelineSemaphoreSubmitInfo *values = values_of(info);
    return (struct batch_semaphore){info->pWaitSemaphores[index],
                                    value_at(values->pWaitSemaphoreValues, values->waitSemaphoreValueCount, index),
                                    info->pWaitDstStageMask ? info->pWaitDstStageMask[index] : 0};
}

struct batch_semaphore batch_signal(const struct batches *batches, uint32_t batch, uint32_t index) {
    if (batches->is_second)
        return from_info(&batches->second[batch].pSignalSemaphoreInfos[index]);
    const VkSubmitInfo *info = &batches->first[batch];
    const VkTimelineSemaphoreSubmitInfo *values = values_of(info);
    return (struct batch_semaphore){info->pSignalSemaphores[index],
                                    value_at(values->pSignalSemaphoreValues, values->signalSemaphoreValueCount, index),
                                    VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

static void *carve(char **free_space, size_t bytes) {
    void *start = *free_space;
    *free_space += (bytes + 15) & ~(size_t)15;
    return start;
}

/* `info` is a copy of `given`. The batch's own insertions are `from` up to `to`. */
static void grow_second(VkSubmitInfo2 *info, const VkSubmitInfo2 *given, const struct insertion *from,
                        const struct insertion *to, char **space) {
    VkCommandBufferSubmitInfo *buffers = carve(space, (given->commandBufferInfoCount + (to - from)) * sizeof *buffers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < given->commandBufferInfoCount; i++) {
        buffers[count++] = given->pCommandBufferInfos[i];
        for (; from != to && from->after == i; from++)
            buffers[count++] =
                (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, from->commands, 0};
    }
    info->commandBufferInfoCount = count;
    info->pCommandBufferInfos = buffers;
}

static bool has_masks(const VkSubmitInfo *info) {
    return chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

static bool grow_first(VkSubmitInfo *info, const VkSubmitInfo *given, const struct insertion *from,
                       const struct insertion *to, char **space) {
    VkCommandBuffer *buffers = carve(space, (given->commandBufferCount + (to - from)) * sizeof(VkCommandBuffer));
    uint32_t count = 0;
    for (uint32_t i = 0; i < given->commandBufferCount; i++) {
        buffers[count++] = given->pCommandBuffers[i];
        for (; from != to && from->after == i; from++)
            buffers[count++] = from->commands;
    }
    info->commandBufferCount = count;
    info->pCommandBuffers = buffers;
    if (!has_masks(given))
        return true;
    VkDeviceGroupSubmitInfo *group =
        chain_edit(&info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO, carve(space, sizeof(struct chain_copies)));
    if (!group)
        return false;
    uint32_t *masks = carve(space, count * sizeof *masks);
    for (uint32_t i = 0; i < count; i++)
        masks[i] = 1; /* the only mask of a device that is timed */
    group->commandBufferCount = count;
    group->pCommandBufferDeviceMasks = masks;
    return true;
}

void *batches_insert(struct batches *batches, const struct insertion *insertions, size_t count) {
    const size_t list_bytes = batches->count * (batches->is_second ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo));
    size_t bytes = list_bytes + (count + 1) * sizeof(VkCommandBufferSubmitInfo);
    for (uint32_t batch = 0; batch < batches->count; batch++)
        bytes += (batch_size(batches, batch).buffers + 1) * sizeof(VkCommandBufferSubmitInfo) +
                 (!batches->is_second && has_masks(&batches->first[batch]) ? sizeof(struct chain_copies) : 0);
    char *memory = malloc(bytes), *space = memory;
    if (!memory)
        return NULL;
    void *list = memcpy(carve(&space, list_bytes), batches->first, list_bytes);
    for (const struct insertion *from = insertions, *to = from; from != insertions + count; from = to) {
        while (to != insertions + count && to->batch == from->batch)
            to++;
        if (batches->is_second) {
            grow_second((VkSubmitInfo2 *)list + from->batch, &batches->second[from->batch], from, to, &space);
        } else if (!grow_first((VkSubmitInfo *)list + from->batch, &batches->first[from->batch], from, to, &space)) {
            free(memory);
            return NULL;
        }
    }
    batches->first = list;
    return memory;
}
