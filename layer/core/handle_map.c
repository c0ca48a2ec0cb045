#include "core/handle_map.h"

#include <sys/mman.h>
#include <unistd.h>

#define STORE(target, value) atomic_store_explicit(target, value, memory_order_release)

enum {
    FIRST_SIZE_BITS = 4,
    LARGE_TABLE_ENTRIES = 1 << 12,
};

static size_t table_mask(const char *table) {
    return (size_t)(UINT64_MAX >> handle_table_shift(table));
}

/* The entry that holds `key`, or the empty one where it would go. */
static inline struct handle_entry *probe(const char *table, uint64_t key) {
    struct handle_entry *entries = handle_table_entries(table);
    size_t at = handle_table_home(table, key);
    for (uint64_t found; (found = atomic_load(&entries[at].key)) && found != key;)
        at = (at + 1) & table_mask(table);
    return &entries[at];
}

/* A table holds every one of its keys between any two steps of a writer, so a search never waits for one. It starts
 * again only if the key may have moved past it. */
uint64_t handle_map_search(struct handle_map *map, uint64_t key) {
    const size_t index = handle_shard_index(key);
    uint64_t moves, value;
    do {
        moves = atomic_load(&map->shards[index].moves);
        if (handle_entry_read(probe(atomic_load(&map->tables[index]), key), key, &value))
            return value;
    } while (atomic_load(&map->shards[index].moves) != moves);
    return 0;
}

/* Makes an entry one that searches step over, by giving it a key that belongs to another table than `neighbour`. */
static void vacate(struct handle_entry *entry, uint64_t neighbour) {
    STORE(&entry->key, handle_shard_index(neighbour) == handle_shard_index(1) ? 2 : 1);
}

static void fill(struct handle_entry *entry, uint64_t key, uint64_t value) {
    STORE(&entry->value, value);
    STORE(&entry->key, key);
}

/* A small table is at most a quarter full, so that most lookups end at their first entry. In a large one a lookup waits
 * for memory, and the next entries come with the first. */
static bool has_room(const char *table, size_t count) {
    const size_t size = table_mask(table) + 1;
    return count < (size < LARGE_TABLE_ENTRIES ? size / 4 : size / 4 * 3);
}

