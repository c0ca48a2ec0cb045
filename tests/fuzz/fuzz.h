/* What the fuzz targets share. */
#ifndef VKLAP_TESTS_FUZZ_FUZZ_H
#define VKLAP_TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);                                  \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* A copy that is aligned, may be changed, and has the sanitizer's guard right after it. The caller frees it. */
static inline void *fuzz_copy(const uint8_t *data, size_t size_bytes) {
    void *copy = malloc(size_bytes ? size_bytes : 1);
    REQUIRE(copy);
    return memcpy(copy, data, size_bytes);
}

#endif
