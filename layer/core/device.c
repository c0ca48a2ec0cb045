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

bool device_make_buffer(struct device *device, const struct buffer_request *request, struct own_buffer *buffer) {
    const bool has_address = request->usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = request->bytes,
                                     .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                              request->usage};
    VkBuffer handle;
    if (device->vk.CreateBuffer(device->handle, &info, NULL, &handle) != VK_SUCCESS)
        return false;
    buffer->handle = handle;
    VkMemoryRequirements requirements;
    device->vk.GetBufferMemoryRequirements(device->handle, handle, &requirements);
    buffer->memory =
        device_allocate(device, &requirements, request->needed, request->needed | request->wished, has_address);
    if (!buffer->memory || device->vk.BindBufferMemory(device->handle, handle, buffer->memory, 0) != VK_SUCCESS ||
        ((request->needed & MEMORY_MAPPED) &&
         device->vk.MapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0, &buffer->mapped) != VK_SUCCESS))
        return false;
    if (has_address)
        buffer->address = device->vk.GetBufferDeviceAddress(
            device->handle, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, handle});
    return !has_address || (buffer->address && buffer->address % 16 == 0);
}

void device_destroy_buffer(struct device *device, const struct own_buffer *buffer) {
    device->vk.DestroyBuffer(device->handle, buffer->handle, NULL);
    device->vk.FreeMemory(device->handle, buffer->memory, NULL);
}

void device_full_barrier(const struct device *device, VkCommandBuffer commands) {
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                                  NULL, 0, NULL);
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
