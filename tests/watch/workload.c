/* Kernels of about 2 to 500 µs on a GPU, for the tests of diff, top and the Prometheus file.
 *
 *     watch_workload STEPS ROUNDS_PERCENT [KERNEL]
 *
 * Each step is one submission of all the calls below. KERNEL gets 10% more work. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

enum {
    MAX_GROUPS = 64,
    LAUNCH_ROUNDS = 330, /* take about as long as an empty kernel does, so that the shortest gets its 10% too */
};

static const struct call {
    const char *kernel;
    uint32_t groups, rounds;
    bool joins_next; /* no barrier follows */
} calls[] = {
    {"tiny", 1, 10, false},       {"small", 16, 400, false},    {"medium", 16, 4000, false},
    {"large", 16, 54000, false},  {"grids", 4, 300, false},     {"grids", 16, 2000, false},
    {"grids", 64, 9000, false},   {"clusters", 16, 500, false}, {"clusters", 16, 5000, false},
    {"companion", 16, 200, true}, {"grouped", 16, 3000, false},
};

enum {
    CALL_COUNT = sizeof calls / sizeof calls[0]
};

int main(int argc, char **argv) {
    if (argc < 3)
        gpu_fail("usage: watch_workload STEPS ROUNDS_PERCENT [KERNEL]");
    const unsigned long steps = strtoul(argv[1], NULL, 10), percent = strtoul(argv[2], NULL, 10);
    struct gpu *gpu = gpu_open(NULL);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    struct gpu_work work;
    for (size_t i = 0; i < CALL_COUNT; i++) {
        const struct call *call = &calls[i];
        if (!i || strcmp(call->kernel, calls[i - 1].kernel) != 0) {
            const struct gpu_kernel kernel = gpu_work_kernel(gpu, call->kernel, GPU_WORK_LANES);
            const VkDeviceSize bytes = sizeof(uint32_t) * MAX_GROUPS * GPU_WORK_LANES;
            work = gpu_work_on(gpu, &kernel, gpu_buffer(gpu, bytes, GPU_MEMORY_DEVICE));
        }
        uint32_t rounds = (uint32_t)(call->rounds * percent / 100);
        if (argc > 3 && strcmp(argv[3], call->kernel) == 0)
            rounds += (rounds + LAUNCH_ROUNDS) / 10;
        gpu_work_record(commands, &work, call->groups, rounds);
        if (!call->joins_next)
            gpu_barrier(commands);
    }
    gpu_end(commands);
    VkFence fence = gpu_fence(gpu);
    for (unsigned long step = 0; step < steps; step++) {
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
        gpu_fence_wait(gpu, fence);
    }
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
