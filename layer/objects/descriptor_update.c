/* Writes, copies and templates, all folded into one walk over a set's descriptors. */
#include <stdlib.h>
#include <string.h>

#include "core/activity.h"
#include "objects/descriptor_set.h"
#include "objects/resource.h"

/* Marks the sum of an array for good, when memory ran out for one of its elements. No true sum comes near it. */
#define SUM_LOST (UINT64_C(1) << 63)

enum {
    MANY_WRITES = 32 /* a call with so many is always timed */
};

/* A place in a set. An update that runs past the end of a binding goes on in the next. */
struct cursor {
    struct descriptor_set *set;
    uint32_t index, element;
};

static struct cursor cursor_at(struct descriptor_set *set, uint32_t binding, uint32_t element) {
    return (struct cursor){set, set_layout_find(set->layout, binding), element};
}

/* Steps over one descriptor, and says which element of the cursor's binding it was. False if it is not tracked. */
static inline bool cursor_next(struct cursor *cursor, uint32_t *element) {
    const struct set_layout *layout = cursor->set->layout;
    while (cursor->index < layout->binding_count && cursor->element >= layout->bindings[cursor->index].count)
        cursor->element -= layout->bindings[cursor->index++].count;
    *element = cursor->element++;
    return cursor->index < layout->binding_count && layout->bindings[cursor->index].array != BINDING_UNTRACKED;
}

/* NULL where the cursor's binding is no array. */
static inline descriptor_sizes *cursor_array(const struct cursor *cursor) {
    const uint32_t array = cursor->set->layout->bindings[cursor->index].array;
    return array == BINDING_SINGLE ? NULL : &descriptor_set_arrays(cursor->set)[array];
}

static uint64_t cursor_load(struct cursor *cursor) {
    uint32_t element;
    if (!cursor->set || !cursor_next(cursor, &element) || (cursor->set->bytes[cursor->index] & SUM_LOST))
        return DESCRIPTOR_UNKNOWN_BYTES;
    const descriptor_sizes *sizes = cursor_array(cursor);
    if (!sizes)
        return cursor->set->bytes[cursor->index];
    return element < sizes->count ? sizes->items[element] : 0;
}

static inline void cursor_store(struct cursor *cursor, uint64_t bytes) {
    uint32_t element;
    if (!cursor_next(cursor, &element))
        return;
    uint64_t *sum = &cursor->set->bytes[cursor->index];
    descriptor_sizes *sizes = cursor_array(cursor);
    bytes = bytes < DESCRIPTOR_UNKNOWN_BYTES ? bytes : DESCRIPTOR_UNKNOWN_BYTES;
    if (!sizes) {
        *sum = bytes;
    } else if (ARRAY_REACH(sizes, element)) {
        *sum += bytes - sizes->items[element];
        sizes->items[element] = bytes;
    } else {
        *sum |= SUM_LOST;
    }
}

enum descriptor_class {
    CLASS_NO_MEMORY,
    CLASS_BUFFER,
    CLASS_TEXEL_BUFFER,
    CLASS_IMAGE,
    CLASS_OTHER
};

static enum descriptor_class class_of(VkDescriptorType type) {
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
        return CLASS_NO_MEMORY;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        return CLASS_BUFFER;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return CLASS_TEXEL_BUFFER;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        return CLASS_IMAGE;
    default:
        return CLASS_OTHER;
    }
}

/* `info` is the descriptor's Vulkan description, which a template need not have aligned. */
static inline uint64_t descriptor_bytes(struct device *device, enum descriptor_class class, const char *info) {
    VkDescriptorBufferInfo buffer;
    uint64_t view;
    switch (class) {
    case CLASS_BUFFER:
        memcpy(&buffer, info, sizeof buffer);
        return resource_range_bytes(device, buffer.buffer, buffer.offset, buffer.range);
    case CLASS_TEXEL_BUFFER:
        memcpy(&view, info, sizeof view);
        return resource_view_bytes(&device->objects->buffer_views, view);
    case CLASS_IMAGE:
        memcpy(&view, info + offsetof(VkDescriptorImageInfo, imageView), sizeof view);
        return resource_view_bytes(&device->objects->image_views, view);
    default:
        return CAPTURE_UNKNOWN_BYTES;
    }
}

