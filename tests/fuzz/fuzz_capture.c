/* Reads any bytes as a capture, and checks what reader.h promises. */
#include <limits.h>

#include "base/hash.h"
#include "capture/read/reader.h"
#include "fuzz.h"

static bool is_time(int64_t ns) {
    return ns >= -CAPTURE_MAX_TIME_NS && ns <= CAPTURE_MAX_TIME_NS;
}

static bool is_duration(int64_t ns) {
    return ns >= 0 && ns <= CAPTURE_MAX_DURATION_NS;
}

#define IS_DEFINED(tables, kind, wanted)                                                                               \
    ((wanted) < (tables)->kind##_count && (tables)->kind##s[wanted]->id == (wanted))

static void check_work(const struct capture_tables *tables, uint32_t id) {
    REQUIRE(id && id < tables->work_count);
    const struct capture_work *work = &tables->works[id];
    REQUIRE(work->kind < CAPTURE_WORK_KIND_COUNT && work->push_bytes <= CAPTURE_MAX_PUSH_BYTES);
    REQUIRE(work->fallback < CAPTURE_FALLBACK_COUNT);
    REQUIRE(IS_DEFINED(tables, kernel, work->kernel) && IS_DEFINED(tables, label, work->label));
    REQUIRE(strlen(tables->kernels[work->kernel]->source_file) <= PATH_MAX);
    REQUIRE(strlen(tables->labels[work->label]->name) <= CAPTURE_MAX_TEXT_BYTES);
    volatile uint64_t read = XXH3_64bits(work->push, work->push_bytes);
    (void)read;
}

static void check_totals(const struct capture_tables *tables, const struct capture_totals *totals) {
    for (uint32_t i = 0; i < totals->kernel_count; i++)
        REQUIRE(IS_DEFINED(tables, kernel, totals->kernels[i].kernel) &&
                IS_DEFINED(tables, device, totals->kernels[i].device));
    for (uint32_t i = 0; i < totals->device_count; i++)
        REQUIRE(IS_DEFINED(tables, device, totals->devices[i].device));
    for (uint32_t i = 0; i < totals->task_count; i++)
        REQUIRE(IS_DEFINED(tables, label, totals->tasks[i].name));
}

static void check_record(const struct capture_tables *tables, const struct capture_record *record) {
    REQUIRE(tables->process);
    switch (record->kind) {
    case CAPTURE_RECORD_QUEUE:
        REQUIRE(IS_DEFINED(tables, device, record->queue->device));
        REQUIRE(record->queue->placement < CAPTURE_PLACEMENT_COUNT &&
                record->queue->check.verdict < CAPTURE_VERDICT_COUNT &&
                record->queue->check.kernel_clock < CAPTURE_KERNEL_CLOCK_COUNT);
        break;
    case CAPTURE_RECORD_LABEL:
        REQUIRE(record->label->parent < record->label->id && IS_DEFINED(tables, label, record->label->parent));
        break;
    case CAPTURE_RECORD_TOTALS:
        check_totals(tables, record->totals);
        break;
    case CAPTURE_RECORD_SUBMISSION:
        REQUIRE(IS_DEFINED(tables, queue, record->submission->queue) && is_time(record->submission->submit_ns));
        REQUIRE(record->submission->wait_count <= CAPTURE_MAX_WAITS);
        break;
    case CAPTURE_RECORD_LAP:
        REQUIRE(record->lap.work_count && is_time(record->lap.start_ns));
        REQUIRE(is_duration(record->lap.duration_ns));
        for (uint32_t i = 0; i < record->lap.work_count; i++)
            check_work(tables, record->lap.works[i]);
        for (uint32_t i = 0; record->lap.details && i < record->lap.work_count; i++)
            REQUIRE(is_time(record->lap.details[i].start_ns) && is_duration(record->lap.details[i].running_ns));
        break;
    case CAPTURE_RECORD_MISS:
        REQUIRE(record->miss->reason < CAPTURE_MISS_REASON_COUNT && record->miss->dispatches <= CAPTURE_MAX_COUNT);
        break;
    case CAPTURE_RECORD_UNFINISHED:
        REQUIRE(IS_DEFINED(tables, queue, record->unfinished->queue) && is_time(record->unfinished->submit_ns));
        for (uint32_t i = 0; i < record->unfinished->kernel_count; i++)
            REQUIRE(IS_DEFINED(tables, kernel, record->unfinished->kernels[i].kernel));
        break;
    case CAPTURE_RECORD_TASK:
        REQUIRE(IS_DEFINED(tables, label, record->task->name) && IS_DEFINED(tables, device, record->task->device));
        REQUIRE(is_time(record->task->start_ns) && is_time(record->task->end_ns));
        break;
    case CAPTURE_RECORD_COUNTS:
        REQUIRE(IS_DEFINED(tables, kernel, record->counts->kernel) &&
                (record->counts->push || !record->counts->push_bytes));
        for (uint32_t i = 0; i < record->counts->site_count; i++)
            REQUIRE(record->counts->sites[i].file <= record->counts->file_count &&
                    record->counts->sites[i].resource <= record->counts->resource_count);
        break;
    case CAPTURE_RECORD_COMPILE:
        REQUIRE(IS_DEFINED(tables, kernel, record->compile->kernel) && is_duration(record->compile->duration_ns));
        break;
    default:
        break;
    }
}

static void read_all(const uint8_t *bytes, size_t size_bytes) {
    struct capture_reader *reader = capture_reader_open_memory(bytes, size_bytes);
    for (const struct capture_record *record; (record = capture_reader_next(reader));)
        check_record(capture_reader_tables(reader), record);
    const struct capture_status *status = capture_reader_status(reader);
    REQUIRE((status->state == CAPTURE_COMPLETE) == !*status->message && status->read_bytes <= size_bytes);
    REQUIRE(!capture_reader_next(reader));
    capture_reader_close(reader);
}

/* Few mutations would get past the checksums, so they are made right. */
static void repair(uint8_t *bytes, size_t size_bytes) {
    struct format_header header;
    if (format_get_header(bytes, size_bytes, &header) != CAPTURE_OPEN) /* else it keeps its version */
        format_put_header(bytes, 1, bytes[12]);
    for (size_t at = FORMAT_HEADER_BYTES; at + FORMAT_FRAME_BYTES < size_bytes;) {
        const size_t claimed = bytes[at] | (size_t)bytes[at + 1] << 8, left = size_bytes - at - FORMAT_FRAME_BYTES;
        const size_t chunk_bytes = claimed && claimed < left ? claimed : left;
        format_put_frame(bytes + at, at, bytes + at + FORMAT_FRAME_BYTES, chunk_bytes);
        at += FORMAT_FRAME_BYTES + chunk_bytes;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    read_all(data, size_bytes);
    if (size_bytes < FORMAT_HEADER_BYTES)
        return 0;
    uint8_t *copy = fuzz_copy(data, size_bytes);
    repair(copy, size_bytes);
    read_all(copy, size_bytes);
    free(copy);
    return 0;
}
