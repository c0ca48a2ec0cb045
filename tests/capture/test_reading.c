/* Files that are cut, damaged, foreign, growing or many. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "capture/format/format.h"
#include "capture/write/writer.h"
#include "fixture.h"

static struct sample sample;
static uint8_t *whole;
static size_t whole_bytes;

static void write_small_sample(struct capture_writer *writer) {
    sample_begin(&sample, writer, 1);
    sample.has_details = true;
    for (int chunk = 1; chunk <= 4; chunk++) {
        sample_write(&sample, 4);
        capture_writer_flush(writer, chunk);
    }
}

static int make_whole(void **state) {
    (void)state;
    write_small_sample(capture_writer_open_memory(&(struct capture_process){0}));
    whole = capture_writer_close_memory(sample.writer, &whole_bytes);
    return 0;
}

static int free_whole(void **state) {
    (void)state;
    transcript_free(&sample.written);
    free(whole);
    return 0;
}

/* Whatever the status, the records must be a start of the true ones. */
static struct capture_status read_prefix(struct capture_reader *reader, size_t *event_bytes) {
    struct transcript read;
    transcript_open(&read);
    transcript_read(&read, reader);
    assert_null(capture_reader_next(reader));
    const struct capture_status status = *capture_reader_status(reader);
    const char *events = text_get(&read.events);
    assert_int_equal(strncmp(events, text_get(&sample.written.events), strlen(events)), 0);
    if (event_bytes)
        *event_bytes = strlen(events);
    capture_reader_close(reader);
    transcript_free(&read);
    return status;
}

static void a_file_cut_at_any_byte_gives_its_whole_chunks(void **state) {
    (void)state;
    size_t boundary = 0, next_boundary = FORMAT_HEADER_BYTES, event_bytes = 0, before = 0;
    for (size_t size = 0; size < whole_bytes; size++, before = event_bytes) {
        if (size == next_boundary) {
            boundary = size;
            next_boundary += FORMAT_FRAME_BYTES + format_get_frame(whole + size, size);
        }
        const struct capture_status status = read_prefix(capture_reader_open_memory(whole, size), &event_bytes);
        assert_int_equal(status.state, size && size == boundary ? CAPTURE_OPEN : CAPTURE_CUT);
        assert_int_equal(status.read_bytes, boundary);
        assert_true(size == boundary || event_bytes == before);
        char place[32];
        snprintf(place, sizeof place, "at byte %zu", size);
        assert_non_null(strstr(status.message, place));
    }
    assert_int_equal(event_bytes, strlen(text_get(&sample.written.events)));
}

static void a_flipped_bit_in_any_byte_is_noticed(void **state) {
    (void)state;
    for (size_t at = 0; at < whole_bytes; at++) {
        const uint8_t bit = (uint8_t)(1 << at % 8);
        whole[at] ^= bit;
        const struct capture_status status = read_prefix(capture_reader_open_memory(whole, whole_bytes), NULL);
        whole[at] ^= bit;
        const bool raises_version = at >= 8 && at < 12; /* its lowest bit is clear */
        assert_int_equal(status.state, at < 8           ? CAPTURE_NOT_A_CAPTURE
                                       : raises_version ? CAPTURE_NEWER_VERSION
                                                        : CAPTURE_DAMAGED);
    }
}

static void a_missing_chunk_is_noticed(void **state) {
    (void)state;
    const size_t second =
        FORMAT_HEADER_BYTES + FORMAT_FRAME_BYTES + format_get_frame(whole + FORMAT_HEADER_BYTES, FORMAT_HEADER_BYTES);
    const size_t third = second + FORMAT_FRAME_BYTES + format_get_frame(whole + second, second);
    fixture_write_file("gap", whole, second);
    fixture_write_file("gap", whole + third, whole_bytes - third);
    assert_int_equal(read_prefix(capture_reader_open("gap"), NULL).state, CAPTURE_DAMAGED);
}

