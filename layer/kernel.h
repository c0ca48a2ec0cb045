/* Kernels: what a pipeline or shader object runs, under the names that it has at one time.
 * They are interned and never freed, so a recording can outlive its pipelines. Thread-safe. */
#ifndef VKLAP_LAYER_KERNEL_H
#define VKLAP_LAYER_KERNEL_H

#include <stdatomic.h>

#include "api.h"
#include "capture/format/records.h"
#include "spirv/spirv.h"

struct kernel {
    struct capture_kernel record;
    bool reach_unknown; /* its bindings do not bound the memory that it touches */
    uint32_t binding_count;
    const struct spirv_binding *bindings;
    bool filtered_out;
    _Atomic uint8_t wariness; /* laps.c: how many more short groups it must lead before it is trusted to */
    uint32_t written_to;      /* the run's writer_serial, under the run's lock */
};

/* Stand-ins: for a kernel that could not be kept, and for device-generated commands. */
extern struct kernel kernel_unknown, kernel_generated;

struct kernel_source {
    const struct spirv_module *module; /* NULL when there is no SPIR-V */
    uint64_t opaque_hash;              /* then, whatever tells the code apart */
    const char *module_name, *entry_point;
    const VkSpecializationInfo *specialization;
};

/* Never NULL. */
struct kernel *kernel_intern(const struct kernel_source *source);
struct kernel *kernel_renamed(const struct kernel *kernel, const char *debug_name);

/* The kernel's id in the capture, defining it there if need be. The caller holds the run's lock. */
uint32_t kernel_write(struct kernel *kernel);

#endif
