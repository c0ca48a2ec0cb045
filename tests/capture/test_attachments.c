/* The files beside a capture that are named by their content. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/write/attachment.h"
#include "fixture.h"

static const char CODE[] = "\x03\x02\x23\x07\0code";
static struct capture_attachment attachment = {.folder = "a/run", .suffix = ".spv"};
static char path[PATH_MAX];

static struct stat write_code(void) {
    struct stat facts = {0};
    assert_true(capture_attachment_write(&attachment, CODE, sizeof CODE));
    assert_true(capture_attachment_path(&attachment, path) && stat(path, &facts) == 0);
    return facts;
}

static void expect_code(void) {
    size_t size_bytes;
    void *bytes = capture_attachment_read(&attachment, &size_bytes);
    assert_int_equal(size_bytes, sizeof CODE);
    assert_memory_equal(bytes, CODE, sizeof CODE);
    free(bytes);
}

static void expect_error(int error) {
    size_t size_bytes;
    assert_null(capture_attachment_read(&attachment, &size_bytes));
    assert_int_equal(errno, error);
}

static void the_same_bytes_are_one_private_file(void **state) {
    (void)state;
    const struct stat first = write_code();
    assert_int_equal(first.st_mode & 0777, 0600);
    assert_int_equal(write_code().st_ino, first.st_ino);
    struct capture_attachment other = attachment;
    assert_true(capture_attachment_write(&other, CODE, sizeof CODE - 1) && other.hash != attachment.hash);
    expect_code();
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "a/run") && !listing.file_count);
    capture_listing_free(&listing);
}

static void a_cut_file_is_refused_and_written_again(void **state) {
    (void)state;
    write_code();
    assert_int_equal(truncate(path, 4), 0);
    expect_error(EBADMSG);
    write_code();
    expect_code();
}

static void each_fault_has_its_error(void **state) {
    (void)state;
    write_code();
    assert_int_equal(truncate(path, CAPTURE_MAX_ATTACHMENT_BYTES + 1), 0);
    expect_error(EFBIG);
    unlink(path);
    expect_error(ENOENT);
    assert_int_equal(mkfifo(path, 0600), 0);
    expect_error(EMEDIUMTYPE);
    assert_true(!capture_attachment_write(&attachment, CODE, CAPTURE_MAX_ATTACHMENT_BYTES + 1) && errno == EFBIG);
    fixture_write_file("file", "", 0);
    assert_false(capture_attachment_write(&(struct capture_attachment){"file/run", ".spv", 0}, CODE, sizeof CODE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_same_bytes_are_one_private_file),
        FIXTURE_TEST(a_cut_file_is_refused_and_written_again),
        FIXTURE_TEST(each_fault_has_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
