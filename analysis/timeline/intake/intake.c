#include "timeline/intake/intake.h"

#include "base/numbers.h"
#include "capture/format/words.h"
#include "timeline/pauses.h"

/* Gives the queue its inbox, or brings it up to date. */
static __attribute__((noinline)) bool take_queue(struct intake *intake, const struct capture_tables *tables,
                                                 uint32_t id) {
    const struct timeline_device *device = intake_device_of(intake, tables, tables->queues[id]->device);
    const struct timeline_queue *queue =
        device ? catalog_queue(intake->catalog, intake->process, device, tables->queues[id]) : NULL;
    if (!queue || !ARRAY_REACH(&intake->inboxes, id))
        return false;
    struct inbox **inbox = &intake->inboxes.items[id];
    if (!*inbox || (*inbox)->queue != queue)
        *inbox = merge_new_inbox(intake->merge, queue, intake->counts);
    return *inbox != NULL;
}

static bool has_inbox(const struct intake *intake, uint32_t queue) {
    return queue < intake->inboxes.count && intake->inboxes.items[queue];
}

static bool take_clock(struct intake *intake, const struct capture_tables *tables, const struct capture_clock *clock) {
    struct timeline_device *device = intake_device_of(intake, tables, clock->device);
    if (device) {
        device->calibrated = clock->calibrated;
        device->clock_error_ns = up_to(clock->error_ns, CAPTURE_MAX_DURATION_NS);
    }
    return device != NULL;
}

/* For times where 0 means none. */
static int64_t shifted_if_set(const struct intake *intake, int64_t time_ns) {
    return time_ns ? time_ns + intake->shift_ns : 0;
}

static const struct timeline_device *own_device(struct intake *intake) {
    if (!intake->own_device)
        intake->own_device = catalog_own_device(intake->catalog, intake->process);
    return intake->own_device;
}

static __attribute__((noinline)) bool take_thread(struct intake *intake, uint32_t thread) {
    intake->inbox = NULL;
    return own_device(intake) && (intake->thread = catalog_queue(intake->catalog, intake->process, intake->own_device,
                                                                 &(struct capture_queue){.id = thread}));
}

static bool take_submission(struct intake *intake, const struct capture_tables *tables,
                            const struct capture_record *record) {
    const struct capture_submission *facts = record->submission;
    if (!facts->queue)
        return take_thread(intake, facts->thread);
    if (!has_inbox(intake, facts->queue) && !take_queue(intake, tables, facts->queue))
        return false;
    struct inbox *inbox = intake->inbox = intake->inboxes.items[facts->queue];
    const bool incomplete = intake->missing_work;
    intake->missing_work = false;
    if (record->resumed && merge_open_submission(inbox)->queue && merge_open_submission(inbox)->id == facts->id) {
        merge_open_submission(inbox)->incomplete |= incomplete;
        return true;
    }
    const int64_t submit_ns = facts->submit_ns + intake->shift_ns;
    intake->progress_ns = max_of(intake->progress_ns, submit_ns);
    struct timeline_submission *submission =
        merge_add_submission(intake->merge, inbox, facts, submit_ns, intake_in_window(intake, submit_ns));
    if (!submission)
        return false;
    const int64_t signal_ns = shifted_if_set(intake, facts->signal_ns);
    submission->release_ns = signal_ns ? max_of(submit_ns, signal_ns) : submit_ns;
    submission->incomplete = incomplete;
    return true;
}

/* As merge_add_event(). */
static struct inbox_event *add_event(struct intake *intake, enum inbox_kind kind, int64_t time_ns) {
    struct inbox **inbox = kind == INBOX_ACTIVITY ? &intake->activity_inbox : &intake->host_inbox;
    if (kind != INBOX_ACTIVITY)
        intake->progress_ns = max_of(intake->progress_ns, time_ns);
    if (!*inbox && !(*inbox = merge_new_inbox(intake->merge, NULL, intake->counts)))
        return NULL;
    return merge_add_event(intake->merge, *inbox, kind, time_ns);
}

static __attribute__((noinline)) bool take_sessions(struct intake *intake, const struct capture_lap *read,
                                                    int64_t start_ns) {
    for (uint32_t i = 0; i < read->work_count; i++) {
        struct inbox_event *event = add_event(intake, INBOX_SESSION, start_ns);
        if (!event)
            return false;
        event->session =
            (struct inbox_session){read->duration_ns, intake->works.items[read->works[i]].work, intake->thread};
    }
    return true;
}

/* For a lap with works that have not been looked up, as the first lap of a part always is. */
static __attribute__((noinline)) bool prepare_lap(struct intake *intake, const struct capture_tables *tables,
                                                  const struct capture_lap *read, int64_t start_ns) {
    intake->catalog->run.lacks_oldest |= intake->follows_removed && start_ns > intake->from_ns;
    intake->follows_removed = false;
    for (uint32_t i = 0; intake_in_window(intake, start_ns) && i < read->work_count; i++)
        if (!intake->works.items[read->works[i]].work && !intake_look_up_work(intake, tables, read->works[i]))
            return false;
    return true;
}

