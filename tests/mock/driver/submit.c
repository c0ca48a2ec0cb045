/* Submission: checks each batch, and appends it to its queue's stream as the script says it will behave. */
#include "mock.h"

static int64_t dispatches_submitted, stamps_submitted;

static void stamp_append(VkQueue queue, struct command stamp) {
    if (script.stamp_fault && ++stamps_submitted % script.stamp_fault_every == 0)
        stamp.stamp_fault = (uint32_t)script.stamp_fault;
    stamp.loose = true;
    stamp.at_top &= !script.top_waits;
    queue->since_work.has_end_stamp |= !stamp.at_top;
    bool is_bare = stamp.at_top && (queue->tail == TAIL_DISPATCH || queue->tail == TAIL_STAMPED);
    queue->tail = is_bare ? TAIL_STAMPED : TAIL_SETTLED;
    if (stamp.at_top) {
        stamp.deferred = queue->group_shapes & script.late_launch;
    } else if (script.drain) {
        engine_append(queue, (struct command){.kind = COMMAND_BARRIER, .units = UNIT_ALL, .loose = true});
        engine_append(queue, (struct command){.kind = COMMAND_DELAY, .duration_ns = script.end_stamp_ns});
        queue->group_shapes = 0;
    } else {
        stamp.deferred = true;
    }
    engine_append(queue, stamp);
}

/* What a dispatch takes beyond mock_dispatch_ns(). */
static int64_t dispatch_follow(VkQueue queue) {
    REQUIRE(queue->tail != TAIL_STAMPED,
            "a TOP_OF_PIPE stamp stands alone between two dispatches, which can make NVIDIA's driver lose a barrier");
    int64_t extra_ns = queue->tail == TAIL_CHAINED ? -MOCK_CHAINED_SAVING_NS : 0;
    queue->tail = TAIL_DISPATCH;
    bool is_preempted = script.preempt_every && ++dispatches_submitted % script.preempt_every == 0;
    return extra_ns + (is_preempted ? script.preempt_ns : 0);
}

static void work_append(VkQueue queue, struct command work) {
    if (queue->since_work.has_end_stamp && (queue->since_work.barrier_shapes & script.lose_beside_end))
        queue->is_stale = true;
    queue->since_work = (struct since_work){0};
    work.act.is_stale = queue->is_stale;
    if (work.kind == COMMAND_DISPATCH)
        work.duration_ns = dispatch_follow(queue);
    if (work.act.is_twin)
        act_find_slot(queue->device, &work.act);
    if (work.target) {
        bool on_device = work.target->on_device && (!work.source || work.source->on_device);
        work.duration_ns = mock_copy_ns(work.value, on_device ? MOCK_COPY_BYTES_PER_NS : script.link_bytes_per_ns);
    }
    queue->group_shapes |= work.shapes;
    engine_append(queue, work);
}

static void dependency_append(VkQueue queue, struct command dependency) {
    queue->is_stale = queue->tail == TAIL_STAMPED && (dependency.shapes & script.lose_after_launch);
    queue->since_work.barrier_shapes |= dependency.shapes;
    dependency.early = dependency.shapes & script.early_launch;
    if (dependency.kind == COMMAND_WAIT) {
        dependency.loose = script.loose_waits && !dependency.at_top;
    } else if ((script.chained || queue->device->chained) &&
               (queue->tail == TAIL_DISPATCH || queue->tail == TAIL_CHAINED)) {
        dependency.early = true;
        queue->tail = TAIL_CHAINED;
    } else {
        queue->tail = TAIL_SETTLED;
    }
    queue->group_shapes = 0;
    engine_append(queue, dependency);
    if (dependency.kind == COMMAND_BARRIER && dependency.units && script.barrier_ns)
        engine_append(queue, (struct command){.kind = COMMAND_DELAY, .duration_ns = script.barrier_ns});
}

