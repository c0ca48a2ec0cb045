/* Real programs, unchanged: the same results with the layer as without, exact counts, good names, and nothing new from
 * the validation layer below ours, also in inside mode and inspected. Run as `test_programs NAME`. With a second
 * argument, a stack, only those two are run, on that stack. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "inside.h"
#include "json_report.h"

#define CHECKSUM "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define FFMPEG_ARGUMENTS                                                                                               \
    "-nostdin", "-init_hw_device", "vulkan=vk:0", "-filter_hw_device", "vk", "-f", "lavfi", "-i",                      \
        "testsrc2=s=320x240:r=10:d=1", "-vf",                                                                          \
        "format=yuv420p,hwupload,gblur_vulkan,scale_vulkan=160:120,hwdownload,format=yuv420p", "-f", "framecrc", "-"
#define DAWN_LABELS "use_user_defined_labels_in_backend"

enum {
    EXIT_SKIPPED = 77,
    MAX_KERNELS = 4,
};

struct program {
    const char *name;
    const char *const *command; /* the first word is a path */
    const char *const *environment;
    const char *stack;          /* see VKLAP_TEST_STACK; NULL for the system's */
    const char *result_pattern; /* a shell pattern for the lines of results */
    size_t result_count, dispatches, draws;
    bool isolates;    /* it is run in isolate mode too */
    const char *pass; /* how the name of each of its render passes starts */
    size_t pass_rows;
    const char *package;     /* a path that it needs beside its command and stack, or NULL */
    const char *name_switch; /* what the report must name as hiding its names, or NULL for nothing */
    struct {
        const char *name; /* the start of it */
        const char *source;
        int64_t count;
    } kernels[MAX_KERNELS];
};

