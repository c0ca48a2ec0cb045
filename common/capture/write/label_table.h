/* Gives labels their ids, in bounded memory however many names a program uses.
 *
 * A family is the labels under one parent that differ only in their numbers. Its first members each get an id. Later
 * ones take turns at one varying label, whose name an event sets, so no name is lost. */
#ifndef VKLAP_CAPTURE_LABEL_TABLE_H
#define VKLAP_CAPTURE_LABEL_TABLE_H

#include "capture/write/definitions.h"

enum {
    LABEL_TABLE_FAMILY_SIZE = 128,
    LABEL_TABLE_FAMILY_SPAN = 8192, /* a family also takes no more members once the table has grown by so many labels */
    LABEL_TABLE_FAMILIES_EACH = 1024, /* for each parent: further names take turns at one label, "#" */
    /* Past this, what is left is kept for labels that stand for many. */
    LABEL_TABLE_CROWDED = CAPTURE_MAX_LABELS / 4 * 3,
};

struct label_family {
    uint32_t member_count, first_id;
    /* The works of one lap may need several of its varying labels at once. */
    uint64_t lap;     /* the latest that used one */
    uint32_t ordinal; /* of the last that it used */
};

/* Zero it, and set the first two fields. */
struct label_table {
    struct definitions *definitions;
    struct codec *events;
    uint64_t lap; /* the caller raises it for each lap */
    struct map ids, family_places;
    ARRAY(struct label_family) families;
    ARRAY(uint64_t) present_names; /* by id, a hash of what a varying label is called now */
    uint32_t last_id;
    size_t text_bytes;
};

/* An id that is good for ever. If the table is crowded, numbered names are merged; if it is full, all new ones are. */
uint32_t label_table_intern(struct label_table *table, struct capture_label label);

/* See capture_label_path(). */
uint32_t label_table_find_path(struct label_table *table, const char *const *names, uint32_t depth, bool *is_lasting);

/* The events so far may not reach the reader, so every varying label must be named again. */
static inline void label_table_restart(struct label_table *table) {
    table->present_names.count = 0;
}

void label_table_free(struct label_table *table);

#endif
