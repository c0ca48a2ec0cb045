/* Each piece of work gets its own time, and no wait is charged to a kernel. On a busy machine lavapipe's times scatter
 * widely, so these tests compare work that differs a hundredfold by ratios of a few. Noise only adds time: where two
 * times should be equal, they compare the shortest of several. */
#include "pattern.h"

#include <inttypes.h>

#include "base/numbers.h"

enum {
    TURNS = 9,
    LONG_GROUPS = 16,
    WAIT_MS = 100,
};

static bool is_cpu(const struct gpu *gpu) {
    return gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static uint32_t long_rounds(const struct gpu *gpu) {
    return GPU_WORK_MAX_ROUNDS / (gpu->properties.vendorID == GPU_VENDOR_SWIFTSHADER ? 8 : 1);
}

SCENARIO(short_copy_long) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work brief = gpu_work(gpu, "short", 1), lengthy = gpu_work(gpu, "long", LONG_GROUPS);
    VkDeviceSize copy_bytes = (is_cpu(gpu) ? 64 : 512) << 20;
    struct gpu_buffer from = gpu_buffer(gpu, copy_bytes, GPU_MEMORY_DEVICE);
    struct gpu_buffer to = gpu_buffer(gpu, copy_bytes, GPU_MEMORY_DEVICE);
    const VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                               transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        if (turn % 2)
            gpu_work_record(commands, &lengthy, LONG_GROUPS, long_rounds(gpu));
        else
            gpu_work_record(commands, &brief, 1, 1);
        gpu_barrier_between(commands, compute | transfer, transfer);
        gpu_copy(commands, &from, &to);
        gpu_barrier_between(commands, compute | transfer, compute);
    }
    rig_run(gpu, commands);
    gpu_work_check(&brief, TURNS);
    gpu_work_check(&lengthy, (uint64_t)TURNS * long_rounds(gpu));
    gpu_close(gpu);
}

static int64_t quickest_ns(const struct captured *captured, const char *name) {
    int64_t found_ns = INT64_MAX;
    ARRAY_EACH (work, &captured->works)
        if (strcmp(work->name, name) == 0)
            found_ns = min_of(found_ns, captured->laps.items[work->lap].duration_ns);
    return found_ns;
}

/* On a busy machine most of SwiftShader's kernels wait milliseconds for its threads, so there the least times count. */
static void expect_much_longer(const struct captured *captured, const char *longer, const char *shorter) {
    const bool is_swiftshader = captured->devices.items[0]->vendor_id == GPU_VENDOR_SWIFTSHADER;
    const int64_t long_ns = (is_swiftshader ? quickest_ns : captured_median_ns)(captured, longer),
                  short_ns = (is_swiftshader ? quickest_ns : captured_median_ns)(captured, shorter);
    if (short_ns <= 0 || long_ns < 3 * short_ns)
        fail_msg("%s took %" PRId64 " ns and %s %" PRId64 " ns", longer, long_ns, shorter, short_ns);
}

TEST(short_copy_long) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->laps.count, 4 * TURNS);
    expect_much_longer(captured, "long", "short");
    expect_much_longer(captured, "copy", "short");
}

/* Launch stamps that were out of step would swap these times. The argument leaves out the barrier within a turn. */
SCENARIO(short_long) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work brief = gpu_work(gpu, "short", 1), lengthy = gpu_work(gpu, "long", LONG_GROUPS);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int turn = 0; turn < TURNS; turn++) {
        gpu_work_record(commands, &lengthy, LONG_GROUPS, long_rounds(gpu));
        if (!*argument)
            gpu_barrier(commands);
        rig_step(commands, &brief);
    }
    rig_run(gpu, commands);
    gpu_work_check(&brief, TURNS);
    gpu_close(gpu);
}

TEST(short_long) {
    expect_much_longer(pattern_run(test), "long", "short");
}

/* With no barrier the time is shared, and of the modes with stamps only isolate can part it. */
TEST(short_long_unordered) {
    const struct harness_options options = {.scenario = "short_long", .argument = "unordered"};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_laps(captured, "long+short*9");
    if (test->mode == CAPTURE_MODE_ISOLATE)
        expect_much_longer(captured, "long", "short");
}

