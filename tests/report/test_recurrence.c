/* What recurs and what does not, and what filled a gap, on scripts whose every nanosecond is known. */
#include <string.h>

#include "judge.h"

enum {
    THREAD = 100, /* the script's */
    STEPS = 50,
};

static struct synthetic *script;
static uint32_t kernel;

static void begin(uint32_t threads) {
    script = judge_script((struct synthetic_options){0});
    kernel = synthetic_kernel(script, "work", threads);
}

static void step(uint32_t which, int64_t duration_ns, int64_t then_idle_ns) {
    synthetic_submit(script, 1);
    synthetic_dispatch(script, which, duration_ns);
    synthetic_wait(script);
    script->now_ns += then_idle_ns;
}

static const struct report *end(void) {
    synthetic_close(script);
    return judge();
}

static const char *text_of(const struct report *report) {
    return judge_render(report, render_text, (struct render_options){.verbose = true});
}

static void a_lone_pause_costs_no_step_anything(void **state) {
    (void)state;
    begin(64);
    for (int i = 0; i < STEPS; i++)
        step(kernel, MS, i == 25 ? 200 * MS : 0);
    const struct report *report = end();
    const struct report_finding *starved = judge_finding(report, REPORT_GPU_STARVED);
    assert_true(!starved->recurs && starved->lost_per_step_ns == 0 && starved->rare_ns == 200 * MS);
    assert_contains(text_of(report), "Costs 200 ms, in 1 rare case.");
    /* The round trips are 4% of a step, and under 1% of the run. */
    assert_int_equal(report->findings.items[0].kind, REPORT_SYNC_ROUND_TRIP);
    assert_int_equal(report->findings.items[0].lost_per_step_ns, 40 * US);

    const struct report *allowed =
        judge_with((struct timeline_options){0}, (struct report_options){.allowed = UINT32_MAX});
    assert_int_equal(allowed->hidden_kinds, 1 << REPORT_GPU_STARVED | 1 << REPORT_SYNC_ROUND_TRIP);
    assert_contains(text_of(allowed), "Every finding is allowed");
}

static void a_pause_in_every_fifth_step_recurs(void **state) {
    (void)state;
    begin(64);
    for (int i = 0; i <= STEPS; i++)
        step(kernel, MS, i % 5 == 4 ? 20 * MS : 0);
    const struct report_finding *starved = judge_finding(end(), REPORT_GPU_STARVED);
    assert_true(starved->recurs && starved->rare_ns == 0 && starved->lost_per_step_ns == 4 * MS);
}

static void many_compiles_in_one_step_are_one_rare_case(void **state) {
    (void)state;
    begin(64);
    for (int i = 0; i < STEPS; i++) {
        for (int compiles = i == 25 ? 100 : 0; compiles; compiles--)
            synthetic_compile(script, kernel, MS);
        step(kernel, MS, 0);
    }
    const struct report_finding *stall = judge_finding(end(), REPORT_COMPILE_STALL);
    assert_true(stall->rare_count == 1 && stall->rare_ns == 100 * MS && stall->lost_per_step_ns == 0);
    assert_contains(stall->evidence, "100 compiles of 1.00 ms");
}

static void a_few_slow_round_trips_are_not_said_to_be_all(void **state) {
    (void)state;
    begin(64);
    for (int i = 0; i < STEPS; i++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernel, 20 * MS);
        script->wake_ns += i == 25 ? 100 * MS : 0;
        synthetic_wait(script);
        script->wake_ns -= i == 25 ? 100 * MS : 0;
    }
    assert_contains(judge_finding(end(), REPORT_SYNC_ROUND_TRIP)->evidence, "again 49 times, 1 of them at 100 ms");
}

static void a_pause_after_the_steps_is_not_among_their_gaps(void **state) {
    (void)state;
    begin(64);
    for (int i = 1; i <= STEPS; i++)
        step(kernel, MS, i == STEPS ? 300 * MS : 500 * US);
    step(synthetic_kernel(script, "finish", 64), MS, 0);
    const struct report_finding *starved = judge_finding(end(), REPORT_GPU_STARVED);
    assert_true(starved->rare_ns == 300 * MS && starved->lost_per_step_ns == 500 * US);
    assert_contains(starved->evidence, "49 gaps of 500 µs");
}

