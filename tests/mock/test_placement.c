/* Wherever the layer puts its stamps, and however the GPU latches them, each piece of work gets its own time. */
#include <string.h>

#include "expect.h"

static void launch_stamps_read_each_kernels_true_time(void **state) {
    const struct harness_run *run = trial_run(*state, "chain");
    expect_all_true(run, CHAIN_DISPATCHES);
    assert_int_equal(first_queue(run)->placement, CAPTURE_PLACEMENT_LAUNCH);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_END_STAMP), 1);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_LAUNCH_TO_END), 1);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_UNCERTAIN), 0);

    cJSON *report = json_report(run);
    const cJSON *kernel;
    cJSON_ArrayForEach(kernel, json_at(report, "kernels")) {
        assert_int_equal(json_integer(kernel, "count"), CHAIN_TURNS);
        assert_int_equal(json_integer(kernel, "median_ns"),
                         piece_ns(json_at(kernel, "name")->valuestring) - first_queue(run)->check.launch_stamp_ns);
    }
    assert_int_equal(cJSON_GetArraySize(json_at(report, "kernels")), TURN_DISPATCHES);
    cJSON_Delete(report);
}

static void end_stamps_are_used_on_request(void **state) {
    const struct trial *trial = *state;
    struct harness_options options = trial_options(trial, "chain");
    options.environment = GPU_NAMES("VK_VKLAP_PROFILER_PLACEMENT=end");
    const struct harness_run *run = mock_run_validated(trial->script, options);
    expect_all_true(run, CHAIN_DISPATCHES);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_END_STAMP), CHAIN_DISPATCHES);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_LAUNCH_TO_END), 0);
}

/* After the self-check, the launch stamp of "wide" starts to latch when that kernel ends, so its time goes to "long".
 */
static void laps_around_a_late_launch_stamp_are_uncertain(void **state) {
    const struct captured *captured = &trial_run(*state, "chain")->captured;
    assert_int_equal(captured->laps.count, CHAIN_DISPATCHES);
    ARRAY_EACH (work, &captured->works) {
        const struct captured_lap *lap = &captured->laps.items[work->lap];
        const bool is_spoilt = strcmp(work->name, "short") != 0;
        assert_int_equal(lap->duration_ns != piece_ns(work->name), is_spoilt);
        assert_int_equal(!!(lap->flags & CAPTURE_LAP_UNCERTAIN), is_spoilt);
    }
}

SCENARIO(empty_kernels) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    for (int i = 0; i < CHAIN_DISPATCHES; i++) {
        gpu_barrier(commands);
        gpu_work_record(commands, &rig.kernels[PIECE_SHORT], 1, 0);
    }
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void empty_kernels_are_not_taken_for_late_stamps(void **state) {
    const struct harness_run *run = trial_run(*state, "empty_kernels");
    assert_int_equal(captured_median_ns(&run->captured, "short"), MOCK_FLOOR_NS);
    assert_int_equal(laps_with_flag(run, CAPTURE_LAP_UNCERTAIN), 0);
}

static const enum piece shaped_pieces[] = {PIECE_SHORT, PIECE_WIDE, PIECE_INDIRECT, PIECE_COPY};

enum {
    SHAPED_LAPS = COUNT_OF(shaped_pieces) * DEPENDENCY_COUNT * 2,
    SHAPED_DISPATCHES = SHAPED_LAPS - DEPENDENCY_COUNT,
};

/* Every kind of command after every kind of dependency, each followed by a plain kernel. */
SCENARIO(every_shape) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3}, argument);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    for (size_t i = 0; i < COUNT_OF(shaped_pieces) * DEPENDENCY_COUNT; i++) {
        rig_depend(&rig, commands, i % DEPENDENCY_COUNT);
        rig_record(&rig, commands, shaped_pieces[i / DEPENDENCY_COUNT]);
        rig_depend(&rig, commands, BY_MEMORY);
        rig_record(&rig, commands, PIECE_LONG);
    }
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void every_shape_reads_true(void **state) {
    expect_all_true(trial_run(*state, "every_shape"), SHAPED_DISPATCHES);
}

static void other_shapes_keep_their_launch_stamps(void **state) {
    const struct harness_run *run = trial_run(*state, "every_shape");
    expect_all_true(run, SHAPED_DISPATCHES);
    /* After a shape that is not proved, the same kernel keeps to end stamps for a while. */
    assert_in_range(laps_with_flag(run, CAPTURE_LAP_END_STAMP), 1, SHAPED_LAPS * 3 / 4);
}

static void end_stamps_need_not_drain(void **state) {
    const struct harness_run *run = trial_run(*state, "every_shape");
    expect_counts(run, SHAPED_DISPATCHES, CAPTURE_MISS_BAD_STAMPS, 0);
    expect_true_laps_with(run, 0);
    assert_false(first_queue(run)->check.end_stamp_drains);
}

