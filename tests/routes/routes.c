/* Every way of switching the layer on, each in a private HOME. */
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folder.h"
#include "harness.h"
#include "program.h"
#include "settings/run_folder.h"
#include "settings/settings.h"

#define INSERTED(layer) "Insert instance layer \"" layer "\""
#define VALIDATION "VK_LAYER_KHRONOS_validation"
#define NO_DATA_FOLDER "XDG_DATA_DIRS=/nonexistent"

enum {
    MAX_VARIABLES = 4
};

struct route {
    const char *name;
    const char *variables[MAX_VARIABLES];
    const char *wishes;                /* see program.h */
    void (*prepare)(const char *home); /* writes files there */
    uint32_t since_loader;             /* older loaders do not know the route */
    bool through_command, may_validate;
};

static char self[PATH_MAX], command[PATH_MAX], layer[PATH_MAX], manifest[PATH_MAX];

__attribute__((format(printf, 3, 4))) static void write_file(const char *home, const char *name, const char *format,
                                                             ...) {
    char path[PATH_MAX], folder[PATH_MAX];
    assert_true(folder_join(home, name, path) && folder_join(home, name, folder) && folder_make(dirname(folder)));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    assert_int_equal(fclose(file), 0);
}

static void write_override_layer(const char *home) {
    write_file(home, ".local/share/vulkan/implicit_layer.d/VkLayer_override.json",
               "{\"file_format_version\": \"1.1.2\", \"layer\": {\"name\": \"VK_LAYER_LUNARG_override\","
               "\"type\": \"GLOBAL\", \"api_version\": \"1.4.304\", \"implementation_version\": \"1\","
               "\"description\": \"Override\", \"blacklisted_layers\": [], \"component_layers\": [\"%s\"],"
               "\"disable_environment\": {\"DISABLE_VK_LAYER_LUNARG_override\": \"1\"}}}",
               VKLAP_LAYER_NAME);
}

/* As vkconfig 3 does, this names the explicit manifest. */
static void write_loader_settings(const char *home, const char *control) {
    write_file(home, ".local/share/vulkan/loader_settings.d/vk_loader_settings.json",
               "{\"file_format_version\": \"1.0.0\", \"settings\": {\"layers\": ["
               "{\"control\": \"unordered_layer_location\"},"
               "{\"name\": \"%s\", \"path\": \"%s\", \"control\": \"%s\", \"treat_as_implicit_manifest\": false}]}}",
               VKLAP_LAYER_NAME, manifest, control);
}

static void write_loader_settings_on(const char *home) {
    write_loader_settings(home, "on");
}

static void write_loader_settings_auto(const char *home) {
    write_loader_settings(home, "auto");
}

static void install_another_copy(const char *home) {
    char build[PATH_MAX], prefix[PATH_MAX];
    harness_build_path(".", build);
    assert_true(folder_join(home, ".local", prefix));
    const char *const *install = GPU_NAMES(CMAKE_PROGRAM, "--install", build, "--prefix", prefix);
    assert_int_equal(harness_run(&(struct harness_options){.command = install})->status, 0);
}

static const struct route routes[] = {
    {.name = "VKLAP_ENABLE", .variables = {"VKLAP_ENABLE=1"}},
    {.name = "VK_INSTANCE_LAYERS", .variables = {"VK_INSTANCE_LAYERS=" VKLAP_LAYER_NAME}},
    {.name = "VK_LOADER_LAYERS_ENABLE", .variables = {"VK_LOADER_LAYERS_ENABLE=*vklap*"}},
    {.name = "the program's list", .wishes = "listed"},
    {.name = "vkconfig 2", .prepare = write_override_layer},
    {.name = "vkconfig 3", .prepare = write_loader_settings_on, .since_loader = VK_MAKE_API_VERSION(0, 1, 3, 251)},
    {.name = "all at once",
     .variables = {"VKLAP_ENABLE=1", "VK_INSTANCE_LAYERS=" VKLAP_LAYER_NAME, "VK_LOADER_LAYERS_ENABLE=*vklap*"},
     .wishes = "listed",
     .prepare = write_override_layer},
    {.name = "vklap run", .variables = {NO_DATA_FOLDER}, .through_command = true},
    {.name = "vklap run while vkconfig 3 is open", .prepare = write_loader_settings_auto, .through_command = true},
    {.name = "vklap run beside an installed copy", .prepare = install_another_copy, .through_command = true},
    {.name = "vklap run beside an installed copy that is asked for",
     .variables = {NO_DATA_FOLDER, "VKLAP_ENABLE=1", "VK_INSTANCE_LAYERS=" VKLAP_LAYER_NAME},
     .wishes = "listed",
     .prepare = install_another_copy,
     .through_command = true},
    {.name = "vklap run with the loader's variables against it",
     .variables = {NO_DATA_FOLDER, "VK_IMPLICIT_LAYER_PATH=/nonexistent", "VK_LOADER_LAYERS_DISABLE=~implicit~",
                   "VKLAP_DISABLE=0"},
     .through_command = true},
};

