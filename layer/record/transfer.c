/* Copies and fills whose size and direction the layer can tell. */
#include "base/numbers.h"
#include "objects/resource.h"
#include "record/groups.h"

/* An image, given as a null buffer, is on the device. */
static void before_copy(struct recorder *recorder, VkBuffer source, VkBuffer target, uint64_t bytes) {
    const bool from_host = resource_is_on_host(recorder->device, source);
    const bool to_host = resource_is_on_host(recorder->device, target);
    struct work work = {.kind = CAPTURE_WORK_COPY, .memory_bytes = bytes};
    if (from_host != to_host)
        work.kind = from_host ? CAPTURE_WORK_UPLOAD : CAPTURE_WORK_DOWNLOAD;
    const bool as_checked = source && target && !from_host && !to_host;
    groups_before_work(recorder, &work, as_checked ? TRAIT_COPY : TRAIT_UNPROVED);
}

/* Both versions of each region structure have the same member names. An unknown size is the largest, so it stays. */
#define SUM_REGIONS(regions, count, region_bytes)                                                                      \
    __extension__({                                                                                                    \
        uint64_t sum = 0;                                                                                              \
        for (__typeof__(&*(regions)) region = (regions); region != (regions) + (count); region++)                      \
            sum = sum_saturating(sum, region_bytes);                                                                   \
        sum;                                                                                                           \
    })
#define BUFFER_BYTES(regions, count) SUM_REGIONS(regions, count, region->size)
#define IMAGE_BYTES(image, regions, count, layers, extent)                                                             \
    SUM_REGIONS(regions, count, resource_region_bytes(recorder->device, image, &region->layers, region->extent))
#define BUFFER_IMAGE_BYTES(image, regions, count) IMAGE_BYTES(image, regions, count, imageSubresource, imageExtent)

void hook_CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                        const VkBufferCopy *regions) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, source, target, BUFFER_BYTES(regions, count));
    recorder->device->vk.CmdCopyBuffer(handle, source, target, count, regions);
    groups_after_work(recorder);
}

void hook_CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2 *info) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, info->srcBuffer, info->dstBuffer, BUFFER_BYTES(info->pRegions, info->regionCount));
    recorder->device->vk.CmdCopyBuffer2(handle, info);
    groups_after_work(recorder);
}

void hook_CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer source, VkImage target, VkImageLayout layout,
                               uint32_t count, const VkBufferImageCopy *regions) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, source, VK_NULL_HANDLE, BUFFER_IMAGE_BYTES(target, regions, count));
    recorder->device->vk.CmdCopyBufferToImage(handle, source, target, layout, count, regions);
    groups_after_work(recorder);
}

void hook_CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2 *info) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, info->srcBuffer, VK_NULL_HANDLE,
                BUFFER_IMAGE_BYTES(info->dstImage, info->pRegions, info->regionCount));
    recorder->device->vk.CmdCopyBufferToImage2(handle, info);
    groups_after_work(recorder);
}

void hook_CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage source, VkImageLayout layout, VkBuffer target,
                               uint32_t count, const VkBufferImageCopy *regions) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, VK_NULL_HANDLE, target, BUFFER_IMAGE_BYTES(source, regions, count));
    recorder->device->vk.CmdCopyImageToBuffer(handle, source, layout, target, count, regions);
    groups_after_work(recorder);
}

void hook_CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2 *info) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, VK_NULL_HANDLE, info->dstBuffer,
                BUFFER_IMAGE_BYTES(info->srcImage, info->pRegions, info->regionCount));
    recorder->device->vk.CmdCopyImageToBuffer2(handle, info);
    groups_after_work(recorder);
}

void hook_CmdCopyImage(VkCommandBuffer handle, VkImage source, VkImageLayout source_layout, VkImage target,
                       VkImageLayout target_layout, uint32_t count, const VkImageCopy *regions) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, VK_NULL_HANDLE, VK_NULL_HANDLE, IMAGE_BYTES(source, regions, count, srcSubresource, extent));
    recorder->device->vk.CmdCopyImage(handle, source, source_layout, target, target_layout, count, regions);
    groups_after_work(recorder);
}

void hook_CmdCopyImage2(VkCommandBuffer handle, const VkCopyImageInfo2 *info) {
    struct recorder *recorder = recorder_find(handle);
    before_copy(recorder, VK_NULL_HANDLE, VK_NULL_HANDLE,
                IMAGE_BYTES(info->srcImage, info->pRegions, info->regionCount, srcSubresource, extent));
    recorder->device->vk.CmdCopyImage2(handle, info);
    groups_after_work(recorder);
}

void hook_CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes,
                        uint32_t value) {
    struct recorder *recorder = recorder_find(handle);
    const struct work work = {.kind = CAPTURE_WORK_FILL,
                              .memory_bytes = resource_range_bytes(recorder->device, buffer, offset, bytes)};
    groups_before_work(recorder, &work, TRAIT_UNPROVED);
    recorder->device->vk.CmdFillBuffer(handle, buffer, offset, bytes, value);
    groups_after_work(recorder);
}

void hook_CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize bytes,
                          const void *data) {
    struct recorder *recorder = recorder_find(handle);
    groups_before_work(recorder, &(struct work){.kind = CAPTURE_WORK_UPLOAD, .memory_bytes = bytes}, TRAIT_UNPROVED);
    recorder->device->vk.CmdUpdateBuffer(handle, buffer, offset, bytes, data);
    groups_after_work(recorder);
}