static const struct program programs[] = {
    {
        .name = "ffmpeg5",
        .command = GPU_NAMES("/usr/bin/ffmpeg", FFMPEG_ARGUMENTS),
        .result_pattern = "0, *",
        .result_count = 10,
        .dispatches = 30,
        .kernels = {{"gblur", "function", 20}, {"scale", "function", 10}},
    },
    {
        .name = "ffmpeg9",
        .command = GPU_NAMES((DEPS_FOLDER "/ffmpeg9/bin/ffmpeg"), FFMPEG_ARGUMENTS),
        .stack = DEPS_FOLDER "/vk14",
        .result_pattern = "0, *",
        .result_count = 10,
        .dispatches = 30,
        .kernels = {{"gblur", "source_file", 20}, {"scale", "source_file", 10}},
    },
    {
        .name = "llama",
        .command = GPU_NAMES((BIN_FOLDER "/program_llama"), TINY_MODEL, "generate 1", "generate 8"),
        .environment = GPU_NAMES("GGML_VK_VISIBLE_DEVICES=0"),
        .result_pattern = CHECKSUM,
        .result_count = 2,
        .dispatches = 315,
        .kernels = {{"", "symbol", 315}, {"mul_mat_vec_q4_0_f32_f32", "symbol", 135}},
    },
    {
        .name = "llama_vk14",
        .command = GPU_NAMES((BIN_FOLDER "/program_llama"), TINY_MODEL, "generate 1", "generate 8"),
        .environment = GPU_NAMES("GGML_VK_VISIBLE_DEVICES=0"),
        .stack = DEPS_FOLDER "/vk14",
        .result_pattern = CHECKSUM,
        .result_count = 2,
        .dispatches = 315,
        .kernels = {{"", "symbol", 315}},
    },
    {
        .name = "vkfft",
        .command = GPU_NAMES(BIN_FOLDER "/program_vkfft", "256", "transform 5 3"),
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 60,
        .kernels = {{"kernel_", "hash", 60}},
    },
    {
        .name = "wgpu",
        .command = GPU_NAMES(BIN_FOLDER "/program_wgpu", "count 3 8"),
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 24,
        .kernels = {{"add_one", "entry_point", 12}, {"triple", "entry_point", 12}},
        .name_switch = "WGPUInstanceFlag_Debug",
    },
    {
        .name = "wgpu_py",
        .command = GPU_NAMES((DEPS_FOLDER "/wgpu-py/bin/python"), (SOURCE_FOLDER "/wgpu_py.py"), "4", "32"),
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 16,
        .draws = 4,
        .isolates = true,
        .pass = "draw shade",
        .pass_rows = 1,
        .kernels = {{"live", "entry_point", 16}},
        .name_switch = "set_instance_extras",
    },
    /* Dawn refuses the older lavapipe. */
    {
        .name = "dawn",
        .command = GPU_NAMES(NODE_PATH, (SOURCE_FOLDER "/dawn.mjs"), DEPS_FOLDER, "4"),
        .package = DEPS_FOLDER "/dawn",
        .stack = DEPS_FOLDER "/vk14",
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 32,
        .isolates = true,
        .kernels = {{"dawn_entry_point @", "entry_point", 32}},
        .name_switch = DAWN_LABELS,
    },
    {
        .name = "dawn_named",
        .command = GPU_NAMES(NODE_PATH, (SOURCE_FOLDER "/dawn.mjs"), DEPS_FOLDER, "4",
                             (DAWN_LABELS ",disable_symbol_renaming")),
        .package = DEPS_FOLDER "/dawn",
        .stack = DEPS_FOLDER "/vk14",
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 32,
        .kernels = {{"add_index", "function", 16}, {"triple", "function", 16}},
    },
    {
        .name = "tfjs",
        .command = GPU_NAMES(NODE_PATH, (SOURCE_FOLDER "/tfjs.mjs"), DEPS_FOLDER, "4", DAWN_LABELS),
        .package = DEPS_FOLDER "/tfjs",
        .stack = DEPS_FOLDER "/vk14",
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 20,
        .isolates = true,
        .kernels = {{"", "module_name", 20}, {"Conv2DMM", "module_name", 4}, {"Softmax", "module_name", 4}},
    },
    {
        .name = "placebo",
        .command = GPU_NAMES(BIN_FOLDER "/program_placebo", "render 6 32"),
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 6,
        .draws = 12,
        .isolates = true,
        .pass = "draw vk_pass_run: ",
        .pass_rows = 2,
    },
    {
        .name = "zink",
        .command = GPU_NAMES(BIN_FOLDER "/program_zink", "count 3 8"),
        .environment = GPU_NAMES("MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink", "LIBGL_ALWAYS_SOFTWARE=1"),
        .result_pattern = CHECKSUM,
        .result_count = 1,
        .dispatches = 24,
        .kernels = {{"kernel_", "hash", 24}},
    },
    {
        .name = "vkcube",
        .command = GPU_NAMES("/usr/bin/xvfb-run", "--auto-servernum", "vkcube", "--c", "20"),
        .result_pattern = "no result",
        .draws = 20,
        .pass = "draw ",
        .pass_rows = 1,
    },
    {
        .name = "demo",
        .command = GPU_NAMES(DEMO_PATH, "--batch"),
        .result_pattern = "heat: *",
        .result_count = 1,
        .dispatches = 6000,
        .kernels = {{"burn", "symbol", 2000}, {"diffuse", "symbol", 2000}, {"find_peak", "symbol", 2000}},
    },
};

static const struct program *program;
static enum capture_mode mode;
static bool inspects;
static const struct harness_run *plain, *profiled;

static const struct harness_run *run_program(bool with_layer) {
    /* Each run has a new home, and lavapipe takes long to compile llama.cpp's shaders. */
    const char *environment[10] = {("MESA_SHADER_CACHE_DIR=" SHADER_CACHE),
                                   with_layer ? "VKLAP_ENABLE=1" : "VKLAP_ENABLE",
                                   inspects ? "VK_VKLAP_PROFILER_INSPECT=true" : "VK_VKLAP_PROFILER_INSPECT",
                                   "VK_VKLAP_PROFILER_ROOFS=off", "VK_VKLAP_PROFILER_KERNEL_FILTER"};
    for (size_t i = 0; program->environment && program->environment[i]; i++)
        environment[5 + i] = program->environment[i];
    const struct harness_run *run = harness_run(&(struct harness_options){
        .command = program->command, .mode = mode, .environment = environment, .timeout_s = 280});
    if (run->status != EXIT_SUCCESS)
        fail_msg("status %d %s the layer:\n%s", run->status, with_layer ? "with" : "without", run->err);
    return run;
}

