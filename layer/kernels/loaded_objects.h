/* Notes which ELF files the process has loaded, so that kernels can be named after their symbols afterwards. */
#ifndef VKLAP_LAYER_KERNELS_LOADED_OBJECTS_H
#define VKLAP_LAYER_KERNELS_LOADED_OBJECTS_H

#include "core/device.h"

/* Puts the files in the device's host log, unless nothing was loaded since the last call.
 * The caller holds no lock of the layer's, since a library's constructor may be making Vulkan calls. */
void loaded_objects_log(struct device *device);

#endif
