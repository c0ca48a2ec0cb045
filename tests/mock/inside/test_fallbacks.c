/* What cannot be timed from inside is timed by stamps, with the reason: a whole device, or one kernel. */
#include <stdio.h>
#include <string.h>

#include "capture/format/words.h"
#include "expect.h"
#include "inside.h"

#include "barrier.comp.h"

/* The report lists `count` dispatches of the kernel as timed by stamps. */
static void expect_listed(const cJSON *report, const char *name, const char *reason, int64_t count) {
    const cJSON *entry = json_find(json_at(report, "timed_by_stamps"), "name", name);
    assert_string_equal(cJSON_GetStringValue(json_at(entry, "reason")), reason);
    assert_int_equal(json_integer(entry, "count"), count);
}

/* Without a good clock, the run is what the default mode would have made, and its report says so. */
static void expect_clock(const struct harness_run *run, enum capture_kernel_clock clock) {
    const bool is_good = clock == CAPTURE_KERNEL_CLOCK_GOOD;
    const struct capture_queue *queue = first_queue(run);
    assert_int_equal(queue->check.kernel_clock, clock);
    assert_int_equal(queue->check.has_inside_features, clock != CAPTURE_KERNEL_CLOCK_LACKS_FEATURE);
    expect_counts(run, CHAIN_DISPATCHES, CAPTURE_MISS_BAD_STAMPS, 0);
    expect_true_laps(run);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_CLOCKED), is_good ? CHAIN_DISPATCHES : 0);
    if (!is_good) {
        assert_int_equal(queue->placement, CAPTURE_PLACEMENT_LAUNCH);
        assert_int_equal(laps_with_flag(run, CAPTURE_LAP_END_STAMP), 1);
    }
    cJSON *report = json_report(run);
    const cJSON *note = json_find(json_at(report, "notes"), "key", "inside_fell_back");
    assert_int_equal(note == NULL, is_good);
    if (note)
        assert_non_null(strstr(cJSON_GetStringValue(json_at(note, "text")), CAPTURE_KERNEL_CLOCK_WORDS[clock].words));
    cJSON_Delete(report);
}

/* A second run, on a driver that follows `script`, shows by its verdict whether the first one's was kept. */
static void expect_clocks(const struct trial *trial, enum capture_kernel_clock first, const char *script,
                          enum capture_kernel_clock second) {
    struct harness_options options = trial_options(trial, "chain");
    const struct harness_run *run = mock_run_clean(trial->script, options);
    expect_clock(run, first);
    options.home = run->home;
    expect_clock(mock_run_clean(script, options), second);
}

static void good_clock_is_checked_once(void **state) {
    expect_clocks(*state, CAPTURE_KERNEL_CLOCK_GOOD, "fail=fence", CAPTURE_KERNEL_CLOCK_GOOD);
}

static void verdict_holds_for_one_driver(void **state) {
    expect_clocks(*state, CAPTURE_KERNEL_CLOCK_GOOD, "driver_version=2 clock_skew_ns=50000",
                  CAPTURE_KERNEL_CLOCK_NOT_DEVICE_WIDE);
}

static void missing_feature_is_not_cached(void **state) {
    expect_clocks(*state, CAPTURE_KERNEL_CLOCK_LACKS_FEATURE, "", CAPTURE_KERNEL_CLOCK_GOOD);
}

static void clock_that_differs_across_the_device_is_refused_once(void **state) {
    expect_clocks(*state, CAPTURE_KERNEL_CLOCK_NOT_DEVICE_WIDE, "", CAPTURE_KERNEL_CLOCK_NOT_DEVICE_WIDE);
}

static void clock_that_strays_from_the_stamps_is_refused_once(void **state) {
    expect_clocks(*state, CAPTURE_KERNEL_CLOCK_NOT_STEADY, "", CAPTURE_KERNEL_CLOCK_NOT_STEADY);
}

static void check_that_could_not_run_is_tried_again(void **state) {
    expect_clocks(*state, CAPTURE_KERNEL_CLOCK_COULD_NOT_RUN, "", CAPTURE_KERNEL_CLOCK_GOOD);
}

