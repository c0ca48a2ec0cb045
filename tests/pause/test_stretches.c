/* A pause is in no figure of a report, and each stretch has its own score. */
#include <math.h>
#include <vklap/vklap.h>

#include "diff/pace.h"
#include "judge.h"
#include "scratch.h"

enum {
    PARTS = 3, /* submissions of a step */
    STEP_NS = 1500000,
};

static struct synthetic *script;
static uint32_t kernels[PARTS];

static void begin(struct synthetic_options options) {
    script = judge_script(options);
    const char *const names[PARTS] = {"first", "second", "third"};
    for (int i = 0; i < PARTS; i++)
        kernels[i] = synthetic_kernel(script, names[i], 64);
}

/* Submissions `from` to `to` of a step, which takes STEP_NS with 460 µs on the host. */
static void play_parts(int from, int to, int64_t host_ns) {
    script->now_ns += host_ns;
    for (int i = from; i < to; i++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernels[i], i ? 250 * US : 500 * US);
    }
    synthetic_wait(script);
}

static void play_steps(int count, int64_t host_ns) {
    while (count--)
        play_parts(0, PARTS, host_ns);
}

static void pause_for(int64_t ns) {
    synthetic_pause(script, ns, 100);
}

static const struct report *finish(void) {
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(scratch_remove("run"));
    return report;
}

static const struct report *play_plain(int steps, int64_t host_ns) {
    begin((struct synthetic_options){0});
    play_steps(steps, host_ns);
    return finish();
}

static const struct report *play_two(int64_t pause_ns) {
    begin((struct synthetic_options){0});
    pause_for(pause_ns);
    play_steps(40, 460 * US);
    pause_for(pause_ns);
    play_steps(40, 3000 * US);
    pause_for(pause_ns);
    return finish();
}

static void each_stretch_scores_as_it_would_alone(void **state) {
    (void)state;
    const struct report *report = play_two(60 * NS_PER_S);
    assert_true(report->stretch_count == 3 && report->excluded == 300 && !report->split.unobserved_ns);
    const struct report *alone[] = {play_plain(40, 460 * US), play_plain(40, 3000 * US)};
    for (size_t i = 0; i < COUNT_OF(alone); i++) {
        const struct report_stretch *stretch = &report->stretches.items[i];
        assert_int_equal(stretch->window_ns, alone[i]->split.window_ns - 20 * US); /* less the first launch */
        assert_true(stretch->scored && fabs(stretch->score - alone[i]->score) < 0.05);
        assert_true(stretch->number == i + 1 && stretch->dispatches == 120);
    }
    assert_int_equal(report->stretches.items[1].start_ns - report->stretches.items[0].end_ns, 60 * NS_PER_S);
    assert_true(!report->stretches.items[2].scored && report->stretches.items[2].end_ns == INT64_MAX);
    assert_int_equal(report->split.window_ns,
                     report->stretches.items[0].window_ns + report->stretches.items[1].window_ns);
    assert_int_equal(report->graph.critical_ns, report->split.window_ns);
    assert_contains(judge_render(report, render_text, (struct render_options){0}),
                    "2. from 60.059s to 60.222s: score 26,");
}

static void the_length_of_a_pause_changes_nothing(void **state) {
    (void)state;
    const struct report *brief = play_two(US), *lasting = play_two(3600 * NS_PER_S);
    assert_true(brief->score == lasting->score && brief->steps.score == lasting->steps.score);
    assert_memory_equal(brief->split.lost_ns, lasting->split.lost_ns, sizeof brief->split.lost_ns);
    assert_memory_equal(&brief->devices.items->usage, &lasting->devices.items->usage, sizeof(struct report_usage));
    assert_true(brief->steps.mean_ns == lasting->steps.mean_ns && brief->steps.p95_ns == lasting->steps.p95_ns);
    assert_int_equal(brief->graph.host_ns, lasting->graph.host_ns);
    ARRAY_EACH (finding, &lasting->findings)
        ARRAY_EACH (example, &finding->examples)
            assert_true(example->duration_ns < 4 * MS);
}

static void a_half_step_is_no_step(void **state) {
    (void)state;
    for (int cut = 0; cut < PARTS * PARTS; cut++) {
        const int before = cut / PARTS, after = cut % PARTS; /* parts of a step, on either side of the whole ones */
        if (before + after >= PARTS)
            continue;
        begin((struct synthetic_options){0});
        for (int stretch = 0; stretch < 5; stretch++) {
            pause_for(NS_PER_S);
            if (before)
                play_parts(PARTS - before, PARTS, 0);
            play_steps(6, 460 * US);
            if (after)
                play_parts(0, after, 460 * US);
        }
        const struct report_steps steps = finish()->steps;
        assert_true(steps.dispatches == PARTS && steps.mean_ns == STEP_NS && steps.p95_ns == STEP_NS);
        assert_int_equal(steps.count, 30);
    }
}

