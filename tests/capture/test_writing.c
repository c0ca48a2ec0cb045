/* The writer on good and bad disks, across forks and rests, and under a size cap. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/write/disk/output.h"
#include "fixture.h"
#include "scratch.h"

/* The linker sends the writer's pwrite() here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
ssize_t __real_pwrite(int descriptor, const void *bytes, size_t size_bytes, off_t offset);
ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size_bytes, off_t offset);

static atomic_bool disk_hangs, disk_is_full;
static atomic_int last_descriptor, write_count;

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size_bytes, off_t offset) {
    last_descriptor = descriptor;
    write_count++;
    while (disk_hangs)
        poll(NULL, 0, 2);
    struct stat facts;
    if (disk_is_full && fstat(descriptor, &facts) == 0 && offset + (off_t)size_bytes > facts.st_size) {
        errno = ENOSPC;
        return -1;
    }
    return __real_pwrite(descriptor, bytes, size_bytes, offset);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static uint64_t accounted(const struct transcript *transcript) {
    uint64_t dispatches = transcript->timed;
    for (size_t reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        dispatches += transcript->missed[reason];
    return dispatches;
}

static void assert_said_once(const char *text, const char *words) {
    assert_non_null(strstr(text, words));
    assert_ptr_equal(strchr(text, '\n'), text + strlen(text) - 1);
}

static void close_and_compare(struct sample *sample) {
    struct transcript read;
    capture_writer_close(sample->writer);
    assert_int_equal(fixture_read(&read).state, CAPTURE_COMPLETE);
    assert_transcripts_equal(&read, &sample->written);
    transcript_free(&read);
    transcript_free(&sample->written);
}

static struct capture_status status_now(void) {
    struct transcript read;
    const struct capture_status status = fixture_read(&read);
    transcript_free(&read);
    return status;
}

static void files_are_private_and_never_shared(void **state) {
    (void)state;
    const mode_t mask = umask(0);
    capture_writer_close(fixture_writer(0));
    capture_writer_close(fixture_writer(0));
    umask(mask);
    struct capture_listing listing;
    struct stat facts;
    char pid[16];
    snprintf(pid, sizeof pid, "-%d-", getpid());
    assert_true(capture_listing_read(&listing, "run") && listing.series_count == 2);
    assert_non_null(strstr(listing.files->path, pid));
    assert_true(stat(listing.files->path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    assert_true(stat("run", &facts) == 0 && (facts.st_mode & 0777) == 0700);
    capture_listing_free(&listing);
}

static void a_forked_child_writes_nothing(void **state) {
    (void)state;
    struct sample sample;
    sample_begin(&sample, fixture_writer(0), 2);
    sample_write(&sample, 10);
    capture_writer_wait(sample.writer);
    const pid_t child = fork();
    if (!child) {
        sample_write(&sample, 5000);
        capture_writer_rest(sample.writer);
        capture_writer_close(sample.writer);
        _exit(0);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_true(status_now().state == CAPTURE_OPEN && status_now().writer_running);
    close_and_compare(&sample);
}

static size_t writer_thread_count(void) {
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[PATH_MAX], name[16] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        const int file = open(path, O_RDONLY);
        count += read(file, name, sizeof name - 1) > 0 && strcmp(name, "vklap-write\n") == 0;
        close(file);
    }
    if (tasks)
        closedir(tasks);
    return count;
}

static void a_resting_writer_has_a_complete_file_and_no_thread(void **state) {
    (void)state;
    struct sample sample;
    sample_begin(&sample, fixture_writer(0), 3);
    for (int round = 0; round < 3; round++) {
        capture_writer_flush(sample.writer, 0);
        capture_writer_wait(sample.writer);
        assert_true(status_now().state == CAPTURE_OPEN && writer_thread_count() == 1);
        sample_write(&sample, 10);
        capture_writer_rest(sample.writer);
        capture_writer_rest(sample.writer);
        for (int attempt = 0; attempt < 5000 && writer_thread_count(); attempt++)
            poll(NULL, 0, 1); /* a joined thread leaves /proc a moment later */
        assert_true(status_now().state == CAPTURE_COMPLETE && status_now().writer_running && !writer_thread_count());
    }
    close_and_compare(&sample);
    assert_false(status_now().writer_running);
}

