/* Gives a kernel one more push constant: the device address of its slot, with flags in the low bits.
 *
 * An entry point may use only one push-constant block, so ours becomes the last member of the kernel's own. Where that
 * leaves no room, ours takes the block's place, and the kernel reads its own from the memory just before the slot. */
#ifndef VKLAP_SPIRV_REWRITE_PUSH_H
#define VKLAP_SPIRV_REWRITE_PUSH_H

#include "spirv/rewrite/entry.h"

enum {
    SPIRV_PUSH_ALIGNMENT_BYTES = 16 /* of a slot; the address's bits below this are flags */
};

struct spirv_push {
    struct spirv_editor *editor;
    uint32_t variable, member; /* where our value is */
    uint32_t moved_bytes;      /* from the kernel's own block to the slot, or 0 if the block has not moved */
};

/* `limit_bytes` is the most that a program can push. It moves the cursor, so call it before spirv_entry_begin(). */
void spirv_push_add(struct spirv_push *push, struct spirv_entry *entry, uint32_t offset_bytes, uint32_t limit_bytes);

/* Each adds code at the cursor. The address is a 64-bit integer, and the flags are the low bits of a 32-bit one. */
uint32_t spirv_push_load_address(const struct spirv_push *push);
uint32_t spirv_push_load_flags(const struct spirv_push *push);

#endif
