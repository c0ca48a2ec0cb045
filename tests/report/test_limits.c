/* A limit never gives a wrong answer: what is asked about stays exact, or the report says so and a diff cannot pass. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/units.h"
#include "capture/format/work.h"
#include "diff/diff.h"
#include "judge.h"
#include "timeline/catalog.h"

enum {
    LAYERS = 8,
    STEPS = CATALOG_WORKS_WITH_NUMBERED_LABELS / (2 * LAYERS) + 1000,
};

static struct diff diff;

static int leave(void **state) {
    diff_free(&diff);
    diff = (struct diff){0};
    return judge_leave(state);
}

/* Compares the run "old" with the run "run". */
static void compare(struct timeline_options filters) {
    static const char *const paths[] = {"old", "run"};
    diff_free(&diff);
    assert_true(diff_build(&diff, &(struct diff_options){{paths, paths + 1}, {1, 1}, true, 0.05, filters, 0}));
}

static void keep_as_old(void) {
    assert_int_equal(rename("run", "old"), 0);
}

static const struct report *judge_by(enum report_grouping grouping, const char *label_filter) {
    return judge_with((struct timeline_options){.label_filter = label_filter},
                      (struct report_options){.grouping = grouping});
}

static void dispatch_within(struct synthetic *script, const char *const *names, uint32_t depth, uint32_t kernel,
                            int64_t duration_ns) {
    bool is_lasting;
    capture_write_lap(script->writer, &(struct capture_lap){
                                          .start_ns = script->free_ns[1], .duration_ns = duration_ns, .work_count = 1});
    capture_write_work(script->writer,
                       &(struct capture_work){.kernel = kernel,
                                              .label = capture_label_path(script->writer, names, depth, &is_lasting),
                                              .grid = {64, 1, 1}});
    script->free_ns[1] += duration_ns;
}

static void begin_step(struct synthetic *script) {
    script->now_ns = max_of(script->now_ns, script->free_ns[1]);
    synthetic_submit(script, 1);
    script->free_ns[1] = script->now_ns + script->launch_ns;
}

/* Attention takes `late_ns` from step 400 on. */
static void write_steps(int64_t late_ns) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t attention = synthetic_kernel(script, "attend", 64), ffn = synthetic_kernel(script, "feed", 64);
    for (uint32_t i = 0; i < STEPS * LAYERS; i++) {
        char step[16], layer[16];
        snprintf(step, sizeof step, "step %u", i / LAYERS);
        snprintf(layer, sizeof layer, "layer%u", i % LAYERS);
        if (i % LAYERS == 0)
            begin_step(script);
        dispatch_within(script, (const char *[]){step, layer, "attention"}, 3, attention,
                        i / LAYERS < 400 ? 7 * US : late_ns);
        dispatch_within(script, (const char *[]){step, layer, "ffn"}, 3, ffn, 5 * US);
    }
    synthetic_close(script);
}

static void filters_see_every_numbered_label(void **state) {
    (void)state;
    write_steps(7 * US);
    const struct report *report = judge_by(REPORT_BY_KERNEL, "attention");
    assert_true(report->counts.timed == STEPS * LAYERS && report->excluded == STEPS * LAYERS);
    assert_null(judge_note(report, REPORT_LIMIT_REACHED));
    report = judge_by(REPORT_BY_LABEL, "step 4000/layer3");
    assert_int_equal(report->counts.timed, 2);
    assert_int_equal(judge_row(&report->groups, "step 4000/layer3/ffn")->total_ns, 5 * US);
    assert_null(judge_note(report, REPORT_LIMIT_REACHED));
    keep_as_old();
    write_steps(21 * US);
    compare((struct timeline_options){.label_filter = "attention"});
    assert_true(diff.regression_count == 1 && !diff.is_incomplete);
    assert_float_equal(diff.rows.items->change, 2, 0.001);
}

static void labels_past_the_limit_fold_into_rows_that_say_so(void **state) {
    (void)state;
    write_steps(7 * US);
    const struct report *report = judge_by(REPORT_BY_LABEL, NULL);
    assert_contains(judge_note(report, REPORT_LIMIT_REACHED), "too many labels");
    uint64_t ffn_count = 0;
    ARRAY_EACH (row, &report->groups) {
        assert_true(row->count == 1 || strncmp(row->name, "step #/layer", 12) == 0);
        ffn_count += strstr(row->name, "/layer3/ffn") ? row->count : 0;
    }
    assert_int_equal(ffn_count, STEPS);
    assert_in_range(report->groups.count, CATALOG_WORKS_WITH_NUMBERED_LABELS, CATALOG_WORKS_WITH_NUMBERED_LABELS + 100);
    report = judge_with((struct timeline_options){.from_ns = report->split.window_ns / 10 * 9}, report->options);
    assert_int_equal(judge_row(&report->groups, "step 4000/layer3/ffn")->count, 1);
    assert_null(judge_note(report, REPORT_LIMIT_REACHED));
}

