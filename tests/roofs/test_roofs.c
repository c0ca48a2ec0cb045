/* The roofs' benchmarks: on lavapipe that they are valid Vulkan, and on the mock that they count right and fail safely.
 */
#include "on_mock.h" /* first, since the layer's headers declare no Vulkan functions */

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/hash.h"
#include "capture/read/folder.h"
#include "roofs/matrix_kernel.h"
#include "roofs/roofs.h"

#define INSPECT "VK_VKLAP_PROFILER_INSPECT=1"

SCENARIO(works) {
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = *argument ? VK_API_VERSION_1_0 : 0});
    const struct gpu_work work = gpu_work(gpu, "stir", 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

/* Zeroed if the run has none. */
static struct roofs roofs_in(const struct harness_run *run, size_t file) {
    struct roofs roofs = {0};
    struct capture_listing listing;
    assert_true(capture_listing_read(&listing, run->folder) && file < listing.file_count);
    struct capture_reader *reader = capture_reader_open(listing.files[file].path);
    for (const struct capture_record *record; (record = capture_reader_next(reader));) {
        if (record->kind == CAPTURE_RECORD_ROOFS) {
            roofs.record = *record->roofs;
            assert_in_range(roofs.record.bandwidth_count, 1, ROOFS_MAX_BANDWIDTHS);
            memcpy(roofs.bandwidths, roofs.record.bandwidths, roofs.record.bandwidth_count * sizeof *roofs.bandwidths);
        }
    }
    capture_reader_close(reader);
    capture_listing_free(&listing);
    return roofs;
}

static struct roofs roofs_of(const struct harness_run *run) {
    assert_int_equal(run->captured.devices.count, 1); /* ours is never seen */
    return roofs_in(run, 0);
}

static const struct harness_run *on_mock(const char *script, const char *home, const char *roofs_setting) {
    return mock_run_clean(
        script,
        (struct harness_options){.scenario = "works", .home = home, .environment = GPU_NAMES(INSPECT, roofs_setting)});
}

static void every_roof_is_measured_validly(void **state) {
    (void)state;
    const struct roofs roofs = roofs_of(harness_run_clean(&(struct harness_options){
        .scenario = "works", .environment = GPU_NAMES(INSPECT, "VK_VKLAP_PROFILER_ROOFS=auto")}));
    const struct capture_roofs *record = &roofs.record;
    assert_true(!record->cached && record->took_ns > 0);
    assert_true(roofs.bandwidths[record->bandwidth_count - 1].footprint_bytes >= 16 << 20);
    for (uint32_t i = 1; i < record->bandwidth_count; i++) {
        assert_true(roofs.bandwidths[i].footprint_bytes > roofs.bandwidths[i - 1].footprint_bytes);
        assert_in_range(roofs.bandwidths[i].bytes_per_s, 1, roofs.bandwidths[i - 1].bytes_per_s);
    }
    for (int arithmetic = CAPTURE_ARITHMETIC_FP16; arithmetic <= CAPTURE_ARITHMETIC_FP64; arithmetic++)
        assert_true(record->operations_per_s[arithmetic] > 0);
    assert_true(record->sectors_per_s && record->bank_turns_per_s && record->workgroups_per_s);
    assert_true(record->atomics_per_s && record->contended_atomics_per_s);
    assert_true(record->launch_floor_ns && record->resident_invocations);
    if (getenv("VKLAP_TEST_STACK")) /* only the newer lavapipe has matrices */
        assert_true(record->operations_per_s[CAPTURE_ARITHMETIC_MATRIX] &&
                    record->operations_per_s[CAPTURE_ARITHMETIC_INT_MATRIX]);
}

static void vulkan_1_0_has_roofs_too(void **state) {
    (void)state;
    const struct roofs roofs = roofs_of(harness_run_clean(&(struct harness_options){
        .scenario = "works", .argument = "1.0", .environment = GPU_NAMES(INSPECT, "VK_VKLAP_PROFILER_ROOFS=auto")}));
    assert_true(roofs.record.operations_per_s[CAPTURE_ARITHMETIC_FP32] > 0);
}

static void expect_within_2_percent(double found, double right) {
    if (found < 0.98 * right || found > 1.02 * right)
        fail_msg("%g, where %g is right", found, right);
}

/* The mock takes the same time for a round of any kernel. */
static void rates_are_work_over_time(void **state) {
    (void)state;
    const struct roofs roofs = roofs_of(on_mock("", NULL, "VK_VKLAP_PROFILER_ROOFS=auto"));
    const double group_rounds_per_s = 1e9 * MOCK_WIDTH / MOCK_ROUND_NS;
    expect_within_2_percent((double)roofs.record.operations_per_s[CAPTURE_ARITHMETIC_FP32],
                            group_rounds_per_s * 128 * 256 * 2);
    expect_within_2_percent((double)roofs.bandwidths[0].bytes_per_s, group_rounds_per_s * 8192);
    expect_within_2_percent((double)roofs.record.atomics_per_s, group_rounds_per_s * 128);
    assert_in_range(roofs.record.memory_latency_ns, MOCK_ROUND_NS - 1, MOCK_ROUND_NS);
    assert_in_range(roofs.record.launch_floor_ns, MOCK_FLOOR_NS - 100, MOCK_FLOOR_NS + 100);
    assert_int_equal(roofs.record.operations_per_s[CAPTURE_ARITHMETIC_MATRIX], 0);
}

static void age_cache(const char *home, int64_t age_s, bool is_noisy) {
    char pattern[PATH_MAX];
    glob_t found;
    assert_true(folder_join(home, ".cache/vklap/roofs-*", pattern));
    assert_true(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    struct {
        struct roofs roofs;
        uint64_t checksum;
    } entry;
    FILE *file = fopen(found.gl_pathv[0], "r+");
    globfree(&found);
    assert_int_equal(fread(&entry, sizeof entry, 1, file), 1);
    entry.roofs.measured_at_s -= age_s;
    entry.roofs.is_noisy = is_noisy;
    entry.checksum = XXH3_64bits(&entry.roofs, sizeof entry.roofs);
    assert_true(fseek(file, 0, SEEK_SET) == 0 && fwrite(&entry, sizeof entry, 1, file) == 1);
    assert_int_equal(fclose(file), 0);
}

static bool is_cached(const char *script, const char *home) {
    const struct roofs roofs = roofs_of(on_mock(script, home, "VK_VKLAP_PROFILER_ROOFS=auto"));
    assert_true(roofs.record.bandwidth_count > 0);
    return roofs.record.cached;
}

static void the_cache_lasts_only_so_long(void **state) {
    (void)state;
    const char *home = on_mock("", NULL, "VK_VKLAP_PROFILER_ROOFS=auto")->home;
    age_cache(home, 3600, false);
    assert_true(is_cached("", home));
    age_cache(home, 0, true);
    assert_false(is_cached("", home));
    age_cache(home, (int64_t)8 * 24 * 3600, false);
    assert_false(is_cached("", home));
    assert_false(is_cached("driver_version=77", home));
    const struct harness_run *again = on_mock("", home, "VK_VKLAP_PROFILER_ROOFS=measure");
    assert_false(roofs_of(again).record.cached);
    assert_non_null(strstr(again->err, "roofs: fp32"));
}

static void of_two_processes_one_measures(void **state) {
    (void)state;
    char program[PATH_MAX];
    harness_build_path("tests/bin/test_roofs", program);
    const struct harness_run *run = mock_run_clean(
        "",
        (struct harness_options){
            .command = GPU_NAMES("/bin/sh", "-c", "\"$0\" --scenario works & \"$0\" --scenario works; wait", program),
            .environment = GPU_NAMES(INSPECT, "VK_VKLAP_PROFILER_ROOFS=auto")});
    assert_int_equal(roofs_in(run, 0).record.cached + roofs_in(run, 1).record.cached, 1);
}

static void only_an_inspection_measures(void **state) {
    (void)state;
    const struct harness_run *plain = mock_run_clean("", (struct harness_options){.scenario = "works"});
    assert_int_equal(roofs_of(plain).record.bandwidth_count, 0);
    assert_int_equal(roofs_of(on_mock("", NULL, "VK_VKLAP_PROFILER_ROOFS=off")).record.bandwidth_count, 0);
}

static void a_failure_harms_nothing_and_is_not_kept(void **state) {
    (void)state;
    const char *const scripts[] = {"fail=pipeline fail_after=1 fail_times=1", "fail=submit fail_times=1",
                                   "fail=device fail_after=3 fail_times=1"};
    const char *home = NULL;
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const struct harness_run *run = on_mock(scripts[i], home, "VK_VKLAP_PROFILER_ROOFS=auto");
        assert_int_equal(roofs_of(run).record.bandwidth_count, 0);
        assert_non_null(strstr(run->err, "could not be measured"));
        home = run->home;
    }
    assert_false(is_cached("fail=memory fail_times=1", home)); /* a smaller buffer does */
}

/* Lavapipe runs only those of subgroups. */
static void matrix_kernels_are_valid(void **state) {
    (void)state;
    if (access(VKLAP_DEPS "/glslang16/bin/spirv-val", X_OK) != 0)
        skip();
    const struct matrix_shape shapes[] = {
        {16, 16, 16, COMPONENT_FP16, COMPONENT_FP32, MATRIX_SCOPE_SUBGROUP, 128, false},
        {16, 16, 32, COMPONENT_INT8, COMPONENT_INT32, MATRIX_SCOPE_SUBGROUP, 128, false},
        {128, 256, 32, COMPONENT_FP16, COMPONENT_FP16, MATRIX_SCOPE_WORKGROUP, 256, true},
        {128, 256, 64, COMPONENT_INT8, COMPONENT_INT32, MATRIX_SCOPE_WORKGROUP, 256, true},
        {128, 256, 64, COMPONENT_INT8, COMPONENT_INT32, MATRIX_SCOPE_WORKGROUP, 256, false},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        uint32_t words[MATRIX_KERNEL_WORDS];
        const size_t bytes = matrix_kernel_assemble(&shapes[i], words);
        assert_in_range(bytes, 1, sizeof words);
        // NOLINTNEXTLINE(cert-env33-c): the command is fixed
        FILE *validator = popen("'" VKLAP_DEPS "/glslang16/bin/spirv-val' --target-env vulkan1.3 -", "w");
        assert_int_equal(fwrite(words, bytes, 1, validator), 1);
        assert_int_equal(pclose(validator), 0);
    }
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_roof_is_measured_validly),
        cmocka_unit_test(vulkan_1_0_has_roofs_too),
        cmocka_unit_test(of_two_processes_one_measures),
        cmocka_unit_test(rates_are_work_over_time),
        cmocka_unit_test(the_cache_lasts_only_so_long),
        cmocka_unit_test(only_an_inspection_measures),
        cmocka_unit_test(a_failure_harms_nothing_and_is_not_kept),
        cmocka_unit_test(matrix_kernels_are_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