static void command_place(VkQueue queue, struct command command) {
    if (command.kind == COMMAND_STAMP) {
        stamp_append(queue, command);
    } else if (command.kind <= COMMAND_WORK) {
        work_append(queue, command);
    } else if (command.pool) {
        REQUIRE(!script.forbid_query_commands, "queries are reset or copied on the GPU, which the script forbids");
        engine_append(queue, command);
        engine_append(queue, (struct command){.kind = COMMAND_DELAY, .duration_ns = MOCK_QUERY_COMMAND_NS});
    } else if (command.kind == COMMAND_BARRIER || command.kind == COMMAND_WAIT) {
        dependency_append(queue, command);
    } else {
        engine_append(queue, command);
    }
}

static void held_release(VkQueue queue) {
    ARRAY_EACH (command, &queue->held)
        command_place(queue, *command);
    queue->held.count = 0;
}

static bool command_releases_held(enum command_kind kind) {
    if (script.late_barriers)
        return kind != COMMAND_STAMP && kind != COMMAND_BARRIER;
    return script.late_stamps == LATE_STREAM ? kind > COMMAND_WORK : kind == COMMAND_COPY_QUERIES;
}

static void command_append(VkQueue queue, struct command command) {
    REQUIRE(!command.pool || command.pool->queries, "a submitted command names a destroyed query pool");
    if (command_releases_held(command.kind))
        held_release(queue);
    if (command.kind == COMMAND_STAMP ? script.late_stamps : command.kind == COMMAND_BARRIER && script.late_barriers)
        PUSH(&queue->held, command);
    else
        command_place(queue, command);
}

/* `shared` is the outermost simultaneous-use buffer that this one runs in, or NULL. */
static void buffer_append(VkQueue queue, VkCommandBuffer buffer, VkCommandBuffer shared) {
    bool simultaneous = buffer->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    REQUIRE(buffer->state == BUFFER_EXECUTABLE, "a submitted command buffer is not executable");
    REQUIRE(buffer->pool->family == queue->family, "a command buffer is submitted to another family's queue");
    REQUIRE(simultaneous || !buffer->pending, "a pending command buffer is submitted again");
    REQUIRE(!buffer->submissions++ || !(buffer->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT),
            "a one-time command buffer is submitted again");
    if (simultaneous && !shared)
        shared = buffer;
    held_release(queue);
    bool has_stamp = false;
    ARRAY_EACH (recorded, &buffer->commands) {
        struct command command = *recorded;
        has_stamp |= command.kind == COMMAND_STAMP;
        command.buffer = shared;
        if (command.kind == COMMAND_EXECUTE)
            buffer_append(queue, recorded->buffer, shared);
        else
            command_append(queue, command);
    }
    held_release(queue);
    if (has_stamp && script.buffer_flush_ns) {
        engine_append(queue, (struct command){.kind = COMMAND_BARRIER, .units = UNIT_ALL});
        engine_append(queue, (struct command){.kind = COMMAND_DELAY, .duration_ns = script.buffer_flush_ns});
    }
    engine_append(queue, (struct command){.kind = COMMAND_RETIRE, .buffer = buffer, .deferred = true});
}

static void primary_append(VkQueue queue, VkCommandBuffer buffer, bool is_protected) {
    REQUIRE(is_protected == !!(buffer->pool->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT),
            "a batch and its command buffer differ in protection");
    REQUIRE(!is_protected || queue->flags, "protected work is submitted to an unprotected queue");
    buffer_append(queue, buffer, NULL);
}

static uint64_t semaphore_value(VkSemaphore semaphore, uint64_t timeline_value) {
    return ((struct signal *)semaphore)->consumed_by_wait ? 1 : timeline_value;
}

static void wait_append(VkQueue queue, VkSemaphore semaphore, uint64_t value, VkPipelineStageFlags2 stages) {
    command_append(queue, (struct command){.kind = COMMAND_WAIT,
                                           .signal = (struct signal *)semaphore,
                                           .value = semaphore_value(semaphore, value),
                                           .at_top = stages_hold_everything(stages)});
}

static void signal_append(VkQueue queue, void *signal, uint64_t value) {
    engine_append(queue, (struct command){.kind = COMMAND_SIGNAL, .signal = signal, .value = value, .deferred = true});
}

