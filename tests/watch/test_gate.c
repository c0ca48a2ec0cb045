/* The totals that a diff holds to its limit, on made-up runs. gate.sh has whole programs. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "diff/diff.h"
#include "harness.h"
#include "synthetic.h"

enum {
    STEPS = 60,
    CALLS = 4,
    CALL_NS = 200 * NS_PER_US,
    STEP_NS = CALLS * CALL_NS + 40 * NS_PER_US, /* with a launch and a wake-up */
    PAIRS = 20,
};

/* Steps of one submission. Zeros give the usual. */
struct recipe {
    uint32_t steps, calls, grid;
    const char *kernel;
    double scale;    /* of the calls' times */
    int64_t host_ns; /* before each step, or each `every`th from `first` on */
    uint32_t first, every;
    bool compiles;     /* in that time */
    bool inspects;     /* that time is vklap's own */
    bool is_irregular; /* no submission is like another, so there are no steps */
    bool noisy;
    uint32_t preempted_every; /* of the steps */
    uint32_t not_sampled;
    uint8_t gpu;
    const char *beside; /* a run that gets this as one more process, at the same time */
};

static unsigned short seed[3] = {1, 4, 7};

static double stray(const struct recipe *recipe, double share) {
    return recipe->noisy ? 1 + share * (2 * erand48(seed) - 1) : 1;
}

static void pass_host_time(struct synthetic *script, const struct recipe *recipe, uint32_t step) {
    if (recipe->noisy && erand48(seed) < 0.005)
        script->now_ns += (int64_t)(erand48(seed) * 20 * NS_PER_MS);
    if (step < recipe->first || (recipe->every && (step - recipe->first) % recipe->every))
        return;
    if (recipe->compiles)
        synthetic_compile(script, 1, recipe->host_ns);
    else if (recipe->inspects)
        synthetic_overhead(script, false, recipe->host_ns);
    else
        script->now_ns += recipe->host_ns;
}

/* A noisy run is up to 2% off on the GPU and 20% on the host, and now and then loses its core for up to 20 ms. */
static const char *make_run(const struct recipe *recipe) {
    static char folders[256][PATH_MAX];
    static size_t folder_count;
    assert_true(folder_count < COUNT_OF(folders));
    if (!recipe->beside)
        harness_new_folder(folders[folder_count++]);
    const char *folder = recipe->beside ? recipe->beside : folders[folder_count - 1];
    static int64_t start_ns;
    start_ns = recipe->beside ? start_ns : clock_now_ns() + NS_PER_S;
    struct synthetic *script =
        synthetic_open(folder, &(struct synthetic_options){.first_uuid = recipe->gpu, .start_ns = start_ns});
    const uint32_t grid = recipe->grid ? recipe->grid : 1000;
    struct capture_work work = {.kernel = synthetic_kernel(script, recipe->kernel ? recipe->kernel : "k", 64),
                                .grid = {grid, 1, 1},
                                .compute_units = grid};
    const double call_ns = CALL_NS * (recipe->scale > 0 ? recipe->scale : 1) * stray(recipe, 0.02);
    script->wake_ns = llround((double)script->wake_ns * stray(recipe, 0.2));
    for (uint32_t step = 0; step < (recipe->steps ? recipe->steps : STEPS); step++) {
        pass_host_time(script, recipe, step);
        if (recipe->is_irregular)
            work.kernel = synthetic_kernel(script, (char[]){'k', (char)('0' + step), 0}, 64);
        synthetic_submit(script, 1);
        const bool is_preempted = recipe->preempted_every && (step + 1) % recipe->preempted_every == 0;
        for (uint32_t call = 0; call < (recipe->calls ? recipe->calls : CALLS); call++)
            synthetic_lap(script, &work, 1,
                          llround(call_ns * stray(recipe, 0.02)) + (is_preempted && !call ? 2 * NS_PER_MS : 0));
        synthetic_wait(script);
    }
    if (recipe->not_sampled)
        capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_NOT_SAMPLED, recipe->not_sampled});
    synthetic_close(script);
    return folder;
}

