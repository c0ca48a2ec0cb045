/* Small arithmetic that the analysis shares. */
#ifndef VKLAP_REPORT_NUMBERS_H
#define VKLAP_REPORT_NUMBERS_H

#include <stdint.h>
#include <string.h>

#include "base/array.h"

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* `value` within 0 and `most`, which is not negative. */
static inline int64_t up_to(int64_t value, int64_t most) {
    return min_of(max_of(value, 0), most);
}

/* 0 where there is no whole. */
static inline double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static inline uint64_t sum_saturating(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

/* For qsort(): the larger first. */
#define LARGER_FIRST(a, b) (((a) < (b)) - ((a) > (b)))

/* Makes `index` a place in an ARRAY, adding zeroed items as needed. False when memory runs out. */
#define ARRAY_REACH(array, index)                                                                                      \
    ((size_t)(index) < (array)->count ||                                                                               \
     (ARRAY_RESERVE(array, (size_t)(index) + 1 - (array)->count) &&                                                    \
      (memset((array)->items + (array)->count, 0, ((size_t)(index) + 1 - (array)->count) * sizeof *(array)->items),    \
       (array)->count = (size_t)(index) + 1, true)))

#define ARRAY_SORT(array, compare)                                                                                     \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) : (void)0)

#endif
