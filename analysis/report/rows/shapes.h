/* Finds the push constants that are no part of a shape. Push constants hold sizes, but also counters such as frame
 * numbers and offsets, which would make every call a shape of its own.
 * A family is the calls of one kernel with one grid. */
#ifndef VKLAP_REPORT_ROWS_SHAPES_H
#define VKLAP_REPORT_ROWS_SHAPES_H

#include "base/map.h"
#include "timeline/timeline.h"

/* What takes more values than this within a family is taken for a counter. */
enum {
    SHAPES_PER_FAMILY = 32
};

uint64_t shapes_family(const struct timeline_work *work);

/* 0 past the work's push constants. */
uint32_t shapes_push_word(const struct capture_work *work, uint32_t place);

/* One bit for each word of push constants in which the two differ. */
uint64_t shapes_push_difference(const struct capture_work *a, const struct capture_work *b);

/* Maps each of the run's families to a bit for each word that is a counter. False when memory runs out. */
bool shapes_find_counters(const struct timeline_run *run, struct map *counters);
uint64_t shapes_counter_words(const struct map *counters, const struct timeline_work *work);

/* The same for works that differ only in counters. */
uint64_t shapes_key(const struct map *counters, const struct timeline_work *work);

#endif
