/* Kernels that time themselves, against the mock's own account of when each ran. */
#include <stdio.h>
#include <string.h>

#include "expect.h"
#include "inside.h"
#include "trace.h"

/* Part of each dispatch passes before its kernel starts, so that running times are shorter than costs. */
#define LAUNCH "launch_ns=700 "
#define EVERYTHING "s|l|w|sl|ls|wsw|i|il|c|s|sc|l-sew|w"

enum {
    LAUNCH_NS = 700,
    RUNS = 6,
    MANY_TURNS = 400, /* so many clocks that the layer has the GPU copy them out */
};

static const struct harness_run *expect_exact(const struct trial *trial, const char *scenario) {
    const struct harness_run *run = trial_run(trial, scenario);
    assert_true(is_timed_inside(&run->captured));
    expect_timed_inside(&run->captured, NULL);
    expect_capture_matches_trace(run, LAUNCH_NS);
    return run;
}

static void every_dispatch_has_its_own_times(void **state) {
    expect_exact(*state, "spelled");
}

/* The kernels run back to back, as they would unprofiled: there is no stamp between them to pay for. */
static void laps_run_from_start_to_next_start(void **state) {
    const struct captured *captured = &expect_exact(*state, "spelled")->captured;
    assert_int_equal(captured->laps.count, captured->works.count);
    for (size_t i = 0; i + 1 < captured->laps.count; i++) {
        const struct captured_lap *lap = &captured->laps.items[i];
        assert_int_equal(lap->flags, CAPTURE_LAP_CLOCKED);
        assert_int_equal(lap->duration_ns, piece_ns(captured->works.items[i].name));
        assert_int_equal(lap->start_ns + lap->duration_ns, lap[1].start_ns);
    }
}

static void overlapped_kernels_are_parted(void **state) {
    const struct harness_run *run = expect_exact(*state, "spelled");
    expect_laps(run, "long+short*2");
    const struct capture_work_detail *longer = &captured_find(&run->captured, "long", 0)->detail;
    const struct capture_work_detail *shorter = &captured_find(&run->captured, "short", 0)->detail;
    assert_int_equal(shorter->start_ns - longer->start_ns, MOCK_ISSUE_NS);
    assert_true(shorter->start_ns + shorter->running_ns < longer->start_ns + longer->running_ns);
    cJSON *report = json_report(run);
    for (const char *const *name = GPU_NAMES("long", "short"); *name; name++) {
        const cJSON *kernel = json_find(json_at(report, "kernels"), "name", *name);
        assert_int_equal(json_integer(kernel, "running_count"), 2);
        assert_int_equal(json_integer(kernel, "running_ns"), 2 * (piece_ns(*name) - LAUNCH_NS));
    }
    cJSON_Delete(report);
}

static void copies_keep_their_stamps(void **state) {
    const struct harness_run *run = expect_exact(*state, "spelled");
    expect_laps(run, "short copy*2 long");
    ARRAY_EACH (work, &run->captured.works)
        assert_int_equal(run->captured.laps.items[work->lap].flags & CAPTURE_LAP_CLOCKED,
                         capture_work_is_dispatch(work->record.kind) ? CAPTURE_LAP_CLOCKED : 0);
}

/* The last kernel waits for the first, and not for the copy. */
SCENARIO(copy_left_behind) {
    struct rig rig = rig_open(NULL, "trace=1");
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_spell(&rig, commands, "sc");
    gpu_barrier(commands);
    rig_spell(&rig, commands, "s");
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void kernel_never_pays_for_an_earlier_copy(void **state) {
    const struct harness_run *run = expect_exact(*state, "copy_left_behind");
    expect_laps(run, "short+copy short");
    assert_int_equal(run->captured.laps.items[1].duration_ns, piece_ns("short") - LAUNCH_NS + MOCK_END_STAMP_NS);
}

static const VkDispatchIndirectCommand grids[] = {{3, 5, 7}, {1, 1, 1}, {0, 4, 4}, {20000, 2, 1}, {9, 1, 1}};

/* One buffer runs once for each grid. */
SCENARIO(indirect_grids) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_spell(&rig, commands, "s|i|l");
    gpu_end(commands);
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        memcpy(rig.grid.words, &grids[i], sizeof *grids);
        rig_run(&rig, 0, commands);
    }
    gpu_close(rig.gpu);
}

