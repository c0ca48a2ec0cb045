#include "recording.h"

#include <stdio.h>
#include <string.h>

#include "capture/folder.h"
#include "gpu.h"

#define APPEND(array, ...) (ARRAY_PUSH(array, __VA_ARGS__) ? (void)0 : gpu_fail("out of memory"))

static void *copy_keep(struct recording *recording, const void *bytes, size_t size_bytes) {
    if (size_bytes == 0)
        return NULL;
    void *copy = malloc(size_bytes);
    if (!copy)
        gpu_fail("out of memory");
    APPEND(&recording->copies, copy);
    return memcpy(copy, bytes, size_bytes);
}

static const char *label_path(struct recording *recording, const struct capture_tables *tables, uint32_t id) {
    const struct capture_label *label = tables->labels[id];
    if (!label->parent)
        return label->name;
    char *path;
    if (asprintf(&path, "%s/%s", label_path(recording, tables, label->parent), label->name) < 0)
        gpu_fail("out of memory");
    APPEND(&recording->copies, path);
    return path;
}

static void work_add(struct recording *recording, const struct capture_tables *tables,
                     const struct capture_work *record) {
    static const char *const kind_names[CAPTURE_WORK_KIND_COUNT] = {
        [CAPTURE_WORK_UPLOAD] = "upload",   [CAPTURE_WORK_DOWNLOAD] = "download", [CAPTURE_WORK_COPY] = "copy",
        [CAPTURE_WORK_FILL] = "fill",       [CAPTURE_WORK_DRAW] = "draw",         [CAPTURE_WORK_OTHER] = "other",
        [CAPTURE_WORK_SESSION] = "session",
    };
    struct recorded_work work = {.record = *record,
                                 .kernel = tables->kernels[record->kernel],
                                 .label = label_path(recording, tables, record->label),
                                 .lap = recording->laps.count - 1};
    work.name = capture_work_is_dispatch(record->kind) ? work.kernel->debug_name : kind_names[record->kind];
    work.record.push = copy_keep(recording, record->push, record->push_bytes);
    APPEND(&recording->works, work);
}

static void lap_add(struct recording *recording, const struct capture_tables *tables,
                    const struct capture_group *group) {
    APPEND(&recording->laps, (struct recorded_lap){.start_ns = group->lap.start_ns,
                                                   .duration_ns = group->lap.duration_ns,
                                                   .flags = group->lap.flags,
                                                   .submission = recording->submissions.count - 1,
                                                   .first_work = recording->works.count,
                                                   .work_count = group->member_count});
    for (uint32_t i = 0; i < group->member_count; i++)
        work_add(recording, tables, &tables->works[group->members[i]]);
}

static void submission_add(struct recording *recording, const struct capture_tables *tables,
                           const struct capture_submission *record) {
    struct recorded_submission submission = {*record, tables->queues[record->queue], recording->files.count - 1};
    submission.record.waits = copy_keep(recording, record->waits, record->wait_count * sizeof *record->waits);
    APPEND(&recording->submissions, submission);
}

static void miss_add(struct recording *recording, const struct capture_miss *miss) {
    uint64_t *const classes[] = {[CAPTURE_UNTIMED] = &recording->untimed,
                                 [CAPTURE_DROPPED] = &recording->dropped,
                                 [CAPTURE_EXCLUDED] = &recording->excluded};
    static const enum capture_miss_class class_of[] = {
#define X(name, class, key, words) CAPTURE_##class,
        CAPTURE_MISS_REASONS(X)
#undef X
    };
    recording->missed[miss->reason] += miss->dispatches;
    *classes[class_of[miss->reason]] += miss->dispatches;
}

/* What does not grow with the length of a run. */
static void summary_add(struct recording *recording, const struct capture_tables *tables,
                        const struct capture_record *record) {
    switch (record->kind) {
    case CAPTURE_RECORD_DEVICE:
        APPEND(&recording->devices, record->device);
        break;
    case CAPTURE_RECORD_QUEUE:
        APPEND(&recording->queues, record->queue);
        break;
    case CAPTURE_RECORD_NOTE:
        APPEND(&recording->notes, record->note);
        break;
    case CAPTURE_RECORD_CLOCK:
        APPEND(&recording->clocks, *record->clock);
        break;
    case CAPTURE_RECORD_COMPILE:
        APPEND(&recording->compiles, *record->compile);
        break;
    case CAPTURE_RECORD_MISS:
        miss_add(recording, record->miss);
        break;
    case CAPTURE_RECORD_LAP:
        for (uint32_t i = 0; i < record->group.member_count; i++)
            recording->timed += capture_work_is_dispatch(tables->works[record->group.members[i]].kind);
        break;
    default:
        break;
    }
}

static void detail_add(struct recording *recording, const struct capture_tables *tables,
                       const struct capture_record *record) {
    if (record->kind == CAPTURE_RECORD_SUBMISSION && (!record->resumed || recording->submissions.count == 0))
        submission_add(recording, tables, record->submission);
    else if (record->kind == CAPTURE_RECORD_LAP)
        lap_add(recording, tables, &record->group);
    else if (record->kind == CAPTURE_RECORD_TASK)
        APPEND(&recording->tasks, (struct recorded_task){*record->task, tables->labels[record->task->name]->name});
}

void recording_load(struct recording *recording, const char *folder, bool counts_only) {
    *recording = (struct recording){0};
    struct capture_listing listing;
    if (!capture_listing_read(&listing, folder))
        return;
    for (size_t i = 0; i < listing.file_count; i++) {
        struct capture_reader *reader = capture_reader_open(listing.files[i].path);
        if (!reader)
            gpu_fail("out of memory");
        const struct capture_tables *tables = capture_reader_tables(reader);
        APPEND(&recording->files, (struct recorded_file){reader, tables, capture_reader_status(reader)});
        for (const struct capture_record *record; (record = capture_reader_next(reader));) {
            summary_add(recording, tables, record);
            if (!counts_only)
                detail_add(recording, tables, record);
        }
    }
    capture_listing_free(&listing);
}

void recording_free(struct recording *recording) {
    ARRAY_EACH (file, &recording->files)
        capture_reader_close(file->reader);
    ARRAY_EACH (copy, &recording->copies)
        free(*copy);
    ARRAY_FREE(&recording->files);
    ARRAY_FREE(&recording->devices);
    ARRAY_FREE(&recording->queues);
    ARRAY_FREE(&recording->notes);
    ARRAY_FREE(&recording->clocks);
    ARRAY_FREE(&recording->submissions);
    ARRAY_FREE(&recording->laps);
    ARRAY_FREE(&recording->works);
    ARRAY_FREE(&recording->tasks);
    ARRAY_FREE(&recording->compiles);
    ARRAY_FREE(&recording->copies);
}
