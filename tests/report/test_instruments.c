/* What each way of timing gives a report: ordered laps, priced stamps and the kernels' own clocks. */
#include <string.h>
#include <vklap/vklap.h>

#include "diff/diff.h"
#include "judge.h"
#include "render/live/live.h"

enum {
    ROUNDS = 100,
    FIRST = 1, /* the kernels that begin() defines */
    SECOND,
    THIRD,
};

static struct synthetic *begin_in(const char *folder, struct synthetic_options options) {
    options.start_ns = JUDGE_START_NS;
    struct synthetic *script = synthetic_open(folder, &options);
    synthetic_kernel(script, "first", 64);
    synthetic_kernel(script, "second", 64);
    synthetic_kernel(script, "third", 64);
    synthetic_submit(script, 1);
    return script;
}

static struct synthetic *begin(struct synthetic_options options) {
    return begin_in("run", options);
}

static const struct report *end(struct synthetic *script) {
    synthetic_close(script);
    return judge();
}

static void run_clocked(struct synthetic *script, uint32_t kernel, int64_t running_ns, int64_t gap_ns) {
    synthetic_clocked(script, &(struct synthetic_call){kernel, 0, running_ns}, 1, running_ns + gap_ns);
}

static void ordered_groups_share_no_time(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){.placement = CAPTURE_PLACEMENT_BUFFER});
    synthetic_ordered(script, (uint32_t[]){FIRST, SECOND, FIRST}, 3, 300 * US);
    synthetic_ordered(script, (uint32_t[]){THIRD, THIRD}, 2, 80 * US);
    synthetic_group(script, (uint32_t[]){FIRST, SECOND}, 2, 20 * US);
    const struct report *report = end(script);
    const struct report_row *first = judge_row(&report->kernels, "first"),
                            *third = judge_row(&report->kernels, "third");
    assert_true(first->count == 3 && first->ordered_count == 2 && first->total_ns == 0 && first->shared_ns == 20 * US);
    assert_true(third->mean_ns == 40 * US && third->own_groups == 2 && third->alone.count == 0);
    assert_int_equal(judge_row(&report->mixes, "first, second (in turn)")->total_ns, 300 * US);
    assert_int_equal(judge_row(&report->mixes, "first + second")->total_ns, 20 * US);
    assert_int_equal(report->mixed_ns, 20 * US);
    assert_null(judge_note(report, "mostly_shared"));
    assert_contains(judge_note(report, "timed_in_turn"), "75.0% of the time");
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "placement buffer,");
}

static void each_ordered_group_has_a_launch(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){.placement = CAPTURE_PLACEMENT_BUFFER});
    for (int i = 0; i < ROUNDS; i++)
        synthetic_ordered(script, (uint32_t[]){FIRST, FIRST, FIRST}, 3, 9 * US);
    const struct report_finding *finding = judge_finding(end(script), REPORT_TINY_DISPATCHES);
    assert_int_equal(finding->count, 3 * ROUNDS);
    assert_int_equal(finding->lost_ns, 3 * ROUNDS * SYNTHETIC_LAUNCH_FLOOR_NS);
}

static void launches_of_different_kernels_in_one_lap_are_judged_by_their_mean(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){.placement = CAPTURE_PLACEMENT_BUFFER});
    for (int i = 0; i < ROUNDS; i++)
        synthetic_ordered(script, (uint32_t[]){FIRST, SECOND, THIRD}, 3, 9 * US);
    assert_contains(judge_finding(end(script), REPORT_TINY_DISPATCHES)->evidence, "judged by their mean");
}

