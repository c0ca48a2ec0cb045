/* Loads the SPIR-V modules that files hold, whether alone or inside a library. A failure ends the program. */
#ifndef VKLAP_TESTS_SPIRV_MODULES_H
#define VKLAP_TESTS_SPIRV_MODULES_H

#include <stdint.h>

#include "base/array.h"

struct loaded_module {
    const char *path;
    uint32_t *words;
    size_t word_count;
};

typedef ARRAY(struct loaded_module) module_list;

/* `paths` ends with NULL, and must outlast the list. */
module_list modules_load(char *const *paths);
void modules_free(module_list *modules);

#endif
