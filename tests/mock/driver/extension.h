/* What programs and tests may know about the mock driver: its durations, and some commands of its own. */
#ifndef VKLAP_MOCK_EXTENSION_H
#define VKLAP_MOCK_EXTENSION_H

#include <stdint.h>
#include <vulkan/vulkan_core.h>

#define MOCK_CHAINED_PROGRAM "ggml-vulkan"
#define MOCK_TRACE_PREFIX "mock work "

/* The numbers on each line of the trace, after its prefix. */
enum mock_trace_field {
    MOCK_TRACE_START,
    MOCK_TRACE_DURATION, /* with the GPU to itself */
    MOCK_TRACE_FAMILY,
    MOCK_TRACE_QUEUE,
    MOCK_TRACE_IS_DISPATCH,
    MOCK_TRACE_FIELDS
};

enum {
    MOCK_LATENCY_NS = 20000,
    MOCK_FLOOR_NS = 2000, /* every dispatch, copy and fill takes this, plus its work */
    MOCK_ROUND_NS = 10,
    MOCK_SUBGROUP_SIZE = 32,
    MOCK_WIDTH = 256,    /* workgroups that one queue runs at once */
    MOCK_ISSUE_NS = 500, /* unordered commands start this far apart */
    MOCK_CHAINED_SAVING_NS = 800,
    MOCK_END_STAMP_NS = 1400,
    MOCK_QUERY_COMMAND_NS = 4000, /* a reset or a copy of queries */
    MOCK_COPY_BYTES_PER_NS = 1000,
    MOCK_PUSH_BYTES = 256, /* unless the script says otherwise */
    MOCK_MAX_PUSH_BYTES = 1024,
    MOCK_LINK_BYTES_PER_NS = 25,
    MOCK_MOVED_BYTES = 4 << 20, /* larger copies and fills take their time, but leave memory as it was */
};

/* No shader runs. These are the 32-bit words of the push constants that the mock acts on. */
enum {
    MOCK_PUSH_ROUNDS = 1,
    /* Unless this is 0, a kernel that uses OpAtomicExchange reads that word of the buffer at set 0, binding 0 when it
     * starts, and writes it back one higher when it ends. */
    MOCK_PUSH_LINK = 2,
};

static inline int64_t mock_dispatch_ns(uint64_t workgroups, uint32_t rounds) {
    return MOCK_FLOOR_NS + (int64_t)((workgroups + MOCK_WIDTH - 1) / MOCK_WIDTH * rounds * MOCK_ROUND_NS);
}

static inline int64_t mock_copy_ns(uint64_t bytes, int64_t bytes_per_ns) {
    return MOCK_FLOOR_NS + (int64_t)bytes / bytes_per_ns;
}

#define MOCK_STRUCTURE_PROBE ((VkStructureType)1999999000)

/* A structure that no layer can know. Chained to VkDeviceCreateInfo, it makes the driver copy `payload` to `echo`. */
struct mock_probe {
    VkBaseInStructure base;
    uint8_t payload[232];
    uint8_t *echo;
};

/* Applies more words of the script (see script.h). Work already submitted keeps the words it was submitted under. */
typedef void(VKAPI_PTR *PFN_vkApplyScriptMOCK)(VkDevice device, const char *words);

/* How many pipeline barriers have reached the driver since the buffer was begun. */
typedef uint32_t(VKAPI_PTR *PFN_vkCountBarriersMOCK)(VkCommandBuffer commands);

/* What the compiler is to say of the pipelines that follow, and of their twins: "NAME=VALUE,...". The text must last.
 */
typedef void(VKAPI_PTR *PFN_vkSetStatisticsMOCK)(VkDevice device, const char *original, const char *twin);

/* The flags that a pipeline's request had when it reached the driver. */
typedef VkFlags64(VKAPI_PTR *PFN_vkGetPipelineFlagsMOCK)(VkDevice device, VkPipeline pipeline);

#define MOCK_ASSEMBLY "load r0\nstore r0\n"
#define MOCK_STRUCTURE_WIDE_FLAGS ((VkStructureType)1000470005)

/* VkPipelineCreateFlags2CreateInfo, which the 1.3.239 headers lack. */
struct mock_wide_flags {
    VkBaseInStructure base;
    VkFlags64 flags;
};

/* An action command that no layer can know. */
typedef void(VKAPI_PTR *PFN_vkCmdWorkMOCK)(VkCommandBuffer commands, int64_t duration_ns);

#endif
