/* Whole programs about which a report could easily say something false: one-offs, outliers, stops and lost cores. */
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vklap/vklap.h>

#include "on_mock.h"
#include "planted.h"

enum {
    STEPS = 50,
    PAUSE_MS = 400,
    STOP_MS = 700,
};

static const struct harness_run *run_on_mock(const char *scenario, const char *argument) {
    return mock_run_clean("", (struct harness_options){.scenario = scenario, .argument = argument});
}

static const cJSON *finding_in(const cJSON *report, const char *kind) {
    return json_find(json_at(report, "findings"), "kind", kind);
}

static int64_t integer_or_zero(const cJSON *finding, const char *member) {
    return finding ? json_integer(finding, member) : 0;
}

/* Nothing at all stands between a wait and the next submission. */
SCENARIO(round_trips) {
    struct stage stage = stage_open(NULL, true);
    VkCommandBuffer commands = stage_chain(&stage, 1, ROUNDS_PER_US);
    for (int trip = 0; trip < 1000; trip++) {
        stage_submit(&stage, commands, VK_NULL_HANDLE);
        gpu_idle(stage.gpu);
    }
    gpu_close(stage.gpu);
}

static void a_wait_ends_before_its_thread_submits_again(void **state) {
    (void)state;
    const struct captured *captured = &run_on_mock("round_trips", NULL)->captured;
    size_t checked = 0;
    ARRAY_EACH (task, &captured->tasks) {
        const uint64_t awaited = task->record.submission; /* ids count from 1, so this is the next one's place */
        if (awaited && awaited < captured->submissions.count) {
            assert_true(task->record.end_ns <= captured->submissions.items[awaited].record.submit_ns);
            checked++;
        }
    }
    assert_true(checked >= 1000);
}

/* Steps of 2.7 ms, each followed by 1 ms of work on the host. There is one long pause, before the step given. */
SCENARIO(one_pause) {
    struct stage stage = stage_open(NULL, true);
    VkCommandBuffer commands = stage_chain(&stage, 3, 900 * ROUNDS_PER_US);
    for (long step = 0; step < STEPS; step++) {
        gpu_sleep_ms(step == strtol(argument, NULL, 10) ? PAUSE_MS : 1);
        stage_run(&stage, commands);
    }
    gpu_close(stage.gpu);
}

/* A busy host adds to each step's loss, but it is the pause that would add 8 ms. */
static void expect_pause_apart(const char *step, const char *member, const char *words) {
    const struct harness_run *run = run_on_mock("one_pause", step);
    cJSON *report = json_report(run);
    const cJSON *starved = finding_in(report, "gpu_starved");
    assert_in_range(json_integer(starved, "lost_per_step_ns"), 800 * NS_PER_US, 6 * NS_PER_MS);
    assert_true(json_integer(starved, member) >= (PAUSE_MS - 1) * NS_PER_MS);
    assert_int_equal(json_integer(starved, "recurring_ns") + json_integer(starved, "warm_up_ns") +
                         json_integer(starved, "rare_ns"),
                     json_integer(starved, "lost_ns"));
    assert_non_null(strstr(text_report(run, NULL), words));
    cJSON_Delete(report);
}

static void one_pause_is_not_spread_over_the_steps(void **state) {
    (void)state;
    expect_pause_apart("25", "rare_ns", " rare case");
}

static void a_slow_first_frame_is_warm_up(void **state) {
    (void)state;
    expect_pause_apart("1", "warm_up_ns", " in warm-up");
}

/* Each step uploads for 5 ms. One compile takes far longer than all of that. */
SCENARIO(one_compile) {
    struct stage stage = stage_open(NULL, true);
    struct gpu_buffer staging = gpu_buffer(stage.gpu, 5 << 20, GPU_MEMORY_HOST);
    struct gpu_buffer table = gpu_buffer(stage.gpu, 5 << 20, GPU_MEMORY_DEVICE);
    VkCommandBuffer commands = gpu_commands(stage.gpu, 0);
    gpu_copy(commands, &staging, &table);
    gpu_barrier_all(commands);
    gpu_work_record(commands, &stage.work, WORKGROUPS, ROUNDS_PER_MS);
    gpu_end(commands);
    mock_script(stage.gpu, "link_bytes_per_ns=1 compile_ns=600000000");
    for (int step = 0; step < STEPS; step++) {
        if (step == STEPS / 2)
            gpu_work_kernel(stage.gpu, "late", GPU_WORK_LANES);
        stage_run(&stage, commands);
    }
    gpu_close(stage.gpu);
}

