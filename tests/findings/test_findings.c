/* Each planted fault gets its finding and its twin does not: whole programs on the mock, through `vklap report`. */
#include <stdio.h>
#include <string.h>

#include "on_mock.h"

struct fault {
    const char *kind, *script;
    bool costs_points;
    bool predicts_exactly; /* no part of the loss depends on how busy the host is */
};

static const struct fault faults[] = {
    {"gpu_starved", "", true, false},
    {"sync_round_trip", "", true, false},
    {"slow_poll", "", true, false},
    {"compile_stall", "compile_ns=20000000", true, false},
    {"tiny_dispatches", "", true, true},
    {"transfer_heavy", "", true, true},
    {"inefficient_workgroups", "", true, true},
    {"device_imbalance", "gpus=2", true, false},
    {"busy_poll", "", false, false},
    {"long_kernel", "", false, false},
};

struct outcome {
    cJSON *report;
    const cJSON *findings;
    double score;
    int64_t busy_ns; /* from the first dispatch on, and with no stamps */
    bool is_clocked;
    uint64_t rounds; /* over all invocations */
};

static struct outcome outcome_with(const char *variable, const char *script, const char *kind, const char *variant) {
    char planted[PATH_MAX];
    harness_build_path("tests/bin/planted", planted);
    const struct harness_run *run =
        mock_run_clean(script, (struct harness_options){.command = GPU_NAMES(planted, kind, variant),
                                                        .environment = GPU_NAMES(variable)});
    const struct captured *captured = &run->captured;
    assert_int_equal(captured->untimed + captured->dropped + captured->excluded, 0);

    struct outcome outcome = {.report = json_report(run)};
    outcome.findings = json_at(outcome.report, "findings");
    outcome.score = cJSON_GetNumberValue(json_at(outcome.report, "score"));
    ARRAY_EACH (work, &captured->works) {
        if (work->record.kind == CAPTURE_WORK_DISPATCH) {
            struct gpu_work_push push;
            memcpy(&push, work->record.push, sizeof push);
            outcome.rounds += (uint64_t)work->record.compute_units * work->kernel->workgroup[0] * push.rounds;
        }
        const struct captured_lap *lap = &captured->laps.items[work->lap];
        const struct capture_check *check = &captured->submissions.items[lap->submission].queue->check;
        if (outcome.rounds)
            outcome.busy_ns += lap->duration_ns - (lap->flags & CAPTURE_LAP_END_STAMP ? check->end_stamp_ns : 0);
        outcome.is_clocked |= lap->flags & CAPTURE_LAP_CLOCKED;
    }
    assert_true(outcome.rounds > 0);
    return outcome;
}

static struct outcome outcome_of(const char *script, const char *kind, const char *variant) {
    return outcome_with(NULL, script, kind, variant);
}

static void outcome_expect(const struct outcome *outcome, bool holds, const char *what) {
    if (holds)
        return;
    char *findings = cJSON_Print(outcome->findings);
    fprintf(stderr, "score %.1f, findings %s\n", outcome->score, findings);
    free(findings);
    fail_msg("expected that %s", what);
}

/* What should hold of the pair and does not, or NULL. Of the two, `*shown` is the one that tells why. */
static const char *unmet_claim(const struct fault *fault, const struct outcome *faulty, const struct outcome *fixed,
                               const struct outcome **shown) {
    const cJSON *finding = json_find(faulty->findings, "kind", fault->kind);
    *shown = faulty;
    if (!finding)
        return "the faulty program has the finding";
    if (fault->costs_points && finding != faulty->findings->child)
        return "the finding comes first";
    *shown = fixed;
    if (json_find(fixed->findings, "kind", fault->kind))
        return "the twin does not have the finding";
    return fault->costs_points && !(fixed->score > faulty->score) ? "the twin scores higher" : NULL;
}

/* A busy machine can take the core from either program, which then truly starves its GPU. So the claims must hold
 * together in one of a few pairs of runs. */