static void a_priced_stamp_is_a_cause_and_no_part_of_a_call(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){.priced_stamp_ns = 750});
    for (int i = 0; i < ROUNDS; i++) {
        synthetic_dispatch(script, FIRST, 5750);
        synthetic_transfer(script, CAPTURE_WORK_COPY, 64, 2750);
    }
    synthetic_dispatch(script, THIRD, 400);
    script->lap_flags = CAPTURE_LAP_END_STAMP;
    synthetic_dispatch(script, SECOND, 5 * US + SYNTHETIC_END_STAMP_NS);
    script->lap_flags |= CAPTURE_LAP_LAUNCH_TO_END;
    synthetic_dispatch(script, SECOND, 5 * US);
    const struct report *report = end(script);
    assert_int_equal(judge_row(&report->kernels, "first")->median_ns, 5 * US);
    assert_int_equal(judge_row(&report->kernels, "second")->total_ns, 2 * 5 * US);
    assert_int_equal(judge_row(&report->kernels, "third")->total_ns, 100);
    assert_int_equal(judge_finding(report, REPORT_TRANSFER_HEAVY)->lost_ns, ROUNDS * 2 * US);
    assert_int_equal(report->split.stamps_ns, 2 * ROUNDS * 750 + 300 + SYNTHETIC_END_STAMP_NS);
    assert_int_equal(report->stamps_ns, report->split.stamps_ns);
    assert_int_equal(report->grouped_ns + report->stamps_ns, report->devices.items[0].usage.total_ns);
    assert_contains(judge_note(report, REPORT_COSTLY_STAMPS), "--sample 10");
}

static void inside_mode_is_suggested_where_the_device_can_do_it(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){.priced_stamp_ns = 750, .has_inside_features = true});
    for (int i = 0; i < ROUNDS; i++)
        synthetic_group(script, (uint32_t[]){FIRST, SECOND}, 2, 10 * US);
    const struct report *report = end(script);
    assert_int_equal(report->instrument, REPORT_TIMESTAMPS);
    assert_int_equal(judge_row(&report->kernels, "first")->shared_ns, ROUNDS * 9250);
    assert_contains(judge_note(report, REPORT_COSTLY_STAMPS), "--mode inside");
    assert_contains(judge_note(report, "mostly_shared"), "--mode inside");
    assert_contains(judge_render(report, render_json, (struct render_options){0}), "\"running_count\":\tnull");
}

static void overlapped_kernels_split_their_lap_by_their_own_times(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE, .priced_stamp_ns = 750});
    for (int i = 0; i < ROUNDS; i++)
        synthetic_clocked(script, (struct synthetic_call[]){{FIRST, 0, 1 * US}, {SECOND, 100, 99 * US}}, 2, 102 * US);
    const struct report *report = end(script);
    const struct report_row *first = judge_row(&report->kernels, "first"),
                            *second = judge_row(&report->kernels, "second");
    assert_true(first->running_count == ROUNDS && first->running_ns == ROUNDS * US && first->median_ns == 1020);
    assert_true(report_mean_running_ns(second) == 99 * US && second->mean_ns == 100980);
    assert_true(!first->shared_ns && !report->mixes.count && !report->stamps_ns && !report->no_score_reason);
    assert_false(judge_has_finding(report, REPORT_TINY_DISPATCHES));
    const struct report_finding *finding = judge_finding(report, REPORT_BARRIER_GAPS);
    assert_int_equal(finding->lost_ns, (ROUNDS - 1) * 2900);
    assert_string_equal(finding->subjects.items[0].name, "second");
    assert_null(finding->subjects.items[0].next);
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "In: the gaps after second");

    const struct report *narrowed =
        judge_with((struct timeline_options){.kernel_filter = "first"}, (struct report_options){0});
    assert_int_equal(narrowed->grouped_ns, first->total_ns);

    VklapPerformanceAnalysisReport *public = vklap_report_from_folder("run", NULL);
    assert_string_equal(public->instrument, "kernel_clocks");
    assert_true(public->kernel_count == 2 && public->kernels[1]->total_ns == ROUNDS * 1020);
    assert_true(public->kernels[1]->running_ns == ROUNDS * US && public->kernels[1]->running_count == ROUNDS);
    vklap_report_free(public);
}

