/* small_grid, register_spill and low_occupancy in plain runs on the mock: a planted case, its fixed twin, and the
 * programs that look like the fault and are not. The mock runs MOCK_WIDTH workgroups at once. */
#include <stdio.h>
#include <string.h>

#include "support.h"

#define GPU_OF_64 "compiler=4 device_id=9008 cores=64 core_subgroups=64"
#define LIGHT NVIDIA_SAYS(16, 000, 0)

enum {
    CALLS = 40
};

/* The argument is "WORKGROUPS LANES ROUNDS WAY STATISTICS[|THE TWIN'S]". The ways: 'a' has each call alone; 'w' beside
 * a wide kernel; 's' beside 31 more of itself; 'c' over as many bytes as a copy would move; 'n' under odd names. */
SCENARIO(kernel) {
    char *rest = NULL;
    const uint32_t groups = (uint32_t)strtoul(argument, &rest, 10), lanes = (uint32_t)strtoul(rest, &rest, 10);
    const uint32_t rounds = (uint32_t)strtoul(rest, &rest, 10);
    const char way = rest[1];
    char *twin = strchr(rest, '|');
    if (twin)
        *twin++ = '\0';
    struct gpu *gpu = gpu_open(NULL);
    const struct gpu_work wide = gpu_work(gpu, way == 'n' ? "-w'$(id),\n" : "wide", 1);
    GPU_PROC(gpu, vkSetStatisticsMOCK)(gpu->device, rest + 3, twin);
    const struct gpu_kernel kernel = gpu_work_kernel(gpu, way == 'n' ? "a::b<c> d" : "kernel", lanes);
    const uint64_t bytes = way == 'c' ? (uint64_t)mock_dispatch_ns(groups, rounds) * 2 * MOCK_COPY_BYTES_PER_NS : 4096;
    const struct gpu_work work = gpu_work_on(gpu, &kernel, gpu_buffer(gpu, bytes, GPU_MEMORY_DEVICE));
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int call = 0; call < CALLS; call++) {
        gpu_barrier(commands);
        for (int i = 0; i < (way == 's' ? 32 : 1); i++)
            gpu_work_record(commands, &work, groups, rounds);
        if (way == 'n')
            gpu_barrier(commands);
        if (way == 'w' || way == 'n')
            gpu_work_record(commands, &wide, MOCK_WIDTH - 1, way == 'w' ? rounds : rounds / 2);
    }
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

static cJSON *report_in(enum capture_mode mode, const char *script, const char *argument) {
    return json_report(
        mock_run_clean(script, (struct harness_options){.scenario = "kernel", .argument = argument, .mode = mode}));
}

static const cJSON *finding_of(const cJSON *report, const char *kind) {
    return json_find(json_at(report, "findings"), "kind", kind);
}

static const cJSON *kernel_of(const cJSON *report) {
    return json_find(json_at(report, "kernels"), "name", "kernel");
}

static const char *text_at(const cJSON *object, const char *path) {
    return cJSON_GetStringValue(json_at(object, path));
}

