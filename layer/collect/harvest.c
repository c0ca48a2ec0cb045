#include "collect/harvest.h"

#include "base/clock.h"
#include "collect/emit.h"
#include "collect/history.h"
#include "collect/host_records.h"
#include "collect/inspection/neighbours.h"
#include "collect/pause/pauses.h"
#include "collect/sink.h"
#include "collect/unfinished.h"
#include "core/summons.h"

/* How long a finished submission waits for the one that signalled it to be collected from another queue. */
#define SIGNALLER_GRACE_NS (10 * NS_PER_MS)

struct pass {
    struct device *device;
    enum harvest harvest;
    int64_t start_ns;
};

static bool is_final(const struct pass *pass) {
    return pass->harvest >= HARVEST_LAST;
}

static bool read_submission(const struct pass *pass, struct submission *submission) {
    if (submission->state == SUBMISSION_IN_CALL || submission->record.submit_ns > pass->start_ns)
        return false;
    if (submission->epilogue && !is_final(pass) &&
        !epilogue_has_copied(submission->epilogue, submission->insertion_count) && !pass->device->lost)
        return false;
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        struct execution *execution = &submission->executions[i];
        if (pass->harvest == HARVEST_ABANDON && execution->state == EXECUTION_UNREAD)
            execution_miss(execution, CAPTURE_MISS_UNFINISHED);
        if (!execution_read(execution, is_final(pass)))
            return false;
    }
    submission->read_ns = pass->start_ns;
    if (pass->device->features & FEATURE_COUNT)
        neighbours_note(submission);
    return true;
}

/* The lock is let go between submissions, so that the program never waits for more than one. */
static void read_queue(const struct pass *pass, struct queue *queue) {
    for (bool read = true; read && !summons.given_up;) {
        pthread_mutex_lock(&pass->device->flight->lock);
        read = queue->flight->unread && read_submission(pass, queue->flight->unread);
        if (read)
            queue->flight->unread = queue->flight->unread->next;
        pthread_mutex_unlock(&pass->device->flight->lock);
    }
}

static bool share_queries(struct recording *a, struct recording *b) {
    for (size_t i = 0; i <= a->secondaries.count; i++)
        for (size_t j = 0; recording_part(a, i)->changes_queue && j <= b->secondaries.count; j++)
            if (recording_part(a, i) == recording_part(b, j))
                return true;
    return false;
}

static void stamp_range(const struct execution *execution, uint64_t *low, uint64_t *high) {
    *low = UINT64_MAX;
    *high = 0;
    for (uint32_t i = 0; i < execution->recording->stamp_count; i++) {
        *low = execution->stamps[i] < *low ? execution->stamps[i] : *low;
        *high = execution->stamps[i] > *high ? execution->stamps[i] : *high;
    }
}

/* Two executions that write the same queries on two queues are both sound if their stamps do not interleave.
 * False while the rival has not finished. */
static bool settle_rivalry(const struct pass *pass, struct execution *execution, struct execution *rival) {
    if (!rival->recording->stamp_count || !share_queries(execution->recording, rival->recording))
        return true;
    if (rival->state == EXECUTION_UNREAD && !is_final(pass))
        return false;
    if (rival->read_ns) {
        uint64_t low, high, rival_low, rival_high;
        stamp_range(execution, &low, &high);
        stamp_range(rival, &rival_low, &rival_high);
        if (high < rival_low || rival_high < low)
            return true;
        execution_miss(rival, CAPTURE_MISS_SHARED_SLOTS);
    }
    execution_miss(execution, CAPTURE_MISS_SHARED_SLOTS);
    return true;
}

static bool settle_rivals(const struct pass *pass, const struct queue *own, struct execution *execution) {
    if (!execution->read_ns || !share_queries(execution->recording, execution->recording))
        return true;
    for (struct queue *queue = pass->device->queues; queue < pass->device->queues + pass->device->queue_count; queue++)
        for (struct submission *other = queue == own ? NULL : queue->flight->oldest;
             other && other->record.submit_ns <= execution->read_ns; other = other->next)
            for (uint32_t i = 0; i < other->execution_count; i++)
                if (!settle_rivalry(pass, execution, &other->executions[i]))
                    return false;
    return true;
}

/* False if some signaller is still to be collected. */
static bool resolve_waits(const struct submission *submission, struct awaited *awaited) {
    bool resolved = true;
    int64_t last_kept_ns = 0;
    *awaited = (struct awaited){0};
    for (const struct semaphore_point *wait = submission->waits; wait < submission->waits + submission->wait_count;
         wait++) {
        const struct signal signal = wait->semaphore ? semaphore_find_signal(wait->semaphore, wait->value)
                                                     : (struct signal){.at_ns = SIGNAL_UNTIMED};
        resolved &= signal.at_ns != SIGNAL_PENDING;
        if (signal.at_ns == SIGNAL_PENDING || signal.at_ns == SIGNAL_UNTIMED) {
            awaited->is_unknown = true;
            awaited->may_leak |= !wait->holds_stamps;
        } else if (signal.at_ns > awaited->until_ns) {
            awaited->until_ns = signal.at_ns;
        }
        if (!signal.submission && signal.at_ns > awaited->host_ns)
            awaited->host_ns = signal.at_ns;
        /* Of too many signallers, the last place goes to the one that ended last, for the critical path. */
        const bool has_room = awaited->submission_count < CAPTURE_MAX_WAITS;
        if (signal.submission && (has_room || signal.at_ns > last_kept_ns)) {
            awaited->submission_count += has_room;
            awaited->submissions[awaited->submission_count - 1] = signal.submission;
            last_kept_ns = signal.at_ns;
        }
    }
    return resolved;
}

