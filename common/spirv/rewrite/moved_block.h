/* Makes a module read a push-constant block from device memory. */
#ifndef VKLAP_SPIRV_REWRITE_MOVED_BLOCK_H
#define VKLAP_SPIRV_REWRITE_MOVED_BLOCK_H

#include "spirv/rewrite/editor.h"

struct spirv_moved_block {
    uint32_t variable, type; /* the block's, in the input */
    /* Adds code at the cursor that gives the block's address, which is a multiple of 16, as a 64-bit integer. */
    uint32_t (*load_address)(void *context);
    void *context;
};

/* Redirects every use of the variable in the module's functions, or refuses. It moves the cursor. */
void spirv_moved_block_redirect(struct spirv_editor *editor, const struct spirv_moved_block *block);

#endif
