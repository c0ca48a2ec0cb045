/* Drivers that lose a barrier beside a stamp, and the placement that keeps stamps away from barriers altogether. */
#include <stdio.h>
#include <string.h>

#include "expect.h"
#include "trace.h"

#include "counter.comp.h"

enum {
    RAISES = 60
};

/* Dependent kernels raise one counter, with every kind of dependency by turns. If the argument names a stage, the
 * program puts a stamp of its own after each. With "copies", it puts a copy before every tenth. */
SCENARIO(counting) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3}, "");
    struct gpu *gpu = rig.gpu;
    const uint32_t push[] = {[MOCK_PUSH_ROUNDS] = 100, [MOCK_PUSH_LINK] = 1};
    const struct gpu_kernel kernel =
        gpu_kernel(gpu, &(struct gpu_kernel_options){"count", GPU_CODE(counter_comp), .buffer_count = 1,
                                                     .push_bytes = sizeof push});
    const struct gpu_buffer counters = gpu_buffer(gpu, 2 * sizeof(uint32_t), GPU_MEMORY_HOST);
    const bool has_copies = strcmp(argument, "copies") == 0;
    VkQueryPool queries = rig_queries(&rig, RAISES);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    vkCmdResetQueryPool(commands, queries, 0, RAISES);
    gpu_bind(commands, &kernel, gpu_set(gpu, &kernel, &counters), push);
    for (uint32_t i = 0; i < RAISES; i++) {
        if (has_copies && i % 10 == 0)
            rig_spell(&rig, commands, "c|");
        vkCmdDispatch(commands, 1, 1, 1);
        if (*argument && !has_copies)
            vkCmdWriteTimestamp(commands,
                                strcmp(argument, "top") == 0 ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                                             : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                queries, i);
        rig_depend(&rig, commands, i % BY_EVENT);
    }
    gpu_run(gpu, commands);
    fprintf(stderr, "counted %u\n", counters.words[1]);
    gpu_close(gpu);
}

static long counted(const struct harness_run *run) {
    const char *line = strstr(run->err, "counted ");
    assert_non_null(line);
    return strtol(line + strlen("counted "), NULL, 10);
}

/* With no layer. This is the harm that the other tests must not see. */
static void stamps_spoil_the_count(void **state) {
    const struct trial *trial = *state;
    struct harness_options options = trial_options(trial, "counting");
    options.environment = GPU_NAMES("VKLAP_ENABLE");
    assert_in_range(counted(mock_run(trial->script, options)), 1, RAISES - 1);
    assert_int_equal(counted(mock_run("", options)), RAISES);
    options.argument = NULL;
    assert_int_equal(counted(mock_run(trial->script, options)), RAISES);
}

/* The second run takes its verdict from the cache. */
static void expect_safe(const struct trial *trial, enum capture_verdict verdict, enum capture_placement placement) {
    struct harness_options options = trial_options(trial, "counting");
    for (int again = 0; again < 2; again++) {
        const struct harness_run *run = mock_run_clean(trial->script, options);
        assert_int_equal(counted(run), RAISES);
        assert_int_equal(run->captured.timed, RAISES);
        assert_int_equal(first_queue(run)->check.verdict, verdict);
        assert_int_equal(first_queue(run)->check.cached, again);
        assert_int_equal(first_queue(run)->placement, placement);
        cJSON *report = json_report(run);
        assert_int_equal(json_find(json_at(report, "notes"), "key", "stamps_unsafe") != NULL,
                         placement == CAPTURE_PLACEMENT_BUFFER);
        cJSON_Delete(report);
        options.home = run->home;
    }
}

static void sound_driver_gets_launch_stamps(void **state) {
    expect_safe(*state, CAPTURE_VERDICT_PROVED, CAPTURE_PLACEMENT_LAUNCH);
}

static void unsafe_launch_stamps_give_way_to_end_stamps(void **state) {
    expect_safe(*state, CAPTURE_VERDICT_UNSAFE, CAPTURE_PLACEMENT_END);
}

static void unsafe_end_stamps_stay_away_from_barriers(void **state) {
    expect_safe(*state, CAPTURE_VERDICT_UNSAFE, CAPTURE_PLACEMENT_BUFFER);
}

static void unsafe_end_stamps_are_refused_even_if_asked_for(void **state) {
    const struct trial *trial = *state;
    struct harness_options options = trial_options(trial, "counting");
    options.environment = GPU_NAMES("VK_VKLAP_PROFILER_PLACEMENT=end");
    const struct harness_run *run = mock_run_clean(trial->script, options);
    assert_int_equal(counted(run), RAISES);
    assert_int_equal(run->captured.timed, RAISES);
}