static inline bool take_lap(struct intake *intake, const struct capture_tables *tables,
                            const struct capture_lap *read) {
    const int64_t start_ns = read->start_ns + intake->shift_ns;
    uint32_t dispatches = intake->works.items[read->works[0]].is_dispatch;
    bool is_prepared = intake->works.items[read->works[0]].work;
    for (uint32_t i = 1; i < read->work_count; i++) {
        dispatches += intake->works.items[read->works[i]].is_dispatch;
        is_prepared &= intake->works.items[read->works[i]].work != NULL;
    }
    if (!is_prepared && !prepare_lap(intake, tables, read, start_ns))
        return false;
    intake->read.timed += dispatches;
    intake->read_sessions += !intake->inbox && !dispatches;
    intake->progress_ns = max_of(intake->progress_ns, start_ns);
    if (!intake_in_window(intake, start_ns)) {
        intake->counts->missed[CAPTURE_MISS_OUTSIDE_WINDOW] += dispatches;
        return true;
    }
    return intake->inbox ? merge_add_lap(intake->merge, intake->inbox, read, start_ns, intake->works.items)
                         : take_sessions(intake, read, start_ns);
}

/* A miss has no time of its own: it belongs to the submission before it, or if dropped also to what was lost since. */
static void take_miss(struct intake *intake, const struct capture_miss *miss) {
    intake->read.missed[miss->reason] += miss->dispatches;
    intake->counts->missed[miss->reason] += miss->dispatches;
    intake->counts->paused_in_stretch += miss->is_in_stretch ? miss->dispatches : 0;
    if (miss->reason == CAPTURE_MISS_OUTSIDE_WINDOW || miss->reason == CAPTURE_MISS_COUNTED ||
        (miss->reason == CAPTURE_MISS_PAUSED && !miss->is_in_stretch))
        return;
    if (intake->inbox)
        merge_open_submission(intake->inbox)->incomplete = true;
    intake->missing_work |= capture_miss_class(miss->reason) == CAPTURE_DROPPED;
}

static bool take_task(struct intake *intake, const struct capture_tables *tables, const struct capture_task *facts) {
    const int64_t end_ns = facts->end_ns + intake->shift_ns;
    if (!intake_in_window(intake, end_ns))
        return true;
    const struct timeline_label *name = intake_task_name_of(intake, tables, facts->name);
    const bool is_own = tables->process->source == CAPTURE_SOURCE_LIBRARY;
    const struct timeline_device *device = NULL;
    if ((is_own || facts->device) &&
        !(device = is_own ? own_device(intake) : intake_device_of(intake, tables, facts->device)))
        return false;
    struct inbox_event *event = name ? add_event(intake, INBOX_TASK, end_ns) : NULL;
    if (!event)
        return false;
    event->task = (struct timeline_task){intake->process, device, name, *facts};
    event->task.facts.start_ns = facts->start_ns + intake->shift_ns;
    event->task.facts.last_yield_ns = shifted_if_set(intake, facts->last_yield_ns);
    event->task.facts.end_ns = end_ns;
    return true;
}

static bool touches_window(const struct intake *intake, int64_t start_ns, int64_t duration_ns) {
    return start_ns + duration_ns >= intake->from_ns && start_ns < intake->to_ns;
}

static bool take_compile(struct intake *intake, const struct capture_tables *tables,
                         const struct capture_compile *facts) {
    const int64_t start_ns = facts->start_ns + intake->shift_ns;
    if (!touches_window(intake, start_ns, facts->duration_ns))
        return true;
    /* No filter is asked here: the objects whose symbols name the kernel may follow, and a verdict is final. */
    const struct names_kernel *kernel = facts->kernel ? intake_kernel_of(intake, tables, facts->kernel) : NULL;
    struct inbox_event *event = !facts->kernel || kernel ? add_event(intake, INBOX_COMPILE, start_ns) : NULL;
    if (event)
        event->compile =
            (struct timeline_compile){intake->process, kernel, facts->thread, start_ns, facts->duration_ns};
    return event != NULL;
}

static bool take_overhead(struct intake *intake, const struct capture_tables *tables,
                          const struct capture_overhead *facts) {
    const int64_t start_ns = facts->start_ns + intake->shift_ns;
    if (!touches_window(intake, start_ns, facts->duration_ns))
        return true;
    const struct timeline_device *device = facts->queue ? intake_device_of(intake, tables, facts->device) : NULL;
    struct inbox_event *event = !facts->queue || device ? add_event(intake, INBOX_OVERHEAD, start_ns) : NULL;
    if (event)
        event->overhead = (struct timeline_overhead){device, start_ns, facts->duration_ns};
    return event != NULL;
}

static bool take_activity(struct intake *intake, const struct capture_activity *facts) {
    const int64_t start_ns = facts->start_ns + intake->shift_ns;
    if (!touches_window(intake, start_ns, facts->duration_ns))
        return true;
    struct inbox_event *event = add_event(intake, INBOX_ACTIVITY, start_ns);
    if (!event)
        return false;
    event->activity = (struct timeline_activity){intake->process, *facts};
    event->activity.facts.start_ns = start_ns;
    return true;
}

