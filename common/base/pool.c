#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *pool_adopt(struct pool *pool, void *memory) {
    if (memory && ARRAY_PUSH(&pool->blocks, memory))
        return memory;
    free(memory);
    pool->failed = true;
    return NULL;
}

void *pool_zeroed(struct pool *pool, size_t count, size_t item_bytes) {
    return pool_adopt(pool, calloc(count ? count : 1, item_bytes));
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size_bytes) {
    void *copy = pool_zeroed(pool, size_bytes, 1);
    return copy && size_bytes ? memcpy(copy, bytes, size_bytes) : copy;
}

const char *pool_text(struct pool *pool, const char *text) {
    const char *copy = *text ? pool_adopt(pool, strdup(text)) : NULL;
    return copy ? copy : "";
}

const char *pool_vformat(struct pool *pool, const char *format, va_list arguments) {
    char *text;
    const int bytes = vasprintf(&text, format, arguments);
    const char *kept = pool_adopt(pool, bytes < 0 ? NULL : text);
    return kept ? kept : "";
}

const char *pool_format(struct pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = pool_vformat(pool, format, arguments);
    va_end(arguments);
    return text;
}

void pool_free(struct pool *pool) {
    ARRAY_EACH (block, &pool->blocks)
        free(*block);
    ARRAY_FREE(&pool->blocks);
}
