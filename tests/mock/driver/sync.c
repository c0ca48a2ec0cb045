/* Fences, semaphores and events, as the host sees them. */
#include "mock.h"

static void *signal_create(VkDevice device, const char *kind, uint64_t value, bool consumed_by_wait) {
    struct signal *signal = object_create(device, kind, sizeof *signal);
    signal->value = value;
    signal->consumed_by_wait = consumed_by_wait;
    return signal;
}

static VkResult signal_set(void *signal, uint64_t value) {
    engine_lock();
    ((struct signal *)signal)->value = value;
    engine_notify();
    engine_unlock();
    return VK_SUCCESS;
}

struct signal_wait {
    uint32_t count;
    const VkFence *fences; /* or else semaphores, with their values */
    const VkSemaphore *semaphores;
    const uint64_t *values;
    bool any;
};

static bool signals_are_set(const void *argument) {
    const struct signal_wait *wait = argument;
    uint32_t set = 0;
    for (uint32_t i = 0; i < wait->count; i++)
        set += wait->fences ? ((struct signal *)wait->fences[i])->value > 0
                            : ((struct signal *)wait->semaphores[i])->value >= wait->values[i];
    return wait->any ? set > 0 : set == wait->count;
}

static VkResult signal_read(VkDevice device, const void *signal, uint64_t *value) {
    engine_lock();
    *value = ((const struct signal *)signal)->value;
    VkResult result = device->lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    engine_unlock();
    return result;
}

static VkResult signal_status(VkDevice device, const void *signal, VkResult if_set, VkResult if_unset) {
    uint64_t value;
    VkResult result = signal_read(device, signal, &value);
    return result != VK_SUCCESS ? result : value ? if_set : if_unset;
}

static VkResult fence_create(VkDevice device, const VkFenceCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkFence *out) {
    if (failure_is_due(FAIL_FENCE))
        return REFUSE(out, VK_ERROR_OUT_OF_HOST_MEMORY);
    *out = signal_create(device, "fence", info->flags & VK_FENCE_CREATE_SIGNALED_BIT, false);
    return VK_SUCCESS;
}

static VkResult fences_reset(VkDevice device, uint32_t count, const VkFence *fences) {
    engine_lock();
    for (uint32_t i = 0; i < count; i++) {
        struct signal *fence = (struct signal *)fences[i];
        REQUIRE(!fence->object.pending || device->lost, "a fence is reset while it is in use");
        fence->value = 0;
    }
    engine_unlock();
    return VK_SUCCESS;
}

static VkResult fence_status(VkDevice device, VkFence fence) {
    return signal_status(device, fence, VK_SUCCESS, VK_NOT_READY);
}

static VkResult fences_wait(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout_ns) {
    return engine_wait(device, timeout_ns, signals_are_set,
                       &(struct signal_wait){.count = count, .fences = fences, .any = !all});
}

static VkResult semaphore_create(VkDevice device, const VkSemaphoreCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkSemaphore *out) {
    const VkSemaphoreTypeCreateInfo *type = chain_find(info, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    bool timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    if (timeline)
        device_require(device, ABILITY_TIMELINE, "a timeline semaphore");
    *out = signal_create(device, "semaphore", timeline ? type->initialValue : 0, !timeline);
    return VK_SUCCESS;
}

static VkResult semaphore_read(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
    return signal_read(device, semaphore, value);
}

static VkResult semaphore_signal(VkDevice device, const VkSemaphoreSignalInfo *info) {
    return signal_set(info->semaphore, info->value);
}

static VkResult semaphores_wait(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout_ns) {
    struct signal_wait wait = {.count = info->semaphoreCount,
                               .semaphores = info->pSemaphores,
                               .values = info->pValues,
                               .any = info->flags & VK_SEMAPHORE_WAIT_ANY_BIT};
    return engine_wait(device, timeout_ns, signals_are_set, &wait);
}

static VkResult event_create(VkDevice device, const VkEventCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkEvent *out) {
    *out = signal_create(device, "event", 0, false);
    return VK_SUCCESS;
}

static VkResult event_set(VkDevice device, VkEvent event) {
    return signal_set(event, 1);
}

static VkResult event_reset(VkDevice device, VkEvent event) {
    return signal_set(event, 0);
}

static VkResult event_status(VkDevice device, VkEvent event) {
    return signal_status(device, event, VK_EVENT_SET, VK_EVENT_RESET);
}

DEFINE_DESTROY(fence_destroy, VkFence)
DEFINE_DESTROY(semaphore_destroy, VkSemaphore)
DEFINE_DESTROY(event_destroy, VkEvent)

const struct entry sync_entries[] = {
    ENTRY(vkCreateFence, fence_create, 0),
    ENTRY(vkDestroyFence, fence_destroy, 0),
    ENTRY(vkResetFences, fences_reset, 0),
    ENTRY(vkGetFenceStatus, fence_status, 0),
    ENTRY(vkWaitForFences, fences_wait, 0),
    ENTRY(vkCreateSemaphore, semaphore_create, 0),
    ENTRY(vkDestroySemaphore, semaphore_destroy, 0),
    ENTRY(vkGetSemaphoreCounterValue, semaphore_read, 2),
    ENTRY(vkSignalSemaphore, semaphore_signal, 2),
    ENTRY(vkWaitSemaphores, semaphores_wait, 2),
    EXTENSION_ENTRY(vkGetSemaphoreCounterValueKHR, semaphore_read, ABILITY_TIMELINE),
    EXTENSION_ENTRY(vkSignalSemaphoreKHR, semaphore_signal, ABILITY_TIMELINE),
    EXTENSION_ENTRY(vkWaitSemaphoresKHR, semaphores_wait, ABILITY_TIMELINE),
    ENTRY(vkCreateEvent, event_create, 0),
    ENTRY(vkDestroyEvent, event_destroy, 0),
    ENTRY(vkSetEvent, event_set, 0),
    ENTRY(vkResetEvent, event_reset, 0),
    ENTRY(vkGetEventStatus, event_status, 0),
    {0},
};
