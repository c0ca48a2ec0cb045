/* Compiles the code that a user wants in a kernel's place, if it fits. The program keeps the handle of its own. */
#ifndef VKLAP_LAYER_KERNELS_REPLACE_REPLACEMENT_H
#define VKLAP_LAYER_KERNELS_REPLACE_REPLACEMENT_H

#include "kernels/kernel.h"
#include "kernels/replace/requests.h"

struct replacement {
    uint64_t handle;             /* of a pipeline or shader object, which the caller destroys; 0 if it was refused */
    struct kernel *kernel;       /* what runs, with the words that tell the user so */
    struct kernel_source source; /* the kernel's, with the other code; end with source_release() */
};

/* `source` is that of `own`, or NULL if it could not be kept. */
struct replacement replacement_make(struct device *device, const struct kernel_source *source, const struct kernel *own,
                                    const struct replace_order *order);

#endif
