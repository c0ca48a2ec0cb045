/* Assembles a kernel that multiplies cooperative matrices. Debian 12's GLSL compiler and assembler know none. */
#ifndef VKLAP_LAYER_ROOFS_MATRIX_KERNEL_H
#define VKLAP_LAYER_ROOFS_MATRIX_KERNEL_H

#include "core/matrix_api.h"

enum {
    MATRIX_PRODUCTS = 4, /* in a round */
    MATRIX_KERNEL_WORDS = 768,
    MATRIX_BUFFER_BYTES = 1 << 20, /* it touches no more than this */
};

struct matrix_shape {
    uint32_t m, n, k;
    enum component_type operand, sum; /* 16-bit floats or 8-bit signed integers, and what they add up in */
    enum matrix_scope scope;
    uint32_t lanes; /* in a workgroup */
    /* Each product loads its operands from a tensor, as a real one does; or else they are loaded once. This needs
     * Vulkan 1.3. */
    bool is_tiled;
};

/* It has the binding and the push constants of kernels/trial.glsl. Returns its size in bytes. */
size_t matrix_kernel_assemble(const struct matrix_shape *shape, uint32_t words[MATRIX_KERNEL_WORDS]);

#endif
