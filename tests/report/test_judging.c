/* Findings, the score, steps and the critical path, on scripts whose every nanosecond is known. */
#include <string.h>

#include "judge.h"

enum {
    ROUNDS = 20
};

struct play {
    struct synthetic *script;
    uint32_t kernel;
};

static struct play begin(struct synthetic_options options, uint32_t threads) {
    struct synthetic *script = judge_script(options);
    return (struct play){script, synthetic_kernel(script, "work", threads)};
}

static void run_one(struct play play, uint32_t queue, int64_t duration_ns) {
    synthetic_submit(play.script, queue);
    synthetic_dispatch(play.script, play.kernel, duration_ns);
}

static const struct report *end(struct play play) {
    synthetic_close(play.script);
    return judge();
}

static void expect_first(const struct report *report, enum report_kind kind, int64_t lost_ns, const char *subject) {
    const struct report_finding *finding = judge_finding(report, kind);
    assert_ptr_equal(finding, report->findings.items);
    assert_int_equal(finding->lost_ns, lost_ns);
    assert_string_equal(finding->subjects.items[0].name, subject);
    assert_true(finding->examples.count > 0);
}

static void a_fed_device_has_no_findings(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++)
        run_one(play, 1, 5 * MS);
    synthetic_wait(play.script);
    const struct report *report = end(play);
    assert_true(report->score == 100 && report->findings.count == 0);
    assert_int_equal(report->graph.device_ns, ROUNDS * 5 * MS);
}

static void host_work_starves_and_latency_is_the_round_trip(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, 300 * US);
        synthetic_wait(play.script);
        play.script->now_ns += 660 * US;
    }
    const struct report *report = end(play);
    expect_first(report, REPORT_GPU_STARVED, (ROUNDS - 1) * 660 * US, "work");
    assert_int_equal(report->findings.items[0].priority, REPORT_CRITICAL);
    assert_int_equal(judge_finding(report, REPORT_SYNC_ROUND_TRIP)->lost_ns, (ROUNDS - 1) * 40 * US);
    assert_true(report->steps.count == ROUNDS && report->steps.median_ns == MS);
    assert_int_equal(report->graph.critical_ns, report->split.window_ns);
    assert_int_equal(report->graph.host_ns, (ROUNDS - 1) * 660 * US);
    assert_int_equal(report->graph.wake_ns, (ROUNDS - 1) * 20 * US);
    assert_int_equal(report->graph.launch_ns, ROUNDS * 20 * US);

    const struct report *allowed =
        judge_with((struct timeline_options){0}, (struct report_options){.allowed = 1 << REPORT_GPU_STARVED});
    assert_true(allowed->score == report->score && !judge_has_finding(allowed, REPORT_GPU_STARVED));
}

static void a_round_trip_includes_resetting_the_fence(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, 10 * US);
        synthetic_wait(play.script);
        play.script->now_ns += 3 * US;
    }
    const struct report *report = end(play);
    expect_first(report, REPORT_SYNC_ROUND_TRIP, (ROUNDS - 1) * 43 * US, "vkWaitForFences");
    assert_int_equal(report->findings.count, 1);
}

static void a_sleep_between_polls_is_slow(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, 185 * US);
        synthetic_poll(play.script, MS);
    }
    const struct report *report = end(play);
    expect_first(report, REPORT_SLOW_POLL, (ROUNDS - 1) * (790 * US + 100), "vkGetFenceStatus");
    assert_false(judge_has_finding(report, REPORT_BUSY_POLL));
    assert_true(report->tasks.items[0].poll_count == 2 * ROUNDS && report->tasks.items[0].yield_count == ROUNDS);
}

static void a_spin_is_only_advice(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, 5 * MS);
        synthetic_poll(play.script, 200);
    }
    const struct report *report = end(play);
    expect_first(report, REPORT_BUSY_POLL, 0, "vkGetFenceStatus");
    assert_true(report->score == 100);
}

static void a_program_on_dawn_cannot_choose_its_wait(void **state) {
    (void)state;
    struct play play = begin((struct synthetic_options){0}, 64);
    play.kernel = ++play.script->kernel_count;
    capture_write_kernel(play.script->writer,
                         &(struct capture_kernel){.id = play.kernel, .entry_point = "dawn_entry_point"});
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, 5 * MS);
        synthetic_poll(play.script, 200);
    }
    const char *action = judge_finding(end(play), REPORT_BUSY_POLL)->action;
    assert_true(strstr(action, "JavaScript") && !strstr(action, "vkWait"));
}

