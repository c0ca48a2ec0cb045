#include "queue.h"

#include "epilogue.h"
#include "submission.h"

static VkQueue fetch(struct device *device, const VkDeviceQueueCreateInfo *info, uint32_t index) {
    VkQueue handle = NULL;
    if (!info->flags)
        device->vk.GetDeviceQueue(device->handle, info->queueFamilyIndex, index, &handle);
    else if (device->vk.GetDeviceQueue2)
        device->vk.GetDeviceQueue2(device->handle,
                                   &(VkDeviceQueueInfo2){VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, info->flags,
                                                         info->queueFamilyIndex, index},
                                   &handle);
    if (handle)
        device->set_loader_data(device->handle, handle);
    return handle;
}

bool queues_create(struct device *device, const VkDeviceCreateInfo *info) {
    size_t count = 0;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        count += info->pQueueCreateInfos[i].queueCount;
    device->queues = calloc(count + 1, sizeof *device->queues);
    for (uint32_t i = 0; device->queues && i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *asked = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < asked->queueCount; index++) {
            const struct queue queue = {.handle = fetch(device, asked, index),
                                        .device = device,
                                        .family = &device->families[asked->queueFamilyIndex],
                                        .index = index};
            if (queue.handle)
                device->queues[device->queue_count++] = queue;
        }
    }
    return device->queues;
}

void queues_destroy(struct device *device) {
    for (uint32_t i = 0; i < device->queue_count; i++)
        epilogues_destroy(&device->queues[i]);
    free(device->queues);
}

/* A queue's label takes its place among the submissions, so that the collector meets it in order. */
static const device_table *mark_label(VkQueue handle, const char *name) {
    struct device *device = device_find(handle);
    struct queue *queue = queue_find(device, handle);
    if (queue)
        submission_add_label(queue, name);
    return &device->vk;
}

void hook_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    mark_label(handle, label->pLabelName ? label->pLabelName : "")->QueueBeginDebugUtilsLabelEXT(handle, label);
}

void hook_QueueEndDebugUtilsLabelEXT(VkQueue handle) {
    mark_label(handle, NULL)->QueueEndDebugUtilsLabelEXT(handle);
}
