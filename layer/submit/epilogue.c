#include "submit/epilogue.h"

#include <utlist.h>

#include "base/clock.h"
#include "measure/readback.h"

static bool epilogue_is_done(struct epilogue *epilogue) {
    struct device *device = epilogue->queue->device;
    if (epilogue->state == EPILOGUE_PENDING &&
        device_watch(device, device->vk.GetFenceStatus(device->handle, epilogue->fence)) == VK_SUCCESS)
        epilogue->state = EPILOGUE_DONE;
    return epilogue->state == EPILOGUE_DONE;
}

/* The fence covers all the submissions of a call, so an early one can be over long before it signals. */
bool epilogue_has_copied(struct epilogue *epilogue, size_t count) {
    struct device *device = epilogue->queue->device;
    return !count || epilogue->state == EPILOGUE_IDLE || epilogue_is_done(epilogue) ||
           device_watch(device, device->vk.GetEventStatus(device->handle, epilogue->buffers.items[count - 1].copied)) ==
               VK_EVENT_SET;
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
    slots_give_back(device, &epilogue->readback);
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
        slots_give_back(epilogue->queue->device, &epilogue->readback);
    DL_APPEND(epilogue->queue->flight->spare_epilogues, epilogue);
}

static bool add_buffer(struct epilogue *epilogue) {
    struct queue *queue = epilogue->queue;
    struct device *device = queue->device;
    const VkEventCreateInfo info = {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    struct epilogue_buffer made;
    if (!ARRAY_RESERVE(&epilogue->buffers, 1) ||
        device->vk.CreateEvent(device->handle, &info, NULL, &made.copied) != VK_SUCCESS)
        return false;
    made.commands = device_own_commands(device, queue->family->index, &queue->flight->epilogue_pool);
    if (made.commands)
        epilogue->buffers.items[epilogue->buffers.count++] = made;
    else
        device->vk.DestroyEvent(device->handle, made.copied, NULL);
    return made.commands;
}

static VkCommandBuffer begin_buffer(struct epilogue *epilogue, uint32_t which) {
    struct device *device = epilogue->queue->device;
    const size_t next = epilogue->insertions.count;
    if (!ARRAY_RESERVE(&epilogue->insertions, 1) || (next == epilogue->buffers.count && !add_buffer(epilogue)) ||
        device->vk.ResetEvent(device->handle, epilogue->buffers.items[next].copied) != VK_SUCCESS)
        return NULL;
    if (next && epilogue->insertions.items[next - 1].which != which)
        slots_seal(epilogue->readback);
    VkCommandBuffer commands = epilogue->buffers.items[next].commands;
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return device->vk.BeginCommandBuffer(commands, &info) == VK_SUCCESS ? commands : NULL;
}

static bool end_buffer(struct epilogue *epilogue) {
    const device_table *vk = &epilogue->queue->device->vk;
    const struct epilogue_buffer *buffer = &epilogue->buffers.items[epilogue->insertions.count];
    vk->CmdSetEvent(buffer->commands, buffer->copied, VK_PIPELINE_STAGE_TRANSFER_BIT);
    return vk->EndCommandBuffer(buffer->commands) == VK_SUCCESS;
}

void epilogue_copy(struct epilogue *epilogue, uint32_t which, uint32_t after, struct execution *executions,
                   size_t count) {
    VkCommandBuffer commands = epilogue ? begin_buffer(epilogue, which) : NULL;
    for (struct execution *execution = executions; commands && execution < executions + count; execution++) {
        if (!execution_awaits_copy(execution))
            continue;
        const struct recording *recording = execution->recording;
        execution->copies = &epilogue->spans;
        execution->first_copy = epilogue->spans.count;
        if ((recording->needs_copy &&
             !readback_copy(recording->device, commands, &recording->spans, &epilogue->readback, &epilogue->spans)) ||
            !readback_copy(recording->device, commands, &recording->clock_spans, &epilogue->readback, &epilogue->spans))
            execution_miss(execution, CAPTURE_MISS_NO_RESOURCES);
    }
    if (commands && end_buffer(epilogue))
        epilogue->insertions.items[epilogue->insertions.count++] = (struct insertion){which, after, commands};
    else
        executions_miss_copies(executions, count, CAPTURE_MISS_NO_RESOURCES);
}

static bool add_for_probes(struct epilogue *epilogue, struct insertion insertion, const struct execution *execution,
                           void (*record)(const struct call_probe *probe, VkCommandBuffer commands)) {
    if (!(insertion.commands = begin_buffer(epilogue, insertion.which)))
        return false;
    ARRAY_EACH (mark, &execution->recording->probes)
        if (mark->probe->has_gate && mark->probe->counts_in == execution)
            record(mark->probe, insertion.commands);
    return end_buffer(epilogue) && ARRAY_PUSH(&epilogue->insertions, insertion);
}

bool epilogue_turn_gates(struct epilogue *epilogue, uint32_t which, uint32_t index, const struct execution *execution) {
    const size_t before = epilogue->insertions.count;
    if (add_for_probes(epilogue, (struct insertion){which, index - 1, NULL}, execution, probe_record_opening) &&
        add_for_probes(epilogue, (struct insertion){which, index, NULL}, execution, probe_record_closing))
        return true;
    epilogue->insertions.count = before;
    return false;
}

void epilogues_destroy(struct queue *queue) {
    struct device *device = queue->device;
    struct epilogue *epilogue, *next;
    DL_FOREACH_SAFE (queue->flight->spare_epilogues, epilogue, next) {
        if (epilogue->state == EPILOGUE_PENDING && !device->lost) /* it trails the program's work by microseconds */
            device->vk.WaitForFences(device->handle, 1, &epilogue->fence, VK_TRUE, NS_PER_S);
        device->vk.DestroyFence(device->handle, epilogue->fence, NULL);
        ARRAY_EACH (buffer, &epilogue->buffers)
            device->vk.DestroyEvent(device->handle, buffer->copied, NULL);
        ARRAY_FREE(&epilogue->buffers);
        ARRAY_FREE(&epilogue->insertions);
        ARRAY_FREE(&epilogue->spans);
        free(epilogue);
    }
    device->vk.DestroyCommandPool(device->handle, queue->flight->epilogue_pool, NULL);
}
