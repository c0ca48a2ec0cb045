/* Chooses among the names that a program gives a kernel, and reads a name as users type it. */
#ifndef VKLAP_NAMING_CHOICE_H
#define VKLAP_NAMING_CHOICE_H

#include "naming/tidy.h"

/* Where a name came from, best first: X(NAME, stable key). */
#define NAMES_SOURCES(X)                                                                                               \
    X(USER, "names_file")                                                                                              \
    X(DEBUG_NAME, "debug_name")                                                                                        \
    X(ENTRY_POINT, "entry_point")                                                                                      \
    X(SYMBOL, "symbol")                                                                                                \
    X(SOURCE_FILE, "source_file")                                                                                      \
    X(MODULE_NAME, "module_name")                                                                                      \
    X(FUNCTION, "function")                                                                                            \
    X(HASH, "hash")

enum names_source {
#define X(name, key) NAMES_SOURCE_##name,
    NAMES_SOURCES(X)
#undef X
};

/* Of two symbols that hold one module, the shorter wins, then the first by spelling. `old` may be "". */
bool names_is_better_symbol(const char *name, const char *old);

/* The tidied symbol that holds a module: "" if there is none, and NULL when memory runs out. */
typedef const char *names_find_symbol(void *context, uint64_t body_hash);

/* The best name that the program gives, in `scratch` or elsewhere. NULL when memory runs out. */
const char *names_choose(const struct capture_kernel *facts, names_find_symbol *find_symbol, void *context,
                         enum names_source *source, char scratch[NAMES_TIDY_BYTES]);

/* Whether `typed` stands for the kernel. It may be its hash, whole or the first eight digits; its base name, which
 * stands for all variants; or its name as a report shows it, with the "(size)", "[constants]" or "@hash" of one. */
bool names_is_meant(const char *typed, const struct capture_kernel *facts, const char *base_name);

#endif
