/* Writes what counted calls counted, and keeps their time out of the program's. The caller holds the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_INSPECTION_COUNTS_H
#define VKLAP_LAYER_COLLECT_INSPECTION_COUNTS_H

#include "submit/submission.h"

/* Once the submission's stamps are host times, and before its laps. */
void counts_write(const struct submission *submission);

/* Takes those works off the front of a lap that were counted, or stood idle in a gate, and returns how many. `first` is
 * the lap's first work. A lap that is left empty is written as overhead. */
uint32_t counts_set_aside(struct submission *submission, const struct execution *execution, struct capture_lap *lap,
                          uint32_t first);

/* Says that some of a queue's time was not the program's. */
void counts_write_overhead(const struct queue *queue, int64_t start_ns, int64_t end_ns);

#endif
