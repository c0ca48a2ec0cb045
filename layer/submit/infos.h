/* One view of VkSubmitInfo and VkSubmitInfo2, so that submission is handled once. */
#ifndef VKLAP_LAYER_SUBMIT_INFOS_H
#define VKLAP_LAYER_SUBMIT_INFOS_H

#include <stdbool.h>

#include "base/array.h"
#include "core/api.h"

/* The submissions of one call. With none, `is_second` still says which command it was. */
struct submit_infos {
    bool is_second;
    uint32_t count;
    union {
        const VkSubmitInfo *first;
        const VkSubmitInfo2 *second;
    };
};

struct info_size {
    uint32_t buffers, waits, signals;
};

struct info_semaphore {
    VkSemaphore handle;
    uint64_t value;
    VkPipelineStageFlags2 stages;
};

struct info_size info_size(const struct submit_infos *infos, uint32_t which);
VkCommandBuffer info_buffer(const struct submit_infos *infos, uint32_t which, uint32_t index);
struct info_semaphore info_wait(const struct submit_infos *infos, uint32_t which, uint32_t index);
struct info_semaphore info_signal(const struct submit_infos *infos, uint32_t which, uint32_t index);

/* A command buffer of ours, to run right after one of the program's. */
struct insertion {
    uint32_t which, after; /* UINT32_MAX for before the first */
    VkCommandBuffer commands;
};

/* Makes `submissions` a copy with the insertions, which are in order. Returns the memory to free after submitting, or
 * NULL with nothing changed. */
void *infos_insert(struct submit_infos *infos, const struct insertion *insertions, size_t count);

#endif
