/* xxHash, inlined. */
#ifndef VKLAP_BASE_HASH_H
#define VKLAP_BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
