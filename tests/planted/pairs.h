/* For each finding about a kernel's insides, a kernel with that one fault, and a fixed twin that does the same job.
 *
 * Each reads a square of floats at binding 0, and writes binding 1. Where the fault has a line, that ends "// FAULT".
 */
#ifndef VKLAP_PLANTED_PAIRS_H
#define VKLAP_PLANTED_PAIRS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PAIR_COUNT = 8,
    PAIR_BINS = 4,
};

struct job {
    uint32_t side, setting; /* the push constants */
    uint32_t calls;
    bool is_fixed;
};

struct grid {
    uint32_t x, y;
};

struct pair {
    const char *finding;
    struct pair_code {
        const uint32_t *words;
        size_t bytes;
    } faulty, fixed;
    uint32_t setting;
    struct grid (*grid)(const struct job *job);
    /* The right float at an index of the result. NULL for the histogram, whose result is pair_histogram(). */
    float (*expected)(const struct job *job, uint32_t index);
};

extern const struct pair pairs[PAIR_COUNT];

void pair_histogram(const struct job *job, uint32_t bins[PAIR_BINS]);

#endif
