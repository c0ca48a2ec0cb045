#include "waits/waitable.h"

#include <string.h>

#include "base/clock.h"
#include "core/chain.h"

enum {
    MAX_SIGNALS = 4096,
    RECENT_TIMELINE_SIGNALS = 64, /* a program may wait for one of these long after it was collected */
};

static void flush(void *object) {
    struct waitable *waitable = object;
    task_flush(waitable->device, &waitable->poll, waitable->poll_name, waitable->submission);
    task_flush(waitable->device, &waitable->wait, waitable->poll_name + 1, waitable->submission);
}

void semaphore_release(void *semaphore) {
    struct waitable *waitable = semaphore;
    if (waitable && --waitable->references == 0) {
        ARRAY_FREE(&waitable->signals);
        free(waitable);
    }
}

static void destroy(void *waitable) {
    flush(waitable);
    semaphore_release(waitable);
}

static void visit_all(struct device *device, __typeof__(handle_map_each) *walk, void (*visit)(void *waitable)) {
    struct handle_map *const maps[] = {&device->waits->fences, &device->waits->events, &device->waits->query_pools,
                                       &device->waits->semaphores};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        walk(maps[i], visit);
}

void waitables_flush(struct device *device) {
    visit_all(device, handle_map_each, flush);
    task_flush(device, &device->waits->idle.task, TASK_DeviceWaitIdle, 0);
    for (uint32_t i = 0; i < device->queue_count; i++)
        task_flush(device, &device->queues[i].idle->task, TASK_QueueWaitIdle, 0);
}

void waitables_forget(struct device *device) {
    visit_all(device, handle_map_destroy, semaphore_release);
}

static enum task_name poll_name_of(const struct waits *waits, const struct handle_map *map) {
    if (map == &waits->fences)
        return TASK_GetFenceStatus;
    if (map == &waits->events)
        return TASK_GetEventStatus;
    return map == &waits->query_pools ? TASK_GetQueryPoolResults : TASK_GetSemaphoreCounterValue;
}

/* `timeline` is NULL for any other kind of object. */
static void add(struct device *device, struct handle_map *map, uint64_t handle,
                const VkSemaphoreTypeCreateInfo *timeline) {
    const uint64_t value = timeline ? timeline->initialValue : 0;
    const struct waitable waitable = {.device = device,
                                      .poll_name = poll_name_of(device->waits, map),
                                      .has_news = true,
                                      .references = 1,
                                      .is_timeline = timeline,
                                      .promised = value,
                                      .seen = value,
                                      .forgotten = value};
    handle_map_put_copy(map, handle, &waitable, sizeof waitable);
}

/* Several threads may be the first to poll. A second put would count as a second object. */
struct waitable *waitable_make(struct device *device, struct handle_map *map, uint64_t handle) {
    pthread_mutex_lock(&device->waits->making_lock);
    if (!handle_map_get(map, handle))
        add(device, map, handle, NULL);
    pthread_mutex_unlock(&device->waits->making_lock);
    return handle_map_get(map, handle);
}

VkResult hook_CreateSemaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkSemaphore *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateSemaphore(handle, info, allocator, created);
    const VkSemaphoreTypeCreateInfo *type = chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (result == VK_SUCCESS && type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
        add(device, &device->waits->semaphores, HANDLE(*created), type);
    return result;
}

DESTROY_HOOK(DestroyFence, VkFence, waits->fences, destroy)
DESTROY_HOOK(DestroyEvent, VkEvent, waits->events, destroy)
DESTROY_HOOK(DestroyQueryPool, VkQueryPool, waits->query_pools, destroy)
DESTROY_HOOK(DestroySemaphore, VkSemaphore, waits->semaphores, destroy)

VkResult hook_ResetFences(VkDevice handle, uint32_t count, const VkFence *fences) {
    struct device *device = device_find(handle);
    for (uint32_t i = 0; i < count; i++) {
        struct waitable *fence = handle_map_get(&device->waits->fences, HANDLE(fences[i]));
        if (fence)
            flush(fence);
        waitable_renew(fence, 0);
    }
    return device->vk.ResetFences(handle, count, fences);
}

VkResult hook_SetEvent(VkDevice handle, VkEvent event) {
    struct device *device = device_find(handle);
    waitable_renew(handle_map_get(&device->waits->events, HANDLE(event)), 0);
    pthread_mutex_lock(&device->waits->lock);
    device->waits->event_sets[device->waits->event_set_count++ % COUNT_OF(device->waits->event_sets)] =
        (struct host_set){event, clock_now_ns()};
    pthread_mutex_unlock(&device->waits->lock);
    return device->vk.SetEvent(handle, event);
}

