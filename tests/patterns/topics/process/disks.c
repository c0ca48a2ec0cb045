/* A disk that is full or read-only costs records, and one line on stderr. The program runs on. */
#include "pattern.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/folder.h"
#include "capture/read/folder.h"

enum {
    STEPS = 100,
    TURNS_TO_FILL = 25,
    ROOM_BYTES = 6000,
};

static void work_and_close(const struct rig *rig, int turns) {
    VkCommandBuffer commands = gpu_commands(rig->gpu, 0);
    for (int step = 0; step < STEPS; step++)
        rig_step(commands, &rig->a);
    rig_end(commands);
    for (int turn = 0; turn < turns; turn++) {
        rig_submit(rig->gpu, 1, &commands);
        gpu_idle(rig->gpu);
        gpu_sleep_ms(40); /* so that the disk fills while the program still runs */
    }
    rig_close(rig, turns * STEPS, 0);
}

/* A write past this limit fails as on a full disk, and also raises SIGXFSZ, which would end the program. */
SCENARIO(full) {
    struct rig rig = rig_open(NULL);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ROOM_BYTES, ROOM_BYTES}) == 0);
    work_and_close(&rig, TURNS_TO_FILL);
}

/* The limit would hit the driver's own cache too. */
TEST_ONCE(full) {
    const struct harness_options options = {
        .environment = GPU_NAMES("MESA_SHADER_CACHE_DISABLE=true", "__GL_SHADER_DISK_CACHE=0"), .no_validation = true};
    const struct harness_run *run = harness_run(pattern_options(test, options));
    harness_expect_exit(run, EXIT_SUCCESS);
    assert_int_equal(layer_line_count(run), 1);
    assert_true(run->captured.missed[CAPTURE_MISS_WRITE_FAILED] > 0);
    assert_int_equal(run->captured.timed + run->captured.dropped, TURNS_TO_FILL * STEPS);
}

/* Root gives up its privileges, or it could write anywhere. */
SCENARIO(unprivileged) {
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct privileges[_LINUX_CAPABILITY_U32S_3];
    REQUIRE(syscall(SYS_capget, &self, privileges) == 0);
    privileges[0].effective &= ~(1U << CAP_DAC_OVERRIDE);
    REQUIRE(syscall(SYS_capset, &self, privileges) == 0);
    umask(0);
    struct rig rig = rig_open(NULL);
    work_and_close(&rig, 1);
}

static void read_only_folder_make(char path[PATH_MAX]) {
    harness_new_folder(path);
    assert_int_equal(chmod(path, S_IRUSR | S_IXUSR), 0);
}

static void expect_one_complaint(const struct pattern *test, struct harness_options options) {
    options.scenario = "unprivileged";
    const struct harness_run *run = harness_run(pattern_options(test, options));
    harness_expect_exit(run, EXIT_SUCCESS);
    assert_int_equal(run->captured.files.count, 0);
    assert_int_equal(layer_line_count(run), 1);
}

TEST_ONCE(read_only_folder) {
    char folder[PATH_MAX];
    read_only_folder_make(folder);
    expect_one_complaint(test, (struct harness_options){.folder = folder});
}

TEST_ONCE(folder_that_cannot_be_made) {
    char parent[PATH_MAX], folder[PATH_MAX];
    read_only_folder_make(parent);
    assert_true(folder_join(parent, "deep/run", folder));
    expect_one_complaint(test, (struct harness_options){.folder = folder});
}

TEST_ONCE(read_only_home_and_no_folder) {
    char home[PATH_MAX];
    read_only_folder_make(home);
    expect_one_complaint(
        test, (struct harness_options){.home = home, .environment = GPU_NAMES("VK_VKLAP_PROFILER_OUTPUT_DIR")});
}

/* The self-check's verdict cannot be cached, which is no reason to lose a record. */
TEST_ONCE(read_only_home) {
    char home[PATH_MAX];
    read_only_folder_make(home);
    const struct harness_options options = {.scenario = "unprivileged", .home = home};
    assert_int_equal(harness_run_clean(pattern_options(test, options))->captured.timed, STEPS);
}

static void expect_private(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
}

TEST_ONCE(captures_are_private_whatever_the_umask) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){.scenario = "unprivileged"});
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, run->folder));
    assert_int_equal(listing.file_count, 1);
    expect_private(run->folder);
    expect_private(listing.files[0].path);
    capture_listing_free(&listing);
}