static void impossible_records_with_good_checksums_are_refused(void **state) {
    (void)state;
    static const struct {
        size_t size_bytes;
        uint8_t bytes[16];
    } CHUNKS[] = {
        {1, {0}},
        {1, {TAG_PROCESS}},
        {1, {TAG_TOTALS}},
        {2, {TAG_END, TAG_END}},
        {3, {TAG_LAP | 1 << TAG_LAP_WORKS_SHIFT, 5, 0}},
        {4, {TAG_LAP | 1 << TAG_LAP_WORKS_SHIFT, 5, 0xff, 0x7f}},
        {5, {TAG_LAP, 0xff, 0xff, 0xff, 0x7f}},
        {8,
         {TAG_LAP_STYLE, 1, LAP_STYLE_HAS_DETAILS, TAG_LAP | 1 << TAG_LAP_WORKS_SHIFT, 5, 1, CAPTURE_DETAIL_RAN, 0x80}},
        {4, {TAG_LABEL, 2, 1, 1}},
        {3, {TAG_CLOCK, 1, SAMPLE_DEVICES + 1}},
        {4, {TAG_MISS, 3, 1, 1}},
        {3, {TAG_MISS, 1, 0x80}},
        {3, {127, 2, 0}},
        {5, {TAG_NOTE, 3, 0, 100, 'x'}},
        {12, {TAG_SETTLED, 10, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1}},
    };
    uint8_t *longer = memcpy(malloc(whole_bytes + FORMAT_FRAME_BYTES + sizeof CHUNKS->bytes), whole, whole_bytes);
    for (size_t i = 0; i < COUNT_OF(CHUNKS); i++) {
        format_put_frame(longer + whole_bytes, whole_bytes, CHUNKS[i].bytes, CHUNKS[i].size_bytes);
        memcpy(longer + whole_bytes + FORMAT_FRAME_BYTES, CHUNKS[i].bytes, CHUNKS[i].size_bytes);
        const size_t size_bytes = whole_bytes + FORMAT_FRAME_BYTES + CHUNKS[i].size_bytes;
        const struct capture_status status = read_prefix(capture_reader_open_memory(longer, size_bytes), NULL);
        assert_int_equal(status.state, CAPTURE_DAMAGED);
        assert_non_null(strstr(status.message, "impossible record"));
    }
    free(longer);
}

static void other_files_are_named_for_what_they_are(void **state) {
    (void)state;
    uint8_t header[FORMAT_HEADER_BYTES];
    format_put_header(header, 1, 0);
    header[8] = FORMAT_VERSION + 1;
    fixture_write_file("newer.vklap", header, sizeof header);
    fixture_write_file("text.vklap", "{}\n", 3);
    fixture_write_file("ignored.txt", whole, whole_bytes);
    assert_false(mkfifo("fifo.vklap", 0600) || mkdir("folder.vklap", 0700) || symlink("absent", "link.vklap"));
    static const struct {
        const char *path, *message;
        enum capture_state state;
    } CASES[] = {
        {"newer.vklap", "format 3, from a newer vklap", CAPTURE_NEWER_VERSION},
        {"text.vklap", "not a vklap capture", CAPTURE_NOT_A_CAPTURE},
        {"fifo.vklap", "not a regular file", CAPTURE_NOT_A_CAPTURE},
        {"folder.vklap", "not a regular file", CAPTURE_NOT_A_CAPTURE},
        {"link.vklap", "No such file", CAPTURE_UNREADABLE},
    };
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "."));
    assert_int_equal(listing.series_count, COUNT_OF(CASES));
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct capture_status status = read_prefix(capture_reader_open(CASES[i].path), NULL);
        assert_int_equal(status.state, CASES[i].state);
        assert_non_null(strstr(status.message, CASES[i].message));
    }
    capture_listing_free(&listing);
    assert_true(capture_listing_read(&listing, "ignored.txt") && listing.file_count == 1 && listing.files->writer_id);
    capture_listing_free(&listing);
    assert_true(!capture_listing_read(&listing, "absent") && errno == ENOENT);
}

static void a_growing_file_is_read_once(void **state) {
    (void)state;
    fixture_write_file("growing", "", 0);
    struct capture_reader *reader = capture_reader_open("growing");
    struct transcript read;
    transcript_open(&read);
    for (size_t size = 0; size < whole_bytes; size += 7) {
        transcript_read(&read, reader);
        assert_int_not_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
        fixture_write_file("growing", whole + size, whole_bytes - size < 7 ? whole_bytes - size : 7);
    }
    transcript_read(&read, reader);
    assert_int_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
    assert_transcripts_equal(&read, &sample.written);
    transcript_free(&read);
    capture_reader_close(reader);
}

static void a_deleted_file_is_read_to_its_end(void **state) {
    (void)state;
    fixture_write_file("deleted", whole, whole_bytes);
    struct capture_reader *reader = capture_reader_open("deleted");
    assert_non_null(capture_reader_next(reader));
    unlink("deleted");
    assert_int_equal(read_prefix(reader, NULL).state, CAPTURE_COMPLETE);
}

