/* Narrow, coarse and badly calibrated clocks, and stamps that cannot be true. */
#include <inttypes.h>
#include <string.h>

#include "expect.h"

/* A fine period makes a narrow counter wrap within a test: after 86 ms, and after 69 ms. */
#define WRAPPING_32 "families=ct/1/32 period_ns=0.02"
#define WRAPPING_36 "families=ct/1/36 period_ns=0.001"

enum {
    PAUSE_MS = 200, /* two wraps and more */
    SLOW_KERNELS = 20,
    PACED_DISPATCHES = SLOW_KERNELS + 3 * CHAIN_DISPATCHES,
};

/* A buffer that outlasts a wrap, with another queued behind it; a pause; then a pause with a buffer held by a wait. */
SCENARIO(paced) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer slow = rig_commands(&rig, 0, 0), chain = rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS);
    rig_repeat(&rig, slow, PIECE_SLOW, SLOW_KERNELS);
    gpu_end(slow);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = slow});
    rig_run(&rig, 0, chain);

    gpu_sleep_ms(PAUSE_MS);
    rig_run(&rig, 0, chain);

    VkSemaphore gate = gpu_timeline(rig.gpu);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = chain, .wait = gate, .wait_value = 1});
    gpu_sleep_ms(PAUSE_MS);
    gpu_timeline_signal(rig.gpu, gate, 1);
    gpu_idle(rig.gpu);
    gpu_close(rig.gpu);
}

/* Each lap lies between the signal that let it start and the end of the host's wait for it. */
static void expect_on_the_hosts_clock(const struct captured *captured) {
    int64_t error_ns = clock_error_ns(captured);
    assert_in_range(error_ns, 0, PAUSE_MS * NS_PER_MS);
    ARRAY_EACH (lap, &captured->laps) {
        const struct capture_submission *submission = &captured->submissions.items[lap->submission].record;
        int64_t noticed_ns = INT64_MAX;
        ARRAY_EACH (task, &captured->tasks)
            if (task->record.start_ns > submission->submit_ns && task->record.end_ns < noticed_ns)
                noticed_ns = task->record.end_ns;
        if (lap->start_ns + error_ns < submission->signal_ns ||
            lap->start_ns + lap->duration_ns - error_ns > noticed_ns)
            fail_msg("lap %td starts %" PRId64 " ns after its submission, which was finished after %" PRId64 " ns",
                     lap - captured->laps.items, lap->start_ns - submission->submit_ns,
                     noticed_ns - submission->submit_ns);
    }
}

static void laps_are_true_and_on_the_hosts_clock(void **state) {
    const struct harness_run *run = trial_run(*state, "paced");
    expect_all_true(run, PACED_DISPATCHES);
    assert_int_equal(run->captured.tasks.count, 3);
    expect_on_the_hosts_clock(&run->captured);
}

/* Between kernels that time themselves there is no stamp to count the wraps by. The buffer behind is in doubt too. */
static void buffer_that_outlasts_a_wrap_is_untimed(void **state) {
    const struct harness_run *run = trial_run(*state, "paced");
    expect_counts(run, 2 * CHAIN_DISPATCHES, CAPTURE_MISS_CLOCK_WRAPPED, SLOW_KERNELS + CHAIN_DISPATCHES);
    expect_true_laps(run);
    expect_on_the_hosts_clock(&run->captured);
}

SCENARIO(slow_kernels) {
    struct rig rig = rig_open(NULL, argument);
    VkCommandBuffer commands = rig_commands(&rig, 0, 0);
    rig_repeat(&rig, commands, PIECE_SLOW, 2);
    gpu_run(rig.gpu, commands);
    gpu_close(rig.gpu);
}

static void kernel_that_outlasts_a_wrap_is_untimed(void **state) {
    expect_counts(trial_run(*state, "slow_kernels"), 0, CAPTURE_MISS_CLOCK_WRAPPED, 2);
}

static void family_without_timestamps_is_untimed(void **state) {
    expect_counts(trial_run(*state, "chain"), 0, CAPTURE_MISS_NO_TIMESTAMPS, CHAIN_DISPATCHES);
}

enum {
    FAULTY_RUNS = 14,
    SPELL_DISPATCHES = (FAULTY_RUNS + 2) * TURN_DISPATCHES,
};