static void fault_is_found_and_its_twin_is_clear(void **state) {
    const struct fault *fault = *state;
    struct outcome faulty = {0}, fixed = {0};
    const struct outcome *shown = &faulty;
    const char *unmet = "";
    for (int attempt = 0; attempt < 3 && unmet; attempt++) {
        cJSON_Delete(faulty.report);
        cJSON_Delete(fixed.report);
        faulty = outcome_of(fault->script, fault->kind, "faulty");
        fixed = outcome_of(fault->script, fault->kind, "fixed");
        assert_int_equal(faulty.rounds, fixed.rounds);
        unmet = unmet_claim(fault, &faulty, &fixed, &shown);
    }
    outcome_expect(shown, !unmet, unmet);
    int64_t lost_ns = json_integer(json_find(faulty.findings, "kind", fault->kind), "lost_ns");
    outcome_expect(&faulty, (lost_ns > 0) == fault->costs_points, "a loss is named if, and only if, it costs points");
    if (fault->predicts_exactly) {
        int64_t saved_ns = faulty.busy_ns - fixed.busy_ns;
        assert_in_range(lost_ns, saved_ns * 3 / 4, saved_ns * 5 / 4);
    }
    cJSON_Delete(faulty.report);
    cJSON_Delete(fixed.report);
}

static int64_t predicted_for_scale(const struct outcome *outcome, const char *kind) {
    const cJSON *finding = json_find(outcome->findings, "kind", kind);
    outcome_expect(outcome, finding, "the pair has this finding");
    return json_integer(json_find(json_at(finding, "subjects"), "name", "scale"), "time_ns");
}

/* Stamps see only that the kernels are tiny. From inside, the same time is parted into the gap and the rest. */
static void fusing_a_pair_saves_what_was_predicted_for_it(void **state) {
    (void)state;
    struct outcome faulty = outcome_of("", "barrier_gaps", "faulty"), fixed = outcome_of("", "barrier_gaps", "fixed");
    assert_int_equal(faulty.rounds, fixed.rounds);
    const int64_t saved_ns = faulty.busy_ns - fixed.busy_ns;
    assert_in_range(predicted_for_scale(&faulty, "tiny_dispatches"), saved_ns * 3 / 4, saved_ns * 5 / 4);
    struct outcome inside = outcome_with("VK_VKLAP_PROFILER_MODE=inside", "launch_ns=1200", "barrier_gaps", "faulty");
    assert_true(inside.is_clocked || getenv("VKLAP_TEST_MOCK_LIKE")); /* some personalities have no such clock */
    const int64_t gaps_ns = inside.is_clocked ? predicted_for_scale(&inside, "barrier_gaps") : 0;
    assert_in_range(gaps_ns + predicted_for_scale(&inside, "tiny_dispatches"), saved_ns * 9 / 10, saved_ns * 11 / 10);
    cJSON_Delete(inside.report);
    outcome_expect(&fixed, fixed.score > faulty.score, "the twin scores higher");
    cJSON_Delete(faulty.report);
    cJSON_Delete(fixed.report);
}

static void well_fed_gpu_scores_at_least_90(void **state) {
    (void)state;
    struct outcome outcome = outcome_of("", "well_fed", "fixed");
    outcome_expect(&outcome, outcome.score >= 90, "the score is at least 90");
    outcome_expect(&outcome,
                   !json_find(outcome.findings, "priority", "high") &&
                       !json_find(outcome.findings, "priority", "critical"),
                   "no finding has a high priority");
    cJSON_Delete(outcome.report);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    struct CMUnitTest tests[COUNT_OF(faults) + 2] = {cmocka_unit_test(fusing_a_pair_saves_what_was_predicted_for_it),
                                                     cmocka_unit_test(well_fed_gpu_scores_at_least_90)};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        tests[i + 2] = (struct CMUnitTest){.name = faults[i].kind,
                                           .test_func = fault_is_found_and_its_twin_is_clear,
                                           .initial_state = (void *)&faults[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
