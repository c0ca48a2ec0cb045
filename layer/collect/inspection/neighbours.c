#include "collect/inspection/neighbours.h"

#include "base/clock.h"
#include "collect/history.h"

/* A submission that counts may itself be waiting for something that is far off. */
#define HOLD_BACK_NS (2 * NS_PER_S)

static void note_spans(const struct queue *queue, const struct execution *execution) {
    struct counted_spans *spans = &queue->device->history->counted;
    const struct recording *recording = execution->recording;
    const struct probe_mark *mark = recording->probes.items, *const end = mark + recording->probes.count;
    uint32_t next_work = 0;
    ARRAY_EACH (lap, &recording->laps)
        for (next_work += lap->work_count; mark != end && mark->work < next_work; mark++)
            if (mark->probe->counts_in == execution)
                spans->ring[spans->count++ % MAX_COUNTED_SPANS] = (struct counted_span){
                    queue, execution->stamps[lap->open_stamp], execution->stamps[lap->close_stamp], execution->read_ns};
}

void neighbours_note(struct submission *submission) {
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        struct execution *execution = &submission->executions[i];
        submission->queue->flight->unread_counting -= execution->counts;
        if (execution->state != EXECUTION_READ)
            continue;
        execution->first_ticks = execution->stamps[0];
        if (execution->counts && submission->queue->device->queue_count > 1)
            note_spans(submission->queue, execution);
    }
}

bool neighbours_hold_back(const struct submission *submission, int64_t now_ns) {
    const struct device *device = submission->queue->device;
    for (const struct queue *queue = device->queues; queue < device->queues + device->queue_count; queue++) {
        if (queue == submission->queue || !queue->flight->unread_counting)
            continue;
        for (const struct submission *other = queue->flight->unread;
             other && other->record.submit_ns < submission->read_ns; other = other->next)
            for (uint32_t i = 0; i < other->execution_count; i++)
                if (other->executions[i].counts && now_ns - other->record.submit_ns < HOLD_BACK_NS)
                    return true;
    }
    return false;
}

/* All queues of a device share one counter, which may have wrapped in between. */
static int64_t time_of(const struct queue *queue, const struct execution *execution, uint64_t ticks) {
    const double since = ticks_between(execution->first_ticks, ticks, family_tick_mask(queue->family));
    return (int64_t)((double)(int64_t)execution->stamps[0] + since * queue->device->record.tick_ns);
}

bool neighbours_disturb(const struct queue *queue, const struct execution *execution, const struct capture_lap *lap) {
    const struct counted_spans *spans = &queue->device->history->counted;
    for (uint64_t back = 1; back <= spans->count && back <= MAX_COUNTED_SPANS; back++) {
        const struct counted_span *span = &spans->ring[(spans->count - back) % MAX_COUNTED_SPANS];
        if (span->read_ns + HOLD_BACK_NS < lap->start_ns) /* and so were all before it */
            break;
        if (span->queue != queue && time_of(queue, execution, span->from_ticks) < lap->start_ns + lap->duration_ns &&
            time_of(queue, execution, span->to_ticks) > lap->start_ns)
            return true;
    }
    return false;
}