static void the_empty_gpu_costs_points_and_names_the_pairs(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE});
    for (int i = 0; i < ROUNDS; i++) {
        run_clocked(script, FIRST, 5 * US, 1000);
        run_clocked(script, SECOND, 5 * US, 3000);
        run_clocked(script, THIRD, 5 * US, 2000);
    }
    const struct report *report = end(script);
    const struct report_finding *finding = judge_finding(report, REPORT_BARRIER_GAPS);
    assert_true(report->findings.count == 1 && !finding->is_estimate && finding->count == 3 * ROUNDS - 1);
    assert_int_equal(finding->lost_ns, ROUNDS * 6 * US - 2000); /* no barrier follows the last */
    assert_int_equal(report->split.useful_ns, ROUNDS * 15 * US);
    assert_int_equal(finding->subjects.items[0].ns, ROUNDS * 3 * US);
    assert_contains(finding->evidence, "Fusing second with the third after it would close 300 µs");
    const char *text = judge_render(report, render_text, (struct render_options){0});
    assert_contains(text, "second then third (300 µs), third then first (198 µs), first then second (100 µs)");
    assert_contains(text, "600 µs of it empty between kernels");
    assert_contains(text, "by kernel clocks");
    assert_contains(text, "running");
}

static void no_time_is_both_a_gap_and_a_launch(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE});
    for (int i = 0; i < ROUNDS; i++)
        run_clocked(script, FIRST, 1200, 1400);
    const struct report *report = end(script);
    assert_int_equal(judge_finding(report, REPORT_BARRIER_GAPS)->lost_ns, (ROUNDS - 1) * 1400);
    assert_int_equal(judge_finding(report, REPORT_TINY_DISPATCHES)->lost_ns,
                     ROUNDS * (SYNTHETIC_LAUNCH_FLOOR_NS - 1400));
    assert_int_equal(report->split.useful_ns, ROUNDS * (2600 - SYNTHETIC_LAUNCH_FLOOR_NS));
}

static void a_pause_or_another_queue_s_work_is_no_barrier_gap(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE});
    for (int i = 0; i < ROUNDS; i++)
        run_clocked(script, FIRST, 10 * US, i == 7 ? 2 * MS : 2 * US);
    const int64_t end_ns = script->free_ns[1];
    synthetic_submit(script, 1);
    for (int i = 0; i < ROUNDS; i++)
        run_clocked(script, FIRST, 10 * US, 2 * US);
    synthetic_submit_after(script, 2, 0, end_ns);
    run_clocked(script, SECOND, ROUNDS * 12 * US, 0);
    const struct report *report = end(script);
    assert_int_equal(judge_finding(report, REPORT_BARRIER_GAPS)->lost_ns,
                     (ROUNDS - 2) * 2 * US + 10 * SYNTHETIC_LAUNCH_FLOOR_NS);
    assert_int_equal(report->split.useful_ns, ROUNDS * 22 * US);
    assert_contains(judge_note(report, "much_unexplained"), "pauses too long for a barrier");
}

/* Makes a pair of each two of `count` new kernels, in both orders. */
static void run_every_pair(struct synthetic *script, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        synthetic_kernel(script, "other", 1 + i);
    for (uint32_t i = 0; i < count * count; i++) {
        if (i % count == 0)
            synthetic_submit(script, 1);
        run_clocked(script, THIRD + 1 + i / count, 5 * US, US);
        run_clocked(script, THIRD + 1 + i % count, 5 * US, US);
    }
}

static void run_first_then_second(struct synthetic *script) {
    synthetic_submit(script, 1);
    for (int i = 0; i < ROUNDS; i++) {
        run_clocked(script, FIRST, 5 * US, 3 * US);
        run_clocked(script, SECOND, 5 * US, US);
    }
}

