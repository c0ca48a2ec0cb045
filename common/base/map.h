/* Finds things by a 64-bit key, which is usually a hash of what makes them the same. A zeroed map is empty. */
#ifndef VKLAP_BASE_MAP_H
#define VKLAP_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The keys are hashed already, and there may be a look-up for each dispatch, so it is one flat table. */
struct map {
    struct map_entry *entries;
    size_t count, capacity; /* the capacity is a power of two */
};

bool map_find(const struct map *map, uint64_t key, size_t *value);
bool map_put(struct map *map, uint64_t key, size_t value); /* adds or replaces; false when memory runs out */
void map_remove(struct map *map, uint64_t key);            /* does nothing if the key is not there */
bool map_reserve(struct map *map, size_t count);           /* room for that many keys saves growing in steps */
void map_free(struct map *map);

/* Each extends `key` with one more fact. */
uint64_t map_key_bytes(uint64_t key, const void *bytes, size_t size_bytes);
uint64_t map_key_text(uint64_t key, const char *text);

static inline uint64_t map_key_number(uint64_t key, uint64_t number) {
    key = (key * 31 + number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

#endif
