/* How many of a kernel's subgroups fit on a core, and what keeps more from fitting. */
#ifndef VKLAP_LAYER_KERNELS_COMPILER_OCCUPANCY_H
#define VKLAP_LAYER_KERNELS_COMPILER_OCCUPANCY_H

#include "capture/format/inspection.h"

/* Sets `core_subgroups`, or lowers what the driver has stated, and `scarcity`. What does not follow from the figures at
 * hand stays unknown. `invocations` are those of a workgroup, or 0. */
void occupancy_find(const struct capture_size *size, uint64_t invocations, struct capture_compiler *facts);

#endif
