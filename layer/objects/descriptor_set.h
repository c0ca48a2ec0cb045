/* How many bytes each descriptor of a set points at. Vulkan's rules for a set also keep threads apart here. */
#ifndef VKLAP_LAYER_OBJECTS_DESCRIPTOR_SET_H
#define VKLAP_LAYER_OBJECTS_DESCRIPTOR_SET_H

#include "objects/layout.h"

/* Stands for an unknown size, so that sums need no special case: a sum this large has an unknown term. */
#define DESCRIPTOR_UNKNOWN_BYTES (UINT64_C(1) << 50)

/* The size of each element of an array of descriptors, as far as the last one that was written. */
typedef ARRAY(uint64_t) descriptor_sizes;

struct descriptor_set {
    struct set_layout *layout;
    uint32_t flat_count; /* the layout's, kept here so that the usual write and dispatch read only the set */
    atomic_uint place;   /* in its pool's list */
    atomic_uint turn;    /* counts its updates, from a start that differs from set to set */
    uint64_t bytes[];    /* the sum of each binding; then come the descriptor_sizes of each tracked array */
};

struct descriptor_set *descriptor_set_create(struct set_layout *layout);
void descriptor_set_destroy(void *set);
void descriptor_sets_forget(struct device *device);

static inline descriptor_sizes *descriptor_set_arrays(struct descriptor_set *set) {
    return (descriptor_sizes *)(set->bytes + set->layout->binding_count);
}

/* At least DESCRIPTOR_UNKNOWN_BYTES when unknown. */
static inline uint64_t descriptor_set_binding_bytes(const struct descriptor_set *set, uint32_t number) {
    if (__builtin_expect(number < set->flat_count, true))
        return set->bytes[number];
    const uint32_t index = set_layout_find(set->layout, number);
    return index < set->layout->binding_count ? set->bytes[index] : 0;
}

/* In descriptor_update.c. */
void descriptor_set_write(struct device *device, struct descriptor_set *set, const VkWriteDescriptorSet *write);

struct update_template {
    VkPipelineBindPoint bind_point; /* if it pushes */
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry entries[];
};

void descriptor_set_apply(struct device *device, struct descriptor_set *set, const struct update_template *update,
                          const void *data);

#endif