static void with_no_steps_one_long_gap_is_still_apart(void **state) {
    (void)state;
    begin(64);
    for (uint32_t i = 0; i <= STEPS; i++)
        step(synthetic_kernel(script, "pass", 64 * (i + 1)), MS, i ? 100 * US : 150 * MS);
    const struct report *report = end();
    assert_int_equal(report->steps.count, 0);
    assert_contains(judge_finding(report, REPORT_GPU_STARVED)->evidence, "49 gaps of 100 µs");
    assert_contains(text_of(report), "4.90 ms that recurs, and 150 ms in 1 rare case");
}

/* As captures of vklap 0.1 have it. */
static void a_wait_that_seems_to_end_in_the_next_submission_came_before_it(void **state) {
    (void)state;
    begin(64);
    for (int i = 0; i < STEPS; i++)
        step(kernel, 100 * US, i % 2 ? -1800 : 0);
    const struct report *report = end();
    assert_false(judge_has_finding(report, REPORT_GPU_STARVED));
    assert_int_equal(judge_finding(report, REPORT_SYNC_ROUND_TRIP)->count, STEPS - 1);
    assert_int_equal(report->graph.host_ns, 0);
}

static void outliers_make_no_finding_of_their_own(void **state) {
    (void)state;
    begin(1);
    const uint32_t wide = synthetic_kernel(script, "wide", 64);
    script->memory_bytes = 20000000;
    synthetic_submit(script, 1);
    for (int i = 0; i < 1000; i++) {
        synthetic_dispatch(script, kernel, i % 400 ? 38 * US : 400 * MS);
        synthetic_dispatch(script, wide, MS);
    }
    const struct report *report = end();
    const struct report_row *row = judge_row(&report->kernels, "work");
    assert_true(row->warm_up_count == 1 && row->preempted_count == 2);
    assert_false(judge_has_finding(report, REPORT_INEFFICIENT_WORKGROUPS) ||
                 judge_has_finding(report, REPORT_LONG_KERNEL));
    assert_false(judge_has_finding(report, REPORT_LOW_BANDWIDTH));
}

static struct synthetic *own;

static void open_own(void) {
    own = judge_script((struct synthetic_options){.process.source = CAPTURE_SOURCE_LIBRARY});
    capture_write_submission(own->writer, &(struct capture_submission){.thread = THREAD});
}

static void session(const char *label, int64_t start_ns, int64_t duration_ns) {
    const struct capture_work work = {.kind = CAPTURE_WORK_SESSION,
                                      .label = capture_intern_label(own->writer, 0, label)};
    capture_write_lap(own->writer, &(struct capture_lap){start_ns, duration_ns, 0, 1, NULL});
    capture_write_work(own->writer, &work);
}

static int64_t filled_ns(const struct report *report, const char *name) {
    ARRAY_EACH (filler, &judge_finding(report, REPORT_GPU_STARVED)->meanwhile)
        if (strcmp(filler->name, name) == 0)
            return filler->ns;
    return 0;
}

static void a_gap_is_shared_out_around_its_compiles(void **state) {
    (void)state;
    open_own();
    begin(64);
    step(kernel, MS, 0);
    const int64_t start_ns = script->now_ns;
    for (int i = 0; i < 5000; i++) /* more than are kept */
        session(i % 2 ? "odd" : "even", start_ns + i * (2 * US), 2 * US);
    script->now_ns += 11 * MS;
    synthetic_compile(script, kernel, 30 * MS);
    session("load", start_ns + 10 * MS, 33 * MS);
    capture_write_activity(script->writer,
                           &(struct capture_activity){CAPTURE_ACTIVITY_ALLOCATING, script->now_ns, 2 * MS, MS});
    script->now_ns += 2 * MS;
    step(kernel, MS, 0);
    synthetic_close(own);
    const struct report *report = end();
    assert_in_range(filled_ns(report, "odd"), 5 * MS - 10, 5 * MS);
    assert_in_range(filled_ns(report, "even"), 5 * MS - 10, 5 * MS);
    assert_int_equal(filled_ns(report, "load"), 3 * MS);
    assert_int_equal(filled_ns(report, "allocating"), MS);
}

