#include "names/keyed.h"

#include "base/hash_free.h"

void *keyed_find(struct keyed *table, uint64_t key) {
    struct keyed *item = NULL;
    HASH_FIND(hh, table, &key, sizeof key, item);
    return item;
}

void *keyed_intern(struct keyed **table, uint64_t key, size_t item_bytes) {
    struct keyed *item = keyed_find(*table, key);
    if (item)
        return item;
    item = calloc(1, item_bytes);
    if (!item)
        return NULL;
    item->key = key;
    HASH_ADD(hh, *table, key, sizeof key, item);
    if (HASH_WAS_ADDED(item))
        return item;
    free(item);
    return NULL;
}

void keyed_free(struct keyed **table) {
    HASH_FREE_ALL(*table);
}
