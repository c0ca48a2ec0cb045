#include "report/map.h"

#include "base/hash.h"

struct map_entry {
    uint64_t key;
    size_t value;
    UT_hash_handle hh;
};

static struct map_entry *find(const struct map *map, uint64_t key) {
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, &key, sizeof key, entry);
    return entry;
}

bool map_find(const struct map *map, uint64_t key, size_t *value) {
    const struct map_entry *entry = find(map, key);
    if (entry)
        *value = entry->value;
    return entry != NULL;
}

bool map_put(struct map *map, uint64_t key, size_t value) {
    struct map_entry *entry = find(map, key);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry)
            return false;
        entry->key = key;
        HASH_ADD(hh, map->entries, key, sizeof key, entry);
        if (!HASH_WAS_ADDED(entry)) {
            free(entry);
            return false;
        }
    }
    entry->value = value;
    return true;
}

size_t map_count(const struct map *map) {
    return HASH_COUNT(map->entries);
}

void map_free(struct map *map) {
    struct map_entry *entry = map->entries;
    HASH_CLEAR(hh, map->entries);
    while (entry) {
        struct map_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}

uint64_t map_key_bytes(uint64_t key, const void *bytes, size_t size_bytes) {
    return XXH3_64bits_withSeed(size_bytes ? bytes : "", size_bytes, key);
}

uint64_t map_key_text(uint64_t key, const char *text) {
    return map_key_bytes(key, text, strlen(text));
}
