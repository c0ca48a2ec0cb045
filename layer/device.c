#include "device.h"

#include <string.h>

#include "chain.h"
#include "collector.h"
#include "command_buffer.h"
#include "descriptor_set.h"
#include "device_request.h"
#include "instance.h"
#include "pipeline.h"
#include "queue.h"
#include "run.h"
#include "self_check.h"
#include "waitable.h"

struct handle_map device_map;

VkDeviceMemory device_allocate(struct device *device, const VkMemoryRequirements *requirements,
                               VkMemoryPropertyFlags needed, VkMemoryPropertyFlags best) {
    const VkMemoryPropertyFlags choices[] = {best, needed};
    for (size_t c = 0; c < COUNT_OF(choices); c++) {
        for (uint32_t type = 0; type < device->memory.memoryTypeCount; type++) {
            if (!(requirements->memoryTypeBits >> type & 1) ||
                (device->memory.memoryTypes[type].propertyFlags & choices[c]) != choices[c])
                continue;
            const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, requirements->size, type};
            VkDeviceMemory memory;
            const VkResult result = device->vk.AllocateMemory(device->handle, &info, NULL, &memory);
            return result == VK_SUCCESS ? memory : VK_NULL_HANDLE;
        }
    }
    return VK_NULL_HANDLE;
}

VkCommandBuffer device_own_commands(struct device *device, uint32_t family, VkCommandPool *pool) {
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                               VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    if (!*pool && device->vk.CreateCommandPool(device->handle, &pool_info, NULL, pool) != VK_SUCCESS) {
        *pool = VK_NULL_HANDLE;
        return NULL;
    }
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, *pool,
                                              VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands;
    if (device->vk.AllocateCommandBuffers(device->handle, &info, &commands) != VK_SUCCESS)
        return NULL;
    device->set_loader_data(device->handle, commands);
    return commands;
}

static VkLayerDeviceCreateInfo *find_loader_link(const VkDeviceCreateInfo *info, VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *link = chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link && link->function != function)
        link = chain_find(link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    return (VkLayerDeviceCreateInfo *)link;
}

/* Frees the state of whatever the program did not destroy itself. */
static void forget_objects(struct device *device) {
    struct handle_map *const plain[] = {
        &device->pipelines,    &device->shaders, &device->templates,   &device->memories,      &device->buffers,
        &device->buffer_views, &device->images,  &device->image_views, &device->render_passes,
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        handle_map_destroy(plain[i], free);
    handle_map_destroy(&device->modules, module_destroy);
    handle_map_destroy(&device->command_pools, command_pool_destroy);
    descriptor_sets_forget(device);
    layouts_forget(device);
    waitables_forget(device);
}

static void destroy(struct device *device, const VkAllocationCallbacks *allocator) {
    if (device->handle) {
        forget_objects(device);
        queues_destroy(device);
        self_check_clean_up(device);
        slots_destroy(device, &device->queries);
        slots_destroy(device, &device->readback);
        handle_map_take(&device_map, dispatch_key(device->handle));
        device->vk.DestroyDevice(device->handle, allocator);
    }
    host_log_destroy(&device->log);
    free(device->families);
    free(device);
}

static VkResult create_below(struct device *device, const VkLayerDeviceLink *below, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *handle) {
    struct device_request request = {.info = *info};
    if (!device->instance->disabled && !device_request_prepare(&request, device))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)below->pfnNextGetInstanceProcAddr(device->instance->handle, "vkCreateDevice");
    const VkResult result = create(device->physical, &request.info, allocator, handle);
    free(request.extensions);
    if (result != VK_SUCCESS)
        return result;
    device->handle = *handle;
    procs_load_device(device, below->pfnNextGetDeviceProcAddr);
    device->reads_on_host &= device->vk.ResetQueryPool != NULL;
    return handle_map_put(&device_map, dispatch_key(*handle), device) ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkDevice *handle) {
    VkLayerDeviceCreateInfo *link = find_loader_link(info, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *callback = find_loader_link(info, VK_LOADER_DATA_CALLBACK);
    if (!link || !callback)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerDeviceLink *below = link->u.pLayerInfo;
    link->u.pLayerInfo = below->pNext;

    struct device *device = calloc(1, sizeof *device);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->instance = instance_find(physical);
    device->physical = physical;
    device->set_loader_data = callback->u.pfnSetDeviceLoaderData;
    device->readback.is_memory = true;

    VkResult result = create_below(device, below, info, allocator, handle);
    if (result == VK_SUCCESS && !device->instance->disabled) {
        if (queues_create(device, info)) {
            self_check_device(device);
            collector_add(device);
        } else {
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    if (result != VK_SUCCESS)
        destroy(device, allocator);
    return result;
}

void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    struct device *device = device_find(handle);
    if (!device->instance->disabled)
        collector_remove(device);
    destroy(device, allocator);
}
