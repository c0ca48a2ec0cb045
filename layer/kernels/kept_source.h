/* A kernel's description that outlasts the call that made the kernel, so that a twin can be compiled when it is first
 * needed. It holds its code, constants and layouts, and no pipeline cache. Only under run_counts(). */
#ifndef VKLAP_LAYER_KERNELS_KEPT_SOURCE_H
#define VKLAP_LAYER_KERNELS_KEPT_SOURCE_H

#include "kernels/source.h"

/* `source` must have SPIR-V, and may be a kept one with other code. NULL when memory runs out. */
struct kernel_source *kept_source_create(struct device *device, const struct kernel_source *source);
void kept_source_free(struct kernel_source *source); /* takes NULL */

#endif