static inline void store_all(struct device *device, struct cursor cursor, enum descriptor_class class, uint32_t count,
                             const char *infos, size_t stride) {
    for (uint32_t i = 0; class != CLASS_NO_MEMORY && i < count; i++)
        cursor_store(&cursor, descriptor_bytes(device, class, infos + i * stride));
}

__attribute__((noinline)) static void write_any(struct device *device, struct descriptor_set *set,
                                                const VkWriteDescriptorSet *write) {
    const struct cursor cursor = cursor_at(set, write->dstBinding, write->dstArrayElement);
    const enum descriptor_class class = class_of(write->descriptorType);
    const uint32_t count = write->descriptorCount;
    if (class == CLASS_BUFFER)
        store_all(device, cursor, class, count, (const char *)write->pBufferInfo, sizeof(VkDescriptorBufferInfo));
    else if (class == CLASS_TEXEL_BUFFER)
        store_all(device, cursor, class, count, (const char *)write->pTexelBufferView, sizeof(uint64_t));
    else if (class == CLASS_IMAGE)
        store_all(device, cursor, class, count, (const char *)write->pImageInfo, sizeof(VkDescriptorImageInfo));
    else
        store_all(device, cursor, class, count, "", 0);
}

/* What compute programs write for each dispatch needs no cursor and no lookup: storage buffers with their ranges spelt
 * out, to flat bindings. False for any other write, some of which it may have applied. */
static inline bool write_flat(struct descriptor_set *set, const VkWriteDescriptorSet *write) {
    const uint64_t first = (uint64_t)write->dstBinding + write->dstArrayElement, count = write->descriptorCount;
    if (write->descriptorType != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || first + count > set->flat_count)
        return false;
    const VkDescriptorBufferInfo *info = write->pBufferInfo;
    for (uint64_t *sum = set->bytes + first, *end = sum + count; sum != end; sum++, info++) {
        if (!info->buffer || info->range >= DESCRIPTOR_UNKNOWN_BYTES)
            return false;
        *sum = info->range;
    }
    return true;
}

inline void descriptor_set_write(struct device *device, struct descriptor_set *set, const VkWriteDescriptorSet *write) {
    if (!write_flat(set, write))
        write_any(device, set, write);
}

void descriptor_set_apply(struct device *device, struct descriptor_set *set, const struct update_template *update,
                          const void *data) {
    for (uint32_t i = 0; i < update->entry_count; i++) {
        const VkDescriptorUpdateTemplateEntry *entry = &update->entries[i];
        store_all(device, cursor_at(set, entry->dstBinding, entry->dstArrayElement), class_of(entry->descriptorType),
                  entry->descriptorCount, (const char *)data + entry->offset, entry->stride);
    }
}

static void copy_descriptors(struct device *device, const VkCopyDescriptorSet *copy) {
    struct descriptor_set *source = handle_map_get(&device->objects->descriptor_sets, HANDLE(copy->srcSet));
    struct descriptor_set *target = handle_map_get(&device->objects->descriptor_sets, HANDLE(copy->dstSet));
    if (!target)
        return;
    struct cursor from = source ? cursor_at(source, copy->srcBinding, copy->srcArrayElement) : (struct cursor){0};
    struct cursor to = cursor_at(target, copy->dstBinding, copy->dstArrayElement);
    if (to.index < target->layout->binding_count && !target->layout->bindings[to.index].count)
        return; /* bytes of an inline uniform block */
    for (uint32_t i = 0; i < copy->descriptorCount; i++)
        cursor_store(&to, cursor_load(&from));
}

/* Whether this update of a set is one of those that are timed. */
static inline bool takes_turn(struct descriptor_set *set) {
    const uint32_t turn = RELAXED(set->turn) + 1;
    atomic_store_explicit(&set->turn, turn, memory_order_relaxed);
    return turn % ACTIVITY_TIMED_EVERY == 0;
}

