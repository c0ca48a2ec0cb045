/* Several queues, families and GPUs, and the work on them that cannot be timed. */
#include <string.h>

#include "expect.h"

static const struct gpu_options two_queues = {.queue_count = 2};

/* Both queues start at one signal. The argument says whether they share one buffer, and whether they take turns. */
SCENARIO(two_queues) {
    struct rig rig = rig_open(&two_queues, "");
    bool shared = strstr(argument, "shared"), in_turn = strstr(argument, "turn");
    VkSemaphore timeline = gpu_timeline(rig.gpu);
    struct gpu_batch batch = {.wait = timeline, .wait_value = 1};
    for (; batch.queue < 2; batch.queue++) {
        if (!batch.commands || !shared) {
            batch.commands = rig_commands(&rig, 0, shared ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
            rig_chain(&rig, batch.commands, CHAIN_TURNS);
        }
        if (in_turn) {
            batch.signal = timeline;
            batch.wait_value = batch.queue + 1;
            batch.signal_value = batch.queue + 2;
        }
        gpu_submit(rig.gpu, &batch);
    }
    gpu_sleep_ms(1); /* until both have reached the wait */
    gpu_timeline_signal(rig.gpu, timeline, 1);
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    gpu_close(rig.gpu);
}

/* The sum of a member over the report's kernels. */
static int64_t kernels_sum(const struct harness_run *run, const char *member) {
    cJSON *report = json_report(run);
    int64_t sum = 0;
    const cJSON *kernel;
    cJSON_ArrayForEach(kernel, json_at(report, "kernels")) sum += json_integer(kernel, member);
    cJSON_Delete(report);
    return sum;
}

static void queues_that_inflate_each_other_are_flagged(void **state) {
    const struct harness_run *run = trial_run(*state, "two_queues");
    expect_counts(run, 2 * CHAIN_DISPATCHES, CAPTURE_MISS_BAD_STAMPS, 0);
    assert_in_range(captured_median_ns(&run->captured, "wide"), 2 * piece_ns("wide"),
                    2 * piece_ns("wide") + MOCK_END_STAMP_NS);
    assert_int_equal(kernels_sum(run, "overlapped_count"), 2 * CHAIN_DISPATCHES);
}

static void queues_that_take_turns_are_true_and_not_flagged(void **state) {
    const struct harness_run *run = trial_run(*state, "two_queues");
    expect_all_true(run, 2 * CHAIN_DISPATCHES);
    assert_int_equal(kernels_sum(run, "overlapped_count"), 0);
}

static void buffer_on_two_queues_at_once_is_untimed(void **state) {
    expect_counts(trial_run(*state, "two_queues"), 0, CAPTURE_MISS_SHARED_SLOTS, 2 * CHAIN_DISPATCHES);
}

/* The host waits for each run. The argument says whether the buffer is for simultaneous use. */
SCENARIO(passed_around) {
    struct rig rig = rig_open(&two_queues, "");
    VkCommandBufferUsageFlags usage = *argument ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0;
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, usage), 1);
    for (uint32_t turn = 0; turn < CHAIN_TURNS; turn++)
        rig_run(&rig, turn % 2, commands);
    gpu_close(rig.gpu);
}

static void buffer_on_one_queue_after_the_other_is_timed(void **state) {
    expect_all_true(trial_run(*state, "passed_around"), CHAIN_DISPATCHES);
}

enum {
    STEADY_DISPATCHES = 200
};

SCENARIO(steady) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_repeat(&rig, commands, PIECE_LONG, STEADY_DISPATCHES);
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void preempted_laps_are_flagged_and_totalled(void **state) {
    const struct harness_run *run = trial_run(*state, "steady");
    assert_int_equal(kernels_sum(run, "preempted_count"), STEADY_DISPATCHES / 50);
    int64_t lost_ns = 2 * NS_PER_MS * (STEADY_DISPATCHES / 50);
    assert_in_range(kernels_sum(run, "preempted_ns"), lost_ns * 99 / 100, lost_ns * 101 / 100);
}

static void steady_laps_are_not_flagged(void **state) {
    assert_int_equal(kernels_sum(trial_run(*state, "steady"), "preempted_count"), 0);
}

