/* Outside `vklap run`, a process with no GPU work leaves nothing, and one with work loses nothing of its start. */
#include <glob.h>
#include <sys/stat.h>
#include <vklap/vklap.h>

#include "ending.h"

enum {
    WORKERS = 3,
    NOBODY = 65534,
    MANY_SESSIONS = 300000, /* more than libvklap keeps outside a run */
};

static size_t count_paths(const struct harness_run *run, const char *pattern, char last[PATH_MAX]) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", run->home, pattern);
    glob_t found = {0};
    glob(path, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    if (count && last)
        snprintf(last, PATH_MAX, "%s", found.gl_pathv[count - 1]);
    globfree(&found);
    return count;
}

static const struct harness_run *run_with_no_folder(const char *scenario, const char *argument) {
    return mock_run("", (struct harness_options){.scenario = scenario,
                                                 .argument = argument,
                                                 .environment = GPU_NAMES("VK_VKLAP_PROFILER_OUTPUT_DIR")});
}

/* Loads the one run in the state folder, which was announced once. */
static struct captured load_only_run(const struct harness_run *run) {
    char folder[PATH_MAX];
    struct captured captured;
    assert_int_equal(count_paths(run, ".local/state/vklap/*", folder), 1);
    assert_non_null(strstr(run->err, folder));
    assert_ptr_equal(strchr(run->err, '\n') + 1, run->err + strlen(run->err));
    captured_load(&captured, folder, true);
    return captured;
}

static void time_sessions(int count) {
    static VklapProfiler *profiler;
    profiler = vklap_profiler_new();
    for (int i = 0; i < count; i++) {
        VklapProfileSession session = vklap_profiler_begin_session(profiler, "load");
        vklap_session_end(&session, 0, 0);
    }
}

/* All that a program can do short of GPU work. */
static void prepare(void) {
    the_rig = rig_open(NULL, "");
    rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), CHAIN_TURNS);
    const VkSubmitInfo empty = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    GPU_CHECK(vkQueueSubmit(the_rig.gpu->queues[0].handle, 1, &empty, VK_NULL_HANDLE));
    gpu_idle(the_rig.gpu);
    gpu_sleep_ms(40); /* for the collector to pass */
}

SCENARIO(idle) {
    if (!run_folder()) /* libvklap itself writes to a folder that is named */
        time_sessions(3);
    gpu_close(gpu_open(NULL));
    prepare();
    if (strcmp(argument, "fork") == 0 && fork() == 0) {
        prepare();
        end_by(HARNESS_SANITIZED ? "_exit" : "exit"); /* the leak checker misses the parent's threads, and says so */
    }
    wait(NULL);
    end_by(strcmp(argument, "fork") == 0 ? "exit" : argument);
}

static void an_idle_process_leaves_nothing(void **state) {
    const char *ending = ((const struct trial *)*state)->argument;
    const struct harness_run *named = mock_run("", trial_options(*state, "idle"));
    const struct harness_run *unnamed = run_with_no_folder("idle", ending);
    assert_int_equal(unnamed->status, strcmp(ending, "kill") == 0 ? 128 + SIGKILL : 0);
    assert_string_equal(named->err, "");
    assert_string_equal(unnamed->err, "");
    assert_int_not_equal(access(named->folder, F_OK), 0);
    assert_int_equal(count_paths(named, ".[a-z]*", NULL) + count_paths(unnamed, ".[a-z]*", NULL), 0);
}

SCENARIO(late_work) {
    time_sessions((int)strtol(argument, NULL, 10));
    gpu_close(gpu_open(NULL));
    prepare();
    run_one_chain();
    gpu_close(the_rig.gpu);
}

static void what_came_before_the_work_is_kept(void **state) {
    (void)state;
    const struct harness_run *run = run_with_no_folder("late_work", "3");
    struct captured captured = load_only_run(run);
    assert_int_equal(captured.files.count, 2);
    assert_int_equal(captured.devices.count, 2);
    assert_int_equal(captured.compiles.count, PIECE_KERNEL_COUNT);
    assert_int_equal(captured.timed, CHAIN_DISPATCHES);
    assert_false(captured.queues.items[0]->check.cached);
    assert_true(captured.queues.items[1]->check.cached);
    assert_int_equal(count_paths(run, ".cache/vklap/check-*", NULL), 1);
    captured_free(&captured);
}