static void thousands_of_files_need_few_descriptors(void **state) {
    (void)state;
    enum {
        WRITERS = 100,
        PARTS = 12
    };
    uint8_t *copy = memcpy(malloc(whole_bytes), whole, whole_bytes);
    for (uint32_t i = 0; i < WRITERS * PARTS + 50; i++) { /* the last 50 are second copies */
        char path[32];
        snprintf(path, sizeof path, "%u.vklap", i);
        format_put_header(copy, 1 + i % WRITERS, i / WRITERS % PARTS);
        fixture_write_file(path, copy, i < WRITERS * PARTS ? whole_bytes : whole_bytes / 2);
    }
    free(copy);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, limit.rlim_max});
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "."));
    assert_true(listing.series_count == WRITERS && listing.file_count == (size_t)WRITERS * PARTS);
    static struct capture_reader *readers[WRITERS * PARTS];
    for (size_t i = 0; i < listing.file_count; i++) {
        readers[i] = capture_reader_open(listing.series[i / PARTS].files[i % PARTS].path);
        assert_int_equal(capture_reader_next(readers[i])->process->part, i % PARTS);
    }
    for (size_t i = 0; i < listing.file_count; i++)
        assert_int_equal(read_prefix(readers[i], NULL).state, CAPTURE_COMPLETE);
    capture_listing_free(&listing);
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* A kept capture has a transcript of what was written into it. Neither may ever change. */
static void check_kept(const char *path, const char *transcript_path, const char *host) {
    struct capture_reader *reader = capture_reader_open(path);
    struct transcript read;
    transcript_open(&read);
    transcript_read(&read, reader);
    assert_int_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
    assert_string_equal(capture_reader_tables(reader)->process->host, host);
    char expected[1 << 15] = "";
    FILE *file = fopen(transcript_path, "r");
    assert_true(fread(expected, 1, sizeof expected - 1, file) > 0);
    fclose(file);
    fputs(text_get(&read.events), read.definitions.file);
    assert_string_equal(text_get(&read.definitions), expected);
    transcript_free(&read);
    capture_reader_close(reader);
}

static void the_kept_captures_read_the_same(void **state) {
    (void)state;
    check_kept(KEPT_FOLDER "/format-1.vklap", KEPT_FOLDER "/format-1.txt", "example");
    check_kept(KEPT_FOLDER "/format-2.vklap", KEPT_FOLDER "/format-2.txt", "vm");
}

static void the_kept_part_of_format_1_has_the_same_totals(void **state) {
    (void)state;
    struct capture_reader *reader = capture_reader_open(KEPT_FOLDER "/format-1-part.vklap");
    const struct capture_record *record = capture_reader_next(reader);
    assert_int_equal(record->process->part, 5);
    while (record->kind != CAPTURE_RECORD_TOTALS)
        record = capture_reader_next(reader);
    const struct capture_totals *totals = record->totals;
    assert_true(totals->timed == 99 && totals->missed[CAPTURE_MISS_UNFINISHED] == 368);
    assert_true(totals->kernel_count == 12 && totals->device_count == 2 && totals->task_count == 2);
    const struct capture_kernel_total *kernel = totals->kernels;
    assert_true(kernel->device == 1 && kernel->kernel == 4 && kernel->count == 16 && kernel->total_ns == 53464 &&
                kernel->shared_ns == 73445);
    assert_int_equal(totals->devices[1].busy_ns, 279553);
    assert_true(totals->tasks->task_count == 3 && totals->tasks->poll_count == 1740 &&
                totals->tasks->yield_count == 11 && totals->tasks->total_poll_ns == 191);
    capture_reader_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_at_any_byte_gives_its_whole_chunks),
        cmocka_unit_test(a_flipped_bit_in_any_byte_is_noticed),
        FIXTURE_TEST(a_missing_chunk_is_noticed),
        cmocka_unit_test(impossible_records_with_good_checksums_are_refused),
        FIXTURE_TEST(other_files_are_named_for_what_they_are),
        FIXTURE_TEST(a_growing_file_is_read_once),
        FIXTURE_TEST(a_deleted_file_is_read_to_its_end),
        FIXTURE_TEST(thousands_of_files_need_few_descriptors),
        cmocka_unit_test(the_kept_captures_read_the_same),
        cmocka_unit_test(the_kept_part_of_format_1_has_the_same_totals),
    };
    return cmocka_run_group_tests(tests, make_whole, free_whole);
}