static void expect_none(const cJSON *report) {
    static const char *const kinds[] = {"small_grid", "register_spill", "low_occupancy"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (finding_of(report, kinds[i]))
            fail_msg("%s is false: %s", kinds[i], text_at(finding_of(report, kinds[i]), "evidence"));
}

static const struct pair {
    const char *name, *kind, *faulty, *fixed, *evidence;
    enum capture_mode mode;
    bool costs_points;
} pairs[] = {
    {"small_grid", "small_grid", "1 256 25600 a " LIGHT, "256 256 100 a " LIGHT,
     "kernel runs 1 workgroup a call, on a GPU with 64 cores.", CAPTURE_MODE_AUTO, true},
    {"small_grid_from_inside", "small_grid", "16 256 16000 a " LIGHT, "256 256 1000 a " LIGHT, "runs 16 workgroups",
     CAPTURE_MODE_INSIDE, true},
    {"register_spill", "register_spill", "1024 128 4000 a " NVIDIA_SAYS(32, 800, 0), "1024 128 1000 a " LIGHT,
     "keeps 2.05 kB in memory", CAPTURE_MODE_AUTO, false},
    {"low_occupancy", "low_occupancy", "1024 32 4000 a " NVIDIA_SAYS(16, 000, 32768),
     "1024 128 1000 a " NVIDIA_SAYS(16, 000, 4096), "at most 7 subgroups of kernel, 10.9% of its room",
     CAPTURE_MODE_AUTO, false},
};

static void fault_is_found_and_its_twin_is_clear(void **state) {
    const struct pair *pair = *state;
    cJSON *faulty = report_in(pair->mode, GPU_OF_64, pair->faulty),
          *fixed = report_in(pair->mode, GPU_OF_64, pair->fixed);
    expect_none(fixed);
    const cJSON *finding = finding_of(faulty, pair->kind);
    assert_non_null(finding);
    if (!strstr(text_at(finding, "evidence"), pair->evidence))
        fail_msg("the evidence is: %s", text_at(finding, "evidence"));
    const int64_t up_to_ns = json_integer(json_find(json_at(finding, "subjects"), "name", "kernel"), "time_ns");
    const int64_t saved_ns = json_integer(kernel_of(faulty), "total_ns") - json_integer(kernel_of(fixed), "total_ns");
    assert_in_range(up_to_ns, saved_ns, 2 * saved_ns);
    assert_int_equal(json_integer(finding, "lost_ns"), pair->costs_points ? up_to_ns : 0);
    if (pair->costs_points) {
        assert_ptr_equal(finding, json_at(faulty, "findings")->child);
        assert_true(json_integer(faulty, "score") < 50);
    } else {
        assert_true(json_integer(faulty, "score") >= 90);
    }
    cJSON_Delete(faulty);
    cJSON_Delete(fixed);
}

static const struct innocent {
    const char *name, *script, *argument;
    enum capture_mode mode;
} innocents[] = {
    {"one_short_workgroup_is_a_launch_problem", GPU_OF_64, "1 256 200 a " LIGHT, 0},
    {"short_and_preempted", GPU_OF_64 " preempt_every=13 preempt_ns=2000000", "1 256 500 a " LIGHT, 0},
    {"cpu", GPU_OF_64 " cpu=1", "1 32 25600 a " NVIDIA_SAYS(16, 800, 32768), 0},
    {"unknown_size", "compiler=4", "1 256 25600 a " LIGHT, 0},
    {"half_of_the_cores", GPU_OF_64, "32 256 25600 a " LIGHT, 0},
    {"beside_a_wide_kernel", GPU_OF_64, "1 256 25600 w " LIGHT, 0},
    {"beside_a_wide_kernel_from_inside", GPU_OF_64, "1 256 25600 w " LIGHT, CAPTURE_MODE_INSIDE},
    {"beside_itself", GPU_OF_64, "1 256 25600 s " LIGHT, 0},
    {"at_the_rate_of_a_copy", GPU_OF_64, "1024 32 500 c " NVIDIA_SAYS(16, 000, 32768), 0},
    {"matrix_product", GPU_OF_64, "1024 256 4000 a " NVIDIA_SAYS(218, 000, 49152), 0},
    {"matrix_product_that_spills_a_little", GPU_OF_64, "1024 128 4000 a " NVIDIA_SAYS(255, 100, 49152), 0},
    {"tiles_with_many_registers", GPU_OF_64, "1024 64 4000 a " NVIDIA_SAYS(128, 000, 49152), 0},
    {"few_spilled_values", GPU_OF_64, "1024 128 4000 a " NVIDIA_SAYS(32, 040, 0), 0},
    {"grid_that_fits_anyway", GPU_OF_64, "256 32 25600 a " NVIDIA_SAYS(16, 000, 32768), 0},
};

static void no_finding_is_made(void **state) {
    const struct innocent *innocent = *state;
    cJSON *report = report_in(innocent->mode, innocent->script, innocent->argument);
    assert_true(json_integer(report, "dispatches.timed") >= CALLS);
    expect_none(report);
    cJSON_Delete(report);
}

/* Eight workgroups of 8 lanes, which also spill. */
static void no_time_counts_twice(void **state) {
    (void)state;
    cJSON *report = report_in(CAPTURE_MODE_AUTO, GPU_OF_64, "8 8 25600 a " NVIDIA_SAYS(32, 800, 0));
    const int64_t work_ns = CALLS * 25600 * MOCK_ROUND_NS;
    const int64_t lanes_ns = json_integer(finding_of(report, "inefficient_workgroups"), "lost_ns");
    assert_in_range(lanes_ns, work_ns * 74 / 100, work_ns * 76 / 100);
    assert_in_range(lanes_ns + json_integer(finding_of(report, "small_grid"), "lost_ns"), work_ns * 99 / 100, work_ns);
    assert_null(finding_of(report, "register_spill"));
    cJSON_Delete(report);
}

static const char *note_of(const cJSON *report, const char *key) {
    const cJSON *note = json_find(json_at(report, "notes"), "key", key);
    return note ? text_at(note, "text") : "";
}

static void report_has_the_occupancy_and_says_when_a_twin_differs(void **state) {
    (void)state;
    static const struct {
        const char *twin, *warning;
    } twins[] = {{NVIDIA_SAYS(37, 000, 0), NULL},
                 {NVIDIA_SAYS(40, 010, 0), "The twin that timed kernel spills 16 bytes, and the original 0,"},
                 {NVIDIA_SAYS(64, 000, 0), "fits 32 subgroups on a core, and the original 48,"}};
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        char argument[512];
        snprintf(argument, sizeof argument, "256 128 1000 a " NVIDIA_SAYS(40, 000, 0) "|%s", twins[i].twin);
        cJSON *report = report_in(CAPTURE_MODE_INSIDE, GPU_OF_64, argument);
        assert_int_equal(json_integer(kernel_of(report), "compiler.registers"), 40);
        assert_true(cJSON_GetNumberValue(json_at(kernel_of(report), "compiler.occupancy")) == 0.75);
        assert_string_equal(text_at(kernel_of(report), "compiler.occupancy_limiter"), "registers");
        const char *note = note_of(report, "twin_differs");
        assert_true(twins[i].warning ? strstr(note, twins[i].warning) != NULL : !*note);
        cJSON_Delete(report);
    }
}

