/* What straddles a start or a stop, on the mock. */
#include "ending.h"
#include "settings/switch/switch.h"

static void turn(bool pauses) {
    if (switch_turn(run_folder(), pauses) != 0)
        gpu_fail("cannot turn the switch");
}

static VkCommandBuffer chain(void) {
    return rig_chain(&the_rig, rig_commands(&the_rig, 0, 0), CHAIN_TURNS);
}

static const struct harness_run *run_clean(const char *scenario, const char *argument) {
    return mock_run_clean("", (struct harness_options){.scenario = scenario, .argument = argument});
}

/* Each chain waits for the one before it. */
SCENARIO(semaphores) {
    open_and_work(NULL);
    const bool is_binary = strcmp(argument, "binary") == 0;
    VkSemaphore semaphore = is_binary ? gpu_semaphore(the_rig.gpu) : gpu_timeline(the_rig.gpu);
    for (uint64_t value = 0; value < 4; value++) {
        if (value == 1 || value == 2)
            turn(value == 1);
        gpu_submit(the_rig.gpu,
                   &(struct gpu_batch){0, chain(), value ? semaphore : VK_NULL_HANDLE, semaphore, value, value + 1});
        gpu_idle(the_rig.gpu);
    }
    gpu_close(the_rig.gpu);
}

static void a_paused_signal_is_no_other_submissions(void **state) {
    const struct captured *captured = &run_clean("semaphores", ((const struct trial *)*state)->argument)->captured;
    assert_int_equal(captured->timed, 4 * CHAIN_DISPATCHES);
    assert_int_equal(captured->excluded, CHAIN_DISPATCHES);
    assert_int_equal(captured->submissions.count, 4);
    const struct captured_submission *first = &captured->submissions.items[2], *second = first + 1;
    assert_int_equal(first->record.wait_count, 0);
    assert_int_equal(first->record.signal_ns, 0);
    assert_int_equal(second->record.wait_count, 1);
    assert_int_equal(second->record.waits[0], first->record.id);
}

/* A wait begins in one stretch and ends in the pause, and the next stretch waits for the same semaphore. */
SCENARIO(long_wait) {
    open_and_work(NULL);
    VkSemaphore timeline = gpu_timeline(the_rig.gpu);
    const VkSemaphoreWaitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &(uint64_t){1}};
    for (int poll = 0; poll < 2; poll++) {
        if (vkWaitSemaphores(the_rig.gpu->device, &wait, 0) != VK_TIMEOUT)
            gpu_fail("the wait did not time out");
        if (!poll)
            turn(true);
    }
    for (uint64_t value = 1; value <= 2; value++) {
        gpu_submit(the_rig.gpu, &(struct gpu_batch){.commands = chain(), .signal = timeline, .signal_value = value});
        gpu_timeline_wait(the_rig.gpu, timeline, value);
        if (value == 1)
            turn(false);
    }
    gpu_close(the_rig.gpu);
}

static void a_task_does_not_span_a_pause(void **state) {
    (void)state;
    const struct captured *captured = &run_clean("long_wait", "")->captured;
    uint64_t polls[2] = {0};
    size_t count = 0;
    ARRAY_EACH (task, &captured->tasks) {
        if (strcmp(task->name, "vkWaitSemaphores") == 0) {
            assert_in_range(count, 0, 1);
            assert_true(task->record.flags & CAPTURE_TASK_READY);
            polls[count++] = task->record.poll_count;
        }
    }
    assert_int_equal(polls[0], 3);
    assert_int_equal(polls[1], 1);
}

/* Its last chain comes straight after a turn, and the capture hears of neither. A "reused" one has stamps. */
SCENARIO(killed) {
    open_and_work(NULL);
    const bool starts = strcmp(argument, "start") == 0;
    VkCommandBuffer reused = strcmp(argument, "reused") == 0 ? chain() : NULL;
    if (starts) {
        turn(true);
        run_one_chain();
    }
    await_words("report", "--format=prometheus", starts ? "excluded\"} 30" : "timed\"} 30");
    write_ms = PATIENCE_MS;
    ask_vklap(starts ? "start" : "stop", NULL);
    gpu_submit(the_rig.gpu, &(struct gpu_batch){.commands = reused ? reused : chain()});
    end_by("kill");
}

static void a_kill_drops_only_what_was_not_paused(void **state) {
    const bool starts = strcmp(((const struct trial *)*state)->argument, "start") == 0;
    cJSON *report = json_report(mock_run("", trial_options(*state, "killed")));
    assert_int_equal(json_integer(report, "dispatches.timed"), CHAIN_DISPATCHES);
    assert_int_equal(json_integer(report, "dispatches.excluded"), CHAIN_DISPATCHES);
    assert_int_equal(accounted(report), (2 + starts) * CHAIN_DISPATCHES);
    cJSON_Delete(report);
}

/* A primary and its secondary are recorded on the two sides of a turn, inside a label, and each pair runs on both. */
SCENARIO(secondaries) {
    open_and_work(NULL);
    struct gpu *gpu = the_rig.gpu;
    VkCommandBuffer primaries[2], secondaries[2];
    for (int i = 0; i < 2; i++) {
        secondaries[i] = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        gpu_begin(secondaries[i], 0);
        rig_chain(&the_rig, secondaries[i], CHAIN_TURNS);
        turn(i == 0);
        primaries[i] = rig_commands(&the_rig, 0, 0);
        gpu_label_begin(gpu, primaries[i], "request");
        vkCmdExecuteCommands(primaries[i], 1, &secondaries[i]);
        gpu_label_end(gpu, primaries[i]);
        rig_chain(&the_rig, primaries[i], 1);
    }
    for (int round = 0; round < 3; round++) {
        rig_run(&the_rig, 0, primaries[0]);
        rig_run(&the_rig, 0, primaries[1]);
        turn(round % 2 == 0);
    }
    gpu_close(gpu);
}

static void secondaries_are_counted_once(void **state) {
    (void)state;
    const struct captured *captured = &run_clean("secondaries", "")->captured;
    assert_int_equal(captured->timed, CHAIN_DISPATCHES + 2 * TURN_DISPATCHES);
    assert_int_equal(captured->missed[CAPTURE_MISS_PAUSED], 6 * CHAIN_DISPATCHES + 4 * TURN_DISPATCHES);
    assert_int_equal(captured->untimed + captured->dropped, 0);
    ARRAY_EACH (work, &captured->works)
        assert_string_equal(work->label, "");
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(a_paused_signal_is_no_other_submissions, "", "timeline"),
        TRIAL(a_paused_signal_is_no_other_submissions, "", "binary"),
        cmocka_unit_test(a_task_does_not_span_a_pause),
        TRIAL(a_kill_drops_only_what_was_not_paused, "", "stop"),
        TRIAL(a_kill_drops_only_what_was_not_paused, "", "reused"),
        TRIAL(a_kill_drops_only_what_was_not_paused, "", "start"),
        cmocka_unit_test(secondaries_are_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
