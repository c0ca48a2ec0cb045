/* Learns what a physical device is, and adds what the layer would like to the program's request for a device. */
#ifndef VKLAP_LAYER_DEVICE_REQUEST_H
#define VKLAP_LAYER_DEVICE_REQUEST_H

#include "chain.h"
#include "device.h"

struct device_request {
    VkDeviceCreateInfo info; /* starts as the program's, and may come to point at the members below */
    const char **extensions; /* the caller frees it */
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    struct chain_copies copies;
};

/* Fills in the device's facts and families too. False when memory runs out. */
bool device_request_prepare(struct device_request *request, struct device *device);

#endif
