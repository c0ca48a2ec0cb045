/* Hands out the memory that rewritten kernels write their clocks to. spirv/rewrite/clocks.h says what they write.
 *
 * A large dispatch spreads its ends over several rows of memory, so that they do not wait for each other. The host
 * reads whole rows, so dispatches that need equally many share a sheet of rows, each in a column of its own. */
#ifndef VKLAP_LAYER_MEASURE_CLOCKS_H
#define VKLAP_LAYER_MEASURE_CLOCKS_H

#include "kernels/twin.h"
#include "measure/meter.h"

/* Finds room for one dispatch of `twin`, notes it in `work`, and returns the address to push. Without room it returns
 * 0, and `work` says why. `base` is the first workgroup, and `push` all of the program's push constants. */
VkDeviceAddress clocks_take(struct meter *meter, const struct twin *twin, struct work *work, const uint32_t base[3],
                            const uint8_t *push);

/* What one dispatch wrote. */
struct own_ticks {
    uint64_t start, end;
    uint32_t grid[3]; /* of an indirect dispatch */
};

/* `clocks` holds all that an execution of the work's recording wrote. */
struct own_ticks clocks_read(const struct work *work, const uint64_t *clocks);

#endif
