/* Empties a uthash table whose items each came from one malloc(). */
#ifndef VKLAP_BASE_HASH_FREE_H
#define VKLAP_BASE_HASH_FREE_H

#include <stdlib.h>

#include "base/hash.h"

#define HASH_FREE_ALL(table)                                                                                           \
    do {                                                                                                               \
        __typeof__(table) item_to_free = (table);                                                                      \
        HASH_CLEAR(hh, table);                                                                                         \
        while (item_to_free) {                                                                                         \
            void *next_to_free = item_to_free->hh.next;                                                                \
            free(item_to_free);                                                                                        \
            item_to_free = next_to_free;                                                                               \
        }                                                                                                              \
    } while (0)

#endif
