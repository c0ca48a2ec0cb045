#include "kernels/compiler/dialects.h"

#include <strings.h>

#include "base/array.h"

#define NVIDIA VK_DRIVER_ID_NVIDIA_PROPRIETARY
#define RADV VK_DRIVER_ID_MESA_RADV
#define ANV VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA
#define TURNIP VK_DRIVER_ID_MESA_TURNIP
#define NVK VK_DRIVER_ID_MESA_NVK
#define PANVK VK_DRIVER_ID_MESA_PANVK
#define HONEYKRISP ((VkDriverId)26) /* newer than the 1.3.239 headers */

enum meaning {
    REGISTERS,
    HALF_REGISTERS,   /* of 16 bits */
    VECTOR_REGISTERS, /* of four times 32 bits */
    SPILL_BYTES,
    TAGGED_SPILL_BYTES, /* in the low 32 bits; NVIDIA adds 2^36 */
    SUBGROUP_SPILL_BYTES,
    SPILL_INSTRUCTIONS, /* which say nothing of the bytes, unless there are none */
    SHARED_BYTES,
    CORE_SUBGROUPS,
    CORE_INVOCATIONS,
    SIMD_SUBGROUPS, /* on RDNA, a subgroup of 64 counts as two */
    CORE_HALVES,    /* 1 if the registers leave room for only half of a core's subgroups, and else 2 */
};

/* Letter case has changed from one version of Mesa to the next, so it is ignored. */
static const struct word {
    VkDriverId driver;
    enum meaning meaning;
    const char *name;
} words[] = {
    {NVIDIA, REGISTERS, "Register Count"},
    {NVIDIA, TAGGED_SPILL_BYTES, "Local Memory Size"},
    {NVIDIA, SPILL_BYTES, "Stack Size"},
    {NVIDIA, SHARED_BYTES, "Shared Memory Size"},

    {RADV, REGISTERS, "VGPRs"},
    {RADV, SUBGROUP_SPILL_BYTES, "Scratch size"},
    {RADV, SHARED_BYTES, "LDS size"},
    {RADV, SIMD_SUBGROUPS, "Subgroups per SIMD"},

    /* Its counts of spills have been renamed since Mesa 25.0, and these have not. */
    {ANV, REGISTERS, "Max live registers"},
    {ANV, SUBGROUP_SPILL_BYTES, "Scratch Memory Size"},
    {ANV, SHARED_BYTES, "Workgroup Memory Size"},

    {TURNIP, VECTOR_REGISTERS, "Registers used"},
    {TURNIP, SPILL_INSTRUCTIONS, "STP Count"},
    {TURNIP, CORE_SUBGROUPS, "Max Waves Per Core"},

    {NVK, REGISTERS, "Number of GPRs"},
    {NVK, SPILL_BYTES, "SLM size"}, /* "shader local memory", and not shared memory */
    {NVK, CORE_SUBGROUPS, "Max warps/SM"},

    {PANVK, REGISTERS, "Registers used"},
    {PANVK, SPILL_INSTRUCTIONS, "Spills"},
    {PANVK, CORE_HALVES, "Threads"},

    {HONEYKRISP, HALF_REGISTERS, "GPRs"},
    {HONEYKRISP, HALF_REGISTERS, "Number of GPRs"},
    {HONEYKRISP, SPILL_BYTES, "Scratch"},
    {HONEYKRISP, CORE_INVOCATIONS, "Threads"},
};

/* NVIDIA's was measured. Mesa's drivers leave the flag out of their caches' keys, but for RADV. */
bool dialect_has_free_statistics(const struct device *device) {
    const VkDriverId id = device->driver.driverID;
    return id == NVIDIA || id == ANV || id == TURNIP || id == NVK || id == PANVK || id == HONEYKRISP;
}

bool dialect_may_show_assembly(const struct device *device) {
    return device->driver.driverID != NVIDIA && device->driver.driverID != HONEYKRISP;
}

static void add_spill(struct capture_compiler *facts, uint32_t bytes) {
    if (facts->spill_bytes == CAPTURE_UNKNOWN_FIGURE || bytes > facts->spill_bytes)
        facts->spill_bytes = bytes; /* one of NVIDIA's two figures may hold the other */
}

static void take(const struct device *device, enum meaning meaning, uint32_t value, struct capture_compiler *facts) {
    const uint32_t lanes = facts->subgroup_size == CAPTURE_UNKNOWN_FIGURE ? 0 : facts->subgroup_size;
    const uint32_t simds = device->core_simds;
    switch (meaning) {
    case REGISTERS:
        facts->registers = value;
        break;
    case HALF_REGISTERS:
        facts->registers = value / 2 + value % 2;
        break;
    case VECTOR_REGISTERS:
        facts->registers = value * 4;
        break;
    case SPILL_BYTES:
    case TAGGED_SPILL_BYTES:
        add_spill(facts, value);
        break;
    case SUBGROUP_SPILL_BYTES:
        if (lanes)
            add_spill(facts, value / lanes);
        break;
    case SPILL_INSTRUCTIONS:
        if (!value)
            add_spill(facts, 0);
        break;
    case SHARED_BYTES:
        facts->shared_bytes = value;
        break;
    case CORE_SUBGROUPS:
        facts->core_subgroups = value;
        break;
    case CORE_INVOCATIONS:
        facts->core_subgroups = lanes ? value / lanes : 0;
        break;
    case SIMD_SUBGROUPS: /* a core of RDNA has two SIMDs, and an older one four */
        facts->core_subgroups = value * simds / (simds == 2 && lanes == 64 ? 2 : 1);
        break;
    case CORE_HALVES: /* the first Bifrost GPUs, with subgroups of 4, have no such halves */
        facts->core_subgroups = lanes > 4 ? device->record.size.core_subgroups * value / 2 : 0;
        break;
    }
}

void dialect_read(const struct device *device, struct capture_statistic *statistics, struct capture_compiler *facts) {
    for (struct capture_statistic *given = statistics; given < statistics + facts->statistic_count; given++) {
        for (const struct word *word = words; word < words + COUNT_OF(words); word++) {
            if (word->driver != device->driver.driverID || strcasecmp(word->name, given->name) != 0)
                continue;
            if (word->meaning == TAGGED_SPILL_BYTES && given->value >= 0 && given->value < 0x1p53)
                given->value = (uint32_t)(uint64_t)given->value;
            if (given->value >= 0 && given->value < CAPTURE_UNKNOWN_FIGURE)
                take(device, word->meaning, (uint32_t)given->value, facts);
        }
    }
    /* Of the drivers that do not state shared memory, only Turnip allows for it in its occupancy. */
    if (facts->shared_bytes == CAPTURE_UNKNOWN_FIGURE && device->driver.driverID != TURNIP)
        facts->core_subgroups = 0;
}
