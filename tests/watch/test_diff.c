/* The diff's verdicts, on made-up runs with the noise of a real GPU. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "diff/diff.h"
#include "harness.h"
#include "synthetic.h"

enum {
    TICK_NS = 32,
    STEPS = 60,
    PAIRS = 20,
};

/* One call in each step. Calls of one name are one kernel. */
struct call {
    const char *name;
    double ns;
    uint32_t grid, push;
    uint32_t repeats;  /* 0 for once */
    uint32_t together; /* this many at a time, with no barrier; 0 for one */
    bool joins_next;   /* the lap takes the time of the last call in it */
    bool is_unnamed;
    uint32_t build, constant, workgroup;
};

struct recipe {
    const struct call *calls; /* ends with a NULL name */
    uint32_t steps;           /* 0 for STEPS */
    const char *slow;         /* this kernel takes 10% longer, and has other push constants */
    double scale;             /* of all times; 0 for 1 */
    bool noisy, counts_in_push;
    double preempted_share;
    struct synthetic_options options;
};

#define CALLS(...) ((const struct call[]){__VA_ARGS__, {0}})

static unsigned short seed[3] = {6, 4, 2};

static double between(double least, double most) {
    return least + erand48(seed) * (most - least);
}

static uint32_t define_kernel(struct synthetic *script, const struct call *call) {
    uint64_t code_hash = call->build;
    for (const char *letter = call->name; *letter; letter++)
        code_hash = code_hash * 131 + (uint64_t)*letter;
    code_hash *= UINT64_C(0x9e3779b97f4a7c15);
    capture_write_kernel(script->writer,
                         &(struct capture_kernel){.id = ++script->kernel_count,
                                                  .hash = code_hash * (2 * call->constant + 1) + call->workgroup,
                                                  .code_hash = code_hash,
                                                  .debug_name = call->is_unnamed ? NULL : call->name,
                                                  .entry_point = "main",
                                                  .workgroup = {call->workgroup ? call->workgroup : 64, 1, 1},
                                                  .constant_count = 1,
                                                  .constants = &(struct capture_constant){0, 4, call->constant}});
    return script->kernel_count;
}

static int64_t lap_ns(const struct recipe *recipe, double ns) {
    if (erand48(seed) < recipe->preempted_share)
        ns += between(50, 2000) * NS_PER_US;
    if (!recipe->noisy)
        return llround(ns);
    return (int64_t)(ns * between(0.98, 1.02) / TICK_NS + erand48(seed)) * TICK_NS;
}

static void write_step(struct synthetic *script, const struct recipe *recipe, const uint32_t *kernels,
                       const double *scales, uint32_t step) {
    struct capture_work works[8];
    uint32_t pushes[8], count = 0;
    synthetic_submit(script, 1);
    for (size_t i = 0; recipe->calls[i].name; i++) {
        const struct call *call = &recipe->calls[i];
        const bool slow = recipe->slow && strcmp(recipe->slow, call->name) == 0;
        for (uint32_t n = 0; !n || n < call->together; n++, count++) {
            pushes[count] = call->push + 100 * slow + (recipe->counts_in_push ? step << 8 : 0);
            works[count] = (struct capture_work){.kernel = kernels[i],
                                                 .grid = {call->grid, 1, 1},
                                                 .compute_units = call->grid,
                                                 .push = (const uint8_t *)&pushes[count],
                                                 .push_bytes = sizeof *pushes};
        }
        if (call->joins_next)
            continue;
        for (uint32_t n = 0; !n || n < call->repeats; n++)
            synthetic_lap(script, works, count, lap_ns(recipe, call->ns * scales[i] * (slow ? 1.1 : 1)));
        count = 0;
    }
    synthetic_wait(script);
}

