/* How a program's records reach a run. Each program is a child process, since a process joins one run for good. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/history.h"
#include "api/lock.h"
#include "capture/write/disk/output.h"
#include "fixture.h"
#include "seen.h"

#define OUTPUT_DIR "VK_VKLAP_PROFILER_OUTPUT_DIR"

static VklapProfiler *profiler;

static void record(int count) {
    if (!profiler)
        profiler = vklap_profiler_new();
    for (int i = 0; i < count; i++) {
        VklapProfileSession session = vklap_profiler_begin_session(profiler, "step");
        vklap_session_end_with_duration(&session, 10, 0, 0);
    }
}

static void record_task(void) {
    VklapAsyncTaskProfiler task = vklap_task_new("wait");
    vklap_task_on_poll_end(&task, false);
    vklap_profiler_record_task(profiler, &task);
}

static void start_layer(const char *folder) {
    void *layer = dlopen(FAKE_LAYER, RTLD_NOW | RTLD_LOCAL);
    if (!layer)
        _exit(EXIT_FAILURE);
    ((void (*)(const char *))dlsym(layer, "fake_layer_start"))(folder);
}

static pid_t start_program(void (*program)(void)) {
    fflush(NULL);
    const pid_t child = fork();
    if (child)
        return child;
    alarm(100);
    program();
    exit(EXIT_SUCCESS);
}

static int wait_for(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static struct seen read_run(void) {
    struct seen seen = {0};
    struct capture_listing listing;
    capture_listing_read(&listing, "run");
    for (size_t i = 0; i < listing.file_count; i++)
        seen_add(&seen, capture_reader_open(listing.files[i].path));
    capture_listing_free(&listing);
    return seen;
}

static struct seen expect_run(void (*program)(void), uint64_t files, uint64_t sessions, uint64_t tasks) {
    assert_int_equal(wait_for(start_program(program)), 0);
    const struct seen seen = read_run();
    assert_in_range(seen.files, files, files + (files > 2 ? PROFILE_OUTLETS - 1 : 0));
    assert_int_equal(seen.complete_files, seen.files);
    assert_int_equal(seen.laps[CAPTURE_WORK_SESSION], sessions);
    assert_int_equal(seen.tasks, tasks);
    return seen;
}

/* Defines a test whose body is the program, and says what its run must hold. */
#define RUN_TEST(name, files, sessions, tasks)                                                                         \
    static void name##_program(void);                                                                                  \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        expect_run(name##_program, files, sessions, tasks);                                                            \
    }                                                                                                                  \
    static void name##_program(void)

RUN_TEST(with_no_run_nothing_is_written, 0, 0, 0) {
    setenv("XDG_STATE_HOME", ".", 1);
    setenv("HOME", ".", 1);
    start_layer(NULL);
    record(5000);
    if (vklap_flush() || system("test -z \"$(ls -A)\"") != 0) // NOLINT(cert-env33-c)
        _exit(EXIT_FAILURE);
}

RUN_TEST(the_setting_names_the_run, 1, 2 * HISTORY_SESSIONS, 1) {
    setenv(OUTPUT_DIR, "run", 1);
    record(2 * HISTORY_SESSIONS);
    record_task();
    vklap_profiler_free(profiler);
}

RUN_TEST(disable_wins, 0, 0, 0) {
    setenv(OUTPUT_DIR, "run", 1);
    setenv("VKLAP_DISABLE", "1", 1);
    record(1);
}

RUN_TEST(the_layer_starts_first, 1, 3, 0) {
    setenv(OUTPUT_DIR, "elsewhere", 1);
    start_layer("run");
    record(3);
}

RUN_TEST(the_layer_starts_later, 1, 3000 + 2 * HISTORY_SESSIONS, 1) {
    record(3000);
    record_task();
    start_layer("run");
    record(2 * HISTORY_SESSIONS);
}

RUN_TEST(the_layer_starts_after_the_profiler_is_gone, 1, 7, 0) {
    record(7);
    vklap_profiler_free(profiler);
    start_layer("run");
}