static void a_compile_costs_only_while_the_device_is_idle(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    const uint32_t late = synthetic_kernel(play.script, "late", 64);
    synthetic_compile(play.script, play.kernel, 500 * MS);
    run_one(play, 1, 10 * MS);
    synthetic_compile(play.script, late, 30 * MS + 15 * US);
    for (int i = 0; i < ROUNDS; i++)
        run_one((struct play){play.script, late}, 1, MS);
    const struct report *report = end(play);
    expect_first(report, REPORT_COMPILE_STALL, 20 * MS, "late");
    assert_true(report->steps.count == ROUNDS && report->steps.score > 99 && report->steps.startup_ns > 30 * MS);
}

static void a_tiny_group_loses_one_launch(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    synthetic_submit(play.script, 1);
    for (int i = 0; i < 100; i++) {
        synthetic_dispatch(play.script, play.kernel, 2500);
        synthetic_dispatch(play.script, play.kernel, 5000);
    }
    const struct report *report = end(play);
    expect_first(report, REPORT_TINY_DISPATCHES, 100 * SYNTHETIC_LAUNCH_FLOOR_NS, "work");
    assert_true(report->findings.items[0].is_estimate);
}

static void transfers_cost_only_alone_and_within_the_window(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    synthetic_submit(play.script, 1);
    synthetic_transfer(play.script, CAPTURE_WORK_UPLOAD, 1, 50 * MS);
    synthetic_wait(play.script);
    play.script->call_ns = 0;
    synthetic_submit(play.script, 2);
    synthetic_transfer(play.script, CAPTURE_WORK_UPLOAD, 1, 3 * MS);
    run_one(play, 1, MS);
    synthetic_transfer(play.script, CAPTURE_WORK_DOWNLOAD, 1, 9 * MS);
    synthetic_dispatch(play.script, play.kernel, MS);
    synthetic_transfer(play.script, CAPTURE_WORK_UPLOAD, 1, 50 * MS);
    const struct report *report = end(play);
    expect_first(report, REPORT_TRANSFER_HEAVY, 9 * MS, "download");
    assert_int_equal(report->split.window_ns, 11 * MS + 20 * US);
    assert_int_equal(report->devices.items[0].queues.items[0].usage.busy_ns, 11 * MS);
}

static void idle_lanes_lose_their_share(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 8);
    run_one(play, 1, 4 * MS + SYNTHETIC_LAUNCH_FLOOR_NS + SYNTHETIC_LAUNCH_STAMP_NS);
    synthetic_dispatch(play.script, synthetic_kernel(play.script, "nearly_full", 60), 4 * MS);
    expect_first(end(play), REPORT_INEFFICIENT_WORKGROUPS, 3 * MS, "work");
}

static void the_device_with_less_to_do_is_out_of_balance(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){.device_count = 2}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1 + SYNTHETIC_QUEUES_PER_DEVICE, MS);
        run_one(play, 1, 9 * MS);
        synthetic_wait(play.script);
    }
    const struct report *report = end(play);
    expect_first(report, REPORT_DEVICE_IMBALANCE, ROUNDS * 8 * MS, "Synthetic GPU #2");
    assert_int_equal(report->findings.count, 1);
}

static void advice_on_bandwidth_and_length(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    const uint32_t fast = synthetic_kernel(play.script, "fast", 64);
    play.script->memory_bytes = 10000000000;
    run_one(play, 1, 200 * MS);
    for (int i = 0; i < ROUNDS; i++)
        synthetic_dispatch(play.script, fast, i ? 20 * MS : 150 * MS);
    const struct report *report = end(play);
    const struct report_finding *finding = judge_finding(report, REPORT_LONG_KERNEL);
    assert_true(finding->subjects.count == 1 && finding->lost_ns == 0 && finding->priority < REPORT_HIGH);
    assert_string_equal(finding->subjects.items[0].name, "work");
    assert_false(judge_has_finding(report, REPORT_LOW_BANDWIDTH)); /* bound ranges are not counted bytes */
}