static void busy_gpu_does_not_fail_a_good_clock(void **state) {
    assert_int_equal(first_queue(trial_run(*state, "chain"))->check.kernel_clock, CAPTURE_KERNEL_CLOCK_GOOD);
}

SCENARIO(chain_in_vulkan_1_0) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_0, .own_features = true}, "");
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void old_program_needs_one_more_extension(void **state) {
    const struct harness_options options = trial_options(*state, "chain_in_vulkan_1_0");
    expect_clock(mock_run_clean("", options), CAPTURE_KERNEL_CLOCK_GOOD);
    expect_clock(mock_run_clean("lacks=device_group", options), CAPTURE_KERNEL_CLOCK_LACKS_FEATURE);
}

SCENARIO(chain_with_an_extension) {
    struct rig rig = rig_open(&(struct gpu_options){.extensions = GPU_NAMES(argument)}, "");
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void extension_rules_twins_out(void **state) {
    expect_clock(trial_run(*state, "chain_with_an_extension"), CAPTURE_KERNEL_CLOCK_LACKS_FEATURE);
}

/* The mock aborts at a twin, at a layout that reaches the slot's address, and at a feature that only twins need. */
static void other_modes_alter_nothing(void **state) {
    const struct trial *trial = *state;
    struct harness_options options = trial_options(trial, "chain");
    const struct harness_run *run = mock_run_clean("forbid_inside=1", options);
    expect_all_true(run, CHAIN_DISPATCHES);
    assert_true(first_queue(run)->check.has_inside_features);
    assert_int_equal(first_queue(run)->check.kernel_clock, CAPTURE_KERNEL_CLOCK_NOT_CHECKED);

    /* A good verdict in the cache changes nothing either. */
    options.home = run->home;
    options.mode = CAPTURE_MODE_INSIDE;
    expect_clock(mock_run_clean("", options), CAPTURE_KERNEL_CLOCK_GOOD);
    options.mode = trial->mode;
    expect_all_true(mock_run_clean("forbid_inside=1", options), CHAIN_DISPATCHES);
}

static void kernel_that_writes_nothing_gets_no_time(void **state) {
    expect_counts(trial_run(*state, "chain"), 0, CAPTURE_MISS_BAD_STAMPS, CHAIN_DISPATCHES);
}

/* The compute stage cannot be given the last bytes, since another stage has them. */
static VkPipelineLayout crowded_layout(struct gpu *gpu, const VkDescriptorSetLayout *set) {
    const VkPushConstantRange ranges[] = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(struct gpu_work_push)},
                                          {VK_SHADER_STAGE_VERTEX_BIT, MOCK_PUSH_BYTES / 2, MOCK_PUSH_BYTES / 2}};
    const VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, set, COUNT_OF(ranges), ranges};
    VkPipelineLayout layout;
    GPU_CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &layout));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)layout);
    return layout;
}

/* The mock takes a stage that has no code, as a driver takes one that has only an identifier. */
static VkPipeline codeless_pipeline(struct gpu *gpu, VkPipelineLayout layout) {
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, 1, (const uint8_t[]){1}};
    const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT,
                                              .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                        &identifier, 0, VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE,
                                                        "main", NULL},
                                              .layout = layout};
    VkPipeline pipeline;
    GPU_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    gpu_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "long");
    return pipeline;
}

