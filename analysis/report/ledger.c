#include "report/ledger.h"

#include "base/clock.h"
#include "report/gap.h"

enum {
    MAX_KEPT_COMPILES = 8192,
    MIN_SPIN_POLLS = 4,
};

/* Where the self-check gave no figure, that of a current NVIDIA GPU. A figure past the limit is a busy host's. */
#define USUAL_LAUNCH_FLOOR_NS 2300
#define MAX_LAUNCH_FLOOR_NS (200 * NS_PER_US)
/* Linux's timer slack: polls that are closer have no sleep between them. */
#define MAX_SPIN_INTERVAL_NS (50 * NS_PER_US)
#define LONG_KERNEL_NS (100 * NS_PER_MS)

enum lap_class {
    CLASS_WORK,
    CLASS_TRANSFER,
    CLASS_EXCLUDED
};

/* One lap, and where it is being entered. */
struct entry {
    const struct timeline_lap *lap;
    struct ledger_device *device;
    struct evidence *evidence;
    uint32_t row;
    enum lap_class class;
    uint32_t dispatches; /* that the filters keep */
    uint64_t memory_bytes;
};

static struct ledger_device *device_of(struct ledger *ledger, const struct timeline_device *device) {
    return ARRAY_REACH(&ledger->devices, device->index) ? &ledger->devices.items[device->index] : NULL;
}

bool ledger_add_submission(struct ledger *ledger, const struct timeline_submission *submission) {
    struct ledger_device *device = device_of(ledger, submission->queue->device);
    if (!device || !ARRAY_REACH(&ledger->queues, submission->queue->index))
        return false;
    ledger->queues.items[submission->queue->index].usage.submissions++;
    if (submission->incomplete) {
        device->is_blind = true;
        device->blind_queue = submission->queue;
        device->blind_id = submission->id;
    } else if (device->blind_queue == submission->queue && submission->lap_count) {
        device->blind_queue = NULL;
    }
    return true;
}

static int64_t unnoticed_ns(const struct ledger_device *device, const struct capture_task *wait) {
    return wait->end_ns - max_of(device->now.busy_until_ns, wait->start_ns);
}

bool ledger_add_task(struct ledger *ledger, const struct timeline_task *task) {
    const struct capture_task *facts = &task->facts;
    const int64_t elapsed_ns = facts->end_ns - facts->start_ns;
    if (facts->yield_count >= MIN_SPIN_POLLS && !(facts->flags & CAPTURE_TASK_REPEAT) && elapsed_ns > 0 &&
        (uint64_t)elapsed_ns / facts->yield_count < MAX_SPIN_INTERVAL_NS &&
        !evidence_add(
            &ledger->evidence[task->device && task->device->is_own][REPORT_BUSY_POLL], task->name->index, elapsed_ns,
            (struct report_span){facts->start_ns, elapsed_ns, task->device ? task->device->index : REPORT_NO_INDEX}))
        return false;
    if (!task->device || (facts->flags & (CAPTURE_TASK_READY | CAPTURE_TASK_REPEAT)) != CAPTURE_TASK_READY)
        return true;
    struct ledger_device *device = device_of(ledger, task->device);
    if (!device)
        return false;
    if (device->blind_queue && device->blind_queue->process == task->process &&
        (facts->submission >= device->blind_id || !facts->submission))
        device->blind_queue = NULL;
    if (device->wait.process != task->process ||
        unnoticed_ns(device, facts) >= unnoticed_ns(device, &device->wait.facts))
        device->wait = *task;
    return true;
}

bool ledger_add_compile(struct ledger *ledger, const struct timeline_compile *compile) {
    if (!ARRAY_REACH(&ledger->compiles, compile->process->index))
        return false;
    ledger_compiles *kept = &ledger->compiles.items[compile->process->index];
    if (kept->count == MAX_KEPT_COMPILES) {
        kept->count /= 2;
        memcpy(kept->items, kept->items + kept->count, kept->count * sizeof *kept->items);
    }
    const struct ledger_compile span = {
        .start_ns = kept->count ? max_of(compile->start_ns, kept->items[kept->count - 1].end_ns) : compile->start_ns,
        .end_ns = compile->start_ns + compile->duration_ns,
        .subject = compile->kernel ? compile->kernel->index + 1 : 0};
    return span.end_ns <= span.start_ns || ARRAY_PUSH(kept, span);
}

