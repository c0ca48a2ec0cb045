/* Sampled runs: what stays exact, and how honest the estimates are. */
#include <math.h>
#include <string.h>
#include <vklap/vklap.h>

#include "play.h"

enum {
    RUNS = 100
};

static const struct report_row *find_row(const struct report *report, enum kernel kernel) {
    if (kernel != LEFT)
        return judge_row(&report->kernels, play_names[kernel]);
    ARRAY_EACH (row, &report->mixes)
        if (strcmp(row->name, "left + right") == 0)
            return row;
    return NULL;
}

static void errors_cover_the_truth(void **state) {
    static const struct program programs[] = {
        {"even", 10, 600, 0.05, 0, false, 0, 0.08},  {"skewed", 10, 600, 1.0, 0, false, 0, 0.2},
        {"rare", 20, 600, 0.1, 0.02, false, 0, 0.4}, {"few", 50, 200, 0.5, 0, false, 0, 2},
        {"dense", 2, 100, 0.5, 0, false, 0, 0.08},   {"reusing", 10, 600, 0.5, 0, true, 0, 0.08},
    };
    (void)state;
    for (const struct program *program = programs; program < programs + COUNT_OF(programs); program++) {
        int stated[KERNEL_COUNT] = {0}, missed[KERNEL_COUNT] = {0};
        double error = 0;
        for (int seed = 0; seed < RUNS; seed++) {
            char folder[64];
            snprintf(folder, sizeof folder, "%s-%d", program->name, seed);
            struct play play = play_open(folder, program->rate, (unsigned short)seed, 0);
            play_program(&play, program);
            const struct report *report = play_judge(&play, folder);
            int64_t all_ns = 0;
            for (enum kernel kernel = 0; kernel <= LEFT; kernel++) {
                assert_int_equal(judge_row(&report->kernels, play_names[kernel])->count, play.calls[kernel]);
                all_ns += play.total_ns[kernel];
                const struct report_row *row = find_row(report, kernel);
                if (!row || row->has_no_time)
                    continue;
                stated[kernel]++;
                missed[kernel] += llabs(row->total_ns - play.total_ns[kernel]) > row->error_ns;
                error += kernel == STEADY ? (double)row->error_ns / (double)play.total_ns[kernel] : 0;
            }
            assert_int_equal(report->grouped_ns, all_ns);
        }
        print_message("%s: steady is within %.1f%%\n", program->name, 100 * error / stated[STEADY]);
        for (enum kernel kernel = 0; kernel <= LEFT; kernel++) {
            print_message("  %s: %d of %d missed\n", play_names[kernel], missed[kernel], stated[kernel]);
            assert_in_range(missed[kernel], 0, stated[kernel] / 20);
        }
        assert_true(error / stated[STEADY] < program->most_error);
    }
}

/* It starves its GPU, uploads in every buffer, and launches tiny kernels in one buffer of four. */
static const struct report *wasteful(const char *folder, uint32_t rate) {
    struct play play = play_open(folder, rate, 1, 0);
    for (int i = 0; i < 2000; i++) {
        play_begin(&play, i % 4 != 1);
        play_upload(&play, 40 * US);
        play_call(&play, STEADY, 256, 50 * play_factor(&play, 0.05));
        for (int call = 0; i % 4 <= 1 && call < (i % 4 ? 10 : 50); call++)
            play_call(&play, TINY, 256, 3);
        play_end(&play);
        if (i % 4 == 3) {
            synthetic_wait(play.script);
            play.script->now_ns += 100 * US;
        }
    }
    return play_judge(&play, folder);
}