/* An empty grid leaves the slot as the execution before left it, which must not be taken for this one's. */
static void indirect_grids_are_real(void **state) {
    const struct captured *captured = &trial_run(*state, "indirect_grids")->captured;
    assert_int_equal(captured->timed, 3 * COUNT_OF(grids));
    expect_timed_inside(captured, NULL);
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        const struct captured_work *work = captured_find(captured, "indirect", i);
        const uint32_t workgroups = grids[i].x * grids[i].y * grids[i].z;
        assert_int_equal(work->record.compute_units, workgroups);
        assert_int_equal(work->detail.running_ns,
                         workgroups ? mock_dispatch_ns(workgroups, piece_rounds(PIECE_INDIRECT)) - LAUNCH_NS : 0);
        if (workgroups)
            assert_memory_equal(work->record.grid, &grids[i], sizeof *grids);
    }
}

static VkCommandBuffer wrap_in_primary(const struct rig *rig, VkCommandBuffer secondary, int executions) {
    VkCommandBuffer primary = rig_commands(rig, 0, 0);
    rig_spell(rig, primary, "l|");
    while (executions--)
        vkCmdExecuteCommands(primary, 1, &secondary);
    rig_spell(rig, primary, "|s");
    gpu_end(primary);
    return primary;
}

static void record_everything(const struct rig *rig, VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                              int more_turns) {
    gpu_begin(commands, usage);
    rig_spell(rig, commands, EVERYTHING);
    while (more_turns--)
        rig_spell(rig, commands, "|s|sl");
    gpu_end(commands);
}

/* One buffer runs RUNS times. It is "one-time" and recorded again, "simultaneous" and in flight many times at once, or
 * else plain; and it may be "large" and "secondary". */
SCENARIO(reused) {
    struct rig rig = rig_open(NULL, "trace=1");
    const bool is_one_time = strstr(argument, "one-time"), is_secondary = strstr(argument, "secondary");
    const bool is_simultaneous = strstr(argument, "simultaneous");
    VkCommandBuffer commands =
        gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool,
                        is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const VkCommandBufferUsageFlags usage = (is_one_time ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT : 0) |
                                            (is_simultaneous ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
    const int turns = strstr(argument, "large") ? MANY_TURNS : 0;
    VkCommandBuffer primary = commands;
    mock_script(rig.gpu, is_simultaneous ? "latency_ns=20000000" : "");
    for (int run = 0; run < RUNS; run++) {
        if (!run || is_one_time)
            record_everything(&rig, commands, usage, turns);
        if (is_secondary && (!run || is_one_time || is_simultaneous))
            primary = wrap_in_primary(&rig, commands, is_simultaneous ? 2 : 1);
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = primary});
        if (!is_simultaneous)
            gpu_idle(rig.gpu);
    }
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

static void every_execution_has_its_own_times(void **state) {
    assert_int_equal(expect_exact(*state, "reused")->captured.submissions.count, RUNS);
}

/* Two queues of one family and one of another, all at once. */
SCENARIO(side_by_side) {
    struct rig rig = rig_open(&(struct gpu_options){.queue_count = 2, .every_family = true}, "trace=1");
    VkSemaphore gate = gpu_timeline(rig.gpu);
    for (uint32_t queue = 0; queue < 3; queue++) {
        VkCommandBuffer commands = rig_commands(&rig, queue, 0);
        rig_repeat(&rig, commands, PIECE_LONG, queue);
        rig_spell(&rig, commands, EVERYTHING);
        gpu_end(commands);
        gpu_submit(rig.gpu, &(struct gpu_batch){.queue = queue, .commands = commands, .wait = gate, .wait_value = 1});
    }
    gpu_timeline_signal(rig.gpu, gate, 1);
    GPU_CHECK(vkDeviceWaitIdle(rig.gpu->device));
    gpu_close(rig.gpu);
}

