/* Reads what vklap needs from a SPIR-V module. Any words are safe to pass: what is not understood is stepped over. */
#ifndef VKLAP_SPIRV_SPIRV_H
#define VKLAP_SPIRV_SPIRV_H

#include <stddef.h>
#include <stdint.h>

#include "capture/format/records.h"

/* A digest of a module that does not point into its words, and is much smaller. Immutable, so safe across threads. */
struct spirv_module;

struct spirv_binding {
    uint32_t set, binding;
};

/* One compute entry point, specialised. Pointers last as long as the module, and strings are never NULL. */
struct spirv_kernel {
    uint64_t module_hash; /* of all the words */
    uint64_t body_hash;
    uint32_t workgroup[3];      /* zeros when unknown */
    bool uses_device_addresses; /* it can reach memory that no descriptor names */
    bool has_shared_memory;     /* its module declares some */
    const char *source_file;    /* from OpString, or "" */
    const char *function_name;  /* a telling OpName, or "" */
    bool is_own_function;       /* that is the entry function's */
    const char *push_types;     /* see enum capture_type */
    uint32_t binding_count;
    const struct spirv_binding *bindings; /* the descriptors that it declares, each once */
};

/* NULL when the words are not SPIR-V, hold no compute entry point, or memory runs out. */
struct spirv_module *spirv_module_parse(const uint32_t *words, size_t word_count);
/* The same for the entry points of all other stages, which it then gives as kernels. */
struct spirv_module *spirv_module_parse_drawing(const uint32_t *words, size_t word_count);
void spirv_module_free(struct spirv_module *module);
uint64_t spirv_module_hash(const struct spirv_module *module);

/* False when the module has no such compute entry point. */
bool spirv_module_kernel(const struct spirv_module *module, const char *entry_point,
                         const struct capture_constant *constants, uint32_t constant_count,
                         struct spirv_kernel *kernel);

enum capture_type spirv_module_constant_type(const struct spirv_module *module, uint32_t id);

/* What the variants of one shader share. `entry_point` may be NULL. */
uint64_t spirv_code_hash(uint64_t module_hash, const char *entry_point);

/* A hash of a module's types, constants and functions, which programs that edit its header leave alone.
 * 0 when the words are not SPIR-V. */
uint64_t spirv_body_hash(const uint32_t *words, size_t word_count);

/* The length of a module that is followed by other data: up to the end of its last function. 0 if it has none. */
size_t spirv_word_count(const uint32_t *words, size_t max_word_count);

#endif