static void the_score_and_the_steps_stay(void **state) {
    (void)state;
    const struct report *whole = wasteful("whole", 1), *sampled = wasteful("sampled", 50);
    assert_true(whole->score < 60 && fabs(sampled->score - whole->score) < 1);
    assert_true(fabs(sampled->steps.score - whole->steps.score) < 1);
    assert_true(sampled->steps.count == 500 && sampled->steps.dispatches == whole->steps.dispatches);
    assert_true(sampled->graph.critical_ns > 0);
    assert_int_equal(sampled->findings.count, whole->findings.count);
    ARRAY_EACH (expected, &whole->findings) {
        const struct report_finding *finding = judge_finding(sampled, expected->kind);
        assert_int_equal(finding->count, expected->count);
        assert_int_equal(finding->rare_ns, expected->rare_ns);
        assert_in_range(finding->lost_per_step_ns, expected->lost_per_step_ns * 98 / 100,
                        expected->lost_per_step_ns * 102 / 100);
        assert_string_equal(finding->subjects.items[0].name, expected->subjects.items[0].name);
    }
    assert_true(judge_finding(sampled, REPORT_TRANSFER_HEAVY)->is_estimate);
    assert_int_equal(sampled->notes.count, whole->notes.count + 1);
    assert_contains(judge_render(sampled, render_summary, (struct render_options){0}), "Sampled 1 in 50");
}

/* A buffer that is far longer than any call, on a queue of its own that overlaps the others. */
static void add_loading(struct play *play) {
    synthetic_submit(play->script, 2);
    play->script->lap_flags = CAPTURE_LAP_OUTSIDE_SAMPLE;
    play_call(play, LOAD, 256, 90000);
    play_call(play, LOAD, 256, 90000);
    play_call(play, STEADY, 256, 40);
    play_end(play);
    synthetic_wait(play->script);
}

static void what_the_sample_never_met_has_no_time(void **state) {
    (void)state;
    struct play play = play_open("run", 10, 1, 0);
    add_loading(&play);
    play_program(&play, &(struct program){.buffers = 800});
    const struct report *report = play_judge(&play, "run");
    const struct report_row *load = judge_row(&report->kernels, "load"), *steady = find_row(report, STEADY);
    assert_true(load->count == 2 && load->has_no_time && !load->alone.count);
    assert_in_range(judge_row(&report->mixes, TIMELINE_OUTSIDE_NAME)->total_ns, 179 * MS, 181 * MS);
    assert_true(llabs(steady->total_ns - play.total_ns[STEADY]) < play.total_ns[STEADY] / 100);
    assert_int_equal(judge_row(&report->kernels, "left")->shared_ns, find_row(report, LEFT)->total_ns);
    assert_int_equal(find_row(report, LEFT)->count, play.calls[LEFT]);
    assert_true(steady->alone.count == steady->count - steady->outside_count && !steady->preempted_count);
    assert_true(!judge_has_finding(report, REPORT_LONG_KERNEL) && !judge_note(report, "mostly_shared"));
    assert_non_null(judge_note(report, "much_unsampled"));
    assert_contains(judge_render(report, render_text, (struct render_options){.top = 20}), "no time");
    assert_contains(judge_render(report, render_csv, (struct render_options){0}), "\"load\",kernel,2,,,");
    assert_contains(judge_render(report, render_json, (struct render_options){0}), "\"total_ns\":\tnull");
    VklapPerformanceAnalysisReport *view = vklap_report_from_folder("run", NULL);
    assert_true(view->kernels[0]->has_time && view->kernels[0]->error_ns == (uint64_t)steady->error_ns);
    assert_true(!view->kernels[view->kernel_count - 1]->has_time &&
                view->kernels[view->kernel_count - 1]->outside_count == 2);
    vklap_report_free(view);
}

static void buffers_of_one_row_need_no_sample(void **state) {
    (void)state;
    struct play play = play_open("run", 1000000, 1, 0);
    for (int i = 0; i < 20; i++) {
        play_begin(&play, true);
        play_call(&play, i % 2 ? STEADY : LOAD, 256, (i % 2 ? 40 : 150000) * play_factor(&play, 0.1));
        play_end(&play);
    }
    const struct report *report = play_judge(&play, "run");
    const struct report_row *row = find_row(report, STEADY);
    assert_true(row->total_ns == play.total_ns[STEADY] && !row->error_ns && !row->alone.count);
    assert_string_equal(judge_finding(report, REPORT_LONG_KERNEL)->subjects.items[0].name, "load");
}

