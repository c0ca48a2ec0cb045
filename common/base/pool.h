/* Memory that is freed all at once, and that remembers a failed allocation so that callers can check once. A zeroed
 * pool is empty. */
#ifndef VKLAP_BASE_POOL_H
#define VKLAP_BASE_POOL_H

#include <stdarg.h>

#include "base/array.h"

struct pool {
    ARRAY(void *) blocks;
    bool failed;
};

/* Takes over memory from malloc(), and returns it. If it is NULL or cannot be kept, the pool fails and gives NULL. */
void *pool_adopt(struct pool *pool, void *memory);

void *pool_zeroed(struct pool *pool, size_t count, size_t item_bytes);    /* NULL on failure */
void *pool_copy(struct pool *pool, const void *bytes, size_t size_bytes); /* NULL on failure */

/* Both give "" on failure. */
const char *pool_text(struct pool *pool, const char *text);
__attribute__((format(printf, 2, 3))) const char *pool_format(struct pool *pool, const char *format, ...);
__attribute__((format(printf, 2, 0))) const char *pool_vformat(struct pool *pool, const char *format,
                                                               va_list arguments);

/* Gives an empty REPORT_LIST room for `most` zeroed items. False on failure. */
#define POOL_LIST(pool, list, most) (((list)->items = pool_zeroed(pool, most, sizeof *(list)->items)) != NULL)

void pool_free(struct pool *pool);

#endif