static bool loader_knows(const struct route *route) {
    /* The stack's loader is not the one in this process. */
    uint32_t version = VK_MAKE_API_VERSION(0, 1, 4, 0);
    if (!getenv("VKLAP_TEST_STACK"))
        vkEnumerateInstanceVersion(&version);
    return version >= route->since_loader;
}

/* `last_variable` may be NULL. */
static const struct harness_run *take(const struct route *route, const char *last_variable, const char *more_wishes) {
    const char *variables[MAX_VARIABLES + 5] = {"VKLAP_ENABLE", "VK_VKLAP_PROFILER_OUTPUT_DIR",
                                                "VK_LOADER_DEBUG=layer"};
    size_t count = 3;
    for (size_t i = 0; i < MAX_VARIABLES && route->variables[i]; i++)
        variables[count++] = route->variables[i];
    variables[count] = last_variable;
    char home[PATH_MAX], wishes[2 * PATH_MAX];
    snprintf(wishes, sizeof wishes, "%s %s", route->wishes ? route->wishes : "", more_wishes);
    harness_new_folder(home);
    if (route->prepare)
        route->prepare(home);
    const char *const *line = GPU_NAMES(command, "run", "--", self, "--scenario", "program", wishes);
    const struct harness_run *run = harness_run(&(struct harness_options){
        .command = route->through_command ? line : line + 3,
        .environment = variables,
        .home = home,
        .no_validation = !route->may_validate,
    });
    harness_expect_exit(run, EXIT_SUCCESS);
    return run;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* How many runs are in the default place. `first` gets one of them. */
static size_t default_runs(const struct harness_run *run, char first[PATH_MAX]) {
    glob_t found = {0};
    assert_true(folder_join(run->home, ".local/state/vklap/*-*-*", first));
    glob(first, GLOB_ONLYDIR, NULL, &found);
    const size_t count = found.gl_pathc;
    snprintf(first, PATH_MAX, "%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

static void expect_our_layer_once(const struct harness_run *run) {
    char line[PATH_MAX + sizeof PROGRAM_LOADED + 1];
    snprintf(line, sizeof line, PROGRAM_LOADED "%s\n", layer);
    if (occurrences(run->err, "\n" PROGRAM_LOADED) != 1 || !strstr(run->err, line))
        fail_msg("expected only %s, and found %s", line, strstr(run->err, "\n" PROGRAM_LOADED));
    assert_int_equal(occurrences(run->err, INSERTED(VKLAP_LAYER_NAME)), 1);
}

static void expect_whole_run(const char *folder, enum capture_mode mode) {
    struct captured captured;
    captured_load(&captured, folder, false);
    assert_int_equal(captured.devices.count, 1);
    assert_int_equal(captured.timed, PROGRAM_DISPATCHES);
    assert_int_equal(captured_count(&captured, PROGRAM_KERNEL), PROGRAM_DISPATCHES);
    ARRAY_EACH (file, &captured.files)
        if (file->tables->process->source == CAPTURE_SOURCE_LAYER)
            assert_int_equal(file->tables->process->mode, mode);
    size_t early = 0, late = 0;
    ARRAY_EACH (task, &captured.tasks) {
        early += strcmp(task->name, PROGRAM_EARLY_TASK) == 0;
        late += strcmp(task->name, PROGRAM_LATE_TASK) == 0;
    }
    assert_int_equal(early, 1);
    assert_int_equal(late, 1);
    captured_free(&captured);
}

static void expect_never_loaded(const struct harness_run *run) {
    assert_null(strstr(run->err, "\n" PROGRAM_LOADED));
    assert_null(strstr(run->err, INSERTED(VKLAP_LAYER_NAME)));
}

static void expect_no_dispatches(const struct harness_run *run) {
    char folder[PATH_MAX];
    assert_in_range(default_runs(run, folder), 0, 1); /* libvklap may keep its own */
    struct captured captured;
    captured_load(&captured, folder, true);
    ARRAY_EACH (file, &captured.files)
        assert_int_equal(file->tables->process->source, CAPTURE_SOURCE_LIBRARY);
    captured_free(&captured);
}

static void route_gives_one_run(const struct route *route) {
    const struct harness_run *run = take(route, NULL, "");
    if (!loader_knows(route)) {
        expect_never_loaded(run);
        return;
    }
    expect_our_layer_once(run);
    char folder[PATH_MAX];
    assert_int_equal(default_runs(run, folder), 1);
    expect_whole_run(folder, CAPTURE_MODE_AUTO);
    /* One line names the folder, and how to read it. */
    assert_int_equal(occurrences(run->err, "vklap: "), !route->through_command);
    assert_non_null(strstr(run->err, "vklap report"));
    assert_non_null(strstr(run->err, folder));
}

static void route_takes_settings_from_the_program(const struct route *route) {
    char folder[PATH_MAX], wish[PATH_MAX + sizeof "folder="], unused[PATH_MAX];
    harness_new_folder(folder);
    snprintf(wish, sizeof wish, "folder=%s", folder);
    const struct harness_run *run = take(route, NULL, wish);
    /* The command has chosen the folder already. */
    assert_int_equal(default_runs(run, route->through_command ? folder : unused), route->through_command);
    expect_whole_run(folder, CAPTURE_MODE_ISOLATE);
}

static void route_works(void **state) {
    const struct route *route = *state;
    route_gives_one_run(route);
    if (loader_knows(route))
        route_takes_settings_from_the_program(route);
    expect_no_dispatches(take(route, "VKLAP_DISABLE=1", ""));
}

static void installed_and_not_asked_for_is_not_loaded(void **state) {
    (void)state;
    const struct harness_run *run = take(&(struct route){.prepare = install_another_copy}, NULL, "");
    expect_never_loaded(run);
    expect_no_dispatches(run);
}

/* As vulkaninfo does. */
static void a_program_may_enable_every_listed_extension(void **state) {
    (void)state;
    const bool is_known = loader_knows(&(struct route){.since_loader = VK_MAKE_API_VERSION(0, 1, 3, 272)});
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        /* An old loader lists the override layer's extensions without asking ours. */
        if (!is_known && route->prepare == write_override_layer && !route->variables[0])
            continue;
        const char *listed = take(route, NULL, "greedy")->err;
        assert_non_null(strstr(listed, PROGRAM_ENABLED VK_EXT_DEBUG_UTILS_EXTENSION_NAME));
        if (route == routes)
            assert_int_equal(strstr(listed, PROGRAM_ENABLED "VK_EXT_layer_settings") != NULL, is_known);
    }
}

static void write_faulty_settings(const char *home) {
    write_file(home, "vk_layer_settings.txt", "vklap_profiler.mode = isolate\nvklap_profiler.qiet = true\n%s",
               "vklap_profiler.output_dir = chosen\nvklap_profiler.quiet = true\n");
}

static void a_misspelt_key_gets_one_line_and_the_program_runs_on(void **state) {
    (void)state;
    const struct harness_run *run = take(&(struct route){.prepare = write_faulty_settings}, "VKLAP_ENABLE=1", "");
    assert_int_equal(occurrences(run->err, "vklap: "), 1);
    assert_non_null(strstr(run->err, "vklap: ./vk_layer_settings.txt:2: unknown setting 'vklap_profiler.qiet'"));
    char folder[PATH_MAX];
    assert_true(folder_join(run->home, "chosen", folder));
    expect_whole_run(folder, CAPTURE_MODE_ISOLATE);
}

/* The loader inserts layers from the driver upwards. */
static void the_command_keeps_validation_below_our_layer(void **state) {
    (void)state;
    static const char *const variables[] = {"VK_INSTANCE_LAYERS", "VK_INSTANCE_LAYERS=" VALIDATION,
                                            "VK_INSTANCE_LAYERS=" VALIDATION ":" VKLAP_LAYER_NAME};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const struct route route = {.variables = {NO_DATA_FOLDER}, .through_command = true, .may_validate = true};
        const struct harness_run *run = take(&route, variables[i], i ? "" : "validated");
        expect_our_layer_once(run);
        assert_non_null(strstr(run->err, INSERTED(VALIDATION)));
        assert_true(strstr(run->err, INSERTED(VALIDATION)) < strstr(run->err, INSERTED(VKLAP_LAYER_NAME)));
    }
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const char *stack = getenv("VKLAP_TEST_STACK");
    if (stack && access(stack, F_OK) != 0) {
        printf("no Vulkan 1.4 loader in %s: `./dev test` gets it when micromamba is on the PATH\n", stack);
        return GPU_EXIT_UNSUPPORTED;
    }
    harness_build_path("tests/bin/routes", self);
    harness_build_path(BIN_FOLDER "/vklap", command);
    harness_build_path(LIB_FOLDER "/" RUN_FOLDER_LAYER_SONAME, layer);
    harness_build_path(DATA_FOLDER "/vulkan/explicit_layer.d/VkLayer_vklap_profiler.json", manifest);
    struct CMUnitTest tests[4 + COUNT_OF(routes)] = {
        cmocka_unit_test(installed_and_not_asked_for_is_not_loaded),
        cmocka_unit_test(a_program_may_enable_every_listed_extension),
        cmocka_unit_test(a_misspelt_key_gets_one_line_and_the_program_runs_on),
        cmocka_unit_test(the_command_keeps_validation_below_our_layer),
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        tests[4 + i] =
            (struct CMUnitTest){.name = routes[i].name, .test_func = route_works, .initial_state = (void *)&routes[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
