/* The layout of a block, which is a structure whose members have explicit offsets. */
#ifndef VKLAP_SPIRV_REWRITE_BLOCK_H
#define VKLAP_SPIRV_REWRITE_BLOCK_H

#include "spirv/rewrite/editor.h"

/* An offset from which on a new member is sure to be allowed. It is at least the block's size, and UINT32_MAX when
 * that is not known, as with an array whose length is a specialisation constant. */
uint32_t spirv_block_end_bytes(const struct spirv_index *index, struct spirv_instruction block);

/* Gives the first members of the new structure `copy` the decorations that those of `block` have. */
void spirv_block_copy_decorations(struct spirv_editor *editor, uint32_t block, uint32_t copy);

#endif