/* A copy on the second family, then a chain that waits for it, twice. */
SCENARIO(upload_queue) {
    struct rig rig = rig_open(&(struct gpu_options){.every_family = true}, "");
    VkCommandBuffer copy = rig_commands(&rig, 1, *argument ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
    rig_record(&rig, copy, PIECE_COPY);
    gpu_end(copy);
    VkCommandBuffer chain = rig_chain(&rig, rig_commands(&rig, 0, 0), 1);
    VkSemaphore copied = gpu_semaphore(rig.gpu);
    for (int run = 0; run < 2; run++) {
        gpu_submit(rig.gpu, &(struct gpu_batch){.queue = 1, .commands = copy, .signal = copied});
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = chain, .wait = copied});
        GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    }
    gpu_close(rig.gpu);
}

static void copies_on_a_transfer_queue_are_timed(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = mock_run_validated(trial->script, trial_options(trial, "upload_queue"));
    expect_all_true(run, 2 * TURN_DISPATCHES);
    assert_int_equal(captured_count(&run->captured, "copy"), 2);
}

/* Here the copies may go untimed, since that family cannot reset a query or has no stamps. */
static void transfer_queue_gets_no_command_that_it_lacks(void **state) {
    expect_all_true(trial_run(*state, "upload_queue"), 2 * TURN_DISPATCHES);
}

enum {
    SIGNALLERS = CAPTURE_MAX_WAITS + 4
};

/* The signaller that ends last is neither among the first of the waits, nor the last. */
SCENARIO(many_waits) {
    struct rig rig = rig_open(&two_queues, "");
    VkSemaphore semaphores[SIGNALLERS];
    VkPipelineStageFlags stages[SIGNALLERS];
    for (uint32_t i = 0; i < SIGNALLERS; i++) {
        const uint32_t place = i < SIGNALLERS - 2 ? i : i ^ 1;
        semaphores[place] = gpu_semaphore(rig.gpu);
        stages[place] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = rig_chain(&rig, rig_commands(&rig, 0, 0), 1),
                                                .signal = semaphores[place]});
    }
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 1, 0), 1);
    const VkSubmitInfo info = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, SIGNALLERS, semaphores, stages, 1, &commands, 0, NULL};
    GPU_CHECK(vkQueueSubmit(rig.gpu->queues[1].handle, 1, &info, VK_NULL_HANDLE));
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    gpu_close(rig.gpu);
}

static void of_too_many_waits_the_one_that_ended_last_is_kept(void **state) {
    const struct harness_run *run = trial_run(*state, "many_waits");
    expect_all_true(run, (SIGNALLERS + 1) * (uint64_t)TURN_DISPATCHES);
    const struct capture_submission *waiter =
        &run->captured.submissions.items[run->captured.submissions.count - 1].record;
    assert_int_equal(waiter->wait_count, CAPTURE_MAX_WAITS);
    assert_int_equal(waiter->waits[CAPTURE_MAX_WAITS - 1], waiter->id - 1);
}

SCENARIO(two_gpus) {
    struct rig first = rig_open(NULL, ""),
               second = rig_open(&(struct gpu_options){.sibling = first.gpu, .device_rank = 1}, "");
    VkCommandBuffer slow = rig_commands(&first, 0, 0);
    rig_repeat(&first, slow, PIECE_SLOW, 4);
    gpu_end(slow);
    gpu_submit(first.gpu, &(struct gpu_batch){.commands = slow});
    rig_run(&second, 0, rig_chain(&second, rig_commands(&second, 0, 0), CHAIN_TURNS));
    gpu_close(second.gpu);
    gpu_idle(first.gpu);
    gpu_close(first.gpu);
}

static void gpus_are_told_apart(void **state) {
    const struct harness_run *run = trial_run(*state, "two_gpus");
    expect_all_true(run, 4 + CHAIN_DISPATCHES);
    assert_int_equal(kernels_sum(run, "overlapped_count"), 0);
    cJSON *report = json_report(run);
    assert_int_equal(cJSON_GetArraySize(json_at(report, "devices")), 2);
    cJSON_Delete(report);
}

