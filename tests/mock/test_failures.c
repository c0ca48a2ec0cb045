/* When the driver fails the layer, the program goes on, and what it ran is still counted. */
#include <stdio.h>

#include "expect.h"

enum {
    FAILURE_POINTS = 3,  /* calls fail from the first, second or third on */
    RETRY_MS = 100,      /* the layer does not ask again for what it was just refused */
    POOL_QUERIES = 4096, /* in each of the layer's pools */
    STARVED_TURNS = 1000,
    STARVED_DISPATCHES = 3 * STARVED_TURNS * TURN_DISPATCHES,
};

static const char *failing_after(const char *words, int successes, char text[static 128]) {
    snprintf(text, 128, "%s fail_after=%d", words, successes);
    return text;
}

static void failure_while_the_device_is_made_costs_no_lap(void **state) {
    const struct trial *trial = *state;
    for (int successes = 0; successes < FAILURE_POINTS; successes++) {
        char script[128];
        const struct trial failing = {trial->mode, failing_after(trial->script, successes, script), "fail="};
        expect_all_true(trial_run(&failing, "chain"), CHAIN_DISPATCHES);
    }
}

static void chain_is_timed(void **state) {
    expect_all_true(trial_run(*state, "chain"), CHAIN_DISPATCHES);
}

/* Under the argument's failures, runs a plain buffer once and a simultaneous-use one twice. The program itself makes
 * nothing meanwhile, so each failure is the layer's. Then the driver recovers, and runs a slow kernel. */
SCENARIO(starved) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer buffers[2];
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffers[i] = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    mock_script(rig.gpu, argument);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        gpu_begin(buffers[i], i ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
        for (int turn = 0; turn < STARVED_TURNS; turn++)
            rig_repeat(&rig, buffers[i], turn % 2 ? PIECE_SHORT : PIECE_INDIRECT, TURN_DISPATCHES);
        gpu_end(buffers[i]);
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = buffers[i]});
    }
    rig_run(&rig, 0, buffers[1]);

    mock_script(rig.gpu, "fail=");
    gpu_sleep_ms(RETRY_MS);
    gpu_begin(buffers[0], 0);
    rig_record(&rig, buffers[0], PIECE_SLOW);
    gpu_run(rig.gpu, buffers[0]);
    gpu_close(rig.gpu);
}

static void lack_of_resources_is_counted_and_passes(void **state) {
    const struct trial *trial = *state;
    for (int successes = 0; successes < FAILURE_POINTS; successes++) {
        char words[128];
        const struct trial failing = {trial->mode, trial->script, failing_after(trial->argument, successes, words)};
        const struct harness_run *run = trial_run(&failing, "starved");
        uint64_t missed = run->captured.missed[CAPTURE_MISS_NO_RESOURCES];
        assert_in_range(missed, successes == 0, STARVED_DISPATCHES);
        expect_counts(run, STARVED_DISPATCHES + 1 - missed, CAPTURE_MISS_NO_RESOURCES, missed);
        expect_true_laps(run);
        assert_int_equal(captured_count(&run->captured, "slow"), 1);
    }
}

/* The layer gets one pool of queries. A chain's last launch stamp uses it up, and a lone dispatch follows. */
SCENARIO(last_query) {
    struct rig rig = rig_open(NULL, "fail=query_pool fail_after=1");
    VkCommandBuffer chain = rig_commands(&rig, 0, 0), lone = rig_commands(&rig, 0, 0);
    rig_repeat(&rig, chain, PIECE_SHORT, POOL_QUERIES - 1);
    gpu_end(chain);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = chain});
    rig_record(&rig, lone, PIECE_LONG);
    gpu_run(rig.gpu, lone);
    gpu_close(rig.gpu);
}

/* The mock aborts at a launch stamp that stands alone. */
static void launch_stamp_in_the_last_query_is_not_left_alone(void **state) {
    expect_counts(trial_run(*state, "last_query"), 0, CAPTURE_MISS_NO_RESOURCES, POOL_QUERIES);
}

/* A simultaneous-use secondary runs out of queries, and two primaries that execute it are in flight together. */
SCENARIO(starved_secondary) {
    struct rig rig = rig_open(NULL, "fail=query_pool fail_after=1");
    VkCommandBuffer primaries[] = {rig_commands(&rig, 0, 0), rig_commands(&rig, 0, 0)};
    for (size_t i = 0; i < COUNT_OF(primaries); i++)
        rig_repeat(&rig, primaries[i], PIECE_LONG, 1);
    VkCommandBuffer secondary = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin(secondary, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    rig_repeat(&rig, secondary, PIECE_SHORT, POOL_QUERIES);
    gpu_end(secondary);
    VkSemaphore timeline = gpu_timeline(rig.gpu);
    for (size_t i = 0; i < COUNT_OF(primaries); i++) {
        vkCmdExecuteCommands(primaries[i], 1, &secondary);
        gpu_end(primaries[i]);
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = primaries[i], .wait = timeline, .wait_value = 1});
    }
    gpu_timeline_signal(rig.gpu, timeline, 1);
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