static void work_without_a_record_is_never_idle_time(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, MS);
        synthetic_submit(play.script, 1 + i % 2);
        capture_write_miss(play.script->writer,
                           &(struct capture_miss){i % 3 ? CAPTURE_MISS_FILTERED : CAPTURE_MISS_BAD_STAMPS, 1});
        play.script->free_ns[1 + i % 2] += 9 * MS;
        synthetic_wait(play.script);
    }
    run_one(play, 1, MS);
    synthetic_wait(play.script);
    play.script->now_ns += 50 * MS;
    run_one(play, 1, MS);
    const struct report *report = end(play);
    expect_first(report, REPORT_GPU_STARVED, 50 * MS, "work");
    assert_true(report->split.unobserved_ns > ROUNDS * 8 * MS && report->untimed + report->excluded == ROUNDS);
}

static void waiting_with_work_submitted_is_unexplained(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < ROUNDS; i++) {
        run_one(play, 1, MS);
        play.script->free_ns[1] += MS;
    }
    const struct report *report = end(play);
    assert_true(report->findings.count == 0 && judge_note(report, "much_unexplained"));
}

static void an_event_that_the_host_sets_late_starves(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    run_one(play, 1, MS);
    capture_write_lap(play.script->writer,
                      &(struct capture_lap){play.script->free_ns[1] + 7 * MS, MS, CAPTURE_LAP_UNCERTAIN, 1, NULL});
    capture_write_work(play.script->writer, &(struct capture_work){.kernel = play.kernel});
    expect_first(end(play), REPORT_GPU_STARVED, 7 * MS, "work");
}

static void an_earlier_version_s_sample_invents_nothing(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < 10 * ROUNDS; i++) {
        if (i % 10) {
            synthetic_submit(play.script, 1);
            capture_write_miss(play.script->writer, &(struct capture_miss){CAPTURE_MISS_NOT_SAMPLED, 1});
            play.script->free_ns[1] += MS;
        } else {
            run_one(play, 1, MS);
        }
        synthetic_wait(play.script);
    }
    const struct report *report = end(play);
    assert_contains(report->no_score_reason, "sample");
    assert_true(report->findings.count == 0 && report->steps.count == 0 && report->graph.critical_ns == 0);
    assert_true(report->excluded == 9 * ROUNDS && report->kernels.items[0].median_ns == MS);
}

static void costly_stamps_are_said_by_the_score(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    play.script->launch_ns = 0;
    synthetic_submit(play.script, 1);
    for (int64_t i = 0; i < ROUNDS; i++) {
        capture_write_lap(play.script->writer,
                          &(struct capture_lap){JUDGE_START_NS + i * 14 * US, 14 * US, CAPTURE_LAP_END_STAMP, 1, NULL});
        capture_write_work(play.script->writer, &(struct capture_work){.kernel = play.kernel});
    }
    const struct report *report = end(play);
    assert_int_equal(report->stamps_ns, ROUNDS * 1400);
    assert_contains(judge_render(report, render_summary, (struct render_options){0}),
                    "about 10% of the window; `vklap run --sample 10`");
}

static void isolate_has_no_score(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){.process.mode = CAPTURE_MODE_ISOLATE}, 1);
    run_one(play, 1, MS);
    const struct report *report = end(play);
    assert_contains(report->no_score_reason, "isolate");
    assert_int_equal(report->findings.count, 0);
    assert_contains(judge_render(report, render_json, (struct render_options){0}), "\"score\":\tnull");
}

static void own_sessions_are_scored_only_with_no_layer(void **state) {
    (void)state;
    struct synthetic *own = judge_script((struct synthetic_options){.process.source = CAPTURE_SOURCE_LIBRARY});
    const struct capture_work session = {.kind = CAPTURE_WORK_SESSION,
                                         .label = capture_intern_label(own->writer, 0, "mine")};
    capture_write_submission(own->writer, &(struct capture_submission){.thread = 5});
    const struct capture_lap as_they_end[] = {
        {NS_PER_S + MS, MS, 0, 1, NULL}, {NS_PER_S, 3 * MS, 0, 1, NULL}, {NS_PER_S + 9 * MS, MS, 0, 1, NULL}};
    for (size_t i = 0; i < COUNT_OF(as_they_end); i++) {
        capture_write_lap(own->writer, &as_they_end[i]);
        capture_write_work(own->writer, &session);
    }
    synthetic_close(own);
    const struct report *report = judge();
    assert_float_equal(report->score, 40, 1e-4);
    assert_int_equal(judge_row(&report->sessions, "mine")->total_ns, 5 * MS);

    const struct play play = begin((struct synthetic_options){0}, 64);
    run_one(play, 1, 2 * MS);
    report = end(play);
    assert_true(report->score == 100 && report->split.window_ns == 2 * MS + 20 * US && report->processes.count == 1);
}

