/* Every execution gets its own stamps, whether the layer reads them on the host or has the GPU copy them. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "expect.h"

enum {
    RUNS = 20
};

static void expect_runs_true(const struct trial *trial, const char *scenario) {
    expect_all_true(mock_run_validated(trial->script, trial_options(trial, scenario)), RUNS * TURN_DISPATCHES);
}

/* The last run's stamps are still in their queries when the next is submitted, and it then takes a while to start. */
SCENARIO(resubmitted) {
    struct rig rig = rig_open(NULL, argument);
    mock_script(rig.gpu, "latency_ns=3000000");
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, 0), 1);
    for (int run = 0; run < RUNS; run++)
        rig_run(&rig, 0, commands);
    gpu_close(rig.gpu);
}

static void resubmitted_buffer_never_reads_stale_stamps(void **state) {
    expect_runs_true(*state, "resubmitted");
}

SCENARIO(recorded_again) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (int run = 0; run < RUNS; run++) {
        gpu_begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        rig_run(&rig, 0, rig_chain(&rig, commands, 1));
    }
    gpu_close(rig.gpu);
}

static void buffer_recorded_again_keeps_its_last_run(void **state) {
    expect_runs_true(*state, "recorded_again");
}

SCENARIO(simultaneous) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT), 1);
    mock_script(rig.gpu, "latency_ns=50000000"); /* all are in flight at once */
    for (int run = 0; run < RUNS; run++)
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands});
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

static void buffer_in_flight_many_times_has_times_for_each(void **state) {
    expect_runs_true(*state, "simultaneous");
}

/* The argument says whether one secondary buffer is repeated, or each is used once. Its primary runs twice. */
SCENARIO(secondaries) {
    struct rig rig = rig_open(NULL, "");
    bool repeated = strcmp(argument, "repeated") == 0;
    VkCommandBuffer primary = rig_commands(&rig, 0, 0), secondary = VK_NULL_HANDLE;
    for (int run = 0; run < RUNS / 2; run++) {
        if (!secondary || !repeated) {
            secondary = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
            gpu_begin(secondary, repeated ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
            rig_chain(&rig, secondary, 1);
        }
        vkCmdExecuteCommands(primary, 1, &secondary);
    }
    gpu_run(rig.gpu, primary);
    rig_run(&rig, 0, primary);
    gpu_close(rig.gpu);
}

static void secondaries_have_times_for_each_execution(void **state) {
    expect_runs_true(*state, "secondaries");
}

enum {
    LONG_BUFFER_DISPATCHES = 20000
};

SCENARIO(long_buffer) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_repeat(&rig, commands, PIECE_SHORT, LONG_BUFFER_DISPATCHES);
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

/* A reset on the GPU takes time, which must fall in no kernel's lap. */
static void new_query_pools_do_not_show_in_laps(void **state) {
    expect_all_true(trial_run(*state, "long_buffer"), LONG_BUFFER_DISPATCHES);
}

/* The argument is the minor version of Vulkan. From 1.2, the program names hostQueryReset and leaves it off. */
SCENARIO(versioned) {
    static const VkPhysicalDeviceVulkan12Features read_only = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    uint32_t minor = (uint32_t)strtoul(argument, NULL, 10);
    struct gpu_options options = {.api_version = VK_MAKE_API_VERSION(0, 1, minor, 0),
                                  .device_next = minor >= 2 ? &read_only : NULL,
                                  .own_features = true};
    struct rig rig = rig_open(&options, "forbid_query_commands=1");
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), RUNS));
    gpu_close(rig.gpu);
}

static void every_version_resets_and_reads_on_the_host(void **state) {
    expect_runs_true(*state, "versioned");
}

/* With an argument, another instance and device have come and gone before. */
SCENARIO(exit_without_destroying) {
    static struct rig rig; /* still reachable, for leak checkers */
    if (*argument)
        gpu_close(gpu_open(NULL));
    rig = rig_open(NULL, "");
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    struct gpu_batch never = {
        .commands = rig_chain(&rig, rig_commands(&rig, 0, 0), 1), .wait = gpu_timeline(rig.gpu), .wait_value = 1};
    gpu_submit(rig.gpu, &never);
}

