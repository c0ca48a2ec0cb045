/* VklapPerformanceAnalysisReport. */
#include <errno.h>
#include <string.h>
#include <vklap/vklap.h>

#include "judge.h"

static void write_starved_run(void) {
    struct synthetic *script = judge_script((struct synthetic_options){0});
    const uint32_t kernel = synthetic_kernel(script, "work", 64);
    script->launch_ns = script->call_ns = 0;
    script->memory_bytes = 1000;
    for (int i = 0; i < 4; i++) {
        synthetic_submit(script, 1);
        synthetic_dispatch(script, kernel, MS);
        script->now_ns += 3 * MS;
    }
    synthetic_close(script);
}

static void a_folder_gives_the_command_s_report(void **state) {
    (void)state;
    write_starved_run();
    const int64_t before_ns = clock_now_ns();
    VklapPerformanceAnalysisReport *original = vklap_report_from_folder("run", NULL);
    VklapPerformanceAnalysisReport *report = vklap_report_clone(original);
    assert_int_equal(report->timestamp_ns, original->timestamp_ns);
    vklap_report_free(original);
    assert_in_range(report->timestamp_ns, before_ns, clock_now_ns());

    const VklapPerformanceSummary summary = vklap_report_get_summary(report);
    assert_float_equal(vklap_report_overall_performance_score(report), 40, 1e-4);
    assert_true(summary.has_score && summary.device_count == 1 && summary.window_ns == 10 * MS);
    assert_true(summary.active_bottlenecks == 1 && summary.high_priority_recommendations == 1);

    const VklapUtilization *queue = &report->utilization_analysis.devices[0].queues[0].utilization;
    assert_true(queue->busy_ns == 4 * MS && queue->total_ns == 4 * MS && queue->operations == 4);
    assert_float_equal(queue->busy_share, 0.4, 1e-6);
    assert_float_equal(report->utilization_analysis.devices[0].utilization.bytes_per_s, 1e6, 1);
    const VklapBottleneckAnalysis *analysis = &report->bottleneck_analysis;
    assert_string_equal(analysis->findings[0].kind, "gpu_starved");
    assert_string_equal(analysis->findings[0].subjects[0], "work");
    assert_true(analysis->recommendations[0].saving_ns == 6 * MS && *analysis->recommendations[0].action);

    static char text[20000];
    const char *json = judge_render(judge(), render_json, (struct render_options){0});
    assert_int_equal(vklap_report_to_json(report, NULL, 0), strlen(json));
    vklap_report_to_json(report, text, sizeof text);
    assert_string_equal(text, json);
    assert_true(vklap_report_debug_text(report, text, 7) > 100);
    assert_string_equal(text, "report");
    vklap_report_free(report);
}

static void options_narrow_it(void **state) {
    (void)state;
    write_starved_run();
    VklapPerformanceAnalysisReport *report =
        vklap_report_from_folder("run", &(VklapReportOptions){.to_ns = 4 * MS, .allow = "busy_poll, GPU_STARVED"});
    const VklapPerformanceSummary summary = vklap_report_get_summary(report);
    assert_true(summary.window_ns == 4 * MS && summary.score == 50 && summary.active_bottlenecks == 0);
    vklap_report_free(report);
    assert_true(!vklap_report_from_folder("run", &(VklapReportOptions){.allow = "gpu"}) && errno == EINVAL);
}

static void a_profiler_s_own_records_are_judged(void **state) {
    (void)state;
    VklapProfiler *profiler = vklap_profiler_new();
    VklapPerformanceAnalysisReport *report = vklap_report_from_profiler(profiler, NULL);
    assert_true(report->no_score_reason && !vklap_report_get_summary(report).has_score);
    vklap_report_free(report);

    VklapProfileSession session = vklap_profiler_begin_session(profiler, "mine");
    assert_true(vklap_session_end_with_duration(&session, 5 * MS, 5000, 1));
    VklapAsyncTaskProfiler task = vklap_task_new("my_wait");
    vklap_task_on_poll_start(&task);
    vklap_task_on_poll_end(&task, false);
    assert_true(vklap_profiler_record_task(profiler, &task));
    report = vklap_report_from_profiler(profiler, NULL);
    vklap_profiler_free(profiler);
    const VklapPerformanceSummary summary = vklap_report_get_summary(report);
    assert_true(summary.score == 100 && summary.device_count == 1 && summary.window_ns == 5 * MS);
    static char text[20000];
    vklap_report_debug_text(report, text, sizeof text);
    assert_contains(text, "mine");
    assert_contains(text, "my_wait");
    vklap_report_free(report);
}

static void misuse_has_a_defined_result(void **state) {
    (void)state;
    assert_true(!vklap_report_from_folder("missing", NULL) && errno == ENOENT);
    assert_true(!vklap_report_from_folder(".", NULL) && errno == ENODATA);
    assert_true(!vklap_report_from_folder(NULL, NULL) && !vklap_report_from_profiler(NULL, NULL));
    assert_true(!vklap_report_clone(NULL) && vklap_report_overall_performance_score(NULL) == 0);
    char text[] = "old";
    assert_true(vklap_report_to_json(NULL, text, sizeof text) == 0 && !*text);
    assert_false(vklap_report_get_summary(NULL).has_score);
    vklap_report_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_folder_gives_the_command_s_report),
        JUDGE_TEST(options_narrow_it),
        JUDGE_TEST(a_profiler_s_own_records_are_judged),
        JUDGE_TEST(misuse_has_a_defined_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
