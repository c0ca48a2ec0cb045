/* The self-check refuses launch stamps on lavapipe and accepts them on NVIDIA, once. */
#include "pattern.h"

enum {
    MAX_TRIES = 5,
};

SCENARIO(one_dispatch) {
    struct rig rig = rig_open(NULL);
    rig_run_step(rig.gpu, &rig.a);
    rig_close(&rig, 1, 0);
}

struct checked {
    const struct capture_device *device;
    const struct capture_queue *queue;
};

static struct checked check_run(const struct pattern *test, const char *home, const char *placement) {
    const struct harness_options options = {
        .scenario = "one_dispatch", .home = home, .environment = GPU_NAMES(placement)};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_laps(captured, "a");
    return (struct checked){captured->devices.items[0], captured->submissions.items[0].queue};
}

/* On a busy machine the check may run out of time. That means end stamps, and is not cached. */
static struct checked check_until_conclusive(const struct pattern *test, const char *home) {
    for (int tries = 1;; tries++) {
        struct checked first = check_run(test, home, "VK_VKLAP_PROFILER_PLACEMENT=auto");
        assert_false(first.queue->check.cached);
        if (first.queue->check.verdict != CAPTURE_VERDICT_INCONCLUSIVE || tries == MAX_TRIES)
            return first;
        assert_int_equal(first.queue->placement, CAPTURE_PLACEMENT_END);
    }
}

static enum capture_placement end_placement(const struct capture_check *check) {
    return check->end_stamps == CAPTURE_END_STAMPS_LATE ? CAPTURE_PLACEMENT_BEFORE_BARRIER : CAPTURE_PLACEMENT_END;
}

TEST_ONCE(runs_once_and_is_cached) {
    char home[PATH_MAX];
    harness_new_folder(home);
    struct checked first = check_until_conclusive(test, home);
    const struct capture_check *check = &first.queue->check;
    if (first.device->is_cpu) {
        assert_int_equal(check->verdict, CAPTURE_VERDICT_REFUSED);
        assert_int_equal(first.queue->placement, CAPTURE_PLACEMENT_END);
    }
    if (first.device->vendor_id == GPU_VENDOR_NVIDIA)
        assert_int_equal(check->verdict, CAPTURE_VERDICT_PROVED);
    assert_int_equal(first.queue->placement,
                     check->verdict == CAPTURE_VERDICT_PROVED ? CAPTURE_PLACEMENT_LAUNCH : end_placement(check));
    assert_true(check->took_ns > 0 && check->launch_floor_ns > 0 && check->copy_bytes_per_s > 0);

    struct checked second = check_run(test, home, "VK_VKLAP_PROFILER_PLACEMENT=auto");
    assert_true(second.queue->check.cached);
    assert_int_equal(second.queue->check.verdict, check->verdict);
    assert_int_equal(second.queue->check.launch_floor_ns, check->launch_floor_ns);
    assert_int_equal(second.queue->placement, first.queue->placement);

    assert_int_equal(check_run(test, home, "VK_VKLAP_PROFILER_PLACEMENT=end").queue->placement, end_placement(check));
}

TEST_ONCE(a_damaged_cache_is_not_believed) {
    char home[PATH_MAX];
    harness_new_folder(home);
    enum capture_verdict verdict = check_until_conclusive(test, home).queue->check.verdict;
    const struct harness_options damage = {
        .command = GPU_NAMES("sh", "-ec", "for file in .cache/vklap/*; do test -f $file; truncate -s 9 $file; done"),
        .home = home};
    harness_expect_exit(harness_run(&damage), EXIT_SUCCESS);
    assert_int_equal(check_until_conclusive(test, home).queue->check.verdict, verdict);
}
