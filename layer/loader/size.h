/* How large a device is, from the extensions of its maker. */
#ifndef VKLAP_LAYER_LOADER_SIZE_H
#define VKLAP_LAYER_LOADER_SIZE_H

#include "core/extensions.h"

/* Fills in `record.size` and `core_simds` as far as the device says. */
void size_read(struct device *device, const extension_array *offered);

#endif