#define RUN(...) make_run(&(struct recipe){__VA_ARGS__})
#define ONCE .every = UINT32_MAX

static struct diff diff;
static const struct diff_total *const gpu = &diff.whole.totals[DIFF_GPU], *const elapsed =
                                                                              &diff.whole.totals[DIFF_ELAPSED];

static enum diff_outcome gate_runs(const char *const *old, const char *const *new, unsigned gates) {
    struct diff_options options = {.paths = {old, new}, .has_limit = true, .limit = 0.05, .gates = gates};
    for (int side = 0; side < DIFF_SIDES; side++)
        while (options.paths[side][options.run_count[side]])
            options.run_count[side]++;
    diff_free(&diff);
    assert_true(diff_build(&diff, &options));
    return diff.outcome;
}

static enum diff_outcome gate(const char *old, const char *new) {
    return gate_runs(GPU_NAMES(old), GPU_NAMES(new), 0);
}

static bool warns(const char *key) {
    size_t count = 0;
    ARRAY_EACH (note, &diff.notes)
        count += strcmp(note->key, key) == 0;
    return count > 0;
}

static void noise_passes_and_each_case_fails(void **state) {
    (void)state;
    for (int pair = 0; pair < PAIRS; pair++) {
        const char *old = RUN(.noisy = true);
        if (gate(old, RUN(.noisy = true, .steps = 30 + 10 * pair)) != DIFF_PASSED)
            fail_msg("pair %d: %zu kernels regressed; GPU time %+.3f, elapsed %+.3f with noise %.3f", pair,
                     diff.regression_count, gpu->change, elapsed->change, elapsed->noise);
        assert_int_equal(gate(old, RUN(.noisy = true, .calls = 3 * CALLS)), DIFF_REGRESSED);
        assert_true(gpu->regression && !diff.regression_count);
        assert_int_equal(gate(old, RUN(.noisy = true, .kernel = "other", .scale = 1.3)), DIFF_REGRESSED);
        assert_true(gpu->regression && !diff.compared_count);
        assert_int_equal(gate(old, RUN(.noisy = true, .host_ns = 10 * STEP_NS)), DIFF_REGRESSED);
        assert_true(elapsed->regression && !gpu->regression);
    }
}

static void a_step_is_the_same_in_a_run_of_any_length(void **state) {
    (void)state;
    const char *old = RUN(0);
    for (uint32_t steps = 3; steps < 600; steps += steps / 2) {
        assert_int_equal(gate(old, RUN(.steps = steps)), DIFF_PASSED);
        assert_int_equal(llround(gpu->ns[DIFF_NEW]), CALLS * CALL_NS);
        assert_int_equal(llround(elapsed->ns[DIFF_NEW]), STEP_NS);
    }
}

static void one_offs_pass_and_what_recurs_fails(void **state) {
    (void)state;
    const char *old = RUN(0);
    for (uint32_t first = 1; first < STEPS; first += 7) {
        assert_int_equal(gate(old, RUN(.host_ns = NS_PER_S, .first = first, ONCE, .compiles = first % 2)), DIFF_PASSED);
        assert_int_equal(llround(elapsed->ns[DIFF_NEW]), STEP_NS);
        assert_true(first == 1 || warns("one_offs"));
    }
    assert_int_equal(gate(old, RUN(.host_ns = NS_PER_S, .first = 20, .every = 20)), DIFF_PASSED);
    assert_int_equal(gate(old, RUN(.host_ns = NS_PER_S, .first = 15, .every = 15)), DIFF_UNDECIDED);
    assert_int_equal(gate(old, RUN(.host_ns = 2 * STEP_NS, .first = 15, .every = 15)), DIFF_PASSED);
    assert_true(warns("one_offs"));
    assert_int_equal(gate(old, RUN(.host_ns = 2 * STEP_NS, .every = 8)), DIFF_REGRESSED);
    assert_int_equal(gate(old, RUN(.host_ns = 100 * STEP_NS, .every = 10)), DIFF_REGRESSED);
    assert_int_equal(gate(old, RUN(.host_ns = 50 * STEP_NS, .every = 100, .steps = 2000)), DIFF_REGRESSED);
    assert_int_equal(gate(old, RUN(.host_ns = STEP_NS, .compiles = true)), DIFF_REGRESSED);
    assert_int_equal(gate(old, RUN(.host_ns = STEP_NS, .inspects = true)), DIFF_PASSED);
}

