/* The list of what a `struct gpu` must destroy. */
#ifndef VKLAP_SUPPORT_GPU_OWNED_H
#define VKLAP_SUPPORT_GPU_OWNED_H

#include "gpu.h"

/* Destroys every owned object, newest first. */
void gpu_destroy_all(struct gpu *gpu);

/* calloc(), or the end of the program. */
void *gpu_zeroed(size_t count, size_t item_bytes);

#endif
