/* Debug labels that begin and end on a queue. */
#include "base/clock.h"
#include "core/summons.h"
#include "submit/submission.h"

/* A queue's label takes its place among the submissions, so that the collector meets it in order. `name` is NULL to
 * end a label. */
static void add_label(struct queue *queue, const char *name) {
    struct recording *recording = recording_create(queue->device, (struct recording_size){0});
    struct submission *submission = NULL;
    if (recording && recording_add_label(recording, name)) {
        pthread_mutex_lock(&queue->device->flight->lock);
        submission = submission_create(queue, (struct info_size){.buffers = 1});
        if (submission) {
            submission->state = SUBMISSION_MADE;
            submission->record.submit_ns = clock_now_ns();
            submission_add_execution(submission, recording);
        }
        pthread_mutex_unlock(&queue->device->flight->lock);
    }
    if (submission)
        summon_collector(false);
    else
        recording_release(recording);
}

static const device_table *mark_label(VkQueue handle, const char *name) {
    struct device *device = device_find(handle);
    struct queue *queue = queue_find(device, handle);
    if (queue)
        add_label(queue, name);
    return &device->vk;
}

void hook_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    mark_label(handle, label->pLabelName ? label->pLabelName : "")->QueueBeginDebugUtilsLabelEXT(handle, label);
}

void hook_QueueEndDebugUtilsLabelEXT(VkQueue handle) {
    mark_label(handle, NULL)->QueueEndDebugUtilsLabelEXT(handle);
}
