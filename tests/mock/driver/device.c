/* Devices, their queues, and the list of what they have made. */
#include <utlist.h>

#include "mock.h"

void device_require(VkDevice device, uint32_t features, const char *what) {
    REQUIRE(!(features & ~device->features), "%s needs a feature that is not enabled", what);
}

bool failure_is_due(enum failure failure) {
    engine_lock();
    bool due = (script.fail & failure) && script.fail_after-- <= 0 && script.fail_times-- > 0;
    engine_unlock();
    return due;
}

void *object_create(VkDevice device, const char *kind, size_t bytes) {
    struct object *object = mock_allocate(bytes);
    object->device = device;
    object->kind = kind;
    engine_lock();
    DL_APPEND(device->objects, object);
    engine_unlock();
    return object;
}

void object_forget(struct object *object) {
    engine_lock();
    REQUIRE(!object->pending || object->device->lost, "a %s is destroyed while it is in use", object->kind);
    DL_DELETE(object->device->objects, object);
    engine_unlock();
}

void *object_share(VkDevice device, const char *kind, size_t bytes, uint64_t identity) {
    struct object *object = NULL;
    engine_lock();
    if (script.shared_handles && identity)
        DL_SEARCH_SCALAR(device->objects, object, identity, identity);
    if (object)
        object->sharers++;
    engine_unlock();
    if (object)
        return object;
    object = object_create(device, kind, bytes);
    engine_lock();
    object->identity = identity;
    engine_unlock();
    return object;
}

static bool object_lose_sharer(struct object *object) {
    engine_lock();
    const bool was_shared = object->sharers;
    object->sharers -= was_shared;
    engine_unlock();
    return was_shared;
}

void object_destroy(void *object) {
    if (!object || object_lose_sharer(object))
        return;
    object_forget(object);
    free(object);
}

static uint32_t features_requested(const VkDeviceCreateInfo *info) {
    uint32_t named = info->pEnabledFeatures ? ABILITY_INT64 : 0;
    uint32_t enabled = named && info->pEnabledFeatures->shaderInt64 ? ABILITY_INT64 : 0;
    for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
        for (uint32_t ability = ABILITY_HOST_RESET; ability <= ABILITY_LAST; ability <<= 1) {
            const VkBool32 *member = feature_member((void *)link, ability);
            if (!member)
                continue;
            REQUIRE(!(named & ability), "two structures in a device's pNext chain name one feature");
            named |= ability;
            enabled |= *member ? ability : 0;
        }
    }
    return enabled;
}

static void queues_create(VkDevice device, const VkDeviceQueueCreateInfo *info) {
    if (info->flags)
        device_require(device, ABILITY_PROTECTED, "a protected queue");
    REQUIRE(info->queueFamilyIndex < script.families.count &&
                info->queueCount <= script.families.items[info->queueFamilyIndex].queueCount,
            "queue family %u does not have %u queues", info->queueFamilyIndex, info->queueCount);
    for (uint32_t index = 0; index < info->queueCount; index++) {
        VkQueue queue = mock_allocate(sizeof *queue);
        set_loader_magic_value(queue);
        queue->device = device;
        queue->family = info->queueFamilyIndex;
        queue->index = index;
        queue->flags = info->flags;
        PUSH(&device->queues, queue);
        engine_lock();
        engine_add_queue(queue);
        engine_unlock();
    }
}

VkResult device_create(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkDevice *out) {
    uint32_t extensions = 0, features = features_requested(info);
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        uint32_t ability = extension_ability(info->ppEnabledExtensionNames[i]);
        REQUIRE(ability, "%s is enabled, but not offered", info->ppEnabledExtensionNames[i]);
        extensions |= ability;
    }
    const uint32_t need_extensions = ABILITY_CLOCK | (gpu->minor_version < 2 ? ABILITY_ATOMICS | ABILITY_ADDRESS : 0);
    REQUIRE(!(features & ~abilities_offered()), "a feature is enabled, but not offered");
    REQUIRE(!(features & need_extensions & ~extensions), "a feature is enabled without its extension");
    REQUIRE(!script.forbid_inside || !((features | extensions) & ABILITIES_OF_TWINS),
            "a feature for twins is enabled, which the script forbids");
    if (((script.refuses & REFUSE_ADDRESS) && (features & ABILITY_ADDRESS)) ||
        ((script.refuses & REFUSE_HOST_RESET) && (features & ABILITY_HOST_RESET)))
        return VK_ERROR_FEATURE_NOT_PRESENT;
    const struct mock_probe *probe = chain_find(info->pNext, MOCK_STRUCTURE_PROBE);
    if (probe)
        memcpy(probe->echo, probe->payload, sizeof probe->payload);
    VkDevice device = *out = mock_allocate(sizeof *device);
    *device = (struct VkDevice_T){.gpu = gpu->index,
                                  .minor_version = gpu->minor_version,
                                  .chained = gpu->chained,
                                  .extensions = extensions,
                                  .features = features};
    set_loader_magic_value(device);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        queues_create(device, &info->pQueueCreateInfos[i]);
    return VK_SUCCESS;
}

static void device_destroy(VkDevice device, const VkAllocationCallbacks *allocator) {
    if (!device)
        return;
    engine_lock();
    REQUIRE(!device->objects, "a %s outlives its device", device->objects->kind);
    ARRAY_EACH (queue, &device->queues) {
        engine_remove_queue(*queue);
        free(*queue);
    }
    engine_unlock();
    ARRAY_EACH (pool, &device->dead_pools)
        free(*pool);
    ARRAY_FREE(&device->dead_pools);
    ARRAY_FREE(&device->queues);
    free(device);
}

static void queue_get2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *out) {
    ARRAY_EACH (queue, &device->queues) {
        *out = *queue;
        if ((*out)->family == info->queueFamilyIndex && (*out)->index == info->queueIndex &&
            (*out)->flags == info->flags)
            return;
    }
    mock_fail("the device has no queue %u of family %u with flags %u", info->queueIndex, info->queueFamilyIndex,
              info->flags);
}

static void queue_get(VkDevice device, uint32_t family, uint32_t index, VkQueue *out) {
    queue_get2(device, &(VkDeviceQueueInfo2){.queueFamilyIndex = family, .queueIndex = index}, out);
}

static void apply_script(VkDevice device, const char *words) {
    engine_lock();
    script_apply(words);
    engine_unlock();
}

const struct entry device_entries[] = {
    ENTRY(vkDestroyDevice, device_destroy, 0),
    ENTRY(vkGetDeviceQueue, queue_get, 0),
    ENTRY(vkGetDeviceQueue2, queue_get2, 1),
    ENTRY(vkApplyScriptMOCK, apply_script, 0),
    {0},
};