static void a_known_pair_is_followed_past_the_limit(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE});
    run_first_then_second(script);
    run_every_pair(script, 260);
    run_first_then_second(script);
    const struct report_finding *finding = judge_finding(end(script), REPORT_BARRIER_GAPS);
    assert_contains(finding->evidence, "Fusing first with the second after it would close 600 µs");
    assert_contains(finding->evidence, "too many pairs");
}

static void tuning_leaves_room_for_the_pairs_that_follow(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE});
    for (uint32_t i = 0; i < 40000; i++) {
        if (i % 1000 == 0)
            synthetic_submit(script, 1);
        const uint32_t candidate = synthetic_kernel(script, "candidate", 1 + i);
        run_clocked(script, candidate, 5 * US, US);
        run_clocked(script, candidate, 5 * US, US);
    }
    run_first_then_second(script);
    const struct report_finding *finding = judge_finding(end(script), REPORT_BARRIER_GAPS);
    assert_contains(finding->evidence, "Fusing first with the second after it would close 300 µs");
    assert_null(strstr(finding->evidence, "too many pairs"));
}

static const char *top_of(const struct report *report) {
    static char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    const struct live_view view = {.report = report};
    assert_true(live_write_head(out, &view) && live_write_table(out, &view));
    fclose(out);
    return text;
}

static void top_and_prometheus_have_running_time(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE});
    for (int i = 0; i < ROUNDS; i++)
        run_clocked(script, FIRST, 3600, 1400);
    script->fallback = CAPTURE_FALLBACK_NO_CODE;
    synthetic_dispatch(script, SECOND, 10 * US);
    const struct report *report = end(script);
    assert_contains(top_of(report), "3.60 µs");
    assert_contains(top_of(report), "Stamps timed 1 dispatch of second");
    char text[16384];
    FILE *out = fmemopen(text, sizeof text, "w");
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
    assert_true(render_prometheus(out, &(struct render_input){.report = report, .timeline = timeline}));
    timeline_close(timeline);
    fclose(out);
    assert_contains(text, "vklap_kernel_running_dispatches_total{run=\"run\",kernel=\"first\"} 100\n");
    assert_contains(text, "vklap_kernel_running_seconds_total{run=\"run\",kernel=\"first\"} 0.000360000\n");
    assert_null(strstr(text, "running_seconds_total{run=\"run\",kernel=\"second\"}"));
}

static void what_stamps_timed_is_listed_with_its_reason(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){SYNTHETIC_INSIDE, .priced_stamp_ns = 750});
    run_clocked(script, FIRST, 10 * US, 1 * US);
    synthetic_dispatch(script, FIRST, 10 * US);
    synthetic_transfer(script, CAPTURE_WORK_COPY, 64, 2 * US);
    script->fallback = CAPTURE_FALLBACK_NO_CODE;
    synthetic_dispatch(script, SECOND, 10 * US);
    synthetic_group(script, (uint32_t[]){THIRD, THIRD}, 2, 10 * US);
    const struct report *report = end(script);
    assert_true(report->instrument == REPORT_KERNEL_CLOCKS && report->fallbacks.count == 3);
    assert_true(judge_row(&report->kernels, "first")->running_count == 1 && report->stamps_ns == 4 * 750);
    assert_int_equal(judge_row(&report->kernels, "second")->running_count, 0);
    const char *text = judge_render(report, render_text, (struct render_options){0});
    assert_contains(text, "Stamps timed 3 dispatches of third, second: the program gave a binary");
    assert_contains(text, "Stamps timed 1 dispatch of first: it ran beside");
    assert_contains(judge_render(report, render_json, (struct render_options){0}), "\"reason\":\t\"no_code\"");
    assert_null(judge_note(report, "inside_fell_back"));
}

