#include "record/heaps.h"

#include <string.h>

#include "base/numbers.h"
#include "core/chain.h"
#include "record/groups.h"

static void start_using(struct recorder *recorder) {
    if (recorder->bound.pushed_sets == HEAPS_IN_USE)
        return;
    recorder->bound.pushed_sets = HEAPS_IN_USE;
    descriptor_set_destroy(recorder->pushed);
    recorder->pushed = NULL;
    recorder->covered_words.count = 0;
    recorder->is_push_data_whole = false;
}

uint8_t heaps_inherit(struct recorder *recorder, const VkCommandBufferInheritanceInfo *info) {
    const struct inherited_heaps_info *inherited = info ? chain_find(info->pNext, STRUCTURE_INHERITED_HEAPS) : NULL;
    uint8_t kinds = 0;
    for (enum heap_kind kind = 0; inherited && kind < HEAP_KIND_COUNT; kind++)
        kinds |= (uint8_t)(inherited->heaps[kind] ? 1 << kind : 0);
    if (kinds)
        start_using(recorder);
    return kinds;
}

static void pass_bind_on(const struct recorder *recorder, enum heap_kind kind, const struct bind_heap_info *info) {
    const struct newer_table *newer = &recorder->device->newer;
    (kind == HEAP_OF_SAMPLERS ? newer->CmdBindSamplerHeapEXT : newer->CmdBindResourceHeapEXT)(recorder->meter.handle,
                                                                                              info);
}

/* A change of heap may hold the queue up. */
static void bind_heap(VkCommandBuffer handle, enum heap_kind kind, const struct bind_heap_info *info) {
    struct recorder *recorder = recorder_find(handle);
    groups_interrupt(recorder);
    start_using(recorder);
    recorder->heaps[kind] = *info;
    recorder->heaps[kind].base.pNext = NULL;
    pass_bind_on(recorder, kind, info);
}

void hook_CmdBindSamplerHeapEXT(VkCommandBuffer handle, const struct bind_heap_info *info) {
    bind_heap(handle, HEAP_OF_SAMPLERS, info);
}

void hook_CmdBindResourceHeapEXT(VkCommandBuffer handle, const struct bind_heap_info *info) {
    bind_heap(handle, HEAP_OF_RESOURCES, info);
}

void heaps_bind_again(const struct recorder *recorder, uint8_t kinds) {
    for (enum heap_kind kind = 0; kind < HEAP_KIND_COUNT; kind++)
        if ((kinds >> kind & 1) && recorder->heaps[kind].bytes)
            pass_bind_on(recorder, kind, &recorder->heaps[kind]);
}

static void push_data(const struct recorder *recorder, uint32_t offset, const void *values, size_t bytes) {
    const struct push_data_info info = {{STRUCTURE_PUSH_DATA, NULL}, offset, values, bytes};
    recorder->device->newer.CmdPushDataEXT(recorder->meter.handle, &info);
}

/* A twin's block of push constants reaches up to the address, and validation wants all of a block to have been pushed.
 */
void heaps_push_address(struct recorder *recorder, const struct twin *twin, VkDeviceAddress slot) {
    if (!recorder->is_push_data_whole)
        push_data(recorder, 0, recorder->bound.push_constants, HEAP_PUSH_BYTES);
    recorder->is_push_data_whole = true;
    push_data(recorder, twin->address_offset, &slot, sizeof slot);
}

void heaps_uncover(const struct recorder *recorder, const struct twin *twin) {
    if (recorder->push_data_bytes > twin->address_offset)
        push_data(recorder, twin->address_offset, recorder->bound.push_constants + twin->address_offset,
                  sizeof(VkDeviceAddress));
}

void hook_CmdPushDataEXT(VkCommandBuffer handle, const struct push_data_info *info) {
    struct recorder *recorder = recorder_find(handle);
    struct bound_state *bound = &recorder->bound;
    const int64_t end_bytes = info->offset + (int64_t)info->bytes, kept_end = min_of(end_bytes, CAPTURE_MAX_PUSH_BYTES);
    start_using(recorder);
    if (kept_end > info->offset)
        memcpy(bound->push_constants + info->offset, info->values, (size_t)(kept_end - info->offset));
    bound->has_long_push |= end_bytes > kept_end;
    recorder->push_data_bytes = (uint32_t)max_of(recorder->push_data_bytes, kept_end);
    recorder->device->newer.CmdPushDataEXT(handle, info);
}
