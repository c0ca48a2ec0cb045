/* Ways of real programs that once led to a false sentence, each as a script. */
#include <string.h>

#include "judge.h"

enum {
    STEPS = 30
};

static struct synthetic *script;
static uint32_t kernel;

static void begin(void) {
    script = judge_script((struct synthetic_options){0});
    kernel = synthetic_kernel(script, "work", 64);
}

static void dispatch(void) {
    synthetic_submit(script, 1);
    synthetic_dispatch(script, kernel, MS);
}

static void other_work(enum capture_work_kind kind) {
    synthetic_submit(script, 1);
    synthetic_transfer(script, kind, CAPTURE_UNKNOWN_BYTES, 100 * US);
}

static const struct report *end(void) {
    synthetic_close(script);
    return judge();
}

/* As under wgpu on lavapipe, where the call that submits blocks until the work before is over. */
static void a_host_that_is_submitting_is_not_told_to_submit_sooner(void **state) {
    (void)state;
    begin();
    script->call_ns = script->launch_ns = 1200 * US;
    for (int i = 0; i < STEPS; i++) {
        dispatch();
        script->now_ns = script->free_ns[1] - MS + 10 * US;
    }
    const struct report_finding *starved = judge_finding(end(), REPORT_GPU_STARVED);
    assert_contains(starved->evidence, "The driver was still taking the next submission");
    assert_contains(starved->action, "more work in each submission");
}

static void a_gap_after_the_last_dispatch_is_named_by_no_finding(void **state) {
    (void)state;
    begin();
    for (int i = 0; i <= STEPS; i++) {
        other_work(i < STEPS ? CAPTURE_WORK_UPLOAD : CAPTURE_WORK_DOWNLOAD);
        if (i < STEPS)
            dispatch();
        synthetic_wait(script);
        const int64_t pause_ns = i < STEPS - 1 ? MS : 5000 * MS;
        const struct capture_activity activity = {.kind = i < STEPS - 1 ? CAPTURE_ACTIVITY_RECORDING
                                                                        : CAPTURE_ACTIVITY_ALLOCATING,
                                                  .start_ns = script->now_ns,
                                                  .duration_ns = pause_ns,
                                                  .busy_ns = pause_ns};
        capture_write_activity(script->writer, &activity);
        script->now_ns += pause_ns;
    }
    const struct report_finding *starved = judge_finding(end(), REPORT_GPU_STARVED);
    assert_int_equal(starved->subjects.count, 1);
    assert_string_equal(starved->subjects.items[0].name, "upload");
    assert_int_equal(starved->subjects.items[0].ns, starved->lost_ns);
    assert_int_equal(starved->meanwhile.count, 1);
    assert_string_equal(starved->meanwhile.items[0].name, "recording");
}

/* libplacebo looks at its older fences after it submits, and finds one done in every other frame. */
static void a_poll_after_a_submission_hides_no_step(void **state) {
    (void)state;
    begin();
    for (int i = 0; i < STEPS; i++) {
        other_work(CAPTURE_WORK_UPLOAD);
        script->now_ns += 150 * US;
        dispatch();
        if (i % 2) {
            const int64_t free_ns = script->free_ns[1];
            script->free_ns[1] = 0;
            synthetic_poll(script, US);
            script->free_ns[1] = free_ns;
        }
        synthetic_wait(script);
    }
    const struct report *report = end();
    assert_int_equal(report->steps.count, STEPS);
    assert_int_equal(report->steps.dispatches, 1);
}

/* FFmpeg waits for the fence of each command buffer that it takes up again, however long ago that ran. */
static void a_wait_for_older_work_is_no_round_trip(void **state) {
    (void)state;
    begin();
    script->launch_ns = 200 * US;
    for (int i = 0; i < STEPS; i++) {
        dispatch();
        script->now_ns += 2 * MS;
        script->submission--;
        synthetic_wait(script);
        script->submission++;
    }
    const struct report *report = end();
    assert_true(judge_has_finding(report, REPORT_GPU_STARVED));
    assert_false(judge_has_finding(report, REPORT_SYNC_ROUND_TRIP));
}

/* FFmpeg takes all the queues of a family in turn. */
static void steps_go_on_across_queues(void **state) {
    (void)state;
    begin();
    for (uint32_t i = 0; i <= STEPS; i++) {
        synthetic_submit(script, 1 + i % 3);
        synthetic_dispatch(script, kernel, MS);
        synthetic_wait(script);
    }
    const struct report *report = end();
    assert_int_equal(report->steps.count, STEPS);
    assert_int_equal(report->steps.median_ns, MS + 40 * US);
}

