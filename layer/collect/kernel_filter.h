/* Applies the setting kernel_filter, so that what it leaves out takes no room in the capture. Only a report knows which
 * of a kernel's names counts, so a kernel passes here if any of them fits. The caller holds the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_KERNEL_FILTER_H
#define VKLAP_LAYER_COLLECT_KERNEL_FILTER_H

#include "core/host_log.h"
#include "kernels/kernel.h"

/* The file's symbols are read only once a kernel has no better name. */
void kernel_filter_add_object(const struct loaded_object *object);

/* A verdict is final, so every object that was loaded when the kernel was made must be added before it. */
bool kernel_filter_has_judged(const struct kernel *kernel);
bool kernel_filter_passes(const struct kernel *kernel);

#endif
