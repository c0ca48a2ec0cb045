/* The sizes of the program's buffers, images and views, and which side of the bus a buffer is on.
 * Sizes are CAPTURE_UNKNOWN_BYTES for an object that the layer has not seen made, and 0 for a null handle. */
#ifndef VKLAP_LAYER_OBJECTS_RESOURCE_H
#define VKLAP_LAYER_OBJECTS_RESOURCE_H

#include "objects/objects.h"

/* `range` may be VK_WHOLE_SIZE. */
uint64_t resource_range_bytes(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize range);

/* `views` is the device's map of buffer views or of image views. */
uint64_t resource_view_bytes(struct handle_map *views, uint64_t view);

uint64_t resource_region_bytes(struct device *device, VkImage image, const VkImageSubresourceLayers *layers,
                               VkExtent3D extent);

bool resource_is_on_host(struct device *device, VkBuffer buffer);

void resources_forget(struct device *device);

#endif
