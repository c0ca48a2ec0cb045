/* The source code that a module carries in its debug information. Any words are safe to pass. */
#ifndef VKLAP_SPIRV_SOURCE_TEXT_H
#define VKLAP_SPIRV_SOURCE_TEXT_H

#include <stdint.h>

#include "base/pool.h"

struct spirv_source {
    const char *file; /* may be "" */
    const char *text; /* never "" */
};

typedef ARRAY(struct spirv_source) spirv_source_list;

/* Each file that OpSource or DebugSource gives with its text, once, the main one first. What glslang puts before the
 * text is left out. The strings are in the pool, which fails if memory runs out. The caller frees the list. */
spirv_source_list spirv_sources_read(const uint32_t *words, size_t word_count, struct pool *pool);

#endif
