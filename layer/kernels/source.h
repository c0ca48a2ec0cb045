/* One description of what a compute pipeline or shader object is made from, wherever the program put its code. */
#ifndef VKLAP_LAYER_KERNELS_SOURCE_H
#define VKLAP_LAYER_KERNELS_SOURCE_H

#include "kernels/module.h"
#include "objects/layout.h"

struct kernel_source {
    bool computes;
    struct module *module; /* NULL when there is no SPIR-V */
    bool owns_module;      /* the code came with the request, and not in a shader module */
    uint64_t opaque_hash;  /* without SPIR-V, whatever tells the code apart */
    const char *name;      /* that came with the request */
    const char *entry_point;
    const VkSpecializationInfo *specialization;
    struct push_range push;
};

/* The description points into `info`, and lasts until source_release(). */
struct kernel_source source_of_pipeline(struct device *device, const VkComputePipelineCreateInfo *info);
struct kernel_source source_of_shader(const struct shader_info *info);
void source_release(struct kernel_source *source);

#endif
