#include "core/handle_map.h"

#include <stdlib.h>
#include <string.h>

#define STORE(target, value) atomic_store_explicit(target, value, memory_order_release)

/* The entry that holds `key`, or the empty one where it would go. */
static struct handle_entry *probe(struct handle_table *table, uint64_t key) {
    size_t at = handle_home(table, key);
    for (uint64_t found; (found = atomic_load(&table->entries[at].key)) && found != key;)
        at = (at + 1) & table->mask;
    return &table->entries[at];
}

static void *value_of(struct handle_shard *shard, uint64_t key) {
    struct handle_entry *entry = probe(atomic_load(&shard->table), key);
    return atomic_load(&entry->key) == key ? atomic_load(&entry->value) : NULL;
}

void *handle_map_search(struct handle_shard *shard, uint64_t key) {
    const uint64_t version = atomic_load(&shard->version);
    void *value = value_of(shard, key);
    if (atomic_load(&shard->version) != (version & ~UINT64_C(1))) { /* a writer got in the way */
        pthread_mutex_lock(&shard->lock);
        value = value_of(shard, key);
        pthread_mutex_unlock(&shard->lock);
    }
    return value;
}

static void fill(struct handle_entry *entry, uint64_t key, void *value) {
    STORE(&entry->key, 0);
    STORE(&entry->value, value);
    STORE(&entry->key, key);
}

/* Keeps the table at most a quarter full, so that most lookups end at their first entry. */
static struct handle_table *table_with_room(struct handle_shard *shard) {
    struct handle_table *old = atomic_load(&shard->table);
    if (old && shard->count * 4 < old->mask)
        return old;
    const size_t size = old ? (old->mask + 1) * 2 : 16;
    struct handle_table *table = calloc(1, sizeof *table + size * sizeof *table->entries);
    if (!table)
        return NULL;
    table->outgrown = old;
    table->mask = size - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        const uint64_t key = atomic_load(&old->entries[i].key);
        if (key)
            fill(probe(table, key), key, atomic_load(&old->entries[i].value));
    }
    STORE(&shard->table, table);
    return table;
}

bool handle_map_put(struct handle_map *map, uint64_t key, void *value) {
    struct handle_shard *shard = handle_shard(map, key);
    pthread_mutex_lock(&shard->lock);
    struct handle_table *table = key ? table_with_room(shard) : NULL;
    struct handle_entry *entry = table ? probe(table, key) : NULL;
    const bool added = entry && !atomic_load(&entry->key);
    if (added) {
        fill(entry, key, value);
        shard->count++;
    }
    pthread_mutex_unlock(&shard->lock);
    return added;
}

void handle_map_put_copy(struct handle_map *map, uint64_t key, const void *value, size_t bytes) {
    void *copy = malloc(bytes);
    if (copy && !handle_map_put(map, key, memcpy(copy, value, bytes)))
        free(copy);
}

/* Empties an entry, and moves later ones of its run back so that no probe stops short. */
static void close_hole(struct handle_table *table, size_t hole) {
    for (size_t at = (hole + 1) & table->mask;; at = (at + 1) & table->mask) {
        const uint64_t key = atomic_load(&table->entries[at].key);
        if (!key)
            break;
        if (((at - handle_home(table, key)) & table->mask) >= ((at - hole) & table->mask)) {
            fill(&table->entries[hole], key, atomic_load(&table->entries[at].value));
            hole = at;
        }
    }
    fill(&table->entries[hole], 0, NULL);
}

void *handle_map_take(struct handle_map *map, uint64_t key) {
    struct handle_shard *shard = handle_shard(map, key);
    if (!key || !atomic_load(&shard->table))
        return NULL;
    pthread_mutex_lock(&shard->lock);
    struct handle_table *table = atomic_load(&shard->table);
    struct handle_entry *entry = probe(table, key);
    void *value = atomic_load(&entry->value);
    if (value) {
        atomic_fetch_add(&shard->version, 1);
        close_hole(table, (size_t)(entry - table->entries));
        atomic_fetch_add(&shard->version, 1);
        shard->count--;
    }
    pthread_mutex_unlock(&shard->lock);
    return value;
}

static void shard_each(struct handle_shard *shard, void (*visit)(void *value)) {
    struct handle_table *table = atomic_load(&shard->table);
    for (size_t i = 0; table && i <= table->mask; i++)
        if (atomic_load(&table->entries[i].key))
            visit(atomic_load(&table->entries[i].value));
}

void handle_map_each(struct handle_map *map, void (*visit)(void *value)) {
    for (struct handle_shard *shard = map->shards; shard < map->shards + (1 << HANDLE_MAP_SHARD_BITS); shard++) {
        pthread_mutex_lock(&shard->lock);
        shard_each(shard, visit);
        pthread_mutex_unlock(&shard->lock);
    }
}

void handle_map_destroy(struct handle_map *map, void (*destroy)(void *value)) {
    for (struct handle_shard *shard = map->shards; shard < map->shards + (1 << HANDLE_MAP_SHARD_BITS); shard++) {
        shard_each(shard, destroy);
        for (struct handle_table *table = atomic_load(&shard->table), *next; table; table = next) {
            next = table->outgrown;
            free(table);
        }
    }
}
