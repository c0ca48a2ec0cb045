/* Durations, in bounded memory. The first few are kept as they are, and after that they are counted in buckets whose
 * width grows with their value. Count, sum, least and most are always exact. A zeroed distribution is empty. */
#ifndef VKLAP_REPORT_DISTRIBUTION_H
#define VKLAP_REPORT_DISTRIBUTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DISTRIBUTION_EXACT_SAMPLES = 256,
    DISTRIBUTION_STEPS = 64, /* buckets for each doubling */
};

/* The most that a quantile is off, as a share of its value, past DISTRIBUTION_EXACT_SAMPLES. */
#define DISTRIBUTION_ERROR (0.5 / DISTRIBUTION_STEPS)

struct distribution {
    uint64_t count;
    int64_t sum_ns, min_ns, max_ns;
    int64_t *samples;  /* while there are few */
    uint64_t *buckets; /* afterwards: `bucket_count` of them, from number `first_bucket` on */
    uint32_t first_bucket, bucket_count;
};

/* `ns` is not negative. These two return false when memory runs out. */
bool distribution_add(struct distribution *distribution, int64_t ns);
bool distribution_copy(struct distribution *copy, const struct distribution *distribution);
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
