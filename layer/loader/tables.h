/* The tables of the next layer's functions, and of our hooks. core/commands.h lists what is in them.
 *
 * Each table is filled inside the call that makes its instance or device, as the loader's layer interface asks. Later,
 * an older loader answers the lowest layer from the table of the whole chain, so we would call the layers above us.
 * The one exception is vkCreateDevice, which the interface tells a layer to look up when it is called. */
#ifndef VKLAP_LAYER_LOADER_TABLES_H
#define VKLAP_LAYER_LOADER_TABLES_H

#include "core/device.h"
#include "core/instance.h"

/* For the few functions that the loader looks up by name. */
#define EXPORT __attribute__((visibility("default")))

EXPORT PFN_vkVoidFunction vklap_GetInstanceProcAddr(VkInstance handle, const char *name);

void tables_load_instance(struct instance *instance);
void tables_load_device(struct device *device, PFN_vkGetDeviceProcAddr next);

/* Our hook for a device command, or NULL. */
PFN_vkVoidFunction tables_find_hook(const char *name);

#endif
