/* The layer's memory does not grow with the length of a run. This runs on the mock device, for speed. */
#include "pattern.h"

#include <malloc.h>
#include <stdio.h>

enum {
    BUFFER_DISPATCHES = 500,
    LABEL_DISPATCHES = 100,
    GROUP_DISPATCHES = 10,
    IN_FLIGHT = 4,
    MOST_BYTES = 32000000,
    MOST_GROWTH_BYTES = 2 << 20,
};

static int64_t peak_bytes(void) {
    FILE *status = fopen("/proc/self/status", "re");
    char line[256] = "";
    while (strncmp(line, "VmHWM:", strlen("VmHWM:")) != 0)
        REQUIRE(status && fgets(line, sizeof line, status));
    fclose(status);
    return strtoll(line + strlen("VmHWM:"), NULL, 10) * 1024;
}

/* What is allocated once the layer has caught up. */
static int64_t resting_bytes(const struct gpu *gpu) {
    gpu_idle(gpu);
    size_t least_bytes = SIZE_MAX;
    for (int sample = 0; sample < 10; sample++) {
        gpu_sleep_ms(100);
        struct mallinfo2 heap = mallinfo2();
        least_bytes = heap.uordblks + heap.hblkhd < least_bytes ? heap.uordblks + heap.hblkhd : least_bytes;
    }
    return (int64_t)least_bytes;
}

/* No push constants and no label come twice, so every table of the capture is full before half of the run is over. */
static VkCommandBuffer buffer_record(const struct gpu *gpu, const struct gpu_kernel *kernel, uint32_t first) {
    VkCommandBuffer commands = gpu_commands(gpu, first / BUFFER_DISPATCHES % 8 ? ONE_TIME : SIMULTANEOUS);
    for (uint32_t next = first; next < first + BUFFER_DISPATCHES;) {
        char label[32];
        snprintf(label, sizeof label, "step %u", next);
        gpu_label_begin(gpu, commands, label);
        for (uint32_t i = 1; i <= LABEL_DISPATCHES; i++) {
            gpu_bind(commands, kernel, VK_NULL_HANDLE, &(struct gpu_work_push){.base = next++});
            vkCmdDispatch(commands, 1, 1, 1);
            if (i % GROUP_DISPATCHES == 0)
                gpu_barrier(commands);
        }
        gpu_label_end(gpu, commands);
    }
    gpu_end(commands);
    return commands;
}

SCENARIO(many_dispatches) {
    uint32_t count = (uint32_t)strtoul(argument, NULL, 10);
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_kernel kernel = rig_idle_kernel(gpu, "idle", 0);
    struct gpu_batch batches[IN_FLIGHT];
    for (size_t i = 0; i < IN_FLIGHT; i++)
        batches[i] = (struct gpu_batch){.fence = gpu_fence(gpu)};
    for (uint32_t done = 0; done < count; done += BUFFER_DISPATCHES) {
        struct gpu_batch *batch = &batches[done / BUFFER_DISPATCHES % IN_FLIGHT];
        if (batch->commands) {
            gpu_fence_wait(gpu, batch->fence);
            vkFreeCommandBuffers(gpu->device, gpu->queues[0].pool, 1, &batch->commands);
        }
        batch->commands = buffer_record(gpu, &kernel, done);
        gpu_submit(gpu, batch);
        if (batch == batches) /* the mock keeps every command until its queue runs empty */
            gpu_idle(gpu);
        if (done == count / 2)
            scenario_tell("halfway", resting_bytes(gpu));
    }
    scenario_tell("end", resting_bytes(gpu));
    gpu_close(gpu);
    scenario_tell("peak", peak_bytes());
}

/* A sanitizer holds on to freed memory, so there only the counts mean anything. */
TEST_ONCE(ten_million_dispatches) {
    struct harness_options options =
        pattern_on_the_mock((struct harness_options){.scenario = "many_dispatches",
                                                     .argument = HARNESS_SANITIZED ? "200000" : "10000000",
                                                     .counts_only = true,
                                                     .timeout_s = 600});
    const struct harness_run *run = pattern_run_with(test, options);
    expect_all_timed(&run->captured);
    assert_int_equal(run->captured.timed, strtoul(options.argument, NULL, 10));
    if (HARNESS_SANITIZED)
        return;

    options.argument = "20000";
    options.environment = GPU_NAMES("VKLAP_ENABLE");
    int64_t own_bytes = scenario_told(harness_run(pattern_options(test, options)), "peak");
    int64_t layer_bytes = scenario_told(run, "peak") - own_bytes;
    int64_t growth_bytes = scenario_told(run, "end") - scenario_told(run, "halfway");
    print_message("the layer held at most %jd kB, and grew by %jd kB in the second half\n",
                  (intmax_t)layer_bytes / 1024, (intmax_t)growth_bytes / 1024);
    assert_in_range(layer_bytes, 1, MOST_BYTES);
    assert_true(growth_bytes < MOST_GROWTH_BYTES);
}