/* llama.cpp cuts its first prompt up differently, so only the last submission of each is the same. */
static void the_end_of_a_step_is_no_further_step(void **state) {
    (void)state;
    begin();
    const uint32_t other = synthetic_kernel(script, "other", 64);
    for (int step = 0; step < 4; step++) {
        synthetic_submit(script, 1);
        for (int i = 0; i < 40 + step; i++)
            synthetic_dispatch(script, other, MS);
        dispatch();
    }
    assert_int_equal(end()->steps.count, 3);
}

/* Polls the latest submission `yields` times at once, and comes back to it after 5 ms of other work. */
static struct capture_task look_and_leave(uint64_t yields) {
    const int64_t start_ns = script->now_ns;
    script->now_ns += 5 * MS;
    return (struct capture_task){.name = capture_intern_label(script->writer, 0, "vkGetFenceStatus"),
                                 .flags = CAPTURE_TASK_READY,
                                 .thread = 100,
                                 .device = 1,
                                 .submission = script->submission,
                                 .start_ns = start_ns,
                                 .last_yield_ns = start_ns + 2 * US,
                                 .end_ns = script->now_ns,
                                 .poll_count = yields + 1,
                                 .yield_count = yields};
}

/* libplacebo looks twice after it submits. wgpu looks once, and again after its next submission. */
static void expect_no_waking(bool looks_twice) {
    begin();
    dispatch();
    for (int i = 0; i < STEPS; i++) {
        struct capture_task task = look_and_leave(1 + looks_twice);
        dispatch();
        task.end_ns = looks_twice ? task.end_ns : script->now_ns;
        capture_write_task(script->writer, &task);
    }
    const struct report *report = end();
    assert_int_equal(report->findings.count, 1);
    assert_true(judge_has_finding(report, REPORT_GPU_STARVED));
    assert_contains(judge_render(report, render_text, (struct render_options){.verbose = true}), " 0.0% waking up");
}

static void two_looks_are_no_spinning(void **state) {
    (void)state;
    expect_no_waking(true);
}

static void polls_around_a_submission_are_no_wait(void **state) {
    (void)state;
    expect_no_waking(false);
}

/* Zink submits nothing once more as it closes. */
static void the_critical_path_ends_with_the_last_work(void **state) {
    (void)state;
    begin();
    dispatch();
    synthetic_wait(script);
    script->now_ns += 5000 * MS;
    synthetic_submit(script, 1);
    assert_contains(judge_render(end(), render_text, (struct render_options){.verbose = true}),
                    "Critical path 1.02 ms");
}

static void a_long_group_is_not_called_one_dispatch(void **state) {
    (void)state;
    begin();
    synthetic_submit(script, 1);
    synthetic_group(script, (uint32_t[]){kernel, synthetic_kernel(script, "other", 64)}, 2, 240 * MS);
    assert_contains(judge_finding(end(), REPORT_LONG_KERNEL)->evidence, "The longest group of dispatches took 240 ms");
}

static void a_program_that_only_draws_is_not_called_idle(void **state) {
    (void)state;
    begin();
    for (int i = 0; i < STEPS; i++) {
        other_work(CAPTURE_WORK_DRAW);
        synthetic_wait(script);
    }
    const char *text = judge_render(end(), render_text, (struct render_options){.verbose = true});
    assert_contains(text, "No score: the program only drew or copied");
    assert_null(strstr(text, " 0.0%"));
    assert_null(strstr(text, "Critical path"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_host_that_is_submitting_is_not_told_to_submit_sooner),
        JUDGE_TEST(a_gap_after_the_last_dispatch_is_named_by_no_finding),
        JUDGE_TEST(a_poll_after_a_submission_hides_no_step),
        JUDGE_TEST(a_wait_for_older_work_is_no_round_trip),
        JUDGE_TEST(steps_go_on_across_queues),
        JUDGE_TEST(the_end_of_a_step_is_no_further_step),
        JUDGE_TEST(two_looks_are_no_spinning),
        JUDGE_TEST(polls_around_a_submission_are_no_wait),
        JUDGE_TEST(the_critical_path_ends_with_the_last_work),
        JUDGE_TEST(a_long_group_is_not_called_one_dispatch),
        JUDGE_TEST(a_program_that_only_draws_is_not_called_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