/* The folder lasts until the program ends. A noisy run is up to 3% off as a whole, and each kernel a little more. */
static const char *make_run(const struct recipe *recipe) {
    static char folders[1024][PATH_MAX];
    static size_t folder_count;
    assert_true(folder_count < COUNT_OF(folders));
    char *folder = folders[folder_count++];
    harness_new_folder(folder);
    struct synthetic *script = synthetic_open(folder, &recipe->options);
    const double scale = (recipe->scale > 0 ? recipe->scale : 1) * (recipe->noisy ? between(0.97, 1.03) : 1);
    uint32_t kernels[32] = {0};
    double scales[32] = {0};
    for (size_t i = 0; recipe->calls[i].name; i++) {
        kernels[i] = define_kernel(script, &recipe->calls[i]);
        scales[i] = scale * (recipe->noisy ? between(0.995, 1.005) : 1);
    }
    for (uint32_t step = 0; step < (recipe->steps ? recipe->steps : STEPS); step++)
        write_step(script, recipe, kernels, scales, step);
    synthetic_close(script);
    return folder;
}

#define RUN(...) make_run(&(struct recipe){__VA_ARGS__})

static struct diff diff;

static bool try_runs(const char *const *old, const char *const *new) {
    struct diff_options options = {.paths = {old, new}, .has_limit = true, .limit = 0.05};
    for (int side = 0; side < DIFF_SIDES; side++)
        while (options.paths[side][options.run_count[side]])
            options.run_count[side]++;
    diff_free(&diff);
    return diff_build(&diff, &options);
}

static void compare(const char *old, const char *new) {
    assert_true(try_runs(GPU_NAMES(old), GPU_NAMES(new)));
}

static const struct diff_row *row_of(const char *name) {
    ARRAY_EACH (row, &diff.rows)
        if (strcmp(row->name, name) == 0)
            return row;
    fail_msg("no row is named %s", name);
    abort();
}

static bool has_note(const char *key) {
    ARRAY_EACH (note, &diff.notes)
        if (strcmp(note->key, key) == 0)
            return true;
    return false;
}

static const struct call model[] = {
    {"tiny", 2000, .grid = 1},
    {"small", 5000, .grid = 16},
    {"large", 500000, .grid = 20000},
    {"grids", 3000, .grid = 4, .repeats = 2},
    {"grids", 20000, .grid = 400},
    {"grids", 150000, .grid = 4000},
    {"pushes", 6000, .grid = 16, .push = 1},
    {"pushes", 60000, .grid = 16, .push = 2},
    {"clusters", 8000, .grid = 16},
    {"clusters", 40000, .grid = 16},
    {"triple", 12000, .grid = 16, .together = 3},
    {"companion", .grid = 16, .joins_next = true},
    {"grouped", 30000, .grid = 16},
    {0},
};

static void tally_noisy_pairs(bool counts_in_push) {
    static const char *const victims[] = {"tiny", "small", "large", "grids", "pushes", "clusters", "triple", "grouped"};
    for (size_t pair = 0; pair < PAIRS; pair++) {
        struct recipe recipe = {model, .noisy = true, .preempted_share = 0.02, .counts_in_push = counts_in_push};
        const char *old = make_run(&recipe);
        compare(old, make_run(&recipe));
        assert_int_equal(diff.compared_count, COUNT_OF(victims));
        assert_int_equal(diff.regression_count, 0);
        recipe.slow = victims[pair % COUNT_OF(victims)];
        compare(old, make_run(&recipe));
        const struct diff_row *first = diff.rows.items;
        if (diff.regression_count != 1 || !strstr(first->name, recipe.slow))
            fail_msg("%s was slower, but %zu regressed: %s by %.3f, noise %.3f, drift %.3f", recipe.slow,
                     diff.regression_count, first->name, first->change, first->estimate.noise, diff.drift);
    }
}

static void noise_passes_and_ten_percent_is_caught(void **state) {
    (void)state;
    tally_noisy_pairs(false);
}

static void so_too_when_push_constants_never_repeat(void **state) {
    (void)state;
    tally_noisy_pairs(true);
}