SCENARIO(many_sessions) {
    the_rig = rig_open(NULL, "");
    time_sessions(MANY_SESSIONS);
    run_one_chain();
    gpu_close(the_rig.gpu);
}

static void no_session_is_lost_to_the_wait(void **state) {
    (void)state;
    struct captured captured = load_only_run(run_with_no_folder("many_sessions", ""));
    assert_int_equal(captured.files.count, 2);
    assert_int_equal(captured.notes.count, 0); /* a loss would have one */
    captured_free(&captured);
}

SCENARIO(idle_parent) {
    struct gpu *parent = gpu_open(NULL);
    for (int worker = 0; worker < WORKERS; worker++) {
        if (fork() == 0) {
            open_and_work(NULL);
            end_by("_exit");
        }
    }
    while (wait(NULL) > 0) {
    }
    gpu_close(parent);
}

static void workers_of_an_idle_parent_share_a_run(void **state) {
    (void)state;
    struct captured captured = load_only_run(run_with_no_folder("idle_parent", ""));
    assert_int_equal(captured.files.count, WORKERS);
    captured_free(&captured);
}

SCENARIO(one_submission) {
    the_rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), CHAIN_TURNS);
    write_ms = 20;
    gpu_submit(the_rig.gpu, &(struct gpu_batch){.commands = commands});
    end_by("kill");
}

static void the_first_submission_outlives_a_kill(void **state) {
    int64_t counted = 0;
    for (int attempt = 0; attempt < TRIES && !counted; attempt++) { /* it waits for the disk only so long */
        const struct harness_run *run = mock_run("", trial_options(*state, "one_submission"));
        cJSON *report = run->captured.files.count ? json_report(run) : NULL;
        counted = report ? accounted(report) : 0;
        cJSON_Delete(report);
    }
    assert_int_equal(counted, CHAIN_DISPATCHES);
}

/* Root becomes nobody. Any other user takes away its own right to the folder. */
SCENARIO(gives_up_rights) {
    const char *home = getenv("HOME");
    if (!home)
        gpu_fail("there is no HOME");
    the_rig = rig_open(NULL, "");
    if (geteuid() == 0 ? seteuid(NOBODY) != 0 : chmod(home, 0500) != 0)
        gpu_fail("cannot give up the rights");
    run_one_chain();
    gpu_close(the_rig.gpu);
    if (getuid() == 0 ? seteuid(0) != 0 : chmod(home, 0700) != 0)
        gpu_fail("cannot take the rights back");
    end_by("_exit");
}

static void lost_rights_are_said_with_a_remedy(void **state) {
    (void)state;
    assert_non_null(strstr(run_with_no_folder("gives_up_rights", "")->err, "Set " HARNESS_CAPTURES_IDLE));
    const struct harness_options remedy = {.scenario = "gives_up_rights",
                                           .environment = GPU_NAMES(HARNESS_CAPTURES_IDLE)};
    assert_int_equal(mock_run("", remedy)->captured.timed, CHAIN_DISPATCHES);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(an_idle_process_leaves_nothing, "", "exit"),    TRIAL(an_idle_process_leaves_nothing, "", "kill"),
        TRIAL(an_idle_process_leaves_nothing, "", "exec"),    cmocka_unit_test(what_came_before_the_work_is_kept),
        cmocka_unit_test(lost_rights_are_said_with_a_remedy), cmocka_unit_test(no_session_is_lost_to_the_wait),
        TRIAL(the_first_submission_outlives_a_kill, "", ""),
    };
    const struct CMUnitTest forking_tests[] = {
        TRIAL(an_idle_process_leaves_nothing, "", "fork"),
        cmocka_unit_test(workers_of_an_idle_parent_share_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) +
           (HAS_THREAD_SANITIZER ? 0 : cmocka_run_group_tests(forking_tests, NULL, NULL));
}
