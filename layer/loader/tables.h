/* The tables of the next layer's functions, and of our hooks. core/commands.h lists what is in them. */
#ifndef VKLAP_LAYER_LOADER_TABLES_H
#define VKLAP_LAYER_LOADER_TABLES_H

#include "core/device.h"
#include "core/instance.h"

/* For the few functions that the loader looks up by name. */
#define EXPORT __attribute__((visibility("default")))

void tables_load_instance(struct instance *instance);
void tables_load_device(struct device *device, PFN_vkGetDeviceProcAddr next);

/* Our hook for a device command, or NULL. */
PFN_vkVoidFunction tables_find_hook(const char *name);

#endif
