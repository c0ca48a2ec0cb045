/* The ledger's idle time: what the host was doing, and so what each gap is put down to. */
#include "base/clock.h"
#include "report/ledger/gap.h"
#include "report/ledger/ledger.h"

enum {
    MAX_KEPT_COMPILES = 8192,
    MAX_LATE_LOSSES = 16384,
    MIN_SPIN_POLLS = 4,
    MAX_FOLLOWED_DEVICES = 16,
};

/* A shorter pause between submitted laps is the driver's own. */
#define MIN_HOLD_NS (50 * NS_PER_US)
/* Linux's timer slack: polls that are closer have no sleep between them. */
#define MAX_SPIN_INTERVAL_NS (50 * NS_PER_US)

bool ledger_add_submission(struct ledger *ledger, const struct timeline_submission *submission) {
    struct ledger_device *device = ledger_device_of(ledger, submission->queue->device);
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

/* A thread that is held up may be the one that feeds any device. */
bool ledger_add_overhead(struct ledger *ledger, const struct timeline_overhead *overhead) {
    if (overhead->device && !ledger_device_of(ledger, overhead->device))
        return false;
    const size_t first = overhead->device ? overhead->device->index : 0;
    for (size_t i = first; i < (overhead->device ? first + 1 : ledger->devices.count); i++)
        overhead_add(&ledger->devices.items[i].overhead, overhead->start_ns,
                     overhead->start_ns + overhead->duration_ns);
    return true;
}

/* No gap that is still to come starts before this. */
static int64_t needed_ns(const struct ledger *ledger) {
    if (ledger->devices.count > MAX_FOLLOWED_DEVICES)
        return INT64_MIN;
    int64_t least_ns = INT64_MAX;
    for (size_t i = 0; i < ledger->devices.count; i++)
        if (ledger->devices.items[i].is_open && !ledger->run->devices.items[i]->is_own)
            least_ns = min_of(least_ns, ledger->devices.items[i].now.busy_until_ns);
    return least_ns;
}

__attribute__((noinline)) bool ledger_add_session(struct ledger *ledger, const struct timeline_lap *session) {
    return host_add_session(&ledger->host, session, needed_ns(ledger));
}

/* A stop is no part of the window of any device that the process uses. */
bool ledger_add_activity(struct ledger *ledger, const struct timeline_activity *activity) {
    const struct capture_activity *facts = &activity->facts;
    if (facts->kind != CAPTURE_ACTIVITY_STOPPED)
        return host_add_activity(&ledger->host, activity, needed_ns(ledger));
    ledger->stopped_ns = min_of(ledger->stopped_ns + facts->duration_ns, CAPTURE_MAX_TIME_NS);
    ARRAY_EACH (queue, &ledger->run->queues)
        if ((*queue)->process == activity->process &&
            !ledger_add_overhead(ledger,
                                 &(struct timeline_overhead){(*queue)->device, facts->start_ns, facts->duration_ns}))
            return false;
    return true;
}

static int64_t unnoticed_ns(const struct ledger_device *device, const struct capture_task *wait) {
    return wait->end_ns - overhead_after(&device->overhead, max_of(device->now.busy_until_ns, wait->start_ns));
}

bool ledger_add_task(struct ledger *ledger, const struct timeline_task *task) {
    const struct capture_task *facts = &task->facts;
    const int64_t elapsed_ns = facts->end_ns - facts->start_ns;
    struct ledger_device *device = task->device ? ledger_device_of(ledger, task->device) : NULL;
    if (task->device && !device)
        return false;
    const int64_t spun_ns = device ? facts->end_ns - overhead_after(&device->overhead, facts->start_ns) : elapsed_ns;
    if (facts->yield_count >= MIN_SPIN_POLLS && !(facts->flags & CAPTURE_TASK_REPEAT) && spun_ns > 0 &&
        (uint64_t)elapsed_ns / facts->yield_count < MAX_SPIN_INTERVAL_NS &&
        !evidence_add(
            &ledger->evidence[task->device && task->device->is_own][REPORT_BUSY_POLL], task->name->index,
            (struct evidence_sum){1, spun_ns},
            (struct report_span){facts->start_ns, elapsed_ns, task->device ? task->device->index : REPORT_NO_INDEX, 0}))
        return false;
    if (!device || (facts->flags & (CAPTURE_TASK_READY | CAPTURE_TASK_REPEAT)) != CAPTURE_TASK_READY)
        return true;
    device->recent_waits[device->wait_count++ % LEDGER_RECENT_WAITS] =
        (struct ledger_wait){facts->end_ns, facts->thread};
    const bool glances = gap_task_glances(facts) && !device->spinner.credit;
    const bool spins = facts->yield_count && !glances && gap_task_spins(&device->spinner, task);
    if (device->blind_queue && device->blind_queue->process == task->process &&
        (facts->submission >= device->blind_id || !facts->submission))
        device->blind_queue = NULL;
    if (glances)
        return true;
    /* A look at older work, which is long done, does not hold the next submission up. */
    if (!facts->yield_count && facts->start_ns > device->now.busy_until_ns && device->latest_process == task->process &&
        facts->submission < device->latest_id && elapsed_ns < MIN_HOLD_NS)
        return true;
    if (device->wait.process != task->process ||
        unnoticed_ns(device, facts) >= unnoticed_ns(device, &device->wait.facts)) {
        device->wait = *task;
        device->wait_spins = spins;
    }
    return true;
}

/* One gap may hold more compiles than are kept. So the older half is joined in pairs, which keeps its time. */
static void join_older_compiles(ledger_compiles *kept) {
    struct ledger_compile *items = kept->items;
    const size_t pair_count = kept->count / 4;
    for (size_t i = 0; i < pair_count; i++) {
        const struct ledger_compile first = items[2 * i], second = items[2 * i + 1];
        items[i] = (struct ledger_compile){.start_ns = second.start_ns - (first.end_ns - first.start_ns),
                                           .end_ns = second.end_ns,
                                           .subject = first.subject == second.subject ? first.subject : 0};
    }
    memmove(items + pair_count, items + 2 * pair_count, (kept->count - 2 * pair_count) * sizeof *items);
    kept->count -= pair_count;
}

bool ledger_add_compile(struct ledger *ledger, const struct timeline_compile *compile) {
    if (!ARRAY_REACH(&ledger->compiles, compile->process->index))
        return false;
    ledger_compiles *kept = &ledger->compiles.items[compile->process->index];
    if (kept->count == MAX_KEPT_COMPILES)
        join_older_compiles(kept);
    const struct ledger_compile span = {
        .start_ns = kept->count ? max_of(compile->start_ns, kept->items[kept->count - 1].end_ns) : compile->start_ns,
        .end_ns = compile->start_ns + compile->duration_ns,
        .subject = compile->kernel ? compile->kernel->index + 1 : 0};
    return span.end_ns <= span.start_ns || ARRAY_PUSH(kept, span);
}

/* The part of a compile that lies in the gap, before the release. Empty or less if there is none. */
static struct report_span compile_in_gap(const struct ledger_entry *entry, const struct ledger_compile *compile,
                                         const struct gap *gap) {
    const int64_t start_ns = max_of(compile->start_ns, gap->start_ns);
    return ledger_span(entry, start_ns, min_of(compile->end_ns, min_of(gap->release_ns, gap->end_ns)) - start_ns);
}

/* Books what the host did while the device starved: after its wait, and between its compiles. */
static __attribute__((noinline)) bool find_fillers(struct ledger *ledger, const struct gap *gap,
                                                   const struct gap_parts *parts, const ledger_compiles *compiles,
                                                   struct host_gap *filled) {
    const int64_t start_ns = parts->followed_wait ? max_of(gap->start_ns, gap->wait->end_ns) : gap->start_ns;
    int64_t end_ns = min_of(gap->release_ns, gap->end_ns);
    for (size_t i = compiles->count; i-- && compiles->items[i].end_ns > start_ns;) {
        if (!host_fill(&ledger->host, filled, compiles->items[i].end_ns, end_ns))
            return false;
        end_ns = min_of(end_ns, compiles->items[i].start_ns);
    }
    return host_fill(&ledger->host, filled, start_ns, end_ns);
}

static bool admit_late_losses(const struct ledger_entry *entry) {
    ARRAY_EACH (loss, &entry->device->late_losses)
        if (!evidence_add(&entry->evidence[loss->kind], loss->subject, loss->sum, loss->span))
            return false;
    entry->device->late_losses.count = 0;
    return true;
}

bool ledger_extend_window(struct ledger *ledger, const struct ledger_entry *entry) {
    ledger->host.extensions++;
    return admit_late_losses(entry);
}

/* A finding must not name a gap that comes after the last dispatch, as before a last download. */
static inline bool lose_idle(const struct ledger_entry *entry, enum report_kind kind, uint32_t subject,
                             struct evidence_sum sum, struct report_span span) {
    struct ledger_device *device = entry->device;
    if (device->ends_now || sum.ns <= 0)
        return ledger_lose(entry, kind, subject, sum, span);
    device->now.lost_ns[kind] += sum.ns;
    device->now.counts[kind] += sum.count;
    return (device->late_losses.count < MAX_LATE_LOSSES || admit_late_losses(entry)) &&
           ARRAY_PUSH(&device->late_losses, (struct ledger_late_loss){kind, subject, sum, span});
}

/* Each part is shown where it lies: noticing late at the gap's start, launching at its end, and starving between. */
static bool lose_parts(const struct ledger_entry *entry, const struct gap *gap, const struct gap_parts *parts,
                       uint32_t filler) {
    const uint32_t task = gap->wait ? entry->device->wait.name->index : 0;
    const int64_t end_ns = gap->end_ns - parts->unexplained_ns;
    const int64_t fed_ns =
        parts->followed_wait ? max_of(min_of(gap->release_ns, end_ns), gap->start_ns + parts->starved_ns) : end_ns;
    struct report_span starved = ledger_span(entry, fed_ns - parts->starved_ns, parts->starved_ns);
    starved.filler = filler;
    return lose_idle(entry, REPORT_SLOW_POLL, task, (struct evidence_sum){1, parts->slow_poll_ns},
                     ledger_span(entry, gap->start_ns, parts->slow_poll_ns)) &&
           lose_idle(entry, REPORT_SYNC_ROUND_TRIP, task, (struct evidence_sum){1, parts->round_trip_ns},
                     ledger_span(entry, end_ns - parts->round_trip_ns, parts->round_trip_ns)) &&
           lose_idle(entry, REPORT_GPU_STARVED, entry->rows[0] + 1, (struct evidence_sum){1, parts->starved_ns},
                     starved);
}

static bool blame_host(struct ledger *ledger, const struct ledger_entry *entry, struct gap *gap) {
    const struct timeline_process *process = entry->laps->queue->process;
    struct ledger_device *device = entry->device;
    const ledger_compiles *compiles =
        process->index < ledger->compiles.count ? &ledger->compiles.items[process->index] : &(ledger_compiles){0};
    size_t first = compiles->count;
    for (; first && compiles->items[first - 1].end_ns > gap->start_ns; first--)
        gap->compiling_ns += max_of(compile_in_gap(entry, &compiles->items[first - 1], gap).duration_ns, 0);
    gap->wait = device->wait.process == process ? &device->wait.facts : NULL;
    const struct timeline_submission *submission = entry->laps->submission;
    const uint32_t thread = device->wait.facts.thread;
    gap->waited_by_ns = max_of(gap->release_ns, submission ? timeline_waited_by_ns(submission, thread) : INT64_MIN);
    gap->wait_spins = device->wait_spins;

    struct gap_parts parts = gap_split(gap);
    if (!submission) { /* a session is not submitted, so it makes no round trip */
        parts.starved_ns += parts.round_trip_ns;
        parts.round_trip_ns = 0;
    }
    device->now.unexplained_ns += parts.unexplained_ns;
    device->now.lost_core_ns += parts.lost_core_ns;
    struct host_gap filled = {submission, parts.starved_ns, parts.starved_ns, 0, 0, !device->ends_now};
    if (parts.starved_ns) {
        device->now.starved_after_wait_ns += parts.followed_wait ? parts.starved_ns : 0;
        device->now.starved_in_submit_ns += parts.was_submitting ? parts.starved_ns : 0;
        if (submission && (ledger->host.calls.count || ledger->host.threads.count) &&
            !find_fillers(ledger, gap, &parts, compiles, &filled))
            return false;
    }
    for (size_t i = first; i < compiles->count; i++) {
        const struct report_span span = compile_in_gap(entry, &compiles->items[i], gap);
        const int64_t ns = up_to(span.duration_ns, parts.compile_ns);
        parts.compile_ns -= ns;
        if (!lose_idle(entry, REPORT_COMPILE_STALL, compiles->items[i].subject, (struct evidence_sum){1, ns}, span))
            return false;
    }
    return lose_parts(entry, gap, &parts, filled.largest);
}

/* Takes off the gap's start the flush that stamps add to a command buffer on some drivers. That costs nothing where the
 * host neither had more work ready nor waited for this. */
static int64_t cut_flush(const struct ledger_device *device, const struct timeline_queue *queue, struct gap *gap) {
    const int64_t ns = up_to(queue->facts.check.buffer_flush_ns, gap->end_ns - gap->start_ns);
    const bool was_waited_for = device->wait.process == queue->process && device->wait.facts.end_ns >= gap->start_ns &&
                                device->wait.facts.start_ns <= gap->start_ns + ns;
    if (gap->release_ns > gap->start_ns + ns && !was_waited_for)
        return 0;
    gap->start_ns += ns;
    return ns;
}

__attribute__((noinline)) bool ledger_explain_gap(struct ledger *ledger, const struct ledger_entry *entry) {
    const struct timeline_lap *lap = entry->laps;
    const struct timeline_submission *submission = lap->submission;
    struct ledger_device *device = entry->device;
    struct gap gap = {.start_ns = device->now.busy_until_ns, .end_ns = lap->start_ns, .release_ns = lap->start_ns};
    if (submission) {
        gap.release_ns = submission->release_ns;
        gap.call_ns = submission->call_ns;
        gap.error_ns = submission->clock_error_ns;
    }
    const bool is_first = gap.start_ns == device->start_ns;
    device->now.overhead_ns += overhead_cut(&device->overhead, &gap);
    if (!is_first && !device->is_blind)
        device->now.flush_ns += cut_flush(device, lap->queue, &gap);
    /* The layer starts a lap that waited for an event at the time when the host set it. */
    const bool was_held = (lap->flags & CAPTURE_LAP_UNCERTAIN) && gap.release_ns <= gap.start_ns &&
                          gap.end_ns - gap.start_ns > MIN_HOLD_NS;
    if (was_held)
        gap.release_ns = gap.end_ns;
    /* The host could have avoided neither a pause within a submission, nor the time of the very first launch. */
    const bool is_unavoidable = submission && !was_held &&
                                (lap->start_ns != submission->start_ns || (is_first && gap.release_ns <= gap.start_ns));
    if (device->is_blind || (entry->class == LEDGER_EXCLUDED && !(submission && submission->dispatch_count)))
        device->now.unobserved_ns += gap.end_ns - gap.start_ns;
    else if (is_unavoidable)
        device->now.unexplained_ns += gap.end_ns - gap.start_ns;
    else
        return blame_host(ledger, entry, &gap);
    return true;
}
