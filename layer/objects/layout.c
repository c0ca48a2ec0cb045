#include "objects/layout.h"

#include <string.h>

#include "base/array.h"
#include "core/chain.h"
#include "core/run.h"

enum {
    MAX_TRACKED_ARRAY = 4096
};

static int by_number(const void *left, const void *right) {
    const struct layout_binding *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

uint32_t set_layout_search(const struct set_layout *layout, uint32_t number) {
    const struct layout_binding *found = bsearch(&(struct layout_binding){.number = number}, layout->bindings,
                                                 layout->binding_count, sizeof *found, by_number);
    return found ? (uint32_t)(found - layout->bindings) : layout->binding_count;
}

bool set_layout_equal(const struct set_layout *a, const struct set_layout *b) {
    return a == b || (a->binding_count == b->binding_count &&
                      memcmp(a->bindings, b->bindings, a->binding_count * sizeof *a->bindings) == 0);
}

void set_layout_release(void *object) {
    struct set_layout *layout = object;
    if (!layout || --layout->references)
        return;
    if (layout->copy)
        layout->device->vk.DestroyDescriptorSetLayout(layout->device->handle, layout->copy, NULL);
    free(layout);
}

static struct set_layout *set_layout_create(const VkDescriptorSetLayoutCreateInfo *info) {
    const VkDescriptorBindingFlags changes_late =
        VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT;
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    struct set_layout *layout = calloc(1, sizeof *layout + info->bindingCount * sizeof *layout->bindings);
    if (!layout)
        return NULL;
    layout->references = 1;
    layout->is_pushed = info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    layout->binding_count = info->bindingCount;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        const uint32_t count =
            given->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 0 : given->descriptorCount;
        const bool tracked =
            count <= MAX_TRACKED_ARRAY && !(flags && flags->bindingCount && (flags->pBindingFlags[i] & changes_late));
        layout->bindings[i] =
            (struct layout_binding){given->binding, count, tracked ? BINDING_SINGLE : BINDING_UNTRACKED};
    }
    qsort(layout->bindings, layout->binding_count, sizeof *layout->bindings, by_number);
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        struct layout_binding *binding = &layout->bindings[i];
        if (binding->array == BINDING_UNTRACKED)
            continue;
        if (binding->count > 1)
            binding->array = layout->array_count++;
        else if (binding->count == 1 && binding->number == layout->flat_count)
            layout->flat_count++;
    }
    return layout;
}

VkResult hook_CreateDescriptorSetLayout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkDescriptorSetLayout *created) {
    struct device *device = device_find(handle);
    const VkResult result = device->vk.CreateDescriptorSetLayout(handle, info, allocator, created);
    struct set_layout *layout = result == VK_SUCCESS ? set_layout_create(info) : NULL;
    if (!layout)
        return result;
    layout->device = device;
    if (run_counts() && device->vk.CreateDescriptorSetLayout(handle, info, NULL, &layout->copy) != VK_SUCCESS)
        layout->copy = VK_NULL_HANDLE;
    if (!handle_map_put(&device->objects->set_layouts, HANDLE(*created), layout))
        set_layout_release(layout);
    return result;
}

DESTROY_HOOK(DestroyDescriptorSetLayout, VkDescriptorSetLayout, objects->set_layouts, set_layout_release)

bool held_sets_take(struct device *device, const VkDescriptorSetLayout *handles, uint32_t count,
                    struct held_sets *held) {
    held->layouts = calloc(count + 1, sizeof(struct set_layout *));
    held->copies = calloc(count + 1, sizeof(VkDescriptorSetLayout));
    for (; held->layouts && held->copies && held->count < count; held->count++) {
        struct set_layout *set = handle_map_get(&device->objects->set_layouts, HANDLE(handles[held->count]));
        if (handles[held->count] && !(set && set->copy))
            return false;
        if (set) {
            set->references++;
            held->layouts[held->count] = set;
            held->copies[held->count] = set->copy;
        }
    }
    return held->count == count;
}

void held_sets_release(struct held_sets *held) {
    for (uint32_t i = 0; i < held->count; i++)
        set_layout_release(held->layouts[i]);
    free(held->layouts);
    free(held->copies);
}

static void copy_pipeline_layout(struct pipeline_layout *layout, VkPipelineLayoutCreateInfo info) {
    struct device *device = layout->device;
    if (!held_sets_take(device, info.pSetLayouts, info.setLayoutCount, &layout->sets))
        return;
    info.pSetLayouts = layout->sets.copies;
    if (device->vk.CreatePipelineLayout(device->handle, &info, NULL, &layout->copy) != VK_SUCCESS)
        layout->copy = VK_NULL_HANDLE;
}

void pipeline_layout_release(void *object) {
    struct pipeline_layout *layout = object;
    if (!layout || --layout->references)
        return;
    if (layout->copy)
        layout->device->vk.DestroyPipelineLayout(layout->device->handle, layout->copy, NULL);
    held_sets_release(&layout->sets);
    set_layout_release(layout->pushed_set);
    free(layout);
}

VkResult hook_CreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkPipelineLayout *created) {
    struct device *device = device_find(handle);
    VkPipelineLayoutCreateInfo changed = *info;
    struct widened_ranges widened;
    if (push_ranges_widen(device, info->pPushConstantRanges, info->pushConstantRangeCount, &widened)) {
        changed.pushConstantRangeCount = widened.count;
        changed.pPushConstantRanges = widened.ranges;
    }
    const VkResult result = device->vk.CreatePipelineLayout(handle, &changed, allocator, created);
    const uint32_t range_count = device->features & (FEATURE_INSIDE | FEATURE_COUNT) ? info->pushConstantRangeCount : 0;
    struct pipeline_layout *layout =
        result == VK_SUCCESS ? calloc(1, sizeof *layout + range_count * sizeof *layout->ranges) : NULL;
    if (!layout)
        return result;
    layout->references = 1;
    layout->device = device;
    if (run_counts())
        copy_pipeline_layout(layout, changed);
    for (; layout->range_count < range_count; layout->range_count++)
        layout->ranges[layout->range_count] = info->pPushConstantRanges[layout->range_count];
    layout->push = push_range_of(info->pPushConstantRanges, info->pushConstantRangeCount);
    for (uint32_t i = 0; i < info->setLayoutCount && !layout->pushed_set; i++) {
        struct set_layout *set = handle_map_get(&device->objects->set_layouts, HANDLE(info->pSetLayouts[i]));
        if (set && set->is_pushed) {
            set->references++;
            layout->pushed_set = set;
        }
    }
    if (!handle_map_put(&device->objects->pipeline_layouts, HANDLE(*created), layout))
        pipeline_layout_release(layout);
    return result;
}

DESTROY_HOOK(DestroyPipelineLayout, VkPipelineLayout, objects->pipeline_layouts, pipeline_layout_release)

void layouts_forget(struct device *device) {
    handle_map_destroy(&device->objects->pipeline_layouts, pipeline_layout_release);
    handle_map_destroy(&device->objects->set_layouts, set_layout_release);
}
