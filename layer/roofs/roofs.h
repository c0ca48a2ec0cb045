/* The best that a GPU can do: small benchmarks, which run on a device that is ours alone. */
#ifndef VKLAP_LAYER_ROOFS_ROOFS_H
#define VKLAP_LAYER_ROOFS_ROOFS_H

#include "core/device.h"

enum {
    ROOFS_MAX_BANDWIDTHS = 16
};

struct roofs {
    struct capture_roofs record; /* its `bandwidths` is NULL: they are below. With none, there are no roofs. */
    struct capture_bandwidth bandwidths[ROOFS_MAX_BANDWIDTHS];
    bool is_noisy;
    int64_t measured_at_s;        /* by the calendar */
    struct capture_overhead wait; /* how long the program was held up for them, if they were not cached */
};

/* `offered` is of enum offered. It leaves `roofs` alone if it fails, and returns whether the device is idle. */
bool roofs_measure(struct device *own, const struct queue *queue, uint32_t offered, struct roofs *roofs);

#endif
