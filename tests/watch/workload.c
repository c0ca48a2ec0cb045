/* Kernels of about 2 to 500 µs on a GPU, for the tests of diff, top and the Prometheus file.
 *
 *     watch_workload STEPS ROUNDS_PERCENT [CHANGE]
 *
 * Each step is one submission of all the calls below. A CHANGE is one of:
 *
 *     a kernel's name   it gets 10% more work
 *     calls             a step has three times the calls
 *     replaced          `large` gives way to another kernel, which takes half as long again
 *     stalls            after each step the host sleeps for ten times as long
 *     wide, wider       `large` has a grid of 256, or of four times that */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "gpu.h"

enum {
    MAX_GROUPS = 1024,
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

static const char *change = "";

static bool changes(const char *name) {
    return strcmp(change, name) == 0;
}

static struct gpu_work make_work(struct gpu *gpu, const char *name) {
    const bool is_replaced = changes("replaced") && strcmp(name, "large") == 0;
    const struct gpu_kernel kernel = is_replaced ? gpu_work_kernel(gpu, "successor", GPU_WORK_LANES / 2)
                                                 : gpu_work_kernel(gpu, name, GPU_WORK_LANES);
    return gpu_work_on(gpu, &kernel,
                       gpu_buffer(gpu, sizeof(uint32_t) * MAX_GROUPS * GPU_WORK_LANES, GPU_MEMORY_DEVICE));
}

static void record_call(VkCommandBuffer commands, const struct call *call, const struct gpu_work *work,
                        unsigned long percent) {
    uint32_t groups = call->groups, rounds = (uint32_t)(call->rounds * percent / 100);
    if (changes(call->kernel))
        rounds += (rounds + LAUNCH_ROUNDS) / 10;
    if (strcmp(call->kernel, "large") == 0) {
        rounds += changes("replaced") ? rounds / 2 : 0;
        if (changes("wide") || changes("wider"))
            groups = changes("wide") ? MAX_GROUPS / 4 : MAX_GROUPS;
    }
    gpu_work_record(commands, work, groups, rounds);
    if (!call->joins_next)
        gpu_barrier(commands);
}

int main(int argc, char **argv) {
    if (argc < 3)
        gpu_fail("usage: watch_workload STEPS ROUNDS_PERCENT [CHANGE]");
    const unsigned long steps = strtoul(argv[1], NULL, 10), percent = strtoul(argv[2], NULL, 10);
    change = argc > 3 ? argv[3] : "";
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work works[CALL_COUNT];
    for (size_t i = 0; i < CALL_COUNT; i++)
        works[i] =
            i && strcmp(calls[i].kernel, calls[i - 1].kernel) == 0 ? works[i - 1] : make_work(gpu, calls[i].kernel);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int repeat = 0; repeat < (changes("calls") ? 3 : 1); repeat++)
        for (size_t i = 0; i < CALL_COUNT; i++)
            record_call(commands, &calls[i], &works[i], percent);
    gpu_end(commands);
    VkFence fence = gpu_fence(gpu);
    int64_t quickest_ns = INT64_MAX;
    for (unsigned long step = 0; step < steps; step++) {
        const int64_t start_ns = clock_now_ns();
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
        gpu_fence_wait(gpu, fence);
        quickest_ns = min_of(quickest_ns, clock_now_ns() - start_ns);
        if (changes("stalls"))
            usleep((useconds_t)(10 * quickest_ns / NS_PER_US));
    }
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
