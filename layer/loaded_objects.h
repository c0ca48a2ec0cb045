/* Notes which ELF files the process has loaded, so that kernels can be named after their symbols afterwards. */
#ifndef VKLAP_LAYER_LOADED_OBJECTS_H
#define VKLAP_LAYER_LOADED_OBJECTS_H

/* Writes the files that the capture does not have yet. Cheap when nothing was loaded since the last call.
 * The caller holds no lock of the layer's, since a library's constructor may be making Vulkan calls. */
void loaded_objects_write(void);

#endif
