/* Buffers and their memory. */
#include "gpu.h"

#include <string.h>

/* Vulkan lists a type before those that add flags to it, so the first match is the plainest. */
static uint32_t memory_type_choose(const struct gpu *gpu, uint32_t allowed, VkMemoryPropertyFlags needed) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & needed) == needed)
            return i;
    gpu_unsupported("such a memory type");
}

VkDeviceMemory gpu_allocate(struct gpu *gpu, VkMemoryRequirements needs, enum gpu_memory where, const void *next) {
    VkMemoryPropertyFlags flags = where == GPU_MEMORY_HOST
                                      ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                                      : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = next,
                                 .allocationSize = needs.size,
                                 .memoryTypeIndex = memory_type_choose(gpu, needs.memoryTypeBits, flags)};
    VkDeviceMemory memory;
    GPU_CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
    gpu_own(gpu, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory);
    return memory;
}

struct gpu_buffer gpu_buffer_for(struct gpu *gpu, VkDeviceSize bytes, enum gpu_memory where, VkBufferUsageFlags extra) {
    struct gpu_buffer buffer = {.bytes = bytes};
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | extra};
    GPU_CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));

    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkMemoryAllocateFlagsInfo addressed = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    bool has_address = extra & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    buffer.memory = gpu_allocate(gpu, needs, where, has_address ? &addressed : NULL);
    gpu_own(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle);
    GPU_CHECK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
    if (where == GPU_MEMORY_HOST) {
        void *mapped;
        GPU_CHECK(vkMapMemory(gpu->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
        buffer.words = memset(mapped, 0, bytes);
    }
    return buffer;
}

struct gpu_buffer gpu_buffer(struct gpu *gpu, VkDeviceSize bytes, enum gpu_memory where) {
    return gpu_buffer_for(gpu, bytes, where, 0);
}
