/* What the driver's compiler made of each kernel, through VK_KHR_pipeline_executable_properties. Thread-safe.
 *
 * Where asking costs nothing, the program's own pipeline is asked. Anything that would miss a cache, as assembly does,
 * is asked only under `inspect`, of a copy that is thrown away. Shader objects have no such query. */
#ifndef VKLAP_LAYER_KERNELS_COMPILER_COMPILED_H
#define VKLAP_LAYER_KERNELS_COMPILER_COMPILED_H

#include "kernels/kernel.h"

/* Makes `info`, a copy of the source's request, ask for statistics, if the program could not tell the difference.
 * `room` is as for chain_own(). */
void compiled_ask(const struct device *device, struct kernel_source *source, VkComputePipelineCreateInfo *info,
                  void **room);

/* Reads the figures of a new pipeline and of its twin, unless the kernel has them already. `pipeline` is 0 if it was
 * not made to give any, and `twin` if there is none. */
void compiled_read(struct device *device, const struct kernel_source *source, const struct kernel *kernel,
                   uint64_t pipeline, uint64_t twin);

/* The figures, but for their ids, or NULL. They last as long as the device. */
const struct capture_compiler *compiled_find(struct device *device, const struct kernel *kernel);

/* The text that the figures name as an attachment, for the caller to free. NULL if there is none, or it was taken. */
char *compiled_take_assembly(struct device *device, const struct kernel *kernel);

#endif