/* A good run, a spell of runs under the argument's faults, and a good one again. */
SCENARIO(bad_spell) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, 0), 1);
    rig_run(&rig, 0, commands);
    mock_script(rig.gpu, argument);
    for (int run = 0; run < FAULTY_RUNS; run++)
        rig_run(&rig, 0, commands);
    mock_script(rig.gpu, "stamp_fault=");
    rig_run(&rig, 0, commands);
    gpu_close(rig.gpu);
}

/* Gives the number of dispatches that the spell cost. */
static uint64_t expect_no_false_duration(const struct harness_run *run, enum capture_miss_reason reason) {
    uint64_t missed = run->captured.missed[reason];
    assert_in_range(missed, 0, FAULTY_RUNS * TURN_DISPATCHES);
    expect_counts(run, SPELL_DISPATCHES - missed, reason, missed);
    expect_true_laps(run);
    expect_on_the_hosts_clock(&run->captured);

    cJSON *report = json_report(run);
    const cJSON *kernel;
    cJSON_ArrayForEach(kernel, json_at(report, "kernels")) {
        int64_t true_ns = piece_ns(json_at(kernel, "name")->valuestring);
        assert_in_range(json_integer(kernel, "min_ns"), true_ns, true_ns + MOCK_END_STAMP_NS);
        assert_in_range(json_integer(kernel, "max_ns"), true_ns, true_ns + MOCK_END_STAMP_NS);
    }
    assert_in_range(json_integer(report, "window_ns"), 1, 5 * NS_PER_S); /* faults move stamps by ten seconds */
    cJSON_Delete(report);
    return missed;
}

static void zeros_are_all_untimed(void **state) {
    uint64_t missed = expect_no_false_duration(trial_run(*state, "bad_spell"), CAPTURE_MISS_BAD_STAMPS);
    assert_int_equal(missed, FAULTY_RUNS * TURN_DISPATCHES);
}

/* Every seventh stamp is bad, so each place in the buffer has its turn, and some runs have none. */
static void one_bad_stamp_costs_only_its_run(void **state) {
    uint64_t missed = expect_no_false_duration(trial_run(*state, "bad_spell"), CAPTURE_MISS_BAD_STAMPS);
    assert_in_range(missed, 1, (FAULTY_RUNS - 1) * TURN_DISPATCHES);
}

/* The durations would be right, so such runs may be timed or not. */
static void stamps_that_all_jump_do_not_stretch_the_run(void **state) {
    expect_no_false_duration(trial_run(*state, "bad_spell"), CAPTURE_MISS_BAD_STAMPS);
}

static void stamps_that_come_too_late_are_dropped(void **state) {
    expect_no_false_duration(trial_run(*state, "bad_spell"), CAPTURE_MISS_UNFINISHED);
}

/* Runs one buffer once for each letter of the argument: 'g' with good stamps, and 'b' or 'f' with stamps that all lie
 * ten seconds back or forward. */
SCENARIO(jumps) {
    struct rig rig = rig_open(NULL, "");
    VkCommandBuffer commands = rig_chain(&rig, rig_commands(&rig, 0, 0), 1);
    for (const char *letter = argument; *letter; letter++) {
        mock_script(rig.gpu, *letter == 'g'   ? "stamp_fault="
                             : *letter == 'b' ? "stamp_fault=backwards"
                                              : "stamp_fault=future");
        rig_run(&rig, 0, commands);
    }
    gpu_close(rig.gpu);
}

static void expect_jumps(const struct trial *trial, uint64_t untimed_runs, bool stays_calibrated) {
    const struct harness_run *run = trial_run(trial, "jumps");
    const struct captured *captured = &run->captured;
    expect_counts(run, (strlen(trial->argument) - untimed_runs) * TURN_DISPATCHES, CAPTURE_MISS_BAD_STAMPS,
                  untimed_runs * TURN_DISPATCHES);
    expect_true_laps(run);
    expect_on_the_hosts_clock(captured);
    assert_int_equal(captured->clocks.items[captured->clocks.count - 1].calibrated, stays_calibrated);
    size_t warnings = 0;
    ARRAY_EACH (note, &captured->notes)
        warnings += strstr((*note)->text, "calibrated clock disagrees") != NULL;
    assert_int_equal(warnings, !stays_calibrated);
}

/* Each run that fits the clock earns it trust, and each that does not costs as much. */
static void a_proven_clock_outweighs_stamps_that_jump(void **state) {
    const struct trial *trial = *state;
    uint64_t jumps = 0;
    for (const char *letter = trial->argument; *letter; letter++)
        jumps += *letter != 'g';
    expect_jumps(trial, jumps, true);
}

