/* What is written is what is read, within the stated limits. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/write/label_table.h"
#include "capture/write/work_table.h"
#include "capture/write/writer.h"
#include "fixture.h"

static struct {
    struct capture_writer *writer;
    void *bytes;
    size_t size_bytes;
    struct capture_reader *reader;
    const struct capture_tables *tables;
} trip;

static int open_writer(void **state) {
    (void)state;
    trip.writer =
        capture_writer_open_memory(&(struct capture_process){.mode = CAPTURE_MODE_ISOLATE, .kernel_filter = "a*"});
    capture_write_queue(trip.writer, &(struct capture_queue){.id = 1});
    for (uint32_t id = 1; id <= 20; id++)
        capture_write_kernel(trip.writer, &(struct capture_kernel){.id = id});
    capture_write_submission(trip.writer, &(struct capture_submission){.id = 1, .queue = 1});
    return 0;
}

static void start_reading(void) {
    trip.bytes = capture_writer_close_memory(trip.writer, &trip.size_bytes);
    trip.reader = capture_reader_open_memory(trip.bytes, trip.size_bytes);
    trip.tables = capture_reader_tables(trip.reader);
}

static const struct capture_record *next_of(enum capture_record_kind kind) {
    const struct capture_record *record = capture_reader_next(trip.reader);
    while (record && record->kind != kind)
        record = capture_reader_next(trip.reader);
    return record;
}

static int finish_reading(void **state) {
    (void)state;
    while (capture_reader_next(trip.reader))
        continue;
    const enum capture_state end = capture_reader_status(trip.reader)->state;
    capture_reader_close(trip.reader);
    free(trip.bytes);
    return end == CAPTURE_COMPLETE ? 0 : -1;
}

static void write_alone(const struct capture_work *work) {
    capture_write_lap(trip.writer, &(struct capture_lap){.duration_ns = 1, .work_count = 1});
    capture_write_work(trip.writer, work);
}

static const struct capture_work *next_work(void) {
    const struct capture_record *record = next_of(CAPTURE_RECORD_LAP);
    assert_non_null(record);
    return &trip.tables->works[record->lap.works[0]];
}

static void random_records_come_back(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct sample sample;
        sample_begin(&sample, fixture_writer(0), seed);
        sample.has_details = seed % 4 != 0;
        for (unsigned round = 0; round < 4; round++) {
            sample_write(&sample, seed == 1 ? 2500 : 40);
            capture_writer_flush(sample.writer, round);
        }
        capture_writer_close(sample.writer);
        struct transcript read;
        assert_int_equal(fixture_read(&read).state, CAPTURE_COMPLETE);
        assert_true(read.timed > 100);
        assert_transcripts_equal(&read, &sample.written);
        transcript_free(&read);
        transcript_free(&sample.written);
        char done[16];
        snprintf(done, sizeof done, "run%d", (int)seed);
        assert_int_equal(rename("run", done), 0);
    }
}

static void the_process_comes_first(void **state) {
    (void)state;
    start_reading();
    const struct capture_record *record = capture_reader_next(trip.reader);
    assert_int_equal(record->kind, CAPTURE_RECORD_PROCESS);
    const struct capture_process *process = record->process;
    assert_int_equal(process->mode, CAPTURE_MODE_ISOLATE);
    assert_string_equal(process->kernel_filter, "a*");
    assert_string_equal(process->program, "capture_round_trip");
    assert_string_equal(process->vklap_version, VKLAP_VERSION);
    assert_int_equal(process->pid, getpid());
    assert_int_equal(strlen(process->boot_id), 36);
    assert_in_range((process->opened_ns + process->realtime_offset_ns) / NS_PER_S, time(NULL) - 60, time(NULL) + 1);
}

static void settled_times_follow_their_records(void **state) {
    (void)state;
    write_alone(&(struct capture_work){.kernel = 1});
    capture_writer_flush(trip.writer, 500);
    capture_writer_flush(trip.writer, 400);
    write_alone(&(struct capture_work){.kernel = 2});
    capture_writer_flush(trip.writer, 900);
    start_reading();
    assert_int_equal(next_of(CAPTURE_RECORD_SETTLED)->settled_ns, 500);
    assert_int_equal(next_work()->kernel, 2);
    assert_int_equal(next_of(CAPTURE_RECORD_SETTLED)->settled_ns, 900);
}

static void a_miss_keeps_its_place(void **state) {
    (void)state;
    capture_write_miss(trip.writer, &(struct capture_miss){CAPTURE_MISS_FILTERED, 5});
    capture_write_submission(trip.writer, &(struct capture_submission){.id = 2, .queue = 1});
    start_reading();
    assert_int_equal(next_of(CAPTURE_RECORD_MISS)->miss->dispatches, 5);
    assert_int_equal(next_of(CAPTURE_RECORD_SUBMISSION)->submission->id, 2);
}

static void values_past_the_limits_are_brought_within_them(void **state) {
    (void)state;
    char name[2 * CAPTURE_MAX_TEXT_BYTES] = {0};
    memset(name, 'x', sizeof name - 1);
    capture_write_kernel(trip.writer, &(struct capture_kernel){.id = CAPTURE_MAX_KERNELS + 1});
    capture_write_kernel(trip.writer, &(struct capture_kernel){.id = 22, .debug_name = name});
    capture_write_lap(trip.writer, &(struct capture_lap){.start_ns = INT64_MAX, .duration_ns = -5, .work_count = 1});
    capture_write_work(trip.writer, &(struct capture_work){.kernel = CAPTURE_MAX_KERNELS + 1, .label = 9});
    capture_write_submission(trip.writer, &(struct capture_submission){.id = 2, .queue = 77});
    write_alone(&(struct capture_work){.kernel = 1});
    start_reading();
    const struct capture_lap group = next_of(CAPTURE_RECORD_LAP)->lap;
    assert_int_equal(group.start_ns, CAPTURE_MAX_TIME_NS);
    assert_int_equal(group.duration_ns, 0);
    assert_int_equal(trip.tables->works[group.works[0]].kernel, 0);
    assert_int_equal(trip.tables->works[group.works[0]].label, 0);
    assert_int_equal(trip.tables->kernel_count, 23);
    assert_string_equal(trip.tables->kernels[21]->debug_name, "");
    assert_int_equal(strlen(trip.tables->kernels[22]->debug_name), CAPTURE_MAX_TEXT_BYTES);
    const struct capture_record *record = capture_reader_next(trip.reader);
    assert_int_equal(record->kind, CAPTURE_RECORD_MISS);
    assert_int_equal(record->miss->reason, CAPTURE_MISS_NO_RESOURCES);
    assert_int_equal(record->miss->dispatches, 1);
}

static void a_kernel_with_many_push_constants_loses_only_its_counters(void **state) {
    (void)state;
    const uint32_t count = 3 * WORK_TABLE_PUSH_BLOCKS_EACH;
    for (uint32_t i = 0; i < count; i++)
        write_alone(
            &(struct capture_work){.kernel = 1, .push_bytes = 8, .push = (const uint8_t *)(uint32_t[]){i % 5, i}});
    write_alone(&(struct capture_work){.kernel = 2, .push_bytes = 8, .push = (const uint8_t *)(uint32_t[]){1, 7}});
    start_reading();
    for (uint32_t i = 0; i < count; i++) {
        const struct capture_work *work = next_work();
        const bool is_kept = i < WORK_TABLE_PUSH_BLOCKS_EACH + COUNTERS_MAX_SIZES;
        assert_true(!work->flags && work->push_bytes == 8);
        assert_int_equal(work->counter_words, is_kept ? 0 : 1 << 1);
        assert_memory_equal(work->push, ((uint32_t[]){i % 5, is_kept ? i : 0}), 8);
    }
    assert_int_equal(counters_push_word(next_work(), 1), 7);
    assert_true(trip.tables->work_count < WORK_TABLE_PUSH_BLOCKS_EACH + COUNTERS_MAX_SIZES + 10);
}

static void a_full_work_table_starts_afresh(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 3 * WORK_TABLE_FULL; i++)
        write_alone(&(struct capture_work){.kernel = 1, .grid = {i}});
    start_reading();
    for (uint32_t i = 0; i < 3 * WORK_TABLE_FULL; i++) {
        assert_int_equal(next_work()->grid[0], i);
        assert_true(trip.tables->work_count <= WORK_TABLE_FULL + 1);
    }
}

static void the_largest_lap_keeps_every_member_and_its_kernel(void **state) {
    (void)state;
    capture_write_lap(trip.writer, &(struct capture_lap){.duration_ns = 1, .work_count = CAPTURE_MAX_LAP_WORKS});
    for (uint32_t i = 0; i < CAPTURE_MAX_LAP_WORKS; i++)
        capture_write_work(trip.writer, &(struct capture_work){.kernel = 1 + i % 20, .grid = {i}});
    start_reading();
    const struct capture_lap group = next_of(CAPTURE_RECORD_LAP)->lap;
    assert_int_equal(group.work_count, CAPTURE_MAX_LAP_WORKS);
    for (uint32_t i = 0; i < group.work_count; i++) {
        const struct capture_work *work = &trip.tables->works[group.works[i]];
        assert_int_equal(work->kernel, 1 + i % 20);
        assert_true(i < WORK_TABLE_OVERFULL ? work->grid[0] == i : work->flags & CAPTURE_WORK_INDIRECT);
    }
}

static void labels_and_notes_are_interned(void **state) {
    (void)state;
    uint32_t last = 0;
    for (uint32_t i = 1; i < CAPTURE_MAX_LABELS + 10; i++) {
        char name[16];
        snprintf(name, sizeof name, "%c%c%c%c", 'a' + i % 16, 'a' + i / 16 % 16, 'a' + i / 256 % 16, 'a' + i / 4096);
        last = capture_intern_label(trip.writer, 0, name);
        assert_int_equal(last, i < CAPTURE_MAX_LABELS ? i : CAPTURE_MAX_LABELS);
        capture_write_note(trip.writer, &(struct capture_note){CAPTURE_NOTE_WARNING, "once"});
    }
    assert_int_equal(capture_intern_label(trip.writer, 0, "haaa"), 7);
    start_reading();
    assert_string_equal(next_of(CAPTURE_RECORD_NOTE)->note->text, "once");
    assert_null(next_of(CAPTURE_RECORD_NOTE));
    assert_string_equal(trip.tables->labels[last]->name, CAPTURE_OVERFLOW_LABEL);
}

static void numbered_labels_are_merged_to_leave_room_for_others(void **state) {
    (void)state;
    uint32_t last = 0;
    for (uint32_t i = 1; i < CAPTURE_MAX_LABELS + 10; i++) {
        char name[32];
        snprintf(name, sizeof name, "job %u of 9", i);
        last = capture_intern_label(trip.writer, 0, name);
        assert_int_equal(last, i <= LABEL_TABLE_CROWDED ? i : LABEL_TABLE_CROWDED + 1);
    }
    const uint32_t other = capture_intern_label(trip.writer, 0, "shutdown");
    start_reading();
    next_of(CAPTURE_RECORD_SUBMISSION);
    assert_string_equal(trip.tables->labels[last]->name, "job # of #");
    assert_int_equal(trip.tables->labels[last]->naming, CAPTURE_NAMING_MERGED);
    assert_string_equal(trip.tables->labels[other]->name, "shutdown");
}

static void every_kernel_is_defined_however_long_the_names(void **state) {
    (void)state;
    char name[CAPTURE_MAX_TEXT_BYTES] = {0};
    memset(name, 'x', sizeof name - 1);
    for (uint32_t id = 21; id <= CAPTURE_MAX_KERNELS; id++)
        capture_write_kernel(trip.writer, &(struct capture_kernel){.id = id, .hash = id, .debug_name = name});
    start_reading();
    assert_int_equal(next_of(CAPTURE_RECORD_NOTE)->note->kind, CAPTURE_NOTE_LOSS);
    next_of(CAPTURE_RECORD_SUBMISSION);
    assert_string_equal(trip.tables->kernels[21]->debug_name, name);
    assert_int_equal(trip.tables->kernels[CAPTURE_MAX_KERNELS]->hash, CAPTURE_MAX_KERNELS);
}

/* One token of a language model: 357 dispatches in 250 laps and 20 submissions, and 3 new blocks of push constants. */
static void write_token(uint32_t token, int64_t *now_ns, bool is_inside) {
    const uint32_t fence = capture_intern_label(trip.writer, 0, "vkGetFenceStatus");
    for (uint32_t lap = 0, dispatch = 0; lap < 250; lap++) {
        if (lap * 20 % 250 < 20) {
            *now_ns += 3000;
            capture_write_submission(trip.writer, &(struct capture_submission){.id = token * 20 + lap * 20 / 250,
                                                                               .queue = 1,
                                                                               .thread = 54321,
                                                                               .submit_ns = *now_ns - 300000,
                                                                               .call_ns = 21000});
        }
        const uint32_t work_count = lap < 107 ? 2 : 1;
        const int64_t duration_ns = lap % 8 ? 2000 + 50 * lap : 30000;
        const struct capture_work_detail details[] = {{CAPTURE_DETAIL_RAN, *now_ns, duration_ns - 1200},
                                                      {CAPTURE_DETAIL_RAN, *now_ns + 320, duration_ns - 900}};
        capture_write_lap(trip.writer, &(struct capture_lap){*now_ns, duration_ns, is_inside ? CAPTURE_LAP_CLOCKED : 0,
                                                             work_count, NULL, is_inside ? details : NULL});
        *now_ns += duration_ns;
        for (uint32_t i = 0; i < work_count; i++, dispatch++) {
            const uint32_t step = dispatch % 22, push[32] = {2048, step, 8192, step < 3 ? token : 0, 0x3f800000};
            capture_write_work(trip.writer, &(struct capture_work){.kernel = 1 + step % 20,
                                                                   .grid = {2048, 1, 1},
                                                                   .compute_units = 2048,
                                                                   .memory_bytes = 1 << 24,
                                                                   .push_bytes = sizeof push,
                                                                   .push = (const uint8_t *)push});
        }
    }
    capture_write_task(trip.writer,
                       &(struct capture_task){fence, CAPTURE_TASK_READY, 54321, 0, (uint64_t)token * 20,
                                              *now_ns - 900000, *now_ns, *now_ns + 400, 2000, 1999, 800000, 2400000});
}

