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
    bool counts, turns_gates;      /* some probes count in it; and some of those have gates */
    /* Its stamps, and then its clocks, are each read in place or from a copy that an epilogue makes. */
    bool copies_clocks;
    bool has_stamps;
    bool has_clocks; /* those that were read in place; under a lock of execution.c */
    const span_array *copies;
    size_t first_copy;
    uint64_t *stamps; /* followed by the clocks */
    int64_t read_ns;
    uint64_t first_ticks;                /* the collector's: its first stamp, as it was read */
    struct capture_work_detail *details; /* the collector's */
};

static inline uint64_t *execution_clocks(const struct execution *execution) {
    return execution->stamps + execution->recording->stamp_count;
}

static inline bool execution_awaits_copy(const struct execution *execution) {
    return execution->state == EXECUTION_UNREAD && (execution->recording->needs_copy || execution->copies_clocks);
}

/* Makes untimed an execution that has been read, and returns false. Needs no lock. */
static inline bool execution_distrust(struct execution *execution, enum capture_miss_reason reason) {
    execution->state = EXECUTION_UNTIMED;
    execution->miss = reason;
    return false;
}

/* Takes over a reference to the recording, which is about to be submitted. */
void execution_begin(struct execution *execution, struct recording *recording);

/* Lets go of all that it holds. Needs no lock. */
void execution_end(struct execution *execution);

/* Gives up on the execution's stamps. */
void execution_miss(struct execution *execution, enum capture_miss_reason reason);
void executions_miss_copies(struct execution *executions, size_t count, enum capture_miss_reason reason);

/* Reads the execution's stamps and clocks if they are there, without waiting. On its `last_chance`, it is dropped if
 * not. Returns whether it is settled, one way or the other. For the collector only: it may let go of the flight's lock
 * for a while. */
bool execution_read(struct execution *execution, bool last_chance);

/* The execution is over, and its recording is about to run again: reads what would be overwritten. */
void execution_rescue(struct execution *execution);

#endif