/* A chain in which the kernel "long" is made so that it has no twin. The argument is the key of the reason. */
SCENARIO(one_kernel_without_a_twin) {
    struct rig rig = rig_open(NULL, "");
    struct gpu_kernel *kernel = &rig.kernels[PIECE_LONG].kernel;
    struct gpu_kernel_options options = {"long", gpu_work_code, gpu_work_code_bytes, .buffer_count = 1,
                                         .push_bytes = sizeof(struct gpu_work_push)};
    if (strcmp(argument, "refused") == 0) {
        options.code = barrier_comp;
        options.code_bytes = sizeof barrier_comp;
    } else if (strcmp(argument, "no_push_room") == 0) {
        options.layout = crowded_layout(rig.gpu, &kernel->set_layout);
    } else if (strcmp(argument, "compile_failed") == 0) {
        mock_script(rig.gpu, "fail=twin");
    } else if (strcmp(argument, "generated") == 0) {
        options.flags = VK_PIPELINE_CREATE_INDIRECT_BINDABLE_BIT_NV;
    }
    if (strcmp(argument, "no_code") == 0)
        kernel->pipeline = codeless_pipeline(rig.gpu, kernel->layout);
    else
        *kernel = gpu_kernel(rig.gpu, &options);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void kernel_without_a_twin_is_timed_by_stamps(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = trial_run(trial, "one_kernel_without_a_twin");
    expect_counts(run, CHAIN_DISPATCHES, CAPTURE_MISS_BAD_STAMPS, 0);
    expect_true_laps(run);
    expect_timed_inside(&run->captured, "long");
    cJSON *report = json_report(run);
    assert_int_equal(cJSON_GetArraySize(json_at(report, "timed_by_stamps")), 1);
    expect_listed(report, "long", trial->argument, CHAIN_TURNS);
    /* The text shows this note. */
    const char *note = json_at(json_find(json_at(report, "notes"), "key", "timed_by_stamps"), "text")->valuestring;
    assert_non_null(strstr(note, "long"));
    assert_non_null(
        strstr(note, CAPTURE_FALLBACK_WORDS[captured_find(&run->captured, "long", 0)->record.fallback].words));
    cJSON_Delete(report);
}

enum {
    STARVED_DISPATCHES = 20000, /* more kernels than the layer's first memory has slots for */
    RETRY_MS = 100,
};

/* The driver refuses what the argument says once the first buffer has some slots, and nothing after that buffer. */
SCENARIO(out_of_slots) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_spell(&rig, commands, "i|s");
    mock_script(rig.gpu, argument);
    for (int i = 1; i < STARVED_DISPATCHES / 2; i++)
        rig_spell(&rig, commands, "|i|s");
    gpu_run(rig.gpu, commands);
    mock_script(rig.gpu, "fail=");
    gpu_sleep_ms(RETRY_MS);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), 1));
    gpu_close(rig.gpu);
}

static void dispatch_without_a_slot_is_timed_by_stamps(void **state) {
    const struct harness_run *run = trial_run(*state, "out_of_slots");
    expect_counts(run, STARVED_DISPATCHES + TURN_DISPATCHES, CAPTURE_MISS_NO_RESOURCES, 0);
    expect_true_laps(run);
    int64_t stamped = 0;
    ARRAY_EACH (work, &run->captured.works) {
        assert_int_equal(work->record.fallback,
                         work_ran_inside(work) ? CAPTURE_FALLBACK_NONE : CAPTURE_FALLBACK_NO_SLOT);
        stamped += !work_ran_inside(work) && strcmp(work->name, "indirect") == 0;
    }
    assert_in_range(stamped, 1, STARVED_DISPATCHES / 2 - 1);
    assert_true(work_ran_inside(captured_find(&run->captured, "wide", 0)));
    cJSON *report = json_report(run);
    expect_listed(report, "indirect", "no_slot", stamped);
    cJSON_Delete(report);
}

