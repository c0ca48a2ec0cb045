/* Which calls an inspection counts, in buffers that run once and in those that run again. Every scenario also checks
 * its results, which shows that each dispatch ran exactly once. */
#include "pattern.h"

#include "capture/read/attachment.h"

#define INSPECTED(name) TEST_IN(name, 1U << CAPTURE_MODE_INSIDE | 1U << CAPTURE_MODE_ISOLATE)

enum {
    RUNS = 10
};

static const struct harness_run *inspect(const struct pattern *test, const char *argument, const char *variable) {
    const struct harness_options options = {
        .argument = argument,
        .environment = GPU_NAMES("VK_VKLAP_PROFILER_INSPECT=true", "VK_VKLAP_PROFILER_ROOFS=off", variable)};
    const struct harness_run *run = harness_run_clean(pattern_options(test, options));
    assert_int_equal(layer_line_count(run), 0);
    expect_sound(&run->captured, test->mode);
    expect_timed_inside(&run->captured, NULL);
    expect_overheads_apart(&run->captured);
    assert_int_equal(run->captured.untimed + run->captured.dropped, 0);
    assert_int_equal(run->captured.counts.count, run->captured.missed[CAPTURE_MISS_COUNTED]);
    return run;
}

/* Each invocation of the work shader loads one word and stores it. */
static size_t counted_calls(const struct captured *captured, const char *name, uint32_t groups) {
    size_t calls = 0;
    ARRAY_EACH (each, &captured->counts) {
        const struct capture_counts *counts = *each;
        if (strcmp(captured->files.items[0].tables->kernels[counts->kernel]->debug_name, name) != 0)
            continue;
        uint64_t bytes[CAPTURE_SITE_KIND_COUNT] = {0};
        for (const struct capture_site *site = counts->sites; site < counts->sites + counts->site_count; site++)
            bytes[site->kind] += site->bytes;
        assert_int_equal(counts->grid[0], groups);
        assert_int_equal(counts->push_bytes, sizeof(struct gpu_work_push));
        assert_int_equal(bytes[CAPTURE_SITE_LOAD], groups * RIG_BYTES);
        assert_int_equal(bytes[CAPTURE_SITE_STORE], groups * RIG_BYTES);
        calls++;
    }
    return calls;
}

static void expect_calls(const struct captured *captured, const char *name, size_t timed, size_t counted) {
    assert_int_equal(captured_count(captured, name), timed);
    assert_int_equal(counted_calls(captured, name, 1), counted);
}

SCENARIO(few_calls_of_each_shape) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = *argument ? VK_API_VERSION_1_0 : 0});
    const struct gpu_work lone = gpu_work(rig.gpu, "lone", 1);
    VkCommandBuffer commands = gpu_commands(rig.gpu, ONE_TIME);
    gpu_work_record(commands, &rig.b, 1, 1);
    gpu_work_record(commands, &lone, 1, 1); /* beside it */
    for (int i = 0; i < 120; i++)
        rig_step(commands, &rig.a);
    rig_step(commands, &rig.b);
    rig_run(rig.gpu, commands);
    gpu_work_check(&lone, 1);
    rig_close(&rig, 120, 2);
}

INSPECTED(few_calls_of_each_shape) {
    for (const char *const *version = GPU_NAMES("", "1.0"); *version; version++) {
        const struct captured *captured = &inspect(test, *version, NULL)->captured;
        expect_laps(captured, "a*117 b");
        expect_calls(captured, "a", 117, 3);
        expect_calls(captured, "b", 1, 1);
        expect_calls(captured, "lone", 0, 1);
        size_t on_queue = 0;
        ARRAY_EACH (overhead, &captured->overheads)
            on_queue += overhead->queue != 0;
        assert_int_equal(on_queue, 5);
        assert_int_equal(captured->overheads.count, 2 * 5);
    }
}

