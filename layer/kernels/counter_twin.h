/* A kernel's counter twin. It is compiled when the first call is to be counted, since many kernels never run.
 * Thread-safe. */
#ifndef VKLAP_LAYER_KERNELS_COUNTER_TWIN_H
#define VKLAP_LAYER_KERNELS_COUNTER_TWIN_H

#include "kernels/twin.h"
#include "spirv/count/count.h"

struct counter_twin {
    atomic_uint references;       /* its pipeline's, and one for each probe, which needs only the plan */
    atomic_uint said;             /* a bit for each obstacle that the capture has been told of */
    struct kernel_source *source; /* kept; NULL with no code */

    /* These are set once, under the lock, by counter_twin_compile(). */
    pthread_mutex_t lock;
    bool is_tried;
    enum capture_obstacle obstacle;
    struct twin twin;
    struct spirv_count_plan *plan;
    uint32_t slot_bytes;
};

/* NULL unless run_counts(), and when memory runs out. */
struct counter_twin *counter_twin_create(struct device *device, const struct kernel_source *source);

/* Whether there is a twin to run. If not, `obstacle` says why. */
bool counter_twin_compile(struct device *device, struct counter_twin *counter);

/* With its pipeline. Takes NULL. */
void counter_twin_destroy(struct device *device, struct counter_twin *counter);

/* For any other reference. Makes no Vulkan call. */
void counter_twin_release(struct counter_twin *counter);

#endif
