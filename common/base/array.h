/* Growable arrays that report a failed allocation and stay intact. A zeroed array is empty. */
#ifndef VKLAP_BASE_ARRAY_H
#define VKLAP_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

/* Makes room for `extra` more items. False when memory runs out. */
#define ARRAY_RESERVE(array, extra)                                                                                    \
    (__builtin_expect((array)->capacity - (array)->count >= (size_t)(extra), true) ||                                  \
     array_grow(&(array)->items, &(array)->capacity, (array)->count + (extra), sizeof *(array)->items))

/* Appends a value. False when memory runs out. */
#define ARRAY_PUSH(array, ...) (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Declares `item`, a pointer to each element in turn. */
#define ARRAY_EACH(item, array)                                                                                        \
    for (__typeof__(*(array)->items) *item = (array)->items; item && item != (array)->items + (array)->count; item++)

/* Makes `index` a place in an ARRAY, adding zeroed items as needed. False when memory runs out. */
#define ARRAY_REACH(array, index)                                                                                      \
    ((size_t)(index) < (array)->count ||                                                                               \
     (ARRAY_RESERVE(array, (size_t)(index) + 1 - (array)->count) &&                                                    \
      (memset((array)->items + (array)->count, 0, ((size_t)(index) + 1 - (array)->count) * sizeof *(array)->items),    \
       (array)->count = (size_t)(index) + 1, true)))

#define ARRAY_SORT(array, compare)                                                                                     \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) : (void)0)

#define ARRAY_FREE(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* `items` is the address of the array's pointer. */
__attribute__((noinline)) bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes);

#endif
