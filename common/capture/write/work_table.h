/* Gives each distinct work of a writer a small id, in bounded memory. */
#ifndef VKLAP_CAPTURE_WORK_TABLE_H
#define VKLAP_CAPTURE_WORK_TABLE_H

#include "capture/format/counters.h"
#include "capture/format/layout.h"

enum {
    WORK_TABLE_FULL = 16384,            /* reset it before the next lap */
    WORK_TABLE_OVERFULL = 32768,        /* within one lap: further works keep only their kind, kernel and label */
    WORK_TABLE_PUSH_BLOCKS_EACH = 1024, /* for each kernel, between resets: further ones lose their counters */
};

struct kernel_pushes {
    uint32_t latest; /* the last of the kernel's works that has push constants */
    uint32_t block_count;
};

struct work_table {
    struct work_list list;
    struct map ids; /* by capture_work_key() */
    /* By id, the work that came next last time. Programs repeat, so this saves most look-ups. */
    ARRAY(uint32_t) followers;
    uint32_t previous;
    ARRAY(struct kernel_pushes) kernels; /* by id */
    struct counters counters;
};

/* Forgets all works. A zeroed table needs this first, and only then can memory run out, which gives false. */
bool work_table_reset(struct work_table *table);
void work_table_free(struct work_table *table);

uint32_t work_table_find_or_add(struct work_table *table, const struct capture_work *given, struct codec *events);

/* The work's id. A new work's record is written to `events`. 0, with a fault in `events`, when memory runs out. */
static inline uint32_t work_table_intern(struct work_table *table, const struct capture_work *work,
                                         struct codec *events) {
    uint32_t id = table->followers.items[table->previous];
    if (__builtin_expect(!id || !capture_work_equals(&table->list.items[id], work), false)) {
        id = work_table_find_or_add(table, work, events);
        table->followers.items[table->previous] = id;
    }
    return table->previous = id;
}

#endif