int64_t event_first_set(const struct device *device, VkEvent event, int64_t since_ns) {
    int64_t first_ns = 0;
    pthread_mutex_lock(&device->waits->lock);
    for (size_t age = 1; age <= COUNT_OF(device->waits->event_sets) && age <= device->waits->event_set_count; age++) {
        const struct host_set *set =
            &device->waits->event_sets[(device->waits->event_set_count - age) % COUNT_OF(device->waits->event_sets)];
        if (set->at_ns < since_ns)
            break;
        if (set->event == event)
            first_ns = set->at_ns;
    }
    pthread_mutex_unlock(&device->waits->lock);
    return first_ns;
}

static size_t first_at_least(const struct waitable *semaphore, uint64_t value) {
    size_t low = 0, high = semaphore->signals.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (semaphore->signals.items[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct signal *signal_reaching(struct waitable *semaphore, uint64_t value) {
    const size_t at = first_at_least(semaphore, value);
    return value > semaphore->forgotten && at < semaphore->signals.count ? &semaphore->signals.items[at] : NULL;
}

struct signal semaphore_find_signal(struct waitable *semaphore, uint64_t value) {
    pthread_mutex_lock(&semaphore->device->waits->lock);
    const struct signal *found = signal_reaching(semaphore, value);
    const struct signal signal =
        found ? *found : (struct signal){.at_ns = value > semaphore->forgotten ? SIGNAL_PENDING : SIGNAL_FORGOTTEN};
    pthread_mutex_unlock(&semaphore->device->waits->lock);
    return signal;
}

/* Each signal or wait that is still to be collected holds a reference, so the history need not be much longer than the
 * count of those. It is cut only when it is twice as long as that, which keeps the cost of a signal constant. */
static void forget_old_signals(struct waitable *semaphore) {
    const size_t wanted = semaphore->references + (semaphore->is_timeline ? RECENT_TIMELINE_SIGNALS : 0);
    const size_t kept = wanted < MAX_SIGNALS / 2 ? wanted : MAX_SIGNALS / 2;
    if (!semaphore->signals.items || semaphore->signals.count < 2 * kept)
        return;
    const struct signal *first_kept = semaphore->signals.items + semaphore->signals.count - kept;
    semaphore->forgotten = first_kept[-1].value;
    memcpy(semaphore->signals.items, first_kept, kept * sizeof *first_kept);
    semaphore->signals.count = kept;
    struct signal *smaller = semaphore->signals.capacity > 8 * kept
                                 ? reallocarray(semaphore->signals.items, 2 * kept, sizeof *smaller)
                                 : NULL;
    if (smaller) {
        semaphore->signals.items = smaller;
        semaphore->signals.capacity = 2 * kept;
    }
}

void semaphore_time_signal(const struct semaphore_point *point, uint64_t submission, int64_t end_ns) {
    pthread_mutex_lock(&point->semaphore->device->waits->lock);
    struct signal *signal = signal_reaching(point->semaphore, point->value);
    if (signal && signal->submission == submission)
        signal->at_ns = end_ns;
    forget_old_signals(point->semaphore);
    pthread_mutex_unlock(&point->semaphore->device->waits->lock);
}

struct semaphore_point semaphore_add_wait(struct waitable *semaphore, uint64_t value) {
    if (!semaphore || !(semaphore->is_timeline || atomic_exchange(&semaphore->unconsumed, false)))
        return (struct semaphore_point){0};
    semaphore->references++;
    return (struct semaphore_point){semaphore, semaphore->is_timeline ? value : semaphore->promised, false};
}

struct semaphore_point semaphore_add_signal(struct waitable *semaphore, struct signal signal) {
    pthread_mutex_lock(&semaphore->device->waits->lock);
    if (!semaphore->is_timeline)
        signal.value = semaphore->promised + 1;
    if (signal.value > semaphore->promised)
        semaphore->promised = signal.value;
    atomic_store_explicit(&semaphore->unconsumed, true, memory_order_release);
    forget_old_signals(semaphore);
    const size_t at = first_at_least(semaphore, signal.value);
    if (ARRAY_RESERVE(&semaphore->signals, 1)) {
        struct signal *place = &semaphore->signals.items[at];
        memmove(place + 1, place, (semaphore->signals.count++ - at) * sizeof signal);
        *place = signal;
    }
    pthread_mutex_unlock(&semaphore->device->waits->lock);
    semaphore->references++;
    return (struct semaphore_point){semaphore, signal.value, false};
}

void semaphore_add_outside_signal(struct waitable *semaphore, uint64_t value, int64_t at_ns) {
    if (semaphore)
        semaphore_release(semaphore_add_signal(semaphore, (struct signal){.value = value, .at_ns = at_ns}).semaphore);
}

VkResult hook_SignalSemaphore(VkDevice handle, const VkSemaphoreSignalInfo *info) {
    struct device *device = device_find(handle);
    semaphore_add_outside_signal(handle_map_get(&device->waits->semaphores, HANDLE(info->semaphore)), info->value,
                                 clock_now_ns());
    return device->vk.SignalSemaphore(handle, info);
}