static void the_program_may_take_our_descriptor_and_change_directory(void **state) {
    (void)state;
    struct sample sample;
    sample_begin(&sample, fixture_writer(0), 4);
    capture_writer_wait(sample.writer);
    const int file = open("theirs", O_WRONLY | O_CREAT, 0600), theirs = dup2(file, last_descriptor);
    close(file);
    assert_int_equal(chdir("run"), 0);
    sample_write(&sample, 10);
    capture_writer_rest(sample.writer);
    assert_int_equal(chdir(".."), 0);
    close_and_compare(&sample);
    assert_int_equal(lseek(theirs, 0, SEEK_END), 0);
    close(theirs);
}

static void expect_stop(struct sample *sample, int error) {
    fixture_stderr_begin();
    for (int round = 0; round < 3; round++) {
        sample_write(sample, 500);
        capture_writer_flush(sample->writer, 0);
    }
    capture_writer_close(sample->writer);
    assert_said_once(fixture_stderr_end(), strerror(error));
    struct transcript read;
    const struct capture_status status = fixture_read(&read);
    assert_true(status.state == CAPTURE_STOPPED && status.error == error && status.read_bytes == status.file_bytes);
    assert_true(read.timed > 0 && read.missed[CAPTURE_MISS_WRITE_FAILED] > 0);
    assert_int_equal(accounted(&read), accounted(&sample->written));
    transcript_free(&read);
    transcript_free(&sample->written);
}

static void begin_on_a_good_disk(struct sample *sample, uint64_t size_cap_bytes) {
    sample_begin(sample, fixture_writer(size_cap_bytes), 5);
    sample_write(sample, 20);
    capture_writer_flush(sample->writer, 0);
    capture_writer_wait(sample->writer);
}

static void a_full_disk_stops_the_capture_and_not_the_count(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 0);
    disk_is_full = true;
    expect_stop(&sample, ENOSPC);
    disk_is_full = false;
}

static void a_part_that_cannot_be_opened_leaves_the_count_in_the_last(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 64 << 10);
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, "run"));
    *(strrchr(listing.files->path, '.') - 1) = '1';
    assert_int_equal(symlink("../theirs", listing.files->path), 0);
    fixture_stderr_begin();
    sample_write(&sample, 1000);
    capture_writer_close(sample.writer);
    assert_said_once(fixture_stderr_end(), strerror(EEXIST));
    assert_true(unlink(listing.files->path) == 0 && access("theirs", F_OK) != 0);
    struct transcript read;
    assert_int_equal(fixture_read(&read).state, CAPTURE_STOPPED);
    assert_int_equal(accounted(&read), accounted(&sample.written));
    transcript_free(&read);
    transcript_free(&sample.written);
    capture_listing_free(&listing);
}

static void a_file_size_limit_raises_no_signal(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 0);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, limit.rlim_max});
    expect_stop(&sample, EFBIG);
    setrlimit(RLIMIT_FSIZE, &limit);
}

static void a_folder_that_cannot_be_made_is_said_once(void **state) {
    (void)state;
    struct sample sample;
    fixture_write_file("run", "", 0);
    fixture_stderr_begin();
    begin_on_a_good_disk(&sample, 0);
    capture_writer_close(sample.writer);
    assert_said_once(fixture_stderr_end(), "cannot write the capture");
    transcript_free(&sample.written);
}

static void write_laps(struct capture_writer *writer, uint32_t count, uint32_t kernel) {
    for (uint32_t i = 0; i < count; i++) {
        capture_write_lap(writer, &(struct capture_lap){(int64_t)i << 40, INT64_C(1) << 35, 0, 1, NULL});
        capture_write_work(writer, &(struct capture_work){.kernel = kernel, .grid = {kernel}});
    }
}

static void flush_and_wait(struct capture_writer *writer) {
    capture_writer_flush(writer, 0);
    capture_writer_wait(writer);
}

static void a_disk_that_is_full_for_a_while_loses_nothing(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 0);
    fixture_stderr_begin();
    for (int outage = 0; outage < 3; outage++) {
        disk_is_full = true;
        sample_write(&sample, 300);
        flush_and_wait(sample.writer);
        assert_true(status_now().state == CAPTURE_STOPPED && status_now().writer_running);
        disk_is_full = false;
        while (status_now().state == CAPTURE_STOPPED) /* nothing prompts the writer */
            poll(NULL, 0, 5);
    }
    const char *said = fixture_stderr_end(), *second_line = strchr(said, '\n');
    assert_true(second_line && strstr(said, strerror(ENOSPC)) < second_line);
    assert_said_once(second_line + 1, "written again");
    close_and_compare(&sample);
}

