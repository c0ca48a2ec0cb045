/* Batches, semaphores and what a submission's record says. */
#include "pattern.h"

#include <unistd.h>

SCENARIO(several_batches_and_empty_ones) {
    struct rig rig = rig_open(NULL);
    VkQueue queue = rig.gpu->queues[0].handle;
    VkCommandBuffer nothing = gpu_commands(rig.gpu, 0);
    gpu_end(nothing);
    const VkCommandBuffer buffers[] = {rig_primary(rig.gpu, &rig.a, 0), nothing, rig_primary(rig.gpu, &rig.b, 0),
                                       rig_primary(rig.gpu, &rig.b, 0)};
    const VkSubmitInfo batches[] = {
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 3, .pCommandBuffers = buffers},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = buffers + 3},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO},
    };
    VkFence fence = gpu_fence(rig.gpu);
    GPU_CHECK(vkQueueSubmit(queue, 0, NULL, VK_NULL_HANDLE));
    GPU_CHECK(vkQueueSubmit(queue, 0, NULL, fence));
    gpu_fence_wait(rig.gpu, fence);
    for (int turn = 0; turn < 2; turn++) {
        GPU_CHECK(vkQueueSubmit(queue, COUNT_OF(batches), batches, fence));
        gpu_fence_wait(rig.gpu, fence);
    }
    rig_close(&rig, 2, 4);
}

TEST(several_batches_and_empty_ones) {
    expect_laps_repeated(pattern_run(test), "a b | b", 2);
}

static const struct capture_submission *submission_of(const struct captured *captured, size_t work) {
    return &work_submission(captured, &captured->works.items[work])->record;
}

SCENARIO(times_are_on_the_clock_of_the_host) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = rig_primary(rig.gpu, &rig.a, 0);
    gpu_sleep_ms(50);
    scenario_tell("before", clock_now_ns());
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands});
    scenario_tell("submitted", clock_now_ns());
    gpu_idle(rig.gpu);
    scenario_tell("done", clock_now_ns());
    scenario_tell("thread", gettid());
    scenario_tell("family", rig.gpu->queues[0].family);
    scenario_tell("valid bits", rig.gpu->queues[0].properties.timestampValidBits);
    scenario_tell("vendor", rig.gpu->properties.vendorID);
    gpu_sleep_ms(50);
    rig_close(&rig, 1, 0);
}

TEST(times_are_on_the_clock_of_the_host) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    const struct captured *captured = &run->captured;
    expect_laps(captured, "a");
    const struct capture_submission *submission = submission_of(captured, 0);
    assert_int_equal(submission->thread, scenario_told(run, "thread"));
    assert_in_range(submission->submit_ns, scenario_told(run, "before"), scenario_told(run, "submitted"));
    assert_in_range(submission->call_ns, 1, scenario_told(run, "submitted") - submission->submit_ns);

    assert_true(captured->clocks.count > 0);
    const struct captured_lap *lap = &captured->laps.items[0];
    assert_true(lap->start_ns + lap->duration_ns <= scenario_told(run, "done") + captured->clocks.items[0].error_ns);

    const struct capture_queue *queue = captured->submissions.items[lap->submission].queue;
    assert_int_equal(queue->family, scenario_told(run, "family"));
    assert_int_equal(queue->valid_bits, scenario_told(run, "valid bits"));
    assert_int_equal(captured->devices.count, 1);
    assert_int_equal(captured->devices.items[0]->id, queue->device);
    assert_int_equal(captured->devices.items[0]->vendor_id, scenario_told(run, "vendor"));
}

enum {
    WAITING = 300
};

SCENARIO(hundreds_wait_for_the_host) {
    struct rig rig = rig_open(NULL);
    VkSemaphore gate = gpu_timeline(rig.gpu);
    for (int i = 0; i < WAITING; i++)
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = rig_primary(rig.gpu, i % 2 ? &rig.b : &rig.a, 0),
                                                .wait = gate,
                                                .wait_value = 1,
                                                .wait_stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT});
    gpu_sleep_ms(100);
    gpu_work_check(&rig.a, 0);
    scenario_tell("before", clock_now_ns());
    gpu_timeline_signal(rig.gpu, gate, 1);
    scenario_tell("after", clock_now_ns());
    gpu_idle(rig.gpu);
    scenario_tell("idle", clock_now_ns());
    rig_close(&rig, WAITING / 2, WAITING / 2);
}

TEST(hundreds_wait_for_the_host) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    const struct captured *captured = &run->captured;
    expect_laps_repeated(captured, "a | b", WAITING / 2);
    for (size_t lap = 0; lap < WAITING; lap++)
        assert_in_range(submission_of(captured, lap)->signal_ns, scenario_told(run, "before"),
                        scenario_told(run, "after"));
    assert_true(captured->laps.items[0].start_ns + captured->clocks.items[0].error_ns >= scenario_told(run, "before"));
    if (!captured->clocks.items[0].calibrated)
        assert_true(captured->laps.items[0].start_ns >= submission_of(captured, 0)->signal_ns);
    const struct captured_lap *last = &captured->laps.items[WAITING - 1];
    assert_true(last->start_ns + last->duration_ns - stated_clock_error_ns(captured) <= scenario_told(run, "idle"));
}

/* The third submission waits for the second through a binary semaphore, and the fourth for the first by timeline. */
SCENARIO(semaphores_link_submissions) {
    struct rig rig = rig_open(NULL);
    VkSemaphore timeline = gpu_timeline(rig.gpu), binary = gpu_semaphore(rig.gpu);
    struct gpu_batch batches[] = {
        {.signal = timeline, .signal_value = 5},
        {.signal = binary},
        {.wait = binary, .signal = timeline, .signal_value = 9},
        {.wait = timeline, .wait_value = 4},
    };
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        batches[i].commands = rig_primary(rig.gpu, &rig.a, 0);
        gpu_submit(rig.gpu, &batches[i]);
    }
    gpu_idle(rig.gpu);
    rig_close(&rig, 4, 0);
}

TEST(semaphores_link_submissions) {
    const struct captured *captured = pattern_run(test);
    expect_laps_repeated(captured, "a", 4);
    for (size_t lap = 0; lap < 4; lap++) {
        assert_int_equal(submission_of(captured, lap)->wait_count, lap >= 2);
        assert_int_equal(submission_of(captured, lap)->signal_ns, 0);
    }
    assert_int_equal(submission_of(captured, 2)->waits[0], submission_of(captured, 1)->id);
    assert_int_equal(submission_of(captured, 3)->waits[0], submission_of(captured, 0)->id);
}

/* Nothing of the program's tells the layer that the work is done: it has no fence, and it never waits. */
SCENARIO(done_without_a_wait) {
    struct rig rig = rig_open(NULL);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = rig_primary(rig.gpu, &rig.a, 0)});
    const char *folder = getenv("VK_VKLAP_PROFILER_OUTPUT_DIR");
    for (uint64_t timed = 0; folder && timed == 0; gpu_sleep_ms(50)) {
        struct captured captured;
        captured_load(&captured, folder, true);
        timed = captured.timed + captured.missed[CAPTURE_MISS_COUNTED];
        captured_free(&captured);
    }
    gpu_idle(rig.gpu);
    rig_close(&rig, 1, 0);
}

TEST(done_without_a_wait) {
    expect_laps(&pattern_run_with(test, (struct harness_options){.timeout_s = 30})->captured, "a");
}
