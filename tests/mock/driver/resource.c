/* Memory, buffers and images, and the objects that are nothing but a handle here. */
#include <inttypes.h>
#include <sys/mman.h>
#include <utlist.h>

#include "identity.h"

/* No address is used twice, and none is the host's. */
#define ADDRESS_STRIDE (UINT64_C(1) << 36)

static VkResult memory_allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *out) {
    const VkPhysicalDeviceMemoryProperties memory_properties = gpu_memory_properties();
    const VkMemoryAllocateFlagsInfo *flags = chain_find(info, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    const bool has_addresses = flags && (flags->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
    device_require(device, has_addresses ? ABILITY_ADDRESS : 0, "memory with device addresses");
    REQUIRE(info->memoryTypeIndex < memory_properties.memoryTypeCount, "no memory type %u", info->memoryTypeIndex);
    if (failure_is_due(FAIL_MEMORY))
        return REFUSE(out, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    void *data =
        mmap(NULL, info->allocationSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkDeviceMemory memory = *out = object_create(device, "memory allocation", sizeof *memory);
    memory->data = data;
    memory->has_addresses = has_addresses;
    memory->bytes = info->allocationSize;
    memory->properties = memory_properties.memoryTypes[info->memoryTypeIndex].propertyFlags;
    return VK_SUCCESS;
}

static void memory_free(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
    if (!memory)
        return;
    object_forget(&memory->object);
    munmap(memory->data, memory->bytes);
    free(memory);
}

static VkResult memory_map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize bytes,
                           VkMemoryMapFlags flags, void **out) {
    REQUIRE(memory->properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, "memory that the host cannot see is mapped");
    *out = memory->data + offset;
    return VK_SUCCESS;
}

static void memory_unmap(VkDevice device, VkDeviceMemory memory) {
}

static VkResult memory_flush(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    return VK_SUCCESS;
}

static VkMemoryRequirements requirements_for(VkDeviceSize bytes) {
    return (VkMemoryRequirements){bytes, 256, (1U << gpu_memory_properties().memoryTypeCount) - 1};
}

static VkResult buffer_create(VkDevice device, const VkBufferCreateInfo *info, const VkAllocationCallbacks *allocator,
                              VkBuffer *out) {
    if (failure_is_due(FAIL_BUFFER))
        return REFUSE(out, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    VkBuffer buffer = *out = object_create(device, "buffer", sizeof *buffer);
    buffer->bytes = info->size;
    if (info->usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) {
        engine_lock();
        buffer->address = device->last_address += ADDRESS_STRIDE;
        LL_PREPEND2(device->addressed, buffer, next_addressed);
        engine_unlock();
    }
    return VK_SUCCESS;
}

static void buffer_destroy(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator) {
    if (buffer && buffer->address) {
        engine_lock();
        REQUIRE(device->addressed, "a buffer is destroyed through another device");
        LL_DELETE2(device->addressed, buffer, next_addressed);
        engine_unlock();
    }
    object_destroy(buffer);
}

static VkDeviceAddress buffer_address(VkDevice device, const VkBufferDeviceAddressInfo *info) {
    device_require(device, ABILITY_ADDRESS, "vkGetBufferDeviceAddress");
    REQUIRE(info->buffer->address && info->buffer->data, "a buffer was not made and bound to have an address");
    return info->buffer->address;
}

VkBuffer buffer_at_address(VkDevice device, VkDeviceAddress address, size_t bytes) {
    for (VkBuffer buffer = device->addressed; buffer; buffer = buffer->next_addressed)
        if (address - buffer->address < buffer->bytes && address - buffer->address + bytes <= buffer->bytes)
            return buffer;
    mock_fail("a kernel is given %zu bytes at %#" PRIx64 ", which no live buffer with an address holds", bytes,
              address);
}

static void buffer_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *out) {
    *out = requirements_for(buffer->bytes);
}

static void buffer_requirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                                 VkMemoryRequirements2 *out) {
    buffer_requirements(device, info->buffer, &out->memoryRequirements);
}

static VkResult buffer_bind(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    REQUIRE(offset + buffer->bytes <= memory->bytes, "a buffer does not fit its memory");
    REQUIRE(!buffer->address || memory->has_addresses, "a buffer needs an address that its memory cannot give");
    buffer->data = memory->data + offset;
    buffer->on_device = memory->properties & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    return VK_SUCCESS;
}

static VkResult buffers_bind(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos) {
    for (uint32_t i = 0; i < count; i++)
        buffer_bind(device, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    return VK_SUCCESS;
}

/* Images exist to be named in barriers, and hold nothing. */
static void image_requirements(VkDevice device, VkImage image, VkMemoryRequirements *out) {
    *out = requirements_for(4096);
}

static VkResult image_bind(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
    return VK_SUCCESS;
}

#define PLAIN_OBJECTS(X)                                                                                               \
    X(Image)                                                                                                           \
    X(ImageView) X(PipelineCache) X(DescriptorSetLayout) X(BufferView) X(DescriptorUpdateTemplate)

#define X(Type)                                                                                                        \
    static VkResult create_##Type(VkDevice device, const Vk##Type##CreateInfo *info,                                   \
                                  const VkAllocationCallbacks *allocator, Vk##Type *out) {                             \
        *out = object_share(device, "Vk" #Type, sizeof(struct object), identity_##Type(info));                         \
        return VK_SUCCESS;                                                                                             \
    }                                                                                                                  \
    DEFINE_DESTROY(destroy_##Type, Vk##Type)
PLAIN_OBJECTS(X)
#undef X

#define X(Type) ENTRY(vkCreate##Type, create_##Type, 0), ENTRY(vkDestroy##Type, destroy_##Type, 0),
const struct entry resource_entries[] = {
    ENTRY(vkAllocateMemory, memory_allocate, 0),
    ENTRY(vkFreeMemory, memory_free, 0),
    ENTRY(vkMapMemory, memory_map, 0),
    ENTRY(vkUnmapMemory, memory_unmap, 0),
    ENTRY(vkFlushMappedMemoryRanges, memory_flush, 0),
    ENTRY(vkInvalidateMappedMemoryRanges, memory_flush, 0),
    ENTRY(vkCreateBuffer, buffer_create, 0),
    ENTRY(vkDestroyBuffer, buffer_destroy, 0),
    ENTRY(vkGetBufferMemoryRequirements, buffer_requirements, 0),
    ENTRY(vkGetBufferMemoryRequirements2, buffer_requirements2, 1),
    ENTRY(vkGetBufferDeviceAddress, buffer_address, 2),
    EXTENSION_ENTRY(vkGetBufferDeviceAddressKHR, buffer_address, ABILITY_ADDRESS),
    ENTRY(vkBindBufferMemory, buffer_bind, 0),
    ENTRY(vkBindBufferMemory2, buffers_bind, 1),
    ENTRY(vkGetImageMemoryRequirements, image_requirements, 0),
    ENTRY(vkBindImageMemory, image_bind, 0),
    PLAIN_OBJECTS(X){0},
};
#undef X