static void exit_keeps_finished_work_and_counts_the_rest(void **state) {
    const struct harness_run *run = trial_run(*state, "exit_without_destroying");
    expect_counts(run, CHAIN_DISPATCHES, CAPTURE_MISS_UNFINISHED, TURN_DISPATCHES);
    expect_true_laps(run);
}

/* The program has one thread, so only the layer's can hold a lock when it forks. Held work keeps that one busy. */
SCENARIO(forks) {
    struct rig rig = rig_open(NULL, "read_ns=20000000");
    VkEvent event = gpu_event(rig.gpu);
    struct gpu_batch held = {
        .commands = rig_chain(&rig, rig_commands(&rig, 0, 0), 1), .wait = gpu_timeline(rig.gpu), .wait_value = 1};
    gpu_submit(rig.gpu, &held);
    for (int run = 0; run < RUNS; run++) {
        gpu_sleep_ms(7);
        const pid_t child = fork();
        if (child == 0) {
            alarm(10);
            _exit(vkSetEvent(rig.gpu->device, event) != VK_SUCCESS);
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            gpu_fail("a forked child hung or failed");
    }
    gpu_timeline_signal(rig.gpu, held.wait, 1);
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

static void forked_child_inherits_no_held_lock(void **state) {
    expect_all_true(trial_run(*state, "forks"), TURN_DISPATCHES);
}

static void filtered_kernels_leave_the_others_laps_alone(void **state) {
    struct harness_options options = trial_options(*state, "chain");
    options.environment = GPU_NAMES("VK_VKLAP_PROFILER_KERNEL_FILTER=short");
    const struct harness_run *run = mock_run_clean("", options);
    expect_counts(run, CHAIN_TURNS, CAPTURE_MISS_FILTERED, CHAIN_DISPATCHES - CHAIN_TURNS);
    expect_true_laps(run);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIALS(resubmitted_buffer_never_reads_stale_stamps, "", "forbid_query_commands=1"),
        TRIALS(resubmitted_buffer_never_reads_stale_stamps, "host_reset=0", ""),
        TRIALS(resubmitted_buffer_never_reads_stale_stamps, "cpu=1", ""),
        TRIALS(buffer_recorded_again_keeps_its_last_run, "", "forbid_query_commands=1"),
        TRIALS(buffer_recorded_again_keeps_its_last_run, "host_reset=0", ""),
        TRIALS(buffer_in_flight_many_times_has_times_for_each, "", ""),
        TRIALS(buffer_in_flight_many_times_has_times_for_each, "host_reset=0", ""),
        TRIALS(secondaries_have_times_for_each_execution, "", "repeated"),
        TRIALS(secondaries_have_times_for_each_execution, "", "distinct"),
        TRIALS(secondaries_have_times_for_each_execution, "host_reset=0", "distinct"),
        TRIALS(new_query_pools_do_not_show_in_laps, "", "forbid_query_commands=1"),
        TRIALS(new_query_pools_do_not_show_in_laps, "host_reset=0", ""),
        TRIAL(every_version_resets_and_reads_on_the_host, "", "0"),
        TRIAL(every_version_resets_and_reads_on_the_host, "", "1"),
        TRIAL(every_version_resets_and_reads_on_the_host, "", "2"),
        TRIAL(every_version_resets_and_reads_on_the_host, "", "3"),
        TRIALS(exit_keeps_finished_work_and_counts_the_rest, "", ""),
        TRIALS(exit_keeps_finished_work_and_counts_the_rest, "host_reset=0", ""),
        TRIAL(exit_keeps_finished_work_and_counts_the_rest, "reloads=1", "second instance"),
        TRIAL(forked_child_inherits_no_held_lock, "", ""),
        TRIALS(filtered_kernels_leave_the_others_laps_alone, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
