#include "base/array.h"

#include <string.h>

__attribute__((noinline)) bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes) {
    size_t wanted = *capacity ? *capacity * 2 : 4;
    if (wanted < needed)
        wanted = needed;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, wanted, item_bytes);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}
