/* The symbols that hold SPIR-V in the files that a process has loaded. The caller serialises all calls. */
#ifndef VKLAP_NAMING_LOADED_SYMBOLS_H
#define VKLAP_NAMING_LOADED_SYMBOLS_H

#include "base/map.h"
#include "base/pool.h"
#include "capture/format/records.h"

/* A zeroed one is empty. */
struct loaded_symbols {
    ARRAY(struct capture_object) unread;
    struct map objects; /* by a hash of their paths */
    struct map names;   /* by the hash of the body that they hold */
    struct pool pool;
    bool may_lack_some; /* a file could not be searched */
};

/* The file is read only at the next search. */
void loaded_symbols_add(struct loaded_symbols *symbols, const struct capture_object *object);

/* A names_find_symbol. With a NULL context it finds none. */
const char *loaded_symbols_find(void *context, uint64_t body_hash);

#endif
