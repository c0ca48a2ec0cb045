/* The self-check's verdicts, its figures and its cache. */
#include <glob.h>
#include <stdio.h>

#include "expect.h"
#include "scratch.h"

static void expect_verdict(const struct harness_run *run, enum capture_verdict verdict, bool cached) {
    expect_all_true(run, CHAIN_DISPATCHES);
    const struct capture_queue *queue = first_queue(run);
    assert_int_equal(queue->check.verdict, verdict);
    assert_int_equal(queue->check.cached, cached);
    assert_int_equal(queue->placement,
                     verdict == CAPTURE_VERDICT_PROVED ? CAPTURE_PLACEMENT_LAUNCH : CAPTURE_PLACEMENT_END);
}

static void expect_near(uint64_t value, uint64_t truth) {
    assert_in_range(value, truth - truth / 10, truth + truth / 10);
}

static void expect_true_figures(const struct harness_run *run) {
    const struct capture_check *check = &first_queue(run)->check;
    assert_true(check->end_stamp_drains);
    expect_near(check->launch_floor_ns, MOCK_FLOOR_NS);
    expect_near(check->end_stamp_ns, MOCK_END_STAMP_NS);
    assert_in_range(check->launch_stamp_ns, 0, 50);
    expect_near(check->copy_bytes_per_s, 2 * NS_PER_S * MOCK_COPY_BYTES_PER_NS);
}

/* Runs "chain" with the cache that `first` has left. */
static const struct harness_run *run_again(const struct harness_run *first, const char *script, const char *variable) {
    return mock_run_clean(
        script, (struct harness_options){.scenario = "chain", .home = first->home, .environment = GPU_NAMES(variable)});
}

static void expect_verdict_once(const struct trial *trial, enum capture_verdict verdict) {
    const struct harness_run *first = mock_run_validated(trial->script, trial_options(trial, "chain"));
    expect_verdict(first, verdict, false);
    expect_true_figures(first);
    const struct harness_run *second = run_again(first, trial->script, NULL);
    expect_verdict(second, verdict, true);
    expect_true_figures(second);
}

static void launch_stamps_are_proved_once(void **state) {
    expect_verdict_once(*state, CAPTURE_VERDICT_PROVED);
}

/* With the first length of kernel, the delay moves more time between laps than the check allows. */
static void slow_members_leave_no_doubt(void **state) {
    assert_int_equal(first_queue(trial_run(*state, "chain"))->check.verdict, CAPTURE_VERDICT_PROVED);
}

static void launch_stamps_are_refused_once(void **state) {
    expect_verdict_once(*state, CAPTURE_VERDICT_REFUSED);
}

static void verdict_holds_for_one_driver_and_family(void **state) {
    const struct harness_run *first = trial_run(*state, "chain");
    expect_verdict(first, CAPTURE_VERDICT_PROVED, false);
    expect_verdict(run_again(first, "late_launch=all driver_version=2", NULL), CAPTURE_VERDICT_REFUSED, false);
    expect_verdict(run_again(first, "late_launch=all", GPU_FAMILY_VARIABLE "=1"), CAPTURE_VERDICT_REFUSED, false);
    expect_verdict(run_again(first, "", NULL), CAPTURE_VERDICT_PROVED, true);
}

SCENARIO(second_gpu) {
    struct rig rig = rig_open(&(struct gpu_options){.device_rank = 1}, argument);
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
}

static void verdict_holds_for_one_gpu(void **state) {
    struct harness_options options = {.scenario = "second_gpu", .home = trial_run(*state, "chain")->home};
    expect_verdict(mock_run_clean("gpus=2 late_launch=all", options), CAPTURE_VERDICT_REFUSED, false);
}

/* The argument is the program's name. */
SCENARIO(named_program) {
    VkApplicationInfo program = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = argument, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &program,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = GPU_NAMES(VK_EXT_DEBUG_UTILS_EXTENSION_NAME)};
    struct gpu named = {.has_debug_utils = true};
    GPU_CHECK(vkCreateInstance(&info, NULL, &named.instance));
    struct rig rig = rig_open(&(struct gpu_options){.sibling = &named}, "");
    rig_run(&rig, 0, rig_chain(&rig, rig_commands(&rig, 0, 0), CHAIN_TURNS));
    gpu_close(rig.gpu);
    vkDestroyInstance(named.instance, NULL);
}

/* A driver may choose how it runs barriers by the program's name. */
static void verdict_holds_for_one_program(void **state) {
    (void)state;
    struct harness_options options = {.scenario = "named_program", .argument = "plain"};
    const struct harness_run *plain = mock_run_clean("", options);
    expect_true_figures(plain);
    options.home = plain->home;
    options.argument = MOCK_CHAINED_PROGRAM;
    for (int again = 0; again < 2; again++) {
        const struct harness_run *chained = mock_run_clean("", options);
        expect_verdict(chained, CAPTURE_VERDICT_PROVED, again);
        expect_near(first_queue(chained)->check.launch_stamp_ns, MOCK_CHAINED_SAVING_NS);
    }
}

