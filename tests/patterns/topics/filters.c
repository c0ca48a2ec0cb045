/* The kernel filter, the delay and the duration choose what is written, never where laps end. */
#include "pattern.h"

SCENARIO(three_kernels) {
    struct rig rig = rig_open(NULL);
    struct gpu_work other = gpu_work(rig.gpu, "mat_mul", 1);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    rig_step(commands, &rig.a);
    rig_step(commands, &other);
    gpu_work_record(commands, &rig.a, 1, 1);
    rig_step(commands, &rig.b);
    rig_step(commands, &rig.a);
    rig_step(commands, &other);
    rig_run(rig.gpu, commands);
    gpu_work_check(&other, 2);
    rig_close(&rig, 3, 1);
}

static const struct captured *run_with(const struct pattern *test, const char *setting) {
    const struct harness_options options = {.scenario = "three_kernels", .environment = GPU_NAMES(setting)};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    assert_int_equal(captured->timed + captured->excluded, 6);
    return captured;
}

TEST(a_mixed_lap_is_kept_whole) {
    const struct captured *captured = run_with(test, "VK_VKLAP_PROFILER_KERNEL_FILTER=mat_*,b");
    expect_laps(captured, test->mode == CAPTURE_MODE_ISOLATE ? "mat_mul b mat_mul" : "mat_mul a+b mat_mul");
    assert_int_equal(captured->missed[CAPTURE_MISS_FILTERED], captured->excluded);
    assert_string_equal(captured->files.items[0].tables->process->kernel_filter, "mat_*,b");
}

TEST_ONCE(a_filter_that_matches_nothing) {
    assert_int_equal(run_with(test, "VK_VKLAP_PROFILER_KERNEL_FILTER=mat")->missed[CAPTURE_MISS_FILTERED], 6);
}

TEST_ONCE(a_delay_past_the_end) {
    assert_int_equal(run_with(test, "VK_VKLAP_PROFILER_DELAY=3600")->missed[CAPTURE_MISS_OUTSIDE_WINDOW], 6);
}

TEST_ONCE(a_duration_past_the_end) {
    assert_int_equal(run_with(test, "VK_VKLAP_PROFILER_DURATION=3600")->timed, 6);
}

#define DELAY_NS (1500 * NS_PER_MS)
#define DURATION_NS (1000 * NS_PER_MS)

/* One buffer, recorded before the window opens, runs until after it has closed. The scenario cannot see the moment of
 * the layer's first instance, so it counts the runs that are surely inside the window, and those that may be. */
SCENARIO(a_window) {
    int64_t earliest_ns = clock_now_ns();
    struct gpu *gpu = gpu_open(NULL);
    int64_t latest_ns = clock_now_ns();
    struct gpu_work work = gpu_work(gpu, "a", 1);
    VkCommandBuffer commands = rig_primary(gpu, &work, 0);
    int64_t all = 0, surely = 0, maybe = 0;
    for (int64_t start_ns = 0; start_ns < latest_ns + DELAY_NS + DURATION_NS; all++) {
        gpu_sleep_ms(20);
        start_ns = clock_now_ns();
        rig_submit(gpu, 1, &commands);
        gpu_idle(gpu);
        int64_t end_ns = clock_now_ns();
        surely += start_ns > latest_ns + DELAY_NS && end_ns < earliest_ns + DELAY_NS + DURATION_NS;
        maybe += end_ns > earliest_ns + DELAY_NS && start_ns < latest_ns + DELAY_NS + DURATION_NS;
    }
    scenario_tell("all", all);
    scenario_tell("surely", surely);
    scenario_tell("maybe", maybe);
    scenario_tell("opens", earliest_ns + DELAY_NS);
    gpu_work_check(&work, all);
    gpu_close(gpu);
}

TEST_ONCE(a_window) {
    const struct harness_options options = {
        .environment = GPU_NAMES("VK_VKLAP_PROFILER_DELAY=1.5", "VK_VKLAP_PROFILER_DURATION=1"), .no_validation = true};
    const struct harness_run *run = pattern_run_with(test, options);
    const struct captured *captured = &run->captured;
    assert_in_range(captured->timed, scenario_told(run, "surely"), scenario_told(run, "maybe"));
    assert_int_equal(captured->timed + captured->missed[CAPTURE_MISS_OUTSIDE_WINDOW], scenario_told(run, "all"));
    ARRAY_EACH (lap, &captured->laps)
        assert_true(lap->start_ns + lap->duration_ns >= scenario_told(run, "opens"));
}

enum {
    SAMPLED_BUFFERS = 200
};

SCENARIO(one_time_buffers) {
    struct rig rig = rig_open(NULL);
    for (int i = 0; i <= SAMPLED_BUFFERS; i++) {
        const bool one_time = i < SAMPLED_BUFFERS;
        VkCommandBuffer commands = gpu_commands(rig.gpu, one_time ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT : 0);
        rig_step(commands, one_time ? &rig.a : &rig.b);
        rig_run(rig.gpu, commands);
    }
    rig_close(&rig, SAMPLED_BUFFERS, 1);
}

TEST_ONCE(sampling_times_a_share_of_one_time_buffers_and_every_other) {
    const struct harness_options options = {.scenario = "one_time_buffers",
                                            .environment = GPU_NAMES("VK_VKLAP_PROFILER_SAMPLE=4")};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    size_t outside = 0;
    ARRAY_EACH (lap, &captured->laps)
        outside += (lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE) != 0;
    assert_int_equal(SAMPLED_BUFFERS - outside, SAMPLED_BUFFERS / 4);
    assert_int_equal(captured_count(captured, "a"), SAMPLED_BUFFERS);
    assert_false(captured->laps.items[captured_find(captured, "b", 0)->lap].flags & CAPTURE_LAP_OUTSIDE_SAMPLE);
}