static struct report_span span_of(const struct entry *entry, int64_t start_ns, int64_t end_ns) {
    return (struct report_span){start_ns, end_ns - start_ns, entry->lap->queue->device->index};
}

static inline bool lose(const struct entry *entry, enum report_kind kind, uint32_t subject, int64_t ns,
                        struct report_span span) {
    if (ns <= 0)
        return true;
    entry->device->now.lost_ns[kind] += ns;
    entry->device->now.counts[kind]++;
    return evidence_add(&entry->evidence[kind], subject, ns, span);
}

/* The part of a compile that lies in the gap, before the release. Empty or less if there is none. */
static struct report_span compile_in_gap(const struct entry *entry, const struct ledger_compile *compile,
                                         const struct gap *gap) {
    return span_of(entry, max_of(compile->start_ns, gap->start_ns),
                   min_of(compile->end_ns, min_of(gap->release_ns, gap->end_ns)));
}

static bool explain_gap(const struct ledger *ledger, const struct entry *entry, struct gap *gap) {
    const struct timeline_process *process = entry->lap->queue->process;
    struct ledger_device *device = entry->device;
    const ledger_compiles *compiles =
        process->index < ledger->compiles.count ? &ledger->compiles.items[process->index] : &(ledger_compiles){0};
    size_t first = compiles->count;
    for (; first && compiles->items[first - 1].end_ns > gap->start_ns; first--)
        gap->compiling_ns += max_of(compile_in_gap(entry, &compiles->items[first - 1], gap).duration_ns, 0);
    gap->wait = device->wait.process == process ? &device->wait.facts : NULL;

    struct gap_parts parts = gap_split(gap);
    if (!entry->lap->submission) { /* a session is not submitted, so nothing could be batched */
        parts.starved_ns += parts.round_trip_ns;
        parts.round_trip_ns = 0;
    }
    device->now.unexplained_ns += parts.unexplained_ns;
    device->now.starved_after_wait_ns += parts.followed_wait ? parts.starved_ns : 0;
    for (size_t i = first; i < compiles->count; i++) {
        const struct report_span span = compile_in_gap(entry, &compiles->items[i], gap);
        const int64_t ns = up_to(span.duration_ns, parts.compile_ns);
        parts.compile_ns -= ns;
        if (!lose(entry, REPORT_COMPILE_STALL, compiles->items[i].subject, ns, span))
            return false;
    }
    const uint32_t task = gap->wait ? device->wait.name->index : 0;
    const struct report_span whole = span_of(entry, gap->start_ns, gap->end_ns);
    return lose(entry, REPORT_SLOW_POLL, task, parts.slow_poll_ns, whole) &&
           lose(entry, REPORT_SYNC_ROUND_TRIP, task, parts.round_trip_ns, whole) &&
           lose(entry, REPORT_GPU_STARVED, entry->row + 1, parts.starved_ns, whole);
}

static bool enter_gap(const struct ledger *ledger, const struct entry *entry) {
    const struct timeline_lap *lap = entry->lap;
    const struct timeline_submission *submission = lap->submission;
    struct ledger_device *device = entry->device;
    struct gap gap = {.start_ns = device->now.busy_until_ns,
                      .end_ns = lap->start_ns,
                      .release_ns = lap->start_ns,
                      .error_ns = lap->queue->device->clock_error_ns};
    if (submission) {
        gap.release_ns = submission->release_ns;
        gap.call_ns = submission->call_ns;
    }
    /* The host answers neither for a pause within a batch, nor for the first launch: nothing could hide that. */
    const bool is_unavoidable = submission && (lap->start_ns != submission->start_ns ||
                                               (gap.start_ns == device->start_ns && gap.release_ns <= gap.start_ns));
    if (device->is_blind || (entry->class == CLASS_EXCLUDED && !(submission && submission->dispatch_count)))
        device->now.unobserved_ns += gap.end_ns - gap.start_ns;
    else if (is_unavoidable)
        device->now.unexplained_ns += gap.end_ns - gap.start_ns;
    else
        return explain_gap(ledger, entry, &gap);
    return true;
}