static void record_one(void) {
    record(1);
}

RUN_TEST(exit_handlers_may_record, 1, 2, 0) {
    setenv(OUTPUT_DIR, "run", 1);
    atexit(record_one);
    record(1);
}

static void record_nothing(void) {
}

RUN_TEST(a_forked_child_has_its_own_file, 2, 5 + 1 + 20, 1) {
    setenv(OUTPUT_DIR, "run", 1);
    record(5);
    record_task();
    if (wait_for(start_program(record_one)) != 0 || wait_for(start_program(record_nothing)) != 0)
        _exit(EXIT_FAILURE);
    record(20);
}

static void *record_in_thread(void *unused) {
    record(50000);
    return unused;
}

RUN_TEST(forks_amid_recording_threads_lose_and_repeat_nothing, 1 + 10, 1 + 4 * 50000 + 10, 0) {
    setenv(OUTPUT_DIR, "run", 1);
    record(1);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, record_in_thread, NULL);
    for (int i = 0; i < 10; i++)
        if (wait_for(start_program(record_one)) != 0)
            _exit(EXIT_FAILURE);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

/* Holding the first outlet's lock makes every thread queue for it. */
static void *hog_first_outlet(void *is_done) {
    while (!*(atomic_bool *)is_done) {
        profile_lock(PROFILE_LOCK_FIRST_OUTLET);
        usleep(1000);
        profile_unlock(PROFILE_LOCK_FIRST_OUTLET);
        usleep(1);
    }
    return NULL;
}

static void *record_until_crowded(void *count) {
    struct capture_listing listing = {0};
    while (listing.series_count < 2) {
        record(20000);
        *(_Atomic uint64_t *)count += 20000;
        capture_listing_free(&listing);
        capture_listing_read(&listing, "run");
    }
    capture_listing_free(&listing);
    return NULL;
}

static _Atomic uint64_t *crowd_count;

static void crowd_the_run(void) {
    setenv(OUTPUT_DIR, "run", 1);
    record(0);
    atomic_bool is_done = false;
    pthread_t hog, threads[8];
    pthread_create(&hog, NULL, hog_first_outlet, &is_done);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, record_until_crowded, (void *)crowd_count);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    is_done = true;
    pthread_join(hog, NULL);
}

