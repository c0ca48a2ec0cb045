/* Every way to wait for GPU work, counted as the polls of a task. The path of a pending poll is the hot one. */
#include "base/clock.h"
#include "core/run.h"
#include "core/summons.h"
#include "waits/waitable.h"

/* Reads the clock before a call. The task reads it afterwards, if it needs to. */
#define TIMED(poll, call) ((poll).start_cycles = clock_cycles(), (call))

static struct task *task_of(struct waitable *waitable, const struct poll *poll) {
    return poll->name == waitable->poll_name ? &waitable->poll : &waitable->wait;
}

/* A task that began before a pause is counted to its end, or the next stretch would take it up again. */
static inline bool is_counted(const struct task *task) {
    return !run_is_paused() || RELAXED(task->first_cycles);
}

static void finish(struct device *device, struct task *task, const struct poll *poll, uint64_t submission,
                   bool is_news) {
    if (is_counted(task))
        task_ready(device, task, poll, submission, is_news);
    if (summons.exiting) /* there is no thread left to collect the work that the program saw finish */
        summons.collect();
    void (*const after_wait)(void) = summons.after_wait;
    if (is_news && after_wait)
        after_wait();
}

static inline void yield(struct task *task, const struct poll *poll) {
    if (is_counted(task) && (poll->blocking || !task_spin(task, poll->start_cycles)))
        task_yield(task, poll);
}

static bool take_news(atomic_bool *has_news) {
    return *has_news && atomic_exchange(has_news, false);
}

__attribute__((noinline)) static VkResult count_poll(struct device *device, struct waitable *waitable,
                                                     const struct poll *poll, VkResult result, VkResult ready) {
    if (waitable && result == ready)
        finish(device, task_of(waitable, poll), poll, waitable->submission, take_news(&waitable->has_news));
    else if (waitable)
        yield(task_of(waitable, poll), poll);
    return summon_if_lost(device, result);
}

VkResult hook_GetFenceStatus(VkDevice handle, VkFence fence) {
    struct device *device = device_find(handle);
    struct waitable *waitable = waitable_of(device, &device->waits->fences, HANDLE(fence));
    struct poll poll = {.name = TASK_GetFenceStatus};
    const VkResult result = TIMED(poll, device->vk.GetFenceStatus(handle, fence));
    if (__builtin_expect(result == VK_NOT_READY && waitable, true) &&
        (task_spin(&waitable->poll, poll.start_cycles) || !is_counted(&waitable->poll)))
        return VK_NOT_READY;
    return count_poll(device, waitable, &poll, result, VK_SUCCESS);
}

/* A wait for all is a wait for the newest submission among them, and a wait for any, most likely, for the oldest. */
static bool is_awaited(uint64_t submission, uint64_t rival, bool all) {
    return all ? submission > rival : submission && (submission < rival || !rival);
}

VkResult hook_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout) {
    struct device *device = device_find(handle);
    struct waitable *awaited = NULL;
    for (uint32_t i = 0; i < count; i++) {
        struct waitable *fence = waitable_of(device, &device->waits->fences, HANDLE(fences[i]));
        if (fence && (!awaited || is_awaited(fence->submission, awaited->submission, all)))
            awaited = fence;
    }
    struct poll poll = {.name = TASK_WaitForFences, .blocking = timeout > 0};
    const VkResult result = TIMED(poll, device->vk.WaitForFences(handle, count, fences, all, timeout));
    return count_poll(device, awaited, &poll, result, VK_SUCCESS);
}

VkResult hook_GetEventStatus(VkDevice handle, VkEvent event) {
    struct device *device = device_find(handle);
    struct waitable *waitable = waitable_of(device, &device->waits->events, HANDLE(event));
    struct poll poll = {.name = TASK_GetEventStatus};
    const VkResult result = TIMED(poll, device->vk.GetEventStatus(handle, event));
    return count_poll(device, waitable, &poll, result, VK_EVENT_SET);
}

