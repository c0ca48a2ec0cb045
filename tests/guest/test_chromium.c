/* Headless Chromium runs WebGPU under the layer: the page gets its result, and every dispatch is timed. */
#include <stdio.h>
#include <unistd.h>

#include "inside.h"
#include "json_report.h"

enum {
    EXIT_SKIPPED = 77,
    TURNS = 12, /* of the page's two kernels */
};

static void webgpu_is_timed(void **state) {
    const enum capture_mode *mode = *state;
    const struct harness_run *run = harness_run(
        &(struct harness_options){.command = GPU_NAMES(SOURCE_FOLDER "/chromium.sh", SOURCE_FOLDER "/webgpu.html"),
                                  .mode = *mode,
                                  .no_validation = true});
    harness_expect_exit(run, EXIT_SUCCESS);
    uint32_t word = 0;
    for (int turn = 0; turn < TURNS; turn++)
        word = (word + 1) * 3;
    char result[32];
    snprintf(result, sizeof result, "\"result: %u\"", word);
    if (!strstr(run->err, result))
        fail_msg("the page did not log %s:\n%s", result, run->err);

    cJSON *report = json_report(run);
    const cJSON *kernel = NULL;
    cJSON_ArrayForEach(kernel, json_at(report, "kernels")) {
        assert_int_equal(json_integer(kernel, "count"), TURNS);
    }
    cJSON_Delete(report);
    assert_int_equal(run->captured.timed, 2 * TURNS);
    assert_int_equal(run->captured.untimed + run->captured.dropped + run->captured.excluded, 0);
    expect_timed_inside(&run->captured, NULL);
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    if (access("/usr/lib/chromium/vk_swiftshader_icd.json", F_OK) != 0) {
        puts("Debian's chromium is missing: ./dev test installs it");
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        {"webgpu_is_timed (auto)", webgpu_is_timed, NULL, NULL, &(enum capture_mode){CAPTURE_MODE_AUTO}},
        {"webgpu_is_timed (inside)", webgpu_is_timed, NULL, NULL, &(enum capture_mode){CAPTURE_MODE_INSIDE}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
