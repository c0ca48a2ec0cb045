/* Declares what new code needs. Asking twice for one thing declares it once, and nothing moves the cursor. */
#ifndef VKLAP_SPIRV_REWRITE_DECLARE_H
#define VKLAP_SPIRV_REWRITE_DECLARE_H

#include "spirv/rewrite/editor.h"

bool spirv_has_capability(const struct spirv_editor *editor, uint32_t capability);
void spirv_declare_capability(struct spirv_editor *editor, uint32_t capability);
void spirv_declare_extension(struct spirv_editor *editor, const char *name);

/* Lets the module use pointers of the PhysicalStorageBuffer class. Call it once. */
void spirv_declare_device_addresses(struct spirv_editor *editor);

/* Each returns a type that comes before all the module's own. Integers are unsigned, of 32 or 64 bits. */
uint32_t spirv_declare_type(struct spirv_editor *editor, uint32_t opcode, const uint32_t *operands, size_t count);
uint32_t spirv_declare_bool(struct spirv_editor *editor);
uint32_t spirv_declare_uint(struct spirv_editor *editor, uint32_t bits);
uint32_t spirv_declare_uvec3(struct spirv_editor *editor);

/* Each returns an id that only functions, and other new globals, can use. */
uint32_t spirv_declare_pointer(struct spirv_editor *editor, uint32_t storage_class, uint32_t pointee);
uint32_t spirv_declare_u32(struct spirv_editor *editor, uint32_t value);
uint32_t spirv_declare_u64(struct spirv_editor *editor, uint64_t value);

/* The constant for the scope of an atomic that all of a dispatch's invocations share. */
uint32_t spirv_declare_dispatch_scope(struct spirv_editor *editor);

#endif
