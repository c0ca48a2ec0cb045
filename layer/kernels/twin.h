/* In inside mode each kernel gets a twin: a pipeline or shader object of ours, made from its code rewritten to read the
 * device clock. The program keeps the handle of the original, and record/inside.c binds the twin in its place. */
#ifndef VKLAP_LAYER_KERNELS_TWIN_H
#define VKLAP_LAYER_KERNELS_TWIN_H

#include "kernels/source.h"

struct twin {
    uint64_t handle;         /* 0 if the kernel has no twin */
    VkPipelineLayout layout; /* ours, to push through: the program may destroy its own */
    VkShaderStageFlags address_stages;
    uint16_t moved_push_bytes;   /* see spirv_clocks_result */
    uint16_t ends_per_workgroup; /* how many times each workgroup reports an end */
    uint8_t address_offset;
    bool takes_push_data; /* it uses heaps, and has no layout */
    bool has_base;
    bool is_shader;   /* a shader object, and no pipeline */
    uint8_t fallback; /* enum capture_fallback: why there is no twin */
};

/* Call these after the driver has made the original. `workgroup` is zeros when unknown. */
struct twin twin_create(struct device *device, const struct kernel_source *source, const uint32_t workgroup[3]);
void twin_destroy(struct device *device, const struct twin *twin);

/* Compiles other code in the way that `source` asks for. Returns the pipeline or shader object, or 0. */
uint64_t twin_compile(struct device *device, const struct kernel_source *source, const uint32_t *words,
                      size_t word_count);

/* Rewritten code. */
struct twin_code {
    const uint32_t *words;
    size_t word_count;
    uint32_t moved_push_bytes;
};

/* For both kinds of twin: why there can be none, and then the compiling of its code. Each gives 0 if all is well. */
enum capture_fallback twin_obstacle(const struct kernel_source *source);
enum capture_fallback twin_finish(struct device *device, const struct kernel_source *source,
                                  const struct twin_code *code, struct twin *twin);

#endif
