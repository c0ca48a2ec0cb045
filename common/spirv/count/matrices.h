/* Counts the loads and stores of cooperative matrices, from their shapes. */
#ifndef VKLAP_SPIRV_COUNT_MATRICES_H
#define VKLAP_SPIRV_COUNT_MATRICES_H

#include "spirv/count/access.h"

/* A tensor's layout is opaque, so each gets a shadow: an array of the numbers that were put in it. This adds the code
 * that keeps them, unless the kernel passes layouts in a way that it cannot follow. It moves the cursor. */
void count_shadow_layouts(struct count_pass *pass);

/* Completes the site of such an access, and adds its code at the cursor. */
void count_matrix_access(struct count_pass *pass, const struct count_access *access);

#endif