static void a_mode_that_fell_back_says_so(void **state) {
    (void)state;
    struct synthetic *script = begin((struct synthetic_options){.process.mode = CAPTURE_MODE_INSIDE,
                                                                .kernel_clock = CAPTURE_KERNEL_CLOCK_NOT_STEADY,
                                                                .has_inside_features = true});
    synthetic_group(script, (uint32_t[]){FIRST, SECOND}, 2, 10 * US);
    const struct report *report = end(script);
    assert_true(report->instrument == REPORT_TIMESTAMPS && !report->fallbacks.count && !report->no_score_reason);
    assert_contains(judge_note(report, "inside_fell_back"), "does not keep step");
    assert_contains(judge_note(report, "mostly_shared"), "--mode isolate");
}

static void write_overlapped(const char *folder, int64_t second_ns) {
    struct synthetic *script = begin_in(folder, (struct synthetic_options){SYNTHETIC_INSIDE});
    for (int i = 0; i < ROUNDS; i++)
        synthetic_clocked(script, (struct synthetic_call[]){{FIRST, 0, 100 * US}, {SECOND, 0, second_ns}}, 2, 102 * US);
    synthetic_close(script);
}

static struct diff diff_of(const char *const *old, const char *const *new) {
    struct diff diff;
    assert_true(diff_build(
        &diff, &(struct diff_options){.paths = {old, new}, .run_count = {1, 1}, .has_limit = true, .limit = 0.05}));
    return diff;
}

/* When `second` gets faster, `first` takes more of the lap that they split. */
static void a_diff_judges_by_running_time(void **state) {
    (void)state;
    static const char *const folders[] = {"old", "new"};
    write_overlapped("old", 50 * US);
    write_overlapped("new", 20 * US);
    struct diff diff = diff_of(&folders[0], &folders[1]);
    const struct diff_row *second = &diff.rows.items[0], *first = &diff.rows.items[1];
    assert_true(diff.regression_count == 0 && diff.notes.count == 0);
    assert_true(second->verdict == DIFF_FASTER && second->running_ns[DIFF_NEW] == 20 * US);
    assert_true(first->verdict == DIFF_WITHIN_NOISE && first->estimate.call_ns[DIFF_NEW] == 85 * US);
    diff_free(&diff);
    diff = diff_of(&folders[1], &folders[0]);
    assert_true(diff.regression_count == 1 && strcmp(diff.rows.items[0].name, "second") == 0);
    diff_free(&diff);
}

static void a_diff_says_when_the_instruments_differ(void **state) {
    (void)state;
    static const char *const folders[] = {"old", "new"};
    struct synthetic *stamped = begin_in("old", (struct synthetic_options){.priced_stamp_ns = 750});
    struct synthetic *clocked = begin_in("new", (struct synthetic_options){SYNTHETIC_INSIDE});
    for (int i = 0; i < ROUNDS; i++) {
        synthetic_dispatch(stamped, FIRST, 5750);
        run_clocked(clocked, FIRST, 3600, 1400);
    }
    synthetic_close(stamped);
    synthetic_close(clocked);
    struct diff diff = diff_of(&folders[0], &folders[1]);
    const struct diff_row *row = diff.rows.items;
    assert_true(row->change == 0 && row->running_ns[DIFF_OLD] == 0 && row->running_ns[DIFF_NEW] == 3600);
    assert_string_equal(diff.notes.items[0].key, "instrument_differs");
    assert_contains(diff.notes.items[0].text, "kernel clocks in new");
    diff_free(&diff);
}

static void write_two(const char *folder, struct synthetic_options options, bool is_second_clocked) {
    struct synthetic *script = begin_in(folder, options);
    for (int i = 0; i < ROUNDS; i++) {
        run_clocked(script, FIRST, 3600, 1400);
        if (is_second_clocked)
            run_clocked(script, SECOND, 3600, 1400);
        else
            synthetic_dispatch(script, SECOND, 5 * US);
    }
    synthetic_close(script);
}