/* Adds an interval that starts no earlier than the others to the unions. Returns by how much that of work grew. */
static inline int64_t occupy(struct ledger_totals *totals, enum lap_class class, int64_t start_ns, int64_t end_ns) {
    totals->busy_ns += max_of(end_ns - max_of(start_ns, totals->busy_until_ns), 0);
    totals->busy_until_ns = max_of(totals->busy_until_ns, end_ns);
    if (class == CLASS_TRANSFER)
        return 0;
    const int64_t fresh_ns = max_of(end_ns - max_of(start_ns, totals->work_until_ns), 0);
    totals->work_until_ns = max_of(totals->work_until_ns, end_ns);
    *(class == CLASS_WORK ? &totals->work_ns : &totals->excluded_ns) += fresh_ns;
    return fresh_ns;
}

static void open_window(const struct ledger *ledger, const struct entry *entry) {
    const struct timeline_lap *lap = entry->lap;
    struct ledger_device *device = entry->device;
    const int64_t earlier_until_ns = device->now.busy_until_ns;
    device->is_open = true;
    device->start_ns = device->end_ns =
        lap->submission ? min_of(max_of(lap->submission->submit_ns, ledger->run->from_ns), lap->start_ns)
                        : lap->start_ns;
    device->now = (struct ledger_totals){.busy_until_ns = device->start_ns, .work_until_ns = device->start_ns};
    device->at_end = device->now;
    if (earlier_until_ns)
        occupy(&device->now, device->earlier_class, device->start_ns, earlier_until_ns);
}

int64_t ledger_launch_floor_ns(const struct capture_queue *queue) {
    return queue->check.launch_floor_ns ? min_of(queue->check.launch_floor_ns, MAX_LAUNCH_FLOOR_NS)
                                        : USUAL_LAUNCH_FLOOR_NS;
}

/* The lanes of a workgroup's subgroups that hold no thread, as a share; 0 if they are few or unknown. */
static double idle_lane_share(const struct timeline_kernel *kernel, uint32_t subgroup_size) {
    const uint32_t *size = kernel->facts.workgroup;
    const uint64_t threads = (uint64_t)size[0] * size[1] * size[2];
    const uint64_t idle = subgroup_size ? -threads & (subgroup_size - 1) : 0;
    return idle && idle * 3 >= threads ? (double)idle / (double)(threads + idle) : 0;
}

/* The losses within a lap of dispatches, of which `fresh_ns` is not hidden behind other work. */
static bool estimate(const struct entry *entry, int64_t fresh_ns) {
    const struct timeline_lap *lap = entry->lap;
    const struct timeline_queue *queue = lap->queue;
    const struct report_span span = span_of(entry, lap->start_ns, lap->start_ns + lap->duration_ns);
    /* A GPU launches a group's dispatches side by side, and a CPU one after another. */
    const int64_t floor_ns =
        ledger_launch_floor_ns(&queue->facts) * (queue->device->facts.is_cpu ? lap->member_count : 1);
    const int64_t launch_ns =
        floor_ns + (lap->flags & CAPTURE_LAP_END_STAMP ? min_of(queue->facts.check.end_stamp_ns, floor_ns) : 0);
    if (lap->duration_ns < launch_ns + floor_ns)
        return lose(entry, REPORT_TINY_DISPATCHES, entry->row, min_of(launch_ns, fresh_ns), span);
    if (lap->duration_ns >= LONG_KERNEL_NS * lap->member_count &&
        !evidence_add(&entry->evidence[REPORT_LONG_KERNEL], entry->row, lap->duration_ns, span))
        return false;
    if (lap->flags & TIMELINE_LAP_MIXED)
        return true;
    const double idle = idle_lane_share(lap->members[0]->kernel, queue->device->facts.subgroup_size);
    return idle == 0 || lose(entry, REPORT_INEFFICIENT_WORKGROUPS, entry->row,
                             min_of((int64_t)(idle * (double)(lap->duration_ns - launch_ns)), fresh_ns), span);
}

