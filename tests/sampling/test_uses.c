/* What diff, the exports and Prometheus make of sampled runs. */
#include <math.h>
#include <string.h>

#include "diff/diff.h"
#include "play.h"
#include "render/live/prometheus.h"
#include "render/slices.h"

enum {
    PAIRS = 30
};

static struct diff diff;

static int leave(void **state) {
    diff_free(&diff);
    diff = (struct diff){0};
    return judge_leave(state);
}

static const char *played(uint32_t rate, struct program program) {
    static char folders[4][32];
    static unsigned short count;
    char *folder = folders[++count % COUNT_OF(folders)];
    snprintf(folder, sizeof *folders, "run-%u", count);
    struct play play = play_open(folder, rate, count, 0);
    play_program(&play, &program);
    synthetic_close(play.script);
    return folder;
}

static enum diff_outcome gate(const char *old, const char *new, const char *kernel_filter) {
    diff_free(&diff);
    assert_true(diff_build(&diff, &(struct diff_options){.paths = {&old, &new},
                                                         .run_count = {1, 1},
                                                         .has_limit = true,
                                                         .limit = 0.05,
                                                         .timeline.kernel_filter = kernel_filter}));
    return diff.outcome;
}

static const struct diff_row *row_of(const char *name) {
    ARRAY_EACH (row, &diff.rows)
        if (strcmp(row->name, name) == 0)
            return row;
    fail_msg("no row is named %s", name);
    return NULL;
}

/* Each buffer has many calls, which agree with each other far better than buffers do. */
static void chance_among_few_buffers_is_no_regression(void **state) {
    (void)state;
    const struct program program = {.buffers = 400, .sigma = 0.3, .layers = 20};
    for (int pair = 0; pair < PAIRS; pair++) {
        const char *old = played(pair % 2 ? 1 : 40, program);
        gate(old, played(40, program), NULL);
        ARRAY_EACH (row, &diff.rows)
            assert_true(row->verdict >= DIFF_WITHIN_NOISE);
        assert_true(diff.whole.is_by_step && diff.outcome != DIFF_REGRESSED);
    }
}

static void a_slower_kernel_shows_through_the_sample(void **state) {
    (void)state;
    const char *old = played(1, (struct program){.buffers = 2000, .sigma = 0.05});
    const char *new = played(20, (struct program){.buffers = 2000, .sigma = 0.05, .slowdown = 0.6});
    assert_int_equal(gate(old, new, NULL), DIFF_REGRESSED);
    const struct diff_row *skewed = row_of("skewed");
    assert_true(diff.regression_count == 1 && skewed->regression && fabs(skewed->change - 0.6) < 0.05);
    assert_true(skewed->calls[DIFF_NEW] == 4000 && skewed->own_calls[DIFF_NEW] == 4000 && diff.count_ns == 0);
    assert_true(fabs(diff.speed_ns / (diff.total_ns[DIFF_NEW] - diff.total_ns[DIFF_OLD]) - 1) < 0.1);
    assert_true(diff.whole.totals[DIFF_GPU].regression && diff.whole.steps[DIFF_NEW] == 500);
    assert_string_equal(diff.notes.items[0].key, "sampling_differs");

    /* The buffers outside the sample hold the slower kernel too, but a filter leaves its time out. */
    assert_int_equal(gate(old, new, "steady"), DIFF_PASSED);
    assert_true(fabs(diff.whole.totals[DIFF_GPU].change) < 0.02);
}

/* As with llama.cpp on NVIDIA: the stamps' price is a sixth of a kernel, and they cost only two thirds of it. */
static const char *overpriced(const char *folder, uint32_t rate) {
    struct play play = play_open(folder, rate, 1, 0);
    play.unpriced_ns = -STAMP_NS / 3;
    for (int i = 0; i < 2000; i++) {
        play_begin(&play, true);
        for (int call = 0; call < 40; call++)
            play_call(&play, call ? STEADY : TINY, 256, 6.0 * STAMP_NS / US);
        play_end(&play);
        synthetic_wait(play.script);
    }
    const struct report_row *rare = judge_row(&play_judge(&play, folder)->kernels, "tiny");
    if (rate > 1)
        assert_in_range(rare->error_ns, llabs(rare->total_ns - play.total_ns[TINY]), rare->total_ns / 8);
    return folder;
}

static void too_high_a_price_for_stamps_is_no_regression_and_spoils_no_error(void **state) {
    (void)state;
    const char *old = overpriced("old", 1);
    gate(old, overpriced("new", 20), NULL);
    assert_true(diff.whole.totals[DIFF_GPU].change > 0.05);
    assert_int_equal(diff.whole.totals[DIFF_GPU].verdict, DIFF_WITHIN_NOISE);
}

/* Half of the calls are in a buffer that can be submitted again, so nearly all that are timed. */
static const char *reusing(const char *folder, uint32_t reused_workgroups, double one_time_us) {
    struct play play = play_open(folder, 50, 1, 0);
    for (int i = 0; i < 4000; i++) {
        play_begin(&play, i % 2);
        play_call(&play, STEADY, i % 2 ? 256 : reused_workgroups,
                  (i % 2 ? one_time_us : 40) * play_factor(&play, 0.02));
        play_call(&play, TINY, 256, 3);
        play_end(&play);
    }
    synthetic_close(play.script);
    return folder;
}

