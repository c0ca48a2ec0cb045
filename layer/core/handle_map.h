/* From Vulkan handles to the layer's state, with lookups that take no lock and write nothing.
 *
 * Any call may come from any thread. The map does not own its values: Vulkan's own rule, that an object is not
 * destroyed while in use, keeps what a lookup found alive. A zeroed map is empty. */
#ifndef VKLAP_LAYER_CORE_HANDLE_MAP_H
#define VKLAP_LAYER_CORE_HANDLE_MAP_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RELAXED(value) atomic_load_explicit(&(value), memory_order_relaxed)

enum {
    HANDLE_MAP_SHARD_BITS = 4
};

/* Open addressing with linear probing. A table that was outgrown stays allocated, since a reader may be in it. */
struct handle_table {
    struct handle_table *outgrown;
    size_t mask;
    struct handle_entry {
        _Atomic uint64_t key; /* 0 for an empty entry */
        _Atomic(void *) value;
    } entries[];
};

struct handle_shard {
    _Atomic(struct handle_table *) table;
    _Atomic uint64_t version; /* odd while a writer moves entries */
    size_t count;
    pthread_mutex_t lock; /* among writers */
};

struct handle_map {
    struct handle_shard shards[1 << HANDLE_MAP_SHARD_BITS];
};

static inline uint64_t handle_hash(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

static inline struct handle_shard *handle_shard(struct handle_map *map, uint64_t key) {
    return &map->shards[handle_hash(key) >> (64 - HANDLE_MAP_SHARD_BITS)];
}

static inline size_t handle_home(const struct handle_table *table, uint64_t key) {
    return (size_t)(handle_hash(key) >> 32) & table->mask;
}

__attribute__((noinline)) void *handle_map_search(struct handle_shard *shard, uint64_t key);

/* NULL for an unknown or null handle. A writer clears an entry's key before it changes the value, and moves a key
 * one way only, so a value is sound if the key is there before and after it is read. */
static inline void *handle_map_get(struct handle_map *map, uint64_t key) {
    struct handle_shard *shard = handle_shard(map, key);
    struct handle_table *table = atomic_load(&shard->table);
    if (!table || !key)
        return NULL;
    struct handle_entry *entry = &table->entries[handle_home(table, key)];
    if (__builtin_expect(atomic_load(&entry->key) == key, true)) {
        void *value = atomic_load(&entry->value);
        if (__builtin_expect(atomic_load(&entry->key) == key, true))
            return value;
    }
    return handle_map_search(shard, key);
}

/* False when memory runs out or the handle is already there. */
bool handle_map_put(struct handle_map *map, uint64_t key, void *value);

/* Puts a malloc'ed copy of `value`, or nothing if that fails. */
void handle_map_put_copy(struct handle_map *map, uint64_t key, const void *value, size_t bytes);

/* Removes a handle and returns its value, or NULL. */
void *handle_map_take(struct handle_map *map, uint64_t key);

/* Calls `visit` on each value, with writers held off. It must not change this map. */
void handle_map_each(struct handle_map *map, void (*visit)(void *value));

/* Calls `destroy` on each value, and frees the tables. No other thread may be using the map. */
void handle_map_destroy(struct handle_map *map, void (*destroy)(void *value));

#endif
