#include "measure/readback.h"

#include "base/fence.h"

#ifdef __x86_64__
#include <smmintrin.h>
#endif

#define NOT_COPIED UINT64_MAX

static bool reserve_memory(struct device *device, const struct span *source, struct block **owned, span_array *to) {
    const enum block_kind kind = source->block->capacity >= CLOCK_BLOCK_SLOTS ? BLOCK_LONG_COPIES : BLOCK_COPIES;
    if ((!*owned || (*owned)->used + source->count > (*owned)->capacity) && !slots_take(device, kind, owned))
        return false;
    struct block *block = *owned;
    const struct span span = {block, block->first + block->used, source->count};
    block->used += span.count;
    memset(block->mapped + span.first, 0xff, span.count * sizeof(uint64_t)); /* NOT_COPIED */
    return ARRAY_PUSH(to, span);
}

static void write_barrier(struct device *device, VkCommandBuffer commands, VkPipelineStageFlags from,
                          VkPipelineStageFlags to) {
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    device->vk.CmdPipelineBarrier(commands, from, to, 0, 1, &barrier, 0, NULL, 0, NULL);
}

bool readback_copy(struct device *device, VkCommandBuffer commands, const span_array *from, struct block **owned,
                   span_array *to) {
    const size_t before = to->count;
    VkPipelineStageFlags kernels = 0; /* the stage that writes the slots, if it is not ours */
    ARRAY_EACH (source, from) {
        kernels |= source->block->kind == BLOCK_CLOCKS ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : 0;
        if (!reserve_memory(device, source, owned, to)) {
            to->count = before;
            return false;
        }
    }
    if (!from->count)
        return true;
    /* An earlier execution may still be copying to or from the same memory, and a later one will write the clocks. */
    write_barrier(device, commands, VK_PIPELINE_STAGE_TRANSFER_BIT | kernels, VK_PIPELINE_STAGE_TRANSFER_BIT);
    for (size_t i = 0; i < from->count; i++) {
        const struct span *source = &from->items[i], *target = &to->items[before + i];
        const VkBufferCopy region = {source->first * sizeof(uint64_t), target->first * sizeof(uint64_t),
                                     source->count * sizeof(uint64_t)};
        if (source->block->pool)
            device->vk.CmdCopyQueryPoolResults(commands, source->block->pool, source->first, source->count,
                                               target->block->buffer, region.dstOffset, sizeof(uint64_t),
                                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        else
            device->vk.CmdCopyBuffer(commands, source->block->buffer, target->block->buffer, 1, &region);
    }
    write_barrier(device, commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT | kernels);
    return true;
}

/* Clocks lie in the GPU's memory, which the host does not cache. Each plain load of it crosses the bus, while a
 * streaming load fetches a whole line. `count` is even, and `from` aligned to 16 bytes. */
#ifdef __x86_64__
__attribute__((target("sse4.1"))) static void read_uncached(uint64_t *to, uint64_t *from, uint32_t count) {
    _mm_mfence(); /* or a line that was fetched earlier could be used again */
    for (uint32_t i = 0; i < count; i += 2)
        _mm_storeu_si128((__m128i *)(to + i), _mm_stream_load_si128((__m128i *)(from + i)));
}
#else
static void read_uncached(uint64_t *to, uint64_t *from, uint32_t count) {
    fence_keep_order(); /* or they could be loaded before the stamp that says that they are there */
    memcpy(to, from, count * sizeof *to);
}
#endif

static VkResult read_span(struct device *device, struct span span, uint64_t *values) {
    const size_t bytes = span.count * sizeof *values;
    if (span.block->pool)
        return device->vk.GetQueryPoolResults(device->handle, span.block->pool, span.first, span.count, bytes, values,
                                              sizeof *values, VK_QUERY_RESULT_64_BIT);
    if (span.block->kind == BLOCK_CLOCKS) {
        read_uncached(values, span.block->mapped + span.first, span.count);
        return VK_SUCCESS;
    }
    memcpy(values, span.block->mapped + span.first, bytes);
    for (uint32_t i = 0; i < span.count; i++)
        if (values[i] == NOT_COPIED)
            return VK_NOT_READY;
    return VK_SUCCESS;
}

VkResult readback_read(struct device *device, const struct span *spans, size_t count, uint64_t *values) {
    VkResult result = VK_SUCCESS;
    if (count > 1 && spans[count - 1].block->kind != BLOCK_CLOCKS) {
        /* The last slot alone says, cheaply, that a long execution is not over. */
        const struct span *last = &spans[count - 1];
        result = read_span(device, (struct span){last->block, last->first + last->count - 1, 1}, values);
    }
    for (size_t i = 0; i < count && result == VK_SUCCESS; values += spans[i++].count)
        result = read_span(device, spans[i], values);
    return device_watch(device, result);
}
