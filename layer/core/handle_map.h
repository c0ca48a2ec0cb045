/* From Vulkan handles to the layer's state, with lookups that take no lock and write nothing.
 *
 * Any call may come from any thread. The map does not own its values: Vulkan's own rule, that an object is not
 * destroyed while in use, keeps what a lookup found alive. A zeroed map is empty.
 *
 * A driver may give equal objects one handle, which is valid until each of them is destroyed. So the map counts how
 * often a handle was put, keeps the first value, and gives that up when the handle has been taken as often.
 *
 * A value is a pointer, or else a number other than 0, which spares an allocation where 64 bits say all. */
#ifndef VKLAP_LAYER_CORE_HANDLE_MAP_H
#define VKLAP_LAYER_CORE_HANDLE_MAP_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/array.h"
#include "base/map.h"

#define RELAXED(value) atomic_load_explicit(&(value), memory_order_relaxed)

/* Starts to fetch the cache line at an address, and the next. Any address will do. */
static inline void prefetch_two_lines(const void *address) {
    __builtin_prefetch(address);
    __builtin_prefetch((const void *)((uintptr_t)address + 64));
}

enum {
    HANDLE_SHARD_BITS = 4,
    HANDLE_SHARDS = 1 << HANDLE_SHARD_BITS,
    HANDLE_TABLE_ALIGNMENT = 64,
};

struct handle_entry {
    _Atomic uint64_t key; /* 0 for an empty entry */
    _Atomic uint64_t value;
};

/* What the writers of one table share. */
struct handle_shard {
    _Atomic uint64_t moves; /* grows whenever an entry leaves a place where a lookup may be about to look */
    pthread_mutex_t lock;
    size_t count;
    struct map extra_references; /* only for handles that were put more than once */
    ARRAY(void *) allocations;   /* an outgrown table keeps its addresses, since a lookup may be in it */
};

struct handle_map {
    /* Each is a table with linear probing, or NULL. Its address is aligned, and then has the shift that turns a hash
     * into an index added to it. So a lookup reads this word and its entry, and no other memory. */
    _Atomic(char *) tables[HANDLE_SHARDS];
    struct handle_shard shards[HANDLE_SHARDS];
};

static inline uint64_t handle_hash(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15);
}

static inline size_t handle_shard_index(uint64_t key) {
    return (size_t)(handle_hash(key) >> (64 - HANDLE_SHARD_BITS));
}

static inline unsigned handle_table_shift(const char *table) {
    return (uintptr_t)table % HANDLE_TABLE_ALIGNMENT;
}

static inline struct handle_entry *handle_table_entries(const char *table) {
    return (struct handle_entry *)((uintptr_t)table & -(uintptr_t)HANDLE_TABLE_ALIGNMENT);
}

/* Where the search for a key begins. */
static inline size_t handle_table_home(const char *table, uint64_t key) {
    return (size_t)(handle_hash(key) << HANDLE_SHARD_BITS >> handle_table_shift(table));
}

/* A writer replaces an entry's key before it changes the value, and moves a key one way only. So a value is sound if
 * the key is there before and after it is read. */
static inline bool handle_entry_read(struct handle_entry *entry, uint64_t key, uint64_t *value) {
    if (__builtin_expect(atomic_load(&entry->key) != key, false))
        return false;
    *value = atomic_load(&entry->value);
    return __builtin_expect(atomic_load(&entry->key) == key, true);
}

/* Starts to fetch what a lookup will read. */
static inline void handle_map_prefetch(struct handle_map *map, uint64_t key) {
    const char *table = atomic_load(&map->tables[handle_shard_index(key)]);
    if (table)
        __builtin_prefetch(handle_table_entries(table) + handle_table_home(table, key));
}

/* The rest of a lookup whose first try missed. */
__attribute__((noinline)) uint64_t handle_map_search(struct handle_map *map, uint64_t key);

/* 0 for an unknown or null handle. */
__attribute__((always_inline)) static inline uint64_t handle_map_get_number(struct handle_map *map, uint64_t key) {
    const char *table = atomic_load(&map->tables[handle_shard_index(key)]);
    uint64_t value;
    if (__builtin_expect(!table || !key, false))
        return 0;
    if (handle_entry_read(handle_table_entries(table) + handle_table_home(table, key), key, &value))
        return value;
    return handle_map_search(map, key);
}

__attribute__((always_inline)) static inline void *handle_map_get(struct handle_map *map, uint64_t key) {
    return (void *)(uintptr_t)handle_map_get_number(map, key);
}

/* False when the value was not kept: memory ran out, or the handle was already there and has gained a reference. */
bool handle_map_put_number(struct handle_map *map, uint64_t key, uint64_t value);

static inline bool handle_map_put(struct handle_map *map, uint64_t key, void *value) {
    return handle_map_put_number(map, key, (uintptr_t)value);
}

/* Puts a malloc'ed copy of `value`, and frees that again if it was not kept. */
void handle_map_put_copy(struct handle_map *map, uint64_t key, const void *value, size_t bytes);

/* Changes the number of a handle that is there. */
void handle_map_set_number(struct handle_map *map, uint64_t key, uint64_t value);

/* Drops a reference. If it was the last, removes the handle and returns its pointer. Otherwise returns NULL. */
void *handle_map_take(struct handle_map *map, uint64_t key);

/* Calls `visit` on each pointer, with writers held off. It must not change this map. */
void handle_map_each(struct handle_map *map, void (*visit)(void *value));

/* Calls `destroy` on each pointer, and frees the tables. No other thread may be using the map. */
void handle_map_destroy(struct handle_map *map, void (*destroy)(void *value));

/* Stands in for `destroy` where the values are numbers. */
static inline void handle_number_forget(void *number) {
    (void)number;
}

#endif
