#include "expect.h"

#include <inttypes.h>
#include <string.h>

#include "inside.h"

struct harness_options trial_options(const struct trial *trial, const char *scenario) {
    return (struct harness_options){.scenario = scenario, .argument = trial->argument, .mode = trial->mode};
}

const struct harness_run *trial_run(const struct trial *trial, const char *scenario) {
    return mock_run_clean(trial->script, trial_options(trial, scenario));
}

static void expect_in_order(const struct captured *captured, const struct captured_lap *lap) {
    const struct captured_submission *submission = &captured->submissions.items[lap->submission];
    if (lap->start_ns < submission->record.submit_ns)
        fail_msg("lap %td starts %" PRId64 " ns before its submission", lap - captured->laps.items,
                 submission->record.submit_ns - lap->start_ns);
    for (const struct captured_lap *before = lap; before-- > captured->laps.items;) {
        if (captured->submissions.items[before->submission].queue == submission->queue) {
            assert_true(before->start_ns + before->duration_ns <= lap->start_ns);
            return;
        }
    }
}

static void expect_true_running_time(const struct captured *captured, const struct captured_lap *lap) {
    const struct captured_submission *submission = &captured->submissions.items[lap->submission];
    const struct captured_work *work = &captured->works.items[lap->first_work];
    assert_int_equal(work_ran_inside(work),
                     captured->files.items[submission->file].tables->process->mode == CAPTURE_MODE_INSIDE &&
                         submission->queue->check.kernel_clock == CAPTURE_KERNEL_CLOCK_GOOD &&
                         capture_work_is_dispatch(work->record.kind) && work->record.fallback == CAPTURE_FALLBACK_NONE);
    if (work_ran_inside(work))
        assert_in_range(work->detail.running_ns, piece_ns(work->name) - tick_slack_ns(captured),
                        piece_ns(work->name) + tick_slack_ns(captured));
}

void expect_true_laps_with(const struct harness_run *run, int64_t end_stamp_ns) {
    const struct captured *captured = &run->captured;
    ARRAY_EACH (lap, &captured->laps) {
        assert_int_equal(lap->work_count, 1);
        const char *name = captured->works.items[lap->first_work].name;
        int64_t true_ns = piece_ns(name) + (lap->flags & CAPTURE_LAP_END_STAMP ? end_stamp_ns : 0);
        if (llabs(lap->duration_ns - true_ns) > tick_slack_ns(captured))
            fail_msg("lap %td, of %s, with flags %u, reads %" PRId64 " ns and not %" PRId64, lap - captured->laps.items,
                     name, lap->flags, lap->duration_ns, true_ns);
        expect_in_order(captured, lap);
        expect_true_running_time(captured, lap);
    }
}

void expect_true_laps(const struct harness_run *run) {
    expect_true_laps_with(run, MOCK_END_STAMP_NS);
}

void expect_counts(const struct harness_run *run, uint64_t timed, enum capture_miss_reason reason, uint64_t missed) {
    const struct captured *captured = &run->captured;
    for (enum capture_miss_reason other = 0; other < CAPTURE_MISS_REASON_COUNT; other++)
        if (captured->missed[other] != (other == reason ? missed : 0))
            fail_msg("%" PRIu64 " dispatches are timed, and %" PRIu64 " are missed for reason %d", captured->timed,
                     captured->missed[other], other);
    assert_int_equal(captured->timed, timed);

    cJSON *report = json_report(run);
    assert_int_equal(json_integer(report, "dispatches.timed"), timed);
    assert_int_equal(json_integer(report, "dispatches.untimed"), captured->untimed);
    assert_int_equal(json_integer(report, "dispatches.dropped"), captured->dropped);
    assert_int_equal(json_integer(report, "dispatches.excluded"), captured->excluded);
    cJSON_Delete(report);
}

void expect_all_true(const struct harness_run *run, uint64_t dispatches) {
    expect_counts(run, dispatches, CAPTURE_MISS_BAD_STAMPS, 0);
    expect_true_laps(run);
    expect_timed_inside(&run->captured, NULL);
}

void expect_laps(const struct harness_run *run, const char *description) {
    char *laps = captured_describe(&run->captured);
    assert_string_equal(laps, description);
    free(laps);
}

const struct capture_queue *first_queue(const struct harness_run *run) {
    assert_true(run->captured.laps.count > 0);
    return run->captured.submissions.items[run->captured.laps.items[0].submission].queue;
}

int64_t tick_slack_ns(const struct captured *captured) {
    const double tick_ns = captured->devices.items[0]->tick_ns;
    return tick_ns == 1 ? 0 : (int64_t)tick_ns + 2;
}

int64_t clock_error_ns(const struct captured *captured) {
    int64_t error_ns = 0;
    assert_true(captured->clocks.count > 0);
    ARRAY_EACH (clock, &captured->clocks)
        if (clock->error_ns > error_ns)
            error_ns = clock->error_ns;
    return error_ns;
}

size_t laps_with_flag(const struct harness_run *run, enum capture_lap_flag flag) {
    size_t count = 0;
    ARRAY_EACH (lap, &run->captured.laps)
        count += (lap->flags & flag) != 0;
    return count;
}
