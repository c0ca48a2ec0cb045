/* Copies and fills whose size and direction the layer can tell. */
#include "objects/resource.h"
#include "record/groups.h"

/* An image, given as a null buffer, is on the device. */
static void before_copy(struct command_buffer *commands, VkBuffer source, VkBuffer target, uint64_t bytes) {
    const bool from_host = resource_is_on_host(commands->device, source);
    const bool to_host = resource_is_on_host(commands->device, target);
    struct work work = {.kind = CAPTURE_WORK_COPY, .memory_bytes = bytes};
    if (from_host != to_host)
        work.kind = from_host ? CAPTURE_WORK_UPLOAD : CAPTURE_WORK_DOWNLOAD;
    const bool as_checked = source && target && !from_host && !to_host;
    groups_before_work(commands, &work, as_checked ? TRAIT_COPY : TRAIT_UNPROVED);
}

/* Both versions of each region structure have the same member names. */
#define SUM_REGIONS(regions, count, region_bytes)                                                                      \
    __extension__({                                                                                                    \
        uint64_t sum = 0;                                                                                              \
        for (__typeof__(&*(regions)) region = (regions); region != (regions) + (count); region++)                      \
            sum = bytes_add(sum, region_bytes);                                                                        \
        sum;                                                                                                           \
    })
#define BUFFER_BYTES(regions, count) SUM_REGIONS(regions, count, region->size)
#define IMAGE_BYTES(image, regions, count, layers, extent)                                                             \
    SUM_REGIONS(regions, count, resource_region_bytes(commands->device, image, &region->layers, region->extent))
#define BUFFER_IMAGE_BYTES(image, regions, count) IMAGE_BYTES(image, regions, count, imageSubresource, imageExtent)

void hook_CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                        const VkBufferCopy *regions) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, source, target, BUFFER_BYTES(regions, count));
    commands->device->vk.CmdCopyBuffer(handle, source, target, count, regions);
    groups_after_work(commands);
}

void hook_CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2 *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, info->srcBuffer, info->dstBuffer, BUFFER_BYTES(info->pRegions, info->regionCount));
    commands->device->vk.CmdCopyBuffer2(handle, info);
    groups_after_work(commands);
}

void hook_CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer source, VkImage target, VkImageLayout layout,
                               uint32_t count, const VkBufferImageCopy *regions) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, source, VK_NULL_HANDLE, BUFFER_IMAGE_BYTES(target, regions, count));
    commands->device->vk.CmdCopyBufferToImage(handle, source, target, layout, count, regions);
    groups_after_work(commands);
}

void hook_CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2 *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, info->srcBuffer, VK_NULL_HANDLE,
                BUFFER_IMAGE_BYTES(info->dstImage, info->pRegions, info->regionCount));
    commands->device->vk.CmdCopyBufferToImage2(handle, info);
    groups_after_work(commands);
}

void hook_CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage source, VkImageLayout layout, VkBuffer target,
                               uint32_t count, const VkBufferImageCopy *regions) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, VK_NULL_HANDLE, target, BUFFER_IMAGE_BYTES(source, regions, count));
    commands->device->vk.CmdCopyImageToBuffer(handle, source, layout, target, count, regions);
    groups_after_work(commands);
}

void hook_CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2 *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, VK_NULL_HANDLE, info->dstBuffer,
                BUFFER_IMAGE_BYTES(info->srcImage, info->pRegions, info->regionCount));
    commands->device->vk.CmdCopyImageToBuffer2(handle, info);
    groups_after_work(commands);
}

void hook_CmdCopyImage(VkCommandBuffer handle, VkImage source, VkImageLayout source_layout, VkImage target,
                       VkImageLayout target_layout, uint32_t count, const VkImageCopy *regions) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, VK_NULL_HANDLE, VK_NULL_HANDLE, IMAGE_BYTES(source, regions, count, srcSubresource, extent));
    commands->device->vk.CmdCopyImage(handle, source, source_layout, target, target_layout, count, regions);
    groups_after_work(commands);
}

void hook_CmdCopyImage2(VkCommandBuffer handle, const VkCopyImageInfo2 *info) {
    struct command_buffer *commands = command_buffer_find(handle);
    before_copy(commands, VK_NULL_HANDLE, VK_NULL_HANDLE,
                IMAGE_BYTES(info->srcImage, info->pRegions, info->regionCount, srcSubresource, extent));
    commands->device->vk.CmdCopyImage2(handle, info);
    groups_after_work(commands);
}

void hook_CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes,
                        uint32_t value) {
    struct command_buffer *commands = command_buffer_find(handle);
    const struct work work = {.kind = CAPTURE_WORK_FILL,
                              .memory_bytes = resource_range_bytes(commands->device, buffer, offset, bytes)};
    groups_before_work(commands, &work, TRAIT_UNPROVED);
    commands->device->vk.CmdFillBuffer(handle, buffer, offset, bytes, value);
    groups_after_work(commands);
}

void hook_CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes,
                          const void *data) {
    struct command_buffer *commands = command_buffer_find(handle);
    groups_before_work(commands, &(struct work){.kind = CAPTURE_WORK_UPLOAD, .memory_bytes = bytes}, TRAIT_UNPROVED);
    commands->device->vk.CmdUpdateBuffer(handle, buffer, offset, bytes, data);
    groups_after_work(commands);
}
