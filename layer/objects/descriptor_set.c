#include "objects/descriptor_set.h"

#include "core/activity.h"

struct descriptor_pool {
    struct handle_map *all_sets; /* the device's */
    ARRAY(VkDescriptorSet) sets;
    uint32_t turn; /* counts the sets that it has given */
};

struct descriptor_set *descriptor_set_create(struct set_layout *layout) {
    struct descriptor_set *set = calloc(1, sizeof *set + layout->binding_count * sizeof *set->bytes +
                                               layout->array_count * sizeof(descriptor_sizes));
    if (!set)
        return NULL;
    layout->references++;
    set->layout = layout;
    set->flat_count = layout->flat_count;
    for (uint32_t i = layout->flat_count; i < layout->binding_count; i++)
        if (layout->bindings[i].array == BINDING_UNTRACKED)
            set->bytes[i] = DESCRIPTOR_UNKNOWN_BYTES;
    return set;
}

void descriptor_set_destroy(void *set) {
    if (!set)
        return;
    struct set_layout *layout = ((struct descriptor_set *)set)->layout;
    for (uint32_t i = 0; i < layout->array_count; i++)
        free(descriptor_set_arrays(set)[i].items);
    set_layout_release(layout);
    free(set);
}

static void pool_note_place(struct descriptor_pool *pool, size_t place) {
    struct descriptor_set *set = handle_map_get(pool->all_sets, HANDLE(pool->sets.items[place]));
    if (set)
        atomic_store_explicit(&set->place, (uint32_t)place, memory_order_relaxed);
}

static void pool_add_set(struct descriptor_pool *pool, VkDescriptorSet handle, struct set_layout *layout) {
    struct descriptor_set *set = descriptor_set_create(layout);
    if (!set || !ARRAY_PUSH(&pool->sets, handle)) {
        descriptor_set_destroy(set);
        return;
    }
    atomic_init(&set->place, (uint32_t)pool->sets.count - 1);
    atomic_init(&set->turn, (++pool->turn + (uint32_t)((uintptr_t)pool >> 4)) * UINT32_C(0x9e3779b1) >> 16);
    if (!handle_map_put(pool->all_sets, HANDLE(handle), set))
        descriptor_set_destroy(set);
}

/* Sets with nothing to write may share a handle. That is listed once for each of them, and knows only one place. */
static void pool_free_set(struct descriptor_pool *pool, VkDescriptorSet handle) {
    struct descriptor_set *set = handle_map_get(pool->all_sets, HANDLE(handle));
    if (!set)
        return;
    size_t place = RELAXED(set->place);
    if (place >= pool->sets.count || pool->sets.items[place] != handle)
        for (place = pool->sets.count - 1; place < pool->sets.count && pool->sets.items[place] != handle;)
            place--;
    if (place >= pool->sets.count)
        return;
    pool->sets.items[place] = pool->sets.items[--pool->sets.count];
    pool_note_place(pool, place);
    descriptor_set_destroy(handle_map_take(pool->all_sets, HANDLE(handle)));
}

static void pool_reset(struct descriptor_pool *pool) {
    ARRAY_EACH (handle, &pool->sets)
        descriptor_set_destroy(handle_map_take(pool->all_sets, HANDLE(*handle)));
    pool->sets.count = 0;
}

static void pool_destroy(void *pool) {
    pool_reset(pool);
    ARRAY_FREE(&((struct descriptor_pool *)pool)->sets);
    free(pool);
}

void descriptor_sets_forget(struct device *device) {
    handle_map_destroy(&device->objects->descriptor_pools, pool_destroy);
    handle_map_destroy(&device->objects->descriptor_sets, descriptor_set_destroy);
    handle_map_destroy(&device->objects->templates, free);
}

VkResult hook_CreateDescriptorPool(VkDevice handle, const VkDescriptorPoolCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkDescriptorPool *created) {
    struct device *device = device_find(handle);
    const VkResult result =
        ACTIVITY_TIMED(ALLOCATING, device->vk.CreateDescriptorPool(handle, info, allocator, created));
    const struct descriptor_pool pool = {.all_sets = &device->objects->descriptor_sets};
    if (result == VK_SUCCESS)
        handle_map_put_copy(&device->objects->descriptor_pools, HANDLE(*created), &pool, sizeof pool);
    return result;
}

DESTROY_HOOK(DestroyDescriptorPool, VkDescriptorPool, objects->descriptor_pools, pool_destroy)

VkResult hook_ResetDescriptorPool(VkDevice handle, VkDescriptorPool pool_handle, VkDescriptorPoolResetFlags flags) {
    struct device *device = device_find(handle);
    struct descriptor_pool *pool = handle_map_get(&device->objects->descriptor_pools, HANDLE(pool_handle));
    if (pool)
        pool_reset(pool);
    return device->vk.ResetDescriptorPool(handle, pool_handle, flags);
}

VkResult hook_AllocateDescriptorSets(VkDevice handle, const VkDescriptorSetAllocateInfo *info,
                                     VkDescriptorSet *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.AllocateDescriptorSets(handle, info, created);
    struct descriptor_pool *pool = handle_map_get(&device->objects->descriptor_pools, HANDLE(info->descriptorPool));
    for (uint32_t i = 0; result == VK_SUCCESS && pool && i < info->descriptorSetCount; i++) {
        struct set_layout *layout = handle_map_get(&device->objects->set_layouts, HANDLE(info->pSetLayouts[i]));
        if (layout)
            pool_add_set(pool, created[i], layout);
    }
    return result;
}

VkResult hook_FreeDescriptorSets(VkDevice handle, VkDescriptorPool pool_handle, uint32_t count,
                                 const VkDescriptorSet *sets) {
    struct device *device = device_find(handle);
    struct descriptor_pool *pool = handle_map_get(&device->objects->descriptor_pools, HANDLE(pool_handle));
    for (uint32_t i = 0; pool && i < count; i++)
        pool_free_set(pool, sets[i]);
    return device->vk.FreeDescriptorSets(handle, pool_handle, count, sets);
}