static void crowded_threads_get_more_files_and_lose_nothing(void **state) {
    (void)state;
    crowd_count = mmap(NULL, sizeof *crowd_count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(wait_for(start_program(crowd_the_run)), 0);
    const struct seen seen = read_run();
    assert_in_range(seen.complete_files, 2, PROFILE_OUTLETS);
    assert_int_equal(seen.laps[CAPTURE_WORK_SESSION], *crowd_count);
}

/* A thread of ours that stayed would keep this program alive. */
RUN_TEST(a_program_may_end_with_pthread_exit, 1, 3, 0) {
    setenv(OUTPUT_DIR, "run", 1);
    record(3);
    vklap_profiler_free(profiler);
    pthread_exit(NULL);
}

static void overflow_then_start_layer(void) {
    record(HISTORY_SESSIONS + 9);
    vklap_profiler_get_stats(profiler, "step");
    start_layer("run");
}

static void what_a_late_run_has_missed_is_said(void **state) {
    (void)state;
    assert_non_null(strstr(expect_run(overflow_then_start_layer, 1, HISTORY_SESSIONS, 0).warning, "oldest 9 "));
}

static void record_and_sleep(void) {
    record(4);
    start_layer("run");
    pause();
}

static void records_reach_the_disk_unasked(void **state) {
    (void)state;
    const pid_t child = start_program(record_and_sleep);
    for (int attempt = 0; attempt < 600 && read_run().laps[CAPTURE_WORK_SESSION] < 4; attempt++)
        usleep(50000);
    kill(child, SIGKILL);
    wait_for(child);
    const struct seen seen = read_run();
    assert_true(seen.laps[CAPTURE_WORK_SESSION] == 4 && seen.complete_files == 0);
    assert_int_equal(seen.pid, child);
}

static void flush_and_vanish(void) {
    setenv(OUTPUT_DIR, "run", 1);
    record(6);
    _exit(vklap_flush() ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void a_flush_waits_for_the_disk(void **state) {
    (void)state;
    assert_int_equal(wait_for(start_program(flush_and_vanish)), 0);
    assert_int_equal(read_run().laps[CAPTURE_WORK_SESSION], 6);
}

static atomic_bool disk_hangs;

/* The linker sends the writer's pwrite() here. */
ssize_t write_or_hang(int descriptor, const void *bytes, size_t size_bytes, off_t offset) __asm__("__wrap_pwrite");

ssize_t write_or_hang(int descriptor, const void *bytes, size_t size_bytes, off_t offset) {
    while (disk_hangs)
        usleep(10000);
    return syscall(SYS_pwrite64, descriptor, bytes, size_bytes, offset);
}

static void record_on_a_hung_disk(void) {
    setenv(OUTPUT_DIR, "run", 1);
    disk_hangs = true;
    record(1);
}

/* A busy machine can starve any thread, so it must hold in one of several runs. */
static void a_hung_disk_holds_up_an_exit_for_under_a_second(void **state) {
    (void)state;
    for (int attempt = 0; attempt < 10; attempt++) {
        const int64_t start_ns = clock_now_ns();
        fixture_stderr_begin();
        const int status = wait_for(start_program(record_on_a_hung_disk));
        assert_non_null(strstr(fixture_stderr_end(), "the disk does not answer"));
        assert_int_equal(status, 0);
        if (clock_now_ns() - start_ns < NS_PER_S)
            return;
    }
    fail_msg("the exit always took over a second");
}

static void overflow_a_hung_disk(void) {
    record_on_a_hung_disk();
    record(OUTPUT_MAX_QUEUED_BYTES);
    disk_hangs = false;
    vklap_flush();
}

static void sessions_that_were_dropped_are_said_to_be(void **state) {
    (void)state;
    fixture_stderr_begin();
    const int status = wait_for(start_program(overflow_a_hung_disk));
    fixture_stderr_end();
    assert_int_equal(status, 0);
    assert_true(read_run().laps[CAPTURE_WORK_SESSION] < OUTPUT_MAX_QUEUED_BYTES);
    struct transcript read;
    fixture_read(&read);
    assert_non_null(strstr(text_get(&read.definitions), "sessions and tasks could not be written"));
    transcript_free(&read);
}

int main(void) {
    unsetenv(OUTPUT_DIR);
    unsetenv("VKLAP_DISABLE");
    setenv("XDG_DATA_HOME", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(with_no_run_nothing_is_written),
        FIXTURE_TEST(the_setting_names_the_run),
        FIXTURE_TEST(disable_wins),
        FIXTURE_TEST(the_layer_starts_first),
        FIXTURE_TEST(the_layer_starts_later),
        FIXTURE_TEST(the_layer_starts_after_the_profiler_is_gone),
        FIXTURE_TEST(exit_handlers_may_record),
        FIXTURE_TEST(crowded_threads_get_more_files_and_lose_nothing),
        FIXTURE_TEST(what_a_late_run_has_missed_is_said),
        FIXTURE_TEST(records_reach_the_disk_unasked),
        FIXTURE_TEST(a_flush_waits_for_the_disk),
    };
    /* Sanitizers support neither a fork amid threads nor the end of the main thread, and they are slow. */
    const struct CMUnitTest unsanitized_tests[] = {
        FIXTURE_TEST(a_hung_disk_holds_up_an_exit_for_under_a_second),
        FIXTURE_TEST(sessions_that_were_dropped_are_said_to_be),
        FIXTURE_TEST(a_forked_child_has_its_own_file),
        FIXTURE_TEST(forks_amid_recording_threads_lose_and_repeat_nothing),
        FIXTURE_TEST(a_program_may_end_with_pthread_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (*SANITIZERS ? 0 : cmocka_run_group_tests(unsanitized_tests, NULL, NULL));
}