static bool is_stored(const struct harness_run *run, const char *name) {
    const struct capture_tables *tables = run->captured.files.items[0].tables;
    for (uint32_t id = 1; id < tables->kernel_count; id++) {
        size_t size_bytes = 0;
        void *code =
            strcmp(tables->kernels[id]->debug_name, name) == 0
                ? capture_attachment_read(&(struct capture_attachment){run->folder, ".spv", tables->kernels[id]->spirv},
                                          &size_bytes)
                : NULL;
        const bool is_same = code && size_bytes == gpu_work_code_bytes && memcmp(code, gpu_work_code, size_bytes) == 0;
        free(code);
        if (is_same)
            return true;
    }
    return false;
}

TEST_IN(the_filter_chooses_kernels, 1U << CAPTURE_MODE_INSIDE) {
    struct pattern other = *test;
    other.name = "few_calls_of_each_shape";
    const struct harness_run *run = inspect(&other, NULL, "VK_VKLAP_PROFILER_KERNEL_FILTER=b");
    assert_int_equal(run->captured.counts.count, 1);
    expect_calls(&run->captured, "b", 1, 1);
    assert_true(is_stored(run, "b"));
}

SCENARIO(shapes_that_never_come_again) {
    struct gpu *gpu = gpu_open(NULL);
    const struct gpu_kernel stepping = rig_idle_kernel(gpu, "stepping", 1),
                            growing = rig_idle_kernel(gpu, "growing", 2);
    VkCommandBuffer commands = gpu_commands(gpu, *argument ? 0 : ONE_TIME);
    for (uint32_t step = 1; step <= 200; step++) {
        gpu_bind(commands, &stepping, VK_NULL_HANDLE, &(struct gpu_work_push){.base = step});
        rig_step_bound(commands);
        gpu_bind(commands, &growing, VK_NULL_HANDLE, &(struct gpu_work_push){0});
        vkCmdDispatch(commands, step % 16 + 1, step / 16 + 1, 1);
    }
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

TEST_IN(shapes_that_never_come_again, 1U << CAPTURE_MODE_INSIDE) {
    for (const char *const *usage = GPU_NAMES("", "again"); *usage; usage++) {
        const struct captured *captured = &inspect(test, *usage, NULL)->captured;
        assert_in_range(captured_count(captured, "stepping"), 197, 199);
        assert_in_range(captured_count(captured, "growing"), 168, 199);
        assert_int_equal(captured->timed + captured->counts.count, 400);
    }
}

static void record_one(struct gpu *gpu, VkCommandBuffer commands, const struct gpu_work *work, const char *form) {
    const struct gpu_buffer grid =
        gpu_buffer_for(gpu, 12, GPU_MEMORY_HOST, VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT);
    grid.words[0] = grid.words[1] = grid.words[2] = 1;
    if (strstr(form, "conditional"))
        GPU_PROC(gpu, vkCmdBeginConditionalRenderingEXT)
    (commands, &(VkConditionalRenderingBeginInfoEXT){.sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                                     .buffer = grid.handle});
    gpu_bind(commands, &work->kernel, work->set,
             &(struct gpu_work_push){strstr(form, "base") ? -2U * GPU_WORK_LANES : 0, 1});
    if (strstr(form, "indirect"))
        vkCmdDispatchIndirect(commands, grid.handle, 0);
    else
        vkCmdDispatchBase(commands, strstr(form, "base") ? 2 : 0, 0, 0, 1, 1, 1);
    if (strstr(form, "conditional"))
        GPU_PROC(gpu, vkCmdEndConditionalRenderingEXT)(commands);
    rig_end(commands);
}

/* The argument's words say how the buffer's one dispatch is recorded and submitted. */
SCENARIO(recorded_once) {
    VkPhysicalDeviceConditionalRenderingFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, .conditionalRendering = VK_TRUE};
    struct gpu *gpu = gpu_open(&(struct gpu_options){
        .extensions = GPU_NAMES(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME), .device_next = &feature});
    const struct gpu_kernel kernel =
        gpu_kernel(gpu, &(struct gpu_kernel_options){.name = "a",
                                                     .code = gpu_work_code,
                                                     .code_bytes = gpu_work_code_bytes,
                                                     .buffer_count = 1,
                                                     .push_bytes = sizeof(struct gpu_work_push),
                                                     .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
    const struct gpu_work work = gpu_work_on(gpu, &kernel, gpu_buffer(gpu, RIG_BYTES, GPU_MEMORY_HOST));
    const bool is_secondary = strstr(argument, "secondary"), is_batch = strstr(argument, "batch");
    VkCommandBuffer commands = gpu_commands_in(
        gpu, gpu->queues[0].pool, is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin(commands, is_secondary || is_batch ? SIMULTANEOUS : 0);
    record_one(gpu, commands, &work, argument);
    VkCommandBuffer batch[RUNS];
    for (int i = 0; i < RUNS; i++)
        batch[i] = commands;
    if (is_secondary) {
        commands = gpu_commands(gpu, 0);
        vkCmdExecuteCommands(commands, RUNS / 2, batch);
        gpu_end(commands);
    }
    for (int i = 0; i < (is_batch ? 1 : is_secondary ? 2 : RUNS); i++) {
        rig_submit(gpu, is_batch ? RUNS : 1, is_batch ? batch : &commands);
        gpu_idle(gpu);
    }
    gpu_work_check(&work, RUNS);
    gpu_close(gpu);
}

INSPECTED(recorded_once) {
    for (const char *const *form = GPU_NAMES("plain", "indirect", "base", "conditional", "batch", "secondary"); *form;
         form++) {
        print_message("%s\n", *form);
        const struct captured *captured = &inspect(test, *form, NULL)->captured;
        expect_calls(captured, "a", RUNS - 1, 1);
        assert_int_equal(captured->works.count, RUNS - 1);
        assert_int_equal(captured->uncounted.count, 0);
    }
}

TEST_IN(a_condition_cannot_be_nested, 1U << CAPTURE_MODE_INSIDE) {
    struct pattern other = *test;
    other.name = "recorded_once";
    const struct captured *captured = &inspect(&other, "conditional indirect", NULL)->captured;
    expect_calls(captured, "a", RUNS, 0);
    assert_int_equal(captured->uncounted.count, 1);
    assert_int_equal(captured->uncounted.items[0]->obstacle, CAPTURE_OBSTACLE_COMMAND_BUFFER);
}

/* The counter twin is compiled at the first dispatch, when all that the pipeline was made from is gone. */
SCENARIO(nothing_left_but_the_pipeline) {
    struct rig rig =
        rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3,
                                       .own_features = true,
                                       .device_next = &(VkPhysicalDeviceMaintenance4Features){
                                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, NULL, VK_TRUE}});
    const struct gpu_kernel narrow = gpu_work_kernel(rig.gpu, "narrow", GPU_WORK_LANES / 2);
    gpu_destroy(rig.gpu, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)narrow.layout);
    gpu_destroy(rig.gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)narrow.set_layout);
    VkCommandBuffer commands = gpu_commands(rig.gpu, ONE_TIME);
    gpu_work_bind(commands, &rig.a, 1);
    vkCmdBindPipeline(commands, COMPUTE, narrow.pipeline);
    vkCmdDispatch(commands, 2, 1, 1);
    rig_run(rig.gpu, commands);
    gpu_destroy(rig.gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)narrow.pipeline); /* before the counts are read */
    rig_close(&rig, 1, 0);
}

TEST_IN(nothing_left_but_the_pipeline, 1U << CAPTURE_MODE_INSIDE) {
    const struct captured *captured = &inspect(test, NULL, NULL)->captured;
    assert_int_equal(captured->counts.count, 1);
    assert_int_equal(captured->counts.items[0]->sites[0].lanes, GPU_WORK_LANES);
}
