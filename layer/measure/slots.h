/* Where measurements live: blocks of timestamp queries, blocks of memory that kernels write their clocks to, and blocks
 * of host memory that either can be copied to. A slot holds 8 bytes.
 *
 * A layer below ours may give us a shadow of mapped memory. The host's first touch of a page, even a read, then freezes
 * a copy, which the next submission writes back over the real page. So a block of memory is made of whole pages, and
 * the host touches it only while no pending work writes to it. */
#ifndef VKLAP_LAYER_MEASURE_SLOTS_H
#define VKLAP_LAYER_MEASURE_SLOTS_H

#include <pthread.h>

#include "base/array.h"
#include "core/device.h"

enum block_kind {
    BLOCK_QUERIES,
    BLOCK_FEW_QUERIES, /* for a buffer's first stamps, in a program that keeps very many buffers */
    BLOCK_COPIES,
    BLOCK_LONG_COPIES,
    BLOCK_CLOCKS,
    BLOCK_KIND_COUNT
};

enum {
    CLOCK_BLOCK_SLOTS = 1024 /* at least */
};

/* The slots from `first` on, in a query pool or else in a buffer. Neighbouring blocks go to different threads, so
 * they share no pair of cache lines. */
struct block {
    _Alignas(128) struct block *next; /* in the one list that owns it */
    VkQueryPool pool;
    VkBuffer buffer;
    uint64_t *mapped;        /* the buffer's slot 0 */
    VkDeviceAddress address; /* the same, as kernels see it */
    uint32_t first, used, capacity;
    enum block_kind kind;
};

/* Consecutive slots of one block. */
struct span {
    const struct block *block;
    uint32_t first, count;
};

typedef ARRAY(struct span) span_array;

/* A device's free blocks. Thread-safe. Each kind grows on demand up to a limit, and never shrinks. */
struct slot_stores {
    struct slot_store {
        pthread_mutex_t lock;
        struct block *free;
        struct slab *slabs;
        uint32_t slab_count;
        atomic_uint taken; /* blocks that are in use */
        int64_t retry_ns;  /* after the driver refused, when to ask again */
    } kinds[BLOCK_KIND_COUNT];
    atomic_bool abandoned; /* the process is past its exit handlers: blocks are no longer recycled */
};

/* Puts an unused block at the head of `*owned`. Clocks are zeroed, and queries reset if the host may reset them. */
bool slots_take(struct device *device, enum block_kind kind, struct block **owned);

/* Uses up the next slots of a block, and appends them to `spans`. False when memory runs out. */
static inline bool slots_use(struct block *block, uint32_t count, span_array *spans) {
    const uint32_t first = block->first + block->used;
    block->used += count;
    if (spans->count) {
        struct span *last = &spans->items[spans->count - 1];
        if (last->block == block && last->first + last->count == first) {
            last->count += count;
            return true;
        }
    }
    return ARRAY_PUSH(spans, (struct span){block, first, count});
}

/* Makes the next copy begin a new block, so that the copies so far can be read while that one is pending. */
static inline void slots_seal(struct block *owned) {
    if (owned)
        owned->used = owned->capacity;
}

/* Resets the used queries of a list of blocks from the host. No pending work may use them. */
void slots_reset(struct device *device, const struct block *owned);

/* Returns a list of blocks, and empties it. */
void slots_give_back(struct device *device, struct block **owned);

/* Frees all blocks, of which none may be in use. The stores are then as new. */
void slots_destroy(struct device *device);

#endif
