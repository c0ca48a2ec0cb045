#include "measure/slots.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define NOT_COPIED UINT64_MAX
#define RETRY_NS (100 * NS_PER_MS)

enum {
    QUERY_SLAB_BLOCKS = 32, /* 4096 queries: the most that Metal-backed drivers allow in a pool */
    MEMORY_SLAB_BLOCKS = 128,
    MAX_BLOCKS = 1 << 15, /* of each kind */
};

/* One query pool or one buffer, cut into blocks. */
struct slab {
    struct slab *next;
    VkQueryPool pool;
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
    struct block blocks[];
};

static uint32_t page_slots(void) {
    return (uint32_t)getpagesize() / sizeof(uint64_t);
}

static bool slab_make_pool(struct device *device, struct slab *slab, uint32_t slots) {
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = slots};
    VkQueryPool pool;
    if (device->vk.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS)
        return false;
    slab->pool = pool;
    if (device->features & FEATURE_HOST_QUERY_RESET)
        device->vk.ResetQueryPool(device->handle, pool, 0, slots);
    return true;
}

/* No ownership transfer is needed between queue families, since each use overwrites what it reads. */
static bool slab_make_buffer(struct device *device, struct slab *slab, uint32_t slots) {
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = slots * sizeof(uint64_t),
                                     .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    const VkMemoryPropertyFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkBuffer buffer;
    if (device->vk.CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    slab->buffer = buffer;
    VkMemoryRequirements requirements;
    device->vk.GetBufferMemoryRequirements(device->handle, buffer, &requirements);
    slab->memory = device_allocate(device, &requirements, visible, visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return slab->memory && device->vk.BindBufferMemory(device->handle, buffer, slab->memory, 0) == VK_SUCCESS &&
           device->vk.MapMemory(device->handle, slab->memory, 0, VK_WHOLE_SIZE, 0, &slab->mapped) == VK_SUCCESS;
}

static void slab_destroy(struct device *device, struct slab *slab) {
    device->vk.DestroyQueryPool(device->handle, slab->pool, NULL);
    device->vk.DestroyBuffer(device->handle, slab->buffer, NULL);
    device->vk.FreeMemory(device->handle, slab->memory, NULL);
    free(slab);
}

static void grow(struct device *device, struct slot_store *store) {
    const bool is_memory = store != &device->stores->queries;
    const uint32_t blocks = is_memory ? MEMORY_SLAB_BLOCKS : QUERY_SLAB_BLOCKS;
    const uint32_t block_slots = is_memory ? page_slots() : BLOCK_SLOTS, slots = blocks * block_slots;
    if (store->slab_count >= MAX_BLOCKS / blocks || clock_now_ns() < store->retry_ns)
        return;
    struct slab *slab = aligned_alloc(_Alignof(struct slab), sizeof *slab + blocks * sizeof *slab->blocks);
    if (!slab)
        return;
    memset(slab, 0, sizeof *slab);
    if (!(is_memory ? slab_make_buffer : slab_make_pool)(device, slab, slots)) {
        slab_destroy(device, slab);
        store->retry_ns = clock_now_ns() + RETRY_NS;
        return;
    }
    for (uint32_t i = blocks; i-- > 0;) {
        slab->blocks[i] = (struct block){store->free, slab->pool, slab->buffer, slab->mapped, i * block_slots, 0};
        store->free = &slab->blocks[i];
    }
    slab->next = store->slabs;
    store->slabs = slab;
    store->slab_count++;
}

bool slots_take(struct device *device, struct slot_store *store, struct block **owned) {
    pthread_mutex_lock(&store->lock);
    if (!store->free)
        grow(device, store);
    struct block *block = store->free;
    if (block)
        store->free = block->next;
    pthread_mutex_unlock(&store->lock);
    if (!block)
        return false;
    block->used = 0;
    block->next = *owned;
    *owned = block;
    return true;
}

void slots_reset(struct device *device, const struct block *owned) {
    for (const struct block *block = owned; block; block = block->next)
        if (block->used)
            device->vk.ResetQueryPool(device->handle, block->pool, block->first, block->used);
}

void slots_give_back(struct device *device, struct slot_store *store, struct block **owned) {
    struct block *last = *owned;
    if (!last || device->stores->abandoned)
        return;
    if (last->pool && (device->features & FEATURE_HOST_QUERY_RESET))
        slots_reset(device, *owned);
    while (last->next)
        last = last->next;
    pthread_mutex_lock(&store->lock);
    last->next = store->free;
    store->free = *owned;
    pthread_mutex_unlock(&store->lock);
    *owned = NULL;
}

static void store_destroy(struct device *device, struct slot_store *store) {
    for (struct slab *slab = store->slabs, *next; slab; slab = next) {
        next = slab->next;
        slab_destroy(device, slab);
    }
}

void slots_destroy(struct device *device) {
    store_destroy(device, &device->stores->queries);
    store_destroy(device, &device->stores->readback);
}

static bool reserve_memory(struct device *device, uint32_t count, struct block **owned, span_array *to) {
    if ((!*owned || (*owned)->used + count > page_slots()) && !slots_take(device, &device->stores->readback, owned))
        return false;
    struct block *block = *owned;
    const struct span span = {block, block->first + block->used, count};
    block->used += count;
    memset(block->mapped + span.first, 0xff, count * sizeof(uint64_t)); /* NOT_COPIED */
    return ARRAY_PUSH(to, span);
}

void slots_seal(struct block *owned) {
    if (owned)
        owned->used = page_slots();
}

static void transfer_barrier(struct device *device, VkCommandBuffer commands, VkPipelineStageFlags to,
                             VkAccessFlags access) {
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT, access};
    device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, to, 0, 1, &barrier, 0, NULL, 0, NULL);
}

