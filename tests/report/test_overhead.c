/* The time that inspecting and stamps take is in no finding, no step and no score. */
#include "judge.h"
#include "scratch.h"

enum {
    ROUNDS = 20
};

/* The places where vklap may take time. */
enum {
    BEFORE_LAPS = 1,
    BETWEEN_LAPS = 2,
    AFTER_LAPS = 4,
    IN_THE_THREAD = 8,
    WHOLE_SUBMISSION = 16,
    ALL_PLACES = 31,
};

static void take_time(struct synthetic *script, bool is_due) {
    if (is_due)
        synthetic_overhead(script, true, 7 * MS);
}

static const struct report *play(unsigned places) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "work", 64);
    for (int i = 0; i < ROUNDS; i++) {
        const unsigned due = i % 3 ? 0 : places;
        if (due & WHOLE_SUBMISSION) {
            synthetic_submit(script, 1);
            take_time(script, true);
            capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_COUNTED, 1});
            synthetic_wait(script);
        }
        if (due & IN_THE_THREAD)
            synthetic_overhead(script, false, 90 * MS);
        script->now_ns += 660 * US;
        synthetic_submit(script, 1);
        take_time(script, due & BEFORE_LAPS);
        synthetic_dispatch(script, kernel, 100 * US);
        take_time(script, due & BETWEEN_LAPS);
        synthetic_dispatch(script, kernel, 200 * US);
        take_time(script, due & AFTER_LAPS);
        if (due)
            capture_write_miss(script->writer, &(struct capture_miss){CAPTURE_MISS_COUNTED, 1});
        synthetic_wait(script);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(scratch_remove("run"));
    return report;
}

static void overhead_inflates_nothing_wherever_it_lies(void **state) {
    (void)state;
    const struct report *plain = play(0);
    assert_int_equal(plain->split.overhead_ns, 0);
    for (unsigned places = 1; places <= ALL_PLACES; places++) {
        const struct report *report = play(places);
        assert_true(report->split.overhead_ns >= 42 * MS && report->split.unobserved_ns == 0);
        assert_int_equal(report->findings.count, plain->findings.count);
        assert_in_range(report->score * 1000, plain->score * 1000, (plain->score + 1) * 1000);
        assert_int_equal(report->steps.count, ROUNDS);
        assert_in_range(report->steps.mean_ns, 980 * US, MS);
        assert_int_equal(report->steps.p95_ns, MS);
        int64_t lost_ns = 0;
        ARRAY_EACH (finding, &plain->findings)
            lost_ns += finding->lost_ns - judge_finding(report, finding->kind)->lost_ns;
        assert_in_range(lost_ns, 0, 200 * US);
        assert_int_equal(report->graph.critical_ns, 0);
    }
}

static void spinning_on_a_counted_call_is_no_busy_poll(void **state) {
    (void)state;
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "work", 64);
    for (int i = 0; i < ROUNDS; i++) {
        synthetic_submit(script, 1);
        take_time(script, !i);
        synthetic_dispatch(script, kernel, MS);
        if (i)
            synthetic_wait(script);
        else
            synthetic_poll(script, US);
    }
    synthetic_close(script);
    assert_false(judge_has_finding(judge(), REPORT_BUSY_POLL));
}

enum host {
    RUNS_AHEAD,
    WAITS,
    FALLS_BEHIND,
    HOST_COUNT
};

static const struct report *play_flushes(enum host host, uint32_t flush_ns) {
    struct synthetic *script = judge_script((struct synthetic_options){.buffer_flush_ns = flush_ns});
    const uint32_t kernel = synthetic_kernel(script, "work", 64);
    for (int i = 0; i < ROUNDS; i++) {
        script->now_ns += host == RUNS_AHEAD ? 0 : 300 * US;
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernel, 100 * US);
        script->free_ns[1] += flush_ns;
        if (host == WAITS)
            synthetic_wait(script);
    }
    synthetic_close(script);
    const struct report *report = judge();
    assert_true(scratch_remove("run"));
    return report;
}

static void the_flush_after_stamps_is_blamed_on_nothing_else(void **state) {
    (void)state;
    for (enum host host = 0; host < HOST_COUNT; host++) {
        const struct report_split *plain = &play_flushes(host, 0)->split, *split = &play_flushes(host, 30 * US)->split;
        assert_int_equal(split->stamps_ns, host == FALLS_BEHIND ? 0 : 30 * US * (ROUNDS - 1));
        assert_int_equal(split->window_ns - split->stamps_ns, plain->window_ns);
        assert_int_equal(split->unexplained_ns, plain->unexplained_ns);
        assert_memory_equal(split->lost_ns, plain->lost_ns, sizeof plain->lost_ns);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(overhead_inflates_nothing_wherever_it_lies),
        JUDGE_TEST(the_flush_after_stamps_is_blamed_on_nothing_else),
        JUDGE_TEST(spinning_on_a_counted_call_is_no_busy_poll),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