static bool enter_transfer(const struct entry *entry) {
    const struct timeline_lap *lap = entry->lap;
    const uint32_t direction = lap->members[0]->facts.kind - CAPTURE_WORK_UPLOAD;
    entry->device->now.transfers[direction].count += lap->member_count;
    entry->device->now.transfers[direction].ns += lap->duration_ns;
    entry->device->now.counts[REPORT_TRANSFER_HEAVY] += lap->member_count;
    return evidence_add(&entry->evidence[REPORT_TRANSFER_HEAVY], direction, lap->duration_ns,
                        span_of(entry, lap->start_ns, lap->start_ns + lap->duration_ns));
}

static inline void classify(struct entry *entry) {
    bool only_transfers = true;
    for (uint32_t i = 0; i < entry->lap->member_count; i++) {
        const struct timeline_work *work = entry->lap->members[i];
        entry->dispatches += work->kernel && !work->excluded;
        entry->memory_bytes = sum_saturating(entry->memory_bytes, work->facts.memory_bytes);
        only_transfers &= work->facts.kind >= CAPTURE_WORK_UPLOAD && work->facts.kind <= CAPTURE_WORK_COPY;
    }
    entry->class = only_transfers ? CLASS_TRANSFER : CLASS_WORK;
    if (entry->row == REPORT_NO_INDEX)
        entry->class = CLASS_EXCLUDED;
}

static inline void use_queue(struct ledger_queue *queue, const struct entry *entry) {
    const struct timeline_lap *lap = entry->lap;
    const struct ledger_device *device = entry->device;
    if (entry->class != CLASS_EXCLUDED) {
        queue->usage.total_ns += lap->duration_ns;
        queue->usage.operations += lap->member_count;
        queue->usage.dispatches += entry->dispatches;
        if (entry->memory_bytes != CAPTURE_UNKNOWN_BYTES) {
            queue->usage.memory_bytes = sum_saturating(queue->usage.memory_bytes, entry->memory_bytes);
            queue->known_bytes_ns += lap->duration_ns;
        }
    }
    if (!device->is_open)
        return;
    const int64_t start_ns = max_of(max_of(lap->start_ns, queue->busy_until_ns), device->start_ns);
    queue->busy_until_ns = max_of(start_ns, lap->start_ns + lap->duration_ns);
    queue->usage.busy_ns += queue->busy_until_ns - start_ns;
    queue->late_ns = (queue->late_after == device->dispatch_laps ? queue->late_ns : 0) +
                     max_of(queue->busy_until_ns - max_of(start_ns, device->end_ns), 0);
    queue->late_after = device->dispatch_laps;
}

static inline bool enter_lap(const struct ledger *ledger, const struct entry *entry, bool extends_window) {
    const struct timeline_lap *lap = entry->lap;
    struct ledger_device *device = entry->device;
    const int64_t end_ns = lap->start_ns + lap->duration_ns;
    if (extends_window) {
        device->end_ns = max_of(device->end_ns, end_ns);
        device->dispatch_laps++;
    } else if (device->ends_now) {
        device->at_end = device->now;
    }
    device->ends_now = extends_window;
    if (lap->start_ns > device->now.busy_until_ns && !enter_gap(ledger, entry))
        return false;
    const int64_t fresh_ns = occupy(&device->now, entry->class, lap->start_ns, end_ns);
    if (entry->class == CLASS_TRANSFER)
        return enter_transfer(entry);
    return entry->dispatches != lap->member_count || estimate(entry, fresh_ns);
}

