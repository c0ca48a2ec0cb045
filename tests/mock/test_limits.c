/* Programs with very many labels, kernels, devices and submissions, from the layer to the report. */
#include <stdio.h>
#include <string.h>

#include "expect.h"

enum {
    STEPS = 400,
    LAYERS = 100,
    NAMES = 40000,
    DEVICES = 100,
    MOST_IN_FLIGHT = 65536,
    REFUSED_DISPATCHES = 40,
    HEAVY_PUSH_BYTES = 240, /* no power of two, so that a growing array steps over the limit of 64 MiB */
    HEAVY_DISPATCHES = (64 << 20) / HEAVY_PUSH_BYTES + 1,
};

/* The step's label is the queue's, and the others are in the command buffer. */
SCENARIO(numbered_steps) {
    struct rig rig = rig_open(NULL, "");
    VkQueue queue = rig.gpu->queues[0].handle;
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    char name[32];
    for (int layer = 0; layer < LAYERS; layer++) {
        snprintf(name, sizeof name, "layer%d", layer);
        gpu_label_begin(rig.gpu, commands, name);
        rig_repeat(&rig, commands, PIECE_SHORT, 1);
        gpu_label_end(rig.gpu, commands);
    }
    vkEndCommandBuffer(commands);
    const PFN_vkQueueBeginDebugUtilsLabelEXT begin =
        (void *)vkGetInstanceProcAddr(rig.gpu->instance, "vkQueueBeginDebugUtilsLabelEXT");
    const PFN_vkQueueEndDebugUtilsLabelEXT end =
        (void *)vkGetInstanceProcAddr(rig.gpu->instance, "vkQueueEndDebugUtilsLabelEXT");
    for (int step = 0; step < STEPS; step++) {
        snprintf(name, sizeof name, "step %d", step);
        begin(queue, &(VkDebugUtilsLabelEXT){.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name});
        rig_run(&rig, 0, commands);
        end(queue);
    }
    gpu_close(rig.gpu);
}

static void every_step_keeps_its_label(void **state) {
    (void)state;
    const struct captured *captured =
        &mock_run_clean("", (struct harness_options){.scenario = "numbered_steps"})->captured;
    assert_int_equal(captured->works.count, STEPS * LAYERS);
    for (int i = 0; i < STEPS * LAYERS; i++) {
        char path[32];
        snprintf(path, sizeof path, "step %d/layer%d", i / LAYERS, i % LAYERS);
        assert_string_equal(captured->works.items[i].label, path);
    }
}

/* Each name makes a kernel, as each pipeline of a tuning program does. */
SCENARIO(many_names) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    for (int i = 0; i < NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "candidate_%d", i);
        gpu_name(rig.gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)rig.kernels[PIECE_SHORT].kernel.pipeline, name);
        rig_repeat(&rig, commands, PIECE_SHORT, 1);
    }
    vkEndCommandBuffer(commands);
    rig_run(&rig, 0, commands);
    gpu_close(rig.gpu);
}

static void every_kernel_keeps_its_name(void **state) {
    (void)state;
    const struct captured *captured = &mock_run_clean("", (struct harness_options){.scenario = "many_names"})->captured;
    assert_int_equal(captured->works.count, NAMES);
    for (int i = 0; i < NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "candidate_%d", i);
        assert_string_equal(captured->works.items[i].name, name);
    }
}

SCENARIO(a_device_for_each_job) {
    for (int i = 0; i < DEVICES; i++) {
        struct rig rig = rig_open(NULL, "");
        rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), 1));
        gpu_close(rig.gpu);
    }
}

static void devices_in_turn_do_not_use_up_ids(void **state) {
    (void)state;
    const struct harness_run *run = mock_run_clean("", (struct harness_options){.scenario = "a_device_for_each_job"});
    assert_int_equal(run->captured.timed, DEVICES * TURN_DISPATCHES);
    assert_true(run->captured.devices.count < DEVICES);
    cJSON *report = json_report(run);
    assert_int_equal(cJSON_GetArraySize(json_at(report, "devices")), 1);
    assert_int_equal(json_integer(report, "dispatches.timed"), DEVICES * TURN_DISPATCHES);
    cJSON_Delete(report);
}

/* While the first submission waits, the queue grows past the limit. */
SCENARIO(deep_queue) {
    struct rig rig = rig_open(NULL, "");
    VkSemaphore gate = gpu_timeline(rig.gpu);
    VkCommandBuffer brief = rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    VkCommandBuffer slow = rig_commands(&rig, 0, 0);
    rig_record(&rig, brief, PIECE_SHORT);
    gpu_end(brief);
    rig_repeat(&rig, slow, PIECE_SLOW, REFUSED_DISPATCHES);
    gpu_end(slow);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = brief, .wait = gate, .wait_value = 1});
    for (int i = 2; i < MOST_IN_FLIGHT; i++)
        gpu_submit(rig.gpu, &(struct gpu_batch){0});
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = brief});
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = slow});
    gpu_timeline_signal(rig.gpu, gate, 1);
    gpu_idle(rig.gpu);
    gpu_submit(rig.gpu, &(struct gpu_batch){0}); /* if the layer is still full, this call empties it */
    rig_run(&rig, 0, brief);
    gpu_close(rig.gpu);
}

