/* A silent validation layer proves nothing unless it would have spoken. */
#include "pattern.h"

/* It has no timestamps of its own. The argument leaves out a barrier that it needs. */
SCENARIO(dispatch_and_copy) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, "a", 1);
    struct gpu_buffer result = gpu_buffer(gpu, RIG_BYTES, GPU_MEMORY_HOST);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    if (!*argument)
        gpu_barrier_all(commands);
    gpu_copy(commands, &work.buffer, &result);
    rig_run(gpu, commands);
    gpu_close(gpu);
}

static const char *validation_says(const struct pattern *test, struct harness_options options) {
    if (!harness_validates())
        skip();
    options.scenario = "dispatch_and_copy";
    const struct harness_run *run = harness_run(pattern_options(test, options));
    assert_int_equal(run->status, EXIT_SUCCESS);
    return run->out;
}

/* A layer just below ours writes each timestamp twice, the second time into a query that was not reset. */
TEST_ONCE(validation_sees_the_stamps_of_the_layer) {
    char folder[PATH_MAX], home[PATH_MAX];
    harness_build_path("tests/lib/stutter", folder);
    harness_new_folder(home);
    struct harness_options options = {.layer = "VK_LAYER_VKLAP_stutter", .layer_folder = folder, .home = home};
    const char *said = validation_says(test, options);
    assert_non_null(strstr(said, "vkCmdWriteTimestamp"));
    assert_non_null(strstr(said, "not reset"));

    options.environment = GPU_NAMES("VKLAP_ENABLE");
    assert_string_equal(validation_says(test, options), "");
}

TEST_ONCE(validation_checks_synchronisation) {
    assert_non_null(strstr(validation_says(test, (struct harness_options){.argument = "hazard"}), "SYNC-HAZARD"));
}