/* What the oldest readable part's totals, and all records from there on, add up to. */
static uint64_t accounted_in_parts(uint64_t *write_failed) {
    struct capture_listing listing;
    struct transcript read;
    transcript_open(&read);
    assert_true(capture_listing_read(&listing, "run"));
    const struct capture_series *series = &listing.series[listing.series_count - 1];
    struct capture_reader *reader = capture_reader_open(series->files[0].path);
    for (const struct capture_record *record; (record = capture_reader_next(reader));) {
        if (record->kind == CAPTURE_RECORD_TOTALS) {
            read.timed = record->totals->timed;
            memcpy(read.missed, record->totals->missed, sizeof read.missed);
        }
    }
    capture_reader_close(reader);
    for (size_t i = 0; i < series->file_count; i++) {
        reader = capture_reader_open(series->files[i].path);
        transcript_read(&read, reader);
        assert_int_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
        capture_reader_close(reader);
    }
    *write_failed = read.missed[CAPTURE_MISS_WRITE_FAILED];
    const uint64_t dispatches = accounted(&read);
    transcript_free(&read);
    capture_listing_free(&listing);
    return dispatches;
}

static const uint64_t CAPS_BYTES[] = {0, 1 << 20};

static void a_long_outage_is_counted_and_writing_resumes(void **state) {
    (void)state;
    const uint32_t count = OUTPUT_MAX_QUEUED_BYTES / 10;
    for (size_t i = 0; i < sizeof CAPS_BYTES / sizeof *CAPS_BYTES; i++) {
        struct sample sample;
        begin_on_a_good_disk(&sample, CAPS_BYTES[i]);
        fixture_stderr_begin();
        disk_is_full = true;
        sample_write(&sample, 1);
        flush_and_wait(sample.writer);
        write_laps(sample.writer, count, 1);
        disk_is_full = false;
        capture_writer_wait(sample.writer);
        sample_write(&sample, 100);
        capture_writer_close(sample.writer);
        assert_null(strstr(fixture_stderr_end(), "faster than"));
        uint64_t write_failed;
        assert_int_equal(accounted_in_parts(&write_failed), accounted(&sample.written) + count);
        assert_in_range(write_failed - sample.written.missed[CAPTURE_MISS_WRITE_FAILED], 1, count / 2);
        transcript_free(&sample.written);
        assert_true(scratch_remove("run"));
    }
}

static void a_part_waits_for_a_free_descriptor(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 64 << 10);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    fixture_stderr_begin();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    sample_write(&sample, 1000);
    flush_and_wait(sample.writer);
    setrlimit(RLIMIT_NOFILE, &limit);
    capture_writer_close(sample.writer);
    assert_non_null(strstr(fixture_stderr_end(), strerror(EMFILE)));
    uint64_t write_failed;
    assert_int_equal(accounted_in_parts(&write_failed), accounted(&sample.written));
    assert_int_equal(write_failed, sample.written.missed[CAPTURE_MISS_WRITE_FAILED]);
    transcript_free(&sample.written);
}

static void a_deleted_folder_is_made_again_with_all_its_records(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 0);
    assert_true(scratch_remove("run"));
    fixture_stderr_begin();
    sample_write(&sample, 10);
    flush_and_wait(sample.writer);
    assert_said_once(fixture_stderr_end(), "was deleted");
    assert_true(status_now().writer_running);
    close_and_compare(&sample);
}

static void a_file_that_is_emptied_is_counted_in_the_next(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * sizeof CAPS_BYTES / sizeof *CAPS_BYTES; i++) {
        struct sample sample;
        begin_on_a_good_disk(&sample, CAPS_BYTES[i / 2]);
        assert_int_equal(ftruncate(last_descriptor, 0), 0);
        fixture_stderr_begin();
        for (size_t round = 0; round < i % 2 * 3; round++) { /* or the close is the first to find out */
            sample_write(&sample, 10);
            flush_and_wait(sample.writer);
        }
        sample_write(&sample, 10);
        capture_writer_close(sample.writer);
        assert_said_once(fixture_stderr_end(), "cut short");
        uint64_t write_failed;
        assert_int_equal(accounted_in_parts(&write_failed), accounted(&sample.written));
        transcript_free(&sample.written);
        assert_true(scratch_remove("run"));
    }
}

static void a_slow_disk_gets_all_that_waits_in_one_write(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 0);
    disk_hangs = true;
    write_count = 0;
    for (int round = 0; round < 50; round++) {
        sample_write(&sample, 10);
        capture_writer_flush(sample.writer, 0);
    }
    disk_hangs = false;
    capture_writer_wait(sample.writer);
    assert_in_range(write_count, 1, 2);
    close_and_compare(&sample);
}

