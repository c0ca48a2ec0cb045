/* Descriptor set layouts and pipeline layouts. */
#ifndef VKLAP_LAYER_OBJECTS_LAYOUT_H
#define VKLAP_LAYER_OBJECTS_LAYOUT_H

#include "objects/objects.h"
#include "objects/push_ranges.h"

struct layout_binding {
    uint32_t number;
    uint32_t count; /* of descriptors */
    uint32_t array; /* which of the layout's tracked arrays it is, or BINDING_SINGLE or BINDING_UNTRACKED */
};

/* For a binding that can change after it is bound, or is a huge array. */
#define BINDING_UNTRACKED UINT32_MAX
/* For a tracked binding of at most one descriptor, whose sum is all that a set need keep. */
#define BINDING_SINGLE (UINT32_MAX - 1)

/* Immutable. Sets and pipeline layouts hold references, since they may outlive the program's handle. */
struct set_layout {
    atomic_uint references;
    bool is_pushed;
    struct device *device;
    VkDescriptorSetLayout copy; /* see pipeline_layout */
    uint32_t flat_count;        /* its first bindings are 0, 1, 2... of one tracked descriptor each: how many */
    uint32_t array_count;       /* of tracked arrays */
    uint32_t binding_count;
    struct layout_binding bindings[]; /* by rising number */
};

/* Our copies of a list of set layouts, which last until they are released. */
struct held_sets {
    uint32_t count;
    struct set_layout **layouts;
    VkDescriptorSetLayout *copies;
};

/* Fills in a zeroed `held`. Release it after a failure too. */
bool held_sets_take(struct device *device, const VkDescriptorSetLayout *handles, uint32_t count,
                    struct held_sets *held);
void held_sets_release(struct held_sets *held);

/* Immutable, and counted like a set layout. */
struct pipeline_layout {
    atomic_uint references;
    struct device *device;
    VkPipelineLayout
        copy; /* ours, for twins that are made after the program has destroyed its own; under run_counts() */
    struct held_sets sets; /* those of the copy */
    struct push_range push;
    struct set_layout *pushed_set;
    uint32_t range_count; /* the ranges as the program gave them; kept only where twins may be made */
    VkPushConstantRange ranges[];
};

uint32_t set_layout_search(const struct set_layout *layout, uint32_t number);

/* The index of a binding, or `binding_count` if there is none of that number. */
static inline uint32_t set_layout_find(const struct set_layout *layout, uint32_t number) {
    return number < layout->binding_count && layout->bindings[number].number == number
               ? number
               : set_layout_search(layout, number);
}

bool set_layout_equal(const struct set_layout *a, const struct set_layout *b);
void set_layout_release(void *object);
void pipeline_layout_release(void *object);
void layouts_forget(struct device *device);

#endif
