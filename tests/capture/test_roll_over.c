/* Under a size cap, a part's totals and the parts from there on add up to the whole capture. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "capture/read/attribution.h"
#include "capture/write/writer.h"
#include "fixture.h"

enum {
    SUBMISSIONS = 3000
};

/* A plain model of the totals. Busy time is checked apart. */
struct sums {
    uint64_t timed, missed[CAPTURE_MISS_REASON_COUNT];
    uint64_t kernels[SAMPLE_DEVICES + 1][SAMPLE_KERNELS + 1][4]; /* count, alone, shared, outside the sample */
    uint64_t tasks[3][5];
};

static void add_group(struct sums *sums, const struct capture_queue *queue, const struct capture_lap *group,
                      const struct capture_work *works) {
    const uint32_t device = queue->device;
    const int64_t ns = group->duration_ns - attribution_stamp_ns(&queue->check, group->flags, group->duration_ns);
    unsigned present = 0; /* bit 0 for what is no dispatch */
    for (uint32_t i = 0; i < group->work_count; i++) {
        const uint32_t kernel = works[group->works[i]].kernel;
        const bool is_outside = group->flags & CAPTURE_LAP_OUTSIDE_SAMPLE;
        present |= is_outside ? 0 : 1U << kernel;
        sums->kernels[device][kernel][3] += is_outside && kernel;
        sums->timed += kernel != 0;
        sums->kernels[device][kernel][0] += kernel != 0;
    }
    for (uint32_t kernel = 1; kernel <= SAMPLE_KERNELS; kernel++)
        if (present >> kernel & 1)
            sums->kernels[device][kernel][present == 1U << kernel ? 1 : 2] += (uint64_t)ns;
}

static void add_task(struct sums *sums, const struct capture_task_total *task) {
    const uint64_t row[] = {task->task_count, task->poll_count, task->yield_count, task->total_poll_ns,
                            task->total_poll_cycles};
    for (size_t i = 0; i < COUNT_OF(row); i++)
        sums->tasks[task->name][i] += row[i];
}

static void add_totals(struct sums *sums, const struct capture_totals *totals) {
    sums->timed = totals->timed;
    memcpy(sums->missed, totals->missed, sizeof sums->missed);
    for (const struct capture_kernel_total *row = totals->kernels; row != totals->kernels + totals->kernel_count; row++)
        memcpy(sums->kernels[row->device][row->kernel],
               (uint64_t[]){row->count, row->total_ns, row->shared_ns, row->outside_count}, sizeof **sums->kernels);
    for (uint32_t i = 0; i < totals->task_count; i++)
        add_task(sums, &totals->tasks[i]);
}

static void add_file(struct sums *sums, struct capture_reader *reader, bool takes_totals) {
    const struct capture_tables *tables = capture_reader_tables(reader);
    const struct capture_queue *queue = tables->queues[0];
    for (const struct capture_record *r; (r = capture_reader_next(reader));) {
        if (r->kind == CAPTURE_RECORD_TOTALS && takes_totals)
            add_totals(sums, r->totals);
        else if (r->kind == CAPTURE_RECORD_SUBMISSION)
            queue = tables->queues[r->submission->queue];
        else if (r->kind == CAPTURE_RECORD_LAP)
            add_group(sums, queue, &r->lap, tables->works);
        else if (r->kind == CAPTURE_RECORD_MISS)
            sums->missed[r->miss->reason] += r->miss->dispatches;
        else if (r->kind == CAPTURE_RECORD_TASK)
            add_task(sums, &(struct capture_task_total){r->task->name, 1, r->task->poll_count, r->task->yield_count,
                                                        r->task->total_poll_ns, r->task->total_poll_cycles});
    }
    assert_int_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
    capture_reader_close(reader);
}

static struct sums sums_without_cap(uint64_t seed) {
    struct sample sample;
    struct sums sums = {0};
    size_t size_bytes;
    sample_begin(&sample, capture_writer_open_memory(&(struct capture_process){0}), seed);
    sample_write(&sample, SUBMISSIONS);
    void *bytes = capture_writer_close_memory(sample.writer, &size_bytes);
    add_file(&sums, capture_reader_open_memory(bytes, size_bytes), false);
    assert_int_equal(sums.timed, sample.written.timed);
    transcript_free(&sample.written);
    free(bytes);
    return sums;
}

