#include "submit/infos.h"

#include <string.h>

#include "core/chain.h"

struct info_size info_size(const struct submit_infos *infos, uint32_t which) {
    if (infos->is_second) {
        const VkSubmitInfo2 *info = &infos->second[which];
        return (struct info_size){info->commandBufferInfoCount, info->waitSemaphoreInfoCount,
                                  info->signalSemaphoreInfoCount};
    }
    const VkSubmitInfo *info = &infos->first[which];
    return (struct info_size){info->commandBufferCount, info->waitSemaphoreCount, info->signalSemaphoreCount};
}

VkCommandBuffer info_buffer(const struct submit_infos *infos, uint32_t which, uint32_t index) {
    return infos->is_second ? infos->second[which].pCommandBufferInfos[index].commandBuffer
                            : infos->first[which].pCommandBuffers[index];
}

static struct info_semaphore from_info(const VkSemaphoreSubmitInfo *info) {
    return (struct info_semaphore){info->semaphore, info->value, info->stageMask};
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

struct info_semaphore info_wait(const struct submit_infos *infos, uint32_t which, uint32_t index) {
    if (infos->is_second)
        return from_info(&infos->second[which].pWaitSemaphoreInfos[index]);
    const VkSubmitInfo *info = &infos->first[which];
    const VkTimelineSemaphoreSubmitInfo *values = values_of(info);
    return (struct info_semaphore){info->pWaitSemaphores[index],
                                   value_at(values->pWaitSemaphoreValues, values->waitSemaphoreValueCount, index),
                                   info->pWaitDstStageMask ? info->pWaitDstStageMask[index] : 0};
}

struct info_semaphore info_signal(const struct submit_infos *infos, uint32_t which, uint32_t index) {
    if (infos->is_second)
        return from_info(&infos->second[which].pSignalSemaphoreInfos[index]);
    const VkSubmitInfo *info = &infos->first[which];
    const VkTimelineSemaphoreSubmitInfo *values = values_of(info);
    return (struct info_semaphore){info->pSignalSemaphores[index],
                                   value_at(values->pSignalSemaphoreValues, values->signalSemaphoreValueCount, index),
                                   VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

static void *carve(char **free_space, size_t bytes) {
    void *start = *free_space;
    *free_space += (bytes + 15) & ~(size_t)15;
    return start;
}

/* `info` is a copy of `given`. The submission's own insertions are `from` up to `to`. */
static void grow_second(VkSubmitInfo2 *info, const VkSubmitInfo2 *given, const struct insertion *from,
                        const struct insertion *to, char **space) {
    VkCommandBufferSubmitInfo *buffers = carve(space, (given->commandBufferInfoCount + (to - from)) * sizeof *buffers);
    uint32_t count = 0;
    for (uint32_t i = UINT32_MAX; i != given->commandBufferInfoCount; i++) {
        if (i != UINT32_MAX)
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
    for (uint32_t i = UINT32_MAX; i != given->commandBufferCount; i++) {
        if (i != UINT32_MAX)
            buffers[count++] = given->pCommandBuffers[i];
        for (; from != to && from->after == i; from++)
            buffers[count++] = from->commands;
    }
    info->commandBufferCount = count;
    info->pCommandBuffers = buffers;
    if (!has_masks(given))
        return true;
    void *chain = carve(space, chain_copy_bytes(given->pNext));
    if (!chain_copy(given->pNext, chain))
        return false;
    info->pNext = chain;
    VkDeviceGroupSubmitInfo *group = (void *)chain_find(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    uint32_t *masks = carve(space, count * sizeof *masks);
    for (uint32_t i = 0; i < count; i++)
        masks[i] = 1; /* the only mask of a device that is timed */
    group->commandBufferCount = count;
    group->pCommandBufferDeviceMasks = masks;
    return true;
}

void *infos_insert(struct submit_infos *infos, const struct insertion *insertions, size_t count) {
    const size_t list_bytes = infos->count * (infos->is_second ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo));
    size_t bytes = list_bytes + (count + 1) * sizeof(VkCommandBufferSubmitInfo);
    for (uint32_t which = 0; which < infos->count; which++)
        bytes +=
            (info_size(infos, which).buffers + 1) * sizeof(VkCommandBufferSubmitInfo) +
            (!infos->is_second && has_masks(&infos->first[which]) ? chain_copy_bytes(infos->first[which].pNext) : 0);
    char *memory = malloc(bytes), *space = memory;
    if (!memory)
        return NULL;
    void *list = memcpy(carve(&space, list_bytes), infos->first, list_bytes);
    for (const struct insertion *from = insertions, *to = from; from != insertions + count; from = to) {
        while (to != insertions + count && to->which == from->which)
            to++;
        if (infos->is_second) {
            grow_second((VkSubmitInfo2 *)list + from->which, &infos->second[from->which], from, to, &space);
        } else if (!grow_first((VkSubmitInfo *)list + from->which, &infos->first[from->which], from, to, &space)) {
            free(memory);
            return NULL;
        }
    }
    infos->first = list;
    return memory;
}
