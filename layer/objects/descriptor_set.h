/* How many bytes each descriptor of a set points at. Vulkan's rules for a set also keep threads apart here. */
#ifndef VKLAP_LAYER_OBJECTS_DESCRIPTOR_SET_H
#define VKLAP_LAYER_OBJECTS_DESCRIPTOR_SET_H

#include "objects/layout.h"

/* Stands for an unknown size, so that sums need no special case: a sum this large has an unknown term. */
#define DESCRIPTOR_UNKNOWN_BYTES (UINT64_C(1) << 50)

struct descriptor_set {
    VkDescriptorSet handle;
    struct descriptor_set *prev, *next; /* in its pool */
    struct set_layout *layout;
    uint64_t bytes[]; /* the sum of each binding, then the size of each tracked descriptor */
};

struct descriptor_set *descriptor_set_create(struct set_layout *layout);
void descriptor_set_destroy(void *set);
void descriptor_sets_forget(struct device *device);

/* At least DESCRIPTOR_UNKNOWN_BYTES when unknown. */
static inline uint64_t descriptor_set_binding_bytes(const struct descriptor_set *set, uint32_t number) {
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
