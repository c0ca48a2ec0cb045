/* A writer that is held: it leaves nothing until it is released, and then all that it was given. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/read/attachment.h"
#include "capture/write/disk/output.h"
#include "fixture.h"

static const char CODE[] = "code";

static struct capture_writer *open_held(void) {
    struct capture_writer *writer =
        capture_writer_open(&(struct capture_writer_options){.folder = "run", .is_held = true});
    capture_writer_attach(writer, ".txt", strdup(CODE), sizeof CODE);
    return writer;
}

static void rest_and_expect_no_folder(struct capture_writer *writer) {
    capture_writer_flush(writer, 0);
    capture_writer_wait(writer);
    capture_writer_rest(writer);
    assert_int_not_equal(access("run", F_OK), 0);
}

static void all_is_written_after_the_release(void **state) {
    (void)state;
    struct sample sample;
    struct transcript read;
    sample_begin(&sample, open_held(), 1);
    sample_write(&sample, 3000);
    rest_and_expect_no_folder(sample.writer);
    capture_writer_release(sample.writer);
    capture_writer_wait(sample.writer);
    assert_int_equal(fixture_read(&read).state, CAPTURE_OPEN);
    assert_transcripts_equal(&read, &sample.written);
    void *code = capture_attachment_read(
        &(struct capture_attachment){
            .folder = "run", .hash = capture_attachment_hash(CODE, sizeof CODE), .suffix = ".txt"},
        &(size_t){0});
    assert_non_null(code);
    free(code);
    capture_writer_close(sample.writer);
    transcript_free(&read);
    transcript_free(&sample.written);
}

/* Each record takes at least 8 bytes. */
static struct capture_writer *open_and_overfill(void) {
    struct capture_writer *writer = open_held();
    for (int i = 0; i < OUTPUT_MAX_QUEUED_BYTES / 8; i++)
        capture_write_compile(writer, &(struct capture_compile){.duration_ns = 1000 * NS_PER_S});
    rest_and_expect_no_folder(writer);
    return writer;
}

static void one_that_overflows_is_silent_and_leaves_nothing(void **state) {
    (void)state;
    fixture_stderr_begin();
    capture_writer_close(open_and_overfill());
    assert_string_equal(fixture_stderr_end(), "");
    assert_int_not_equal(access("run", F_OK), 0);
}

static void an_overflow_is_noted_in_the_capture(void **state) {
    (void)state;
    struct transcript read;
    struct capture_writer *writer = open_and_overfill();
    capture_writer_release(writer);
    capture_writer_close(writer);
    assert_int_equal(fixture_read(&read).state, CAPTURE_COMPLETE);
    assert_non_null(strstr(text_get(&read.definitions), "before the first submission"));
    transcript_free(&read);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(all_is_written_after_the_release),
        FIXTURE_TEST(one_that_overflows_is_silent_and_leaves_nothing),
        FIXTURE_TEST(an_overflow_is_noted_in_the_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