static void write_lost_names(void) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "blur", 64);
    const uint32_t labels[] = {
        capture_intern_merged_label(script->writer, "request #"),
        capture_intern_label(script->writer, capture_intern_label(script->writer, 0, "deep"), CAPTURE_OVERFLOW_LABEL)};
    synthetic_submit(script, 1);
    for (int i = 0; i < 20; i++) {
        script->label = labels[i % 2];
        synthetic_dispatch(script, kernel, 10 * US);
    }
    synthetic_close(script);
}

static void a_filter_says_when_it_cannot_judge_a_label(void **state) {
    (void)state;
    write_lost_names();
    assert_null(judge_note(judge_by(REPORT_BY_KERNEL, "deep,request*"), REPORT_LIMIT_REACHED));
    assert_contains(judge_note(judge_by(REPORT_BY_KERNEL, "deep,request 7"), REPORT_LIMIT_REACHED), "may miss work");
    assert_contains(judge_note(judge_by(REPORT_BY_KERNEL, "request*"), REPORT_LIMIT_REACHED), "may miss work");
    keep_as_old();
    write_lost_names();
    compare((struct timeline_options){.label_filter = "request*"});
    assert_true(diff.is_incomplete);
    compare((struct timeline_options){0});
    assert_false(diff.is_incomplete);
}

static void a_filter_says_when_a_name_was_cut(void **state) {
    (void)state;
    char name[2 * CAPTURE_MAX_TEXT_BYTES];
    snprintf(name, sizeof name, "%0*d_end", CAPTURE_MAX_TEXT_BYTES, 0);
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, name, 64);
    script->label = capture_intern_label(script->writer, 0, name);
    synthetic_submit(script, 1);
    synthetic_dispatch(script, kernel, 10 * US);
    synthetic_close(script);
    const struct report_options plain = {0};
    assert_contains(judge_note(judge_by(REPORT_BY_KERNEL, "*_end"), REPORT_LIMIT_REACHED), "cut");
    assert_contains(
        judge_note(judge_with((struct timeline_options){.kernel_filter = "*_end"}, plain), REPORT_LIMIT_REACHED),
        "cut");
    assert_null(judge_note(judge_with((struct timeline_options){.kernel_filter = "00*", .label_filter = "00*"}, plain),
                           REPORT_LIMIT_REACHED));
}

/* Each kernel has two sizes, and a counter. */
static void write_counters(uint32_t kernel_count, uint32_t calls_each, uint32_t large_in_ten) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    for (uint32_t kernel = 0; kernel < kernel_count; kernel++)
        synthetic_kernel(script, kernel ? "other" : "rope", 32 + kernel);
    for (uint32_t call = 0; call < calls_each; call++) {
        synthetic_submit(script, 1);
        const uint32_t push[] = {call % 10 < large_in_ten ? 3000 : 300, call};
        for (uint32_t kernel = 1; kernel <= kernel_count; kernel++)
            synthetic_lap(
                script,
                &(struct capture_work){
                    .kernel = kernel, .grid = {1, 1, 1}, .push_bytes = sizeof push, .push = (const uint8_t *)push},
                1, 10 * (int64_t)push[0]);
    }
    synthetic_close(script);
}

static void check_counters(uint32_t kernel_count, uint32_t calls_each) {
    write_counters(kernel_count, calls_each, 4);
    const struct report *report = judge_by(REPORT_BY_SHAPE, NULL);
    assert_int_equal(report->groups.count, 2 * kernel_count);
    assert_int_equal(judge_row(&report->groups, "rope 1x1x1 @0=3000")->count, calls_each / 10 * 4);
    assert_int_equal(judge_row(&report->groups, "rope 1x1x1 @0=300")->count, calls_each / 10 * 6);
    assert_null(judge_note(report, REPORT_LIMIT_REACHED));
    keep_as_old();
    write_counters(kernel_count, calls_each, 6);
    compare((struct timeline_options){0});
    assert_true(!diff.regression_count && !diff.is_incomplete);
}

static void counters_that_fill_the_writers_table_leave_the_sizes(void **state) {
    (void)state;
    check_counters(1, 20000);
}

