/* Names the kernels of work that does not finish, which is what a user needs after a hang. The caller holds the sink's
 * lock, and not the device's. */
#ifndef VKLAP_LAYER_COLLECT_UNFINISHED_H
#define VKLAP_LAYER_COLLECT_UNFINISHED_H

#include "submit/submission.h"

/* After each pass. If the queue has not moved since the last one, the docket gets the names of what waits on it. */
void unfinished_watch(struct queue *queue, int64_t pass_ns);

/* If some of a collected submission's work was given up on, the capture gets its names. */
void unfinished_write(const struct submission *submission);

#endif
