/* What an inspection does with several queues, and where it cannot count. The mock runs no shader, so nothing is read
 * from a counted call: these tests see only which calls are set aside. */
#include <stdio.h>
#include <string.h>

#include "expect.h"

static const struct harness_run *inspect(const struct trial *trial, const char *scenario) {
    struct harness_options options = trial_options(trial, scenario);
    options.environment = GPU_NAMES("VK_VKLAP_PROFILER_INSPECT=true", "VK_VKLAP_PROFILER_ROOFS=off");
    return mock_run_clean(trial->script, options);
}

/* Each of the chain's three kernels has one shape. */
static void one_call_of_each_is_set_aside(void **state) {
    const struct harness_run *run = inspect(*state, "chain");
    expect_counts(run, CHAIN_DISPATCHES - TURN_DISPATCHES, CAPTURE_MISS_COUNTED, TURN_DISPATCHES);
    ARRAY_EACH (work, &run->captured.works) {
        const int64_t true_ns = piece_ns(work->name);
        assert_in_range(run->captured.laps.items[work->lap].duration_ns, true_ns - MOCK_FLOOR_NS,
                        true_ns + 2 * MOCK_END_STAMP_NS);
    }
}

static void expect_uncounted(const struct harness_run *run, enum capture_obstacle obstacle) {
    expect_counts(run, CHAIN_DISPATCHES, CAPTURE_MISS_COUNTED, 0);
    assert_int_equal(run->captured.uncounted.count, TURN_DISPATCHES);
    ARRAY_EACH (uncounted, &run->captured.uncounted)
        assert_int_equal((*uncounted)->obstacle, obstacle);
}

static void missing_feature_is_named(void **state) {
    expect_uncounted(inspect(*state, "chain"), CAPTURE_OBSTACLE_LACKS_FEATURE);
}

static void missing_memory_is_named(void **state) {
    expect_uncounted(inspect(*state, "late_failure"), CAPTURE_OBSTACLE_NO_MEMORY);
}

static void failed_compile_is_named(void **state) {
    expect_uncounted(inspect(*state, "late_failure"), CAPTURE_OBSTACLE_COMPILE_FAILED);
}

SCENARIO(late_failure) {
    const struct rig rig = rig_open(NULL, "");
    mock_script(rig.gpu, argument);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void long_compiles_are_explained_once(void **state) {
    const char *said = strstr(inspect(*state, "late_failure")->err, "compiled again for counting");
    assert_true(said && !strstr(said + 1, "compiled again for counting"));
}

/* The stand-in is compiled as the kernel gets its name, and its counter twin at the first call. */
static void replacements_compile_is_set_aside(void **state) {
    char folder[PATH_MAX], setting[2 * PATH_MAX];
    harness_new_folder(folder);
    snprintf(setting, sizeof setting, "VK_VKLAP_PROFILER_REPLACE=long=%s/same.spv", folder);
    FILE *file = fopen(strrchr(setting, '=') + 1, "w");
    assert_true(file && fwrite(gpu_work_code, gpu_work_code_bytes, 1, file) == 1 && fclose(file) == 0);
    struct harness_options options = trial_options(*state, "chain");
    options.environment = GPU_NAMES(setting, "VK_VKLAP_PROFILER_ROOFS=off");
    const struct harness_run *run = mock_run_clean("compile_ns=20000000", options);
    int compiles = 0;
    ARRAY_EACH (overhead, &run->captured.overheads)
        compiles += !overhead->queue && overhead->duration_ns >= 20 * NS_PER_MS;
    assert_true(compiles >= 2);
}

SCENARIO(simultaneous_with_two_queues) {
    const struct rig rig = rig_open(&(struct gpu_options){.queue_count = 2}, "");
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void no_gate_where_two_queues_could_share_it(void **state) {
    expect_uncounted(inspect(*state, "simultaneous_with_two_queues"), CAPTURE_OBSTACLE_COMMAND_BUFFER);
}

/* The counted call on queue 0 starts together with the first of eight equal calls on queue 1. */
SCENARIO(side_by_side) {
    const struct rig rig = rig_open(&(struct gpu_options){.queue_count = 2}, "");
    VkSemaphore start = gpu_timeline(rig.gpu);
    for (uint32_t queue = 0; queue < 2; queue++) {
        VkCommandBuffer commands = rig_commands(&rig, queue, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        rig_repeat(&rig, commands, PIECE_SLOW, queue ? 8 : 1);
        gpu_end(commands);
        gpu_submit(rig.gpu, &(struct gpu_batch){.queue = queue, .commands = commands, .wait = start, .wait_value = 1});
    }
    gpu_timeline_signal(rig.gpu, start, 1);
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    gpu_close(rig.gpu);
}

static void neighbour_on_another_queue_is_not_timed(void **state) {
    const struct captured *captured = &inspect(*state, "side_by_side")->captured;
    assert_in_range(captured->timed, 6, 7);
    assert_int_equal(captured->timed + captured->missed[CAPTURE_MISS_COUNTED], 9);
    ARRAY_EACH (lap, &captured->laps)
        assert_true(lap->duration_ns < piece_ns("slow") + NS_PER_MS / 10);
}

SCENARIO(two_shapes_together) {
    const struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    for (int turn = 0; turn < 20; turn++)
        rig_spell(&rig, commands, "|slw");
    gpu_end(commands);
    rig_run(&rig, 0, commands);
    gpu_close(rig.gpu);
}

static void shapes_side_by_side_get_a_few_sure_times_each(void **state) {
    const struct captured *captured = &inspect(*state, "two_shapes_together")->captured;
    for (const char *const *name = GPU_NAMES("short", "long", "wide"); *name; name++) {
        uint32_t alone = 0;
        ARRAY_EACH (work, &captured->works) {
            const struct captured_lap *lap = &captured->laps.items[work->lap];
            if (strcmp(work->name, *name) != 0 || lap->work_count > 1)
                continue;
            alone++;
            assert_false(lap->flags & CAPTURE_LAP_UNCERTAIN);
            assert_in_range(lap->duration_ns, piece_ns(*name) - MOCK_FLOOR_NS, piece_ns(*name) + 2 * MOCK_END_STAMP_NS);
        }
        assert_in_range(alone, 2, 8);
    }
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        INSIDE_TRIAL(one_call_of_each_is_set_aside, "", ""),
        INSIDE_TRIAL(one_call_of_each_is_set_aside, "lacks=clock", ""),
        INSIDE_TRIAL(missing_feature_is_named, "lacks=address", ""),
        INSIDE_TRIAL(missing_feature_is_named, "refuses=address", ""),
        INSIDE_TRIAL(missing_memory_is_named, "lacks=clock", "fail=memory"),
        INSIDE_TRIAL(failed_compile_is_named, "", "fail=pipeline"),
        INSIDE_TRIAL(no_gate_where_two_queues_could_share_it, "", ""),
        INSIDE_TRIAL(neighbour_on_another_queue_is_not_timed, "sharing=1", ""),
        TRIAL(one_call_of_each_is_set_aside, "", ""),
        TRIAL(long_compiles_are_explained_once, "", "compile_ns=1000000000"),
        TRIAL(replacements_compile_is_set_aside, "", ""),
        TRIAL(shapes_side_by_side_get_a_few_sure_times_each, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