static void check_cap(uint64_t size_cap_bytes, uint64_t most_bytes) {
    struct sample sample;
    struct capture_listing listing;
    sample_begin(&sample, fixture_writer(size_cap_bytes), size_cap_bytes);
    for (int round = 0; round < 10; round++) {
        sample_write(&sample, SUBMISSIONS / 10);
        capture_writer_rest(sample.writer);
        assert_true(capture_listing_read(&listing, "run") && listing.size_bytes <= most_bytes);
        capture_listing_free(&listing);
    }
    capture_writer_close(sample.writer);
    transcript_free(&sample.written);
    assert_true(capture_listing_read(&listing, "run") && listing.series_count == 1);
    assert_true(listing.files->part > 0 && listing.size_bytes > size_cap_bytes / 2);
    const struct sums expected = sums_without_cap(size_cap_bytes);
    for (size_t oldest = 0; oldest < listing.file_count; oldest++) {
        struct sums sums = {0};
        for (size_t i = oldest; i < listing.file_count; i++)
            add_file(&sums, capture_reader_open(listing.files[i].path), i == oldest);
        assert_memory_equal(&sums, &expected, sizeof sums);
    }
    capture_listing_free(&listing);
}

static void the_cap_holds_and_nothing_is_miscounted(void **state) {
    (void)state;
    check_cap(64 << 10, 64 << 10);
}

static void a_cap_below_one_part_keeps_one_part(void **state) {
    (void)state;
    check_cap(1, 8 << 10);
}

static void write_lap(struct capture_writer *writer, uint32_t queue, int64_t start_ns, int64_t duration_ns) {
    capture_write_submission(writer, &(struct capture_submission){.id = 1, .queue = queue});
    capture_write_lap(writer, &(struct capture_lap){start_ns, duration_ns, 0, 1, NULL});
    capture_write_work(writer, &(struct capture_work){.kernel = 1});
}

static void busy_time_is_a_union_and_clocks_are_repeated(void **state) {
    (void)state;
    struct sample sample;
    sample_begin(&sample, fixture_writer(8 << 10), 1);
    capture_write_clock(sample.writer, &(struct capture_clock){2, true, 77});
    for (int64_t at = 0; at < 10000000; at += 1000) { /* busy: 0 to 350, and 400 to 450 */
        write_lap(sample.writer, 1, at, 100);
        write_lap(sample.writer, 1, at + 200, 100);
        write_lap(sample.writer, 1, at + 400, 50);
        write_lap(sample.writer, 2, at + 50, 300);
        write_lap(sample.writer, 3, at, 7);
    }
    for (int i = 0; i < 2000; i++)
        write_lap(sample.writer, 4, 0, 0);
    capture_writer_close(sample.writer);
    transcript_free(&sample.written);
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run") && listing.file_count > 1);
    struct capture_reader *reader = capture_reader_open(listing.files->path);
    int64_t busy_ns[SAMPLE_DEVICES + 1] = {0}, error_ns = 0;
    for (const struct capture_record *record; (record = capture_reader_next(reader));) {
        for (uint32_t i = 0; record->kind == CAPTURE_RECORD_TOTALS && i < record->totals->device_count; i++)
            busy_ns[record->totals->devices[i].device] = (int64_t)record->totals->devices[i].busy_ns;
        if (record->kind == CAPTURE_RECORD_CLOCK)
            error_ns = record->clock->error_ns;
    }
    assert_true(capture_reader_status(reader)->continues && error_ns == 77);
    assert_int_equal(busy_ns[1], 10000 * 400);
    assert_int_equal(busy_ns[2], 10000 * 7);
    capture_reader_close(reader);
    capture_listing_free(&listing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_cap_holds_and_nothing_is_miscounted),
        FIXTURE_TEST(a_cap_below_one_part_keeps_one_part),
        FIXTURE_TEST(busy_time_is_a_union_and_clocks_are_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