/* A kernel that a filter leaves out does not pass its time on to its neighbours. */
TEST_ONCE(short_with_long_filtered_out) {
    const struct harness_options options = {.scenario = "short_long",
                                            .environment = GPU_NAMES("VK_VKLAP_PROFILER_KERNEL_FILTER=short")};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_laps(captured, "short*9");
    const struct captured_lap *laps = captured->laps.items;
    assert_true(laps[TURNS - 1].start_ns - laps[0].start_ns > 3 * TURNS * captured_median_ns(captured, "short"));
}

static void labelled_step(const struct gpu *gpu, VkCommandBuffer commands, const struct gpu_work *work,
                          const char *label) {
    gpu_label_begin(gpu, commands, label);
    gpu_work_record(commands, work, 1, GPU_WORK_MAX_ROUNDS / (is_cpu(gpu) ? 8 : 1));
    gpu_label_end(gpu, commands);
    gpu_barrier(commands);
}

static VkCommandBuffer labelled_buffer(const struct gpu *gpu, const struct gpu_work *work, const char *label) {
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    labelled_step(gpu, commands, work, label);
    rig_end(commands);
    return commands;
}

static void chain_run(const struct gpu *gpu, const struct gpu_work *work) {
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    labelled_step(gpu, commands, work, "first");
    labelled_step(gpu, commands, work, "middle");
    labelled_step(gpu, commands, work, "last");
    rig_run(gpu, commands);
    gpu_submit(gpu, &(struct gpu_batch){.commands = labelled_buffer(gpu, work, "alone")});
    gpu_idle(gpu);
}

static void idle_run(const struct gpu *gpu, const struct gpu_work *work) {
    gpu_sleep_ms(WAIT_MS);
    gpu_submit(gpu, &(struct gpu_batch){.commands = labelled_buffer(gpu, work, "after idle")});
    gpu_idle(gpu);
}

static void timeline_run(struct gpu *gpu, const struct gpu_work *work) {
    VkSemaphore gate = gpu_timeline(gpu);
    gpu_submit(gpu, &(struct gpu_batch){.commands = labelled_buffer(gpu, work, "after a timeline"),
                                        .wait = gate,
                                        .wait_value = 1,
                                        .wait_stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT});
    gpu_sleep_ms(WAIT_MS);
    gpu_timeline_signal(gpu, gate, 1);
    gpu_idle(gpu);
}

static void event_run(struct gpu *gpu, const struct gpu_work *work) {
    VkEvent event = gpu_event(gpu);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    labelled_step(gpu, commands, work, "before an event");
    vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, NULL, 0,
                    NULL, 0, NULL);
    labelled_step(gpu, commands, work, "after an event");
    rig_end(commands);
    gpu_submit(gpu, &(struct gpu_batch){.commands = commands});
    gpu_sleep_ms(WAIT_MS);
    GPU_CHECK(vkSetEvent(gpu->device, event));
    gpu_idle(gpu);
}

SCENARIO(the_same_wherever_it_stands) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, "a", 1);
    for (int turn = 0; turn < 5; turn++) {
        chain_run(gpu, &work);
        idle_run(gpu, &work);
        timeline_run(gpu, &work);
        event_run(gpu, &work);
    }
    gpu_close(gpu);
}

static int64_t shortest_ns(const struct captured *captured, const char *label) {
    int64_t least_ns = INT64_MAX;
    ARRAY_EACH (work, &captured->works) {
        const struct captured_lap *lap = &captured->laps.items[work->lap];
        assert_int_equal(lap->work_count, 1);
        if (strcmp(work->label, label) == 0 && lap->duration_ns < least_ns)
            least_ns = lap->duration_ns;
    }
    return least_ns;
}

/* Newer validation layers forbid setting an event that submitted work waits for, which programs do all the same. */
TEST(the_same_wherever_it_stands) {
    const struct captured *captured =
        &pattern_run_with(test, (struct harness_options){.no_validation = true})->captured;
    expect_all_timed(captured);
    double usual_ns = (double)shortest_ns(captured, "middle");
    double most = captured->devices.items[0]->is_cpu ? 20 : 1.1;
    assert_true(usual_ns * most < WAIT_MS * NS_PER_MS);
    const char *const labels[] = {"first",           "last",          "alone", "after idle", "after a timeline",
                                  "before an event", "after an event"};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        double ratio = (double)shortest_ns(captured, labels[i]) / usual_ns;
        if (ratio > most || ratio < 1 / most)
            fail_msg("the kernel %s reads %.2f times its usual %.0f ns", labels[i], ratio, usual_ns);
    }
}
