/* Rewrites a kernel so that it writes the device clock to a slot in memory when it starts and when it ends.
 *
 * Before each dispatch, the caller pushes 8 bytes: the slot's device address, with flags in its low bits. The device
 * needs shaderDeviceClock, shaderInt64, shaderBufferInt64Atomics and bufferDeviceAddress. If vulkanMemoryModel is on,
 * it needs vulkanMemoryModelDeviceScope too. A slot is zeroed once, and not between uses, because the clock only rises.
 * A start that has not changed means that the dispatch did not run. */
#ifndef VKLAP_SPIRV_REWRITE_CLOCKS_H
#define VKLAP_SPIRV_REWRITE_CLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "spirv/rewrite/refusal.h"

/* A slot's layout, in bytes from its address. Only the parts that a dispatch uses need exist. */
enum {
    SPIRV_SLOT_ALIGNMENT = 16,
    /* A uint64_t that the first invocation of the first workgroup stores. */
    SPIRV_SLOT_START = 0,
    /* The first of `1 << spread` uint64_t values, SPIRV_SLOT_END_STRIDE apart. The largest is the dispatch's end.
     * Other slots may lie between them. Atomics that are closer together than this wait for each other. */
    SPIRV_SLOT_END = 8,
    SPIRV_SLOT_END_STRIDE = 256,
    /* Three uint32_t values, NumWorkgroups, which the kernel stores under SPIRV_SLOT_FLAG_GRID. */
    SPIRV_SLOT_GRID = 16,
    /* Three uint32_t values, the first workgroup's id, which the caller stores for each dispatch under `has_base`. */
    SPIRV_SLOT_BASE = 32,
};

/* The low bits of the pushed address. */
enum {
    SPIRV_SLOT_SPREAD_MASK = 7,
    SPIRV_SLOT_FLAG_GRID = 8,
};

struct spirv_clocks_options {
    const char *entry_point;
    uint32_t push_offset_bytes; /* of the slot's address; a multiple of 8 */
    uint32_t push_limit_bytes;  /* maxPushConstantsSize */
    /* The kernel may be dispatched with a base, so it must read SPIRV_SLOT_BASE to know its first workgroup. */
    bool has_base;
    /* VK_EXT_shader_subgroup_ballot is enabled. Only `ends_by_subgroup` needs it, in SPIR-V before 1.3. */
    bool has_subgroup_ballot;
    /* The clock wraps round, as lavapipe's does after 32 bits. An end then keeps its latest reading, and not its
     * largest, which costs more. Use a spread of 0, since the latest of several ends cannot be told. */
    bool clock_wraps;
};

struct spirv_clocks_result {
    uint32_t *words; /* a module with the one entry point, under its old name; the caller frees it */
    size_t word_count;
    /* Unless this is 0, the kernel's own push constants were in the way, and it reads them from memory. For each
     * dispatch, the caller copies them from offset 0 to this many bytes before the slot. It is a multiple of 16. */
    uint32_t moved_push_bytes;
    /* Each subgroup reports its end, and not each workgroup. */
    bool ends_by_subgroup;
};

/* The same input gives the same bytes. After a refusal the result is zeroed. Any thread may call this. */
enum spirv_refusal spirv_clocks_add(const uint32_t *words, size_t word_count,
                                    const struct spirv_clocks_options *options, struct spirv_clocks_result *result);

/* The spread for a dispatch in which `end_count` workgroups, or subgroups under `ends_by_subgroup`, report an end.
 * Any spread gives true times: one that is too small slows the kernel, and one that is too large gives the host more to
 * read. */
static inline uint32_t spirv_clocks_spread(uint64_t end_count) {
    const uint32_t ends_per_address = 256, max_spread = 5;
    uint32_t spread = 0;
    while (spread < max_spread && end_count > ends_per_address << spread)
        spread++;
    return spread;
}

#endif
