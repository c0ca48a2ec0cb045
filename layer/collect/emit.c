#include "collect/emit.h"

#include "base/numbers.h"
#include "collect/history.h"
#include "collect/host_records.h"
#include "collect/inspection/counts.h"
#include "collect/inspection/neighbours.h"
#include "collect/own_times.h"
#include "collect/pause/pauses.h"
#include "collect/sink.h"
#include "core/run.h"
#include "measure/clocks.h"

struct emitter {
    struct submission *submission;
    struct queue *queue;
    const struct awaited *awaited;
    bool is_paused;             /* the run was, when this was submitted */
    struct label_cursor labels; /* in the execution at hand */
};

/* Turns an execution's stamps into host times that follow the queue's earlier work, or makes it untimed. */
static bool place(const struct emitter *emitter, struct execution *execution) {
    struct queue *queue = emitter->queue;
    const uint32_t count = execution->recording->stamp_count;
    struct gpu_clock *clock = &queue->device->history->clock;
    const struct gpu_window window = {emitter->submission->record.submit_ns, execution->read_ns};
    const int64_t earliest_ns = max_of(window.submit_ns, queue->history->end_ns);
    const int64_t free_ns = max_of(earliest_ns, queue->history->holds.until_ns);
    int64_t *times = (int64_t *)execution->stamps;
    const uint64_t first_ticks = execution->stamps[0];
    if (!gpu_clock_convert(clock, queue->family, window, execution->stamps, count))
        return execution_distrust(execution, CAPTURE_MISS_BAD_STAMPS);
    /* If a whole wrap of the counter is unaccounted for, and no wait explains it, it may be hiding in a lap. */
    if (gpu_clock_can_wrap(clock, queue->family, times[0] - free_ns) && !emitter->awaited->is_unknown &&
        !execution->recording->waits.count && !queue->history->holds.event_count)
        return execution_distrust(execution, CAPTURE_MISS_CLOCK_WRAPPED);
    /* An inferred clock may put work before the signal that it waited for. Either shift is within the clock's error. */
    const int64_t shift_ns = (free_ns - times[0] <= clock->later_ns ? free_ns : earliest_ns) - times[0];
    for (uint32_t i = 0; shift_ns > 0 && i < count; i++)
        times[i] += shift_ns;
    if (!own_times_describe(execution, queue->family, first_ticks, window.submit_ns - clock->error_ns))
        return false;
    queue->history->end_ns = times[count - 1];
    return true;
}

/* A wait need not hold a stamp back. If what the lap waited for came after its start, it starts then instead. */
static void start_after(const struct gpu_clock *clock, struct capture_lap *lap, int64_t signal_ns) {
    const int64_t end_ns = lap->start_ns + lap->duration_ns;
    if (signal_ns <= lap->start_ns + clock->error_ns || signal_ns > end_ns + clock->error_ns)
        return;
    lap->flags |= CAPTURE_LAP_UNCERTAIN;
    lap->start_ns = min_of(signal_ns, end_ns);
    lap->duration_ns = end_ns - lap->start_ns;
}

/* No group is quicker than an empty kernel. If one reads so, its launch stamp came late, and the lap before has the
 * rest of its time. */
static bool starts_late(const struct family *family, const struct lap *lap, const int64_t *times) {
    const int64_t floor_ns = (int64_t)family->check.launch_floor_ns + family->check.launch_stamp_ns;
    return lap->launched && times[lap->close_stamp] - times[lap->open_stamp] < floor_ns * 3 / 4;
}

static struct capture_lap time_lap(const struct emitter *emitter, const struct lap *lap, const struct lap *next,
                                   const int64_t *times) {
    const struct family *family = emitter->queue->family;
    const struct holds *holds = &emitter->queue->history->holds;
    struct device *device = emitter->queue->device;
    struct capture_lap timed = {times[lap->open_stamp], times[lap->close_stamp] - times[lap->open_stamp], lap->flags,
                                lap->work_count, NULL};
    if (lap->flags & CAPTURE_LAP_CLOCKED) /* a wait holds the kernels, whether or not it held the stamp */
        return timed;
    if (holds->may_leak || starts_late(family, lap, times) ||
        (next && next->open_stamp == lap->close_stamp && starts_late(family, next, times)))
        timed.flags |= CAPTURE_LAP_UNCERTAIN;
    if (holds->until_ns)
        start_after(&device->history->clock, &timed, holds->until_ns);
    for (uint32_t i = 0; i < holds->event_count && i < MAX_HOLDING_EVENTS; i++) {
        const int64_t set_ns = event_first_set(device, holds->events[i].event, holds->events[i].submit_ns);
        start_after(&device->history->clock, &timed, set_ns);
    }
    return timed;
}

