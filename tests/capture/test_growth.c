/* Captures from older and newer writers of format 2, spelled out byte by byte. */
#include <string.h>

#include "fixture.h"

#define RECORD(tag, ...) tag, sizeof((const uint8_t[]){__VA_ARGS__}), __VA_ARGS__
#define ROW(...) sizeof((const uint8_t[]){__VA_ARGS__}), __VA_ARGS__
#define OPEN(...) open_chunk((const uint8_t[]){__VA_ARGS__, TAG_END}, sizeof((const uint8_t[]){__VA_ARGS__, TAG_END}))

enum {
    NEW_TAG = 127,
    NEW_VALUE = 99,
    ONE_WORK = TAG_LAP | 1 << TAG_LAP_WORKS_SHIFT
};

static struct capture_reader *reader;

static void open_chunk(const uint8_t *chunk, size_t chunk_bytes) {
    static uint8_t bytes[512];
    format_put_header(bytes, 1, 1);
    format_put_frame(bytes + FORMAT_HEADER_BYTES, FORMAT_HEADER_BYTES, chunk, chunk_bytes);
    memcpy(bytes + FORMAT_HEADER_BYTES + FORMAT_FRAME_BYTES, chunk, chunk_bytes);
    reader = capture_reader_open_memory(bytes, FORMAT_HEADER_BYTES + FORMAT_FRAME_BYTES + chunk_bytes);
}

static const struct capture_record *next(enum capture_record_kind kind) {
    const struct capture_record *record = capture_reader_next(reader);
    assert_non_null(record);
    assert_int_equal(record->kind, kind);
    return record;
}

static int expect_the_end(void **state) {
    (void)state;
    const bool is_whole = !capture_reader_next(reader) && capture_reader_status(reader)->state == CAPTURE_COMPLETE;
    capture_reader_close(reader);
    return is_whole ? 0 : -1;
}

static void unknown_records_are_stepped_over(void **state) {
    (void)state;
    OPEN(TAG_PROCESS, 0, RECORD(NEW_TAG, TAG_END, 0xff, 0), TAG_SUBMISSION, 0, TAG_WORK, 0, ONE_WORK, 7, 1, NEW_TAG, 0,
         ONE_WORK, 9, 1, RECORD(NEW_TAG, 1));
    next(CAPTURE_RECORD_PROCESS);
    next(CAPTURE_RECORD_SUBMISSION);
    next(CAPTURE_RECORD_WORK);
    assert_int_equal(next(CAPTURE_RECORD_LAP)->lap.duration_ns, 7);
    assert_int_equal(next(CAPTURE_RECORD_LAP)->lap.start_ns, 7);
}

static void unknown_fields_are_stepped_over(void **state) {
    (void)state;
    OPEN(TAG_PROCESS, 0, RECORD(TAG_LABEL, 1, 0, 1, 'a', 0, 0, 0, 0xff, 0xff),
         RECORD(TAG_TOTALS, 5, 0, 2, ROW(0, 0, 3, 40, 0, 0, 0, 0, 0, 0, 0, 0, 0xff), ROW(0, 0, 2, 50), 0, 0, 0, 0, 0, 0,
                0xff),
         RECORD(TAG_MISS, CAPTURE_MISS_FILTERED, 4, 0, 0, 0xff), RECORD(TAG_SETTLED, 2 * 30, 0xff));
    next(CAPTURE_RECORD_PROCESS);
    assert_string_equal(next(CAPTURE_RECORD_LABEL)->label->name, "a");
    const struct capture_totals *totals = next(CAPTURE_RECORD_TOTALS)->totals;
    assert_true(totals->kernel_count == 2 && totals->kernels[0].total_ns == 40 && totals->kernels[1].total_ns == 50);
    assert_int_equal(next(CAPTURE_RECORD_MISS)->miss->dispatches, 4);
    assert_int_equal(next(CAPTURE_RECORD_SETTLED)->settled_ns, 30);
}

static void missing_fields_read_as_zeros(void **state) {
    (void)state;
    OPEN(TAG_PROCESS, 0, RECORD(TAG_KERNEL, 1, 0x34, 0x12), RECORD(TAG_QUEUE, 1, 0, 3));
    assert_string_equal(next(CAPTURE_RECORD_PROCESS)->process->program, "");
    const struct capture_kernel *kernel = next(CAPTURE_RECORD_KERNEL)->kernel;
    assert_true(kernel->hash == 0x1234 && !kernel->code_hash && !*kernel->debug_name && !kernel->constant_count);
    const struct capture_queue *queue = next(CAPTURE_RECORD_QUEUE)->queue;
    assert_true(queue->family == 3 && !queue->valid_bits && !queue->check.kernel_clock);
}

static void unknown_values_claim_nothing(void **state) {
    (void)state;
    OPEN(RECORD(TAG_PROCESS, 0, NEW_VALUE),
         RECORD(TAG_QUEUE, 1, 0, 0, 0, 0, 64, NEW_VALUE, NEW_VALUE, 0, 0, 0, 0, 0, 0, 0, 0, NEW_VALUE),
         RECORD(TAG_NOTE, NEW_VALUE, 1, 'a'), RECORD(TAG_WORK, NEW_VALUE, 0, 0, 0, 0, 0, 0, 0, 0, 0, NEW_VALUE));
    assert_int_equal(next(CAPTURE_RECORD_PROCESS)->process->mode, CAPTURE_MODE_AUTO);
    const struct capture_queue *queue = next(CAPTURE_RECORD_QUEUE)->queue;
    assert_int_equal(queue->placement, CAPTURE_PLACEMENT_END);
    assert_int_equal(queue->check.verdict, CAPTURE_VERDICT_INCONCLUSIVE);
    assert_int_equal(queue->check.kernel_clock, CAPTURE_KERNEL_CLOCK_NOT_CHECKED);
    assert_int_equal(next(CAPTURE_RECORD_NOTE)->note->kind, CAPTURE_NOTE_WARNING);
    const struct capture_work *work = next(CAPTURE_RECORD_WORK)->work;
    assert_true(work->kind == CAPTURE_WORK_OTHER && work->fallback == CAPTURE_FALLBACK_UNKNOWN);
}

static void dispatches_missed_for_unknown_reasons_are_still_counted(void **state) {
    (void)state;
    uint8_t chunk[] = {TAG_PROCESS, 0, TAG_TOTALS, 42, 0, 40, [44] = 3, 4, RECORD(TAG_MISS, NEW_VALUE, 5), TAG_END};
    open_chunk(chunk, sizeof chunk);
    next(CAPTURE_RECORD_PROCESS);
    assert_int_equal(next(CAPTURE_RECORD_TOTALS)->totals->missed[CAPTURE_MISS_UNKNOWN], 3 + 4);
    const struct capture_miss *miss = next(CAPTURE_RECORD_MISS)->miss;
    assert_true(miss->reason == CAPTURE_MISS_UNKNOWN && miss->dispatches == 5);
}

int main(void) {
#define TEST(test) cmocka_unit_test_teardown(test, expect_the_end)
    const struct CMUnitTest tests[] = {
        TEST(unknown_records_are_stepped_over),
        TEST(unknown_fields_are_stepped_over),
        TEST(missing_fields_read_as_zeros),
        TEST(unknown_values_claim_nothing),
        TEST(dispatches_missed_for_unknown_reasons_are_still_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
