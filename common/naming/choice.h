/* Chooses among the names that a program gives a kernel, and reads a name as users type it. */
#ifndef VKLAP_NAMING_CHOICE_H
#define VKLAP_NAMING_CHOICE_H

#include <stddef.h>

#include "naming/tidy.h"

/* Where a name came from: X(NAME, stable key). */
#define NAMES_SOURCES(X)                                                                                               \
    X(USER, "names_file")                                                                                              \
    X(DEBUG_NAME, "debug_name")                                                                                        \
    X(ENTRY_POINT, "entry_point")                                                                                      \
    X(SPIRV_FILE, "spirv_file")                                                                                        \
    X(SYMBOL, "symbol")                                                                                                \
    X(SOURCE_FILE, "source_file")                                                                                      \
    X(MODULE_NAME, "module_name")                                                                                      \
    X(FUNCTION, "function")                                                                                            \
    X(LABEL, "label")                                                                                                  \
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

/* One of a kernel's names. */
struct names_clue {
    const char *name;
    enum names_source source;
    /* How sure the layer can be that the name means this kernel. It has not yet seen the run's other kernels. */
    enum names_claim {
        NAMES_CLAIM_SURE,
        NAMES_CLAIM_LIKELY, /* its file's or module's, where it has a name of its own: another's may be the same */
        NAMES_CLAIM_WEAK,   /* it may well be another kernel's name, so a report shows it only with the hash */
    } claim;
};

/* The names that the program gives a kernel, best first. There is at least one. Do not copy it. */
struct names_clues {
    struct names_clue items[NAMES_SOURCE_HASH]; /* with room for a label */
    size_t count;
    char scratch[3][NAMES_TIDY_BYTES];
};

/* With `only_best` it may leave the others out, to spare a search for symbols. False when memory runs out. */
bool names_list(const struct capture_kernel *facts, bool only_best, names_find_symbol *find_symbol, void *context,
                struct names_clues *clues);

/* Whether `typed` stands for the kernel. It may be its hash, whole or the first eight digits; its base name, which
 * stands for all variants; or its name as a report shows it, with the "(size)", "[constants]" or "@hash" of one. The
 * hash decides, whatever stands before it. */
bool names_is_meant(const char *typed, const struct capture_kernel *facts, const char *base_name);

#endif
