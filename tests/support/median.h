/* The order and the middle of some times. */
#ifndef VKLAP_TESTS_MEDIAN_H
#define VKLAP_TESTS_MEDIAN_H

#include <stdint.h>
#include <stdlib.h>

static inline int median_compare(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static inline void median_sort(int64_t *ns, size_t count) {
    qsort(ns, count, sizeof *ns, median_compare);
}

/* Sorts them. Of two in the middle, it gives the larger. `count` is not 0. */
static inline int64_t median_of(int64_t *ns, size_t count) {
    median_sort(ns, count);
    return ns[count / 2];
}

#endif