/* Work that was submitted while paused runs between the two, with no record. */
static void a_deep_queue_runs_on_past_the_turns(void **state) {
    (void)state;
    begin((struct synthetic_options){0});
    for (int stretch = 0; stretch < 3; stretch++) {
        for (int i = 0; i < 10; i++) {
            synthetic_submit(script, 1);
            synthetic_dispatch(script, kernels[0], MS);
        }
        pause_for(10 * US);
        script->free_ns[1] += 50 * MS;
    }
    const struct report *report = finish();
    assert_true(report->split.paused_ns == 100 * MS && report->split.window_ns == 30 * MS + 20 * US);
    for (int i = 0; i < 3; i++)
        assert_true(report->stretches.items[i].dispatches == 10 && report->stretches.items[i].score == 100);
}

static void thousands_of_stretches_are_counted_and_the_newest_listed(void **state) {
    (void)state;
    begin((struct synthetic_options){0});
    for (int i = 0; i < 5000; i++) {
        pause_for(NS_PER_S);
        play_steps(2 + i % 2, 460 * US);
    }
    const struct report *report = finish();
    assert_true(report->stretch_count == 5000 && report->stretches.count == REPORT_LISTED_STRETCHES);
    ARRAY_EACH (stretch, &report->stretches)
        assert_int_equal(stretch->dispatches, (3 - stretch->number % 2) * PARTS);
    assert_true(report->stretches.items->number == 4001 && report->steps.count == 12500);
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "5,000 stretches");
}

static void a_time_range_keeps_its_stretches(void **state) {
    (void)state;
    begin((struct synthetic_options){0});
    for (int i = 0; i < 5; i++) {
        play_steps(4, 0);
        pause_for(NS_PER_S);
    }
    synthetic_close(script);
    const struct report *report =
        judge_with((struct timeline_options){.from_ns = 500 * MS, .to_ns = 2500 * MS}, (struct report_options){0});
    assert_true(report->stretch_count == 2 && report->stretches.items[1].dispatches == 12);
    assert_true(report->split.window_ns < 9 * MS);
}

static void a_diff_sees_no_pause_between_two_devices(void **state) {
    (void)state;
    begin((struct synthetic_options){.device_count = 2});
    for (uint32_t device = 0; device < 2; device++) {
        synthetic_submit(script, 1 + device * SYNTHETIC_QUEUES_PER_DEVICE);
        synthetic_dispatch(script, kernels[0], 10 * MS);
        synthetic_wait(script);
        pause_for(NS_PER_S);
    }
    assert_in_range(diff_pace_of(finish()).of_run[DIFF_ELAPSED].ns, 20 * MS, 21 * MS);
}

static void the_c_api_lists_the_stretches(void **state) {
    (void)state;
    begin((struct synthetic_options){0});
    play_steps(4, 460 * US);
    pause_for(NS_PER_S);
    play_steps(8, 0);
    synthetic_close(script);
    VklapPerformanceAnalysisReport *whole = vklap_report_from_folder("run", NULL);
    assert_int_equal(whole->stretch_count, 2);
    for (size_t i = 0; i < whole->stretch_count; i++) {
        const VklapStretch *stretch = whole->stretches[i];
        assert_true(stretch->number == i + 1 && stretch->dispatches == 12 * (i + 1) &&
                    (stretch->end_ns == 0) == (i == 1));
        VklapPerformanceAnalysisReport *part = vklap_report_from_folder(
            "run", &(VklapReportOptions){.from_ns = stretch->start_ns, .to_ns = stretch->end_ns});
        assert_true(stretch->has_score && fabs(vklap_report_overall_performance_score(part) - stretch->score) < 0.01);
        vklap_report_free(part);
    }
    vklap_report_free(whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(each_stretch_scores_as_it_would_alone),
        JUDGE_TEST(the_length_of_a_pause_changes_nothing),
        JUDGE_TEST(a_half_step_is_no_step),
        JUDGE_TEST(a_deep_queue_runs_on_past_the_turns),
        JUDGE_TEST(thousands_of_stretches_are_counted_and_the_newest_listed),
        JUDGE_TEST(a_time_range_keeps_its_stretches),
        JUDGE_TEST(a_diff_sees_no_pause_between_two_devices),
        JUDGE_TEST(the_c_api_lists_the_stretches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
