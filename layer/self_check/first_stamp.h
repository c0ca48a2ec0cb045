/* Ties a device that has no calibrated clock to the host's, with one stamp that the host waits for. */
#ifndef VKLAP_LAYER_SELF_CHECK_FIRST_STAMP_H
#define VKLAP_LAYER_SELF_CHECK_FIRST_STAMP_H

#include "core/device.h"

/* Fills in the device's `first_stamp`, unless the queue cannot be made to write one. */
void first_stamp_take(const struct queue *queue);

#endif