static void filters_and_groupings_agree_with_the_whole(void **state) {
    (void)state;
    struct play play = play_open("run", 10, 1, 0);
    play_program(&play, &(struct program){.buffers = 800, .sigma = 0.3});
    const struct report *whole = play_judge(&play, "run");
    const struct report *narrow =
        judge_with((struct timeline_options){.kernel_filter = "skewed"}, (struct report_options){0});
    assert_true(narrow->kernels.count == 1 && narrow->mixes.count == 0);
    assert_true(llabs(narrow->grouped_ns - find_row(whole, SKEWED)->total_ns) <= 1);
    assert_true(llabs(narrow->grouped_ns + narrow->sample.filtered_ns - whole->sample.outside_ns) <
                whole->grouped_ns / 20);

    const struct report *by_queue =
        judge_with((struct timeline_options){0}, (struct report_options){.grouping = REPORT_BY_QUEUE});
    assert_true(by_queue->groups.count == 1 && by_queue->groups.items->error_ns == 0);
    const struct report *by_shape =
        judge_with((struct timeline_options){0}, (struct report_options){.grouping = REPORT_BY_SHAPE});
    const struct report_row *large = judge_row(&by_shape->groups, "steady 8192x1x1");
    assert_true(large->count == 200 && llabs(large->total_ns - 60 * MS) < large->error_ns);
}

/* The calls that are timed most often are not the usual ones, and the program slows down as it goes. */
static void counts_and_errors_outlive_the_size_cap(void **state) {
    (void)state;
    for (unsigned short seed = 0; seed < 8; seed++) {
        char folder[16];
        snprintf(folder, sizeof folder, "run-%d", seed);
        struct play play = play_open(folder, 10, seed, 64 << 10);
        play_begin(&play, true);
        play.script->lap_flags = CAPTURE_LAP_OUTSIDE_SAMPLE;
        play_call(&play, LOAD, 256, 10);
        play_end(&play);
        for (int part = 0; part < 40; part++) {
            play_program(&play,
                         &(struct program){
                             .buffers = 200, .sigma = 0.3, .reuses = true, .slowdown = seed % 2 ? part / 40.0 : 0});
            synthetic_flush(play.script);
        }
        const struct report *report = play_judge(&play, folder);
        for (enum kernel kernel = STEADY; kernel <= TINY; kernel++) {
            const struct report_row *kept = find_row(report, kernel);
            const struct report_row *gone = judge_row(&report->rolled_over, play_names[kernel]);
            assert_int_equal(kept->count + gone->count, play.calls[kernel]);
            assert_true(gone->outside_count > kept->count && gone->error_ns < gone->total_ns);
            const int64_t miss_ns = llabs(kept->total_ns + gone->total_ns - play.total_ns[kernel]);
            assert_in_range(miss_ns, 0, min_of(kept->error_ns + gone->error_ns, play.total_ns[kernel] / 10));
        }
        assert_true(judge_row(&report->rolled_over, "load")->has_no_time);
        assert_contains(judge_render(report, render_text, (struct render_options){0}), "no time");
    }
}

/* The same kernels take other times in the process that gives the sample few of its buffers. */
static void processes_of_different_rates_stay_apart(void **state) {
    (void)state;
    int64_t total_ns = 0;
    for (uint32_t rate = 2; rate <= 50; rate += 48) {
        struct play play = play_open("run", rate, 1, 0);
        play.script->now_ns += rate * NS_PER_S;
        for (int i = 0; i < 1000; i++) {
            play_begin(&play, true);
            play_call(&play, STEADY, 256, rate == 2 ? 80 : 20);
            play_call(&play, SKEWED, 256, rate == 2 ? 20 : 80);
            play_end(&play);
        }
        synthetic_close(play.script);
        total_ns += play.total_ns[STEADY];
    }
    assert_true(llabs(find_row(judge(), STEADY)->total_ns - total_ns) < total_ns / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(errors_cover_the_truth),
        JUDGE_TEST(the_score_and_the_steps_stay),
        JUDGE_TEST(what_the_sample_never_met_has_no_time),
        JUDGE_TEST(buffers_of_one_row_need_no_sample),
        JUDGE_TEST(filters_and_groupings_agree_with_the_whole),
        JUDGE_TEST(counts_and_errors_outlive_the_size_cap),
        JUDGE_TEST(processes_of_different_rates_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
