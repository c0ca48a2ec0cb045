#include "core/spares.h"

#include <malloc.h>

enum {
    LINE_BYTES = 64,
    FETCHED_BYTES = 512,
};

static size_t bytes_of(unsigned size) {
    return (size_t)(2 + size % 2) * (LINE_BYTES / 2) << size / 2;
}

/* The largest size that fits in `bytes`, which is at least a line. */
static unsigned size_within(size_t bytes) {
    const unsigned doublings = 63 - (unsigned)__builtin_clzll(bytes / LINE_BYTES);
    return 2 * doublings + (bytes >= bytes_of(2 * doublings + 1));
}

void *spares_take(struct spares *spares, size_t *bytes) {
    const unsigned size = *bytes <= LINE_BYTES ? 0 : size_within(*bytes - 1) + 1;
    if (size >= SPARE_SIZES)
        return malloc(*bytes);
    *bytes = bytes_of(size);
    struct spare_list *list = &spares->sizes[size];
    pthread_mutex_lock(&spares->lock);
    void **block = list->first;
    if (block) {
        list->first = *block;
        list->count--;
    }
    const char *next = list->first;
    pthread_mutex_unlock(&spares->lock);
    for (size_t at = 0; next && at < *bytes && at < FETCHED_BYTES; at += LINE_BYTES)
        __builtin_prefetch(next + at, 1);
    return block ? block : malloc(*bytes);
}

void spares_give(struct spares *spares, void *block) {
    const size_t bytes = malloc_usable_size(block);
    const unsigned size = bytes < LINE_BYTES ? SPARE_SIZES : size_within(bytes);
    if (size >= SPARE_SIZES) {
        free(block);
        return;
    }
    pthread_mutex_lock(&spares->lock);
    const bool is_kept = (spares->sizes[size].count + 1) * bytes_of(size) <= SPARES_KEPT_BYTES;
    if (is_kept) {
        *(void **)block = spares->sizes[size].first;
        spares->sizes[size].first = block;
        spares->sizes[size].count++;
    }
    pthread_mutex_unlock(&spares->lock);
    if (!is_kept)
        free(block);
}

void spares_destroy(struct spares *spares) {
    for (struct spare_list *list = spares->sizes; list < spares->sizes + SPARE_SIZES; list++) {
        for (void **block; (block = list->first); list->count--) {
            list->first = *block;
            free(block);
        }
    }
}