/* A chain on each of two families, which are checked one after the other. */
SCENARIO(two_families) {
    struct rig rig = rig_open(&(struct gpu_options){.every_family = true}, "");
    for (uint32_t queue = 0; queue < 2; queue++)
        rig_run(&rig, queue, rig_chain(&rig, rig_commands(&rig, queue, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void family_without_a_good_clock_falls_back_alone(void **state) {
    const struct harness_run *run = trial_run(*state, "two_families");
    expect_counts(run, 2 * CHAIN_DISPATCHES, CAPTURE_MISS_BAD_STAMPS, 0);
    expect_true_laps(run);
    ARRAY_EACH (work, &run->captured.works) {
        const size_t submission = run->captured.laps.items[work->lap].submission;
        const bool is_first = run->captured.submissions.items[submission].queue->family == 0;
        assert_int_equal(work_ran_inside(work), is_first);
        assert_int_equal(work->record.fallback, is_first ? CAPTURE_FALLBACK_NONE : CAPTURE_FALLBACK_COMMAND_BUFFER);
    }
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        INSIDE_TRIAL(busy_gpu_does_not_fail_a_good_clock, "latency_ns=300000000", "latency_ns=20000"),
        INSIDE_TRIAL(busy_gpu_does_not_fail_a_good_clock,
                     "clock_bits=32 period_ns=0.03125 preempt_every=24 preempt_ns=100000000", "preempt_every=0"),
        INSIDE_TRIAL(good_clock_is_checked_once, "", ""),
        INSIDE_TRIAL(good_clock_is_checked_once, "preempt_every=3 preempt_ns=100000", "preempt_every=0"),
        INSIDE_TRIAL(verdict_holds_for_one_driver, "", ""),
        INSIDE_TRIAL(missing_feature_is_not_cached, "lacks=clock", ""),
        INSIDE_TRIAL(missing_feature_is_not_cached, "lacks=int64", ""),
        INSIDE_TRIAL(missing_feature_is_not_cached, "lacks=atomics", ""),
        INSIDE_TRIAL(missing_feature_is_not_cached, "lacks=address", ""),
        INSIDE_TRIAL(clock_that_differs_across_the_device_is_refused_once, "clock_skew_ns=50000", ""),
        INSIDE_TRIAL(clock_that_differs_across_the_device_is_refused_once, "clock_skew_ns=-3000", ""),
        INSIDE_TRIAL(clock_that_strays_from_the_stamps_is_refused_once, "clock_offset_ns=1000000", ""),
        INSIDE_TRIAL(clock_that_strays_from_the_stamps_is_refused_once, "clock_offset_ns=-5000", ""),
        INSIDE_TRIAL(clock_that_strays_from_the_stamps_is_refused_once, "clock_drift_ppm=20000", ""),
        INSIDE_TRIAL(clock_that_strays_from_the_stamps_is_refused_once, "clock_drift_ppm=-500000", ""),
        INSIDE_TRIAL(clock_that_strays_from_the_stamps_is_refused_once, "clock_drift_ppm=100000", ""),
        INSIDE_TRIAL(check_that_could_not_run_is_tried_again, "fail=twin", ""),
        INSIDE_TRIAL(check_that_could_not_run_is_tried_again, "silent_twins=1", ""),
        INSIDE_TRIAL(old_program_needs_one_more_extension, "", ""),
        INSIDE_TRIAL(extension_rules_twins_out, "forbid_inside=1", "VK_EXT_buffer_device_address"),
        INSIDE_TRIAL(extension_rules_twins_out, "forbid_inside=1", "VK_NV_command_buffer_inheritance"),
        INSIDE_TRIAL(extension_rules_twins_out, "forbid_inside=1", "VK_NV_per_stage_descriptor_set"),
        TRIAL(other_modes_alter_nothing, "", ""),
        ISOLATE_TRIAL(other_modes_alter_nothing, "", ""),
        INSIDE_TRIAL(kernel_that_writes_nothing_gets_no_time, "", "silent_twins=1"),
        INSIDE_TRIAL(kernel_without_a_twin_is_timed_by_stamps, "", "no_code"),
        INSIDE_TRIAL(kernel_without_a_twin_is_timed_by_stamps, "", "refused"),
        INSIDE_TRIAL(kernel_without_a_twin_is_timed_by_stamps, "", "compile_failed"),
        INSIDE_TRIAL(kernel_without_a_twin_is_timed_by_stamps, "", "no_push_room"),
        INSIDE_TRIAL(kernel_without_a_twin_is_timed_by_stamps, "", "generated"),
        INSIDE_TRIAL(dispatch_without_a_slot_is_timed_by_stamps, "", "fail=memory"),
        INSIDE_TRIAL(dispatch_without_a_slot_is_timed_by_stamps, "", "fail=buffer"),
        INSIDE_TRIAL(family_without_a_good_clock_falls_back_alone, "fail=twin fail_after=1 fail_times=1", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
