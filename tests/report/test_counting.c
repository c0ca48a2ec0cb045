/* Which row gets which time, under every grouping and filter. */
#include <string.h>

#include "judge.h"

/* rope alone three times, a mix, three calls of norm in one group, an upload, and an upload beside rope. */
static void write_mixed_run(struct synthetic_options options) {
    struct synthetic *script = judge_script(options);
    const uint32_t rope = synthetic_kernel(script, "rope", 64), rows = synthetic_kernel(script, "set_rows", 64);
    const uint32_t norm = synthetic_kernel(script, "norm", 64);
    const uint32_t layer = capture_intern_label(script->writer, 0, "layer");
    synthetic_submit(script, 1);
    script->label = capture_intern_label(script->writer, layer, "attention");
    script->memory_bytes = 1000;
    synthetic_dispatch(script, rope, 10 * US);
    synthetic_dispatch(script, rope, 60 * US);
    synthetic_dispatch(script, rope, 20 * US);
    synthetic_group(script, (uint32_t[]){rows, rope, rows}, 3, 100 * US);
    script->label = 0;
    script->memory_bytes = CAPTURE_UNKNOWN_BYTES;
    synthetic_group(script, (uint32_t[]){norm, norm, norm}, 3, 300 * US);
    synthetic_transfer(script, CAPTURE_WORK_UPLOAD, 4000, 4 * US);
    synthetic_lap(script, (struct capture_work[]){{.kernel = rope}, {.kind = CAPTURE_WORK_UPLOAD}}, 2, 6 * US);
    synthetic_close(script);
}

static void totals_count_a_group_once(void **state) {
    (void)state;
    write_mixed_run((struct synthetic_options){0});
    const struct report *report = judge();
    assert_int_equal(report->counts.timed, 10);
    assert_int_equal(report->grouped_ns, 500 * US);
    assert_int_equal(report->split.window_ns, 520 * US);

    const struct report_row *rope = judge_row(&report->kernels, "rope");
    assert_int_equal(rope->count, 5);
    assert_int_equal(rope->total_ns, 90 * US);
    assert_int_equal(rope->shared_ns, 106 * US);
    assert_int_equal(rope->alone.count, 3);
    assert_true(rope->alone.min_ns == 10 * US && rope->median_ns == 20 * US && rope->alone.max_ns == 60 * US);
    assert_true(rope->mean_ns == 30 * US && rope->p95_ns == 56 * US);
    assert_int_equal((int64_t)rope->bytes_per_s, 33333333);

    const struct report_row *rows = judge_row(&report->kernels, "set_rows");
    assert_true(rows->count == 2 && rows->total_ns == 0 && rows->shared_ns == 100 * US);
    const struct report_row *norm = judge_row(&report->kernels, "norm");
    assert_true(norm->mean_ns == 100 * US && norm->alone.count == 0 && norm->bytes_per_s == 0);
    assert_int_equal(judge_row(&report->mixes, "rope + set_rows")->total_ns, 100 * US);
    assert_int_equal(judge_row(&report->mixes, "rope + upload")->total_ns, 6 * US);
    assert_int_equal(judge_row(&report->operations, "upload")->total_ns, 4 * US);
    assert_contains(judge_note(report, "mostly_shared"), "isolate");
}

static const struct report *grouped(enum report_grouping grouping) {
    return judge_with((struct timeline_options){0}, (struct report_options){.grouping = grouping});
}

static void every_grouping_has_all_the_time(void **state) {
    (void)state;
    judge_pretend("alpha", 7, 0);
    write_mixed_run((struct synthetic_options){0});
    judge_pretend("beta", 8, 0);
    write_mixed_run((struct synthetic_options){0});
    assert_int_equal(judge_row(&grouped(REPORT_BY_LABEL)->groups, "layer/attention")->total_ns, 2 * 190 * US);
    assert_int_equal(judge_row(&grouped(REPORT_BY_LABEL)->groups, "(no label)")->total_ns, 2 * 310 * US);
    assert_int_equal(judge_row(&grouped(REPORT_BY_DEVICE)->groups, "beta: Synthetic GPU")->total_ns, 500 * US);
    assert_int_equal(judge_row(&grouped(REPORT_BY_PROCESS)->groups, "alpha: report_counting[7]")->count, 12);
    assert_int_equal(grouped(REPORT_BY_QUEUE)->groups.count, 2);
    assert_int_equal(judge_row(&grouped(REPORT_BY_SHAPE)->groups, "rope 256x1x1")->total_ns, 2 * 90 * US);
    assert_null(judge_note(judge(), "overlapped"));
}