static void plain_run_names_the_command_that_inspects_its_largest_kernels(void **state) {
    (void)state;
    const struct harness_run *run =
        mock_run_clean("", (struct harness_options){.scenario = "kernel", .argument = "256 64 1000 n "});
    cJSON *report = json_report(run);
    assert_string_equal(text_at(report, "inspect_command"), "vklap inspect -k 'a*b*c*d,-w*id*' -- COMMAND");
    char vklap[PATH_MAX];
    harness_build_path("bin/vklap", vklap);
    const char *text = harness_run(&(struct harness_options){.command = GPU_NAMES(vklap, "report", run->folder),
                                                             .no_validation = true})
                           ->out;
    assert_non_null(strstr(text, "The score is about keeping the GPU busy."));
    assert_non_null(strstr(text, text_at(report, "inspect_command")));
    cJSON_Delete(report);
    report = json_report_with(run, "--kernel=a*b*c*d,-w*id*");
    assert_int_equal(json_integer(report, "dispatches.timed"), 2 * CALLS);
    cJSON_Delete(report);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    struct CMUnitTest tests[3 + COUNT_OF(pairs) + COUNT_OF(innocents)] = {
        cmocka_unit_test(no_time_counts_twice), cmocka_unit_test(report_has_the_occupancy_and_says_when_a_twin_differs),
        cmocka_unit_test(plain_run_names_the_command_that_inspects_its_largest_kernels)};
    struct CMUnitTest *next = tests + 3;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        *next++ = (struct CMUnitTest){.name = pairs[i].name,
                                      .test_func = fault_is_found_and_its_twin_is_clear,
                                      .initial_state = (void *)&pairs[i]};
    for (size_t i = 0; i < COUNT_OF(innocents); i++)
        *next++ = (struct CMUnitTest){
            .name = innocents[i].name, .test_func = no_finding_is_made, .initial_state = (void *)&innocents[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