static void queues_keep_their_own_times(void **state) {
    assert_int_equal(expect_exact(*state, "side_by_side")->captured.submissions.count, 3);
}

enum {
    SAMPLED_BUFFERS = 100
};

SCENARIO(one_time_chains) {
    struct rig rig = rig_open(NULL, "");
    for (int i = 0; i < SAMPLED_BUFFERS; i++)
        rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT), 1));
    gpu_close(rig.gpu);
}

/* The mock aborts if a twin runs in a buffer that gives it no slot. */
static void sampling_times_whole_buffers(void **state) {
    struct harness_options options = trial_options(*state, "one_time_chains");
    options.environment = GPU_NAMES("VK_VKLAP_PROFILER_SAMPLE=4");
    const struct harness_run *run = mock_run_clean("", options);
    const struct captured *captured = &run->captured;
    size_t outside = 0;
    ARRAY_EACH (work, &captured->works) {
        const struct captured_lap *lap = &captured->laps.items[work->lap];
        const bool is_outside = lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE;
        assert_int_equal(lap->work_count == TURN_DISPATCHES, is_outside);
        assert_int_equal(!(work->detail.flags & CAPTURE_DETAIL_RAN), is_outside);
        assert_int_equal(work->record.fallback, CAPTURE_FALLBACK_NONE);
        outside += is_outside;
    }
    assert_int_equal(captured->works.count, SAMPLED_BUFFERS * TURN_DISPATCHES);
    assert_in_range(outside, captured->works.count / 2, captured->works.count * 7 / 8);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        INSIDE_TRIAL(laps_run_from_start_to_next_start, LAUNCH, "s|l|w|i|s|sew"),
        INSIDE_TRIAL(overlapped_kernels_are_parted, LAUNCH, "ls|ls"),
        INSIDE_TRIAL(kernel_never_pays_for_an_earlier_copy, LAUNCH, ""),
        INSIDE_TRIAL(copies_keep_their_stamps, LAUNCH, "s|c|c|l"),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH, EVERYTHING " s c cs"),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH "chained=1 host_reset=0", EVERYTHING),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH "calibration=0", EVERYTHING " " EVERYTHING),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH "lacks=visible_memory push_bytes=128", EVERYTHING),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH "families=ct/1/36 period_ns=52.08", EVERYTHING),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH "families=ct/1/32 period_ns=0.02", EVERYTHING),
        INSIDE_TRIAL(every_dispatch_has_its_own_times, LAUNCH "clock_bits=32 cpu=1", EVERYTHING),
        INSIDE_TRIAL(indirect_grids_are_real, LAUNCH, ""),
        INSIDE_TRIAL(indirect_grids_are_real, LAUNCH "host_reset=0", ""),
        INSIDE_TRIAL(indirect_grids_are_real, LAUNCH "clock_bits=32", ""),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "plain"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "large"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH "host_reset=0", "large"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH "clock_bits=32 period_ns=0.02", "large"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "one-time"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "one-time large"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "simultaneous"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "simultaneous large"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "secondary"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "secondary large"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "secondary one-time"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH, "secondary simultaneous"),
        INSIDE_TRIAL(every_execution_has_its_own_times, LAUNCH "host_reset=0", "secondary simultaneous large"),
        INSIDE_TRIAL(queues_keep_their_own_times, LAUNCH, ""),
        INSIDE_TRIAL(queues_keep_their_own_times, LAUNCH "families=gct/2/64,ct/1/36", ""),
        INSIDE_TRIAL(sampling_times_whole_buffers, "", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