static void submit_with(const struct rig *rig, VkCommandBuffer commands, const void *next) {
    VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .pNext = next, .commandBufferCount = 1, .pCommandBuffers = &commands};
    GPU_CHECK(vkQueueSubmit(rig->gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    gpu_idle(rig->gpu);
}

/* Protected and plain work on one queue, which is made with a flag. The mock has no protected memory. */
SCENARIO(protected_queue) {
    VkPhysicalDeviceProtectedMemoryFeatures feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES, .protectedMemory = VK_TRUE};
    struct rig rig = rig_open(
        &(struct gpu_options){.device_next = &feature, .queue_create_flags = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT}, "");
    VkCommandPool pool = gpu_pool(rig.gpu, 0, VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
    VkCommandBuffer secret = gpu_commands_in(rig.gpu, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin(secret, 0);
    submit_with(&rig, rig_chain(&rig, secret, 1),
                &(VkProtectedSubmitInfo){.sType = VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, .protectedSubmit = VK_TRUE});
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void only_protected_work_is_untimed(void **state) {
    const struct harness_run *run = trial_run(*state, "protected_queue");
    expect_counts(run, CHAIN_DISPATCHES, CAPTURE_MISS_PROTECTED, TURN_DISPATCHES);
    expect_true_laps(run);
}

/* A device of all the GPUs in the first group, and a batch with device masks. */
SCENARIO(device_group) {
    struct gpu *first = gpu_open(NULL);
    VkPhysicalDeviceGroupProperties group = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES};
    GPU_CHECK(vkEnumeratePhysicalDeviceGroups(first->instance, &(uint32_t){1}, &group));
    VkDeviceGroupDeviceCreateInfo members = {.sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                             .physicalDeviceCount = group.physicalDeviceCount,
                                             .pPhysicalDevices = group.physicalDevices};
    struct rig rig = rig_open(&(struct gpu_options){.sibling = first, .device_next = &members}, "");
    VkDeviceGroupSubmitInfo masks = {.sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                     .commandBufferCount = 1,
                                     .pCommandBufferDeviceMasks = &(uint32_t){(1U << group.physicalDeviceCount) - 1}};
    VkCommandBuffer commands = rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    submit_with(&rig, rig_chain(&rig, commands, CHAIN_TURNS), &masks);
    gpu_close(rig.gpu);
    gpu_close(first);
}

static void group_of_two_is_untimed(void **state) {
    expect_counts(trial_run(*state, "device_group"), 0, CAPTURE_MISS_DEVICE_GROUP, CHAIN_DISPATCHES);
}

static void group_of_one_is_timed(void **state) {
    expect_all_true(trial_run(*state, "device_group"), CHAIN_DISPATCHES);
}

SCENARIO(unknown_command) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    GPU_PROC(rig.gpu, vkCmdWorkMOCK)(commands, NS_PER_MS);
    rig_run(&rig, 0, rig_chain(&rig, commands, CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void unknown_command_is_named_in_the_report(void **state) {
    const struct harness_run *run = trial_run(*state, "unknown_command");
    expect_counts(run, CHAIN_DISPATCHES, CAPTURE_MISS_BAD_STAMPS, 0);
    cJSON *report = json_report(run);
    char *notes = cJSON_Print(json_at(report, "notes"));
    assert_non_null(strstr(notes, "vkCmdWorkMOCK"));
    free(notes);
    cJSON_Delete(report);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIALS(queues_that_inflate_each_other_are_flagged, "sharing=1", ""),
        TRIALS(queues_that_take_turns_are_true_and_not_flagged, "sharing=1", "turn"),
        TRIALS(queues_that_take_turns_are_true_and_not_flagged, "sharing=1", "shared turn"),
        TRIALS(buffer_on_two_queues_at_once_is_untimed, "", "shared"),
        TRIALS(buffer_on_one_queue_after_the_other_is_timed, "", ""),
        TRIALS(buffer_on_one_queue_after_the_other_is_timed, "", "simultaneous"),
        TRIALS(preempted_laps_are_flagged_and_totalled, "", "preempt_every=50 preempt_ns=2000000"),
        TRIALS(steady_laps_are_not_flagged, "", ""),
        TRIALS(copies_on_a_transfer_queue_are_timed, "families=ct/1/64,t/1/64", ""),
        TRIALS(copies_on_a_transfer_queue_are_timed, "families=ct/1/64,t/1/32", ""),
        TRIALS(transfer_queue_gets_no_command_that_it_lacks, "families=ct/1/64,t/1/64", "simultaneous"),
        TRIALS(transfer_queue_gets_no_command_that_it_lacks, "families=ct/1/64,t/1/64 host_reset=0", ""),
        TRIALS(transfer_queue_gets_no_command_that_it_lacks, "families=ct/1/64,t/1/0", ""),
        TRIALS(of_too_many_waits_the_one_that_ended_last_is_kept, "", ""),
        TRIALS(gpus_are_told_apart, "gpus=2 sharing=1", ""),
        TRIALS(only_protected_work_is_untimed, "families=ctp/1/64", ""),
        TRIALS(only_protected_work_is_untimed, "families=ctp/1/64 host_reset=0", ""),
        TRIALS(group_of_two_is_untimed, "gpus=2 group=1", ""),
        TRIALS(group_of_one_is_timed, "", ""),
        TRIALS(unknown_command_is_named_in_the_report, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
