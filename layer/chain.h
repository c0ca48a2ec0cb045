/* Reading pNext chains, and changing one link without writing to the program's memory. */
#ifndef VKLAP_LAYER_CHAIN_H
#define VKLAP_LAYER_CHAIN_H

#include <stddef.h>

#include "api.h"

static inline const void *chain_find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

struct chain_copies {
    _Alignas(max_align_t) char bytes[4096];
};

/* Points `*chain` at copies of its links up to the first of `type`, and returns the copy of that one to be changed.
 * NULL, with the chain as it was, if a link on the way is of a size that we do not know. */
void *chain_edit(const void **chain, VkStructureType type, struct chain_copies *copies);

/* A malloc'ed list of `names` and then the `extra` ones that it lacks. `*count` grows to match. NULL on failure. */
const char **chain_add_names(const char *const *names, uint32_t *count, const char *const *extra, size_t extra_count);

#endif
