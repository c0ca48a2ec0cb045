/* Makes a counter twin: a kernel that computes what it did before, and counts its work in a slot of device memory.
 * docs/inspect.md says what is counted.
 *
 * The device needs bufferDeviceAddress, shaderInt64 and shaderBufferInt64Atomics, and one of the two kinds of subgroup
 * operations below. The slot's address is pushed as for clocks.h, with no flags. A dispatch may have a base. */
#ifndef VKLAP_SPIRV_COUNT_COUNT_H
#define VKLAP_SPIRV_COUNT_COUNT_H

#include <stddef.h>

#include "capture/format/inspection.h"
#include "capture/format/records.h"
#include "spirv/rewrite/refusal.h"

enum {
    SPIRV_COUNT_SLOT_ALIGNMENT = 16
};

struct spirv_count_options {
    const char *entry_point;
    uint32_t push_offset_bytes; /* of the slot's address; a multiple of 8 */
    uint32_t push_limit_bytes;  /* maxPushConstantsSize */
    /* The kernel's specialisation. The twin must be created with the same. */
    const struct capture_constant *constants;
    uint32_t constant_count;
    /* The program uses Vulkan 1.1 or later, and compute has basic, ballot and arithmetic subgroup operations. An older
     * module is then raised to SPIR-V 1.3. */
    bool has_subgroups;
    /* VK_EXT_shader_subgroup_ballot is enabled, which serves without those, and is slower. */
    bool has_subgroup_ballot;
    /* The device is a CPU. Its compiler makes a loop over lanes of each access that we add, and takes minutes if the
     * kernel's own loops are unrolled too, so the twin does not ask for that. A large kernel's twin also logs nothing,
     * so its sites have no steps. */
    bool is_cpu;
};

/* What a twin's slot means. It does not point into any words, and is immutable, so safe across threads. */
struct spirv_count_plan;

struct spirv_count_result {
    uint32_t *words; /* a module with the one entry point, under its old name; the caller frees it */
    size_t word_count;
    struct spirv_count_plan *plan; /* the caller frees it */
    /* A multiple of 16, from 1 KB to a few MB. The whole slot is zeroed before each call. The twin works on it with
     * many atomics, so it belongs in the device's own memory, and is copied out after the call. */
    uint32_t slot_bytes;
    uint32_t moved_push_bytes; /* as in clocks.h */
};

/* The same input gives the same bytes. After a refusal the result is zeroed. Any thread may call this. */
enum spirv_refusal spirv_count_add(const uint32_t *words, size_t word_count, const struct spirv_count_options *options,
                                   struct spirv_count_result *result);
void spirv_count_plan_free(struct spirv_count_plan *plan);

/* Turns the slot of one finished call into all of `counts` but its device, kernel and push constants, which are left
 * alone. It returns the memory that `counts` points into, which the caller frees; names point into the plan. NULL if no
 * workgroup ran, or memory runs out. The slot may hold any bytes. It takes about a millisecond, in cached memory. */
void *spirv_count_read(const struct spirv_count_plan *plan, const void *slot, struct capture_counts *counts);

#endif
