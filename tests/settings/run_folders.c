/* Making a run's folder, and finding the newest. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"
#include "settings/run_folder.h"

/* Longer than a step of the clock that dates files. */
static void let_time_pass(void) {
    usleep(25000);
}

static bool new_run(const char *program, char path[PATH_MAX]) {
    return run_folder_choose(program, path) && run_folder_claim(path);
}

static void expect_newest(const char *expected) {
    char newest[PATH_MAX];
    assert_true(run_folder_newest(newest));
    assert_string_equal(newest, expected);
}

static void new_folders_are_private_distinct_and_plainly_named(void **state) {
    (void)state;
    char first[PATH_MAX], second[PATH_MAX];
    assert_true(new_run("/bin/my $prog\n", first) && new_run("/bin/my $prog\n", second));
    assert_string_not_equal(first, second);
    const char *start = sandbox_path(".local/state/vklap/my__prog_-2");
    assert_memory_equal(first, start, strlen(start));
    assert_false(run_folder_claim(first));
    assert_int_equal(errno, EBUSY);
    struct stat status;
    assert_int_equal(stat(first, &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, S_IRWXU);
}

static void a_state_folder_that_cannot_be_made_is_an_error(void **state) {
    (void)state;
    char path[PATH_MAX];
    sandbox_write("file", "");
    setenv("XDG_STATE_HOME", sandbox_path("file"), true);
    assert_false(new_run("program", path));
    assert_int_equal(errno, ENOTDIR);
}

static void the_newest_run_is_the_one_started_last(void **state) {
    (void)state;
    char first[PATH_MAX], second[PATH_MAX];
    assert_false(run_folder_newest(first));
    assert_true(new_run("z", first));
    let_time_pass();
    assert_true(new_run("a", second));
    expect_newest(second);
    let_time_pass();
    assert_int_equal(mkdir(".local/state/vklap/no-run", S_IRWXU), 0);
    expect_newest(second);
    assert_int_equal(mkdir("elsewhere", S_IRWXU), 0);
    run_folder_remember(sandbox_path("elsewhere"));
    expect_newest(sandbox_path("elsewhere"));
    assert_int_equal(rmdir("elsewhere"), 0);
    expect_newest(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(new_folders_are_private_distinct_and_plainly_named),
        SANDBOXED(a_state_folder_that_cannot_be_made_is_an_error),
        SANDBOXED(the_newest_run_is_the_one_started_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
