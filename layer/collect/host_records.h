/* Turns the host log into the capture's records. */
#ifndef VKLAP_LAYER_COLLECT_HOST_RECORDS_H
#define VKLAP_LAYER_COLLECT_HOST_RECORDS_H

#include "core/device.h"

/* Empties the log, and returns whether it held anything. The caller holds the sink's lock. */
bool host_records_write(struct device *device);

/* Writes only the objects that the log holds, which the kernel filter may need sooner. */
void host_records_write_objects(struct device *device);

#endif
