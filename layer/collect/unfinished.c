#include "collect/unfinished.h"

#include "base/map.h"
#include "collect/history.h"
#include "collect/sink.h"
#include "core/run.h"

enum {
    MAX_WATCHED = 128,   /* submissions of one queue, from its oldest on */
    MAX_SEARCHED = 1024, /* for those, since a pass may run in vkQueueSubmit, and a queue may hold only copies */
};

/* How often a submission calls each kernel, in the order of their first calls. */
struct census {
    ARRAY(struct kernel_calls) calls;
    struct map places;
};

/* The kernels are defined in the capture too. When memory runs out, some go unnamed. */
static void census_add(struct census *census, struct device *device, const struct recording *recording) {
    ARRAY_EACH (work, &recording->works) {
        if (!work->kernel)
            continue;
        const uint64_t key = map_key_number(0, (uintptr_t)work->kernel);
        size_t place = census->calls.count;
        if (place && map_find(&census->places, key, &place))
            census->calls.items[place].count++;
        else if (ARRAY_PUSH(&census->calls, (struct kernel_calls){work->kernel, 1}) &&
                 map_put(&census->places, key, place))
            sink_compiled_kernel(device, work->kernel);
    }
}

static void census_free(struct census *census) {
    ARRAY_FREE(&census->calls);
    map_free(&census->places);
}

static void name_in_docket(struct submission *submission, bool is_oldest) {
    struct census census = {0};
    for (uint32_t i = 0; i < submission->execution_count; i++)
        if (submission->executions[i].dispatches)
            census_add(&census, submission->queue->device, submission->executions[i].recording);
    pending_name(&submission->pending, &submission->record, census.calls.items, census.calls.count, is_oldest);
    census_free(&census);
}

void unfinished_watch(struct queue *queue, int64_t pass_ns) {
    struct submission *watched[MAX_WATCHED];
    size_t count = 0;
    pthread_mutex_lock(&queue->device->flight->lock);
    struct submission *next = queue->flight->unread;
    const bool has_stalled = next && next->record.submit_ns == queue->history->oldest_unread_ns;
    queue->history->oldest_unread_ns = next ? next->record.submit_ns : 0;
    for (size_t i = 0;
         has_stalled && next && i < MAX_SEARCHED && count < MAX_WATCHED && next->state != SUBMISSION_IN_CALL;
         i++, next = next->next)
        if (next->pending.dispatches && next->record.submit_ns <= pass_ns)
            watched[count++] = next;
    pthread_mutex_unlock(&queue->device->flight->lock);
    bool has_room = sink.writer;
    for (size_t i = 0; i < count; i++) {
        if (has_room && !watched[i]->pending.is_fully_named)
            name_in_docket(watched[i], i == 0);
        has_room &= watched[i]->pending.is_fully_named;
        pending_confirm(&watched[i]->pending, pass_ns);
    }
}

static void write_census(struct capture_unfinished record, const struct census *census) {
    const size_t count =
        census->calls.count < CAPTURE_MAX_UNFINISHED_KERNELS ? census->calls.count : CAPTURE_MAX_UNFINISHED_KERNELS;
    struct capture_calls *kernels = calloc(count + 1, sizeof *kernels);
    for (size_t i = 0; kernels && i < count; i++)
        kernels[record.kernel_count++] =
            (struct capture_calls){sink_kernel(census->calls.items[i].kernel), census->calls.items[i].count};
    record.kernels = kernels;
    capture_write_unfinished(sink.writer, &record);
    free(kernels);
}

static bool was_given_up(const struct execution *execution) {
    return execution->state == EXECUTION_UNTIMED && execution->dispatches &&
           (execution->miss == CAPTURE_MISS_UNFINISHED || execution->miss == CAPTURE_MISS_DEVICE_LOST);
}

static __attribute__((noinline)) void write_given_up(const struct submission *submission) {
    const int64_t submit_ns = submission->record.submit_ns;
    if (submission->state == SUBMISSION_FAILED || !run_wants(submit_ns, submit_ns))
        return;
    struct capture_unfinished record = {.submission = submission->record.id,
                                        .queue = submission->record.queue,
                                        .submit_ns = submit_ns,
                                        .waited_ns = submission->read_ns - submit_ns};
    struct census census = {0};
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        const struct execution *execution = &submission->executions[i];
        if (!was_given_up(execution))
            continue;
        record.dispatches += execution->dispatches;
        record.device_was_lost |= execution->miss == CAPTURE_MISS_DEVICE_LOST;
        census_add(&census, submission->queue->device, execution->recording);
    }
    write_census(record, &census);
    census_free(&census);
}

void unfinished_write(const struct submission *submission) {
    if (submission->missed[CAPTURE_MISS_UNFINISHED] || submission->missed[CAPTURE_MISS_DEVICE_LOST])
        write_given_up(submission);
}
