/* Durations, in bounded memory. The first few are kept as they are, and after that they are counted in buckets whose
 * width grows with their value. Count, least and most are always exact. A zeroed distribution is empty. */
#ifndef VKLAP_REPORT_DISTRIBUTION_H
#define VKLAP_REPORT_DISTRIBUTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DISTRIBUTION_EXACT_SAMPLES = 256,
    DISTRIBUTION_STEP_BITS = 6,
    DISTRIBUTION_STEPS = 1 << DISTRIBUTION_STEP_BITS, /* buckets for each doubling */
};

/* The most that a quantile is off, as a share of its value, past DISTRIBUTION_EXACT_SAMPLES. */
#define DISTRIBUTION_ERROR (0.5 / DISTRIBUTION_STEPS)

struct distribution {
    uint64_t count;
    int64_t min_ns, max_ns;
    int64_t *samples;  /* while there are few */
    uint64_t *buckets; /* afterwards: `bucket_count` of them, from number `first_bucket` on */
    uint32_t first_bucket, bucket_count;
};

/* A bucket is the top bits of a value. Values under twice DISTRIBUTION_STEPS have one each. */
static inline uint32_t distribution_bucket(int64_t ns) {
    const int shift = (63 ^ __builtin_clzll((uint64_t)ns | DISTRIBUTION_STEPS)) - DISTRIBUTION_STEP_BITS;
    return ((uint32_t)shift << DISTRIBUTION_STEP_BITS) + (uint32_t)(ns >> shift);
}

/* These three return false when memory runs out. `ns` is not negative. */
bool distribution_add_extreme(struct distribution *distribution, int64_t ns); /* for distribution_add() */

static inline bool distribution_add(struct distribution *distribution, int64_t ns) {
    if (!distribution->buckets || ns < distribution->min_ns || ns > distribution->max_ns)
        return distribution_add_extreme(distribution, ns);
    distribution->buckets[distribution_bucket(ns) - distribution->first_bucket]++;
    distribution->count++;
    return true;
}

bool distribution_merge(struct distribution *distribution, const struct distribution *more);
void distribution_free(struct distribution *distribution); /* leaves it empty */

/* The value at `rank`, which counts from 0 in rising order. 0 when there is none. */
int64_t distribution_at(const struct distribution *distribution, uint64_t rank);

/* `share` is from 0 to 1. Between two values it interpolates, so the median of 1 and 3 is 2. 0 when empty. */
int64_t distribution_quantile(const struct distribution *distribution, double share);

/* Steps through the values in rising order, from a zeroed cursor. Each step is `count` values of about `ns`. */
struct distribution_cursor {
    int64_t ns;
    int64_t width_ns; /* of the bucket that `ns` is the middle of; 0 for a value as it came */
    uint64_t count;
    size_t next;
};
bool distribution_next(const struct distribution *distribution, struct distribution_cursor *cursor);

#endif