SCENARIO(unordered) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_record(&rig, commands, PIECE_SHORT);
    rig_record(&rig, commands, PIECE_COPY);
    gpu_barrier_all(commands);
    rig_record(&rig, commands, PIECE_LONG);
    rig_record(&rig, commands, PIECE_SHORT);
    rig_repeat(&rig, commands, PIECE_WIDE, 1);
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

/* No stamp stands inside a group, so its members overlap as they would with no layer. */
static void unordered_work_shares_a_lap(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = mock_run_validated(trial->script, trial_options(trial, "unordered"));
    if (trial->mode == CAPTURE_MODE_ISOLATE) {
        expect_laps(run, "short copy long short wide");
        expect_true_laps(run);
        return;
    }
    expect_laps(run, "short+copy long+short wide");
    const int64_t true_ns[] = {MOCK_ISSUE_NS + piece_ns("copy"), piece_ns("long"), piece_ns("wide")};
    for (size_t i = 0; i < COUNT_OF(true_ns); i++) {
        const struct captured_lap *lap = &run->captured.laps.items[i];
        assert_int_equal(lap->duration_ns, true_ns[i] + (lap->flags & CAPTURE_LAP_END_STAMP ? MOCK_END_STAMP_NS : 0));
    }
}

enum {
    HELD_MS = 120
};

/* Two kernels that a wait at the compute stage holds back. The argument says what they wait for. */
SCENARIO(held) {
    struct rig rig = rig_open(&(struct gpu_options){.queue_count = 2}, "");
    VkSemaphore timeline = gpu_timeline(rig.gpu);
    VkEvent event = gpu_event(rig.gpu);
    struct gpu_batch batch = {.commands = rig_commands(&rig, 0, 0), .wait_stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT};
    if (strcmp(argument, "event") == 0) {
        vkCmdWaitEvents(batch.commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, batch.wait_stage, 0, NULL, 0, NULL, 0,
                        NULL);
    } else {
        batch.wait = timeline;
        batch.wait_value = 1;
    }
    rig_record(&rig, batch.commands, PIECE_LONG);
    rig_repeat(&rig, batch.commands, PIECE_SHORT, 1);
    gpu_end(batch.commands);
    gpu_submit(rig.gpu, &batch);

    if (strcmp(argument, "queue") == 0) {
        VkCommandBuffer first = rig_commands(&rig, 1, 0);
        rig_repeat(&rig, first, PIECE_SLOW, HELD_MS / 5);
        gpu_end(first);
        gpu_submit(rig.gpu, &(struct gpu_batch){.queue = 1, .commands = first, .signal = timeline, .signal_value = 1});
    } else {
        gpu_sleep_ms(HELD_MS);
        gpu_timeline_signal(rig.gpu, timeline, 1);
        GPU_CHECK(vkSetEvent(rig.gpu->device, event));
    }
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    gpu_close(rig.gpu);
}

/* A wait holds back all later work on its queue. The argument says where it stands. */
SCENARIO(held_from_afar) {
    struct rig rig = rig_open(NULL, "");
    const VkEvent events[] = {gpu_event(rig.gpu), gpu_event(rig.gpu)};
    GPU_CHECK(vkSetEvent(rig.gpu->device, events[1]));
    VkCommandBuffer buffers[] = {rig_commands(&rig, 0, 0), rig_commands(&rig, 0, 0)};
    vkCmdWaitEvents(buffers[strcmp(argument, "earlier buffer") != 0], strcmp(argument, "first of two events") ? 1 : 2,
                    events, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, NULL, 0, NULL, 0,
                    NULL);
    if (strcmp(argument, "primary") == 0) {
        VkCommandBuffer secondary =
            gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        gpu_begin(secondary, 0);
        rig_record(&rig, secondary, PIECE_LONG);
        gpu_end(secondary);
        vkCmdExecuteCommands(buffers[1], 1, &secondary);
    } else {
        rig_record(&rig, buffers[1], PIECE_LONG);
    }
    gpu_end(buffers[0]);
    gpu_end(buffers[1]);
    const VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2, .pCommandBuffers = buffers};
    GPU_CHECK(vkQueueSubmit(rig.gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    gpu_sleep_ms(HELD_MS);
    GPU_CHECK(vkSetEvent(rig.gpu->device, events[0]));
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

/* One call, with the wait in a batch that has no work. */
SCENARIO(held_by_an_empty_batch) {
    struct rig rig = rig_open(NULL, "");
    VkSemaphore timeline = gpu_timeline(rig.gpu);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_record(&rig, commands, PIECE_LONG);
    gpu_end(commands);
    const VkTimelineSemaphoreSubmitInfo value = {.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                 .waitSemaphoreValueCount = 1,
                                                 .pWaitSemaphoreValues = &(uint64_t){1}};
    const VkSubmitInfo batches[] = {
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
         .pNext = &value,
         .waitSemaphoreCount = 1,
         .pWaitSemaphores = &timeline,
         .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT}},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands},
    };
    GPU_CHECK(vkQueueSubmit(rig.gpu->queues[0].handle, COUNT_OF(batches), batches, VK_NULL_HANDLE));
    gpu_sleep_ms((uint32_t)strtoul(argument, NULL, 10));
    gpu_timeline_signal(rig.gpu, timeline, 1);
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

