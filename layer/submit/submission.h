/* A submission on its way from vkQueueSubmit to the capture. The device's lock guards all of this, unless it says not.
 */
#ifndef VKLAP_LAYER_SUBMIT_SUBMISSION_H
#define VKLAP_LAYER_SUBMIT_SUBMISSION_H

#include "submit/epilogue.h"
#include "submit/pending.h"
#include "waits/waitable.h"

struct submission {
    struct submission *next;
    struct queue *queue;
    struct capture_submission record; /* with id 0, this only marks a label on the queue */
    enum {
        SUBMISSION_IN_CALL,
        SUBMISSION_MADE,
        SUBMISSION_FAILED
    } state;
    bool precedes_refused; /* the next work on its queue found the backlog full, and has no record */
    struct epilogue *epilogue;
    size_t insertion_count; /* of the epilogue's, up to this submission's last */
    int64_t read_ns;        /* when all of its stamps had been read */
    size_t bytes;
    struct open_sessions *sessions; /* those that were open on its thread, or NULL */
    struct activities *activities;  /* that thread's since its submission before, or NULL */
    struct pending pending;         /* the collector's alone once the call has returned */
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    uint32_t wait_count, signal_count, execution_count;
    struct semaphore_point *waits, *signals;
    struct execution executions[];
};

/* Appends a submission with room for the given counts to its queue. NULL if the backlog is full. */
struct submission *submission_create(struct queue *queue, struct info_size size);

/* Takes over a reference to the recording. */
struct execution *submission_add_execution(struct submission *submission, struct recording *recording);

/* For one that is off its queue. Takes the lock itself. */
void submission_destroy(struct submission *submission, int64_t end_ns);

/* Whether so much is waiting that the collector should not. */
bool backlog_is_urgent(const struct device *device);

/* Whether it has grown several times past that, as it does when the collector gets too little of the processor. */
bool backlog_is_overgrown(const struct device *device);

#endif
