/* Small arithmetic. */
#ifndef VKLAP_BASE_NUMBERS_H
#define VKLAP_BASE_NUMBERS_H

#include <stdint.h>

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamped(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

/* `value` within 0 and `most`, which is not negative. */
static inline int64_t up_to(int64_t value, int64_t most) {
    return min_of(max_of(value, 0), most);
}

/* Takes `wanted` from `*left`, or as much as is there, and returns what it took. */
static inline int64_t take_from(int64_t *left, int64_t wanted) {
    const int64_t taken = up_to(wanted, *left);
    *left -= taken;
    return taken;
}

/* 0 where there is no whole. */
static inline double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static inline uint64_t sum_saturating(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

/* For qsort(). */
#define SMALLER_FIRST(a, b) (((a) > (b)) - ((a) < (b)))
#define LARGER_FIRST(a, b) SMALLER_FIRST(b, a)

#endif
