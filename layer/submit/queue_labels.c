/* Debug labels that begin and end on a queue. */
#include "submit/submission.h"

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
