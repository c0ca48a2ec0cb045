/* Moves a device's finished submissions into the capture. The caller holds the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_HARVEST_H
#define VKLAP_LAYER_COLLECT_HARVEST_H

#include "core/device.h"

enum harvest {
    HARVEST_ROUTINE,
    HARVEST_LAST,    /* the device is being destroyed: what has no result now is dropped */
    HARVEST_ABANDON, /* the same, but the driver may be gone, so make no Vulkan call */
};

/* Never waits for the program's work. Returns whether anything was written or is still pending, and lowers
 * `*settled_ns` to the submission time of the oldest pending work. */
bool harvest_device(struct device *device, enum harvest harvest, int64_t *settled_ns);

#endif