static void shapes_show_the_push_constants_that_differ(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "matmul", 64);
    synthetic_submit(script, 1);
    for (uint32_t i = 0; i < 5; i++) {
        const uint32_t push[] = {7, i % 2 ? 512 : 2048, 9};
        synthetic_lap(
            script,
            &(struct capture_work){
                .kernel = kernel, .grid = {4, 2, 1}, .push = (const uint8_t *)push, .push_bytes = sizeof push},
            1, 10 * US);
    }
    synthetic_close(script);
    assert_int_equal(judge_row(&grouped(REPORT_BY_SHAPE)->groups, "matmul 4x2x1 @4=2048")->count, 3);
    assert_int_equal(judge_row(&grouped(REPORT_BY_SHAPE)->groups, "matmul 4x2x1 @4=512")->count, 2);
}

static void a_counter_among_the_push_constants_is_no_shape(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "step", 64);
    synthetic_submit(script, 1);
    for (uint32_t i = 0; i < 200; i++) {
        const uint32_t push[] = {i, i % 2};
        const struct capture_work work = {
            .kernel = kernel, .grid = {1, 1, 1}, .push = (const uint8_t *)push, .push_bytes = sizeof push};
        synthetic_lap(script, &work, 1, i == 150 ? MS : 10 * US);
    }
    synthetic_close(script);
    const struct report *report = grouped(REPORT_BY_SHAPE);
    assert_true(report->groups.count == 2 && judge_row(&report->groups, "step 1x1x1 @4=1")->count == 100);
    assert_int_equal(judge_row(&report->kernels, "step")->preempted_count, 1);
}

static void past_the_limits_detail_goes_but_no_time(void **state) {
    (void)state;
    const uint32_t laps = 170000, kernels = 100;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    for (uint32_t i = 0; i < kernels; i++)
        synthetic_kernel(script, "variant", 32 * (i + 1));
    for (uint32_t i = 0; i < laps; i++) {
        if (i % 1000 == 0)
            synthetic_submit(script, 1);
        const struct capture_work works[] = {{.kernel = 1 + i % kernels, .grid = {i, 1, 1}},
                                             {.kernel = 1 + i / kernels % kernels}};
        synthetic_lap(script, works, 2, 10 * US);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(report->counts.timed == 2 * laps && report->grouped_ns == laps * 10 * US);
    assert_true(judge_row(&report->mixes, "(other mixes)")->count > 0);
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "share the row (other mixes)");
    assert_contains(judge_note(report, REPORT_LIMIT_REACHED), "too many different shapes");
}

static void rows_are_sorted_as_asked(void **state) {
    (void)state;
    write_mixed_run((struct synthetic_options){0});
    const char *const firsts[] = {"norm", "rope", "norm", "rope", "rope", "rope", "norm"};
    for (enum report_order order = 0; order <= REPORT_ORDER_NAME; order++) {
        const struct report *report = judge_with((struct timeline_options){0}, (struct report_options){.order = order});
        assert_string_equal(report->kernels.items[0].name, firsts[order]);
    }
}

static void a_kernel_filter_keeps_mixed_laps_whole(void **state) {
    (void)state;
    write_mixed_run((struct synthetic_options){.process.kernel_filter = "set_*, norm"});
    const struct report *report = judge();
    assert_true(report->counts.timed == 5 && report->excluded == 5 && report->kernels.count == 2);
    assert_int_equal(judge_row(&report->mixes, "rope + set_rows")->total_ns, 100 * US);

    report = judge_with((struct timeline_options){.kernel_filter = "norm,rope"}, (struct report_options){0});
    assert_true(report->counts.timed == 3 && report->excluded == 7 && report->grouped_ns == 300 * US);
    assert_int_equal(report->split.unobserved_ns, 190 * US);
    assert_int_equal(report->findings.count, 0);
}