static void counters_that_fill_the_catalog_leave_the_sizes(void **state) {
    (void)state;
    check_counters(200, CATALOG_WORKS_WITH_PUSH / 200 + 100);
}

/* As format 1 did after 1,024 different blocks, the last half of the calls keep no push constants. */
static void calls_without_their_push_constants_join_a_sole_shape(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernels[] = {synthetic_kernel(script, "one_size", 64), synthetic_kernel(script, "two_sizes", 64)};
    synthetic_submit(script, 1);
    for (uint32_t i = 0; i < 400; i++) {
        const uint32_t push[] = {i % 4 == 3 ? 0 : 7, i};
        struct capture_work work = {
            .kernel = kernels[i % 2], .grid = {1, 1, 1}, .push_bytes = sizeof push, .push = (const uint8_t *)push};
        if (i >= 200)
            capture_work_omit_push(&work);
        synthetic_lap(script, &work, 1, 10 * US);
    }
    synthetic_close(script);
    const struct report *report = judge_by(REPORT_BY_SHAPE, NULL);
    assert_int_equal(judge_row(&report->groups, "one_size 1x1x1")->count, 200);
    assert_int_equal(judge_row(&report->groups, "two_sizes 1x1x1 @0=0")->count, 50);
    assert_int_equal(judge_row(&report->groups, "two_sizes 1x1x1 (push constants not kept)")->count, 100);
    assert_contains(judge_note(report, REPORT_LIMIT_REACHED), "push constants");
}

/* One kernel has so many grids that there is no room for the second shape of the next. */
static void write_grids(uint32_t grid_count) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t varied = synthetic_kernel(script, "varied", 64), steady = synthetic_kernel(script, "steady", 64);
    for (uint32_t i = 0; i < grid_count + 100; i++) {
        if (i % 1000 == 0)
            synthetic_submit(script, 1);
        const uint32_t size = 1 + i % 2;
        synthetic_lap(script,
                      &(struct capture_work){.kernel = i < grid_count ? varied : steady,
                                             .grid = {i < grid_count ? 1 + i : 1, 1, 1},
                                             .push_bytes = sizeof size,
                                             .push = (const uint8_t *)&size},
                      1, 10 * US);
    }
    synthetic_close(script);
}

static void lost_shapes_are_named_and_come_back_under_a_filter(void **state) {
    (void)state;
    write_grids(CATALOG_WORKS_WITH_PUSH + 10);
    const struct report *report = judge();
    assert_null(judge_note(report, REPORT_LIMIT_REACHED));
    assert_contains(judge_note(report, REPORT_UNWATCHED_SHAPES), "preempted");
    report = judge_by(REPORT_BY_SHAPE, NULL);
    assert_int_equal(judge_row(&report->groups, "steady 1x1x1 (push constants not kept)")->count, 100);
    assert_contains(judge_note(report, REPORT_LIMIT_REACHED), "push constants");
    report = judge_with((struct timeline_options){.kernel_filter = "steady"}, report->options);
    assert_int_equal(judge_row(&report->groups, "steady 1x1x1 @0=2")->count, 50);
    assert_null(judge_note(report, REPORT_LIMIT_REACHED));
    assert_int_equal(symlink("run", "old"), 0);
    compare((struct timeline_options){0});
    assert_true(diff.is_incomplete);
    compare((struct timeline_options){.kernel_filter = "steady"});
    assert_true(!diff.is_incomplete && diff.compared_count == 1);
}

static void write_tuning(uint32_t candidate_count, const char *winner_name, int64_t winner_ns) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    for (uint32_t i = 0; i < candidate_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "candidate_%u", i);
        if (i % 100 == 0)
            synthetic_submit(script, 1);
        synthetic_dispatch(script, synthetic_kernel(script, name, 64), 3 * US);
    }
    const uint32_t winner = synthetic_kernel(script, winner_name, 64);
    synthetic_submit(script, 1);
    for (int i = 0; i < 100; i++)
        synthetic_dispatch(script, winner, winner_ns);
    synthetic_close(script);
}

static void the_winner_of_a_hundred_thousand_kernels_is_exact(void **state) {
    (void)state;
    write_tuning(100000, "winner", 200 * US);
    keep_as_old();
    write_tuning(100000, "winner", 600 * US);
    const struct report *report =
        judge_with((struct timeline_options){.kernel_filter = "win*"}, (struct report_options){0});
    assert_int_equal(judge_row(&report->kernels, "winner")->total_ns, 100 * 600 * US);
    compare((struct timeline_options){0});
    assert_true(diff.regression_count == 1 && !diff.is_incomplete);
    assert_string_equal(diff.rows.items->name, "winner");
    assert_int_equal(diff.rows.items->estimate.basis, DIFF_SAME_SHAPE);
}

