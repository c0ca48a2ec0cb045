/* Reading pNext chains, and copying them so that we can change a link without writing to the program's memory. */
#ifndef VKLAP_LAYER_CORE_CHAIN_H
#define VKLAP_LAYER_CORE_CHAIN_H

#include <stddef.h>

#include "core/api.h"

static inline const void *chain_find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

/* The room that chain_copy() needs. */
size_t chain_copy_bytes(const void *chain);

/* Copies every link of a chain, known to us or not, into `room`, which then begins a chain of its own. False if the
 * system would not help. It makes system calls, so it is for rare occasions. */
bool chain_copy(const void *chain, void *room);

/* Makes `*chain` one that we may write to. It then lies in `*room`, which starts as NULL and is the caller's to free.
 * A second call does nothing. On failure neither changes. */
bool chain_own(const void **chain, void **room);

/* A malloc'ed list of `names` and then the `extra` ones that it lacks. `*count` grows to match. NULL on failure. */
const char **chain_add_names(const char *const *names, uint32_t *count, const char *const *extra, size_t extra_count);

#endif
