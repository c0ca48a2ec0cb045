/* Work that is in flight, hung or lost with the device is named. */
#include "ending.h"

enum {
    HUNG_TURNS = 5, /* more dispatches than the layer names at once */
    TOO_MANY_SUBMISSIONS = 70000,
};

static const char *note_text(const cJSON *report, const char *key) {
    const cJSON *note = json_find(json_at(report, "notes"), "key", key);
    assert_non_null(note);
    return cJSON_GetStringValue(json_at(note, "text"));
}

/* Submission 2 calls "slow" once, and never starts. Submission 3 is a chain that waits behind it. */
static void hang(void) {
    if (!the_rig.gpu)
        the_rig = rig_open(NULL, "");
    rig_run(&the_rig, 0, rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), 0));
    VkCommandBuffer stuck = rig_commands(&the_rig, 0, 0),
                    behind = rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), HUNG_TURNS);
    rig_record(&the_rig, stuck, PIECE_SLOW);
    gpu_end(stuck);
    gpu_submit(the_rig.gpu, &(struct gpu_batch){.commands = stuck, .wait = gpu_timeline(the_rig.gpu), .wait_value = 1});
    gpu_submit(the_rig.gpu, &(struct gpu_batch){.commands = behind});
}

static void expect_hang_named(const cJSON *report, const char *fate, bool is_fully_named) {
    const cJSON *all = json_at(report, "unfinished"), *work = cJSON_GetArrayItem(all, 0);
    assert_int_equal(cJSON_GetArraySize(all), 1);
    assert_string_equal(cJSON_GetStringValue(json_at(work, "fate")), fate);
    assert_int_equal(json_integer(work, "dispatches"), 1 + HUNG_TURNS * TURN_DISPATCHES);
    assert_int_equal(json_integer(work, "oldest.submission"), 2);
    static const char *const names[] = {"slow", "short", "long", "wide"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const cJSON *kernel = json_find(json_at(work, "kernels"), "name", names[i]);
        assert_non_null(kernel);
        assert_int_equal(cJSON_IsTrue(json_at(kernel, "is_in_oldest")), i == 0);
        assert_in_range(json_integer(kernel, "count"), i && is_fully_named ? HUNG_TURNS : 1, i ? HUNG_TURNS : 1);
    }
}

SCENARIO(hang_and_end_at_once) {
    hang();
    end_by(argument);
}

static void work_in_flight_at_the_end_is_named(void **state) {
    const struct trial *trial = *state;
    cJSON *report = json_report(mock_run(trial->script, trial_options(trial, "hang_and_end_at_once")));
    expect_hang_named(report, "abandoned", strcmp(trial->argument, "exit") == 0);
    assert_int_equal(json_integer(report, "miss_reasons.unfinished"), accounted(report));
    assert_string_equal(cJSON_GetStringValue(json_at(report, "empty")), "unfinished");
    const bool was_seen = json_integer(cJSON_GetArrayItem(json_at(report, "unfinished"), 0), "oldest.waited_ns") >=
                          PROMISE_MS * NS_PER_MS;
    assert_non_null(strstr(note_text(report, "unfinished"), was_seen ? "had no result" : "may have finished unseen"));
    cJSON_Delete(report);
}

static pthread_barrier_t meeting;

static void *open_and_stay(void *unused) {
    the_rig = rig_open(NULL, "");
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    return unused;
}

/* Prints its own report once that warns of the hang. The thread that made the device has ended by then. */
SCENARIO(hang_and_watch) {
    pthread_t opener;
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&opener, NULL, open_and_stay, NULL);
    pthread_barrier_wait(&meeting);
    hang();
    pthread_barrier_wait(&meeting);
    pthread_join(opener, NULL);
    await_words("top", "--once", "Warning: 16 dispatches are unfinished so far: slow, long (5), short (5), wide (5).");
    await_words("report", "--format=text", "Nothing was timed: the program submitted work, but it is unfinished");
    fputs(ask_vklap("report", "--format=json"), stderr);
    end_by("term");
}

static void a_hang_is_named_while_it_lasts_and_afterwards(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = mock_run(trial->script, trial_options(trial, "hang_and_watch"));
    harness_expect_exit(run, 128 + SIGTERM);
    cJSON *during = cJSON_Parse(strchr(run->err, '{')), *after = json_report(run);
    expect_hang_named(during, "in_flight", true);
    assert_int_equal(accounted(during), 0);
    expect_hang_named(after, "abandoned", true);
    assert_non_null(strstr(note_text(after, "unfinished"), "submission 2 on queue 0.0, with slow. It had no result"));
    cJSON_Delete(during);
    cJSON_Delete(after);
}

SCENARIO(abort_on_loss) {
    hang();
    mock_script(the_rig.gpu, "fail=device");
    if (vkQueueSubmit(the_rig.gpu->queues[0].handle, 1, &(VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO},
                      VK_NULL_HANDLE) == VK_ERROR_DEVICE_LOST)
        end_by("abort");
}

static void work_lost_with_the_device_is_named_before_the_program_aborts(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = mock_run(trial->script, trial_options(trial, "abort_on_loss"));
    harness_expect_exit(run, 128 + SIGABRT);
    cJSON *report = json_report(run);
    expect_hang_named(report, "device_lost", true);
    assert_int_equal(json_integer(report, "miss_reasons.device_lost"), accounted(report));
    assert_non_null(strstr(note_text(report, "device_lost"), "when the device was lost: slow, "));
    cJSON_Delete(report);
}

SCENARIO(deep_queue) {
    hang();
    VkCommandBuffer commands = rig_commands(&the_rig, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    rig_record(&the_rig, commands, PIECE_SHORT);
    gpu_end(commands);
    for (int i = 0; i < TOO_MANY_SUBMISSIONS; i++)
        gpu_submit(the_rig.gpu, &(struct gpu_batch){.commands = commands});
    await_words("report", "--format=text", "more work in flight at once");
    end_by("kill");
}

static void a_queue_that_is_too_deep_is_not_blamed_on_the_disk(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = mock_run(trial->script, trial_options(trial, "deep_queue"));
    harness_expect_exit(run, 128 + SIGKILL);
    assert_true(run->captured.missed[CAPTURE_MISS_TOO_DEEP] > 0 && !run->captured.missed[CAPTURE_MISS_BACKLOG]);
    cJSON *report = json_report(run);
    assert_int_equal(accounted(report), TOO_MANY_SUBMISSIONS + 1 + HUNG_TURNS * TURN_DISPATCHES);
    assert_int_equal(json_integer(cJSON_GetArrayItem(json_at(report, "unfinished"), 0), "oldest.submission"), 2);
    cJSON_Delete(report);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(work_in_flight_at_the_end_is_named, "", "exit"),
        TRIAL(work_in_flight_at_the_end_is_named, "", "_exit"),
        TRIAL(work_in_flight_at_the_end_is_named, "", "exec"),
        TRIAL(work_in_flight_at_the_end_is_named, "host_reset=0", "kill"),
        TRIAL(a_hang_is_named_while_it_lasts_and_afterwards, "", ""),
        TRIAL(work_lost_with_the_device_is_named_before_the_program_aborts, "", ""),
        TRIAL(work_lost_with_the_device_is_named_before_the_program_aborts, "host_reset=0", ""),
        TRIAL(a_queue_that_is_too_deep_is_not_blamed_on_the_disk, "", ""),
        TRIAL_IN(CAPTURE_MODE_INSIDE, "inside", a_hang_is_named_while_it_lasts_and_afterwards, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
