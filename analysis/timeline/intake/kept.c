/* The records that outlast the size cap, and make no events: those of an inspection, and the totals. */
#include "timeline/inspected.h"
#include "timeline/intake/state.h"

bool intake_take_counts(struct intake *intake, const struct capture_tables *tables,
                        const struct capture_counts *facts) {
    struct timeline_work work = {0};
    struct timeline_counted call = {.device = intake_device_of(intake, tables, facts->device), .facts = *facts};
    call.in_window = intake_in_window(intake, call.facts.submit_ns += intake->shift_ns);
    return call.device && intake_filter_kernel(intake, tables, facts->kernel, &work) &&
           (work.excluded || inspected_add_counts(intake->catalog, tables->process->writer_id, work.kernel, call));
}

bool intake_take_uncounted(struct intake *intake, const struct capture_tables *tables,
                           const struct capture_uncounted *facts) {
    const struct names_kernel *kernel = intake_kernel_of(intake, tables, facts->kernel);
    return kernel && inspected_add_obstacle(intake->catalog, kernel, facts->obstacle);
}

bool intake_take_filtered(struct intake *intake, const struct capture_tables *tables,
                          const struct capture_filtered *facts) {
    const struct names_kernel *kernel = intake_kernel_of(intake, tables, facts->kernel);
    if (kernel)
        names_note_filtered_out(intake->catalog->names, kernel->index);
    return kernel;
}

bool intake_take_compiler(struct intake *intake, const struct capture_tables *tables,
                          const struct capture_compiler *facts) {
    const struct timeline_device *device = intake_device_of(intake, tables, facts->device);
    const struct names_kernel *kernel = device ? intake_kernel_of(intake, tables, facts->kernel) : NULL;
    return kernel && inspected_add_compiler(intake->catalog, kernel, device, facts);
}

bool intake_take_roofs(struct intake *intake, const struct capture_tables *tables, const struct capture_roofs *roofs) {
    struct timeline_device *device = intake_device_of(intake, tables, roofs->device);
    return device && inspected_add_roofs(intake->catalog, device, roofs);
}

static bool keep_rolled_over(struct intake *intake, const struct capture_tables *tables,
                             const struct capture_totals *totals) {
    struct rolled_over *state = &intake->rolled_over;
    struct timeline_run *run = &intake->catalog->run;
    bool fine = true;
    for (uint32_t i = 0; fine && i < totals->kernel_count; i++) {
        struct timeline_work work = {0};
        fine = intake_filter_kernel(intake, tables, totals->kernels[i].kernel, &work);
        const struct timeline_rolled_over entry = {.kernel = work.kernel};
        fine = fine && (work.excluded || rolled_over_set_kernel(state, run, entry, &totals->kernels[i]));
    }
    for (uint32_t i = 0; fine && i < totals->device_count; i++) {
        const struct timeline_rolled_over entry = {.device =
                                                       intake_device_of(intake, tables, totals->devices[i].device)};
        fine = entry.device && rolled_over_set_device(state, run, entry, &totals->devices[i]);
    }
    for (uint32_t i = 0; fine && i < totals->task_count; i++) {
        const struct timeline_rolled_over entry = {.task = intake_task_name_of(intake, tables, totals->tasks[i].name)};
        fine = entry.task && rolled_over_set_task(state, run, entry, &totals->tasks[i]);
    }
    return fine;
}

/* Raises `*read` to the writer's own total, and returns by how much. */
static uint64_t catch_up(uint64_t *read, uint64_t total) {
    const uint64_t unread = total > *read ? total - *read : 0;
    *read += unread;
    return unread;
}

bool intake_take_totals(struct intake *intake, const struct capture_tables *tables,
                        const struct capture_totals *totals) {
    const uint64_t gone = catch_up(&intake->read.timed, totals->timed);
    intake->counts->missed[CAPTURE_MISS_ROLLED_OVER] += gone;
    intake->missing_work |= gone && intake->has_data;
    const uint64_t gone_sessions = catch_up(&intake->read_sessions, totals->session_count);
    intake->counts->rolled_over_sessions += gone_sessions;
    /* Format 1 did not count sessions. */
    const bool may_be_uncounted = !intake->has_data && tables->process->source == CAPTURE_SOURCE_LIBRARY;
    intake->follows_removed |= gone || gone_sessions || may_be_uncounted;
    intake->catalog->run.lacks_oldest |= intake->follows_removed && intake->from_ns == INT64_MIN;
    for (size_t reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        intake->counts->missed[reason] += catch_up(&intake->read.missed[reason], totals->missed[reason]);
    const bool knows_what_was_read = !intake->has_data || intake->catalog->options.follow;
    intake->has_data = true;
    return !knows_what_was_read || intake->is_replay || keep_rolled_over(intake, tables, totals);
}
