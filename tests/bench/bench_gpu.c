/* The benchmarks' own Vulkan program: bench_gpu none|launch|end|pair [REQUEST]..., or bench_gpu start [1.3]. */
#include "bench_gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"

enum {
    RESULT_BYTES = 16384,
    BUFFER_BYTES = 64 << 20 /* a slice of 16 workgroups for each dispatch of the longest chain */
};

const struct gpu_work *bench_kernel(struct bench *bench, const char *prefix, uint32_t groups, uint32_t rounds) {
    char name[sizeof bench->kernels->name];
    snprintf(name, sizeof name, "%s_%u_%u", prefix, groups, rounds);
    for (uint32_t i = 0; i < bench->kernel_count; i++)
        if (strcmp(bench->kernels[i].name, name) == 0)
            return &bench->kernels[i].work;
    if (bench->kernel_count == BENCH_MAX_KERNELS)
        gpu_fail("too many kernels");
    struct bench_kernel *made = &bench->kernels[bench->kernel_count++];
    memcpy(made->name, name, sizeof name);
    struct gpu_kernel kernel = gpu_work_kernel(bench->gpu, name, BENCH_LANES);
    made->work = gpu_work_on(bench->gpu, &kernel, bench->buffer);
    return &made->work;
}

VkQueryPool bench_query_pool(struct gpu *gpu, uint32_t count) {
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = count};
    VkQueryPool pool;
    GPU_CHECK(vkCreateQueryPool(gpu->device, &info, NULL, &pool));
    gpu_own(gpu, VK_OBJECT_TYPE_QUERY_POOL, (uint64_t)pool);
    return pool;
}

void bench_dispatch(const struct bench *bench, VkCommandBuffer commands, VkQueryPool queries, uint32_t index,
                    uint32_t groups) {
    if (bench->stamps == BENCH_STAMPS_PAIR)
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, queries, 2 * index);
    vkCmdDispatch(commands, groups, 1, 1);
    if (bench->stamps != BENCH_STAMPS_NONE)
        vkCmdWriteTimestamp(commands,
                            bench->stamps == BENCH_STAMPS_LAUNCH ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                                                 : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                            queries, 2 * index + 1);
}

void bench_run(const struct bench *bench, VkCommandBuffer commands) {
    gpu_submit(bench->gpu, &(struct gpu_batch){.commands = commands, .fence = bench->fence});
    gpu_fence_wait(bench->gpu, bench->fence);
}

void bench_submit_held(struct bench *bench) {
    gpu_submit(bench->gpu, &(struct gpu_batch){.commands = bench->commands,
                                               .wait = bench->timeline,
                                               .wait_value = ++bench->timeline_value,
                                               .wait_stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                               .fence = bench->fence});
}

void bench_release_held(const struct bench *bench) {
    gpu_timeline_signal(bench->gpu, bench->timeline, bench->timeline_value);
    gpu_fence_wait(bench->gpu, bench->fence);
}

/* The shortest whole program. It says on which device it ran, and how long its first result took. */
static void start(uint32_t api_version) {
    const int64_t start_ns = clock_now_ns();
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = api_version});
    const struct gpu_work work = gpu_work(gpu, "start", 1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &work, 1, 1);
    gpu_run(gpu, commands);
    printf("@ wall_ns=%.0f is_cpu=%d\ndevice: %s\n", (double)(clock_now_ns() - start_ns),
           gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU, gpu->properties.deviceName);
    gpu_close(gpu);
}

static enum bench_stamps find_stamps(const char *word) {
    const char *const words[] = {"none", "launch", "end", "pair"};
    for (size_t i = 0; word && i < COUNT_OF(words); i++)
        if (strcmp(word, words[i]) == 0)
            return (enum bench_stamps)i;
    gpu_fail("usage: bench_gpu none|launch|end|pair [REQUEST]..., or bench_gpu start [1.3]");
}

int main(int argc, char **argv) {
    if (argc >= 2 && strcmp(argv[1], "start") == 0) {
        start(argc > 2 && strcmp(argv[2], "1.3") == 0 ? VK_API_VERSION_1_3 : 0);
        return EXIT_SUCCESS;
    }
    struct bench bench = {.stamps = find_stamps(argv[1])};
    struct gpu *gpu = bench.gpu = gpu_open(NULL);
    bench.buffer = gpu_buffer(gpu, BUFFER_BYTES, GPU_MEMORY_DEVICE);
    bench.results = gpu_buffer(gpu, RESULT_BYTES, GPU_MEMORY_HOST);
    bench.queries = bench_query_pool(gpu, 2 * (BENCH_MAX_CHAIN + 1));
    bench.commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    bench.fence = gpu_fence(gpu);
    bench.event = gpu_event(gpu);
    bench.timeline = gpu_timeline(gpu);
    gpu_begin(bench.commands, 0);
    vkCmdFillBuffer(bench.commands, bench.buffer.handle, 0, VK_WHOLE_SIZE, 0);
    gpu_barrier_all(bench.commands);
    gpu_run(gpu, bench.commands);
    const struct request_kind kinds[] = {
        {"chain", bench_chain},
        {"positions", bench_positions},
        {"pace", bench_pace},
        {"record", bench_record},
        {"round_trip", bench_round_trip},
        {"poll", bench_poll},
        {0},
    };
    requests_serve(kinds, &bench, argv + 2);
    free(bench.recorders);
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
