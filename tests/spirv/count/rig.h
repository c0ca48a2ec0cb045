/* Runs a kernel and its counter twin on a driver, as the layer would. */
#ifndef VKLAP_TESTS_SPIRV_COUNT_RIG_H
#define VKLAP_TESTS_SPIRV_COUNT_RIG_H

#include "gpu.h"
#include "spirv/count/count.h"

enum {
    /* Bindings 0 and 1 are inputs, 2 and 3 are outputs, 4 is a uniform buffer, and 5 an image of 64 by 64 words. */
    RIG_STORAGE_BUFFERS = 4,
};

struct count_rig {
    struct gpu *gpu;
    uint32_t subgroup_size;
    bool has_matrices, has_tensors;
    struct gpu_buffer buffers[RIG_STORAGE_BUFFERS], slot, slot_copy;
    VkPipelineLayout layout;
    VkDescriptorSet set;
};

struct rig_call {
    const uint32_t *code;
    size_t code_bytes;
    uint32_t constants[2];
    uint32_t workgroups;
    bool has_only_ballot; /* as for a program of Vulkan 1.0 */
    bool moves_push, is_cpu;
    bool only_counts; /* see strip.h */
};

struct rig_counts {
    struct capture_counts counts;
    struct spirv_count_plan *plan;
    void *memory;
};

struct count_rig count_rig_open(void);

/* Fails unless the twin computes what the kernel does, and writes nothing beside its slot. */
struct rig_counts count_rig_run(struct count_rig *rig, const struct rig_call *call);
void rig_counts_free(struct rig_counts *counted);

#endif
