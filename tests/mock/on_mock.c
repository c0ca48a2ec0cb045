#include "on_mock.h"

#include <stdio.h>

typedef const struct harness_run *runner(const struct harness_options *options);

static const struct harness_run *run_with(runner *run, const char *script, struct harness_options options) {
    char manifest[PATH_MAX], variable[1024];
    harness_build_path("tests/lib/mock_icd.json", manifest);
    snprintf(variable, sizeof variable, "VKLAP_MOCK=%s", script);
    const char *environment[8] = {variable};
    for (size_t i = 0; options.environment && options.environment[i]; i++) {
        assert_true(i + 2 < COUNT_OF(environment));
        environment[i + 1] = options.environment[i];
    }
    options.driver = manifest;
    options.environment = environment;
    return run(&options);
}

const struct harness_run *mock_run(const char *script, struct harness_options options) {
    options.no_validation = true;
    return run_with(harness_run, script, options);
}

const struct harness_run *mock_run_clean(const char *script, struct harness_options options) {
    options.no_validation = true;
    return mock_run_validated(script, options);
}

const struct harness_run *mock_run_validated(const char *script, struct harness_options options) {
    options.no_validation |= HARNESS_SANITIZED; /* it has leaks and races of its own */
    return run_with(harness_run_clean, script, options);
}

void mock_script(const struct gpu *gpu, const char *words) {
    GPU_PROC(gpu, vkApplyScriptMOCK)(gpu->device, words);
}