/* Takes the queue's oldest submission off it, if all is known that will be. */
static struct submission *take_settled(const struct pass *pass, struct queue *queue, struct awaited *awaited) {
    struct submission *submission = queue->flight->oldest;
    if (submission == queue->flight->unread || summons.given_up)
        return NULL;
    if (!resolve_waits(submission, awaited) && !is_final(pass) && !pass->device->lost &&
        pass->start_ns - submission->read_ns < SIGNALLER_GRACE_NS)
        return NULL;
    if ((pass->device->features & FEATURE_COUNT) && !is_final(pass) && neighbours_hold_back(submission, pass->start_ns))
        return NULL;
    for (uint32_t i = 0; i < submission->execution_count; i++)
        if (!settle_rivals(pass, queue, &submission->executions[i]))
            return NULL;
    queue->flight->oldest = submission->next;
    return submission;
}

static bool emit_queue(const struct pass *pass, struct queue *queue) {
    for (bool any = false;; any = true) {
        struct awaited awaited;
        pthread_mutex_lock(&pass->device->flight->lock);
        struct submission *submission = take_settled(pass, queue, &awaited);
        pthread_mutex_unlock(&pass->device->flight->lock);
        if (!submission)
            return any;
        const int64_t end_ns = sink.writer ? emit_submission(submission, &awaited) : SIGNAL_UNTIMED;
        if (sink.writer)
            unfinished_write(submission);
        /* Work that found the backlog full is counted already. This keeps its time from being taken for idle. */
        if (sink.writer && submission->precedes_refused)
            capture_write_miss(sink.writer, &(struct capture_miss){CAPTURE_MISS_TOO_DEEP, 0});
        submission_destroy(submission, end_ns);
    }
}

/* A submission on one queue can be waiting for its signaller on another. */
static void emit_queues(const struct pass *pass) {
    for (bool progress = true; progress;) {
        progress = false;
        for (uint32_t i = 0; i < pass->device->queue_count; i++)
            progress |= emit_queue(pass, &pass->device->queues[i]);
    }
}

/* Writes the counts of work that got no record, and lowers `settled_ns` to the oldest submission that is still pending.
 * Returns whether there is reason to come again. */
static bool sum_up(struct device *device, int64_t *settled_ns) {
    pthread_mutex_lock(&device->flight->lock);
    const bool pending = device->flight->backlog_submissions;
    const uint64_t refused = device->flight->refused_dispatches;
    device->flight->refused_dispatches = 0;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        const struct submission *oldest = device->queues[i].flight->oldest;
        if (oldest && oldest->record.submit_ns < *settled_ns)
            *settled_ns = oldest->record.submit_ns;
    }
    pthread_mutex_unlock(&device->flight->lock);
    sink_miss(CAPTURE_MISS_TOO_DEEP, refused);
    const uint64_t paused = atomic_exchange(&device->flight->paused_dispatches, 0);
    pauses_count(paused);
    sink_miss(CAPTURE_MISS_OUTSIDE_WINDOW, device->history->unwanted_dispatches);
    device->history->unwanted_dispatches = 0;
    return pending || paused;
}

bool harvest_device(struct device *device, enum harvest harvest, int64_t *settled_ns) {
    const struct pass pass = {device, harvest, clock_now_ns()};
    bool active = false;
    pauses_follow();
    if (harvest == HARVEST_ABANDON)
        device->stores->abandoned = true;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        read_queue(&pass, &device->queues[i]);
        pthread_mutex_lock(&device->flight->lock);
        active |= device->queues[i].flight->oldest != device->queues[i].flight->unread;
        pthread_mutex_unlock(&device->flight->lock);
    }
    if (active && harvest != HARVEST_ABANDON && !summons.given_up)
        gpu_clock_calibrate(&device->history->clock);
    if (active)
        emit_queues(&(struct pass){device, HARVEST_ROUTINE, pass.start_ns});
    if (is_final(&pass)) { /* only now is what still waits for another queue given up on */
        emit_queues(&pass);
        waitables_flush(device);
    }
    for (uint32_t i = 0; i < device->queue_count; i++)
        unfinished_watch(&device->queues[i], pass.start_ns);
    active |= host_records_write(device);
    return sum_up(device, settled_ns) || active;
}
