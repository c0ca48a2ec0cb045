#include "objects/resource.h"

#include "base/array.h"
#include "core/activity.h"

/* A buffer is a number in its map: these flags, and above them its size. */
enum {
    BUFFER_KNOWN = 1 << 0,
    BUFFER_ONLY_TRANSFERS = 1 << 1,
    BUFFER_ON_HOST = 1 << 2,
    BUFFER_FLAG_BITS = 3,
};

struct image {
    VkFormat format;
    VkExtent3D extent;
    uint32_t levels, layers, samples;
};

/* 0 for compressed and multi-planar formats. */
static uint32_t texel_bytes(VkFormat format) {
#define UP_TO(last, bytes)                                                                                             \
    { VK_FORMAT_##last, bytes }
    static const struct {
        VkFormat last;
        uint8_t bytes;
    } runs[] = {
        UP_TO(UNDEFINED, 0),
        UP_TO(R4G4_UNORM_PACK8, 1),
        UP_TO(A1R5G5B5_UNORM_PACK16, 2),
        UP_TO(R8_SRGB, 1),
        UP_TO(R8G8_SRGB, 2),
        UP_TO(B8G8R8_SRGB, 3),
        UP_TO(A2B10G10R10_SINT_PACK32, 4),
        UP_TO(R16_SFLOAT, 2),
        UP_TO(R16G16_SFLOAT, 4),
        UP_TO(R16G16B16_SFLOAT, 6),
        UP_TO(R16G16B16A16_SFLOAT, 8),
        UP_TO(R32_SFLOAT, 4),
        UP_TO(R32G32_SFLOAT, 8),
        UP_TO(R32G32B32_SFLOAT, 12),
        UP_TO(R32G32B32A32_SFLOAT, 16),
        UP_TO(R64_SFLOAT, 8),
        UP_TO(R64G64_SFLOAT, 16),
        UP_TO(R64G64B64_SFLOAT, 24),
        UP_TO(R64G64B64A64_SFLOAT, 32),
        UP_TO(E5B9G9R9_UFLOAT_PACK32, 4),
        UP_TO(D16_UNORM, 2),
        UP_TO(D32_SFLOAT, 4),
        UP_TO(S8_UINT, 1),
        UP_TO(D16_UNORM_S8_UINT, 3),
        UP_TO(D24_UNORM_S8_UINT, 4),
        UP_TO(D32_SFLOAT_S8_UINT, 5),
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        if (format <= runs[i].last)
            return runs[i].bytes;
    return 0;
}

static uint64_t texels_bytes(VkFormat format, uint64_t texels) {
    const uint32_t bytes = texel_bytes(format);
    return bytes ? texels * bytes : CAPTURE_UNKNOWN_BYTES;
}

static uint64_t level_texels(VkExtent3D extent, uint32_t level) {
    const uint32_t sides[] = {extent.width >> level, extent.height >> level, extent.depth >> level};
    uint64_t texels = 1;
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        texels *= sides[i] ? sides[i] : 1;
    return texels;
}

static uint32_t layer_count(const struct image *image, uint32_t first, uint32_t count) {
    if (image->extent.depth > 1) /* a view of some slices counts as all of them */
        return 1;
    return count == VK_REMAINING_ARRAY_LAYERS ? image->layers - first : count;
}

uint64_t resource_range_bytes(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize range) {
    if (!buffer)
        return 0;
    if (range != VK_WHOLE_SIZE)
        return range;
    const uint64_t known = handle_map_get_number(&device->objects->buffers, HANDLE(buffer));
    const uint64_t bytes = known >> BUFFER_FLAG_BITS;
    return known && offset <= bytes ? bytes - offset : CAPTURE_UNKNOWN_BYTES;
}

/* A view is a number in its map, one more than its size. So an unknown size and an unknown view are both 0. */
_Static_assert(CAPTURE_UNKNOWN_BYTES + 1 == 0, "an unknown size must wrap to 0");

static void view_put(struct handle_map *views, uint64_t view, uint64_t bytes) {
    handle_map_put_number(views, view, bytes + 1);
}

uint64_t resource_view_bytes(struct handle_map *views, uint64_t view) {
    return view ? handle_map_get_number(views, view) - 1 : 0;
}

uint64_t resource_region_bytes(struct device *device, VkImage image, const VkImageSubresourceLayers *layers,
                               VkExtent3D extent) {
    const struct image *known = handle_map_get(&device->objects->images, HANDLE(image));
    if (!known)
        return CAPTURE_UNKNOWN_BYTES;
    return texels_bytes(known->format,
                        level_texels(extent, 0) * layer_count(known, layers->baseArrayLayer, layers->layerCount));
}

bool resource_is_on_host(struct device *device, VkBuffer buffer) {
    return handle_map_get_number(&device->objects->buffers, HANDLE(buffer)) & BUFFER_ON_HOST;
}

VkResult hook_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *allocator,
                             VkDeviceMemory *created) {
    struct device *device = device_find(handle);
    const VkResult result = ACTIVITY_TIMED(ALLOCATING, device->vk.AllocateMemory(handle, info, allocator, created));
    if (result == VK_SUCCESS && info->memoryTypeIndex < device->memory.memoryTypeCount)
        handle_map_put_number(&device->objects->memories, HANDLE(*created),
                              device->memory.memoryTypes[info->memoryTypeIndex].propertyFlags);
    return result;
}

VkResult hook_CreateBuffer(VkDevice handle, const VkBufferCreateInfo *info, const VkAllocationCallbacks *allocator,
                           VkBuffer *created) {
    struct device *device = device_find(handle);
    const VkResult result = ACTIVITY_TIMED(ALLOCATING, device->vk.CreateBuffer(handle, info, allocator, created));
    const VkBufferUsageFlags transfers = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    const uint64_t flags = BUFFER_KNOWN | (info->usage && !(info->usage & ~transfers) ? BUFFER_ONLY_TRANSFERS : 0);
    if (result == VK_SUCCESS)
        handle_map_put_number(&device->objects->buffers, HANDLE(*created), info->size << BUFFER_FLAG_BITS | flags);
    return result;
}

/* Where all memory is the device's, the host's side is the mappable buffers that serve only for transfers. */
static void bind_memory(struct device *device, VkBuffer handle, VkDeviceMemory memory) {
    const uint64_t buffer = handle_map_get_number(&device->objects->buffers, HANDLE(handle));
    const uint64_t flags = handle_map_get_number(&device->objects->memories, HANDLE(memory));
    if ((flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) &&
        (!(flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) || (buffer & BUFFER_ONLY_TRANSFERS)))
        handle_map_set_number(&device->objects->buffers, HANDLE(handle), buffer | BUFFER_ON_HOST);
}

VkResult hook_BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    struct device *device = device_find(handle);
    bind_memory(device, buffer, memory);
    return device->vk.BindBufferMemory(handle, buffer, memory, offset);
}

