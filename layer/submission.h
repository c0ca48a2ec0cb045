/* A batch on its way from vkQueueSubmit to the capture. The device's lock guards all of this, unless it says not. */
#ifndef VKLAP_LAYER_SUBMISSION_H
#define VKLAP_LAYER_SUBMISSION_H

#include "batch.h"
#include "queue.h"
#include "recording.h"
#include "waitable.h"

/* One run of one recording. */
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

/* A value of a semaphore, which is NULL if the layer cannot know who signals it. */
struct semaphore_point {
    struct waitable *semaphore;
    uint64_t value;
    bool holds_stamps; /* a wait at a stage that no stamp can pass */
};

struct submission {
    struct submission *next;
    struct queue *queue;
    struct capture_submission record; /* with id 0, this only marks a label on the queue */
    enum {
        SUBMISSION_IN_CALL,
        SUBMISSION_MADE,
        SUBMISSION_FAILED
    } state;
    struct epilogue *epilogue;
    int64_t read_ns; /* when all of its stamps had been read */
    size_t bytes;
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    uint32_t wait_count, signal_count, execution_count;
    struct semaphore_point *waits, *signals;
    struct execution executions[];
};

static inline bool execution_awaits_copy(const struct execution *execution) {
    return execution->state == EXECUTION_UNREAD && execution->recording->needs_copy;
}

/* Gives up on the execution's stamps. */
void execution_miss(struct execution *execution, enum capture_miss_reason reason);
void executions_miss_copies(struct execution *executions, size_t count, enum capture_miss_reason reason);

/* Reads the execution's stamps if they are there, without waiting. On its `last_chance`, it is dropped if not.
 * `epilogue` holds its copy, if it has one. Returns whether it is settled, one way or the other. */
bool execution_read(struct execution *execution, const struct epilogue *epilogue, bool last_chance);

/* Appends a submission with room for the given counts to its queue. NULL if the backlog is full. */
struct submission *submission_create(struct queue *queue, struct batch_size size);

/* Takes over a reference to the recording. */
struct execution *submission_add_execution(struct submission *submission, struct recording *recording);

/* Takes the lock itself. `name` is NULL to end a label. */
void submission_add_label(struct queue *queue, const char *name);

/* For one that is off its queue. Takes the lock itself. */
void submission_destroy(struct submission *submission, int64_t end_ns);

/* Whether so much is waiting that the collector should not. */
bool backlog_is_urgent(const struct device *device);

/* Whether it has grown several times past that, as it does when the collector gets too little of the processor. */
bool backlog_is_overgrown(const struct device *device);

#endif
