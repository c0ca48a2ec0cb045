#include "captured.h"

#include <stdio.h>
#include <string.h>

#include "capture/read/folder.h"
#include "gpu.h"

#define APPEND(array, ...) (ARRAY_PUSH(array, __VA_ARGS__) ? (void)0 : gpu_fail("out of memory"))

static void *copy_keep(struct captured *captured, const void *bytes, size_t size_bytes) {
    if (size_bytes == 0)
        return NULL;
    void *copy = malloc(size_bytes);
    if (!copy)
        gpu_fail("out of memory");
    APPEND(&captured->copies, copy);
    return memcpy(copy, bytes, size_bytes);
}

static const char *label_path(struct captured *captured, const struct capture_tables *tables, uint32_t id) {
    const struct capture_label *label = tables->labels[id];
    const char *name = label->naming == CAPTURE_NAMING_VARYING ? captured->varying_names.items[id] : label->name;
    if (!label->parent)
        return name;
    char *path;
    if (asprintf(&path, "%s/%s", label_path(captured, tables, label->parent), name) < 0)
        gpu_fail("out of memory");
    APPEND(&captured->copies, path);
    return path;
}

static void work_add(struct captured *captured, const struct capture_tables *tables, const struct capture_work *record,
                     struct capture_work_detail detail) {
    static const char *const kind_names[CAPTURE_WORK_KIND_COUNT] = {
        [CAPTURE_WORK_UPLOAD] = "upload",   [CAPTURE_WORK_DOWNLOAD] = "download", [CAPTURE_WORK_COPY] = "copy",
        [CAPTURE_WORK_FILL] = "fill",       [CAPTURE_WORK_DRAW] = "draw",         [CAPTURE_WORK_OTHER] = "other",
        [CAPTURE_WORK_SESSION] = "session",
    };
    struct captured_work work = {.record = *record,
                                 .kernel = tables->kernels[record->kernel],
                                 .label = label_path(captured, tables, record->label),
                                 .detail = detail,
                                 .lap = captured->laps.count - 1};
    work.name = capture_work_is_dispatch(record->kind) ? work.kernel->debug_name : kind_names[record->kind];
    work.record.push = copy_keep(captured, record->push, record->push_bytes);
    APPEND(&captured->works, work);
}

static void lap_add(struct captured *captured, const struct capture_tables *tables, const struct capture_lap *group) {
    APPEND(&captured->laps, (struct captured_lap){.start_ns = group->start_ns,
                                                  .duration_ns = group->duration_ns,
                                                  .flags = group->flags,
                                                  .submission = captured->submissions.count - 1,
                                                  .first_work = captured->works.count,
                                                  .work_count = group->work_count});
    for (uint32_t i = 0; i < group->work_count; i++)
        work_add(captured, tables, &tables->works[group->works[i]],
                 group->details ? group->details[i] : (struct capture_work_detail){0});
}

static void submission_add(struct captured *captured, const struct capture_tables *tables,
                           const struct capture_submission *record) {
    struct captured_submission submission = {*record, tables->queues[record->queue], captured->files.count - 1};
    submission.record.waits = copy_keep(captured, record->waits, record->wait_count * sizeof *record->waits);
    APPEND(&captured->submissions, submission);
}

static void miss_add(struct captured *captured, const struct capture_miss *miss) {
    uint64_t *const classes[] = {[CAPTURE_UNTIMED] = &captured->untimed,
                                 [CAPTURE_DROPPED] = &captured->dropped,
                                 [CAPTURE_EXCLUDED] = &captured->excluded};
    static const enum capture_miss_class class_of[] = {
#define X(name, class, key, words) CAPTURE_##class,
        CAPTURE_MISS_REASONS(X)
#undef X
    };
    captured->missed[miss->reason] += miss->dispatches;
    *classes[class_of[miss->reason]] += miss->dispatches;
}

