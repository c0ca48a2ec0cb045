/* The layer's state for the program's command pools and buffers. Vulkan keeps threads apart for us, pool by pool. */
#ifndef VKLAP_LAYER_RECORD_COMMAND_BUFFER_H
#define VKLAP_LAYER_RECORD_COMMAND_BUFFER_H

#include "measure/recording.h"

/* Whether a render pass is left suspended at the end of a command buffer. */
enum suspension {
    SUSPENSION_UNCHANGED,
    SUSPENSION_BEGUN,
    SUSPENSION_ENDED
};

/* The shaders that a render pass, or a secondary buffer's part of one, draws with. */
struct pass_shaders {
    struct kernel *first; /* or NULL */
    bool has_more;
};

static inline void pass_shaders_add(struct pass_shaders *shaders, struct pass_shaders added) {
    shaders->first = shaders->first ? shaders->first : added.first;
    shaders->has_more |= added.has_more || (added.first && added.first != shaders->first);
}

/* What an ended command buffer holds. */
struct recorded {
    struct recording *recording; /* NULL if it holds nothing that we note */
    enum suspension suspension;
    struct pass_shaders shaders;
    uint64_t dispatches; /* those that share the fate of the whole buffer */
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
};

static inline uint64_t recorded_missed(const struct recorded *recorded) {
    uint64_t dispatches = 0;
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        dispatches += recorded->missed[reason];
    return dispatches;
}

struct command_pool {
    struct device *device;
    const struct family *family;
    bool is_protected;
    struct command_buffer *buffers;
};

struct command_buffer {
    VkCommandBuffer handle;
    struct command_pool *pool;
    struct command_buffer *prev, *next; /* in its pool */
    struct recorder *recorder;          /* while it is being recorded */
    bool is_secondary;
    uint8_t inherited_heaps; /* see heaps_inherit() */
    struct recording_size last_size;
    struct recorded recorded;
};

/* What the program records with on one device, by handle. */
struct record_objects {
    struct handle_map command_pools, render_passes;
};

extern struct handle_map command_buffer_map;

static inline struct command_buffer *command_buffer_find(VkCommandBuffer handle) {
    return handle_map_get(&command_buffer_map, DISPATCHABLE(handle));
}

void record_objects_forget(struct device *device);

#endif
