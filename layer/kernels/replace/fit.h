/* Whether other code can run in a kernel's place without harm to the program. */
#ifndef VKLAP_LAYER_KERNELS_REPLACE_FIT_H
#define VKLAP_LAYER_KERNELS_REPLACE_FIT_H

#include "kernels/source.h"
#include "spirv/interface.h"

enum {
    MISFIT_BYTES = 256
};

struct fitting {
    const struct device *device;
    const struct kernel_source *source;
    struct spirv_interface own, other;
    const uint32_t *own_workgroup, *other_workgroup;
    char misfit[MISFIT_BYTES]; /* why it does not fit, in a phrase that starts with "it" */
};

bool fitting_holds(struct fitting *fitting);

#endif