static void untimed_secondary_costs_its_primaries_no_lap(void **state) {
    const struct harness_run *run = trial_run(*state, "starved_secondary");
    expect_counts(run, 2, CAPTURE_MISS_NO_RESOURCES, 2 * POOL_QUERIES);
    expect_true_laps(run);
}

static void submit_expect(const struct rig *rig, VkCommandBuffer commands, VkResult expected) {
    VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    VkResult result = vkQueueSubmit(rig->gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE);
    if (result != expected)
        gpu_fail("vkQueueSubmit gave %d, and not %d", result, expected);
}

SCENARIO(failed_submit) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS);
    rig_run(&rig, 0, commands);
    mock_script(rig.gpu, "fail=submit");
    submit_expect(&rig, commands, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    mock_script(rig.gpu, "fail=");
    rig_run(&rig, 0, commands);
    gpu_close(rig.gpu);
}

static void failed_submission_ran_nothing(void **state) {
    expect_all_true(trial_run(*state, "failed_submit"), 2 * CHAIN_DISPATCHES);
}

/* The program has a fence of its own, so a layer that wants one must submit again. That submission fails. */
SCENARIO(failed_second_submit) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT), 1);
    VkFence fence = gpu_fence(rig.gpu);
    for (int run = 0; run < 2; run++) {
        mock_script(rig.gpu, run ? "fail=" : "fail=submit fail_after=1");
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
        gpu_fence_wait(rig.gpu, fence);
    }
    gpu_close(rig.gpu);
}

static void layers_failed_submission_is_not_the_programs(void **state) {
    const struct harness_run *run = trial_run(*state, "failed_second_submit");
    const struct captured *captured = &run->captured;
    assert_in_range(captured->timed, TURN_DISPATCHES, 2 * TURN_DISPATCHES);
    assert_int_equal(captured->timed + captured->untimed + captured->dropped, 2 * TURN_DISPATCHES);
    expect_true_laps(run);
}

/* One chain finishes and is recorded again, which makes the layer take its results. The device is lost with it in
 * flight. */
SCENARIO(lost_device) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS);
    rig_run(&rig, 0, commands);
    gpu_begin(commands, 0);
    struct gpu_batch held = {.commands = rig_chain(&rig, commands, 1), .wait = gpu_timeline(rig.gpu), .wait_value = 1};
    gpu_submit(rig.gpu, &held);
    mock_script(rig.gpu, "fail=device");
    submit_expect(&rig, rig_chain(&rig, rig_commands(&rig, 0, 0), 0), VK_ERROR_DEVICE_LOST);
    if (vkDeviceWaitIdle(rig.gpu->device) != VK_ERROR_DEVICE_LOST)
        gpu_fail("the loss of the device did not reach the program");
    gpu_close(rig.gpu);
}

static void work_lost_with_the_device_is_dropped(void **state) {
    const struct harness_run *run = trial_run(*state, "lost_device");
    uint64_t dropped = run->captured.missed[CAPTURE_MISS_DEVICE_LOST];
    assert_true(dropped >= TURN_DISPATCHES);
    expect_counts(run, CHAIN_DISPATCHES + TURN_DISPATCHES - dropped, CAPTURE_MISS_DEVICE_LOST, dropped);
    expect_true_laps(run);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(failure_while_the_device_is_made_costs_no_lap, "fail=query_pool,memory,buffer", ""),
        TRIAL(failure_while_the_device_is_made_costs_no_lap, "fail=memory", ""),
        TRIAL(failure_while_the_device_is_made_costs_no_lap, "fail=fence", ""),
        TRIAL(failure_while_the_device_is_made_costs_no_lap, "fail=pipeline,command_buffer,fence,submit", ""),
        TRIAL(chain_is_timed, "fail=command_pool fail_times=1", ""),
        TRIALS(lack_of_resources_is_counted_and_passes, "", "fail=query_pool"),
        TRIALS(lack_of_resources_is_counted_and_passes, "", "fail=memory,buffer"),
        TRIALS(lack_of_resources_is_counted_and_passes, "", "fail=command_pool,command_buffer,fence"),
        TRIALS(lack_of_resources_is_counted_and_passes, "host_reset=0", "fail=query_pool,memory,command_buffer"),
        TRIAL(launch_stamp_in_the_last_query_is_not_left_alone, "", ""),
        STAMP_TRIALS(untimed_secondary_costs_its_primaries_no_lap, "", ""),
        TRIALS(failed_submission_ran_nothing, "", ""),
        TRIALS(failed_submission_ran_nothing, "host_reset=0", ""),
        TRIALS(layers_failed_submission_is_not_the_programs, "", ""),
        TRIALS(work_lost_with_the_device_is_dropped, "", ""),
        TRIALS(work_lost_with_the_device_is_dropped, "host_reset=0", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
