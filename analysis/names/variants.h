/* Tells apart the kernels that share a base name. Private to this folder. */
#ifndef VKLAP_NAMES_VARIANTS_H
#define VKLAP_NAMES_VARIANTS_H

#include <stddef.h>

#include "names/kernel.h"

/* Replaces each kernel's `name`, which is NULL or from malloc, and reorders the list. False when memory runs out. */
bool variants_name_all(struct names_kernel **kernels, size_t count);

#endif