static uint32_t workgroups(const uint32_t grid[3]) {
    const uint64_t plane = (uint64_t)grid[0] * grid[1];
    const uint64_t all = (plane < UINT32_MAX ? plane : UINT32_MAX) * grid[2];
    return all < UINT32_MAX ? (uint32_t)all : UINT32_MAX;
}

static void write_work(const struct execution *execution, uint32_t index, uint32_t label) {
    const struct work *work = &execution->recording->works.items[index];
    struct capture_work record = {
        .kind = work->kind,
        .flags = work->flags & ~(uint32_t)WORK_GATED,
        .kernel = work->kernel ? work->kernel->record.id : 0,
        .label = label,
        .grid = {work->grid[0], work->grid[1], work->grid[2]},
        .memory_bytes = work->memory_bytes,
        .push_bytes = work->push_bytes,
        .push = work->push_bytes ? execution->recording->data.items + work->push_at : NULL,
        .fallback = work->fallback,
    };
    if ((work->flags & CAPTURE_WORK_INDIRECT) && work->end_count &&
        (execution->details[index].flags & CAPTURE_DETAIL_RAN)) {
        memcpy(record.grid, clocks_read(work, execution_clocks(execution)).grid, sizeof record.grid);
        record.flags &= ~(uint32_t)CAPTURE_WORK_INDIRECT;
    }
    if (work->flags & CAPTURE_WORK_NAMED_PASS) {
        record.kernel = work->shader ? work->shader->record.id : 0;
        record.memory_bytes = CAPTURE_UNKNOWN_BYTES;
    }
    record.compute_units = workgroups(record.grid);
    capture_write_work(sink.writer, &record);
}

static bool is_filtered_out(struct device *device, const struct kernel *kernel) {
    return *run.settings.kernel_filter && !host_records_pass_filter(device, kernel);
}

/* Whether the lap is to be written. If so, its kernels are defined; if not, its dispatches are counted. */
static bool admit(struct emitter *emitter, const struct execution *execution, const struct capture_lap *lap,
                  const struct work *works) {
    uint32_t dispatches = 0, filtered = 0;
    for (const struct work *work = works; work < works + lap->work_count; work++) {
        if (work->kernel) {
            dispatches++;
            filtered += is_filtered_out(emitter->queue->device, work->kernel);
            sink_compiled_kernel(emitter->queue->device, work->kernel);
        } else if ((work->flags & CAPTURE_WORK_NAMED_PASS) && work->shader) {
            sink_kernel(work->shader);
        }
    }
    if (dispatches) {
        emitter->queue->history->holds.may_leak = false;
        emitter->queue->history->holds.event_count = 0;
    }
    const bool in_window = !emitter->is_paused && run_in_window(lap->start_ns, lap->start_ns);
    /* Outside the sample, copies and draws share the lap of the kernels, which the report can filter by itself. */
    const uint32_t candidates = lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE ? lap->work_count : dispatches;
    const bool is_wanted = in_window && (!dispatches || filtered < candidates);
    if (is_wanted &&
        !(emitter->queue->device->history->counted.count && neighbours_disturb(emitter->queue, execution, lap)))
        return true;
    if (is_wanted)
        counts_write_overhead(emitter->queue, lap->start_ns, lap->start_ns + lap->duration_ns);
    emitter->submission->missed[is_wanted   ? CAPTURE_MISS_COUNTED
                                : in_window ? CAPTURE_MISS_FILTERED
                                            : CAPTURE_MISS_OUTSIDE_WINDOW] += dispatches;
    return false;
}

/* Takes in the recording's waits from number `next` on that stand before `work`. Returns the first that does not. */
static size_t follow_waits(const struct emitter *emitter, const struct recording *recording, size_t next,
                           uint32_t work) {
    struct holds *holds = &emitter->queue->history->holds;
    for (; next < recording->waits.count && recording->waits.items[next].work <= work; next++)
        holds->events[holds->event_count++ % MAX_HOLDING_EVENTS] =
            (struct awaited_event){recording->waits.items[next].event, emitter->submission->record.submit_ns};
    return next;
}

/* `first` is the lap's first work in the recording. */
static void write_lap(struct emitter *emitter, const struct execution *execution, const struct capture_lap *lap,
                      uint32_t first) {
    if (!admit(emitter, execution, lap, execution->recording->works.items + first))
        return;
    capture_write_lap(sink.writer, lap);
    for (uint32_t i = first; i < first + lap->work_count; i++)
        write_work(execution, i, labels_of_work(&emitter->labels, i));
}

