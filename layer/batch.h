/* One view of VkSubmitInfo and VkSubmitInfo2, so that submission is handled once. */
#ifndef VKLAP_LAYER_BATCH_H
#define VKLAP_LAYER_BATCH_H

#include <stdbool.h>

#include "api.h"
#include "base/array.h"

/* The batches of one call. With none, `is_second` still says which command it was. */
struct batches {
    bool is_second;
    uint32_t count;
    union {
        const VkSubmitInfo *first;
        const VkSubmitInfo2 *second;
    };
};

struct batch_size {
    uint32_t buffers, waits, signals;
};

struct batch_semaphore {
    VkSemaphore handle;
    uint64_t value;
    VkPipelineStageFlags2 stages;
};

struct batch_size batch_size(const struct batches *batches, uint32_t batch);
VkCommandBuffer batch_buffer(const struct batches *batches, uint32_t batch, uint32_t index);
struct batch_semaphore batch_wait(const struct batches *batches, uint32_t batch, uint32_t index);
struct batch_semaphore batch_signal(const struct batches *batches, uint32_t batch, uint32_t index);

/* A command buffer of ours, to run right after one of the program's. */
struct insertion {
    uint32_t batch, after;
    VkCommandBuffer commands;
};

/* Makes `batches` a copy with the insertions, which are in order. Returns the memory to free after submitting, or NULL
 * with nothing changed. */
void *batches_insert(struct batches *batches, const struct insertion *insertions, size_t count);

#endif
