/* A kernel with the name that it was given. */
#ifndef VKLAP_NAMES_KERNEL_H
#define VKLAP_NAMES_KERNEL_H

#include "naming/choice.h"

/* Strings are never NULL, and are the program's own bytes: whoever prints them makes them safe. */
struct names_kernel {
    uint32_t index;
    const char *name;      /* unique in the run: `base_name`, then what tells it from its variants, if it has any */
    const char *base_name; /* the same for a shader's variants, and for its next build unless `source` is HASH */
    enum names_source source;
    bool needs_hash;      /* -k and --replace may not know `base_name`, so `name` has the hash, which they do know */
    bool shows_hash;      /* for that reason, or since nothing else tells it from another */
    bool is_filtered_out; /* it ran, and a filter on kernels left its calls out */
    struct capture_kernel facts; /* as the capture gave them, but for `id` */
};

/* What a filter says of a kernel. */
struct names_verdict {
    bool finds;
    bool may_change; /* once more kernels are known */
};

/* A name that -k takes for the kernel, and for its variants if it can. */
static inline const char *names_to_type(const struct names_kernel *kernel) {
    return kernel->needs_hash ? kernel->name : kernel->base_name;
}

#endif