/* However long the clock was right, no more than eight runs are lost when it goes wrong for good. */
static void a_clock_that_stays_wrong_is_given_up(void **state) {
    expect_jumps(*state, 8, false);
}

static void an_unproven_clock_is_given_up_at_once(void **state) {
    expect_jumps(*state, 0, false);
}

SCENARIO(lingering) {
    struct rig rig = rig_open(NULL, argument);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_sleep_ms(50);
    gpu_close(rig.gpu);
}

static void stamps_that_come_late_are_read(void **state) {
    expect_all_true(trial_run(*state, "lingering"), CHAIN_DISPATCHES);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        STAMP_TRIALS(laps_are_true_and_on_the_hosts_clock, "wrap_ms=150", ""),
        TRIALS(laps_are_true_and_on_the_hosts_clock, "families=ct/1/32,ct/1/64 wrap_ms=150", ""),
        TRIALS(laps_are_true_and_on_the_hosts_clock, "families=ct/1/36 period_ns=52.08 wrap_ms=150", ""),
        STAMP_TRIALS(laps_are_true_and_on_the_hosts_clock, WRAPPING_32, ""),
        STAMP_TRIALS(laps_are_true_and_on_the_hosts_clock, WRAPPING_36, ""),
        STAMP_TRIALS(laps_are_true_and_on_the_hosts_clock, WRAPPING_36 " calibration=0", ""),
        TRIALS(laps_are_true_and_on_the_hosts_clock, "calibration=0", ""),
        TRIALS(laps_are_true_and_on_the_hosts_clock, "calibration_offset_ms=5000", ""),
        TRIALS(laps_are_true_and_on_the_hosts_clock, "calibration_offset_ms=-5000", ""),
        INSIDE_TRIAL(buffer_that_outlasts_a_wrap_is_untimed, WRAPPING_32, ""),
        TRIALS(kernel_that_outlasts_a_wrap_is_untimed, "families=ct/1/32 period_ns=0.001", ""),
        INSIDE_TRIAL(kernel_that_outlasts_a_wrap_is_untimed, "clock_bits=32 period_ns=0.001", ""),
        TRIALS(family_without_timestamps_is_untimed, "families=ct/1/0", ""),
        TRIALS(zeros_are_all_untimed, "", "stamp_fault=zero"),
        TRIALS(zeros_are_all_untimed, "host_reset=0 calibration=0", "stamp_fault=zero"),
        TRIALS(one_bad_stamp_costs_only_its_run, "", "stamp_fault=zero stamp_fault_every=7"),
        TRIALS(one_bad_stamp_costs_only_its_run, "", "stamp_fault=backwards stamp_fault_every=7"),
        TRIALS(one_bad_stamp_costs_only_its_run, "", "stamp_fault=future stamp_fault_every=7"),
        TRIALS(one_bad_stamp_costs_only_its_run, "calibration=0", "stamp_fault=backwards stamp_fault_every=7"),
        TRIALS(one_bad_stamp_costs_only_its_run, "calibration=0", "stamp_fault=future stamp_fault_every=7"),
        TRIALS(one_bad_stamp_costs_only_its_run, "families=ct/1/36", "stamp_fault=backwards stamp_fault_every=7"),
        TRIALS(stamps_that_all_jump_do_not_stretch_the_run, "", "stamp_fault=backwards"),
        TRIALS(stamps_that_all_jump_do_not_stretch_the_run, "", "stamp_fault=future"),
        TRIAL(a_proven_clock_outweighs_stamps_that_jump, "", "gggbfbg"),
        TRIAL(a_proven_clock_outweighs_stamps_that_jump, "", "gbgfgbgfgbgfgbgfgbgfg"),
        TRIAL(a_clock_that_stays_wrong_is_given_up, "", "ggggggggggggbbbbbbbbbbbb"),
        TRIAL(a_clock_that_stays_wrong_is_given_up, "", "ggggggggggggffffffffffff"),
        TRIAL(an_unproven_clock_is_given_up_at_once, "", "bbb"),
        TRIALS(stamps_that_come_too_late_are_dropped, "", "stamp_fault=late"),
        TRIALS(stamps_that_come_late_are_read, "", "stamp_fault=late"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