static void damaged_verdict_is_measured_again(void **state) {
    const struct harness_run *first = trial_run(*state, "chain");
    char pattern[2 * PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/.cache/vklap/*", first->home);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    assert_true(scratch_write(found.gl_pathv[0], "damaged", sizeof "damaged" - 1));
    globfree(&found);
    expect_verdict(run_again(first, "late_launch=all", NULL), CAPTURE_VERDICT_REFUSED, false);
}

static void check_needs_no_cache(void **state) {
    struct harness_options options = trial_options(*state, "chain");
    options.environment = GPU_NAMES("XDG_CACHE_HOME=/dev/null/cache");
    expect_verdict(mock_run_clean("", options), CAPTURE_VERDICT_PROVED, false);
}

static void inconclusive_means_end_and_is_not_cached(void **state) {
    const struct harness_run *first = trial_run(*state, "chain");
    expect_verdict(first, CAPTURE_VERDICT_INCONCLUSIVE, false);
    expect_verdict(run_again(first, "", NULL), CAPTURE_VERDICT_PROVED, false);
}

/* Another process interrupts every nth dispatch, for each n from `first` to 7. */
static void expect_never(const struct trial *trial, enum capture_verdict wrong, int first) {
    for (int every = first; every <= 7; every++) {
        char script[128];
        snprintf(script, sizeof script, "%s preempt_every=%d preempt_ns=100000", trial->script, every);
        const struct harness_run *run = trial_run(&(struct trial){trial->mode, script, "preempt_every=0"}, "chain");
        if (first_queue(run)->check.verdict == wrong)
            fail_msg("the verdict is wrong under %s", script);
        expect_true_laps(run);
    }
}

static void busy_gpu_never_proves_wrong_stamps(void **state) {
    expect_never(*state, CAPTURE_VERDICT_PROVED, 2);
}

/* Interrupting every second dispatch keeps step with the check's long and short kernels, and looks like a late stamp.
 * A refusal is then the safe answer. */
static void busy_gpu_never_refuses_right_stamps(void **state) {
    expect_never(*state, CAPTURE_VERDICT_REFUSED, 3);
}

/* The program has no work of its own to wait for, while that of the check is still pending. */
SCENARIO(open_and_close) {
    gpu_close(gpu_open(NULL));
}

static void check_that_timed_out_is_cleaned_up(void **state) {
    const struct trial *trial = *state;
    struct harness_options options = trial_options(trial, "open_and_close");
    options.environment = GPU_NAMES(HARNESS_CAPTURES_IDLE);
    const struct harness_run *run = mock_run_clean(trial->script, options);
    assert_int_equal(run->captured.queues.count, 1);
    assert_int_equal(run->captured.queues.items[0]->check.verdict, CAPTURE_VERDICT_INCONCLUSIVE);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIAL(launch_stamps_are_proved_once, "", ""),
        TRIAL(slow_members_leave_no_doubt, "member_ns=1500", ""),
        TRIAL(launch_stamps_are_proved_once, "host_reset=0 calibration=0", ""),
        TRIAL(launch_stamps_are_proved_once, "families=ct/1/36 period_ns=52.08", ""),
        TRIAL(launch_stamps_are_refused_once, "late_launch=all", ""),
        TRIAL(launch_stamps_are_refused_once, "early_launch=all", ""),
        TRIAL(verdict_holds_for_one_driver_and_family, "", ""),
        TRIAL(verdict_holds_for_one_gpu, "gpus=2", ""),
        TRIAL(verdict_holds_for_one_program, "", ""),
        TRIAL(damaged_verdict_is_measured_again, "", ""),
        TRIAL(check_needs_no_cache, "", ""),
        TRIAL(inconclusive_means_end_and_is_not_cached, "latency_ns=1500000000", "latency_ns=20000"),
        TRIAL(inconclusive_means_end_and_is_not_cached, "stamp_fault=zero", "stamp_fault="),
        TRIAL(inconclusive_means_end_and_is_not_cached, "fail=query_pool", "fail="),
        TRIAL(inconclusive_means_end_and_is_not_cached, "fail=submit", "fail="),
        TRIAL(busy_gpu_never_proves_wrong_stamps, "late_launch=all", ""),
        TRIAL(busy_gpu_never_proves_wrong_stamps, "early_launch=all", ""),
        TRIAL(busy_gpu_never_refuses_right_stamps, "", ""),
        TRIAL(check_that_timed_out_is_cleaned_up, "latency_ns=1500000000", ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
