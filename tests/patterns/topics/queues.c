/* Several queues and families. Most of these tests skip on lavapipe, which has one queue. */
#include "pattern.h"

enum {
    TURNS = 20
};

static const struct gpu_options two_queues = {.queue_count = 2};

SCENARIO(two_at_once) {
    struct rig rig = rig_open(&two_queues);
    for (int turn = 0; turn < TURNS; turn++) {
        gpu_submit(rig.gpu, &(struct gpu_batch){.queue = 0, .commands = rig_primary(rig.gpu, &rig.a, 0)});
        gpu_submit(rig.gpu, &(struct gpu_batch){.queue = 1, .commands = rig_primary(rig.gpu, &rig.b, 0)});
    }
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    rig_close(&rig, TURNS, TURNS);
}

TEST(two_at_once) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured_count(captured, "a"), TURNS);
    assert_int_equal(captured_count(captured, "b"), TURNS);
    ARRAY_EACH (work, &captured->works)
        assert_int_equal(work_submission(captured, work)->queue->index, strcmp(work->name, "b") == 0);
}

/* The wait is submitted before its signal, and holds only the compute stage. */
SCENARIO(one_waits_for_the_other) {
    struct rig rig = rig_open(&two_queues);
    VkSemaphore timeline = gpu_timeline(rig.gpu);
    gpu_submit(rig.gpu, &(struct gpu_batch){.queue = 1,
                                            .commands = rig_primary(rig.gpu, &rig.b, 0),
                                            .wait = timeline,
                                            .wait_value = 1,
                                            .wait_stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT});
    gpu_sleep_ms(50);
    gpu_submit(rig.gpu,
               &(struct gpu_batch){.commands = rig_primary(rig.gpu, &rig.a, 0), .signal = timeline, .signal_value = 1});
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    rig_close(&rig, 1, 1);
}

TEST(one_waits_for_the_other) {
    const struct captured *captured = pattern_run(test);
    const struct captured_work *first = captured_find(captured, "a", 0), *second = captured_find(captured, "b", 0);
    assert_int_equal(captured->timed, 2);
    REQUIRE(first && second);
    const struct captured_lap *laps = captured->laps.items;
    assert_true(laps[second->lap].start_ns >= laps[first->lap].start_ns + laps[first->lap].duration_ns);
    assert_int_equal(work_submission(captured, second)->record.wait_count, 1);
    assert_int_equal(work_submission(captured, second)->record.waits[0], work_submission(captured, first)->record.id);
}

static VkCommandBuffer idle_buffer(struct gpu *gpu) {
    struct gpu_kernel kernel = rig_idle_kernel(gpu, "idle", 0);
    VkCommandBuffer commands = gpu_commands(gpu, SIMULTANEOUS);
    gpu_bind(commands, &kernel, VK_NULL_HANDLE, &(struct gpu_work_push){0});
    rig_step_bound(commands);
    gpu_end(commands);
    return commands;
}

SCENARIO(one_buffer_on_each_in_turn) {
    struct gpu *gpu = gpu_open(&two_queues);
    VkCommandBuffer commands = idle_buffer(gpu);
    VkFence fence = gpu_fence(gpu);
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        gpu_submit(gpu, &(struct gpu_batch){.queue = turn % 2, .commands = commands, .fence = fence});
        gpu_fence_wait(gpu, fence);
    }
    gpu_close(gpu);
}

TEST(one_buffer_on_each_in_turn) {
    expect_laps_repeated(pattern_run(test), "idle", TURNS);
}

/* The second queue opens the gate of the first, so a layer that made one wait for the other would hang. */
SCENARIO(one_buffer_on_both_at_once) {
    struct gpu *gpu = gpu_open(&two_queues);
    VkCommandBuffer commands = idle_buffer(gpu);
    VkSemaphore gate = gpu_timeline(gpu);
    gpu_submit(gpu, &(struct gpu_batch){.queue = 0, .commands = commands, .wait = gate, .wait_value = 1});
    gpu_submit(gpu, &(struct gpu_batch){.queue = 1, .commands = commands, .signal = gate, .signal_value = 1});
    GPU_CHECK(vkDeviceWaitIdle(gpu->device));
    gpu_close(gpu);
}

TEST(one_buffer_on_both_at_once) {
    const struct captured *captured = &pattern_run_with(test, (struct harness_options){0})->captured;
    assert_int_equal(captured->timed + captured->missed[CAPTURE_MISS_SHARED_SLOTS], 2);
}

/* A fill on every family that can transfer, and a dispatch on every one that can compute. */
SCENARIO(every_family) {
    struct gpu *gpu = gpu_open(&(struct gpu_options){.every_family = true});
    struct gpu_kernel kernel = gpu_work_kernel(gpu, "a", GPU_WORK_LANES);
    int64_t dispatches = 0;
    for (uint32_t i = 0; i < gpu->queue_count; i++) {
        VkQueueFlags flags = gpu->queues[i].properties.queueFlags;
        if (!(flags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)))
            continue;
        bool computes = flags & VK_QUEUE_COMPUTE_BIT;
        struct gpu_work work = gpu_work_on(gpu, &kernel, gpu_buffer(gpu, RIG_BYTES, GPU_MEMORY_HOST));
        work.buffer.words[0] = 1;
        VkCommandBuffer commands = gpu_commands_in(gpu, gpu->queues[i].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        gpu_begin(commands, 0);
        vkCmdFillBuffer(commands, work.buffer.handle, 0, VK_WHOLE_SIZE, 0);
        gpu_barrier_all(commands);
        if (computes)
            rig_step(commands, &work);
        rig_end(commands);
        for (int turn = 0; turn < 2; turn++) {
            gpu_submit(gpu, &(struct gpu_batch){.queue = i, .commands = commands});
            GPU_CHECK(vkQueueWaitIdle(gpu->queues[i].handle));
            dispatches += computes;
        }
        gpu_work_check(&work, computes);
    }
    scenario_tell("dispatches", dispatches);
    gpu_close(gpu);
}

TEST(every_family) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    assert_int_equal(run->captured.timed, scenario_told(run, "dispatches"));
    assert_true(captured_count(&run->captured, "fill") >= run->captured.timed);
}

/* Work that is not protected, on a queue that could run protected work. Only vkGetDeviceQueue2 gives such a queue. */
SCENARIO(made_with_flags) {
    VkPhysicalDeviceProtectedMemoryFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES, .protectedMemory = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){.device_next = &feature,
                                                    .queue_flags = VK_QUEUE_PROTECTED_BIT,
                                                    .queue_create_flags = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT});
    rig_run_step(rig.gpu, &rig.a);
    rig_close(&rig, 1, 0);
}

TEST(made_with_flags) {
    expect_laps(pattern_run(test), "a");
}

SCENARIO(fetched_again) {
    struct rig rig = rig_open(NULL);
    struct gpu_queue *queue = &rig.gpu->queues[0];
    rig_run_step(rig.gpu, &rig.a);
    VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, .queueFamilyIndex = queue->family};
    vkGetDeviceQueue2(rig.gpu->device, &info, &queue->handle);
    rig_run_step(rig.gpu, &rig.b);
    rig_close(&rig, 1, 1);
}

TEST(fetched_again) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a | b");
    assert_int_equal(captured->queues.count, 1);
}