static void write_laps(struct emitter *emitter, const struct execution *execution) {
    const struct recording *recording = execution->recording;
    uint32_t first = 0;
    size_t waits = 0;
    ARRAY_EACH (lap, &recording->laps) {
        waits = follow_waits(emitter, recording, waits, first);
        const struct lap *next = lap + 1 < recording->laps.items + recording->laps.count ? lap + 1 : NULL;
        struct capture_lap timed = time_lap(emitter, lap, next, (const int64_t *)execution->stamps);
        timed.details = lap->has_details ? execution->details + first : NULL;
        if (recording->probes.count)
            first += counts_set_aside(emitter->submission, execution, &timed, first);
        for (const uint32_t end = first + timed.work_count; first < end;) {
            struct capture_lap part = lap->flags & CAPTURE_LAP_CLOCKED ? own_times_cut_group(&timed) : timed;
            if (emitter->queue->device->record.is_cpu)
                host_records_cut_stop(&part);
            if (lap->has_details)
                execution->details[first].flags &= ~(uint32_t)CAPTURE_DETAIL_STARTS_GROUP;
            write_lap(emitter, execution, &part, first);
            first += part.work_count;
        }
    }
    emitter->queue->history->holds.event_count = 0; /* or they would never go from a queue that has no dispatches */
    follow_waits(emitter, recording, waits, UINT32_MAX);
}

static void write_executions(struct emitter *emitter) {
    const struct submission *submission = emitter->submission;
    struct queue *queue = emitter->queue;
    bool has_work = false;
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        const struct execution *execution = &submission->executions[i];
        emitter->labels = labels_begin_execution(&queue->history->labels, execution->recording, submission->sessions);
        if (execution->state == EXECUTION_READ)
            write_laps(emitter, execution);
        else
            follow_waits(emitter, execution->recording, 0, UINT32_MAX);
        labels_finish_execution(&emitter->labels);
        has_work |= execution->recording->laps.count > 0;
    }
    if (has_work) {
        queue->history->holds.until_ns = 0;
        queue->history->holds.may_leak = false;
    }
}

/* Returns the end of the submission, or SIGNAL_UNTIMED. */
static int64_t place_all(const struct emitter *emitter) {
    struct submission *submission = emitter->submission;
    bool timed = false, untimed = false;
    for (uint32_t i = 0; i < submission->execution_count; i++) {
        struct execution *execution = &submission->executions[i];
        if (execution->state == EXECUTION_READ && place(emitter, execution)) {
            timed = true;
        } else {
            untimed |= execution->recording->laps.count > 0;
            submission->missed[execution->miss] += execution->dispatches;
        }
    }
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        untimed |= submission->missed[reason] > 0;
    if (untimed || (!timed && (emitter->awaited->is_unknown || !emitter->queue->family->valid_bits)))
        return SIGNAL_UNTIMED;
    if (timed)
        return emitter->queue->history->end_ns;
    /* A submission with no work only passes its waits on. */
    return max_of(max_of(emitter->queue->history->end_ns, emitter->awaited->until_ns), submission->record.submit_ns);
}

int64_t emit_submission(struct submission *submission, const struct awaited *awaited) {
    struct queue *queue = submission->queue;
    if (submission->state == SUBMISSION_FAILED)
        return SIGNAL_UNTIMED;
    if (!submission->record.id) {
        labels_mark_queue(&queue->history->labels, submission->executions[0].recording);
        return SIGNAL_UNTIMED;
    }
    struct emitter emitter = {.submission = submission,
                              .queue = queue,
                              .awaited = awaited,
                              .is_paused = pauses_meet_submission(submission->record.submit_ns)};
    queue->history->holds.may_leak |= awaited->may_leak;
    queue->history->holds.until_ns = max_of(queue->history->holds.until_ns, awaited->until_ns);
    const int64_t idle_since_ns = queue->history->end_ns;
    const int64_t end_ns = place_all(&emitter);
    struct capture_submission record = submission->record;
    record.signal_ns = awaited->host_ns;
    record.wait_count = awaited->submission_count;
    record.waits = awaited->submissions;
    const bool wanted = run_wants(record.submit_ns, max_of(queue->history->end_ns, record.submit_ns));
    if (wanted && record.submit_ns - idle_since_ns >= ACTIVITY_LEAST_NS)
        host_records_write_activities(submission, idle_since_ns);
    if (wanted)
        capture_write_submission(sink.writer, &record);
    if (queue->device->features & FEATURE_COUNT)
        counts_write(submission);
    write_executions(&emitter);
    for (int reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++) {
        if (wanted)
            sink_miss(reason, submission->missed[reason]);
        else if (emitter.is_paused)
            pauses_count(submission->missed[reason]);
        else
            queue->device->history->unwanted_dispatches += submission->missed[reason];
    }
    return end_ns;
}
