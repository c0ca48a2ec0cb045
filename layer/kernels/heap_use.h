/* Kernels that use descriptor heaps. They have no layout: their push constants are push data, which they share with the
 * mappings that say where their descriptors are. */
#ifndef VKLAP_LAYER_KERNELS_HEAP_USE_H
#define VKLAP_LAYER_KERNELS_HEAP_USE_H

#include "kernels/source.h"

/* Sets `push` to the push data that the code reads as values, and finds room for a slot's address where no mapping
 * reads. The rest of `source` must be filled in. */
void heap_use_read(struct kernel_source *source);

/* The member that may point to an embedded sampler, or NULL. */
const VkSamplerCreateInfo **heap_use_sampler(struct heap_mapping *mapping);

#endif
