#include "report/distribution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum {
    FIRST_SAMPLES = 16
};

static void point_to(struct distribution_cursor *cursor, uint32_t bucket) {
    const uint32_t shift = bucket < DISTRIBUTION_STEPS ? 0 : (bucket >> DISTRIBUTION_STEP_BITS) - 1;
    cursor->width_ns = shift ? INT64_C(1) << shift : 0;
    cursor->ns = ((int64_t)(bucket - (shift << DISTRIBUTION_STEP_BITS)) << shift) + cursor->width_ns / 2;
}

/* Widens the buckets, by whole doublings, to take values from `least_ns` to `most_ns`, which include the old ones. */
static bool cover(struct distribution *distribution, int64_t least_ns, int64_t most_ns) {
    const uint32_t first = distribution_bucket(least_ns) & ~(DISTRIBUTION_STEPS - 1U);
    const uint32_t count = (distribution_bucket(most_ns) | (DISTRIBUTION_STEPS - 1U)) + 1 - first;
    uint64_t *buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    if (distribution->buckets)
        memcpy(buckets + (distribution->first_bucket - first), distribution->buckets,
               distribution->bucket_count * sizeof *buckets);
    for (uint64_t i = 0; distribution->samples && i < distribution->count; i++)
        buckets[distribution_bucket(distribution->samples[i]) - first]++;
    free(distribution->buckets);
    free(distribution->samples);
    distribution->samples = NULL;
    distribution->buckets = buckets;
    distribution->first_bucket = first;
    distribution->bucket_count = count;
    return true;
}

/* The samples stay in order. Their room is the next power of two, or FIRST_SAMPLES. */
static bool keep_sample(struct distribution *distribution, int64_t ns) {
    size_t place = distribution->count;
    if (!distribution->samples || (place >= FIRST_SAMPLES && (place & (place - 1)) == 0)) {
        int64_t *more = reallocarray(distribution->samples, place ? place * 2 : FIRST_SAMPLES, sizeof *more);
        if (!more)
            return false;
        distribution->samples = more;
    }
    int64_t *samples = distribution->samples;
    for (size_t low = ns < distribution->max_ns ? 0 : place; low < place;) {
        const size_t middle = (low + place) / 2;
        if (samples[middle] > ns)
            place = middle;
        else
            low = middle + 1;
    }
    memmove(samples + place + 1, samples + place, (distribution->count - place) * sizeof *samples);
    distribution->samples[place] = ns;
    return true;
}

__attribute__((noinline)) bool distribution_add_extreme(struct distribution *distribution, int64_t ns) {
    const int64_t least_ns = distribution->count ? min_of(distribution->min_ns, ns) : ns;
    const int64_t most_ns = max_of(distribution->max_ns, ns);
    if (distribution->count < DISTRIBUTION_EXACT_SAMPLES) {
        if (!keep_sample(distribution, ns))
            return false;
    } else {
        const uint32_t bucket = distribution_bucket(ns);
        if ((!distribution->buckets || bucket - distribution->first_bucket >= distribution->bucket_count) &&
            !cover(distribution, least_ns, most_ns))
            return false;
        distribution->buckets[bucket - distribution->first_bucket]++;
    }
    distribution->count++;
    distribution->min_ns = least_ns;
    distribution->max_ns = most_ns;
    return true;
}

bool distribution_merge(struct distribution *distribution, const struct distribution *more) {
    if (!more->buckets) {
        for (uint64_t i = 0; i < more->count; i++)
            if (!distribution_add(distribution, more->samples[i]))
                return false;
        return true;
    }
    const int64_t least_ns = distribution->count ? min_of(distribution->min_ns, more->min_ns) : more->min_ns;
    const int64_t most_ns = max_of(distribution->max_ns, more->max_ns);
    if (!cover(distribution, least_ns, most_ns))
        return false;
    for (uint32_t i = 0; i < more->bucket_count; i++)
        distribution->buckets[more->first_bucket - distribution->first_bucket + i] += more->buckets[i];
    distribution->count += more->count;
    distribution->min_ns = least_ns;
    distribution->max_ns = most_ns;
    return true;
}

void distribution_free(struct distribution *distribution) {
    free(distribution->samples);
    free(distribution->buckets);
    *distribution = (struct distribution){0};
}

bool distribution_next(const struct distribution *distribution, struct distribution_cursor *cursor) {
    if (distribution->samples) {
        if (cursor->next >= distribution->count)
            return false;
        cursor->ns = distribution->samples[cursor->next++];
        cursor->count = 1;
        return true;
    }
    while (cursor->next < distribution->bucket_count && !distribution->buckets[cursor->next])
        cursor->next++;
    if (cursor->next >= distribution->bucket_count)
        return false;
    point_to(cursor, distribution->first_bucket + (uint32_t)cursor->next);
    cursor->ns = min_of(max_of(cursor->ns, distribution->min_ns), distribution->max_ns);
    cursor->count = distribution->buckets[cursor->next++];
    return true;
}

int64_t distribution_at(const struct distribution *distribution, uint64_t rank) {
    if (rank == 0)
        return distribution->min_ns;
    if (rank + 1 == distribution->count)
        return distribution->max_ns;
    for (struct distribution_cursor cursor = {0}; distribution_next(distribution, &cursor); rank -= cursor.count)
        if (rank < cursor.count)
            return cursor.ns;
    return 0;
}

int64_t distribution_quantile(const struct distribution *distribution, double share) {
    if (!distribution->count)
        return 0;
    const double place = share * (double)(distribution->count - 1);
    const int64_t below_ns = distribution_at(distribution, (uint64_t)floor(place));
    const int64_t above_ns = distribution_at(distribution, (uint64_t)ceil(place));
    return below_ns + llround((double)(above_ns - below_ns) * (place - floor(place)));
}
