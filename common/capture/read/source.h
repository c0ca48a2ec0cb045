/* The bytes that a reader reads: a file that may still grow, or memory. */
#ifndef VKLAP_CAPTURE_SOURCE_H
#define VKLAP_CAPTURE_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Set `path` or `memory` and `size_bytes`, and zero the rest. */
struct source {
    const char *path;
    const uint8_t *memory;
    uint64_t size_bytes;
    bool writer_running;
    bool is_open, is_held;
    int descriptor;
};

/* Brings `size_bytes` and `writer_running` up to date. Returns 0, or an errno value: EMEDIUMTYPE for what is no regular
 * file, and is therefore not opened. */
int source_refresh(struct source *source);

/* Returns 0, or an errno value: ENODATA if the source has fewer bytes. */
int source_read(struct source *source, uint64_t offset, void *bytes, size_t size_bytes);

/* Closes the file until it is next needed, unless it is one of the few that stay open. */
void source_rest(struct source *source);
void source_close(struct source *source);

#endif
