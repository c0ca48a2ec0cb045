/* Our barriers keep a counted call apart from all other work of its queue, but not from other queues. What ran there
 * at the same time is not timed. The caller holds the sink's lock, and for the first two the flight's. */
#ifndef VKLAP_LAYER_COLLECT_INSPECTION_NEIGHBOURS_H
#define VKLAP_LAYER_COLLECT_INSPECTION_NEIGHBOURS_H

#include "submit/submission.h"

/* As soon as all of a submission has been read: notes when its counted calls ran. */
void neighbours_note(struct submission *submission);

/* Whether a submission that has been read should wait, since another queue may have been counting meanwhile. */
bool neighbours_hold_back(const struct submission *submission, int64_t now_ns);

/* Whether a lap of the execution, in host times, ran beside a counted call. */
bool neighbours_disturb(const struct queue *queue, const struct execution *execution, const struct capture_lap *lap);

#endif
