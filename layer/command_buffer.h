/* The layer's state for one of the program's command buffers. Vulkan keeps threads apart for us, pool by pool. */
#ifndef VKLAP_LAYER_COMMAND_BUFFER_H
#define VKLAP_LAYER_COMMAND_BUFFER_H

#include "descriptor_set.h"
#include "order.h"
#include "recording.h"

enum {
    MAX_SETS = 32,
    RECENT_EVENTS = 8
};

/* What a dispatch would run with. */
struct bound_state {
    struct kernel *kernel;
    struct push_range push;
    bool conditional;
    uint32_t pushed_sets;           /* the bit of the set whose descriptors are pushed */
    VkDescriptorSet sets[MAX_SETS]; /* null where unknown */
    uint8_t push_constants[CAPTURE_MAX_PUSH_BYTES];
};

/* Where laps.c stands. */
struct lap_state {
    bool open; /* the newest lap has no closing stamp yet */
    enum launch {
        LAUNCH_NONE,
        LAUNCH_OPTIONAL, /* the lap has an end stamp for a start, which a launch stamp would better */
        LAUNCH_OWED,     /* the lap, and the end of the one before, wait for their launch stamp */
        LAUNCH_WRITTEN,  /* after the group's last work */
    } launch;
    bool has_bare_launch; /* the open lap's launch stamp is written, and no barrier of ours has followed */
    struct order order;
    struct dependency last_dependency;
    uint32_t group_shapes, barrier_shapes; /* enum shape: of the open group, and of what came after its last work */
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
    VkCommandBuffer handle;
    struct device *device;
    struct command_pool *pool;
    struct command_buffer *prev, *next; /* in its pool */
    bool is_secondary;
    struct recording_size last_size;
    struct descriptor_set *pushed;

    /* All that follows belongs to one recording. */
    struct recording *recording; /* made on first need */
    const struct family *family;
    bool timed;
    bool resets_itself;
    enum capture_miss_reason miss; /* why not timed */
    uint64_t dispatches;           /* those that share the fate of the whole buffer */
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    bool in_pass; /* a render pass or video coding scope, where we add nothing */
    enum suspension suspension;
    VkPipelineStageFlags2 after_pass_source, after_pass_destination; /* the dependency that ends the pass */
    struct lap_state laps;
    struct bound_state bound;
};

extern struct handle_map command_buffer_map;

static inline struct command_buffer *command_buffer_find(VkCommandBuffer handle) {
    return handle_map_get(&command_buffer_map, DISPATCHABLE(handle));
}

/* Gives up on timing this recording. Its dispatches are still counted. */
void command_buffer_fail(struct command_buffer *commands);

/* NULL, and the buffer untimed, when memory runs out. */
struct recording *command_buffer_recording(struct command_buffer *commands);

/* Notes that the buffer's work sets an event or a query, so that a wait for it can be tied to the submission. */
void command_buffer_add_result(struct command_buffer *commands, struct handle_map *map, uint64_t handle);

void command_pool_destroy(void *pool);

#endif