VkResult hook_BindBufferMemory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo *infos) {
    struct device *device = device_find(handle);
    for (uint32_t i = 0; i < count; i++)
        bind_memory(device, infos[i].buffer, infos[i].memory);
    return device->vk.BindBufferMemory2(handle, count, infos);
}

VkResult hook_CreateBufferView(VkDevice handle, const VkBufferViewCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkBufferView *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateBufferView(handle, info, allocator, created);
    const uint64_t bytes = resource_range_bytes(device, info->buffer, info->offset, info->range);
    if (result == VK_SUCCESS)
        view_put(&device->objects->buffer_views, HANDLE(*created), bytes);
    return result;
}

VkResult hook_CreateImage(VkDevice handle, const VkImageCreateInfo *info, const VkAllocationCallbacks *allocator,
                          VkImage *created) {
    struct device *device = device_find(handle);
    const VkResult result = ACTIVITY_TIMED(ALLOCATING, device->vk.CreateImage(handle, info, allocator, created));
    const struct image image = {info->format, info->extent, info->mipLevels, info->arrayLayers, info->samples};
    if (result == VK_SUCCESS)
        handle_map_put_copy(&device->objects->images, HANDLE(*created), &image, sizeof image);
    return result;
}

/* A view of a subsampled plane counts at the image's full extent: still an upper bound. */
static uint64_t view_bytes(const struct image *image, const VkImageViewCreateInfo *info) {
    const VkImageSubresourceRange *range = &info->subresourceRange;
    uint64_t texels = 0;
    for (uint32_t level = range->baseMipLevel;
         level < image->levels && level < 32 && level - range->baseMipLevel < range->levelCount; level++)
        texels += level_texels(image->extent, level);
    return texels_bytes(info->format,
                        texels * image->samples * layer_count(image, range->baseArrayLayer, range->layerCount));
}

VkResult hook_CreateImageView(VkDevice handle, const VkImageViewCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkImageView *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateImageView(handle, info, allocator, created);
    const struct image *image = handle_map_get(&device->objects->images, HANDLE(info->image));
    if (result == VK_SUCCESS && image)
        view_put(&device->objects->image_views, HANDLE(*created), view_bytes(image, info));
    return result;
}

void resources_forget(struct device *device) {
    struct objects *objects = device->objects;
    struct handle_map *const maps[] = {&objects->memories, &objects->buffers, &objects->buffer_views,
                                       &objects->image_views};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        handle_map_destroy(maps[i], handle_number_forget);
    handle_map_destroy(&objects->images, free);
}

void hook_FreeMemory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
    struct device *device = device_find(handle);
    const int64_t start_ns = clock_now_ns();
    handle_map_take(&device->objects->memories, HANDLE(memory));
    device->vk.FreeMemory(handle, memory, allocator);
    activity_note(CAPTURE_ACTIVITY_ALLOCATING, start_ns, 1);
}

DESTROY_HOOK(DestroyBuffer, VkBuffer, objects->buffers, handle_number_forget)
DESTROY_HOOK(DestroyBufferView, VkBufferView, objects->buffer_views, handle_number_forget)
DESTROY_HOOK(DestroyImage, VkImage, objects->images, free)
DESTROY_HOOK(DestroyImageView, VkImageView, objects->image_views, handle_number_forget)
