/* Turns a symbol, a path or a hash into a kernel's name. */
#ifndef VKLAP_NAMING_TIDY_H
#define VKLAP_NAMING_TIDY_H

#include "capture/format/records.h"

/* Where users keep names of their own: a file in the run's folder, and one that a variable names. */
#define NAMES_FILE "names.txt"
#define NAMES_VARIABLE "VKLAP_NAMES"

enum {
    NAMES_TIDY_BYTES = 256
};

/* Both return false when what is left says nothing, as with `shader_data` or shader.comp. */

/* Gives only letters, digits and '_'. */
bool names_tidy_symbol(const char *symbol, char name[NAMES_TIDY_BYTES]);
bool names_tidy_path(const char *path, char name[NAMES_TIDY_BYTES]);

/* The file's name without its endings, such as .comp.spv, or its folder's if that says nothing. */
void names_tidy_spirv_path(const char *path, char name[NAMES_TIDY_BYTES]);

/* A debug name or label without what a framework put around it. It is `label` itself, or in `scratch`. */
const char *names_tidy_label(const char *label, char scratch[NAMES_TIDY_BYTES]);

/* Whether a name only says "entry point" or gives a stage, as CSMain, dawn_entry_point and compute do. True of "". */
bool names_is_stock(const char *name);

/* The part of a hash that names show. */
static inline uint32_t names_short_hash(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

/* For a kernel that has no other name. */
void names_of_hash(const struct capture_kernel *kernel, char name[NAMES_TIDY_BYTES]);

#endif
