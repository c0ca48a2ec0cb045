/* However a process ends or multiplies, what had finished is kept, once. */
#include "pattern.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static struct rig rig;

static void two_steps(void) {
    rig = rig_open(NULL);
    rig_run_step(rig.gpu, &rig.a);
    rig_run_step(rig.gpu, &rig.b);
}

SCENARIO(exit_with_nothing_destroyed) {
    two_steps();
}

TEST(exit_with_nothing_destroyed) {
    expect_laps(pattern_run(test), "a | b");
}

/* NVIDIA's driver waits at exit for such work, with or without a layer. */
SCENARIO(exit_with_work_that_never_runs) {
    two_steps();
    if (rig.gpu->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        exit(GPU_EXIT_UNSUPPORTED);
    VkSemaphore never = gpu_timeline(rig.gpu);
    gpu_submit(rig.gpu,
               &(struct gpu_batch){.commands = rig_primary(rig.gpu, &rig.a, 0), .wait = never, .wait_value = 1});
}

TEST(exit_with_work_that_never_runs) {
    const struct harness_options options = {.no_validation = true, .timeout_s = 30};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_laps(captured, "a | b");
    assert_int_equal(captured->missed[CAPTURE_MISS_UNFINISHED], 1);
}

static VkCommandBuffer last_commands;

static void finish_at_exit(void) {
    rig_submit(rig.gpu, 1, &last_commands);
    gpu_idle(rig.gpu);
    rig_close(&rig, 2, 1);
}

/* Handlers run newest first, so with the argument "early" the program's runs after any of the layer's. */
SCENARIO(destroyed_from_atexit) {
    if (*argument)
        REQUIRE(atexit(finish_at_exit) == 0);
    two_steps();
    /* These two drivers have torn themselves down by then, and crash with no layer too. */
    const uint32_t vendor = rig.gpu->properties.vendorID;
    if (*argument && (vendor == GPU_VENDOR_NVIDIA || vendor == GPU_VENDOR_SWIFTSHADER))
        _exit(GPU_EXIT_UNSUPPORTED);
    last_commands = rig_primary(rig.gpu, &rig.a, 0);
    if (!*argument)
        REQUIRE(atexit(finish_at_exit) == 0);
}

/* By then the validation layer has destroyed its own globals. */
static void expect_kept_from_atexit(const struct pattern *test, const char *argument) {
    const struct harness_options options = {
        .scenario = "destroyed_from_atexit", .argument = argument, .no_validation = true};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_all_timed(captured);
    assert_int_equal(captured_count(captured, "a"), 2);
    assert_int_equal(captured_count(captured, "b"), 1);
}

TEST(destroyed_from_a_late_atexit) {
    expect_kept_from_atexit(test, NULL);
}

TEST(destroyed_from_an_early_atexit) {
    expect_kept_from_atexit(test, "early");
}

/* The layer has a second to write a record, and gets another for a busy machine. */
SCENARIO(dies) {
    two_steps();
    gpu_sleep_ms(2000);
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    if (strcmp(argument, "abort") == 0)
        abort();
    raise(SIGKILL);
}

static void expect_kept_after_death(const struct pattern *test, const char *argument, int signal) {
    const struct harness_run *run =
        harness_run(pattern_options(test, (struct harness_options){.scenario = "dies", .argument = argument}));
    harness_expect_exit(run, 128 + signal);
    assert_int_equal(run->captured.files.count, 1);
    assert_int_equal(run->captured.files.items[0].status->state, CAPTURE_OPEN);
    expect_laps(&run->captured, "a | b");
}

TEST_ONCE(crash) {
    expect_kept_after_death(test, "abort", SIGABRT);
}

TEST_ONCE(killed) {
    expect_kept_after_death(test, "kill", SIGKILL);
}

/* The program never rests, so the layer gets no idle moment in which to write. */
SCENARIO(killed_at_work) {
    rig = rig_open(NULL);
    VkCommandBuffer commands = rig_primary(rig.gpu, &rig.a, 0);
    int64_t start_ns = clock_now_ns(), early_count = 0;
    while (clock_now_ns() < start_ns + 2500 * NS_PER_MS) {
        rig_submit(rig.gpu, 1, &commands);
        gpu_idle(rig.gpu);
        early_count += !early_count || clock_now_ns() < start_ns + 500 * NS_PER_MS;
        gpu_sleep_ms(2);
    }
    scenario_tell("early", early_count);
    raise(SIGKILL);
}

TEST_ONCE(killed_at_work) {
    const struct harness_run *run = harness_run(pattern_options(test, (struct harness_options){0}));
    harness_expect_exit(run, 128 + SIGKILL);
    expect_all_timed(&run->captured);
    assert_true(run->captured.timed >= (uint64_t)scenario_told(run, "early"));
}

/* The child has a copy of all that the layer has not written yet. On NVIDIA's driver, its exit() would cost the parent
 * its device, with or without a layer. */
SCENARIO(a_fork_whose_child_exits) {
    two_steps();
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0 && rig.gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        exit(EXIT_SUCCESS);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    scenario_join(child);
    rig_run_step(rig.gpu, &rig.a);
    rig_close(&rig, 2, 1);
}

TEST(a_fork_whose_child_exits) {
    /* Mesa's cache and the validation layer would wait, in the child, for threads that it does not have. */
    const struct harness_options options = {
        .no_validation = true, .environment = GPU_NAMES("MESA_SHADER_CACHE_DISABLE=true"), .timeout_s = 30};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    assert_int_equal(captured->files.count, 1);
    expect_all_timed(captured);
    expect_laps(captured, "a | b | a");
}

SCENARIO(one_step) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, argument, 1);
    rig_run_step(gpu, &work);
    gpu_work_check(&work, 1);
    gpu_close(gpu);
}

SCENARIO(child_processes) {
    two_steps();
    int first = scenario_spawn("one_step", "first"), second = scenario_spawn("one_step", "second");
    scenario_join(first);
    scenario_join(second);
    rig_close(&rig, 1, 1);
}

TEST(child_processes) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->files.count, 3);
    assert_int_equal(captured->timed, 4);
    assert_int_equal(captured_count(captured, "first"), 1);
    assert_int_equal(captured_count(captured, "second"), 1);
}
