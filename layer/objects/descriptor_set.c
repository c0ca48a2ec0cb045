#include "objects/descriptor_set.h"

#include <stdlib.h>
#include <utlist.h>

struct descriptor_pool {
    struct device *device;
    struct descriptor_set *sets;
};

struct descriptor_set *descriptor_set_create(struct set_layout *layout) {
    struct descriptor_set *set =
        calloc(1, sizeof *set + ((size_t)layout->binding_count + layout->tracked_count) * sizeof *set->bytes);
    if (!set)
        return NULL;
    layout->references++;
    set->layout = layout;
    for (uint32_t i = 0; i < layout->binding_count; i++)
        if (layout->bindings[i].first == BINDING_UNTRACKED)
            set->bytes[i] = DESCRIPTOR_UNKNOWN_BYTES;
    return set;
}

void descriptor_set_destroy(void *set) {
    if (set)
        set_layout_release(((struct descriptor_set *)set)->layout);
    free(set);
}

static void pool_free_set(struct descriptor_pool *pool, struct descriptor_set *set) {
    handle_map_take(&pool->device->objects->descriptor_sets, HANDLE(set->handle));
    DL_DELETE(pool->sets, set); // NOLINT(clang-analyzer-core.NullDereference): a set is on its pool's list
    descriptor_set_destroy(set);
}

static void pool_reset(struct descriptor_pool *pool) {
    while (pool->sets)
        pool_free_set(pool, pool->sets);
}

static void pool_destroy(void *pool) {
    pool_reset(pool);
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
    const VkResult result = device->vk.CreateDescriptorPool(handle, info, allocator, created);
    const struct descriptor_pool pool = {.device = device};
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
        struct descriptor_set *set = layout ? descriptor_set_create(layout) : NULL;
        if (set && handle_map_put(&device->objects->descriptor_sets, HANDLE(created[i]), set)) {
            set->handle = created[i];
            DL_APPEND(pool->sets, set);
        } else {
            descriptor_set_destroy(set);
        }
    }
    return result;
}

VkResult hook_FreeDescriptorSets(VkDevice handle, VkDescriptorPool pool_handle, uint32_t count,
                                 const VkDescriptorSet *sets) {
    struct device *device = device_find(handle);
    struct descriptor_pool *pool = handle_map_get(&device->objects->descriptor_pools, HANDLE(pool_handle));
    for (uint32_t i = 0; pool && i < count; i++) {
        struct descriptor_set *set = handle_map_get(&device->objects->descriptor_sets, HANDLE(sets[i]));
        if (set)
            pool_free_set(pool, set);
    }
    return device->vk.FreeDescriptorSets(handle, pool_handle, count, sets);
}