static int run_both(void **state) {
    (void)state;
    plain = plain ? plain : run_program(false);
    profiled = run_program(true);
    /* Lavapipe compiles a kernel as it first runs it. On a busy machine that can outlast its clock, which wraps after
     * 4.29 s and leaves the command buffer untimed. The second run finds the twins in the shader cache. */
    if (mode == CAPTURE_MODE_INSIDE && profiled->captured.missed[CAPTURE_MISS_CLOCK_WRAPPED])
        profiled = run_program(true);
    return 0;
}

/* Validation reports on stdout too. Cuts `*text` up to the next line of results, and gives that, or "". */
static const char *next_result(char **text) {
    for (const char *line; (line = strsep(text, "\n"));)
        if (fnmatch(program->result_pattern, line, 0) == 0)
            return line;
    return "";
}

static void results_are_the_same(void **state) {
    (void)state;
    char *const copies[] = {strdup(plain->out), strdup(profiled->out)};
    char *expected_rest = copies[0], *rest = copies[1];
    for (size_t i = 0; i <= program->result_count; i++) {
        const char *expected = next_result(&expected_rest);
        assert_int_equal(*expected != '\0', i < program->result_count);
        assert_string_equal(next_result(&rest), expected);
    }
    free(copies[0]);
    free(copies[1]);
}

static void counts_are_exact(void **state) {
    (void)state;
    assert_int_equal(plain->captured.files.count, 0);
    const struct captured *captured = &profiled->captured;
    assert_int_equal(captured->files.count, 1);
    assert_int_equal(captured->files.items[0].status->state, CAPTURE_COMPLETE);
    assert_int_equal(captured->timed, program->dispatches);
    assert_int_equal(captured->untimed + captured->dropped + captured->excluded, 0);
    assert_int_equal(captured_count(captured, "draw"), program->draws);
}

/* Every kernel that was timed has counts too, and most calls are timed. */
static void every_kernel_is_counted(void **state) {
    (void)state;
    const struct captured *captured = &profiled->captured;
    assert_int_equal(captured->timed + captured->excluded, program->dispatches);
    assert_int_equal(captured->counts.count, captured->missed[CAPTURE_MISS_COUNTED]);
    assert_true(captured->timed >= 2 * captured->counts.count);
    assert_int_equal(captured->uncounted.count, 0);
    ARRAY_EACH (work, &captured->works) {
        bool is_counted = !capture_work_is_dispatch(work->record.kind);
        ARRAY_EACH (counts, &captured->counts)
            is_counted |= (*counts)->kernel == work->record.kernel;
        assert_true(is_counted);
    }
}

/* Both lavapipes have a clock that kernels can read. */
static void kernels_time_themselves_only_when_asked(void **state) {
    (void)state;
    size_t ran_count = 0;
    ARRAY_EACH (work, &profiled->captured.works)
        ran_count += work_ran_inside(work);
    assert_int_equal(ran_count, mode == CAPTURE_MODE_INSIDE ? program->dispatches : 0);
    expect_timed_inside(&profiled->captured, NULL);
}

