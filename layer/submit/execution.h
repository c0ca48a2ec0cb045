/* One run of one recording, and the reading of its stamps. Every call needs the flight's lock. */
#ifndef VKLAP_LAYER_SUBMIT_EXECUTION_H
#define VKLAP_LAYER_SUBMIT_EXECUTION_H

#include "measure/recording.h"

struct execution {
    struct recording *recording;
    uint64_t dispatches;
    enum {
        EXECUTION_UNREAD,
        EXECUTION_READ,
        EXECUTION_UNTIMED
    } state;
    enum capture_miss_reason miss; /* why its dispatches are untimed */
    size_t first_span;             /* of its copy, in the epilogue */
    uint64_t *stamps;
    int64_t read_ns;
};

static inline bool execution_awaits_copy(const struct execution *execution) {
    return execution->state == EXECUTION_UNREAD && execution->recording->needs_copy;
}

/* Gives up on the execution's stamps. */
void execution_miss(struct execution *execution, enum capture_miss_reason reason);
void executions_miss_copies(struct execution *executions, size_t count, enum capture_miss_reason reason);

/* Reads the execution's stamps if they are there, without waiting. On its `last_chance`, it is dropped if not.
 * `copies` are the spans of its epilogue, if it has one. Returns whether it is settled, one way or the other. */
bool execution_read(struct execution *execution, const span_array *copies, bool last_chance);

#endif
