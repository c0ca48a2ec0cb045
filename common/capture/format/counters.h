/* Finds the words of push constants that are no part of a shape. Push constants hold sizes, but also counters such as
 * frame numbers and offsets, which would make every call a shape of its own. They are the first detail to go when
 * there are too many different works. A family is the calls of one kernel with one grid. */
#ifndef VKLAP_CAPTURE_COUNTERS_H
#define VKLAP_CAPTURE_COUNTERS_H

#include "base/array.h"
#include "base/map.h"
#include "capture/format/work.h"

enum {
    COUNTERS_MAX_SIZES = 32, /* a word that takes more values than this within a family is a counter */
    COUNTERS_PUSH_WORDS = CAPTURE_MAX_PUSH_BYTES / sizeof(uint32_t),
};

/* Starts zeroed. */
struct counters {
    struct map families;     /* their places in `firsts` */
    struct work_list firsts; /* each family's first work, whose `counter_words` are those found so far */
    struct map values;       /* each value that differs from the first work's, and how many of them each word has */
};

/* `kernel` is any number that tells kernels apart. */
static inline uint64_t counters_family(uint32_t kernel, const struct capture_work *work) {
    return map_key_bytes(kernel, work->grid, sizeof work->grid);
}

/* 0 past the work's push constants. */
uint32_t counters_push_word(const struct capture_work *work, uint32_t place);

/* One bit for each word of push constants in which the two differ. */
uint64_t counters_push_difference(const struct capture_work *a, const struct capture_work *b);

/* Takes in one more work of a family. False when memory runs out. */
bool counters_add(struct counters *counters, uint64_t family, const struct capture_work *work);

/* A bit for each word that is known to be a counter. */
uint64_t counters_find(const struct counters *counters, uint64_t family);

/* The family's first work, if its works differ in counters and in nothing else. Else NULL. */
const struct capture_work *counters_sole_shape(const struct counters *counters, uint64_t family);

/* Takes in the work, and points it to a copy of its push constants in `push` whose counters are 0. It forgets all that
 * it knows whenever that takes a few megabytes, so any number of works may pass. */
void counters_omit(struct counters *counters, uint64_t family, struct capture_work *work,
                   uint8_t push[CAPTURE_MAX_PUSH_BYTES]);

void counters_free(struct counters *counters); /* leaves it empty */

#endif
