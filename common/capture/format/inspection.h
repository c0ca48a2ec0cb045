/* The records that say why a kernel is slow: what its calls did, what the compiler made of it, and what the device can
 * do. records.h has the conventions, and lists these with all other records. */
#ifndef VKLAP_CAPTURE_INSPECTION_H
#define VKLAP_CAPTURE_INSPECTION_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CAPTURE_SECTOR_BYTES = 32, /* memory moves in aligned pieces of this size */
    CAPTURE_BANKS = 32,        /* of shared memory, each 4 bytes wide */
    CAPTURE_MAX_FILES = 4096,  /* longer lists are cut */
    CAPTURE_MAX_RESOURCES = 4096,
    CAPTURE_MAX_SITES = 65536,
    CAPTURE_MAX_STATISTICS = 256,
    CAPTURE_MAX_BANDWIDTHS = 64,
};

/* Kinds of floating-point arithmetic that a device runs at different rates: X(NAME, stable key). */
#define CAPTURE_ARITHMETICS(X)                                                                                         \
    X(FP16, "fp16")                                                                                                    \
    X(FP32, "fp32")                                                                                                    \
    X(FP64, "fp64")                                                                                                    \
    X(MATRIX, "matrix")         /* cooperative matrices of floats */                                                   \
    X(INT_MATRIX, "int_matrix") /* and of integers */

enum capture_arithmetic {
#define X(name, key) CAPTURE_ARITHMETIC_##name,
    CAPTURE_ARITHMETICS(X)
#undef X
    CAPTURE_ARITHMETIC_COUNT
};

/* What a kernel loads from or stores to. */
struct capture_resource {
    enum capture_space {
        CAPTURE_SPACE_BUFFER,
        CAPTURE_SPACE_UNIFORM,
        CAPTURE_SPACE_ADDRESS, /* all that it reaches by device addresses */
        CAPTURE_SPACE_IMAGE,
        CAPTURE_SPACE_SHARED,
        CAPTURE_SPACE_COUNT
    } space;
    uint32_t set, binding; /* 0 for addresses and shared memory */
    const char *name;      /* from the module, or "" */
    /* The distinct sectors or texels that the call touched, in bytes. 0 for shared memory, and where unknown. */
    uint64_t footprint_bytes;
};

/* The standard error of a footprint, which comes from a sketch, is at most this share of it. */
#define CAPTURE_FOOTPRINT_ERROR 0.008
#define CAPTURE_PPB 1e9

/* One place in a kernel's SPIR-V, and what a call did there. */
struct capture_site {
    enum capture_site_kind {
        CAPTURE_SITE_CODE, /* the instructions of one block that belong to one source line */
        CAPTURE_SITE_LOAD,
        CAPTURE_SITE_STORE,
        CAPTURE_SITE_ATOMIC,
        CAPTURE_SITE_KIND_COUNT
    } kind;
    uint32_t offset;      /* of its first instruction, in words from the start of the program's module */
    uint32_t file, line;  /* the file counts from 1 in the record's list; both are 0 with no debug information */
    uint32_t loop, depth; /* the innermost loop around it, from 1 in the order of the module, and how many there are */
    uint32_t resource;    /* from 1 in the record's list; 0 for code */

    uint64_t requests; /* the times that a subgroup ran it */
    uint64_t lanes;    /* the times that an invocation did */

    /* Of code. A fused multiply-add is 2 operations. */
    uint32_t instructions; /* that do work, in one pass through it */
    uint64_t operations[CAPTURE_ARITHMETIC_COUNT];

    /* Of loads, stores and atomics. A step is a sector; for shared memory, a turn of its banks; and for an atomic, a
     * turn at the address where most lanes meet. Steps are summed over requests, and are 0 where unknown. */
    uint64_t bytes;
    uint64_t steps;
    uint64_t needed_steps; /* had each request's distinct bytes lain side by side; for an atomic, had no lanes met */
};

/* One counted call. Its figures are those of the whole grid, scaled up if only some workgroups were counted. */
struct capture_counts {
    uint32_t serial; /* set by the writer, from 1. Each part repeats the earlier records, which this tells apart. */
    uint32_t device, kernel;
    int64_t submit_ns;
    uint32_t grid[3];    /* the real one, for an indirect call too */
    uint32_t push_bytes; /* as in struct capture_work */
    const uint8_t *push;
    uint32_t subgroup_size;
    uint64_t counted_workgroups;
    uint32_t file_count, resource_count, site_count;
    const struct capture_source_file { const char *name; } * files;
    const struct capture_resource *resources;
    const struct capture_site *sites; /* those that ran, by rising offset */
    uint64_t steps_variance_ppb; /* steps come from a sample: the square of their standard error, as a share of them */
};

/* Why a dispatch can have no twin of either kind. These rows stand within CAPTURE_OBSTACLES and CAPTURE_FALLBACKS,
 * whose values captures hold, so a new reason goes at the ends of those. */
