/* The process's session labels, by id. Thread-safe; a label that is known is found without a lock. */
#ifndef VKLAP_API_LABELS_H
#define VKLAP_API_LABELS_H

#include <stdint.h>

#define LABELS_UNNAMED "unnamed"

enum {
    LABELS_OVERFLOW = 1, /* shared by all that come once the table is full */
    LABELS_MAX = 16384,
    LABELS_MAX_BYTES = 512 << 10,
};

uint32_t labels_intern(const char *name);

/* 0 for a name that was never interned. */
uint32_t labels_find(const char *name);

/* Lasts as long as the process. */
const char *labels_name(uint32_t id);

#endif