static bool take_note(struct intake *intake, const struct capture_note *note) {
    static const enum timeline_note_kind kinds[CAPTURE_NOTE_KIND_COUNT] = {
        [CAPTURE_NOTE_UNKNOWN_COMMAND] = TIMELINE_NOTE_UNKNOWN_COMMAND,
        [CAPTURE_NOTE_WARNING] = TIMELINE_NOTE_WARNING,
        [CAPTURE_NOTE_LOSS] = TIMELINE_NOTE_LOSS,
    };
    return catalog_note(intake->catalog, kinds[note->kind], note->text);
}

static __attribute__((noinline)) bool take_rarer_record(struct intake *intake, const struct capture_tables *tables,
                                                        const struct capture_record *record) {
    switch (record->kind) {
    case CAPTURE_RECORD_WORK:
        return intake_take_work(intake, record);
    case CAPTURE_RECORD_COMPILE:
        return take_compile(intake, tables, record->compile);
    case CAPTURE_RECORD_ACTIVITY:
        return take_activity(intake, record->activity);
    case CAPTURE_RECORD_OVERHEAD:
        return take_overhead(intake, tables, record->overhead);
    case CAPTURE_RECORD_COUNTS:
        return intake_take_counts(intake, tables, record->counts);
    case CAPTURE_RECORD_UNCOUNTED:
        return intake_take_uncounted(intake, tables, record->uncounted);
    case CAPTURE_RECORD_FILTERED:
        return intake_take_filtered(intake, tables, record->filtered);
    case CAPTURE_RECORD_COMPILER:
        return intake_take_compiler(intake, tables, record->compiler);
    case CAPTURE_RECORD_ROOFS:
        return intake_take_roofs(intake, tables, record->roofs);
    case CAPTURE_RECORD_DEVICE:
        return intake_take_device(intake, record->device->id, record->device);
    case CAPTURE_RECORD_QUEUE:
        return !has_inbox(intake, record->queue->id) || take_queue(intake, tables, record->queue->id);
    case CAPTURE_RECORD_KERNEL:
        return intake_take_kernel(intake, record->kernel->id, record->kernel);
    case CAPTURE_RECORD_LABEL:
        return intake_rename_label(intake, record->label->id, NULL);
    case CAPTURE_RECORD_LABEL_NAME:
        return intake_rename_label(intake, record->label_name->label, record->label_name->name);
    case CAPTURE_RECORD_WORKS_RESET:
        intake->varying_works.count = 0;
        break;
    case CAPTURE_RECORD_OBJECT:
        return names_add_object(intake->catalog->names, record->object);
    case CAPTURE_RECORD_NOTE:
        return take_note(intake, record->note);
    case CAPTURE_RECORD_TOTALS:
        return intake_take_totals(intake, tables, record->totals);
    case CAPTURE_RECORD_CLOCK:
        return take_clock(intake, tables, record->clock);
    case CAPTURE_RECORD_PAUSE:
        return pauses_add(intake->catalog, *record->pause, intake->shift_ns);
    case CAPTURE_RECORD_MISS:
        take_miss(intake, record->miss);
        break;
    case CAPTURE_RECORD_SETTLED:
        intake->settled_ns = max_of(intake->settled_ns, record->settled_ns + intake->shift_ns);
        intake->progress_ns = max_of(intake->progress_ns, intake->settled_ns);
        break;
    case CAPTURE_RECORD_PROCESS:
        intake->has_data |= record->process->part == 0;
        break;
    default:
        break;
    }
    return true;
}

static __attribute__((noinline)) bool tally_record(struct intake *intake, const struct capture_tables *tables,
                                                   const struct capture_record *record) {
    return rolled_over_read(&intake->rolled_over, tables, record);
}

bool intake_record(struct intake *intake, const struct capture_tables *tables, const struct capture_record *record) {
    const enum capture_record_kind kind = record->kind;
    if (intake->catalog->is_survey && kind >= CAPTURE_RECORD_SUBMISSION && kind != CAPTURE_RECORD_MISS &&
        kind != CAPTURE_RECORD_SETTLED)
        return true;
    if (intake->catalog->options.follow && !tally_record(intake, tables, record))
        return false;
    if (kind == CAPTURE_RECORD_LAP)
        return take_lap(intake, tables, &record->lap);
    if (kind == CAPTURE_RECORD_SUBMISSION)
        return take_submission(intake, tables, record);
    return kind == CAPTURE_RECORD_TASK ? take_task(intake, tables, record->task)
                                       : take_rarer_record(intake, tables, record);
}

void intake_free(struct intake *intake) {
    ARRAY_FREE(&intake->devices);
    ARRAY_FREE(&intake->inboxes);
    ARRAY_FREE(&intake->kernels);
    ARRAY_EACH (label, &intake->labels)
        free(label->name);
    ARRAY_FREE(&intake->labels);
    ARRAY_FREE(&intake->works);
    ARRAY_FREE(&intake->varying_works);
    rolled_over_free(&intake->rolled_over);
}
