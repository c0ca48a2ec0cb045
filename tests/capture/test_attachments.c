/* The files beside a capture that are named by their content. */
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/write/attachment.h"
#include "capture/write/writer.h"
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

static sem_t *hung_disk;

/* An attachment gets its name last. */
int rename(const char *old, const char *new) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    if (strstr(new, ".spv") && hung_disk)
        sem_wait(hung_disk);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

static void attach_code(struct capture_writer *writer) {
    attachment = (struct capture_attachment){"run", ".spv", capture_attachment_hash(CODE, sizeof CODE)};
    void *copy = malloc(sizeof CODE);
    capture_writer_attach(writer, ".spv", copy ? memcpy(copy, CODE, sizeof CODE) : NULL, sizeof CODE);
}

static void a_hung_disk_does_not_hold_the_caller_up(void **state) {
    (void)state;
    static sem_t disk;
    sem_init(hung_disk = &disk, 0, 0);
    struct capture_writer *writer = fixture_writer(0);
    attach_code(writer);
    capture_writer_set_patience(writer, 10 * NS_PER_MS);
    capture_writer_wait(writer);
    expect_error(ENOENT);
    sem_post(&disk);
    capture_writer_set_patience(writer, 60 * NS_PER_S);
    capture_writer_close(writer);
    hung_disk = NULL;
    expect_code();
}

static void a_limit_on_file_size_raises_no_signal(void **state) {
    (void)state;
    struct rlimit room;
    struct capture_writer *writer = fixture_writer(0);
    enum {
        LIMIT_BYTES = 1 << 20
    };
    fixture_stderr_begin();
    getrlimit(RLIMIT_FSIZE, &room);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT_BYTES, room.rlim_max});
    capture_writer_set_patience(writer, 60 * NS_PER_S);
    for (int i = 0; i < 2; i++)
        capture_writer_attach(writer, ".txt", calloc(1, LIMIT_BYTES + 1), LIMIT_BYTES + 1);
    attach_code(writer);
    capture_writer_close(writer);
    setrlimit(RLIMIT_FSIZE, &room);
    assert_string_equal(fixture_stderr_end(), "vklap: the code of some kernels could not be stored: File too large\n");
    expect_code();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_same_bytes_are_one_private_file),
        FIXTURE_TEST(a_cut_file_is_refused_and_written_again),
        FIXTURE_TEST(each_fault_has_its_error),
        FIXTURE_TEST(a_hung_disk_does_not_hold_the_caller_up),
        FIXTURE_TEST(a_limit_on_file_size_raises_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
