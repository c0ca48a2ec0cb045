/* Where settings come from, which source wins, and what is said about mistakes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "sandbox.h"
#include "scratch.h"
#include "settings/file.h"

#define FILE_NAME "vk_layer_settings.txt"
#define KEYS                                                                                                           \
    "{output_dir|mode|placement|sample|kernel_filter|paused|delay|duration|size_cap|replace|spirv_dir|quiet|inspect|"  \
    "roofs}"

static const struct loaded *load_file(const char *text) {
    sandbox_write(FILE_NAME, text);
    return sandbox_load(NULL, 0);
}

static void expect_filter(const char *filter) {
    const struct loaded *loaded = sandbox_load(&(struct settings_pair){"kernel_filter", "program"}, 1);
    assert_string_equal(loaded->settings.kernel_filter, filter);
    assert_string_equal(loaded->problems, "");
}

static void defaults_record_everything_up_to_a_gigabyte(void **state) {
    (void)state;
    const struct loaded *loaded = sandbox_load(NULL, 0);
    assert_memory_equal(&loaded->settings, (&(struct settings){.sample = 1, .size_cap_bytes = 1000000000}),
                        offsetof(struct settings, quiet) + 1);
    assert_string_equal(loaded->origins[SETTING_MODE], "default");
    assert_string_equal(loaded->problems, "");
}

static void every_key_reaches_its_field(void **state) {
    (void)state;
    const struct loaded *loaded = load_file("vklap_profiler.output_dir = /a b,c:d\nvklap_profiler.mode=isolate\n"
                                            "vklap_profiler.placement = end\nvklap_profiler.kernel_filter = a*,b\n"
                                            "vklap_profiler.delay = 1.5\nvklap_profiler.duration = 2min\n"
                                            "vklap_profiler.size_cap = 7\nvklap_profiler.quiet = true");
    assert_string_equal(loaded->settings.output_dir, "/a b,c:d");
    assert_int_equal(loaded->settings.mode, CAPTURE_MODE_ISOLATE);
    assert_int_equal(loaded->settings.placement, SETTINGS_PLACEMENT_END);
    assert_string_equal(loaded->settings.kernel_filter, "a*,b");
    assert_int_equal(loaded->settings.delay_ns, 1500 * NS_PER_MS);
    assert_int_equal(loaded->settings.duration_ns, 120 * NS_PER_S);
    assert_int_equal(loaded->settings.size_cap_bytes, 7000000);
    assert_true(loaded->settings.quiet);
    assert_string_equal(loaded->origins[SETTING_DELAY], "./" FILE_NAME ":5");
}

static void variables_beat_the_file_which_beats_the_program(void **state) {
    (void)state;
    expect_filter("program");
    sandbox_write(FILE_NAME, "vklap_profiler.kernel_filter =");
    expect_filter("program");
    sandbox_write(FILE_NAME, "vklap_profiler.kernel_filter = first\nvklap_profiler.kernel_filter = file");
    setenv("VK_KERNEL_FILTER", "bare", true);
    expect_filter("file");
    setenv("VK_PROFILER_KERNEL_FILTER", "short", true);
    expect_filter("short");
    setenv("VK_VKLAP_PROFILER_KERNEL_FILTER", "", true);
    expect_filter("short");
    setenv("VK_VKLAP_PROFILER_KERNEL_FILTER", "long", true);
    expect_filter("long");
}

static void only_the_first_file_is_read(void **state) {
    (void)state;
    sandbox_write(FILE_NAME, "vklap_profiler.kernel_filter = current");
    sandbox_write("named/" FILE_NAME, "vklap_profiler.kernel_filter = folder");
    sandbox_write("other/mine.txt", "vklap_profiler.kernel_filter = file");
    const char *const cases[][2] = {
        {"absent", "current"}, {"other", "program"}, {"named", "folder"}, {"other/mine.txt", "file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("VK_LAYER_SETTINGS_PATH", cases[i][0], true);
        expect_filter(cases[i][1]);
    }
    sandbox_write(VKCONFIG_FILE, "khronos_validation.validate_sync = true");
    expect_filter("program");
    sandbox_write("data/vulkan/settings.d/" FILE_NAME, "vklap_profiler.kernel_filter = data");
    setenv("XDG_DATA_HOME", sandbox_path("data"), true);
    expect_filter("data");
}

static void files_from_other_systems_read_the_same(void **state) {
    (void)state;
    const char *const files[] = {
        "\xef\xbb\xbfvklap_profiler.mode = isolate\r\n\r\nvklap_profiler.output_dir = /x\r\n",
        "vklap_profiler.mode = Isolate\r\rvklap_profiler.output_dir = /x",
        "\tvklap_profiler.mode\t=\tISOLATE # why\n# vklap_profiler.mode = auto\n vklap_profiler.output_dir=/x ##\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct loaded *loaded = load_file(files[i]);
        assert_int_equal(loaded->settings.mode, CAPTURE_MODE_ISOLATE);
        assert_string_equal(loaded->settings.output_dir, "/x");
        assert_string_equal(loaded->origins[SETTING_OUTPUT_DIR], "./" FILE_NAME ":3");
        assert_string_equal(loaded->problems, "");
    }
}

static void each_mistake_gets_one_line_and_the_rest_is_read(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"vklap_profiler.mod = auto", "unknown setting 'vklap_profiler.mod' ignored: expected vklap_profiler." KEYS},
        {"VKLAP.MODE = auto", "unknown setting 'VKLAP.MODE' ignored: expected vklap_profiler." KEYS},
        {"vklap_profiler.mode = isolated", "bad value 'isolated' for mode ignored: expected auto|isolate|inside"},
        {"vklap_profiler.mode: isolate", "line ignored: expected vklap_profiler.KEY = VALUE"},
        {"vklap_profiler.output_dir = \"/x\"", "bad value '\"/x\"' for output_dir ignored: expected a folder's path, "
                                               "without quotes, unset $VARIABLES or ~user, and under 4096 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256], problem[512];
        snprintf(text, sizeof text, "other.mode = 7\n%s\nvklap_profiler.quiet = on\n", cases[i][0]);
        snprintf(problem, sizeof problem, "./" FILE_NAME ":2: %s\n", cases[i][1]);
        const struct loaded *loaded = load_file(text);
        assert_string_equal(loaded->problems, problem);
        assert_int_equal(loaded->settings.mode, CAPTURE_MODE_AUTO);
        assert_true(loaded->settings.quiet);
    }
}

static void a_bad_variable_gives_way_to_the_next_source(void **state) {
    (void)state;
    setenv("VK_VKLAP_PROFILER_MODE", "fast", true);
    setenv("VK_VKLAP_PROFILER_OUTPUT", "/x", true);
    const struct settings_pair pairs[] = {{"mode", "isolate"}, {"mode", "auto"}, {"colour", "red"}};
    const struct loaded *loaded = sandbox_load(pairs, COUNT_OF(pairs));
    assert_int_equal(loaded->settings.mode, CAPTURE_MODE_ISOLATE);
    assert_non_null(strstr(loaded->problems, "VK_VKLAP_PROFILER_MODE: bad value 'fast'"));
    assert_non_null(
        strstr(loaded->problems, "'VK_VKLAP_PROFILER_OUTPUT' ignored: expected VK_VKLAP_PROFILER_{OUTPUT_DIR|"));
    assert_non_null(
        strstr(loaded->problems, "VK_EXT_layer_settings: unknown setting 'colour' ignored: expected " KEYS));
}

static void unusable_files_are_named_and_never_waited_for(void **state) {
    (void)state;
    assert_true(scratch_write(FILE_NAME, "\xff\xfev\0k\0", 6));
    assert_string_equal(sandbox_load(NULL, 0)->problems,
                        "./" FILE_NAME ": file ignored: it is UTF-16 or binary; save it as UTF-8\n");
    assert_int_equal(truncate(FILE_NAME, SETTINGS_FILE_MAX_BYTES + 1), 0);
    assert_string_equal(sandbox_load(NULL, 0)->problems, "./" FILE_NAME ": file ignored: it is larger than 1 MiB\n");
    assert_int_equal(mkfifo("pipe", S_IRWXU), 0);
    setenv("VK_LAYER_SETTINGS_PATH", "pipe", true);
    assert_string_equal(sandbox_load(NULL, 0)->problems, "pipe: file ignored: it is not a regular file\n");
    setenv("VK_LAYER_SETTINGS_PATH", "/dev/null", true);
    expect_filter("program");
}

static void the_output_folder_becomes_absolute(void **state) {
    (void)state;
    assert_string_equal(load_file("vklap_profiler.output_dir = runs/a")->settings.output_dir, sandbox_path("runs/a"));
    setenv("HOME", "/home/someone", true);
    assert_string_equal(load_file("vklap_profiler.output_dir = ~/a")->settings.output_dir, "/home/someone/a");
}

static void the_output_folder_is_read_as_a_shell_would(void **state) {
    (void)state;
    setenv("HOME", "/home/someone", true);
    setenv("JOB_1", "a b$HOME", true);
    setenv("EMPTY", "", true);
    unsetenv("UNSET");
    const char *const cases[][2] = {
        {"$HOME/runs", "/home/someone/runs"},
        {"${HOME}s", "/home/someones"},
        {"~", "/home/someone"},
        {"/scratch/$JOB_1/x", "/scratch/a b$HOME/x"},
        {"/a$/~/$", "/a$/~/$"},
        {"$UNSET/runs", ""},
        {"$EMPTY/runs", ""},
        {"${HOME/runs", ""},
        {"${UNSET:-/tmp}", ""},
        {"~other/runs", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct loaded *loaded = sandbox_load((struct settings_pair[]){{"output_dir", cases[i][0]}}, 1);
        assert_string_equal(loaded->settings.output_dir, cases[i][1]);
        assert_int_equal(strstr(loaded->problems, "unset $VARIABLES") != NULL, !*cases[i][1]);
    }
    assert_string_equal(load_file("vklap_profiler.output_dir = $HOME/runs")->settings.output_dir, "/home/someone/runs");
}

static void a_comment_that_may_have_cut_a_text_is_mentioned(void **state) {
    (void)state;
    const struct loaded *loaded = load_file("vklap_profiler.output_dir=/x#y \nvklap_profiler.kernel_filter = pass #1\n"
                                            "vklap_profiler.mode = isolate#why");
    assert_string_equal(loaded->settings.output_dir, "/x");
    assert_int_equal(loaded->settings.mode, CAPTURE_MODE_ISOLATE);
    assert_string_equal(loaded->problems,
                        "./" FILE_NAME ":1: '#' starts a comment, so the value for output_dir is '/x'\n"
                        "./" FILE_NAME ":2: '#' starts a comment, so the value for kernel_filter is 'pass'\n");
}

static void text_that_is_too_long_is_refused_and_not_cut(void **state) {
    (void)state;
    char text[PATH_MAX + 1] = {0};
    memset(text, '/', PATH_MAX);
    const struct loaded *loaded =
        sandbox_load((struct settings_pair[]){{"output_dir", text}, {"kernel_filter", text}}, 2);
    assert_string_equal(loaded->settings.output_dir, "");
    assert_string_equal(loaded->settings.kernel_filter, "");
    assert_non_null(strstr(loaded->problems, "under 4096 bytes"));
    assert_non_null(strstr(loaded->problems, "under 1024 bytes"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(defaults_record_everything_up_to_a_gigabyte),
        SANDBOXED(every_key_reaches_its_field),
        SANDBOXED(variables_beat_the_file_which_beats_the_program),
        SANDBOXED(only_the_first_file_is_read),
        SANDBOXED(files_from_other_systems_read_the_same),
        SANDBOXED(each_mistake_gets_one_line_and_the_rest_is_read),
        SANDBOXED(a_bad_variable_gives_way_to_the_next_source),
        SANDBOXED(unusable_files_are_named_and_never_waited_for),
        SANDBOXED(the_output_folder_becomes_absolute),
        SANDBOXED(the_output_folder_is_read_as_a_shell_would),
        SANDBOXED(a_comment_that_may_have_cut_a_text_is_mentioned),
        SANDBOXED(text_that_is_too_long_is_refused_and_not_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
