/* Where stamps live: blocks of timestamp queries, and blocks of host-visible memory that they can be copied to.
 *
 * A layer below ours may give us a shadow of mapped memory. The host's first touch of a page, even a read, then freezes
 * a copy, which the next submission writes back over the real page. So a block of memory is a whole page, and the host
 * touches it only while no pending work writes to it. */
#ifndef VKLAP_LAYER_MEASURE_SLOTS_H
#define VKLAP_LAYER_MEASURE_SLOTS_H

#include <pthread.h>

#include "base/array.h"
#include "core/device.h"

enum {
    BLOCK_SLOTS = 128 /* of queries */
};

/* The slots from `first` on, in a query pool or else in a buffer. Neighbouring blocks go to different threads, so
 * they share no pair of cache lines. */
struct block {
    _Alignas(128) struct block *next; /* in the one list that owns it */
    VkQueryPool pool;
    VkBuffer buffer;
    uint64_t *mapped; /* the buffer's slot 0 */
    uint32_t first, used;
};

/* Consecutive slots of one block. */
struct span {
    const struct block *block;
    uint32_t first, count;
};

typedef ARRAY(struct span) span_array;

/* A device's free blocks of one kind. Thread-safe. It grows on demand up to a limit, and never shrinks. */
struct slot_store {
    pthread_mutex_t lock;
    struct block *free;
    struct slab *slabs;
    uint32_t slab_count;
    int64_t retry_ns; /* after the driver refused, when to ask again */
};

struct slot_stores {
    struct slot_store queries, readback;
    atomic_bool abandoned; /* the process is past its exit handlers: queries are no longer recycled */
};

/* Puts an unused block at the head of `*owned`. On a device that reads on the host, its queries are reset. */
bool slots_take(struct device *device, struct slot_store *store, struct block **owned);

/* Resets the used queries of a list of blocks from the host. No pending work may use them. */
void slots_reset(struct device *device, const struct block *owned);

/* Returns a list of blocks, and empties it. */
void slots_give_back(struct device *device, struct slot_store *store, struct block **owned);

void slots_destroy(struct device *device);

/* Records commands that copy the stamps in `from` to memory in blocks that `*owned` holds or gains, and appends that
 * memory to `to`. Records nothing and returns false when there is no room. */
bool slots_copy(struct device *device, VkCommandBuffer commands, const struct span *from, size_t count,
                struct block **owned, span_array *to);

/* Makes the next copy begin a new block, so that the copies so far can be read while that one is pending. */
void slots_seal(struct block *owned);

/* Reads stamps without waiting. VK_NOT_READY if one has not arrived. Copies must be known to be over. */
VkResult slots_read(struct device *device, const struct span *spans, size_t count, uint64_t *ticks);

#endif
