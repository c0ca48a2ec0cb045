/* A sampled run's score is close to the true one, or is not given. */
#include <math.h>
#include <string.h>
#include <vklap/vklap.h>

#include "play.h"
#include "render/live/live.h"
#include "render/live/prometheus.h"

/* One buffer in `period` launches many tiny kernels, and the others one kernel that loses nothing. */
static void play_buffers(struct play *play, int count, int period) {
    for (int i = 0; i < count; i++) {
        play_begin(play, true);
        play_call(play, STEADY, 256, 20 * play_factor(play, 0.05));
        for (int call = 0; i % period == 0 && call < 100; call++)
            play_call(play, TINY, 256, 3 * play_factor(play, 0.1));
        play_end(play);
    }
}

static const struct report *played(uint32_t rate, unsigned short seed, int count) {
    char folder[32];
    snprintf(folder, sizeof folder, "run-%u-%d-%d", rate, seed, count);
    struct play play = play_open(folder, rate, seed, 0);
    play_buffers(&play, count, 4);
    return play_judge(&play, folder);
}

static void the_range_holds_the_truth(void **state) {
    (void)state;
    int given = 0, withheld = 0;
    for (uint32_t rate = 2; rate <= 128; rate *= 4) {
        for (unsigned short seed = 0; seed < 10; seed++) {
            const double truth = played(1, (unsigned short)(seed + 10 * rate), 200)->score;
            const struct report *report = played(rate, (unsigned short)(seed + 10 * rate), 200);
            assert_true(truth < 50 && report->sample.has_score_range);
            assert_true(report->sample.least_score - 1 <= truth && truth <= report->sample.most_score + 1);
            assert_true(report->no_score_reason || fabs(report->score - truth) <= REPORT_MAX_SCORE_ERROR);
            assert_true(rate > 2 || !report->no_score_reason);
            *(report->no_score_reason ? &withheld : &given) += 1;
        }
    }
    assert_true(given >= 10 && withheld >= 10);
}

static char *written(bool (*write)(FILE *, const struct report *), const struct report *report) {
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    assert_true(write(out, report));
    fclose(out);
    return text;
}

static bool write_top(FILE *out, const struct report *report) {
    return live_write_head(out, &(struct live_view){.report = report});
}

static bool write_metrics(FILE *out, const struct report *report) {
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){0});
    const bool ok = render_prometheus(out, &(struct render_input){.report = report, .timeline = timeline});
    timeline_close(timeline);
    return ok;
}

static void no_view_gives_a_score_that_the_sample_cannot_bear(void **state) {
    (void)state;
    struct play play = play_open("run", 1000000, 1, 0);
    play_buffers(&play, 20, 2);
    synthetic_wait(play.script);
    play.script->now_ns += MS;
    play_buffers(&play, 20, 2);
    const struct report *report = play_judge(&play, "run");
    assert_contains(judge_render(report, render_text, (struct render_options){0}), "No score: the sample is too small");
    assert_contains(judge_render(report, render_json, (struct render_options){0}), "\"score\":\tnull");
    assert_true(!report->devices.items->scored && judge_has_finding(report, REPORT_GPU_STARVED));
    char *top = written(write_top, report), *metrics = written(write_metrics, report);
    assert_contains(top, "score between 0 and 8");
    assert_contains(top, "2,040 dispatches timed (2,040 only by their buffers)");
    assert_null(strstr(metrics, "vklap_score"));
    free(top);
    free(metrics);
    VklapPerformanceAnalysisReport *view = vklap_report_from_folder("run", NULL);
    assert_false(vklap_report_get_summary(view).has_score);
    vklap_report_free(view);
}

static void pause_a_while(struct play *play) {
    synthetic_wait(play->script);
    const int64_t start_ns = ++play->script->now_ns;
    capture_write_pause(play->script->writer, &(struct capture_pause){start_ns, play->script->now_ns += MS});
}

/* The short stretches are as wasteful as the long one, but hold no buffer of the sample, or one for two. */
static void a_stretch_needs_its_part_of_the_sample(void **state) {
    (void)state;
    struct play play = play_open("run", 10, 1, 0);
    play_buffers(&play, 1000, 1);
    for (int stretch = 0; stretch < 20; stretch++) {
        pause_a_while(&play);
        play_buffers(&play, 2, 1);
    }
    const struct report *report = play_judge(&play, "run");
    assert_true(report->score < 40 && report->stretches.count == 21 && report->stretches.items->scored);
    ARRAY_EACH (stretch, &report->stretches)
        assert_true(!stretch->scored || fabs(stretch->score - report->score) <= REPORT_MAX_SCORE_ERROR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(the_range_holds_the_truth),
        JUDGE_TEST(a_stretch_needs_its_part_of_the_sample),
        JUDGE_TEST(no_view_gives_a_score_that_the_sample_cannot_bear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
