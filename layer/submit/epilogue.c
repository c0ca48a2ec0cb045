#include "submit/epilogue.h"

#include <utlist.h>

#include "base/clock.h"

bool epilogue_is_done(struct epilogue *epilogue) {
    struct device *device = epilogue->queue->device;
    if (epilogue->state == EPILOGUE_PENDING &&
        device_watch(device, device->vk.GetFenceStatus(device->handle, epilogue->fence)) == VK_SUCCESS)
        epilogue->state = EPILOGUE_DONE;
    return epilogue->state == EPILOGUE_DONE;
}

static struct epilogue *create(struct queue *queue) {
    struct device *device = queue->device;
    struct epilogue *epilogue = calloc(1, sizeof *epilogue);
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (!epilogue || device->vk.CreateFence(device->handle, &info, NULL, &epilogue->fence) != VK_SUCCESS) {
        free(epilogue);
        return NULL;
    }
    epilogue->queue = queue;
    return epilogue;
}

static struct epilogue *reuse(struct queue *queue) {
    struct device *device = queue->device;
    struct epilogue *epilogue = queue->flight->spare_epilogues;
    while (epilogue && epilogue->state == EPILOGUE_UNFENCED) /* nothing will ever say that these are free */
        epilogue = epilogue->next;
    if (!epilogue ||
        (epilogue->state != EPILOGUE_IDLE &&
         (!epilogue_is_done(epilogue) || device->vk.ResetFences(device->handle, 1, &epilogue->fence) != VK_SUCCESS)))
        return NULL;
    DL_DELETE(queue->flight->spare_epilogues, epilogue);
    slots_give_back(device, &device->stores->readback, &epilogue->readback);
    epilogue->state = EPILOGUE_IDLE;
    epilogue->insertions.count = epilogue->spans.count = 0;
    return epilogue;
}

struct epilogue *epilogue_take(struct queue *queue) {
    struct epilogue *epilogue = reuse(queue);
    if (!epilogue)
        epilogue = create(queue);
    if (epilogue)
        epilogue->references = 1;
    return epilogue;
}

void epilogue_release(struct epilogue *epilogue) {
    if (!epilogue || --epilogue->references)
        return;
    if (epilogue->state == EPILOGUE_DONE)
        slots_give_back(epilogue->queue->device, &epilogue->queue->device->stores->readback, &epilogue->readback);
    DL_APPEND(epilogue->queue->flight->spare_epilogues, epilogue);
}

static VkCommandBuffer begin_buffer(struct epilogue *epilogue) {
    struct queue *queue = epilogue->queue;
    if (!ARRAY_RESERVE(&epilogue->insertions, 1) || !ARRAY_RESERVE(&epilogue->buffers, 1))
        return NULL;
    if (epilogue->insertions.count == epilogue->buffers.count) {
        VkCommandBuffer made = device_own_commands(queue->device, queue->family->index, &queue->flight->epilogue_pool);
        if (!made)
            return NULL;
        epilogue->buffers.items[epilogue->buffers.count++] = made;
    }
    VkCommandBuffer commands = epilogue->buffers.items[epilogue->insertions.count];
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return queue->device->vk.BeginCommandBuffer(commands, &info) == VK_SUCCESS ? commands : NULL;
}

void epilogue_copy(struct epilogue *epilogue, uint32_t which, uint32_t after, struct execution *executions,
                   size_t count) {
    VkCommandBuffer commands = epilogue ? begin_buffer(epilogue) : NULL;
    for (struct execution *execution = executions; commands && execution < executions + count; execution++) {
        if (!execution_awaits_copy(execution))
            continue;
        const span_array *spans = &execution->recording->spans;
        execution->first_span = epilogue->spans.count;
        if (!slots_copy(epilogue->queue->device, commands, spans->items, spans->count, &epilogue->readback,
                        &epilogue->spans))
            execution_miss(execution, CAPTURE_MISS_NO_RESOURCES);
    }
    if (commands && epilogue->queue->device->vk.EndCommandBuffer(commands) == VK_SUCCESS)
        epilogue->insertions.items[epilogue->insertions.count++] = (struct insertion){which, after, commands};
    else
        executions_miss_copies(executions, count, CAPTURE_MISS_NO_RESOURCES);
}

void epilogues_destroy(struct queue *queue) {
    struct device *device = queue->device;
    struct epilogue *epilogue, *next;
    DL_FOREACH_SAFE (queue->flight->spare_epilogues, epilogue, next) {
        if (epilogue->state == EPILOGUE_PENDING && !device->lost) /* it trails the program's work by microseconds */
            device->vk.WaitForFences(device->handle, 1, &epilogue->fence, VK_TRUE, NS_PER_S);
        device->vk.DestroyFence(device->handle, epilogue->fence, NULL);
        ARRAY_FREE(&epilogue->buffers);
        ARRAY_FREE(&epilogue->insertions);
        ARRAY_FREE(&epilogue->spans);
        free(epilogue);
    }
    device->vk.DestroyCommandPool(device->handle, queue->flight->epilogue_pool, NULL);
}
