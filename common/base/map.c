#include "base/map.h"

#include "base/hash.h"

struct map_entry {
    uint64_t key;
    size_t value;
    bool is_used;
};

/* The key's entry, or the free one where it belongs. The map has a free entry. */
static struct map_entry *probe(const struct map *map, uint64_t key) {
    size_t place = map_key_number(0, key);
    while (map->entries[place &= map->capacity - 1].is_used && map->entries[place].key != key)
        place++;
    return &map->entries[place];
}

bool map_find(const struct map *map, uint64_t key, size_t *value) {
    const struct map_entry *entry = map->count ? probe(map, key) : NULL;
    if (!entry || !entry->is_used)
        return false;
    *value = entry->value;
    return true;
}

bool map_reserve(struct map *map, size_t count) {
    struct map larger = {.count = map->count, .capacity = 16};
    while (larger.capacity < 2 * count)
        larger.capacity *= 2;
    if (larger.capacity <= map->capacity)
        return true;
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].is_used)
            *probe(&larger, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t key, size_t value) {
    if (2 * map->count >= map->capacity && !map_reserve(map, map->count + 1))
        return false;
    struct map_entry *entry = probe(map, key);
    map->count += !entry->is_used;
    *entry = (struct map_entry){key, value, true};
    return true;
}

void map_remove(struct map *map, uint64_t key) {
    struct map_entry *entry = map->count ? probe(map, key) : NULL;
    if (!entry || !entry->is_used)
        return;
    entry->is_used = false;
    map->count--;
    /* A search stops at a free entry, so those that follow the new one are put in again. */
    for (size_t place = (size_t)(entry - map->entries) + 1; map->entries[place &= map->capacity - 1].is_used; place++) {
        const struct map_entry moved = map->entries[place];
        map->entries[place].is_used = false;
        *probe(map, moved.key) = moved;
    }
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}

uint64_t map_key_bytes(uint64_t key, const void *bytes, size_t size_bytes) {
    return XXH3_64bits_withSeed(size_bytes ? bytes : "", size_bytes, key);
}

uint64_t map_key_text(uint64_t key, const char *text) {
    return map_key_bytes(key, text, strlen(text));
}