VkResult hook_GetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count, size_t bytes,
                                  void *data, VkDeviceSize stride, VkQueryResultFlags flags) {
    struct device *device = device_find(handle);
    struct waitable *waitable = waitable_of(device, &device->waits->query_pools, HANDLE(pool));
    struct poll poll = {.name = TASK_GetQueryPoolResults, .blocking = flags & VK_QUERY_RESULT_WAIT_BIT};
    const VkResult result =
        TIMED(poll, device->vk.GetQueryPoolResults(handle, pool, first, count, bytes, data, stride, flags));
    return count_poll(device, waitable, &poll, result, VK_SUCCESS);
}

static void reach(struct waitable *semaphore, const struct poll *poll, uint64_t value) {
    const bool is_news = value > semaphore->seen;
    if (is_news)
        semaphore->seen = value;
    finish(semaphore->device, task_of(semaphore, poll), poll,
           is_news ? semaphore_find_signal(semaphore, value).submission : 0, is_news);
}

/* The program does not say which value it wants. A poll is ready if the value has moved, or has no further to go. */
VkResult hook_GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t *value) {
    struct device *device = device_find(handle);
    struct waitable *waitable = handle_map_get(&device->waits->semaphores, HANDLE(semaphore));
    struct poll poll = {.name = TASK_GetSemaphoreCounterValue};
    const uint64_t promised = waitable ? waitable->promised : 0;
    const VkResult result = TIMED(poll, device->vk.GetSemaphoreCounterValue(handle, semaphore, value));
    if (waitable && result == VK_SUCCESS && (*value > waitable->seen || *value >= promised))
        reach(waitable, &poll, *value);
    else if (waitable)
        yield(&waitable->poll, &poll);
    return summon_if_lost(device, result);
}

VkResult hook_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    struct device *device = device_find(handle);
    struct waitable *awaited = NULL;
    uint64_t value = 0, rival = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; i++) {
        struct waitable *semaphore = handle_map_get(&device->waits->semaphores, HANDLE(info->pSemaphores[i]));
        const uint64_t submission =
            semaphore && info->semaphoreCount > 1 ? semaphore_find_signal(semaphore, info->pValues[i]).submission : 0;
        if (semaphore && (!awaited || is_awaited(submission, rival, !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT)))) {
            awaited = semaphore;
            value = info->pValues[i];
            rival = submission;
        }
    }
    struct poll poll = {.name = TASK_WaitSemaphores, .blocking = timeout > 0};
    const VkResult result = TIMED(poll, device->vk.WaitSemaphores(handle, info, timeout));
    if (awaited && result == VK_SUCCESS)
        reach(awaited, &poll, value);
    else if (awaited)
        yield(&awaited->wait, &poll);
    return summon_if_lost(device, result);
}

static VkResult count_idle(struct device *device, struct idle_wait *idle, const struct poll *poll, VkResult result) {
    const uint64_t submission = idle->submission;
    finish(device, &idle->task, poll, submission, atomic_exchange(&idle->seen, submission) != submission);
    return summon_if_lost(device, result);
}

VkResult hook_QueueWaitIdle(VkQueue handle) {
    struct device *device = device_find(handle);
    struct queue *queue = queue_find(device, handle);
    struct poll poll = {.name = TASK_QueueWaitIdle, .blocking = true};
    const VkResult result = TIMED(poll, device->vk.QueueWaitIdle(handle));
    return queue ? count_idle(device, queue->idle, &poll, result) : result;
}

VkResult hook_DeviceWaitIdle(VkDevice handle) {
    struct device *device = device_find(handle);
    struct poll poll = {.name = TASK_DeviceWaitIdle, .blocking = true};
    const VkResult result = TIMED(poll, device->vk.DeviceWaitIdle(handle));
    return count_idle(device, &device->waits->idle, &poll, result);
}