/* Tuning comes first, and has more kernels and submissions than the tables of steps, outliers and the graph. */
static void tuning_leaves_room_for_what_follows(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    for (uint32_t i = 0; i < 10000; i++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, synthetic_kernel(script, "candidate", 1 + i), 3 * US);
    }
    const uint32_t winner = synthetic_kernel(script, "winner", 64);
    for (int step = 0; step < 2000; step++) {
        synthetic_submit(script, 1);
        for (int i = 0; i < 10; i++)
            synthetic_dispatch(script, winner, step == 1000 && !i ? 5 * MS : 100 * US);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_in_range(report->steps.count, 1800, 2000);
    assert_int_equal(judge_row(&report->kernels, "winner")->preempted_count, 1);
    assert_null(judge_note(report, REPORT_UNWATCHED_SHAPES));
    uint64_t lap_count = 0;
    ARRAY_EACH (node, &report->graph.nodes)
        lap_count += strcmp(node->name, "winner") == 0 ? node->count : 0;
    assert_int_equal(lap_count, 20000);
}

static void a_gap_with_very_many_compiles_is_all_theirs(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "blur", 64);
    for (int half = 0; half < 2; half++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernel, MS);
        synthetic_wait(script);
        for (int i = 0; !half && i < 30000; i++)
            synthetic_compile(script, kernel, 100 * US);
    }
    synthetic_close(script);
    assert_int_equal(judge_finding(judge(), REPORT_COMPILE_STALL)->lost_ns, 30000 * 100 * US);
}

static void kernels_past_the_limit_are_said_even_under_a_filter(void **state) {
    (void)state;
    write_tuning(10, CAPTURE_OVERFLOW_KERNEL, 200 * US);
    const struct timeline_options filters = {.kernel_filter = "cand*"};
    assert_contains(judge_note(judge_with(filters, (struct report_options){0}), REPORT_LIMIT_REACHED),
                    CAPTURE_OVERFLOW_KERNEL);
    assert_int_equal(symlink("run", "old"), 0);
    compare(filters);
    assert_true(diff.is_incomplete);
}

static void what_the_size_cap_removed_is_shown_and_stops_a_diff(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){.size_cap_bytes = 32 << 10});
    const uint32_t early = synthetic_kernel(script, "early", 64), late = synthetic_kernel(script, "late", 64);
    for (int i = 0; i < 30000; i++) {
        if (i % 100 == 0)
            synthetic_submit(script, 1);
        synthetic_dispatch(script, i < 1000 ? early : late, 10 * US);
    }
    const int64_t end_ns = script->free_ns[1];
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(judge_row(&report->rolled_over, "early")->count == 1000 && report->kernels.count == 1);
    assert_int_equal(judge_row(&report->rolled_over, "late")->total_ns + judge_row(&report->kernels, "late")->total_ns,
                     29000 * 10 * US);
    const char *text = judge_render(report, render_text, (struct render_options){0});
    assert_contains(text, "Where the time went, in what the size cap kept");
    assert_contains(text, "early   10.0 ms   1,000");
    assert_int_equal(symlink("run", "old"), 0);
    compare((struct timeline_options){0});
    assert_true(diff.is_incomplete);
    compare((struct timeline_options){.from_ns = end_ns - 10 * MS - report->origin_ns});
    assert_true(!diff.is_incomplete && diff.compared_count == 1);
}

static void sessions_that_the_size_cap_removed_are_counted(void **state) {
    (void)state;
    struct capture_writer *writer = capture_writer_open(&(struct capture_writer_options){
        .folder = "run", .process = {.source = CAPTURE_SOURCE_LIBRARY}, .size_cap_bytes = 32 << 10});
    const uint32_t label = capture_intern_label(writer, 0, "decode");
    capture_write_submission(writer, &(struct capture_submission){.thread = 1});
    for (int64_t i = 0; i < 50000; i++) {
        capture_write_lap(writer, &(struct capture_lap){.start_ns = i * US, .duration_ns = US, .work_count = 1});
        capture_write_work(writer, &(struct capture_work){.kind = CAPTURE_WORK_SESSION, .label = label});
    }
    capture_writer_close(writer);
    const struct report *report = judge();
    assert_int_equal(judge_row(&report->sessions, "decode")->count + report->counts.rolled_over_sessions, 50000);
    assert_contains(judge_note(report, REPORT_LIMIT_REACHED), units_count(report->counts.rolled_over_sessions).text);
    assert_int_equal(symlink("run", "old"), 0);
    compare((struct timeline_options){0});
    assert_true(diff.is_incomplete);
}