/* `weight` is ACTIVITY_TIMED_EVERY if the caller has chosen it to be timed, and else 0. */
__attribute__((noinline)) static void update_any(VkDevice handle, uint32_t write_count,
                                                 const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                                 const VkCopyDescriptorSet *copies, uint32_t weight) {
    struct device *device = device_find(handle);
    struct descriptor_set *set =
        write_count ? handle_map_get(&device->objects->descriptor_sets, HANDLE(writes->dstSet)) : NULL;
    if (write_count + copy_count >= MANY_WRITES)
        weight = 1;
    else if ((write_count != 1 || copy_count) && set && takes_turn(set))
        weight = ACTIVITY_TIMED_EVERY;
    const int64_t start_ns = weight ? clock_now_ns() : 0;
    for (uint32_t i = 0; i < write_count; i++) {
        if (i && writes[i].dstSet != writes[i - 1].dstSet)
            set = handle_map_get(&device->objects->descriptor_sets, HANDLE(writes[i].dstSet));
        if (set)
            descriptor_set_write(device, set, &writes[i]);
    }
    for (uint32_t i = 0; i < copy_count; i++)
        copy_descriptors(device, &copies[i]);
    device->vk.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
    if (weight)
        activity_note(CAPTURE_ACTIVITY_DESCRIPTORS, start_ns, weight);
}

/* One flat write is kept apart from the rest, so that its path has next to no registers to save. */
void hook_UpdateDescriptorSets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet *writes,
                               uint32_t copy_count, const VkCopyDescriptorSet *copies) {
    if (write_count != 1 || copy_count) {
        update_any(handle, write_count, writes, copy_count, copies, 0);
        return;
    }
    struct device *device = device_find(handle);
    struct descriptor_set *set = handle_map_get(&device->objects->descriptor_sets, HANDLE(writes->dstSet));
    if (set && takes_turn(set))
        update_any(handle, 1, writes, 0, NULL, ACTIVITY_TIMED_EVERY);
    else if (set && write_flat(set, writes))
        device->vk.UpdateDescriptorSets(handle, 1, writes, 0, NULL);
    else
        update_any(handle, 1, writes, 0, NULL, 0);
}

VkResult hook_CreateDescriptorUpdateTemplate(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo *info,
                                             const VkAllocationCallbacks *allocator,
                                             VkDescriptorUpdateTemplate *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateDescriptorUpdateTemplate(handle, info, allocator, created);
    const size_t entry_bytes = info->descriptorUpdateEntryCount * sizeof *info->pDescriptorUpdateEntries;
    struct update_template *kept = result == VK_SUCCESS ? malloc(sizeof *kept + entry_bytes) : NULL;
    if (!kept)
        return result;
    kept->bind_point = info->pipelineBindPoint;
    kept->entry_count = info->descriptorUpdateEntryCount;
    if (entry_bytes)
        memcpy(kept->entries, info->pDescriptorUpdateEntries, entry_bytes);
    if (!handle_map_put(&device->objects->templates, HANDLE(*created), kept))
        free(kept);
    return result;
}

DESTROY_HOOK(DestroyDescriptorUpdateTemplate, VkDescriptorUpdateTemplate, objects->templates, free)

void hook_UpdateDescriptorSetWithTemplate(VkDevice handle, VkDescriptorSet set_handle,
                                          VkDescriptorUpdateTemplate template_handle, const void *data) {
    struct device *device = device_find(handle);
    struct descriptor_set *set = handle_map_get(&device->objects->descriptor_sets, HANDLE(set_handle));
    const struct update_template *kept = handle_map_get(&device->objects->templates, HANDLE(template_handle));
    const int64_t start_ns = set && takes_turn(set) ? clock_now_ns() : 0;
    if (set && kept)
        descriptor_set_apply(device, set, kept, data);
    device->vk.UpdateDescriptorSetWithTemplate(handle, set_handle, template_handle, data);
    if (start_ns)
        activity_note(CAPTURE_ACTIVITY_DESCRIPTORS, start_ns, ACTIVITY_TIMED_EVERY);
}
