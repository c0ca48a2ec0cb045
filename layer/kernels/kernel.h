/* Kernels: what a pipeline or shader object runs, under the names that it has at one time.
 * They are interned and never freed, so a recording can outlive its pipelines. Thread-safe. */
#ifndef VKLAP_LAYER_KERNELS_KERNEL_H
#define VKLAP_LAYER_KERNELS_KERNEL_H

#include <stdatomic.h>

#include "kernels/source.h"

struct kernel {
    struct capture_kernel record;
    bool reach_unknown;  /* its bindings do not bound the memory that it touches */
    bool shares_nothing; /* it is known to declare no shared memory */
    uint32_t binding_count;
    const struct spirv_binding *bindings;
    uint32_t flat_count;       /* `binding_count`, if they are the first of one set and bound its memory; else 0 */
    _Atomic uint8_t wariness;  /* belongs to measure/stamps.c, which explains it */
    _Atomic uint8_t is_wanted; /* belongs to record/counting.c */
    uint32_t written_to;       /* belongs to collect/sink.c: the serial of the capture that has its definition */
    uint32_t described_on;     /* also its: the device whose compiler's figures it last looked for */
    uint32_t docket_serial;    /* these two belong to submit/pending.c, and mean the same of the docket */
    uint64_t docket_key;
};

/* Placeholders: for a kernel that could not be kept, and for device-generated commands. */
extern struct kernel kernel_unknown, kernel_generated;

/* Never NULL. */
struct kernel *kernel_intern(const struct device *device, const struct kernel_source *source);

/* The same code under another record, or another debug name. Never NULL. */
struct kernel *kernel_described(const struct kernel *kernel, const struct capture_kernel *record);
struct kernel *kernel_renamed(const struct kernel *kernel, const char *debug_name);

#endif
