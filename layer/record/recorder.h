/* What the layer keeps of a command buffer only while it is being recorded. Every command's hook starts here. */
#ifndef VKLAP_LAYER_RECORD_RECORDER_H
#define VKLAP_LAYER_RECORD_RECORDER_H

#include "kernels/twin.h"
#include "measure/meter.h"
#include "objects/descriptor_set.h"
#include "record/command_buffer.h"
#include "record/handlers.h"
#include "record/order.h"

enum {
    MAX_SETS = 32,
    RECENT_EVENTS = 8,
    SEAT_BITS = 7,
};

/* What a dispatch would run with. */
struct bound_state {
    struct kernel *kernel;
    struct push_range push;
    uint64_t original; /* the pipeline or shader object that the program bound */
    struct twin twin;
    bool is_twin_bound;
    bool conditional;
    bool has_long_push;             /* some push reached past `push_constants` */
    uint32_t pushed_sets;           /* the bit of the set whose descriptors are pushed; see also heaps.h */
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

/* How the buffer's dispatches can be counted. */
struct counting {
    bool runs_once;
    bool is_barred;
    bool inherits_condition;    /* it may be executed under conditional rendering */
    struct shape_keys previous; /* of the latest dispatch */
    uint32_t partings_left;     /* in the program's open group */
};

/* What will name the open render pass, or the next. */
struct drawing {
    struct kernel *bound;        /* the shader that a draw would run with */
    struct pass_shaders shaders; /* those bound since the last pass */
    bool is_work;                /* the open pass is the recording's newest work */
    size_t first_label;          /* of the recording's marks, the first within the pass */
};

struct recorder {
    struct device *device;
    struct meter meter;
    bool in_pass; /* a render pass or video coding scope, where we add nothing */
    enum suspension suspension;
    struct scopes after_pass; /* the dependency that ends the pass */
    struct descriptor_set *pushed;
    ARRAY(struct covered_word) covered_words; /* oldest first */
    uint32_t push_data_bytes;                 /* how far the program's push data reaches */
    bool is_push_data_whole;                  /* we have pushed all of it since it was last voided */
    struct groups groups;
    struct bound_state bound;
    struct counting counting;
    struct bind_heap_info heaps[HEAP_KIND_COUNT]; /* as last bound, or zeros */
    struct drawing drawing;
};

/* Few buffers are open at once, so most get the seat that their handle hashes to, and a hook finds their recorder with
 * one load. A buffer whose seat is taken has a recorder on the heap. */
extern struct seat {
    _Alignas(128) _Atomic(VkCommandBuffer) owner;
    struct handlers handlers;
    struct recorder recorder;
} recorder_seats[1 << SEAT_BITS];

static inline struct seat *recorder_seat(VkCommandBuffer handle) {
    struct seat *seat = &recorder_seats[handle_hash(DISPATCHABLE(handle)) >> (64 - SEAT_BITS)];
    __asm__("" : "+r"(seat)); /* or gcc works the address out again for each member, which doubles a hook's code */
    return seat;
}

/* Gives an empty, untimed recorder to a buffer that has none. NULL when memory runs out. */
struct recorder *recorder_open(struct command_buffer *commands);

/* In handover.c. For when it is settled how the buffer is measured. */
void recorder_choose_handlers(struct recorder *recorder);

/* Hands what the buffer's recorder has recorded to the buffer, and frees the recorder. It does nothing if there is
 * none. */
void recorder_close(struct command_buffer *commands);

/* A driver may put up with a command for a buffer that is not being recorded, so such a buffer gets a recorder too. */
__attribute__((noinline, cold)) struct recorder *recorder_search(VkCommandBuffer handle);

/* Makes no call, so a hook that hands over to another function when this gives NULL has no registers to save. */
static inline struct recorder *recorder_peek(VkCommandBuffer handle) {
    struct seat *seat = recorder_seat(handle);
    return RELAXED(seat->owner) == handle ? &seat->recorder : NULL;
}

/* For a buffer that is known to have its seat. */
static inline struct recorder *recorder_seated(VkCommandBuffer handle) {
    return &recorder_seat(handle)->recorder;
}

static inline struct recorder *recorder_find(VkCommandBuffer handle) {
    struct recorder *recorder = recorder_peek(handle);
    return __builtin_expect(recorder != NULL, true) ? recorder : recorder_search(handle);
}

/* Notes that the buffer's work sets an event or a query, so that a wait for it can be tied to the submission. */
void recorder_add_result(struct recorder *recorder, struct handle_map *map, uint64_t handle);

#endif