static void more_calls_are_not_slower_calls(void **state) {
    (void)state;
    compare(RUN(CALLS({"more", 1000}, {"slower", 2000}, {"faster", 4000})),
            RUN(CALLS({"more", 1000, .repeats = 3}, {"slower", 3000}, {"faster", 3000})));
    assert_int_equal(diff.regression_count, 1);
    assert_int_equal(row_of("more")->verdict, DIFF_WITHIN_NOISE);
    assert_int_equal(row_of("more")->count_ns, 2 * STEPS * 1000);
    assert_int_equal(row_of("more")->speed_ns, 0);
    assert_true(row_of("slower")->regression);
    assert_int_equal(row_of("slower")->speed_ns, STEPS * 1000);
    assert_int_equal(row_of("slower")->estimate.call_ns[DIFF_NEW], 3000);
    assert_int_equal(row_of("faster")->verdict, DIFF_FASTER);
    assert_int_equal(diff.total_ns[DIFF_OLD], STEPS * 7000);
    assert_int_equal(diff.total_ns[DIFF_NEW], diff.total_ns[DIFF_OLD] + diff.speed_ns + diff.count_ns);
}

static void another_mix_of_shapes_is_not_slower(void **state) {
    (void)state;
    compare(RUN(CALLS({"k", 3000, .push = 1, .repeats = 4}, {"k", 90000, .push = 2})),
            RUN(CALLS({"k", 3000, .push = 1}, {"k", 90000, .push = 2, .repeats = 4}, {"k", 900000, .grid = 9})));
    assert_int_equal(row_of("k")->verdict, DIFF_WITHIN_NOISE);
    assert_true(row_of("k")->change == 0);
}

static void a_baseline_has_one_figure(void **state) {
    (void)state;
    const char *old = RUN(CALLS({"k", 3000, .push = 1, .repeats = 4}, {"k", 90000, .push = 2}));
    const char *const others[] = {old, RUN(CALLS({"k", 3000, .push = 1})), RUN(CALLS({"k", 50000, .grid = 7})),
                                  RUN(CALLS({"k", 3000, .push = 1}, {"k", 90000, .push = 2, .repeats = 9})),
                                  RUN(CALLS({"unrelated", 1000}))};
    double step_ns = 0;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        compare(old, others[i]);
        assert_int_equal(row_of("k")->estimate.call_ns[DIFF_OLD], (4 * 3000 + 90000) / 5);
        assert_true(!i || diff.whole.totals[DIFF_ELAPSED].ns[DIFF_OLD] == step_ns);
        step_ns = diff.whole.totals[DIFF_ELAPSED].ns[DIFF_OLD];
    }
}

static void one_slower_shape_counts_by_its_time(void **state) {
    (void)state;
    compare(RUN(CALLS({"k", 2000, .grid = 1, .repeats = 5}, {"k", 90000, .grid = 2})),
            RUN(CALLS({"k", 2000, .grid = 1, .repeats = 5}, {"k", 100000, .grid = 2})));
    assert_true(row_of("k")->regression);
    assert_float_equal(row_of("k")->change, 0.1, 1e-6);
}

static void heavy_preemption_is_not_a_regression(void **state) {
    (void)state;
    compare(RUN(model, .steps = 200), RUN(model, .steps = 200, .preempted_share = 0.2));
    assert_int_equal(diff.regression_count, 0);
    assert_true(diff.total_ns[DIFF_NEW] > 2 * diff.total_ns[DIFF_OLD]);
}

static void long_runs_are_sampled_fairly(void **state) {
    (void)state;
    compare(RUN(CALLS({"k", 5000, .repeats = 9000}), .steps = 1),
            RUN(CALLS({"k", 9000, .repeats = 2000}, {"k", 5200, .repeats = 7000}), .steps = 1));
    assert_int_equal(row_of("k")->estimate.call_ns[DIFF_NEW], 5200);
    assert_int_equal(row_of("k")->verdict, DIFF_SLOWER);
    assert_int_equal(diff.regression_count, 0);
}

static void all_kernels_slower_is_drift_only_while_small(void **state) {
    (void)state;
    const char *old = RUN(model);
    compare(old, RUN(model, .scale = 1.055));
    assert_int_equal(diff.regression_count, 0);
    assert_true(has_note("drift"));
    assert_int_equal(diff.outcome, DIFF_UNDECIDED);
    compare(old, RUN(model, .scale = 1.07));
    assert_int_equal(diff.regression_count, diff.compared_count);
}

