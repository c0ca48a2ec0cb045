#include "capture/write/work_table.h"

#include <string.h>

/* A key is a struct capture_work, which points to its push constants. */
#define HASH_KEYCMP(a, b, bytes) (!works_are_equal(a, b))
#include "base/hash_free.h"
#include "capture/format/layout.h"

struct work_entry {
    struct work_entry *follower; /* what came next last time: programs repeat, so this saves most look-ups */
    uint32_t id;
    struct capture_work work;
    UT_hash_handle hh;
    uint8_t push[];
};

enum {
    FIXED_BYTES = offsetof(struct capture_work, push_bytes) + sizeof(uint32_t)
};
_Static_assert(FIXED_BYTES == 9 * sizeof(uint32_t) + sizeof(uint64_t), "padding would be hashed");

static inline bool pushes_are_equal(const struct capture_work *a, const struct capture_work *b) {
    return a->push_bytes == b->push_bytes && (!a->push_bytes || memcmp(a->push, b->push, a->push_bytes) == 0);
}

/* Field by field: the caller has just stored them so, and wider loads would wait for those stores. */
static inline bool works_are_equal(const struct capture_work *a, const struct capture_work *b) {
    return a->kernel == b->kernel && a->label == b->label && a->kind == b->kind && a->flags == b->flags &&
           a->grid[0] == b->grid[0] && a->grid[1] == b->grid[1] && a->grid[2] == b->grid[2] &&
           a->compute_units == b->compute_units && a->memory_bytes == b->memory_bytes && pushes_are_equal(a, b);
}

static unsigned work_hash(const struct capture_work *work) {
    return (unsigned)(XXH3_64bits(work, FIXED_BYTES) ^ XXH3_64bits(work->push, work->push_bytes));
}

static struct work_entry *find(const struct work_table *table, const struct capture_work *work) {
    const unsigned hash = work_hash(work);
    struct work_entry *entry;
    HASH_FIND_BYHASHVALUE(hh, table->entries, work, sizeof *work, hash, entry);
    return entry;
}

static void write_entry(struct work_entry *entry, const struct work_entry *like, struct codec *events) {
    struct capture_work work = entry->work;
    code_u32(events, TAG_WORK);
    layout_work(events, &work);
    if (work.push_bytes) {
        code_u32(events, like ? like->id : 0);
        layout_push(events, entry->push, work.push_bytes, like ? &like->work : &(struct capture_work){0});
    }
}

static struct work_entry *add(struct work_table *table, const struct capture_work *work, struct codec *events) {
    struct work_entry *entry = malloc(sizeof *entry + work->push_bytes);
    if (!entry)
        return NULL;
    *entry = (struct work_entry){.id = table->count + 1, .work = *work};
    if (work->push_bytes)
        entry->work.push = memcpy(entry->push, work->push, work->push_bytes);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->entries, &entry->work, sizeof *work, work_hash(work), entry);
    if (!HASH_WAS_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    table->count++;
    struct kernel_pushes *pushes = &table->kernels.items[work->kernel];
    write_entry(entry, pushes->latest, events);
    if (work->push_bytes) {
        pushes->block_count += !pushes->latest || !pushes_are_equal(&pushes->latest->work, work);
        pushes->latest = entry;
    }
    return entry;
}

/* Leaves out what the table has no room for. False if there is room for all of it. */
static bool reduce(const struct work_table *table, struct capture_work *work) {
    if (table->count >= WORK_TABLE_OVERFULL) {
        const bool is_dispatch = capture_work_is_dispatch(work->kind);
        *work = (struct capture_work){
            .kind = work->kind,
            .flags = is_dispatch ? CAPTURE_WORK_INDIRECT | CAPTURE_WORK_PUSH_OMITTED : 0,
            .kernel = is_dispatch ? work->kernel : 0,
            .memory_bytes = CAPTURE_UNKNOWN_BYTES,
        };
        return true;
    }
    if (!work->push_bytes || table->kernels.items[work->kernel].block_count < WORK_TABLE_PUSH_BLOCKS_EACH)
        return false;
    work->flags |= CAPTURE_WORK_PUSH_OMITTED;
    work->push_bytes = 0;
    return true;
}

/* Out of line, so that a right guess does not pay for its stack frame. */
__attribute__((noinline)) static struct work_entry *
find_or_add(struct work_table *table, const struct capture_work *given, struct codec *events) {
    struct capture_work work = *given;
    if (!id_sets_has(events->ids, ID_KERNEL, work.kernel))
        work.kernel = 0;
    if (work.push_bytes > CAPTURE_MAX_PUSH_BYTES)
        work.push_bytes = CAPTURE_MAX_PUSH_BYTES;
    struct work_entry *entry = find(table, &work);
    if (entry)
        return entry;
    if (!ARRAY_REACH(&table->kernels, work.kernel))
        return NULL;
    if (reduce(table, &work))
        entry = find(table, &work);
    return entry ? entry : add(table, &work, events);
}

uint32_t work_table_intern(struct work_table *table, const struct capture_work *work, struct codec *events) {
    struct work_entry *entry = table->previous ? table->previous->follower : NULL;
    if (__builtin_expect(!entry || !works_are_equal(&entry->work, work), false)) {
        entry = find_or_add(table, work, events);
        if (!entry) {
            codec_fail(events, CODEC_NO_MEMORY);
            return 0;
        }
        if (table->previous)
            table->previous->follower = entry;
    }
    table->previous = entry;
    return entry->id;
}

void work_table_reset(struct work_table *table) {
    HASH_FREE_ALL(table->entries);
    ARRAY_FREE(&table->kernels);
    *table = (struct work_table){0};
}
