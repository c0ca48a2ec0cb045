/* Memory that a program's thread takes for each command buffer, and that the collector is done with a moment later.
 *
 * malloc() would search its lists through memory that another core touched last, at about 0.2 µs a call. Here a
 * block is fetched into the cache while the one before it is in use. Thread-safe, and ready when it is all zeros. */
#ifndef VKLAP_LAYER_CORE_SPARES_H
#define VKLAP_LAYER_CORE_SPARES_H

#include <pthread.h>

#include "base/array.h"

enum {
    SPARE_SIZES = 21, /* of 64, 96, 128, 192, ... bytes, up to 64 KiB. Larger blocks are not kept. */
#ifdef __SANITIZE_ADDRESS__
    SPARES_KEPT_BYTES = 0, /* or the use of a block that was given back would go unnoticed */
#else
    SPARES_KEPT_BYTES = 1 << 20, /* of each size */
#endif
};

struct spares {
    pthread_mutex_t lock;
    struct spare_list {
        void *first; /* each block begins with the address of the next */
        size_t count;
    } sizes[SPARE_SIZES];
};

/* A malloc'ed block of at least `*bytes`, which becomes its size. It is not zeroed. NULL when memory runs out. */
void *spares_take(struct spares *spares, size_t *bytes);

/* Keeps or frees any malloc'ed block. It takes NULL. */
void spares_give(struct spares *spares, void *block);

void spares_destroy(struct spares *spares);

/* Gives an empty ARRAY room for at least so many items, if that is not 0 and memory allows. */
#define SPARES_RESERVE(spares, array, item_count)                                                                      \
    do {                                                                                                               \
        size_t spare_bytes = (item_count) * sizeof *(array)->items;                                                    \
        (array)->items = spare_bytes ? spares_take(spares, &spare_bytes) : NULL;                                       \
        (array)->capacity = (array)->items ? spare_bytes / sizeof *(array)->items : 0;                                 \
    } while (0)

#endif
