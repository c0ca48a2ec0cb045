#include "waitable.h"

#include <string.h>

#include "base/clock.h"
#include "chain.h"

enum {
    MAX_SIGNALS = 4096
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
    struct handle_map *const maps[] = {&device->fences, &device->events, &device->query_pools, &device->semaphores};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        walk(maps[i], visit);
}

void waitables_flush(struct device *device) {
    visit_all(device, handle_map_each, flush);
}

void waitables_forget(struct device *device) {
    visit_all(device, handle_map_destroy, semaphore_release);
}

static void add(struct device *device, struct handle_map *map, uint64_t handle, enum task_name name,
                const void *chain) {
    const VkSemaphoreTypeCreateInfo *type = chain_find(chain, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    const bool is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    const uint64_t value = is_timeline ? type->initialValue : 0;
    const struct waitable waitable = {.device = device,
                                      .poll_name = name,
                                      .has_news = true,
                                      .references = 1,
                                      .is_timeline = is_timeline,
                                      .promised = value,
                                      .seen = value,
                                      .forgotten = value};
    handle_map_put_copy(map, handle, &waitable, sizeof waitable);
}

#define LIFE_HOOKS(type, map, poll)                                                                                    \
    VkResult hook_Create##type(VkDevice handle, const Vk##type##CreateInfo *info,                                      \
                               const VkAllocationCallbacks *allocator, Vk##type *created) {                            \
        struct device *device = device_find(handle);                                                                   \
        const VkResult result = device->vk.Create##type(handle, info, allocator, created);                             \
        if (result == VK_SUCCESS)                                                                                      \
            add(device, &device->map, HANDLE(*created), TASK_##poll, info->pNext);                                     \
        return result;                                                                                                 \
    }                                                                                                                  \
    DESTROY_HOOK(Destroy##type, Vk##type, map, destroy)
LIFE_HOOKS(Fence, fences, GetFenceStatus)
LIFE_HOOKS(Event, events, GetEventStatus)
LIFE_HOOKS(QueryPool, query_pools, GetQueryPoolResults)
LIFE_HOOKS(Semaphore, semaphores, GetSemaphoreCounterValue)

VkResult hook_ResetFences(VkDevice handle, uint32_t count, const VkFence *fences) {
    struct device *device = device_find(handle);
    for (uint32_t i = 0; i < count; i++) {
        struct waitable *fence = handle_map_get(&device->fences, HANDLE(fences[i]));
        if (fence)
            flush(fence);
        waitable_renew(fence, 0);
    }
    return device->vk.ResetFences(handle, count, fences);
}

VkResult hook_SetEvent(VkDevice handle, VkEvent event) {
    struct device *device = device_find(handle);
    waitable_renew(handle_map_get(&device->events, HANDLE(event)), 0);
    pthread_mutex_lock(&device->lock);
    device->event_sets[device->event_set_count++ % COUNT_OF(device->event_sets)] =
        (struct host_set){event, clock_now_ns()};
    pthread_mutex_unlock(&device->lock);
    return device->vk.SetEvent(handle, event);
}

int64_t event_first_set(const struct device *device, VkEvent event, int64_t since_ns) {
    int64_t first_ns = 0;
    for (size_t age = 1; age <= COUNT_OF(device->event_sets) && age <= device->event_set_count; age++) {
        const struct host_set *set =
            &device->event_sets[(device->event_set_count - age) % COUNT_OF(device->event_sets)];
        if (set->at_ns < since_ns)
            break;
        if (set->event == event)
            first_ns = set->at_ns;
    }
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

struct signal *semaphore_find_signal(struct waitable *semaphore, uint64_t value) {
    const size_t at = first_at_least(semaphore, value);
    return value > semaphore->forgotten && at < semaphore->signals.count ? &semaphore->signals.items[at] : NULL;
}

uint64_t semaphore_add_signal(struct waitable *semaphore, struct signal signal) {
    if (!semaphore->is_timeline)
        signal.value = semaphore->promised + 1;
    if (signal.value > semaphore->promised)
        semaphore->promised = signal.value;
    semaphore->unconsumed = true;
    if (semaphore->signals.count == MAX_SIGNALS) {
        const size_t half = semaphore->signals.count /= 2;
        semaphore->forgotten = semaphore->signals.items[half - 1].value;
        memcpy(semaphore->signals.items, semaphore->signals.items + half, half * sizeof signal);
    }
    const size_t at = first_at_least(semaphore, signal.value);
    if (ARRAY_RESERVE(&semaphore->signals, 1)) {
        struct signal *place = &semaphore->signals.items[at];
        memmove(place + 1, place, (semaphore->signals.count++ - at) * sizeof signal);
        *place = signal;
    }
    return signal.value;
}

VkResult hook_SignalSemaphore(VkDevice handle, const VkSemaphoreSignalInfo *info) {
    struct device *device = device_find(handle);
    struct waitable *semaphore = handle_map_get(&device->semaphores, HANDLE(info->semaphore));
    if (semaphore) {
        pthread_mutex_lock(&device->lock);
        semaphore_add_signal(semaphore, (struct signal){.value = info->value, .at_ns = clock_now_ns()});
        pthread_mutex_unlock(&device->lock);
    }
    return device->vk.SignalSemaphore(handle, info);
}