static void what_recurs_comes_before_a_larger_one_off(void **state) {
    (void)state;
    cJSON *report = json_report(run_on_mock("one_compile", NULL));
    const cJSON *compile = finding_in(report, "compile_stall"), *transfers = finding_in(report, "transfer_heavy");
    assert_true(json_integer(compile, "lost_ns") > json_integer(transfers, "lost_ns"));
    assert_int_equal(json_integer(compile, "lost_per_step_ns"), 0);
    const cJSON *later = transfers;
    while (later && later != compile)
        later = later->next;
    assert_non_null(later);
    cJSON_Delete(report);
}

/* The argument is the workgroups of a kernel with one thread in each, and the call that takes 200 ms longer. */
SCENARIO(slow_call) {
    char *rest;
    const uint32_t groups = (uint32_t)strtoul(argument, &rest, 10), slow_step = (uint32_t)strtoul(rest, NULL, 10);
    struct stage stage = stage_open(NULL, true);
    const struct gpu_kernel kernel = gpu_work_kernel(stage.gpu, "narrow", 1);
    const struct gpu_work work = gpu_work_on(stage.gpu, &kernel, stage.work.buffer);
    VkCommandBuffer commands = gpu_commands(stage.gpu, 0);
    gpu_work_record(commands, &work, groups, 2 * ROUNDS_PER_MS);
    gpu_end(commands);
    for (uint32_t step = 0; step < STEPS; step++) {
        mock_script(stage.gpu, step == slow_step ? "preempt_every=1 preempt_ns=200000000" : "preempt_every=0");
        stage_run(&stage, commands);
    }
    gpu_close(stage.gpu);
}

static void expect_estimate_without_outlier(const char *argument, int64_t warm_up_count) {
    cJSON *report = json_report(run_on_mock("slow_call", argument));
    const cJSON *kernel = json_find(json_at(report, "kernels"), "name", "narrow");
    const cJSON *finding = finding_in(report, "inefficient_workgroups");
    assert_in_range(json_integer(finding, "lost_per_step_ns"), 1800 * NS_PER_US, 2 * NS_PER_MS);
    assert_in_range(json_integer(finding, "lost_ns"), STEPS * (1800 * NS_PER_US), STEPS * (2 * NS_PER_MS));
    assert_int_equal(json_integer(kernel, "preempted_count"), 1 - warm_up_count);
    assert_int_equal(json_integer(kernel, "warm_up_count"), warm_up_count);
    assert_int_equal(json_find(json_at(report, "notes"), "key", "possibly_preempted") == NULL, warm_up_count);
    cJSON_Delete(report);
}

static void a_slow_first_call_is_warm_up_and_in_no_estimate(void **state) {
    (void)state;
    expect_estimate_without_outlier("256 0", 1);
}

static void a_preempted_call_is_in_no_estimate(void **state) {
    (void)state;
    expect_estimate_without_outlier("256 25", 0);
}

static void one_thread_has_no_neighbours_to_share_a_subgroup_with(void **state) {
    (void)state;
    cJSON *report = json_report(run_on_mock("slow_call", "1 25"));
    assert_null(finding_in(report, "inefficient_workgroups"));
    cJSON_Delete(report);
}

/* Kernels of some milliseconds, until a child has stopped the whole process for a while, as Ctrl-Z and fg would. */
SCENARIO(stopped) {
    char *const words[] = {(char *)"sh", (char *)"-c",
                           (char *)"sleep 0.3; kill -STOP $PPID; sleep 0.7; kill -CONT $PPID; sleep 0.1", NULL};
    struct stage stage = stage_open(NULL, true);
    VkCommandBuffer commands = stage_chain(&stage, 1, (uint32_t)strtoul(argument, NULL, 10));
    stage_run(&stage, commands);
    pid_t child;
    if (posix_spawnp(&child, "sh", NULL, NULL, words, environ) != 0)
        gpu_fail("cannot start a shell");
    while (!waitpid(child, NULL, WNOHANG))
        stage_run(&stage, commands);
    gpu_close(stage.gpu);
}

/* The layer misses a stop that comes in the moment when its own thread is at work, so there are a few tries. */
static void expect_stop_apart(bool on_mock) {
    const struct harness_options options = {
        .scenario = "stopped", .argument = on_mock ? "300000" : "500", .no_validation = true};
    cJSON *report = NULL;
    for (int try = 0; try < 4 && !(report && json_integer(report, "stopped_ns")); try++) {
        cJSON_Delete(report);
        report = json_report(on_mock ? mock_run_clean("", options) : harness_run_clean(&options));
    }
    assert_true(json_integer(report, "stopped_ns") >= (STOP_MS - 50) * NS_PER_MS);
    assert_non_null(json_find(json_at(report, "notes"), "key", "stopped"));
    const cJSON *finding;
    cJSON_ArrayForEach(finding, json_at(report, "findings"))
        assert_true(json_integer(finding, "lost_ns") < (STOP_MS - 50) * NS_PER_MS);
    const cJSON *kernel = json_find(json_at(report, "kernels"), "name", "stir");
    assert_true(json_integer(kernel, "max_ns") < (STOP_MS - 50) * NS_PER_MS);
    assert_true(json_integer(report, "overhead_ns") >= (STOP_MS - 100) * NS_PER_MS);
    cJSON_Delete(report);
}