static const struct harness_run *run_by_buffer(const char *spelling) {
    return mock_run_validated("",
                              (struct harness_options){.scenario = "spelled",
                                                       .argument = spelling,
                                                       .environment = GPU_NAMES("VK_VKLAP_PROFILER_PLACEMENT=buffer")});
}

/* The capture is spelled back, with '|' at each work that starts a group. */
static void buffer_is_one_lap_of_ordered_groups(void **state) {
    (void)state;
    static const struct {
        const char *recorded, *captured;
    } cases[] = {
        {"s|l|s |sl||s| s sl", "s|l|s sl|s s sl"},
        {"s-l|c|s sc|l sel", "sl|c|s sc|l s|l"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct harness_run *run = run_by_buffer(cases[i].recorded);
        char spelling[64], *end = spelling;
        assert_in_range(run->captured.works.count, 1, sizeof spelling / 4);
        ARRAY_EACH (work, &run->captured.works) {
            if (work != run->captured.works.items && work->lap != work[-1].lap)
                *end++ = ' ';
            if (work->detail.flags & CAPTURE_DETAIL_STARTS_GROUP)
                *end++ = '|';
            *end++ = work->name[0];
        }
        *end = '\0';
        assert_string_equal(spelling, cases[i].captured);
        assert_int_equal(first_queue(run)->placement, CAPTURE_PLACEMENT_BUFFER);
        expect_capture_matches_trace(run, 0);
    }
}

static void report_tells_ordered_works_from_concurrent_ones(void **state) {
    (void)state;
    cJSON *report = json_report(run_by_buffer("s|l s|l sl"));
    const cJSON *mixes = json_at(report, "mixed_groups");
    const cJSON *ordered = json_find(mixes, "name", "long, short (in turn)");
    const cJSON *concurrent = json_find(mixes, "name", "long + short");
    assert_int_equal(cJSON_GetArraySize(mixes), 2);
    assert_true(cJSON_IsTrue(json_at(ordered, "is_ordered")));
    assert_int_equal(json_integer(ordered, "count"), 2);
    assert_int_equal(json_integer(concurrent, "count"), 1);
    assert_false(cJSON_HasObjectItem(concurrent, "is_ordered"));
    cJSON_Delete(report);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(stamps_spoil_the_count, "lose_after_launch=all", "top"),
        TRIAL(stamps_spoil_the_count, "lose_after_launch=image", "top"),
        TRIAL(stamps_spoil_the_count, "lose_beside_end=sync2", "bottom"),
        TRIAL(sound_driver_gets_launch_stamps, "", ""),
        TRIAL(sound_driver_gets_launch_stamps, "chained=1", ""),
        TRIAL(unsafe_launch_stamps_give_way_to_end_stamps, "lose_after_launch=all", ""),
        TRIAL(unsafe_launch_stamps_give_way_to_end_stamps, "lose_after_launch=memory", ""),
        TRIAL(unsafe_launch_stamps_give_way_to_end_stamps, "lose_after_launch=execution", ""),
        TRIAL(unsafe_launch_stamps_give_way_to_end_stamps, "lose_after_launch=buffer", ""),
        TRIAL(unsafe_launch_stamps_give_way_to_end_stamps, "lose_after_launch=image", ""),
        TRIAL(unsafe_launch_stamps_give_way_to_end_stamps, "lose_after_launch=sync2", ""),
        TRIALS(unsafe_end_stamps_stay_away_from_barriers, "lose_beside_end=all", "copies"),
        TRIAL(unsafe_end_stamps_stay_away_from_barriers, "lose_beside_end=buffer", ""),
        TRIAL(unsafe_end_stamps_stay_away_from_barriers, "lose_beside_end=all lose_after_launch=all", ""),
        TRIAL(unsafe_end_stamps_stay_away_from_barriers, "lose_beside_end=image lose_after_launch=memory", ""),
        TRIAL(unsafe_end_stamps_stay_away_from_barriers, "lose_beside_end=sync2 late_launch=all", ""),
        TRIAL(unsafe_end_stamps_are_refused_even_if_asked_for, "lose_beside_end=all", ""),
        cmocka_unit_test(buffer_is_one_lap_of_ordered_groups),
        cmocka_unit_test(report_tells_ordered_works_from_concurrent_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