static void kernels_have_their_names(void **state) {
    (void)state;
    cJSON *report = json_report(profiled);
    for (size_t i = 0; i < MAX_KERNELS && program->kernels[i].name; i++) {
        const char *name = program->kernels[i].name;
        int64_t count = 0;
        const cJSON *kernel = NULL;
        cJSON_ArrayForEach(kernel, json_at(report, "kernels")) {
            if (strncmp(json_at(kernel, "name")->valuestring, name, strlen(name)) != 0)
                continue;
            assert_string_equal(json_at(kernel, "name_source")->valuestring, program->kernels[i].source);
            count += json_integer(kernel, "count");
        }
        if (count != program->kernels[i].count)
            fail_msg("'%s' ran %lld times:\n%s", name, (long long)count, cJSON_Print(json_at(report, "kernels")));
    }
    assert_int_equal(cJSON_GetArraySize(json_at(report, "kernels")) > 0, program->dispatches > 0);
    const char *text = cJSON_PrintUnformatted(report);
    assert_int_equal(strstr(text, "\"hidden_names\"") != NULL, program->name_switch != NULL);
    assert_true(!program->name_switch || strstr(text, program->name_switch));
    free((char *)text);
    cJSON_Delete(report);
}

static void passes_have_their_rows(void **state) {
    (void)state;
    cJSON *report = json_report(profiled);
    size_t rows = 0;
    const cJSON *row = NULL;
    cJSON_ArrayForEach(row, json_at(report, "operations")) {
        if (program->pass && strncmp(json_at(row, "name")->valuestring, program->pass, strlen(program->pass)) == 0) {
            assert_int_equal(json_integer(row, "count"), program->draws / program->pass_rows);
            rows++;
        }
    }
    assert_int_equal(rows, program->pass_rows);
    cJSON_Delete(report);
}

/* Some of these programs break rules by themselves. Each message has its rule's name in brackets. */
static void validation_finds_nothing_new(void **state) {
    (void)state;
    static const char opening[] = "Validation Error: [";
    const char *const outputs[][2] = {{profiled->out, plain->out}, {profiled->err, plain->err}};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        for (const char *message = outputs[i][0]; (message = strstr(message, opening)); message++)
            if (!memmem(outputs[i][1], strlen(outputs[i][1]), message, strcspn(message, "]") + 1))
                fail_msg("%.900s", message);
}

static bool is_missing(const char *path) {
    if (!path || access(path, F_OK) == 0)
        return false;
    printf("%s is missing: ./dev test installs what it needs\n", path);
    return true;
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    for (size_t i = 0; (argc == 2 || argc == 3) && i < COUNT_OF(programs); i++)
        if (strcmp(argv[1], programs[i].name) == 0)
            program = &programs[i];
    if (!program)
        gpu_fail("usage: test_programs NAME [STACK], with a name from its table");
    const char *stack = argv[2] ? argv[2] : program->stack;
    if (is_missing(program->command[0]) || is_missing(stack) || is_missing(program->package))
        return EXIT_SKIPPED;
    if (stack)
        setenv("VKLAP_TEST_STACK", stack, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_the_same),
        cmocka_unit_test(counts_are_exact),
        cmocka_unit_test(kernels_time_themselves_only_when_asked),
        cmocka_unit_test(kernels_have_their_names),
        cmocka_unit_test(passes_have_their_rows),
        cmocka_unit_test(validation_finds_nothing_new),
    };
    int failure_count = 0;
    for (char name[HARNESS_CHOICE_BYTES]; harness_choice(SETTING_MODE, mode, name); mode++) {
        /* Isolate mode only adds barriers, so the slower programs leave it to the patterns. */
        if ((mode == CAPTURE_MODE_ISOLATE && !program->isolates) || (argv[2] && mode != CAPTURE_MODE_INSIDE))
            continue;
        print_message("%s in mode %s\n", program->name, name);
        failure_count += cmocka_run_group_tests_name(name, tests, run_both, NULL);
    }
    const struct CMUnitTest inspected[] = {
        cmocka_unit_test(results_are_the_same),
        cmocka_unit_test(every_kernel_is_counted),
        cmocka_unit_test(validation_finds_nothing_new),
    };
    mode = argv[2] ? CAPTURE_MODE_INSIDE : CAPTURE_MODE_AUTO;
    inspects = true;
    failure_count += cmocka_run_group_tests_name("inspected", inspected, run_both, NULL);
    return failure_count != 0;
}
