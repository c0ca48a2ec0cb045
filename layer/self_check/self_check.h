/* Tries the instruments on the device before they are trusted with the program's work. */
#ifndef VKLAP_LAYER_SELF_CHECK_SELF_CHECK_H
#define VKLAP_LAYER_SELF_CHECK_SELF_CHECK_H

#include "core/device.h"

/* Fills in `check`, `placement` and `launch_traits` of each compute family that the program has a queue of, from the
 * cache if it can. It uses the program's queues, so it must run inside vkCreateDevice. */
void self_check_device(struct device *device);

/* Frees a check that timed out. */
void self_check_clean_up(struct device *device);

#endif
