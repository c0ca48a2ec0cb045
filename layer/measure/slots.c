#include "measure/slots.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define RETRY_NS (100 * NS_PER_MS)

static const struct {
    uint32_t block_slots, slab_slots, max_slabs; /* a block of memory is rounded up to a page */
} sizes[BLOCK_KIND_COUNT] = {
    [BLOCK_QUERIES] = {128, 4096, 1024}, /* a slab is the most that Metal-backed drivers allow in a pool */
    [BLOCK_FEW_QUERIES] = {4, 4096, 1024},
    [BLOCK_COPIES] = {128, 1 << 16, 1024},
    [BLOCK_LONG_COPIES] = {CLOCK_BLOCK_SLOTS, 1 << 16, 512},
    [BLOCK_CLOCKS] = {CLOCK_BLOCK_SLOTS, 1 << 17, 64},
};

/* One query pool or one buffer, cut into blocks. */
struct slab {
    struct slab *next;
    VkQueryPool pool;
    struct own_buffer buffer;
    struct block blocks[];
};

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

/* No ownership transfer is needed between queue families, since nothing that one wrote is wanted from another. Kernels
 * are quick to write to the GPU's own memory, and the host is quick to read copies from memory that it caches. */
static bool slab_make_buffer(struct device *device, struct slab *slab, enum block_kind kind) {
    const bool has_address = kind == BLOCK_CLOCKS;
    const struct buffer_request request = {
        sizes[kind].slab_slots * sizeof(uint64_t),
        has_address ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0, MEMORY_MAPPED,
        has_address ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
    if (!device_make_buffer(device, &request, &slab->buffer))
        return false;
    if (has_address)
        memset(slab->buffer.mapped, 0, request.bytes);
    return true;
}

static void slab_destroy(struct device *device, struct slab *slab) {
    device->vk.DestroyQueryPool(device->handle, slab->pool, NULL);
    device_destroy_buffer(device, &slab->buffer);
    free(slab);
}

static void grow(struct device *device, enum block_kind kind) {
    struct slot_store *store = &device->stores->kinds[kind];
    const bool is_pool = kind <= BLOCK_FEW_QUERIES;
    const uint32_t page_slots = is_pool ? 1 : (uint32_t)getpagesize() / sizeof(uint64_t);
    const uint32_t capacity = sizes[kind].block_slots > page_slots ? sizes[kind].block_slots : page_slots;
    const uint32_t slots = sizes[kind].slab_slots, blocks = slots / capacity;
    if (store->slab_count >= sizes[kind].max_slabs || clock_now_ns() < store->retry_ns)
        return;
    struct slab *slab = aligned_alloc(_Alignof(struct slab), sizeof *slab + blocks * sizeof *slab->blocks);
    if (!slab)
        return;
    memset(slab, 0, sizeof *slab);
    if (!(is_pool ? slab_make_pool(device, slab, slots) : slab_make_buffer(device, slab, kind))) {
        slab_destroy(device, slab);
        store->retry_ns = clock_now_ns() + RETRY_NS;
        return;
    }
    for (uint32_t i = blocks; i-- > 0;) {
        slab->blocks[i] = (struct block){
            store->free, slab->pool, slab->buffer.handle, slab->buffer.mapped, slab->buffer.address, i * capacity, 0,
            capacity,    kind};
        store->free = &slab->blocks[i];
    }
    slab->next = store->slabs;
    store->slabs = slab;
    store->slab_count++;
}

bool slots_take(struct device *device, enum block_kind kind, struct block **owned) {
    struct slot_store *store = &device->stores->kinds[kind];
    pthread_mutex_lock(&store->lock);
    if (!store->free)
        grow(device, kind);
    struct block *block = store->free;
    if (block) {
        store->free = block->next;
        __builtin_prefetch(store->free, 1); /* the collector's core wrote it last */
        atomic_store_explicit(&store->taken, RELAXED(store->taken) + 1, memory_order_relaxed);
    }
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

void slots_give_back(struct device *device, struct block **owned) {
    if (!*owned || device->stores->abandoned)
        return;
    if ((*owned)->pool && (device->features & FEATURE_HOST_QUERY_RESET))
        slots_reset(device, *owned);
    while (*owned) {
        struct block *block = *owned;
        struct slot_store *store = &device->stores->kinds[block->kind];
        *owned = block->next;
        if (block->kind == BLOCK_CLOCKS)
            memset(block->mapped + block->first, 0, block->used * sizeof *block->mapped);
        pthread_mutex_lock(&store->lock);
        block->next = store->free;
        store->free = block;
        atomic_store_explicit(&store->taken, RELAXED(store->taken) - 1, memory_order_relaxed);
        pthread_mutex_unlock(&store->lock);
    }
}

void slots_destroy(struct device *device) {
    for (int kind = 0; kind < BLOCK_KIND_COUNT; kind++) {
        for (struct slab *slab = device->stores->kinds[kind].slabs, *next; slab; slab = next) {
            next = slab->next;
            slab_destroy(device, slab);
        }
        memset(&device->stores->kinds[kind], 0, sizeof(struct slot_store));
    }
}
