/* Gives each distinct work of a writer a small id, in bounded memory. */
#ifndef VKLAP_CAPTURE_WORK_TABLE_H
#define VKLAP_CAPTURE_WORK_TABLE_H

#include "capture/format/codec.h"

enum {
    WORK_TABLE_FULL = 16384,            /* reset it before the next lap */
    WORK_TABLE_OVERFULL = 32768,        /* within one lap: further works keep only their kind and kernel */
    WORK_TABLE_PUSH_BLOCKS_EACH = 1024, /* for each kernel, between resets */
};

struct work_entry;

struct kernel_pushes {
    const struct work_entry *latest;
    uint32_t block_count;
};

/* A zeroed table is empty. */
struct work_table {
    struct work_entry *entries, *previous;
    uint32_t count;
    ARRAY(struct kernel_pushes) kernels; /* by id */
};

/* The work's id. A new work's record is written to `events`. 0, with a fault in `events`, when memory runs out. */
uint32_t work_table_intern(struct work_table *table, const struct capture_work *work, struct codec *events);

/* Frees all that the table holds, and leaves it empty. */
void work_table_reset(struct work_table *table);

#endif
