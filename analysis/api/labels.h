/* The process's session labels, by id. Thread-safe; a label that is known is found without a lock. */
#ifndef VKLAP_API_LABELS_H
#define VKLAP_API_LABELS_H

#include <stdbool.h>
#include <stdint.h>

#define LABELS_UNNAMED "unnamed"

enum {
    LABELS_OVERFLOW = 1, /* shared by all that come once the table is full */
    /* Past either, new names that differ only in their numbers are merged, and the room that is left goes to others. */
    LABELS_EXACT = 16384,
    LABELS_EXACT_BYTES = 512 << 10,
    LABELS_MAX = LABELS_EXACT / 4 * 5,
    LABELS_MAX_BYTES = LABELS_EXACT_BYTES / 4 * 5,
};

uint32_t labels_intern(const char *name);

/* 0 for a name that was never interned. */
uint32_t labels_find(const char *name);

/* Lasts as long as the process. */
const char *labels_name(uint32_t id);

/* Whether names with numbers were merged into it: see capture_label_generalise(). */
bool labels_is_merged(uint32_t id);

#endif
