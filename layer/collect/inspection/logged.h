/* Writes what an inspection noted on the program's threads. The caller holds the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_INSPECTION_LOGGED_H
#define VKLAP_LAYER_COLLECT_INSPECTION_LOGGED_H

#include "core/device.h"
#include "core/host_log.h"

/* Returns whether there was anything. */
bool logged_write(const struct device *device, const struct inspection_entries *entries);

#endif