static void few_calls_need_a_large_change(void **state) {
    (void)state;
    compare(RUN(CALLS({"short", 5000}, {"long", 1e8}), .steps = 1),
            RUN(CALLS({"short", 900000}, {"long", 2e8}), .steps = 1));
    assert_true(row_of("long")->regression);
    assert_true(row_of("short")->undecided);
    assert_true(has_note("too_noisy"));
}

static void several_runs_measure_the_noise(void **state) {
    (void)state;
    const struct call *calls = CALLS({"k", 10000});
    const char *const *steady = GPU_NAMES(RUN(calls), RUN(calls), RUN(calls));
    assert_true(try_runs(steady, GPU_NAMES(RUN(calls, .scale = 1.025), RUN(calls, .scale = 1.025))));
    assert_int_equal(row_of("k")->verdict, DIFF_SLOWER);
    assert_int_equal(row_of("k")->calls[DIFF_OLD], STEPS);
    assert_int_equal(row_of("k")->calls[DIFF_NEW], STEPS);
    const char *const *wild = GPU_NAMES(RUN(calls, .scale = 0.9), RUN(calls, .scale = 1.1), RUN(calls, .scale = 1.3));
    assert_true(try_runs(steady, wild));
    assert_int_equal(row_of("k")->verdict, DIFF_WITHIN_NOISE);
}

static void kernels_match_across_a_rebuild(void **state) {
    (void)state;
    compare(RUN(CALLS({"blur", 1000, .constant = 1}, {"blur", 8000, .constant = 2}, {"gone", 500},
                      {"tuned", 4000, .grid = 8}, {"a", 2000, .grid = 7, .is_unnamed = true},
                      {"b", 6000, .grid = 9, .is_unnamed = true}, {"renamed", 3000, .is_unnamed = true})),
            RUN(CALLS({"blur", 8000, .constant = 2, .build = 1}, {"blur", 1000, .constant = 1, .build = 1},
                      {"tuned", 2000, .grid = 4, .workgroup = 128}, {"fresh", 700},
                      {"b", 6000, .grid = 9, .is_unnamed = true, .build = 1},
                      {"a", 2000, .grid = 7, .is_unnamed = true, .build = 1}, {"renamed", 3000})));
    assert_int_equal(diff.rows.count, 8);
    assert_int_equal(diff.compared_count, 6);
    assert_int_equal(diff.regression_count, 0);
    assert_int_equal(row_of("gone")->verdict, DIFF_REMOVED);
    assert_int_equal(row_of("fresh")->verdict, DIFF_ADDED);
    assert_int_equal(row_of("tuned")->verdict, DIFF_FASTER);
    assert_int_equal(row_of("tuned")->estimate.basis, DIFF_ANY_SHAPE);
    assert_true(row_of("tuned")->rebuilt);
    assert_false(row_of("renamed")->rebuilt);
}

static void a_kernel_that_joins_a_group_is_not_guessed_at(void **state) {
    (void)state;
    compare(RUN(CALLS({"a", 1000}, {"b", 2000})), RUN(CALLS({"a", .joins_next = true}, {"b", 2500})));
    assert_int_equal(row_of("a")->verdict, DIFF_SHARED);
    assert_int_equal(row_of("a + b")->verdict, DIFF_ADDED);
    assert_int_equal(diff.compared_count, 0);
    assert_int_equal(diff.added_ns - diff.removed_ns, -500 * STEPS);
}

static void a_filter_keeps_the_groups_of_its_kernels(void **state) {
    (void)state;
    compare(RUN(model, .options.process.kernel_filter = "grouped"),
            RUN(model, .options.process.kernel_filter = "grouped", .slow = "grouped"));
    assert_int_equal(diff.rows.count, 2);
    assert_true(row_of("companion + grouped")->regression);
    assert_int_equal(row_of("grouped")->verdict, DIFF_SHARED);
}

