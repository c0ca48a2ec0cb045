#include "submission.h"

#include "base/clock.h"
#include "collector.h"
#include "epilogue.h"

enum {
    MAX_BACKLOG_BYTES = 256 << 20,
    MAX_BACKLOG_SUBMISSIONS = 1 << 16,
    URGENT_BYTES = 2 << 20,
    URGENT_SUBMISSIONS = 256,
    OVERGROWN_BYTES = 8 << 20,
};

/* The recordings' queries no longer hold anything that is wanted. */
static void free_queries(struct execution *execution) {
    for (size_t i = 0; i <= execution->recording->secondaries.count; i++) {
        struct recording *part = recording_part(execution->recording, i);
        if (part->unread == execution)
            part->unread = NULL;
    }
}

void execution_miss(struct execution *execution, enum capture_miss_reason reason) {
    execution->state = EXECUTION_UNTIMED;
    execution->miss = reason;
    free_queries(execution);
}

void executions_miss_copies(struct execution *executions, size_t count, enum capture_miss_reason reason) {
    for (size_t i = 0; i < count; i++)
        if (execution_awaits_copy(&executions[i]))
            execution_miss(&executions[i], reason);
}

bool execution_read(struct execution *execution, const struct epilogue *epilogue, bool last_chance) {
    if (execution->state != EXECUTION_UNREAD)
        return true;
    const struct recording *recording = execution->recording;
    struct device *device = recording->device;
    if (!execution->stamps && !(execution->stamps = malloc(recording->stamp_count * sizeof *execution->stamps))) {
        execution_miss(execution, CAPTURE_MISS_NO_RESOURCES);
        return true;
    }
    const struct span *spans =
        recording->needs_copy ? epilogue->spans.items + execution->first_span : recording->spans.items;
    if (slots_read(device, spans, recording->spans.count, execution->stamps) == VK_SUCCESS) {
        execution->state = EXECUTION_READ;
        execution->read_ns = clock_now_ns();
        free_queries(execution);
    } else if (device->lost || last_chance) {
        execution_miss(execution, device->lost ? CAPTURE_MISS_DEVICE_LOST : CAPTURE_MISS_UNFINISHED);
    }
    return execution->state != EXECUTION_UNREAD;
}

struct submission *submission_create(struct queue *queue, struct batch_size size) {
    struct device *device = queue->device;
    if (device->backlog_bytes >= MAX_BACKLOG_BYTES || device->backlog_submissions >= MAX_BACKLOG_SUBMISSIONS)
        return NULL;
    const size_t bytes = sizeof(struct submission) + size.buffers * sizeof(struct execution) +
                         ((size_t)size.waits + size.signals) * sizeof(struct semaphore_point);
    struct submission *submission = calloc(1, bytes);
    if (!submission)
        return NULL;
    submission->queue = queue;
    submission->waits = (struct semaphore_point *)(submission->executions + size.buffers);
    submission->signals = submission->waits + size.waits;
    device->backlog_bytes += submission->bytes = bytes;
    device->backlog_submissions++;
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = submission;
    queue->newest = submission;
    if (!queue->unread)
        queue->unread = submission;
    return submission;
}

struct execution *submission_add_execution(struct submission *submission, struct recording *recording) {
    struct execution *execution = &submission->executions[submission->execution_count++];
    execution->recording = recording;
    execution->state = recording->laps.count ? EXECUTION_UNREAD : EXECUTION_UNTIMED;
    /* A recording that is submitted again and again takes its own memory only once. */
    const size_t bytes =
        recording->stamp_count * sizeof(uint64_t) + (recording->queue ? 0 : recording_bytes(recording));
    submission->bytes += bytes;
    recording->device->backlog_bytes += bytes;
    return execution;
}

void submission_add_label(struct queue *queue, const char *name) {
    struct recording *recording = recording_create(queue->device, (struct recording_size){0});
    struct submission *submission = NULL;
    if (recording && recording_add_label(recording, name)) {
        pthread_mutex_lock(&queue->device->lock);
        submission = submission_create(queue, (struct batch_size){.buffers = 1});
        if (submission) {
            submission->state = SUBMISSION_MADE;
            submission->record.submit_ns = clock_now_ns();
            submission_add_execution(submission, recording);
        }
        pthread_mutex_unlock(&queue->device->lock);
    }
    if (submission)
        collector_notify(false);
    else
        recording_release(recording);
}

void submission_destroy(struct submission *submission, int64_t end_ns) {
    struct device *device = submission->queue->device;
    pthread_mutex_lock(&device->lock);
    for (uint32_t i = 0; i < submission->signal_count; i++) {
        const struct semaphore_point *point = &submission->signals[i];
        struct signal *signal = semaphore_find_signal(point->semaphore, point->value);
        if (signal && signal->submission == submission->record.id)
            signal->at_ns = end_ns;
    }
    epilogue_release(submission->epilogue);
    device->backlog_bytes -= submission->bytes;
    device->backlog_submissions--;
    pthread_mutex_unlock(&device->lock);

    for (uint32_t i = 0; i < submission->wait_count; i++)
        semaphore_release(submission->waits[i].semaphore);
    for (uint32_t i = 0; i < submission->signal_count; i++)
        semaphore_release(submission->signals[i].semaphore);
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        recording_release(submission->executions[i].recording);
        free(submission->executions[i].stamps);
    }
    free(submission);
}

bool backlog_is_urgent(const struct device *device) {
    return device->backlog_bytes >= URGENT_BYTES || device->backlog_submissions >= URGENT_SUBMISSIONS;
}

bool backlog_is_overgrown(const struct device *device) {
    return device->backlog_bytes >= OVERGROWN_BYTES;
}
