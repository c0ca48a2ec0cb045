/* Adds the features and extensions that the layer wants to the program's request for a device. */
#ifndef VKLAP_LAYER_LOADER_FEATURES_H
#define VKLAP_LAYER_LOADER_FEATURES_H

#include "core/device.h"

enum {
    MAX_WANTED = 24
};

/* Any structure of features: they are all a header and then switches. */
struct switches {
    VkBaseOutStructure base;
    VkBool32 values[sizeof(VkPhysicalDeviceFeatures) / sizeof(VkBool32)];
};

struct device_request {
    VkDeviceCreateInfo info; /* starts as the program's, and may come to point at the members below */
    uint32_t withheld;       /* enum feature: not to be added, whatever the device offers */
    const char **extensions;
    void *chain_copy;
    struct switches added[MAX_WANTED];
};

/* What to withhold next if the request that gave `device` its features is refused. 0 if it added none. */
uint32_t features_least_needed(const struct device *device);

/* Also sets `device->features`. False when memory runs out. Either way, release the request afterwards. */
bool features_request(struct device_request *request, struct device *device);
void features_release(struct device_request *request);

/* Whether the device has the command only through an extension that the layer added. */
bool features_hide(const struct device *device, const char *command);

#endif