bool ledger_add_lap(struct ledger *ledger, const struct timeline_lap *lap, uint32_t row) {
    struct ledger_device *device = device_of(ledger, lap->queue->device);
    if (!device || !ARRAY_REACH(&ledger->queues, lap->queue->index))
        return false;
    struct entry entry = {
        .lap = lap, .device = device, .evidence = ledger->evidence[lap->queue->device->is_own], .row = row};
    classify(&entry);
    const bool extends_window = lap->submission ? entry.dispatches : entry.class != CLASS_EXCLUDED;
    if (!device->is_open && (extends_window || (lap->submission && lap->submission->dispatch_count)))
        open_window(ledger, &entry);
    if (device->is_open) {
        if (!enter_lap(ledger, &entry, extends_window))
            return false;
    } else if (lap->start_ns + lap->duration_ns > device->now.busy_until_ns) {
        device->now.busy_until_ns = lap->start_ns + lap->duration_ns;
        device->earlier_class = entry.class;
    }
    device->is_blind = device->blind_queue || (lap->submission && lap->submission->incomplete);
    use_queue(&ledger->queues.items[lap->queue->index], &entry);
    return true;
}

const struct ledger_totals *ledger_window(const struct ledger_device *device) {
    return device->ends_now ? &device->now : &device->at_end;
}

struct report_split ledger_split(const struct ledger_totals *totals, int64_t start_ns, int64_t end_ns) {
    struct report_split split = {.window_ns = end_ns - start_ns, .unexplained_ns = totals->unexplained_ns};
    memcpy(split.lost_ns, totals->lost_ns, sizeof split.lost_ns);
    /* Other work may run on past the last dispatch. */
    const int64_t busy_ns = totals->busy_ns - max_of(totals->busy_until_ns - end_ns, 0);
    const int64_t overrun_ns = max_of(totals->work_until_ns - end_ns, 0);
    const int64_t excluded_ns = up_to(totals->excluded_ns - overrun_ns, busy_ns);
    split.useful_ns = up_to(totals->work_ns + totals->excluded_ns - overrun_ns - excluded_ns, busy_ns - excluded_ns);
    split.unobserved_ns = totals->unobserved_ns + excluded_ns;
    split.lost_ns[REPORT_TRANSFER_HEAVY] = busy_ns - excluded_ns - split.useful_ns;
    const enum report_kind estimates[] = {REPORT_TINY_DISPATCHES, REPORT_INEFFICIENT_WORKGROUPS};
    for (size_t i = 0; i < COUNT_OF(estimates); i++) {
        split.lost_ns[estimates[i]] = min_of(split.lost_ns[estimates[i]], split.useful_ns);
        split.useful_ns -= split.lost_ns[estimates[i]];
    }
    return split;
}

struct report_usage ledger_queue_usage(const struct ledger *ledger, const struct timeline_queue *queue) {
    if (queue->index >= ledger->queues.count || queue->device->index >= ledger->devices.count)
        return (struct report_usage){0};
    const struct ledger_queue *sums = &ledger->queues.items[queue->index];
    const struct ledger_device *device = &ledger->devices.items[queue->device->index];
    struct report_usage usage = sums->usage;
    usage.busy_ns -=
        sums->late_after == device->dispatch_laps ? sums->late_ns : max_of(sums->busy_until_ns - device->end_ns, 0);
    usage.busy_ns = up_to(usage.busy_ns, device->end_ns - device->start_ns);
    usage.busy_share = share_of((double)usage.busy_ns, (double)(device->end_ns - device->start_ns));
    usage.bytes_per_s = share_of((double)usage.memory_bytes * NS_PER_S, (double)sums->known_bytes_ns);
    return usage;
}

void ledger_free(struct ledger *ledger) {
    ARRAY_EACH (compiles, &ledger->compiles)
        ARRAY_FREE(compiles);
    for (size_t side = 0; side < COUNT_OF(ledger->evidence); side++)
        for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++)
            ARRAY_FREE(&ledger->evidence[side][kind].subjects);
    ARRAY_FREE(&ledger->compiles);
    ARRAY_FREE(&ledger->devices);
    ARRAY_FREE(&ledger->queues);
}
