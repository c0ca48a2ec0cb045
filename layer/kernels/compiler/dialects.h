/* What we know of each driver's compiler: what it costs to ask for its statistics, and what their names mean. */
#ifndef VKLAP_LAYER_KERNELS_COMPILER_DIALECTS_H
#define VKLAP_LAYER_KERNELS_COMPILER_DIALECTS_H

#include "core/device.h"

/* Whether a pipeline that asks for statistics is found in the same caches as one that does not. */
bool dialect_has_free_statistics(const struct device *device);

/* False for a driver that is known to show none. */
bool dialect_may_show_assembly(const struct device *device);

/* Fills in the figures that the driver's statistics give, and puts right those that it is known to garble. The
 * subgroup size, the number of statistics, and shared bytes that are known to be 0 are set already. */
void dialect_read(const struct device *device, struct capture_statistic *statistics, struct capture_compiler *facts);

#endif
