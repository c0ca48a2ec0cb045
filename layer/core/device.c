#include "core/device.h"

#include "base/array.h"
#include "core/instance.h"

struct handle_map instance_map, device_map;

VkDeviceMemory device_allocate(struct device *device, const VkMemoryRequirements *requirements,
                               VkMemoryPropertyFlags needed, VkMemoryPropertyFlags best, bool has_address) {
    static const VkMemoryAllocateFlagsInfo address = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL,
                                                      VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT, 0};
    const VkMemoryPropertyFlags choices[] = {best, needed};
    for (size_t c = 0; c < COUNT_OF(choices); c++) {
        for (uint32_t type = 0; type < device->memory.memoryTypeCount; type++) {
            if (!(requirements->memoryTypeBits >> type & 1) ||
                (device->memory.memoryTypes[type].propertyFlags & choices[c]) != choices[c])
                continue;
            const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_address ? &address : NULL,
                                               requirements->size, type};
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