static void a_label_filter_takes_any_level(void **state) {
    (void)state;
    write_mixed_run((struct synthetic_options){0});
    const char *const filters[] = {"layer", "atten*", "layer/attention"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const struct report *report =
            judge_with((struct timeline_options){.label_filter = filters[i]}, (struct report_options){0});
        assert_true(report->counts.timed == 6 && report->excluded == 4 && report->split.window_ns == 210 * US);
    }
    const struct report *none = judge_with((struct timeline_options){.label_filter = "x"}, (struct report_options){0});
    assert_string_equal(none->empty_key, "excluded");
    none = judge_with((struct timeline_options){.kernel_filter = "blur [0=64]"}, (struct report_options){0});
    assert_contains(none->empty_reason, "must be whole");
}

static void a_time_range_keeps_the_laps_that_start_in_it(void **state) {
    (void)state;
    write_mixed_run((struct synthetic_options){0});
    const struct report *report =
        judge_with((struct timeline_options){.from_ns = 30 * US, .to_ns = 110 * US}, (struct report_options){0});
    assert_true(report->counts.timed == 2 && report->counts.missed[CAPTURE_MISS_OUTSIDE_WINDOW] == 8);
    assert_true(report->split.window_ns == 80 * US && report->score == 100);
}

static void overlap_is_flagged_on_both_sides_and_counted_once(void **state) {
    (void)state;
    for (int process = 0; process < 3; process++) {
        struct synthetic *script = judge_script((struct synthetic_options){.first_uuid = process == 2});
        const uint32_t kernel = synthetic_kernel(script, (const char *[]){"early", "late", "elsewhere"}[process], 64);
        script->now_ns += process * 250 * US;
        synthetic_submit(script, 1);
        for (int i = 0; i < 4; i++)
            synthetic_dispatch(script, kernel, 100 * US);
        synthetic_close(script);
    }
    const struct report *report = judge();
    assert_int_equal(judge_row(&report->kernels, "early")->overlapped_count, 2);
    assert_int_equal(judge_row(&report->kernels, "late")->overlapped_count, 2);
    assert_int_equal(judge_row(&report->kernels, "elsewhere")->overlapped_count, 0);
    assert_int_equal(report->devices.items[0].usage.busy_ns, 650 * US);
    assert_int_equal(report->devices.items[0].usage.total_ns, 800 * US);
    assert_int_equal(report->devices.items[0].queues.items[1].usage.busy_ns, 400 * US);
    assert_string_equal(report->devices.items[1].title, "Synthetic GPU #2");
    assert_non_null(judge_note(report, "overlapped"));
}

static void only_outliers_of_one_shape_are_possibly_preempted(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "blur", 64);
    synthetic_submit(script, 1);
    for (int i = 0; i < 100; i++) {
        synthetic_dispatch(script, kernel, i % 50 == 7 ? 2010 * US : 10 * US);
        if (i % 10 == 0)
            synthetic_lap(script, &(struct capture_work){.kernel = kernel, .grid = {9999, 1, 1}}, 1, 3 * MS);
    }
    synthetic_close(script);
    const struct report_row *row = judge_row(&judge()->kernels, "blur");
    assert_true(row->preempted_count == 2 && row->preempted_ns == 4 * MS);
}

static void uncertain_laps_give_a_median_only_if_there_are_no_others(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernels[] = {synthetic_kernel(script, "mostly_sure", 64),
                                synthetic_kernel(script, "never_sure", 64)};
    synthetic_submit(script, 1);
    for (int i = 0; i < 20; i++)
        synthetic_dispatch(script, kernels[0], 10 * US);
    for (int i = 0; i < 2; i++) {
        capture_write_lap(script->writer,
                          &(struct capture_lap){script->free_ns[1] + i * MS, MS, CAPTURE_LAP_UNCERTAIN, 1, NULL});
        capture_write_work(script->writer, &(struct capture_work){.kernel = kernels[i], .grid = {256, 1, 1}});
    }
    synthetic_close(script);
    const struct report *report = judge();
    const struct report_row *row = judge_row(&report->kernels, "mostly_sure");
    assert_true(row->total_ns == 1200 * US && row->alone.max_ns == 10 * US && row->preempted_count == 0);
    assert_int_equal(judge_row(&report->kernels, "never_sure")->median_ns, MS);
    assert_non_null(judge_note(report, "uncertain"));
}

