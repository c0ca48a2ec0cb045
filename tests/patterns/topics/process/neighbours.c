/* Beside a process that hogs the device and is not profiled, counts stay exact and inflated laps are flagged. */
#include "pattern.h"

#include <signal.h>
#include <sys/wait.h>

#include "json_report.h"

enum {
    HOG_GROUPS = 16,
    HOG_MS = 600,
    STEPS = 50,
};

/* It stops itself when it is ready. */
SCENARIO(hog) {
    unsetenv("VKLAP_ENABLE");
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, "hog", HOG_GROUPS);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int step = 0; step < (gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : STEPS); step++) {
        gpu_work_record(commands, &work, HOG_GROUPS, GPU_WORK_MAX_ROUNDS);
        gpu_barrier(commands);
    }
    gpu_end(commands);
    raise(SIGSTOP);
    for (int64_t end_ns = clock_now_ns() + HOG_MS * NS_PER_MS; clock_now_ns() < end_ns; gpu_idle(gpu))
        rig_submit(gpu, 1, &commands);
    gpu_close(gpu);
}

SCENARIO(beside_a_hog) {
    int hog = scenario_spawn("hog", NULL), status;
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    for (int step = 0; step < STEPS; step++) {
        gpu_work_record(commands, &rig.a, 1, GPU_WORK_MAX_ROUNDS / 10);
        gpu_barrier(commands);
    }
    rig_end(commands);
    REQUIRE(waitpid(hog, &status, WUNTRACED) == hog && WIFSTOPPED(status) && kill(hog, SIGCONT) == 0);
    int64_t dispatches = 0;
    do {
        rig_submit(rig.gpu, 1, &commands);
        gpu_idle(rig.gpu);
        dispatches += STEPS;
    } while (waitpid(hog, &status, WNOHANG) == 0);
    REQUIRE(status == 0);
    scenario_tell("dispatches", dispatches);
    rig_close(&rig, dispatches * (GPU_WORK_MAX_ROUNDS / 10), 0);
}

/* How many laps the hog hits is the scheduler's affair, so the test counts those that are plainly inflated. */
TEST(beside_a_hog) {
    const struct harness_run *run = pattern_run_with(test, (struct harness_options){0});
    const struct captured *captured = &run->captured;
    assert_int_equal(captured->files.count, 1);
    assert_int_equal(captured->timed, scenario_told(run, "dispatches"));
    int64_t median_ns = captured_median_ns(captured, "a"), inflated = 0;
    ARRAY_EACH (lap, &captured->laps)
        inflated += lap->duration_ns > 5 * median_ns + NS_PER_MS;
    cJSON *report = json_report(run);
    const cJSON *row = json_find(json_at(report, "kernels"), "name", "a");
    int64_t flagged = json_integer(row, "preempted_count") + json_integer(row, "warm_up_count");
    cJSON_Delete(report);
    print_message("%jd of %zu laps are plainly inflated, and %jd are flagged\n", (intmax_t)inflated,
                  captured->laps.count, (intmax_t)flagged);
    assert_in_range(flagged, inflated, captured->laps.count / 2);
}