static void merged_sessions_are_said_and_stop_a_diff_that_judges_them(void **state) {
    (void)state;
    struct capture_writer *writer = capture_writer_open(
        &(struct capture_writer_options){.folder = "run", .process = {.source = CAPTURE_SOURCE_LIBRARY}});
    const uint32_t labels[] = {capture_intern_label(writer, 0, "decode"),
                               capture_intern_merged_label(writer, "request #")};
    capture_write_submission(writer, &(struct capture_submission){.thread = 1});
    for (int64_t i = 0; i < 20; i++) {
        capture_write_lap(writer, &(struct capture_lap){.start_ns = i * US, .duration_ns = US, .work_count = 1});
        capture_write_work(writer, &(struct capture_work){.kind = CAPTURE_WORK_SESSION, .label = labels[i % 2]});
    }
    capture_writer_close(writer);
    assert_contains(judge_note(judge(), REPORT_LIMIT_REACHED), "differ only in their numbers");
    assert_null(judge_note(judge_by(REPORT_BY_KERNEL, "decode"), REPORT_LIMIT_REACHED));
    assert_int_equal(symlink("run", "old"), 0);
    compare((struct timeline_options){0});
    assert_true(diff.is_incomplete);
    compare((struct timeline_options){.label_filter = "decode"});
    assert_true(!diff.is_incomplete && diff.compared_count == 1);
    write_tuning(1, "winner", 200 * US);
    compare((struct timeline_options){0});
    assert_true(!diff.is_incomplete && diff.compared_count == 2);
}

static void one_long_untimed_submission_is_not_the_hosts_time(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "blur", 64);
    for (int i = 0; i < 100; i++) {
        synthetic_submit(script, 1);
        if (i == 50) {
            capture_write_miss(script->writer,
                               &(struct capture_miss){.reason = CAPTURE_MISS_BAD_STAMPS, .dispatches = 1});
            script->free_ns[1] = script->now_ns + 5 * NS_PER_S;
        } else {
            synthetic_dispatch(script, kernel, MS);
        }
        synthetic_wait(script);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(report->split.unobserved_ns >= 5 * NS_PER_S && !report->graph.critical_ns);
}

static void work_from_just_before_a_loss_is_not_blamed(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const struct capture_calls calls = {synthetic_kernel(script, "blur", 64), 1};
    const uint64_t submission = synthetic_submit(script, 1);
    capture_write_miss(script->writer, &(struct capture_miss){.reason = CAPTURE_MISS_DEVICE_LOST, .dispatches = 1});
    capture_write_unfinished(script->writer, &(struct capture_unfinished){.submission = submission,
                                                                          .queue = 1,
                                                                          .submit_ns = script->now_ns,
                                                                          .waited_ns = 2 * MS,
                                                                          .device_was_lost = true,
                                                                          .dispatches = 1,
                                                                          .kernel_count = 1,
                                                                          .kernels = &calls});
    synthetic_close(script);
    assert_contains(judge_note(judge(), "device_lost"), "may have finished unseen");
}

int main(void) {
#define TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, leave)
    const struct CMUnitTest tests[] = {
        TEST(filters_see_every_numbered_label),
        TEST(labels_past_the_limit_fold_into_rows_that_say_so),
        TEST(a_filter_says_when_it_cannot_judge_a_label),
        TEST(a_filter_says_when_a_name_was_cut),
        TEST(counters_that_fill_the_writers_table_leave_the_sizes),
        TEST(counters_that_fill_the_catalog_leave_the_sizes),
        TEST(calls_without_their_push_constants_join_a_sole_shape),
        TEST(lost_shapes_are_named_and_come_back_under_a_filter),
        TEST(the_winner_of_a_hundred_thousand_kernels_is_exact),
        TEST(tuning_leaves_room_for_what_follows),
        TEST(a_gap_with_very_many_compiles_is_all_theirs),
        TEST(kernels_past_the_limit_are_said_even_under_a_filter),
        TEST(what_the_size_cap_removed_is_shown_and_stops_a_diff),
        TEST(sessions_that_the_size_cap_removed_are_counted),
        TEST(merged_sessions_are_said_and_stop_a_diff_that_judges_them),
        TEST(one_long_untimed_submission_is_not_the_hosts_time),
        TEST(work_from_just_before_a_loss_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