static double bytes_a_dispatch_of_tokens(bool is_inside) {
    int64_t now_ns = 86400 * NS_PER_S;
    for (uint32_t token = 0; token < 500; token++)
        write_token(token, &now_ns, is_inside);
    start_reading();
    const double bytes = (double)trip.size_bytes / (500 * 357);
    print_message("%.2f bytes a dispatch\n", bytes);
    return bytes;
}

static void a_language_model_takes_under_five_bytes_a_dispatch(void **state) {
    (void)state;
    assert_true(bytes_a_dispatch_of_tokens(false) < 5);
}

static void timed_from_inside_it_takes_under_eight(void **state) {
    (void)state;
    assert_true(bytes_a_dispatch_of_tokens(true) < 8);
}

static void details_past_the_limits_are_brought_within_them(void **state) {
    (void)state;
    const struct capture_work_detail details[] = {
        {CAPTURE_DETAIL_RAN, INT64_MIN, INT64_MAX}, {CAPTURE_DETAIL_STARTS_GROUP, 5, 6}, {UINT32_MAX, -70, -1}};
    capture_write_lap(trip.writer, &(struct capture_lap){.work_count = 3, .details = details});
    for (int i = 0; i < 3; i++)
        capture_write_work(trip.writer, &(struct capture_work){.kernel = 1});
    write_alone(&(struct capture_work){.kernel = 1});
    start_reading();
    const struct capture_work_detail *read = next_of(CAPTURE_RECORD_LAP)->lap.details;
    assert_true(read[0].start_ns == -CAPTURE_MAX_DURATION_NS && read[0].running_ns == CAPTURE_MAX_DURATION_NS);
    assert_true(read[1].flags == CAPTURE_DETAIL_STARTS_GROUP && !read[1].start_ns && !read[1].running_ns);
    assert_true(read[2].flags == LAP_DETAIL_FLAGS && read[2].start_ns == -70 && !read[2].running_ns);
    assert_null(next_of(CAPTURE_RECORD_LAP)->lap.details);
}

int main(void) {
#define TRIP(test) cmocka_unit_test_setup_teardown(test, open_writer, finish_reading)
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(random_records_come_back),
        TRIP(the_process_comes_first),
        TRIP(settled_times_follow_their_records),
        TRIP(a_miss_keeps_its_place),
        TRIP(values_past_the_limits_are_brought_within_them),
        TRIP(a_kernel_with_many_push_constants_loses_only_its_counters),
        TRIP(a_full_work_table_starts_afresh),
        TRIP(the_largest_lap_keeps_every_member_and_its_kernel),
        TRIP(labels_and_notes_are_interned),
        TRIP(numbered_labels_are_merged_to_leave_room_for_others),
        TRIP(every_kernel_is_defined_however_long_the_names),
        TRIP(a_language_model_takes_under_five_bytes_a_dispatch),
        TRIP(timed_from_inside_it_takes_under_eight),
        TRIP(details_past_the_limits_are_brought_within_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