bool slots_copy(struct device *device, VkCommandBuffer commands, const struct span *from, size_t count,
                struct block **owned, span_array *to) {
    const size_t before = to->count;
    for (size_t i = 0; i < count; i++) {
        if (!reserve_memory(device, from[i].count, owned, to)) {
            to->count = before;
            return false;
        }
    }
    /* An earlier execution may still be copying to or from the same memory. */
    transfer_barrier(device, commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                     VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    for (size_t i = 0; i < count; i++) {
        const struct span *source = &from[i], *target = &to->items[before + i];
        const VkBufferCopy region = {source->first * sizeof(uint64_t), target->first * sizeof(uint64_t),
                                     source->count * sizeof(uint64_t)};
        if (source->block->pool)
            device->vk.CmdCopyQueryPoolResults(commands, source->block->pool, source->first, source->count,
                                               target->block->buffer, region.dstOffset, sizeof(uint64_t),
                                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        else
            device->vk.CmdCopyBuffer(commands, source->block->buffer, target->block->buffer, 1, &region);
    }
    transfer_barrier(device, commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    return true;
}

static VkResult read_span(struct device *device, struct span span, uint64_t *ticks) {
    const size_t bytes = span.count * sizeof *ticks;
    if (span.block->pool)
        return device->vk.GetQueryPoolResults(device->handle, span.block->pool, span.first, span.count, bytes, ticks,
                                              sizeof *ticks, VK_QUERY_RESULT_64_BIT);
    memcpy(ticks, span.block->mapped + span.first, bytes);
    for (uint32_t i = 0; i < span.count; i++)
        if (ticks[i] == NOT_COPIED)
            return VK_NOT_READY;
    return VK_SUCCESS;
}

VkResult slots_read(struct device *device, const struct span *spans, size_t count, uint64_t *ticks) {
    /* The last stamp alone says, cheaply, that a long execution is not over. */
    const struct span *last = &spans[count - 1];
    VkResult result = VK_SUCCESS;
    if (count > 1)
        result = read_span(device, (struct span){last->block, last->first + last->count - 1, 1}, ticks);
    for (size_t i = 0; i < count && result == VK_SUCCESS; ticks += spans[i++].count)
        result = read_span(device, spans[i], ticks);
    return device_watch(device, result);
}
