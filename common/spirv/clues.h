/* The debug text in a module that may name its kernels. Private to this folder. Results point into the words. */
#ifndef VKLAP_SPIRV_CLUES_H
#define VKLAP_SPIRV_CLUES_H

#include "spirv/index.h"

/* The path of the module's main source file, or "". */
const char *spirv_clue_source_file(const struct spirv_index *index);

/* The OpName of the entry point's function if it is not `main`; else, in a module with one entry point, that of the
 * largest other function; else "". `is_own` is set in the first case. */
const char *spirv_clue_function(const struct spirv_index *index, uint32_t entry_function, bool *is_own);

/* Compilers decorate names, as in "@blur(vi2;" and "src.blur". Returns the plain name, which is `*bytes` long. */
const char *spirv_clue_plain_name(const char *name, size_t *bytes);

#endif
