/* Names modules after the ELF symbols that hold them, and keeps the answers in the run. Private to this folder. */
#ifndef VKLAP_NAMES_SYMBOLS_H
#define VKLAP_NAMES_SYMBOLS_H

#include "capture/format/records.h"

struct symbols;

/* All that return bool or a pointer give false or NULL when memory runs out. `run_folder` may be NULL. */
struct symbols *symbols_new(const char *run_folder);
void symbols_free(struct symbols *symbols);

bool symbols_add_object(struct symbols *symbols, const struct capture_object *object);

/* The tidied symbol, or "". Objects are read, once each, only when the run itself has no answer. It is a
 * names_find_symbol, whose context is the struct symbols. */
const char *symbols_find(void *context, uint64_t body_hash);

/* Adds a file to `run_folder` with what was learnt since the last call. A folder that takes none is left as it is. */
void symbols_store(struct symbols *symbols, const char *run_folder);

/* The path of an object that could not be searched since it was rebuilt, or NULL. */
const char *symbols_changed_object(const struct symbols *symbols);

#endif
