/* The layer's state for one of the program's command buffers. Vulkan keeps threads apart for us, pool by pool. */
#ifndef VKLAP_LAYER_RECORD_COMMAND_BUFFER_H
#define VKLAP_LAYER_RECORD_COMMAND_BUFFER_H

#include "kernels/twin.h"
#include "measure/meter.h"
#include "objects/descriptor_set.h"
#include "record/order.h"

enum {
    MAX_SETS = 32,
    RECENT_EVENTS = 8
};

/* What a dispatch would run with. */
struct bound_state {
    struct kernel *kernel;
    struct push_range push;
    uint64_t original; /* the pipeline or shader object that the program bound */
    struct twin twin;
    bool is_twin_bound;
    bool conditional;
    uint32_t pushed_sets;           /* the bit of the set whose descriptors are pushed */
    VkDescriptorSet sets[MAX_SETS]; /* null where unknown */
    uint8_t push_constants[CAPTURE_MAX_PUSH_BYTES];
};

/* A word of the program's push constants that a slot's address overwrites, and how the program pushed it. */
struct covered_word {
    VkPipelineLayout layout;
    VkShaderStageFlags stages;
    uint32_t offset, value;
};

/* How the program has ordered the work so far. */
struct groups {
    bool is_open; /* work that is not ordered after the newest group joins it */
    struct order order;
    struct dependency last_dependency;
    uint32_t barrier_traits; /* enum trait, of all barriers since the last work */
    uint32_t work_count;
    uint32_t set_count;
    struct event_set {
        VkEvent event;
        uint32_t work_count;
    } sets[RECENT_EVENTS];
};

/* Whether a render pass is left suspended at the end of a command buffer. */
enum suspension {
    SUSPENSION_UNCHANGED,
    SUSPENSION_BEGUN,
    SUSPENSION_ENDED
};

struct command_buffer {
    struct device *device;
    struct command_pool *pool;
    struct command_buffer *prev, *next; /* in its pool */
    bool is_secondary;
    struct descriptor_set *pushed;
    ARRAY(struct covered_word) covered_words; /* oldest first */
    struct meter meter;

    /* All that follows belongs to one recording. */
    bool in_pass; /* a render pass or video coding scope, where we add nothing */
    enum suspension suspension;
    struct scopes after_pass; /* the dependency that ends the pass */
    struct groups groups;
    struct bound_state bound;
};

/* What the program records with on one device, by handle. */
struct recorders {
    struct handle_map command_pools, render_passes;
};

extern struct handle_map command_buffer_map;

static inline struct command_buffer *command_buffer_find(VkCommandBuffer handle) {
    return handle_map_get(&command_buffer_map, DISPATCHABLE(handle));
}

/* Notes that the buffer's work sets an event or a query, so that a wait for it can be tied to the submission. */
void command_buffer_add_result(struct command_buffer *commands, struct handle_map *map, uint64_t handle);

void recorders_forget(struct device *device);

#endif