static void batch_append(VkQueue queue, const VkSubmitInfo *batch) {
    const VkTimelineSemaphoreSubmitInfo *values = chain_find(batch, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const VkProtectedSubmitInfo *protection = chain_find(batch, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    const VkDeviceGroupSubmitInfo *group = chain_find(batch, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    REQUIRE(!group || (group->commandBufferCount == batch->commandBufferCount &&
                       group->waitSemaphoreCount == batch->waitSemaphoreCount &&
                       group->signalSemaphoreCount == batch->signalSemaphoreCount),
            "a batch and its device masks differ in number");
    for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++) {
        uint64_t value = values && i < values->waitSemaphoreValueCount ? values->pWaitSemaphoreValues[i] : 0;
        wait_append(queue, batch->pWaitSemaphores[i], value, batch->pWaitDstStageMask[i]);
    }
    for (uint32_t i = 0; i < batch->commandBufferCount; i++)
        primary_append(queue, batch->pCommandBuffers[i], protection && protection->protectedSubmit);
    for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++) {
        uint64_t value = values && i < values->signalSemaphoreValueCount ? values->pSignalSemaphoreValues[i] : 0;
        signal_append(queue, batch->pSignalSemaphores[i], semaphore_value(batch->pSignalSemaphores[i], value));
    }
}

static void batch2_append(VkQueue queue, const VkSubmitInfo2 *batch) {
    for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++) {
        const VkSemaphoreSubmitInfo *wait = &batch->pWaitSemaphoreInfos[i];
        wait_append(queue, wait->semaphore, wait->value, wait->stageMask);
    }
    for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
        primary_append(queue, batch->pCommandBufferInfos[i].commandBuffer, batch->flags & VK_SUBMIT_PROTECTED_BIT);
    for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++) {
        const VkSemaphoreSubmitInfo *signal = &batch->pSignalSemaphoreInfos[i];
        signal_append(queue, signal->semaphore, semaphore_value(signal->semaphore, signal->value));
    }
}

/* One of `batches` and `batches2` is NULL. */
static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, const VkSubmitInfo2 *batches2,
                       struct signal *fence) {
    if (failure_is_due(FAIL_SUBMIT))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    REQUIRE(!atomic_exchange(&queue->entered, true), "two threads submit to one queue at once");
    bool loses_device = failure_is_due(FAIL_DEVICE);
    engine_lock();
    if (loses_device)
        engine_lose(queue->device);
    VkResult result = queue->device->lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    if (result == VK_SUCCESS) {
        REQUIRE(!fence || (!fence->value && !fence->object.pending), "a submitted fence is signalled or in use");
        engine_append(queue, (struct command){.kind = COMMAND_ARRIVE, .value = engine_now_ns() + script.latency_ns});
        for (uint32_t i = 0; i < count; i++) {
            if (batches)
                batch_append(queue, &batches[i]);
            else if (batches2)
                batch2_append(queue, &batches2[i]);
        }
        if (fence)
            signal_append(queue, fence, 1);
        engine_notify();
    }
    engine_unlock();
    atomic_store(&queue->entered, false);
    return result;
}

static VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    return submit(queue, count, batches, NULL, (struct signal *)fence);
}

static VkResult queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence) {
    device_require(queue->device, ABILITY_SYNC2, "vkQueueSubmit2");
    return submit(queue, count, NULL, batches, (struct signal *)fence);
}

static bool queue_is_idle(const void *queue) {
    return engine_is_idle((VkQueue)queue);
}

static VkResult queue_wait_idle(VkQueue queue) {
    return engine_wait(queue->device, UINT64_MAX, queue_is_idle, queue);
}

static VkResult device_wait_idle(VkDevice device) {
    VkResult result = VK_SUCCESS;
    ARRAY_EACH (queue, &device->queues)
        result = queue_wait_idle(*queue);
    return result;
}

const struct entry submit_entries[] = {
    ENTRY(vkQueueSubmit, queue_submit, 0),
    ENTRY(vkQueueSubmit2, queue_submit2, 3),
    EXTENSION_ENTRY(vkQueueSubmit2KHR, queue_submit2, ABILITY_SYNC2),
    ENTRY(vkQueueWaitIdle, queue_wait_idle, 0),
    ENTRY(vkDeviceWaitIdle, device_wait_idle, 0),
    {0},
};
