/* One description of what a compute pipeline or shader object is made from, wherever the program put its code. */
#ifndef VKLAP_LAYER_KERNELS_SOURCE_H
#define VKLAP_LAYER_KERNELS_SOURCE_H

#include "kernels/module.h"
#include "objects/layout.h"

struct kernel_source {
    /* The request. One of the first two is NULL. */
    const VkComputePipelineCreateInfo *pipeline;
    const struct shader_info *shader;
    VkPipelineCache cache;
    struct kept_source *kept; /* what holds the request, once the program's call is over; or NULL */
    bool computes, has_base, is_from_binary, is_bound_by_device;
    bool has_statistics; /* the driver was asked to keep them for the program's own pipeline */
    bool wants_assembly; /* of what twin_compile() makes */

    struct module *module; /* NULL when there is no SPIR-V */
    bool owns_module;      /* the code came with the request, and not in a shader module */
    uint64_t opaque_hash;  /* without SPIR-V, whatever tells the code apart */
    const char *name;      /* that came with the request */
    const char *entry_point;
    const VkSpecializationInfo *specialization;
    struct push_range push;
    struct widened_ranges widened;
    bool uses_heaps;
    uint32_t heap_address_offset; /* see heap_use.h */
};

/* Whether we have the SPIR-V that runs. */
static inline bool source_has_code(const struct kernel_source *source) {
    return source->module && source->module->words && !source->is_from_binary;
}

/* Its specialisation constants, by rising id, for the caller to free. NULL when memory runs out. */
struct capture_constant *source_read_constants(const struct kernel_source *source, uint32_t *count);

/* Where a twin finds its slot's address. */
static inline uint32_t source_address_offset(const struct kernel_source *source, const struct device *device) {
    return source->uses_heaps ? source->heap_address_offset : push_address_offset(device);
}

/* The most that the program can push. A device may take more push data than push constants. */
static inline uint32_t source_push_limit_bytes(const struct kernel_source *source, const struct device *device) {
    return source->uses_heaps ? UINT16_MAX : device->properties.limits.maxPushConstantsSize;
}

/* These fill in a zeroed description, which points into `info` and lasts until source_release(). */
void source_of_pipeline(struct kernel_source *source, struct device *device, const VkComputePipelineCreateInfo *info,
                        VkPipelineCache cache);
/* Only the code, its entry point and its constants. */
void source_of_stage(struct kernel_source *source, struct device *device, const VkPipelineShaderStageCreateInfo *stage);
/* Gives `info`, a copy of the program's, the ranges that the driver is to see. */
void source_of_shader(struct kernel_source *source, struct device *device, struct shader_info *info);
void source_release(struct kernel_source *source);

#endif
