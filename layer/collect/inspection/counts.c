#include "collect/inspection/counts.h"

#include "base/numbers.h"
#include "collect/history.h"
#include "collect/sink.h"
#include "core/run.h"

void counts_write_overhead(const struct queue *queue, int64_t start_ns, int64_t end_ns) {
    if (end_ns > start_ns && run_wants(start_ns, end_ns))
        capture_write_overhead(
            sink.writer, &(struct capture_overhead){queue->device->record.id, queue->id, start_ns, end_ns - start_ns});
}

static void write_probe(const struct submission *submission, const struct call_probe *probe) {
    struct capture_counts counts = {0};
    void *memory = spirv_count_read(probe->counter->plan, probe_slot(probe), &counts);
    if (!memory)
        return;
    counts.device = probe->device->record.id;
    sink_compiled_kernel(probe->device, probe->kernel);
    counts.kernel = probe->kernel->record.id;
    counts.submit_ns = submission->record.submit_ns;
    counts.push_bytes = probe->push.bytes;
    counts.push = probe->push_constants + probe->push.offset;
    capture_write_counts(sink.writer, &counts);
    free(memory);
}

/* The commands that turn gates have no stamps. They lie between this execution and its neighbours on the queue, after
 * its submission and before it was read. */
static void write_turning(const struct submission *submission, const struct execution *execution) {
    struct turning *last = &submission->queue->history->turning;
    const int64_t *times = (const int64_t *)execution->stamps;
    counts_write_overhead(submission->queue, last->end_ns, min_of(last->until_ns, times[0]));
    if (execution->turns_gates)
        counts_write_overhead(submission->queue, max_of(last->end_ns, submission->record.submit_ns), times[0]);
    *last =
        (struct turning){times[execution->recording->stamp_count - 1], execution->turns_gates ? execution->read_ns : 0};
}

/* Counts are good even where the times are not. */
void counts_write(const struct submission *submission) {
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        const struct execution *execution = &submission->executions[i];
        if (execution->state == EXECUTION_READ)
            write_turning(submission, execution);
        if (!execution->counts || !execution->read_ns)
            continue;
        ARRAY_EACH (mark, &execution->recording->probes)
            if (mark->probe->counts_in == execution)
                write_probe(submission, mark->probe);
    }
}

static bool was_gated_off(const struct execution *execution, uint32_t work) {
    if (!execution->turns_gates || !(execution->recording->works.items[work].flags & WORK_GATED))
        return false;
    ARRAY_EACH (mark, &execution->recording->probes)
        if (mark->work + 1 == work)
            return mark->probe->counts_in == execution;
    return false;
}

uint32_t counts_set_aside(struct submission *submission, const struct execution *execution, struct capture_lap *lap,
                          uint32_t first) {
    const struct work *works = execution->recording->works.items + first;
    const uint32_t count = works->flags & WORK_COUNTS ? lap->work_count : was_gated_off(execution, first);
    for (uint32_t i = 0; i < count; i++)
        submission->missed[CAPTURE_MISS_COUNTED] += works[i].kernel != NULL;
    lap->work_count -= count;
    if (lap->details)
        lap->details += count;
    if (!lap->work_count)
        counts_write_overhead(submission->queue, lap->start_ns, lap->start_ns + lap->duration_ns);
    return count;
}