/* What does not grow with the length of a run. */
static void summary_add(struct captured *captured, const struct capture_tables *tables,
                        const struct capture_record *record) {
    switch (record->kind) {
    case CAPTURE_RECORD_DEVICE:
        APPEND(&captured->devices, record->device);
        break;
    case CAPTURE_RECORD_QUEUE:
        APPEND(&captured->queues, record->queue);
        break;
    case CAPTURE_RECORD_NOTE:
        APPEND(&captured->notes, record->note);
        break;
    case CAPTURE_RECORD_CLOCK:
        APPEND(&captured->clocks, *record->clock);
        break;
    case CAPTURE_RECORD_COMPILE:
        APPEND(&captured->compiles, *record->compile);
        break;
    case CAPTURE_RECORD_COMPILER:
        APPEND(&captured->compilers,
               (struct captured_compiler){record->compiler, tables->kernels[record->compiler->kernel]});
        break;
    case CAPTURE_RECORD_COUNTS:
        APPEND(&captured->counts, record->counts);
        break;
    case CAPTURE_RECORD_UNCOUNTED:
        APPEND(&captured->uncounted, record->uncounted);
        break;
    case CAPTURE_RECORD_MISS:
        miss_add(captured, record->miss);
        break;
    case CAPTURE_RECORD_LAP:
        for (uint32_t i = 0; i < record->lap.work_count; i++)
            captured->timed += capture_work_is_dispatch(tables->works[record->lap.works[i]].kind);
        break;
    default:
        break;
    }
}

static void detail_add(struct captured *captured, const struct capture_tables *tables,
                       const struct capture_record *record) {
    if (record->kind == CAPTURE_RECORD_SUBMISSION && (!record->resumed || captured->submissions.count == 0))
        submission_add(captured, tables, record->submission);
    else if (record->kind == CAPTURE_RECORD_LAP)
        lap_add(captured, tables, &record->lap);
    else if (record->kind == CAPTURE_RECORD_LABEL_NAME &&
             ARRAY_REACH(&captured->varying_names, record->label_name->label))
        captured->varying_names.items[record->label_name->label] =
            copy_keep(captured, record->label_name->name, strlen(record->label_name->name) + 1);
    else if (record->kind == CAPTURE_RECORD_OVERHEAD)
        APPEND(&captured->overheads, *record->overhead);
    else if (record->kind == CAPTURE_RECORD_TASK)
        APPEND(&captured->tasks, (struct captured_task){*record->task, tables->labels[record->task->name]->name});
}

void captured_load(struct captured *captured, const char *folder, bool counts_only) {
    *captured = (struct captured){0};
    struct capture_listing listing;
    if (!capture_listing_read(&listing, folder))
        return;
    for (size_t i = 0; i < listing.file_count; i++) {
        struct capture_reader *reader = capture_reader_open(listing.files[i].path);
        if (!reader)
            gpu_fail("out of memory");
        const struct capture_tables *tables = capture_reader_tables(reader);
        APPEND(&captured->files, (struct captured_file){reader, tables, capture_reader_status(reader)});
        for (const struct capture_record *record; (record = capture_reader_next(reader));) {
            summary_add(captured, tables, record);
            if (!counts_only)
                detail_add(captured, tables, record);
        }
    }
    capture_listing_free(&listing);
}

void captured_free(struct captured *captured) {
    ARRAY_EACH (file, &captured->files)
        capture_reader_close(file->reader);
    ARRAY_EACH (copy, &captured->copies)
        free(*copy);
    ARRAY_FREE(&captured->files);
    ARRAY_FREE(&captured->devices);
    ARRAY_FREE(&captured->queues);
    ARRAY_FREE(&captured->notes);
    ARRAY_FREE(&captured->clocks);
    ARRAY_FREE(&captured->submissions);
    ARRAY_FREE(&captured->laps);
    ARRAY_FREE(&captured->works);
    ARRAY_FREE(&captured->tasks);
    ARRAY_FREE(&captured->compiles);
    ARRAY_FREE(&captured->compilers);
    ARRAY_FREE(&captured->counts);
    ARRAY_FREE(&captured->uncounted);
    ARRAY_FREE(&captured->overheads);
    ARRAY_FREE(&captured->varying_names);
    ARRAY_FREE(&captured->copies);
}