static void a_pause_that_only_a_longer_run_repeats_does_not_fail(void **state) {
    (void)state;
    assert_int_equal(
        gate(RUN(.host_ns = 50 * STEP_NS, .every = 25), RUN(.host_ns = 50 * STEP_NS, .every = 25, .steps = 600)),
        DIFF_UNDECIDED);
}

static void more_runs_settle_what_noise_hides(void **state) {
    (void)state;
    const char *old = RUN(.host_ns = 10 * NS_PER_MS), *new = RUN(.host_ns = 11 * NS_PER_MS + NS_PER_MS / 5);
    assert_int_equal(gate(old, new), DIFF_UNDECIDED);
    assert_true(elapsed->undecided && warns(DIFF_TOTAL_TOO_NOISY));
    assert_int_equal(gate_runs(GPU_NAMES(old), GPU_NAMES(new), DIFF_GATE_KERNELS | DIFF_GATE_OF(DIFF_GPU)),
                     DIFF_PASSED);
    assert_int_equal(gate_runs(GPU_NAMES(old, old, old), GPU_NAMES(new, new, new), 0), DIFF_REGRESSED);
    const char *wild = RUN(.host_ns = 40 * NS_PER_MS);
    assert_int_equal(gate_runs(GPU_NAMES(old, old, old), GPU_NAMES(old, wild, old), 0), DIFF_PASSED);
    assert_int_equal(gate_runs(GPU_NAMES(old, wild, old), GPU_NAMES(new, new, new), 0), DIFF_UNDECIDED);
}

static void preempted_calls_do_not_fail_nor_pass_if_they_grow(void **state) {
    (void)state;
    const char *shared = RUN(.preempted_every = 5);
    assert_int_equal(gate(shared, RUN(.preempted_every = 5, .steps = 200)), DIFF_PASSED);
    assert_int_equal(gate(RUN(0), shared), DIFF_UNDECIDED);
    assert_true(gpu->hides_in_outliers);
    assert_int_equal(gate(RUN(0), RUN(.preempted_every = 40)), DIFF_PASSED);
}

static void the_same_work_in_other_steps_is_compared_alike(void **state) {
    (void)state;
    const char *single = RUN(0), *batched = RUN(.steps = STEPS / 10, .calls = 10 * CALLS);
    assert_int_equal(gate(single, batched), DIFF_PASSED);
    assert_true(warns("steps_regrouped"));
    assert_int_equal(llround(gpu->ns[DIFF_NEW]), CALLS * CALL_NS);
    assert_int_equal(gate(batched, RUN(.host_ns = STEP_NS)), DIFF_REGRESSED);
    assert_int_equal(gate(single, RUN(.steps = 1, .calls = STEPS * CALLS)), DIFF_PASSED);
    assert_true(warns("steps_differ") && !diff.whole.is_by_step);
}

static void with_no_steps_the_window_is_held(void **state) {
    (void)state;
#define IRREGULAR .is_irregular = true, .steps = 20
    const char *old = RUN(IRREGULAR);
    assert_int_equal(gate(old, RUN(IRREGULAR, .calls = 3 * CALLS)), DIFF_REGRESSED);
    assert_false(diff.whole.is_by_step);
    assert_int_equal(llround(gpu->ns[DIFF_OLD]), 20 * CALLS * CALL_NS);
    assert_int_equal(gate(old, RUN(IRREGULAR, .host_ns = 10 * STEP_NS)), DIFF_REGRESSED);
    assert_int_equal(gate(old, RUN(IRREGULAR, .host_ns = 10 * STEP_NS, .compiles = true)), DIFF_PASSED);
    const char *paused = RUN(IRREGULAR, .host_ns = NS_PER_S, .first = 9, ONCE);
    assert_int_equal(gate(old, paused), DIFF_UNDECIDED);
    assert_int_equal(gate_runs(GPU_NAMES(old), GPU_NAMES(paused, paused), 0), DIFF_REGRESSED);
}

