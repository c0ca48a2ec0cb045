/* SPIR-V as the program gave it: in a shader module, inline in a pipeline's stage, or to a shader object. */
#ifndef VKLAP_LAYER_KERNELS_MODULE_H
#define VKLAP_LAYER_KERNELS_MODULE_H

#include "core/device.h"
#include "kernels/replace/capabilities.h"
#include "spirv/spirv.h"

/* The program's code on one device, by handle. */
struct kernels {
    struct handle_map pipelines, shaders, modules;
    struct handle_map compiled;       /* by kernel: see compiler/compiled.h */
    pthread_mutex_t names_lock;       /* guards each module's name */
    _Atomic uint64_t scanned_loads;   /* how many files the process had loaded when we last looked */
    struct capabilities capabilities; /* only under the setting `replace` */
};

/* The map of shader objects, or that of pipelines. */
static inline struct handle_map *pipelines_of(const struct device *device, bool are_shaders) {
    return are_shaders ? &device->kernels->shaders : &device->kernels->pipelines;
}

struct module {
    struct spirv_module *spirv;
    char *name;
    size_t word_count;
    uint32_t *words; /* kept only where twins may be made, or heaps used */
    atomic_uint references;
    uint64_t attachment; /* the hash under which an inspected run stores the words */
};

/* NULL when the words hold no compute kernel, or memory runs out. */
struct module *module_create(const struct device *device, const void *words, size_t bytes);
/* Takes shaders for drawing too, of which it keeps only what names them. */
struct module *module_create_any(const struct device *device, const void *words, size_t bytes);
void module_destroy(void *object); /* lets go of one reference */
void module_set_name(struct device *device, struct module *module, const char *name);

#endif
