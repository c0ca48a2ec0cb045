#include "pattern.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_VARIABLES = 16,
    MAX_TESTS = 1024,
};

static struct pattern patterns[MAX_TESTS];
static size_t pattern_count;
static char shared_home[PATH_MAX];

void pattern_register(struct pattern pattern, uint32_t modes) {
    char mode[HARNESS_CHOICE_BYTES];
    for (pattern.mode = 0; harness_choice(SETTING_MODE, pattern.mode, mode); pattern.mode++) {
        REQUIRE(pattern_count < MAX_TESTS);
        if (modes >> pattern.mode & 1)
            patterns[pattern_count++] = pattern;
    }
}

const struct harness_options *pattern_options(const struct pattern *test, struct harness_options options) {
    static struct harness_options completed;
    static const char *variables[MAX_VARIABLES];
    static char placement[64];
    const char *wish = getenv("VKLAP_TEST_PLACEMENT");
    snprintf(placement, sizeof placement, "VK_VKLAP_PROFILER_PLACEMENT=%s", wish ? wish : "");
    size_t count = 0;
    variables[count++] = placement;
    variables[count++] = "VK_VKLAP_PROFILER_QUIET=true";
    if (options.driver) /* the choice of a queue family was made for another device */
        variables[count++] = GPU_FAMILY_VARIABLE;
    for (const char *const *entry = options.environment; entry && *entry; entry++) {
        assert_true(count < MAX_VARIABLES - 1);
        variables[count++] = *entry;
    }
    variables[count] = NULL;

    completed = options;
    completed.environment = variables;
    completed.mode = test->mode;
    completed.scenario = options.scenario ? options.scenario : test->name;
    completed.home = options.home ? options.home : shared_home;
    return &completed;
}

struct harness_options pattern_on_the_mock(struct harness_options options) {
    static char driver[PATH_MAX];
    harness_build_path("tests/lib/mock_icd.json", driver);
    options.driver = driver;
    options.no_validation = true;
    return options;
}

/* The scenario checks its own results. Each dispatch must be timed or counted: as many as were timed before, unless the
 * scenario tells their number. */
static void repeat_inspected(const struct pattern *test, struct harness_options options, const struct captured *plain) {
    const char *variables[MAX_VARIABLES] = {"VK_VKLAP_PROFILER_INSPECT=true", "VK_VKLAP_PROFILER_ROOFS=off"};
    for (size_t i = 0; options.environment && options.environment[i] && i + 3 < MAX_VARIABLES; i++)
        variables[i + 2] = options.environment[i];
    options.environment = variables;
    const struct harness_run *run = harness_run_clean(pattern_options(test, options));
    const struct captured *captured = &run->captured;
    if (layer_line_count(run) > 0)
        fail_msg("the layer complained of an inspection: %s", run->err);
    expect_sound(captured, test->mode);
    expect_timed_inside(captured, test->twinless);
    expect_overheads_apart(captured);
    const uint64_t dispatches =
        strstr(run->err, "<dispatches> ") ? (uint64_t)scenario_told(run, "dispatches") : plain->timed;
    assert_int_equal(captured->timed + captured->missed[CAPTURE_MISS_COUNTED], dispatches);
    assert_true(!plain->timed || captured->missed[CAPTURE_MISS_COUNTED] || captured->uncounted.count);
}

const struct harness_run *pattern_run_with(const struct pattern *test, struct harness_options options) {
    const struct harness_run *run = harness_run_clean(pattern_options(test, options));
    if (layer_line_count(run) > 0)
        fail_msg("the layer complained: %s", run->err);
    expect_sound(&run->captured, test->mode);
    expect_timed_inside(&run->captured, test->twinless);
    const bool is_whole = !run->captured.untimed && !run->captured.dropped && !run->captured.excluded;
    bool has_launch_stamps = false;
    ARRAY_EACH (queue, &run->captured.queues)
        has_launch_stamps |= test->mode == CAPTURE_MODE_AUTO && (*queue)->placement == CAPTURE_PLACEMENT_LAUNCH;
    if ((test->mode == CAPTURE_MODE_INSIDE || has_launch_stamps) && is_whole && !test->is_not_inspected &&
        !options.folder && !options.home && !options.driver)
        repeat_inspected(test, options, &run->captured);
    return run;
}

const struct captured *pattern_run(const struct pattern *test) {
    const struct captured *captured = &pattern_run_with(test, (struct harness_options){0})->captured;
    expect_all_timed(captured);
    return captured;
}

static bool validation_is_old(void) {
    VkLayerProperties layers[32];
    uint32_t count = COUNT_OF(layers);
    if (getenv("VKLAP_TEST_STACK") || vkEnumerateInstanceLayerProperties(&count, layers) < 0)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(layers[i].layerName, "VK_LAYER_KHRONOS_validation") == 0)
            return layers[i].specVersion <= VK_MAKE_API_VERSION(0, 1, 3, 239);
    return false;
}

const struct captured *pattern_run_sharing_secondaries(const struct pattern *test, const char *argument) {
    const struct harness_options options = {.argument = argument, .no_validation = validation_is_old()};
    const struct captured *captured = &pattern_run_with(test, options)->captured;
    expect_all_timed(captured);
    return captured;
}

void scenario_tell(const char *name, int64_t value) {
    fprintf(stderr, "<%s> %" PRId64 "\n", name, value);
}

int64_t scenario_told(const struct harness_run *run, const char *name) {
    char key[128];
    int key_bytes = snprintf(key, sizeof key, "<%s> ", name);
    const char *found = strstr(run->err, key);
    if (found)
        return strtoll(found + key_bytes, NULL, 10);
    fail_msg("the scenario did not tell %s", name);
    return 0;
}

int scenario_spawn(const char *name, const char *argument) {
    const char *command[] = {"/proc/self/exe", "--scenario", name, argument, NULL};
    pid_t child;
    REQUIRE(posix_spawn(&child, command[0], NULL, NULL, (char *const *)command, environ) == 0);
    return child;
}

void scenario_join(int child) {
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void pattern_check(void **state) {
    const struct pattern *test = *state;
    test->check(test);
}

static bool pattern_is_in(const struct pattern *pattern, const char *topic) {
    const char *file = basename(pattern->file);
    return strncmp(file, topic, strlen(topic)) == 0 && strcmp(file + strlen(topic), ".c") == 0;
}

int main(int argc, char **argv) {
    static struct CMUnitTest tests[MAX_TESTS];
    static char names[MAX_TESTS][128];
    harness_start(argc, argv);
    harness_new_folder(shared_home);
    size_t count = 0;
    for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
        bool is_wanted = argc == 1;
        for (int i = 1; i < argc; i++)
            is_wanted |= pattern_is_in(pattern, argv[i]);
        if (!is_wanted)
            continue;
        char mode[HARNESS_CHOICE_BYTES];
        harness_choice(SETTING_MODE, pattern->mode, mode);
        snprintf(names[count], sizeof names[count], "%s (%s)", pattern->name, mode);
        tests[count] = (struct CMUnitTest){.name = names[count], .test_func = pattern_check, .initial_state = pattern};
        count++;
    }
    if (count == 0)
        gpu_fail("no topic is named %s", argv[1]);
    return _cmocka_run_group_tests(argc > 1 ? argv[1] : "patterns", tests, count, NULL, NULL) != 0;
}