static void a_step_is_a_whole_token(void **state) {
    (void)state;
    synthetic_generate("run", &(struct synthetic_load){.dispatches = 360 * 50, .mixed_percent = 9});
    const struct report *report = judge();
    assert_true(report->steps.count == 50 && report->steps.dispatches == 360 && report->steps.submissions == 12);
    assert_in_range(judge_finding(report, REPORT_GPU_STARVED)->lost_per_step_ns, 195 * US, 200 * US);
}

static void a_slow_first_step_is_start_up(void **state) {
    (void)state;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i <= ROUNDS; i++)
        run_one(play, 1, i ? MS : 80 * MS);
    const struct report *report = end(play);
    assert_true(report->steps.count == ROUNDS && report->steps.mean_ns == MS);
    assert_int_equal(report->steps.startup_ns, 80 * MS + 20 * US);
}

static const struct report_node *node_named(const struct report *report, const char *name) {
    ARRAY_EACH (node, &report->graph.nodes)
        if (strstr(node->name, name))
            return node;
    fail_msg("no node is named %s", name);
    abort();
}

/* It is long enough for the log of links to fill several times. */
static void the_critical_path_follows_semaphores(void **state) {
    (void)state;
    const int rounds = 20000;
    const struct play play = begin((struct synthetic_options){0}, 64);
    for (int i = 0; i < rounds; i++) {
        run_one(play, 1, 300 * US);
        const uint64_t slow = play.script->submission;
        run_one(play, 2, 100 * US);
        synthetic_submit_after(play.script, 3, slow, play.script->free_ns[1]);
        synthetic_dispatch(play.script, play.kernel, 50 * US);
        synthetic_wait(play.script);
    }
    const struct report *report = end(play);
    assert_int_equal(report->graph.critical_ns, report->split.window_ns);
    assert_in_range(node_named(report, "queue 0.0")->critical_ns, (rounds - 10) * 300 * US, rounds * 300 * US);
    assert_in_range(node_named(report, "queue 0.1")->critical_ns, 0, 10 * 100 * US);
    assert_in_range(node_named(report, "queue 0.2")->critical_ns, (rounds - 10) * 50 * US, rounds * 50 * US);
    assert_contains(judge_render(report, render_dot, (struct render_options){0}), "semaphore 20,000 ×\", penwidth=2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_fed_device_has_no_findings),
        JUDGE_TEST(host_work_starves_and_latency_is_the_round_trip),
        JUDGE_TEST(a_round_trip_includes_resetting_the_fence),
        JUDGE_TEST(a_sleep_between_polls_is_slow),
        JUDGE_TEST(a_spin_is_only_advice),
        JUDGE_TEST(a_program_on_dawn_cannot_choose_its_wait),
        JUDGE_TEST(a_compile_costs_only_while_the_device_is_idle),
        JUDGE_TEST(a_tiny_group_loses_one_launch),
        JUDGE_TEST(transfers_cost_only_alone_and_within_the_window),
        JUDGE_TEST(idle_lanes_lose_their_share),
        JUDGE_TEST(the_device_with_less_to_do_is_out_of_balance),
        JUDGE_TEST(advice_on_bandwidth_and_length),
        JUDGE_TEST(work_without_a_record_is_never_idle_time),
        JUDGE_TEST(waiting_with_work_submitted_is_unexplained),
        JUDGE_TEST(an_event_that_the_host_sets_late_starves),
        JUDGE_TEST(an_earlier_version_s_sample_invents_nothing),
        JUDGE_TEST(costly_stamps_are_said_by_the_score),
        JUDGE_TEST(isolate_has_no_score),
        JUDGE_TEST(own_sessions_are_scored_only_with_no_layer),
        JUDGE_TEST(a_step_is_a_whole_token),
        JUDGE_TEST(a_slow_first_step_is_start_up),
        JUDGE_TEST(the_critical_path_follows_semaphores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