static void reused_buffers_do_not_outvote_the_sample(void **state) {
    (void)state;
    assert_int_equal(gate(reusing("old", 300, 40), reusing("new", 300, 60), NULL), DIFF_REGRESSED);
    assert_true(row_of("steady")->regression && fabs(row_of("steady")->change - 0.25) < 0.02);
    gate("old", reusing("alike", 256, 60), NULL);
    assert_true(fabs(row_of("steady")->estimate.call_ns[DIFF_NEW] - 50 * US) < US);
}

static void what_a_sample_missed_was_not_removed(void **state) {
    (void)state;
    const char *old = played(1, (struct program){.buffers = 40});
    assert_int_equal(gate(old, played(1000000, (struct program){.buffers = 40}), NULL), DIFF_UNRELATED);
    assert_true(row_of("steady")->verdict == DIFF_NO_TIME && row_of("left + right")->verdict == DIFF_NO_TIME);
    assert_true(diff.removed_ns == 0 && fabs(diff.total_ns[DIFF_NEW] / diff.total_ns[DIFF_OLD] - 1) < 0.05);
}

static double metric_of(const struct prometheus *exposition, const char *metric) {
    char *text, series[128];
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    prometheus_write(exposition, out);
    fclose(out);
    snprintf(series, sizeof series, "\nvklap_kernel_%s_total{run=\"r\",kernel=\"skewed\"} ", metric);
    const char *found = strstr(text, series);
    const double value = found ? strtod(found + strlen(series), NULL) : 0;
    free(text);
    return value;
}

static void counters_stay_when_an_estimate_falls(void **state) {
    (void)state;
    struct play play = play_open("run", 20, 1, 0);
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){.follow = true});
    struct report_builder *builder = report_builder_new(timeline, &(struct report_options){0});
    struct prometheus *exposition = prometheus_new("r");
    double seconds = 0;
    int64_t estimate_ns = 0, falls = 0;
    for (int update = 0; update < 100; update++) {
        play_program(&play, &(struct program){.buffers = 8, .sigma = 1});
        synthetic_flush(play.script);
        timeline_drain_next(timeline, false);
        assert_true(report_builder_update(builder));
        const struct report *report = report_builder_snapshot(builder);
        assert_true(prometheus_update(exposition, report, timeline_run(timeline), PROMETHEUS_GROWN));
        falls += judge_row(&report->kernels, "skewed")->total_ns < estimate_ns;
        estimate_ns = judge_row(&report->kernels, "skewed")->total_ns;
        report_release(report);
        assert_true(metric_of(exposition, "seconds") >= seconds);
        seconds = metric_of(exposition, "seconds");
        assert_true(metric_of(exposition, "dispatches") == (double)play.calls[SKEWED]);
    }
    assert_true(falls > 0);
    assert_true(fabs(seconds - (double)play.total_ns[SKEWED] / NS_PER_S) < metric_of(exposition, "error_seconds"));
    prometheus_free(exposition);
    report_builder_free(builder);
    timeline_close(timeline);
    synthetic_close(play.script);
}

static bool count_outside(void *context, const struct slice *slice) {
    *(int *)context += slice->kind == SLICE_LAP && strcmp(slice->name->text, TIMELINE_OUTSIDE_NAME) == 0;
    return true;
}

static void a_buffer_outside_the_sample_is_one_slice(void **state) {
    (void)state;
    struct timeline *timeline =
        timeline_open(played(1000000, (struct program){.buffers = 8}), &(struct timeline_options){0});
    int count = 0;
    assert_true(timeline_survey(timeline));
    assert_true(slices_walk(timeline, &(struct slice_visitor){.context = &count, .slice = count_outside}));
    assert_int_equal(count, 8);
    timeline_close(timeline);
}

static void a_call_outside_the_sample_has_a_row_with_no_time(void **state) {
    (void)state;
    struct play play = play_open("run", 1000000, 1, 0);
    play_begin(&play, true);
    play_call(&play, STEADY, 256, 77);
    play_end(&play);
    const struct report *report = play_judge(&play, "run");
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    assert_true(timeline_survey(timeline));
    assert_true(
        render_csv(out, &(struct render_input){.report = report, .timeline = timeline, .options.per_dispatch = true}));
    fclose(out);
    assert_contains(text, ",,0,0,1,1,77000,"); /* from duration_ns to group_ns */
    assert_string_equal(text + bytes - strlen(",,1\n"), ",,1\n");
    free(text);
    timeline_close(timeline);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(chance_among_few_buffers_is_no_regression),
        TEST(a_slower_kernel_shows_through_the_sample),
        TEST(too_high_a_price_for_stamps_is_no_regression_and_spoils_no_error),
        TEST(what_a_sample_missed_was_not_removed),
        TEST(counters_stay_when_an_estimate_falls),
        TEST(reused_buffers_do_not_outvote_the_sample),
        TEST(a_buffer_outside_the_sample_is_one_slice),
        TEST(a_call_outside_the_sample_has_a_row_with_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