static void the_lock_outlasts_a_program_that_closes_our_descriptor(void **state) {
    (void)state;
    struct sample sample;
    begin_on_a_good_disk(&sample, 0);
    close(last_descriptor);
    assert_true(status_now().writer_running);
    close_and_compare(&sample);
    assert_false(status_now().writer_running);
}

static void a_hung_disk_drops_events_and_keeps_definitions(void **state) {
    (void)state;
    const uint32_t count = OUTPUT_MAX_QUEUED_BYTES / 10;
    disk_hangs = true;
    fixture_stderr_begin();
    struct capture_writer *writer = fixture_writer(0);
    capture_write_queue(writer, &(struct capture_queue){.id = 1});
    capture_write_submission(writer, &(struct capture_submission){.id = 9, .queue = 1});
    for (uint32_t kernel = 1; kernel <= 2; kernel++) {
        capture_write_kernel(writer,
                             &(struct capture_kernel){.id = kernel, .debug_name = kernel == 1 ? "early" : "late"});
        write_laps(writer, count / kernel, kernel);
        capture_write_miss(writer, &(struct capture_miss){CAPTURE_MISS_FILTERED, 10});
        capture_writer_flush(writer, 0);
    }
    assert_said_once(fixture_stderr_end(), "faster than they could be written");
    fixture_stderr_begin();
    capture_writer_wait(writer);
    capture_writer_wait(writer);
    assert_said_once(fixture_stderr_end(), "does not answer");
    disk_hangs = false;
    struct capture_listing listing = {0};
    while (listing.size_bytes < OUTPUT_MAX_QUEUED_BYTES / 2) {
        poll(NULL, 0, 5);
        capture_listing_free(&listing);
        capture_listing_read(&listing, "run");
    }
    write_laps(writer, 3, 2);
    capture_writer_close(writer);

    struct capture_reader *reader = capture_reader_open(listing.files->path);
    const struct capture_tables *tables = capture_reader_tables(reader);
    uint64_t early = 0, late = 0, missed[CAPTURE_MISS_REASON_COUNT] = {0}, resumed = 0;
    for (const struct capture_record *record; (record = capture_reader_next(reader));) {
        if (record->kind == CAPTURE_RECORD_LAP)
            ++*(*tables->kernels[tables->works[*record->lap.works].kernel]->debug_name == 'l' ? &late : &early);
        if (record->kind == CAPTURE_RECORD_MISS)
            missed[record->miss->reason] += record->miss->dispatches;
        resumed += record->kind == CAPTURE_RECORD_SUBMISSION && record->resumed && record->submission->id == 9 &&
                   missed[CAPTURE_MISS_BACKLOG];
    }
    assert_int_equal(capture_reader_status(reader)->state, CAPTURE_COMPLETE);
    assert_true(late == 3 && resumed == 1 && missed[CAPTURE_MISS_FILTERED] == 20);
    assert_int_equal(early + missed[CAPTURE_MISS_BACKLOG], count + count / 2);
    capture_reader_close(reader);
    capture_listing_free(&listing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(files_are_private_and_never_shared),
        FIXTURE_TEST(a_forked_child_writes_nothing),
        FIXTURE_TEST(a_resting_writer_has_a_complete_file_and_no_thread),
        FIXTURE_TEST(the_program_may_take_our_descriptor_and_change_directory),
        FIXTURE_TEST(a_full_disk_stops_the_capture_and_not_the_count),
        FIXTURE_TEST(a_part_that_cannot_be_opened_leaves_the_count_in_the_last),
        FIXTURE_TEST(a_file_size_limit_raises_no_signal),
        FIXTURE_TEST(a_folder_that_cannot_be_made_is_said_once),
        FIXTURE_TEST(a_disk_that_is_full_for_a_while_loses_nothing),
        FIXTURE_TEST(a_long_outage_is_counted_and_writing_resumes),
        FIXTURE_TEST(a_part_waits_for_a_free_descriptor),
        FIXTURE_TEST(a_deleted_folder_is_made_again_with_all_its_records),
        FIXTURE_TEST(a_file_that_is_emptied_is_counted_in_the_next),
        FIXTURE_TEST(a_slow_disk_gets_all_that_waits_in_one_write),
        FIXTURE_TEST(the_lock_outlasts_a_program_that_closes_our_descriptor),
        FIXTURE_TEST(a_hung_disk_drops_events_and_keeps_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
