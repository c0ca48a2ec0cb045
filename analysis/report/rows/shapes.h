/* Tells shapes apart by all but the counters in their push constants: see capture/format/counters.h. */
#ifndef VKLAP_REPORT_ROWS_SHAPES_H
#define VKLAP_REPORT_ROWS_SHAPES_H

#include "capture/format/counters.h"
#include "timeline/timeline.h"

uint64_t shapes_family(const struct timeline_work *work);

/* Takes in all the run's works. False when memory runs out. */
bool shapes_find_counters(const struct timeline_run *run, struct counters *counters);
uint64_t shapes_counter_words(const struct counters *counters, const struct timeline_work *work);

/* The same for works that differ only in counters. A work whose push constants were not kept, as in long runs of
 * format 1, joins the rest of its family if they are all one shape. */
uint64_t shapes_key(const struct counters *counters, const struct timeline_work *work);

#endif
