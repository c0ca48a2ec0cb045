/* The extensions that a GPU offers. */
#ifndef VKLAP_LAYER_CORE_EXTENSIONS_H
#define VKLAP_LAYER_CORE_EXTENSIONS_H

#include "base/array.h"
#include "core/device.h"

typedef ARRAY(VkExtensionProperties) extension_array;

/* False when memory runs out. A driver that will not say offers none. */
bool extensions_read(const struct device *device, extension_array *offered);
bool extensions_have(const extension_array *offered, const char *name);

#endif