static void expect_empty(const char *key) {
    const struct report *report = judge();
    assert_string_equal(report->empty_key, key);
    assert_non_null(report->no_score_reason);
    assert_null(strchr(report->empty_reason, ':')); /* every view puts a colon before it */
    assert_contains(judge_render(report, render_summary, (struct render_options){0}), "Nothing was timed");
}

static void an_empty_run_says_why(void **state) {
    (void)state;
    synthetic_close(judge_script((struct synthetic_options){.process.source = CAPTURE_SOURCE_LIBRARY}));
    expect_empty("layer_not_loaded");
    capture_writer_close(fixture_writer(0));
    expect_empty("no_device");
    synthetic_close(judge_script((struct synthetic_options){0}));
    expect_empty("no_dispatches");
    const enum capture_miss_reason reasons[] = {CAPTURE_MISS_BAD_STAMPS, CAPTURE_MISS_NO_TIMESTAMPS};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        struct synthetic *script = judge_script((struct synthetic_options){0});
        capture_write_miss(script->writer, &(struct capture_miss){reasons[i], 3});
        synthetic_close(script);
        expect_empty(i ? "no_timestamps" : "untimed");
    }
    assert_int_equal(judge()->untimed, 6);
}

static void what_the_layer_noted_is_said(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const struct capture_check refused = {.verdict = CAPTURE_VERDICT_REFUSED, .end_stamp_ns = 1400};
    const struct capture_check drains = {.verdict = CAPTURE_VERDICT_PROVED, .end_stamp_drains = true};
    capture_write_queue(script->writer, &(struct capture_queue){.id = 1, .device = 1, .check = refused});
    capture_write_queue(
        script->writer,
        &(struct capture_queue){.id = 2, .device = 1, .placement = CAPTURE_PLACEMENT_LAUNCH, .check = drains});
    capture_write_note(script->writer, &(struct capture_note){CAPTURE_NOTE_UNKNOWN_COMMAND, "vkCmdNovelEXT"});
    capture_write_note(script->writer, &(struct capture_note){CAPTURE_NOTE_WARNING, "Something odd."});
    capture_write_clock(script->writer, &(struct capture_clock){.device = 1, .error_ns = 30 * US});
    const uint32_t kernel = synthetic_kernel(script, "blur", 64);
    for (uint32_t queue = 1; queue <= 2; queue++) {
        synthetic_submit(script, queue);
        synthetic_dispatch(script, kernel, MS);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_string_equal(report->placement, "mixed");
    assert_contains(judge_note(report, "end_stamps"), "refused launch stamps): each adds about 1.40 µs");
    assert_contains(judge_note(report, "end_stamp_drains"), "drains");
    assert_contains(judge_note(report, "unknown_commands"), "vkCmdNovelEXT");
    assert_contains(judge_note(report, "warning"), "Something odd.");
    assert_contains(judge_note(report, "uncalibrated"), "30.0 µs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(totals_count_a_group_once),
        JUDGE_TEST(every_grouping_has_all_the_time),
        JUDGE_TEST(shapes_show_the_push_constants_that_differ),
        JUDGE_TEST(a_counter_among_the_push_constants_is_no_shape),
        JUDGE_TEST(past_the_limits_detail_goes_but_no_time),
        JUDGE_TEST(rows_are_sorted_as_asked),
        JUDGE_TEST(a_kernel_filter_keeps_mixed_laps_whole),
        JUDGE_TEST(a_label_filter_takes_any_level),
        JUDGE_TEST(a_time_range_keeps_the_laps_that_start_in_it),
        JUDGE_TEST(overlap_is_flagged_on_both_sides_and_counted_once),
        JUDGE_TEST(only_outliers_of_one_shape_are_possibly_preempted),
        JUDGE_TEST(uncertain_laps_give_a_median_only_if_there_are_no_others),
        JUDGE_TEST(an_empty_run_says_why),
        JUDGE_TEST(what_the_layer_noted_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
