#include "submit/submission.h"

enum {
    MAX_BACKLOG_BYTES = 256 << 20,
    MAX_BACKLOG_SUBMISSIONS = 1 << 16,
    URGENT_BYTES = 2 << 20,
    URGENT_SUBMISSIONS = 256,
    OVERGROWN_BYTES = 8 << 20,
};

struct submission *submission_create(struct queue *queue, struct info_size size) {
    struct device *device = queue->device;
    if (device->flight->is_inherited || device->flight->backlog_bytes >= MAX_BACKLOG_BYTES ||
        device->flight->backlog_submissions >= MAX_BACKLOG_SUBMISSIONS)
        return NULL;
    const size_t bytes = sizeof(struct submission) + size.buffers * sizeof(struct execution) +
                         ((size_t)size.waits + size.signals) * sizeof(struct semaphore_point);
    struct submission *submission = spares_take(&device->spares, &(size_t){bytes});
    if (!submission)
        return NULL;
    memset(submission, 0, bytes);
    submission->queue = queue;
    submission->waits = (struct semaphore_point *)(submission->executions + size.buffers);
    submission->signals = submission->waits + size.waits;
    device->flight->backlog_bytes += submission->bytes = bytes;
    device->flight->backlog_submissions++;
    *(queue->flight->oldest ? &queue->flight->newest->next : &queue->flight->oldest) = submission;
    queue->flight->newest = submission;
    if (!queue->flight->unread)
        queue->flight->unread = submission;
    return submission;
}

struct execution *submission_add_execution(struct submission *submission, struct recording *recording) {
    struct execution *execution = &submission->executions[submission->execution_count++];
    execution_begin(execution, recording);
    /* A recording that is submitted again and again takes its own memory only once. */
    const size_t bytes = ((size_t)recording->stamp_count + recording->clock_count) * sizeof(uint64_t) +
                         (recording->queue ? 0 : recording_bytes(recording));
    submission->bytes += bytes;
    recording->device->flight->backlog_bytes += bytes;
    return execution;
}

void submission_destroy(struct submission *submission, int64_t end_ns) {
    struct device *device = submission->queue->device;
    pending_remove(&submission->pending, true);
    for (uint32_t i = 0; i < submission->signal_count; i++)
        semaphore_time_signal(&submission->signals[i], submission->record.id, end_ns);
    pthread_mutex_lock(&device->flight->lock);
    epilogue_release(submission->epilogue);
    device->flight->backlog_bytes -= submission->bytes;
    device->flight->backlog_submissions--;
    pthread_mutex_unlock(&device->flight->lock);

    for (uint32_t i = 0; i < submission->wait_count; i++)
        semaphore_release(submission->waits[i].semaphore);
    for (uint32_t i = 0; i < submission->signal_count; i++)
        semaphore_release(submission->signals[i].semaphore);
    for (uint32_t i = 0; i < submission->execution_count; i++)
        execution_end(&submission->executions[i]);
    free(submission->sessions);
    free(submission->activities);
    spares_give(&device->spares, submission);
}

bool backlog_is_urgent(const struct device *device) {
    return device->flight->backlog_bytes >= URGENT_BYTES || device->flight->backlog_submissions >= URGENT_SUBMISSIONS;
}

bool backlog_is_overgrown(const struct device *device) {
    return device->flight->backlog_bytes >= OVERGROWN_BYTES;
}