#define CAPTURE_NO_TWIN_REASONS(X)                                                                                     \
    X(NO_CODE, "no_code", "the program gave a binary or an identifier, and no SPIR-V")                                 \
    X(REFUSED, "refused", "its SPIR-V could not be rewritten safely")                                                  \
    X(COMPILE_FAILED, "compile_failed", "the driver did not compile the rewritten kernel")                             \
    X(NO_PUSH_ROOM, "no_push_room", "its push constants leave no room for ours")                                       \
    X(GENERATED, "generated", "the device generates its commands")

/* Why a kernel's calls were not counted: X(NAME, stable key, words for the user). */
#define CAPTURE_OBSTACLES(X)                                                                                           \
    X(UNKNOWN, "unknown", "only a newer vklap knows the reason")                                                       \
    X(LACKS_FEATURE, "lacks_feature", "the device lacks a feature that counting needs")                                \
    CAPTURE_NO_TWIN_REASONS(X)                                                                                         \
    X(NO_MEMORY, "no_memory", "there was no memory for its counts")                                                    \
    X(COMMAND_BUFFER, "command_buffer", "its command buffer cannot switch between timing and counting")

enum capture_obstacle {
#define X(name, key, words) CAPTURE_OBSTACLE_##name,
    CAPTURE_OBSTACLES(X)
#undef X
    CAPTURE_OBSTACLE_COUNT
};

/* A call that was due to be counted could not be. Other calls of the kernel may have counts all the same. */
struct capture_uncounted {
    uint32_t device, kernel;
    enum capture_obstacle obstacle;
};

/* Time that vklap took, and the program did not. Such spans may overlap each other, and a compile of the program's. */
struct capture_overhead {
    uint32_t device;
    uint32_t queue; /* where a counted call ran, between two laps; or 0 when one of the program's threads was held up */
    int64_t start_ns, duration_ns;
};

/* How large a device is. A core is what runs whole workgroups, such as an SM or a compute unit. 0 is unknown. */
struct capture_size {
    uint32_t cores;
    uint32_t core_subgroups, core_workgroups; /* the most that one core holds at once */
    uint32_t core_registers;                  /* of 32 bits */
    uint32_t core_shared_bytes;
};

/* What keeps more of a kernel's subgroups off a core: X(NAME, stable key, words for the user). */
#define CAPTURE_SCARCITIES(X)                                                                                          \
    X(UNKNOWN, "unknown", "something that the driver does not name")                                                   \
    X(NONE, "none", "nothing")                                                                                         \
    X(REGISTERS, "registers", "registers")                                                                             \
    X(SHARED_MEMORY, "shared_memory", "shared memory")                                                                 \
    X(WORKGROUP_SIZE, "workgroup_size", "the size of its workgroups")

enum capture_scarcity {
#define X(name, key, words) CAPTURE_SCARCITY_##name,
    CAPTURE_SCARCITIES(X)
#undef X
    CAPTURE_SCARCITY_COUNT
};

/* What the driver's compiler says of a kernel as the program made it. Unknown figures are CAPTURE_UNKNOWN_FIGURE. */
#define CAPTURE_UNKNOWN_FIGURE UINT32_MAX

struct capture_compiler {
    uint32_t device, kernel;
    uint32_t registers, spill_bytes; /* of one invocation */
    uint32_t shared_bytes;           /* of one workgroup */
    uint32_t subgroup_size;
    uint32_t statistic_count;
    const struct capture_statistic {
        const char *name;
        double value;
    } * statistics;    /* all of the driver's, under its own names */
    uint64_t assembly; /* the hash of a ".txt" attachment, or 0 */

    uint32_t core_subgroups; /* the most of its subgroups that a core can hold at once, or 0 if that is unknown */
    enum capture_scarcity scarcity;
    /* The same of the twin that timed it. Each is 0 if it is unknown, or there is no twin. */
    uint32_t twin_registers, twin_spill_bytes, twin_core_subgroups;
};

/* The best that small benchmarks reached on a device. A figure is 0 where the device cannot do that kind of work. */
struct capture_roofs {
    uint32_t device;
    bool cached;
    int64_t took_ns;
    uint32_t bandwidth_count;
    const struct capture_bandwidth {
        uint64_t footprint_bytes;
        uint64_t bytes_per_s; /* loaded plus stored, by calls that touch the same footprint again and again */
    } * bandwidths;           /* by rising footprint; the last is beyond every cache */
    uint64_t sectors_per_s;   /* steps of loads that all hit the nearest cache */
    uint64_t bank_turns_per_s;
    uint64_t operations_per_s[CAPTURE_ARITHMETIC_COUNT];
    uint64_t atomics_per_s, contended_atomics_per_s; /* at different addresses, and at one */
    uint64_t workgroups_per_s;                       /* the launch of empty ones */
    uint32_t launch_floor_ns;                        /* an empty kernel and its barrier */
    uint32_t memory_latency_ns;                      /* a load that depends on the one before, and misses every cache */
    uint32_t resident_invocations;                   /* as many as can run at once */
};

#endif