static void a_stop_does_not_starve_a_gpu(void **state) {
    (void)state;
    expect_stop_apart(true);
}

static void a_stop_does_not_preempt_a_cpu_device(void **state) {
    (void)state;
    expect_stop_apart(false);
}

static void lose_core(int signal) {
    (void)signal;
    poll(NULL, 0, 8);
}

/* Spins on each fence. In most waits it is taken off its core, by a signal that a timer raises at any point. */
SCENARIO(spinner) {
    struct stage stage = stage_open(NULL, true);
    VkCommandBuffer commands = stage_chain(&stage, 1, 10 * ROUNDS_PER_US);
    signal(SIGALRM, lose_core);
    for (uint32_t step = 0; step < 2 * STEPS; step++) {
        stage_submit(&stage, commands, stage.fence);
        ualarm(step < 10 ? 0 : 5 + step % 20, 0);
        while (vkGetFenceStatus(stage.gpu->device, stage.fence) == VK_NOT_READY)
            continue;
        ualarm(0, 0);
        stage_wait(&stage);
    }
    gpu_close(stage.gpu);
}

static void a_spinner_that_loses_its_core_makes_no_pauses(void **state) {
    (void)state;
    cJSON *report = json_report(run_on_mock("spinner", NULL));
    assert_int_equal(integer_or_zero(finding_in(report, "slow_poll"), "lost_ns"), 0);
    cJSON_Delete(report);
}

/* Sessions, transfers, and a task of each manner of polling, with no Vulkan. */
SCENARIO(no_vulkan) {
    VklapProfiler *profiler = vklap_profiler_new();
    for (int step = 0; step < 10; step++) {
        VklapProfileSession session = vklap_profiler_begin_session(profiler, "parse");
        gpu_sleep_ms(1);
        vklap_session_end(&session, 0, 0);
        VklapAsyncTaskProfiler task = vklap_task_new("reply");
        const int64_t ready_ns = clock_now_ns() + 10 * NS_PER_MS;
        for (bool is_ready = false; !is_ready; step % 2 && !is_ready ? gpu_sleep_ms(4) : (void)0) {
            vklap_task_on_poll_start(&task);
            vklap_task_on_poll_end(&task, is_ready = clock_now_ns() > ready_ns);
        }
        vklap_profiler_record_task(profiler, &task);
        gpu_sleep_ms(15);
        vklap_profiler_record_transfer(profiler, VKLAP_HOST_TO_DEVICE, 1000, 10 * NS_PER_MS);
    }
    vklap_profiler_free(profiler);
}

static void a_program_with_no_vulkan_hears_of_no_gpu(void **state) {
    (void)state;
    const struct harness_run *run = harness_run(&(struct harness_options){.scenario = "no_vulkan"});
    const char *text = text_report(run, "--verbose");
    assert_non_null(strstr(text, "[gpu_starved, "));
    assert_non_null(strstr(text, "[transfer_heavy, "));
    const char *const foreign[] = {"GPU", "vk", "Vk", "Vulkan", "kernel", "ubmit", "queue"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strstr(strstr(text, "What to fix"), foreign[i]))
            fail_msg("the report speaks of '%s':\n%s", foreign[i], text);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_ends_before_its_thread_submits_again),
        cmocka_unit_test(one_pause_is_not_spread_over_the_steps),
        cmocka_unit_test(a_slow_first_frame_is_warm_up),
        cmocka_unit_test(what_recurs_comes_before_a_larger_one_off),
        cmocka_unit_test(a_slow_first_call_is_warm_up_and_in_no_estimate),
        cmocka_unit_test(a_preempted_call_is_in_no_estimate),
        cmocka_unit_test(one_thread_has_no_neighbours_to_share_a_subgroup_with),
        cmocka_unit_test(a_stop_does_not_starve_a_gpu),
        cmocka_unit_test(a_stop_does_not_preempt_a_cpu_device),
        cmocka_unit_test(a_spinner_that_loses_its_core_makes_no_pauses),
        cmocka_unit_test(a_program_with_no_vulkan_hears_of_no_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