static void a_diff_names_the_kernels_that_were_timed_in_other_ways(void **state) {
    (void)state;
    static const char *const folders[] = {"old", "new", "grouped"};
    write_two("old", (struct synthetic_options){SYNTHETIC_INSIDE}, true);
    write_two("new", (struct synthetic_options){SYNTHETIC_INSIDE}, false);
    struct diff diff = diff_of(&folders[0], &folders[1]);
    assert_int_equal(diff.notes.count, 1);
    assert_contains(diff.notes.items[0].text, "by stamps on the other, which changes times by itself: second.");
    diff_free(&diff);

    struct synthetic *script = begin_in("grouped", (struct synthetic_options){.placement = CAPTURE_PLACEMENT_BUFFER});
    synthetic_group(script, (uint32_t[]){FIRST, SECOND}, 2, 10 * US);
    synthetic_close(script);
    diff = diff_of(&folders[2], &folders[0]);
    assert_int_equal(diff.notes.count, 5); /* the instrument, the mode, this, and one for each total */
    assert_contains(diff.notes.items[2].text, "Not compared, for lack of a time of their own on one side: first and 1");
    assert_string_equal(diff.notes.items[3].key, DIFF_TOTAL_TOO_NOISY);
    assert_string_equal(diff.notes.items[4].key, DIFF_TOTAL_TOO_NOISY);
    diff_free(&diff);
}

/* The size cap removes laps, and their totals must be those that the report would have given. */
static void totals_of_removed_parts_follow_the_same_rules(void **state) {
    (void)state;
    const int64_t rounds = 60000;
    struct synthetic *script =
        begin((struct synthetic_options){SYNTHETIC_INSIDE, .priced_stamp_ns = 750, .size_cap_bytes = 1 << 20});
    for (int64_t i = 0; i < rounds; i++) {
        synthetic_submit(script, 1);
        synthetic_clocked(script, (struct synthetic_call[]){{FIRST, 0, 1 * US}, {SECOND, 0, 3 * US}}, 2, 8 * US);
        synthetic_dispatch(script, FIRST, 5750);
        synthetic_ordered(script, (uint32_t[]){FIRST, THIRD}, 2, 9 * US);
    }
    synthetic_close(script);
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
    const struct report *report = report_build(timeline, &(struct report_options){0});
    const struct timeline_rolled_over *gone = timeline_run(timeline)->rolled_over.items;
    assert_true(report->counts.missed[CAPTURE_MISS_ROLLED_OVER] > 0 && strcmp(gone->kernel->name, "first") == 0);
    assert_int_equal(gone->total_ns + judge_row(&report->kernels, "first")->total_ns, rounds * 7 * US);
    assert_int_equal(gone->shared_ns, 0);
    report_release(report);
    timeline_close(timeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(ordered_groups_share_no_time),
        JUDGE_TEST(each_ordered_group_has_a_launch),
        JUDGE_TEST(launches_of_different_kernels_in_one_lap_are_judged_by_their_mean),
        JUDGE_TEST(a_priced_stamp_is_a_cause_and_no_part_of_a_call),
        JUDGE_TEST(inside_mode_is_suggested_where_the_device_can_do_it),
        JUDGE_TEST(overlapped_kernels_split_their_lap_by_their_own_times),
        JUDGE_TEST(the_empty_gpu_costs_points_and_names_the_pairs),
        JUDGE_TEST(no_time_is_both_a_gap_and_a_launch),
        JUDGE_TEST(a_pause_or_another_queue_s_work_is_no_barrier_gap),
        JUDGE_TEST(a_known_pair_is_followed_past_the_limit),
        JUDGE_TEST(tuning_leaves_room_for_the_pairs_that_follow),
        JUDGE_TEST(top_and_prometheus_have_running_time),
        JUDGE_TEST(what_stamps_timed_is_listed_with_its_reason),
        JUDGE_TEST(a_mode_that_fell_back_says_so),
        JUDGE_TEST(a_diff_judges_by_running_time),
        JUDGE_TEST(a_diff_says_when_the_instruments_differ),
        JUDGE_TEST(a_diff_names_the_kernels_that_were_timed_in_other_ways),
        JUDGE_TEST(totals_of_removed_parts_follow_the_same_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
