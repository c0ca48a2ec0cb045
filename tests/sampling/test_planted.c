/* A sampled run of a program with planted faults says what an unsampled one does: on the mock, through the layer. */
#include <math.h>

#include "on_mock.h"

static cJSON *report_of(const char *variant, const char *mode, const char *sample) {
    char planted[PATH_MAX];
    harness_build_path("tests/bin/planted", planted);
    return json_report(
        mock_run_clean("launch_ns=1200", (struct harness_options){.command = GPU_NAMES(planted, "service", variant),
                                                                  .environment = GPU_NAMES(mode, sample)}));
}

static double number(const cJSON *object, const char *path) {
    return cJSON_GetNumberValue(json_at(object, path));
}

/* A busy machine can truly starve the GPU, by chance, so that time is left out on both sides. */
static double points_of(const cJSON *report, const char *cause) {
    const double window_ns =
        number(report, "window_ns") - number(report, "causes.gpu_starved_ns") - number(report, "causes.unexplained_ns");
    return 100 * number(json_at(report, "causes"), cause) / window_ns;
}

static void expect_alike(const char *variant, const char *mode, double least_points) {
    static const char *const causes[] = {"tiny_dispatches_ns", "transfer_heavy_ns", "inefficient_workgroups_ns",
                                         "barrier_gaps_ns"};
    cJSON *whole = report_of(variant, mode, NULL), *sampled = report_of(variant, mode, "VK_VKLAP_PROFILER_SAMPLE=10");
    double points = 0, difference = 0;
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        print_message("%s: %.1f points, and %.1f sampled\n", causes[i], points_of(whole, causes[i]),
                      points_of(sampled, causes[i]));
        points += points_of(whole, causes[i]);
        difference += fabs(points_of(sampled, causes[i]) - points_of(whole, causes[i]));
    }
    assert_true(points >= least_points && difference < 3);
    assert_true(cJSON_IsNumber(json_at(sampled, "score")));
    assert_in_range(json_integer(sampled, "sample.buffer_count"), 15, 50);
    assert_int_equal(json_integer(sampled, "steps.dispatches"), json_integer(whole, "steps.dispatches"));
    for (const cJSON *kernel = json_at(whole, "kernels")->child; kernel; kernel = kernel->next) {
        const cJSON *row = json_find(json_at(sampled, "kernels"), "name", json_at(kernel, "name")->valuestring);
        assert_int_equal(json_integer(row, "count"), json_integer(kernel, "count"));
        assert_true(fabs(number(row, "total_ns") - number(kernel, "total_ns")) <=
                    number(row, "error_ns") + number(kernel, "total_ns") / 100);
    }
    for (const cJSON *note = json_at(sampled, "notes")->child; note; note = note->next)
        assert_true(json_find(json_at(whole, "notes"), "key", json_at(note, "key")->valuestring) ||
                    note == json_find(json_at(sampled, "notes"), "key", "sampled") ||
                    note == json_find(json_at(sampled, "notes"), "key", "much_unexplained"));
    cJSON_Delete(whole);
    cJSON_Delete(sampled);
}

static void faults_cost_the_same(void **state) {
    (void)state;
    expect_alike("faulty", "VK_VKLAP_PROFILER_MODE=auto", 50);
}

static void faults_cost_the_same_from_inside(void **state) {
    (void)state;
    expect_alike("faulty", "VK_VKLAP_PROFILER_MODE=inside", 50);
}

static void a_sample_invents_no_fault(void **state) {
    (void)state;
    expect_alike("fixed", "VK_VKLAP_PROFILER_MODE=auto", 0);
}

static void a_kernel_filter_loses_no_copy(void **state) {
    (void)state;
    cJSON *report = report_of("faulty", "VK_VKLAP_PROFILER_KERNEL_FILTER=work", "VK_VKLAP_PROFILER_SAMPLE=10");
    assert_int_equal(json_integer(json_at(report, "operations")->child, "count"), 100);
    assert_null(json_find(json_at(report, "kernels"), "name", "narrow"));
    cJSON_Delete(report);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_cost_the_same), cmocka_unit_test(faults_cost_the_same_from_inside),
        cmocka_unit_test(a_sample_invents_no_fault), cmocka_unit_test(a_kernel_filter_loses_no_copy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