/* Gives the system the whole pages of an outgrown table. A lookup that is still there reads them as empty. */
static void release_pages(const char *table) {
    const uintptr_t page = (uintptr_t)getpagesize();
    const struct handle_entry *entries = handle_table_entries(table);
    const uintptr_t start = ((uintptr_t)entries + page - 1) & -page;
    const uintptr_t end = (uintptr_t)(entries + table_mask(table) + 1) & -page;
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

static char *grow(struct handle_map *map, size_t index) {
    struct handle_shard *shard = &map->shards[index];
    const char *old = atomic_load(&map->tables[index]);
    const unsigned shift = old ? handle_table_shift(old) - 1 : 64 - FIRST_SIZE_BITS;
    const size_t bytes = sizeof(struct handle_entry) << (64 - shift);
    char *memory = aligned_alloc(HANDLE_TABLE_ALIGNMENT, bytes);
    if (!memory || !ARRAY_PUSH(&shard->allocations, memset(memory, 0, bytes))) {
        free(memory);
        return NULL;
    }
    char *table = memory + shift;
    for (size_t i = 0; old && i <= table_mask(old); i++) {
        struct handle_entry *entry = &handle_table_entries(old)[i];
        if (entry->key)
            fill(probe(table, entry->key), entry->key, entry->value);
    }
    STORE(&map->tables[index], table);
    shard->moves++;
    if (old)
        release_pages(old);
    return table;
}

/* NULL if the key is not there. The caller holds its shard's lock. */
static struct handle_entry *find(struct handle_map *map, uint64_t key) {
    const char *table = atomic_load(&map->tables[handle_shard_index(key)]);
    struct handle_entry *entry = table ? probe(table, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

static size_t extra_references(const struct handle_shard *shard, uint64_t key) {
    size_t count;
    return map_find(&shard->extra_references, key, &count) ? count : 0;
}

static bool add(struct handle_map *map, uint64_t key, uint64_t value) {
    const size_t index = handle_shard_index(key);
    struct handle_shard *shard = &map->shards[index];
    if (find(map, key)) {
        map_put(&shard->extra_references, key, extra_references(shard, key) + 1);
        return false;
    }
    const char *table = atomic_load(&map->tables[index]);
    if (!table || !has_room(table, shard->count))
        table = grow(map, index);
    if (table) {
        fill(probe(table, key), key, value);
        shard->count++;
    }
    return table;
}

bool handle_map_put_number(struct handle_map *map, uint64_t key, uint64_t value) {
    pthread_mutex_t *lock = &map->shards[handle_shard_index(key)].lock;
    pthread_mutex_lock(lock);
    const bool added = key && value && add(map, key, value);
    pthread_mutex_unlock(lock);
    return added;
}

void handle_map_put_copy(struct handle_map *map, uint64_t key, const void *value, size_t bytes) {
    void *copy = malloc(bytes);
    if (copy && !handle_map_put(map, key, memcpy(copy, value, bytes)))
        free(copy);
}

void handle_map_set_number(struct handle_map *map, uint64_t key, uint64_t value) {
    pthread_mutex_t *lock = &map->shards[handle_shard_index(key)].lock;
    pthread_mutex_lock(lock);
    struct handle_entry *entry = find(map, key);
    if (entry)
        STORE(&entry->value, value);
    pthread_mutex_unlock(lock);
}

/* Empties an entry, and moves later ones of its run back so that no search stops short. */
static void remove_entry(struct handle_shard *shard, const char *table, struct handle_entry *hole) {
    struct handle_entry *entries = handle_table_entries(table);
    const size_t mask = table_mask(table);
    vacate(hole, hole->key);
    for (size_t at = (size_t)(hole - entries + 1) & mask; entries[at].key; at = (at + 1) & mask) {
        const uint64_t key = entries[at].key;
        if (((at - handle_table_home(table, key)) & mask) >= ((at - (size_t)(hole - entries)) & mask)) {
            fill(hole, key, entries[at].value);
            shard->moves++;
            hole = &entries[at];
            vacate(hole, key);
        }
    }
    STORE(&hole->key, 0);
    shard->count--;
}

void *handle_map_take(struct handle_map *map, uint64_t key) {
    const uint64_t value = handle_map_get_number(map, key);
    if (!value)
        return NULL;
    const size_t index = handle_shard_index(key);
    struct handle_shard *shard = &map->shards[index];
    pthread_mutex_lock(&shard->lock);
    const size_t extra = extra_references(shard, key);
    struct handle_entry *removed = extra ? NULL : find(map, key);
    if (extra > 1)
        map_put(&shard->extra_references, key, extra - 1);
    else if (extra)
        map_remove(&shard->extra_references, key);
    else if (removed)
        remove_entry(shard, atomic_load(&map->tables[index]), removed);
    pthread_mutex_unlock(&shard->lock);
    return removed ? (void *)(uintptr_t)value : NULL;
}

static void table_each(const char *table, void (*visit)(void *value)) {
    struct handle_entry *entries = handle_table_entries(table);
    for (size_t i = 0; table && i <= table_mask(table); i++)
        if (entries[i].key)
            visit((void *)(uintptr_t)entries[i].value);
}

void handle_map_each(struct handle_map *map, void (*visit)(void *value)) {
    for (size_t i = 0; i < HANDLE_SHARDS; i++) {
        pthread_mutex_lock(&map->shards[i].lock);
        table_each(map->tables[i], visit);
        pthread_mutex_unlock(&map->shards[i].lock);
    }
}

void handle_map_destroy(struct handle_map *map, void (*destroy)(void *value)) {
    for (size_t i = 0; i < HANDLE_SHARDS; i++) {
        table_each(map->tables[i], destroy);
        ARRAY_EACH (memory, &map->shards[i].allocations)
            free(*memory);
        ARRAY_FREE(&map->shards[i].allocations);
        map_free(&map->shards[i].extra_references);
    }
}