static void an_old_sample_stands_for_its_run(void **state) {
    (void)state;
    const char *old = RUN(.not_sampled = 9 * STEPS * CALLS);
    assert_int_equal(gate(old, RUN(.not_sampled = 9 * STEPS * CALLS, .host_ns = 10 * STEP_NS)), DIFF_REGRESSED);
    assert_int_equal(llround(gpu->ns[DIFF_OLD]), 10 * STEPS * CALLS * CALL_NS);
    assert_true(warns("sampled"));
    assert_int_equal(gate(old, RUN(.not_sampled = 27 * STEPS * CALLS, .steps = 3 * STEPS)), DIFF_UNDECIDED);
}

static void gpu_time_counts_every_process_and_device(void **state) {
    (void)state;
    const char *old = RUN(.gpu = 1, .calls = 1, .host_ns = 3 * CALL_NS, .beside = RUN(0));
    const char *new = RUN(.gpu = 1, .calls = 3, .host_ns = CALL_NS, .beside = RUN(0));
    assert_int_equal(gate(old, new), DIFF_REGRESSED);
    assert_float_equal(gpu->change, 0.4, 0.01);
    assert_false(elapsed->regression);
}

static void a_larger_grid_is_more_work(void **state) {
    (void)state;
    const char *old = RUN(0), *larger = RUN(.grid = 4000, .scale = 4);
    assert_int_equal(gate(old, larger), DIFF_REGRESSED);
    assert_int_equal(diff.rows.items[0].verdict, DIFF_MORE_WORK);
    assert_true(gpu->regression && !diff.regression_count && diff.speed_ns == 0);
    assert_int_equal(llround(diff.work_ns), 3 * STEPS * CALLS * CALL_NS);
    assert_int_equal(gate(larger, old), DIFF_PASSED);
    assert_int_equal(diff.rows.items[0].verdict, DIFF_LESS_WORK);
    gate(old, RUN(.grid = 250, .scale = 2));
    assert_int_equal(diff.regression_count, 1);
    gate(old, RUN(.grid = 1010, .scale = 2));
    assert_int_equal(diff.regression_count, 1);
}

static void only_findings_that_changed_are_listed(void **state) {
    (void)state;
    const char *old = RUN(0);
    gate(old, RUN(.steps = 2 * STEPS));
    assert_int_equal(diff.whole.findings.count, 0);
    gate(old, RUN(.host_ns = 10 * STEP_NS));
    const struct diff_finding *first = diff.whole.findings.items;
    assert_true(first->kind == REPORT_GPU_STARVED && !first->is_found[DIFF_OLD] && first->points[DIFF_NEW] > 85);
    assert_true(diff.whole.score[DIFF_OLD] > 90 && diff.whole.score[DIFF_NEW] < 10);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    if (argc > 1)
        seed[0] = (unsigned short)strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_passes_and_each_case_fails),
        cmocka_unit_test(a_step_is_the_same_in_a_run_of_any_length),
        cmocka_unit_test(one_offs_pass_and_what_recurs_fails),
        cmocka_unit_test(a_pause_that_only_a_longer_run_repeats_does_not_fail),
        cmocka_unit_test(more_runs_settle_what_noise_hides),
        cmocka_unit_test(preempted_calls_do_not_fail_nor_pass_if_they_grow),
        cmocka_unit_test(the_same_work_in_other_steps_is_compared_alike),
        cmocka_unit_test(with_no_steps_the_window_is_held),
        cmocka_unit_test(an_old_sample_stands_for_its_run),
        cmocka_unit_test(gpu_time_counts_every_process_and_device),
        cmocka_unit_test(a_larger_grid_is_more_work),
        cmocka_unit_test(only_findings_that_changed_are_listed),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    diff_free(&diff);
    return failed;
}
