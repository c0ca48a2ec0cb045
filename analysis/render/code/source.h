/* A kernel's source lines beside their counts. Private to this folder. */
#ifndef VKLAP_RENDER_CODE_SOURCE_H
#define VKLAP_RENDER_CODE_SOURCE_H

#include "render/code/code.h"

typedef ARRAY(struct code_row) code_rows;

static inline void code_add_row(code_rows *rows, struct code_row row, struct pool *pool) {
    pool->failed |= !ARRAY_PUSH(rows, row);
}

/* Adds each file that has counts, with all the text that the module carries of it. `words` may be NULL. Returns
 * whether there was any text. */
bool code_add_source(code_rows *rows, const struct report_inspection *inspection, const uint32_t *words,
                     size_t word_count, struct pool *pool);

#endif
