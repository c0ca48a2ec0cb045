/* xxHash, inlined, and uthash set up to use it and to survive a failed allocation. */
#ifndef VKLAP_BASE_HASH_H
#define VKLAP_BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, bytes, hash) ((hash) = (unsigned)XXH3_64bits(key, bytes))
#include <uthash.h>

/* After a HASH_ADD: false if memory ran out and `item` was left out. */
#define HASH_WAS_ADDED(item) ((item)->hh.tbl != NULL)

#endif