static void sessions_are_held_to_the_limit_without_a_layer(void **state) {
    (void)state;
    char folders[DIFF_SIDES][PATH_MAX];
    for (int side = 0; side < DIFF_SIDES; side++) {
        harness_new_folder(folders[side]);
        struct synthetic *script =
            synthetic_open(folders[side], &(struct synthetic_options){.process.source = CAPTURE_SOURCE_LIBRARY});
        const struct capture_work session = {CAPTURE_WORK_SESSION,
                                             .label = capture_intern_label(script->writer, 0, "step")};
        synthetic_submit(script, 0);
        for (int step = 0; step < STEPS; step++)
            synthetic_lap(script, &session, 1, side == DIFF_OLD ? 10000 : 12000);
        synthetic_close(script);
    }
    compare(folders[DIFF_OLD], folders[DIFF_NEW]);
    assert_true(row_of("step")->regression);
    assert_false(diff.whole.has_totals);
}

static void countless_counters_are_no_part_of_a_shape(void **state) {
    (void)state;
    struct recipe recipe = {CALLS({"k", 5000, .grid = 1}, {"k", 50000, .grid = 2}), .steps = 20000,
                            .counts_in_push = true};
    const char *old = make_run(&recipe);
    recipe.slow = "k";
    compare(old, make_run(&recipe));
    assert_int_equal(row_of("k")->calls[DIFF_NEW], 40000);
    assert_int_equal(row_of("k")->estimate.basis, DIFF_SAME_SHAPE);
    assert_float_equal(row_of("k")->change, 0.1, 1e-6);
}

static void another_mode_is_warned_of(void **state) {
    (void)state;
    const char *old = RUN(model);
    compare(old, old);
    assert_int_equal(diff.notes.count, 0);
    compare(old, RUN(model, .options.process.mode = CAPTURE_MODE_ISOLATE));
    assert_true(has_note("mode_differs"));
    assert_false(has_note("device_differs"));
}

static void a_side_with_nothing_timed_is_an_error(void **state) {
    (void)state;
    char folder[PATH_MAX];
    harness_new_folder(folder);
    const char *const *good = GPU_NAMES(RUN(model));
    assert_false(try_runs(good, GPU_NAMES(folder)));
    assert_non_null(strstr(diff.error, folder));

    struct synthetic *script = synthetic_open(folder, &(struct synthetic_options){0});
    synthetic_submit(script, 1);
    synthetic_transfer(script, CAPTURE_WORK_UPLOAD, 4096, 1000);
    capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_BAD_STAMPS, 50});
    synthetic_close(script);
    assert_false(try_runs(GPU_NAMES(folder), good));
    assert_non_null(strstr(diff.error, "no timed dispatch"));
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    if (argc > 1)
        seed[0] = (unsigned short)strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_passes_and_ten_percent_is_caught),
        cmocka_unit_test(so_too_when_push_constants_never_repeat),
        cmocka_unit_test(more_calls_are_not_slower_calls),
        cmocka_unit_test(another_mix_of_shapes_is_not_slower),
        cmocka_unit_test(a_baseline_has_one_figure),
        cmocka_unit_test(one_slower_shape_counts_by_its_time),
        cmocka_unit_test(heavy_preemption_is_not_a_regression),
        cmocka_unit_test(long_runs_are_sampled_fairly),
        cmocka_unit_test(all_kernels_slower_is_drift_only_while_small),
        cmocka_unit_test(few_calls_need_a_large_change),
        cmocka_unit_test(several_runs_measure_the_noise),
        cmocka_unit_test(kernels_match_across_a_rebuild),
        cmocka_unit_test(a_kernel_that_joins_a_group_is_not_guessed_at),
        cmocka_unit_test(a_filter_keeps_the_groups_of_its_kernels),
        cmocka_unit_test(sessions_are_held_to_the_limit_without_a_layer),
        cmocka_unit_test(countless_counters_are_no_part_of_a_shape),
        cmocka_unit_test(another_mode_is_warned_of),
        cmocka_unit_test(a_side_with_nothing_timed_is_an_error),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    diff_free(&diff);
    return failed;
}