/* Each moment is the self time of the newest session that is open, so self times add up to the thread's busy time. */
static void self_time_is_that_of_the_newest_open_session(void **state) {
    (void)state;
    open_own();
    session("twin start", JUDGE_START_NS, MS);
    session("inner", JUDGE_START_NS + 3 * MS, MS);
    session("middle", JUDGE_START_NS + 2 * MS, 4 * MS);
    session("outer", JUDGE_START_NS, 10 * MS);
    session("overlapping", JUDGE_START_NS + 8 * MS, 4 * MS);
    synthetic_close(own);
    const struct report *report = judge();
    assert_int_equal(judge_row(&report->sessions, "twin start")->self_ns, MS);
    assert_int_equal(judge_row(&report->sessions, "middle")->self_ns, 3 * MS);
    assert_int_equal(judge_row(&report->sessions, "outer")->self_ns, 3 * MS);
    assert_int_equal(judge_row(&report->sessions, "overlapping")->self_ns, 4 * MS);
    const struct report *narrowed =
        judge_with((struct timeline_options){.label_filter = "outer"}, (struct report_options){0});
    assert_int_equal(judge_row(&narrowed->sessions, "outer")->self_ns, 3 * MS);
}

static void a_session_around_too_many_has_no_self_time(void **state) {
    (void)state;
    const int64_t count = 400000;
    open_own();
    for (int64_t i = 0; i < count; i++) {
        session("inner", JUDGE_START_NS + (2 * i + 1) * US, US);
        if (i % 50000 == 0)
            synthetic_flush(own);
    }
    session("outer", JUDGE_START_NS, 2 * count * US);
    synthetic_close(own);
    const struct report *report = judge();
    assert_int_equal(judge_row(&report->sessions, "inner")->self_ns, count * US);
    assert_int_equal(judge_row(&report->sessions, "outer")->self_ns, REPORT_NO_TIME);
}

/* Only each step's first submission ever returns, and once it comes again with no wait before it. */
static void steps_after_waits_keep_their_past_when_a_stray_comes(void **state) {
    (void)state;
    script = judge_script((struct synthetic_options){0});
    const uint32_t first = synthetic_kernel(script, "first", 64);
    for (uint32_t step = 0; step < 40; step++) {
        for (int i = 0; i < 1 + (step == 30); i++) {
            synthetic_submit(script, 1);
            synthetic_dispatch(script, first, 10 * US);
        }
        const uint32_t rest = synthetic_kernel(script, "rest", 32 * (step + 1));
        synthetic_submit(script, 1);
        for (int i = 0; i < 20; i++)
            synthetic_dispatch(script, rest, step < 30 ? 50 * US : 100 * US);
        synthetic_wait(script);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_int_equal(report->steps.count, 40);
    assert_int_equal(report->steps.median_ns, 1050 * US);
    assert_int_equal(report->steps.p95_ns, 2050 * US);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_lone_pause_costs_no_step_anything),
        JUDGE_TEST(a_pause_in_every_fifth_step_recurs),
        JUDGE_TEST(many_compiles_in_one_step_are_one_rare_case),
        JUDGE_TEST(a_few_slow_round_trips_are_not_said_to_be_all),
        JUDGE_TEST(a_pause_after_the_steps_is_not_among_their_gaps),
        JUDGE_TEST(with_no_steps_one_long_gap_is_still_apart),
        JUDGE_TEST(a_wait_that_seems_to_end_in_the_next_submission_came_before_it),
        JUDGE_TEST(outliers_make_no_finding_of_their_own),
        JUDGE_TEST(a_gap_is_shared_out_around_its_compiles),
        JUDGE_TEST(self_time_is_that_of_the_newest_open_session),
        JUDGE_TEST(a_session_around_too_many_has_no_self_time),
        JUDGE_TEST(steps_after_waits_keep_their_past_when_a_stray_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
