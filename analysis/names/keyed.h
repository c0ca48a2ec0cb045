/* A table of items, each of which starts with a `struct keyed`. NULL is an empty table. Private to this folder. */
#ifndef VKLAP_NAMES_KEYED_H
#define VKLAP_NAMES_KEYED_H

#include "base/hash.h"

struct keyed {
    uint64_t key;
    UT_hash_handle hh;
};

/* Declares `item`, a pointer to each item in the order of their making. */
#define KEYED_EACH(type, item, table) for (type *item = (type *)(table); item; item = ((struct keyed *)item)->hh.next)

void *keyed_find(struct keyed *table, uint64_t key);

/* The item with this key, made of `item_bytes` zeros if there was none. NULL when memory runs out. */
void *keyed_intern(struct keyed **table, uint64_t key, size_t item_bytes);

void keyed_free(struct keyed **table);

#endif