/* The argument is how long it holds, in milliseconds: less or more than the layer waits to hear of a signal. */
static void lap_after_an_empty_batchs_wait_is_flagged(void **state) {
    assert_int_equal(laps_with_flag(trial_run(*state, "held_by_an_empty_batch"), CAPTURE_LAP_UNCERTAIN), 1);
}

static void held_work_reads_true(void **state) {
    const struct harness_run *run = trial_run(*state, "held");
    assert_int_equal(captured_count(&run->captured, "long"), 1);
    expect_true_laps(run);
}

/* With only an opening stamp that came before the wait's end, the lap starts at the signal, as well as that is known.
 */
static void expect_wait_not_charged(const struct harness_run *run) {
    const struct captured_work *work = captured_find(&run->captured, "long", 0);
    assert_non_null(work);
    const struct captured_lap *lap = &run->captured.laps.items[work->lap];
    if (lap->flags & CAPTURE_LAP_UNCERTAIN)
        assert_in_range(lap->duration_ns, piece_ns("long") * 9 / 10, HELD_MS / 2 * NS_PER_MS);
    else
        expect_true_laps(run);
}

static void wait_is_never_charged_to_a_kernel(void **state) {
    expect_wait_not_charged(trial_run(*state, "held"));
}

static void distant_wait_is_never_charged_to_a_kernel(void **state) {
    expect_wait_not_charged(trial_run(*state, "held_from_afar"));
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(laps_around_a_late_launch_stamp_are_uncertain, "", "late_launch=large"),
        TRIAL(empty_kernels_are_not_taken_for_late_stamps, "", ""),
        TRIAL(launch_stamps_read_each_kernels_true_time, "", "forbid_query_commands=1"),
        TRIAL(launch_stamps_read_each_kernels_true_time, "chained=1", ""),
        STAMP_TRIALS(end_stamps_are_used_on_request, "", ""),
        STAMP_TRIALS(every_shape_reads_true, "chained=1", ""),
        TRIALS(every_shape_reads_true, "", ""),
        TRIALS(every_shape_reads_true, "late_launch=all", ""),
        TRIALS(every_shape_reads_true, "early_launch=all", ""),
        TRIALS(every_shape_reads_true, "early_launch=memory", ""),
        TRIALS(every_shape_reads_true, "late_launch=large", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "late_launch=indirect", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "late_launch=copy", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "early_launch=execution", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "early_launch=buffer", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "early_launch=image", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "early_launch=sync2", ""),
        TRIAL(other_shapes_keep_their_launch_stamps, "early_launch=event", ""),
        TRIALS(end_stamps_need_not_drain, "drain=0", ""),
        TRIALS(end_stamps_need_not_drain, "drain=0 late_launch=all", ""),
        TRIALS(unordered_work_shares_a_lap, "", ""),
        TRIAL(unordered_work_shares_a_lap, "chained=1", ""),
        TRIAL(held_work_reads_true, "chained=1 loose_waits=1", "host"),
        TRIALS(unordered_work_shares_a_lap, "late_launch=all", ""),
        TRIALS(held_work_reads_true, "late_launch=all", "host"),
        TRIALS(held_work_reads_true, "late_launch=all", "event"),
        TRIALS(held_work_reads_true, "late_launch=all", "queue"),
        TRIAL(held_work_reads_true, "loose_waits=1", "host"),
        TRIAL(held_work_reads_true, "", "event"),
        TRIAL(held_work_reads_true, "loose_waits=1", "queue"),
        TRIAL(wait_is_never_charged_to_a_kernel, "loose_waits=1", "event"),
        TRIALS(wait_is_never_charged_to_a_kernel, "loose_waits=1 late_launch=all", "host"),
        TRIALS(wait_is_never_charged_to_a_kernel, "loose_waits=1 late_launch=all", "event"),
        TRIALS(wait_is_never_charged_to_a_kernel, "loose_waits=1 late_launch=all", "queue"),
        TRIAL(distant_wait_is_never_charged_to_a_kernel, "loose_waits=1 late_launch=all", "primary"),
        TRIAL(distant_wait_is_never_charged_to_a_kernel, "loose_waits=1 late_launch=all", "earlier buffer"),
        TRIAL(distant_wait_is_never_charged_to_a_kernel, "loose_waits=1 late_launch=all", "first of two events"),
        TRIAL(lap_after_an_empty_batchs_wait_is_flagged, "loose_waits=1 late_launch=all", "20"),
        TRIAL(lap_after_an_empty_batchs_wait_is_flagged, "loose_waits=1 late_launch=all", "200"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