static void work_past_the_deepest_queue_is_not_taken_for_idle_time(void **state) {
    (void)state;
    const struct harness_run *run =
        mock_run("", (struct harness_options){.scenario = "deep_queue", .no_validation = true});
    harness_expect_exit(run, 0);
    cJSON *report = json_report(run);
    assert_int_equal(json_integer(report, "miss_reasons.too_deep"), REFUSED_DISPATCHES);
    assert_in_range(json_integer(report, "window_ns") - json_integer(report, "causes.unobserved_ns"), 1,
                    piece_ns("slow"));
    cJSON_Delete(report);
}

/* The kernel's only name is that of the symbol that holds its code, work_comp. */
SCENARIO(named_by_symbol) {
    struct rig rig = rig_open(NULL, "");
    rig.kernels[PIECE_SHORT] = gpu_work(rig.gpu, NULL, 1);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static size_t count_recorded(const char *const *environment) {
    const struct captured *captured =
        &mock_run_clean("", (struct harness_options){.scenario = "named_by_symbol", .environment = environment})
             ->captured;
    assert_int_equal(captured->timed + captured->missed[CAPTURE_MISS_FILTERED], CHAIN_DISPATCHES);
    return captured->timed;
}

static void the_filter_keeps_kernels_without_debug_names_out_of_the_capture(void **state) {
    (void)state;
    assert_int_equal(count_recorded(GPU_NAMES("VK_VKLAP_PROFILER_KERNEL_FILTER=nomatch")), 0);
    assert_int_equal(count_recorded(GPU_NAMES("VK_VKLAP_PROFILER_KERNEL_FILTER=work")), CHAIN_TURNS);
    assert_int_equal(count_recorded(GPU_NAMES("VK_VKLAP_PROFILER_KERNEL_FILTER=mine", "VKLAP_NAMES=mine.txt")),
                     CHAIN_DISPATCHES);
}

/* The kernel "long" has room for twice the push constants that are kept, and gets as many bytes as the argument says.
 * Its calls differ in the last of them. */
SCENARIO(long_pushes) {
    struct rig rig = rig_open(NULL, "");
    uint32_t words[2 * CAPTURE_MAX_PUSH_BYTES / sizeof(uint32_t)] = {[MOCK_PUSH_ROUNDS] = piece_rounds(PIECE_LONG)};
    const uint32_t bytes = (uint32_t)strtoul(argument, NULL, 10);
    const struct gpu_kernel kernel =
        gpu_kernel(rig.gpu, &(struct gpu_kernel_options){"long", gpu_work_code, gpu_work_code_bytes, .buffer_count = 1,
                                                         .push_bytes = sizeof words});
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    for (uint32_t call = 0; call < 2; call++) {
        words[bytes / sizeof *words - 1] = call;
        gpu_bind(commands, &kernel, rig.kernels[PIECE_LONG].set, NULL);
        vkCmdPushConstants(commands, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, bytes, words);
        vkCmdDispatch(commands, 1, 1, 1);
        rig_repeat(&rig, commands, PIECE_SHORT, 1);
        gpu_barrier(commands);
    }
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void push_constants_are_never_cut_in_silence(void **state) {
    const struct trial *trial = *state;
    const bool is_cut = strtoul(trial->argument, NULL, 10) > CAPTURE_MAX_PUSH_BYTES;
    const struct harness_run *run = trial_run(trial, "long_pushes");
    assert_int_equal(run->captured.timed, 4);
    ARRAY_EACH (work, &run->captured.works)
        assert_int_equal(work->record.flags, is_cut && strcmp(work->name, "long") == 0 ? CAPTURE_WORK_PUSH_CUT : 0);
    cJSON *report = json_report_with(run, "--group-by=shape");
    assert_int_equal(cJSON_GetArraySize(json_at(report, "groups")), is_cut ? 2 : 3);
    const cJSON *note = json_find(json_at(report, "notes"), "key", "limit_reached");
    assert_int_equal(note && strstr(json_at(note, "text")->valuestring, "first 256 bytes"), is_cut);
    cJSON_Delete(report);
}

SCENARIO(heavy_pushes) {
    struct rig rig = rig_open(NULL, "");
    const uint32_t words[HEAVY_PUSH_BYTES / sizeof(uint32_t)] = {0};
    const struct gpu_kernel kernel =
        gpu_kernel(rig.gpu, &(struct gpu_kernel_options){"heavy", gpu_work_code, gpu_work_code_bytes, .buffer_count = 1,
                                                         .push_bytes = sizeof words});
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    gpu_bind(commands, &kernel, rig.kernels[PIECE_SHORT].set, words);
    for (int call = 1; call <= HEAVY_DISPATCHES; call++) {
        vkCmdDispatch(commands, 1, 1, 1);
        if (call % 4 == 0)
            gpu_barrier(commands);
    }
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void a_buffer_with_too_many_push_constants_is_only_counted(void **state) {
    (void)state;
    expect_counts(mock_run_clean("push_bytes=1024", (struct harness_options){.scenario = "heavy_pushes"}), 0,
                  CAPTURE_MISS_NO_RESOURCES, HEAVY_DISPATCHES);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_keeps_its_label),
        cmocka_unit_test(every_kernel_keeps_its_name),
        cmocka_unit_test(the_filter_keeps_kernels_without_debug_names_out_of_the_capture),
        TRIALS(push_constants_are_never_cut_in_silence, "push_bytes=1024", "256"),
        TRIALS(push_constants_are_never_cut_in_silence, "push_bytes=1024", "260"),
        cmocka_unit_test(a_buffer_with_too_many_push_constants_is_only_counted),
        cmocka_unit_test(devices_in_turn_do_not_use_up_ids),
        cmocka_unit_test(work_past_the_deepest_queue_is_not_taken_for_idle_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
