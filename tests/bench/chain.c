/* The requests that keep the GPU at work. */
#include "bench_gpu.h"

#include "base/clock.h"

enum {
    MAX_CHAIN_KERNELS = 3,
    TIMED_SUBMISSIONS = 2,
    HOLD_MS = 3,
    IDLE_MS = 100,
};

struct chain {
    uint32_t count, groups, span, kernel_count;
    const uint32_t *rounds;
    const struct gpu_work *works[MAX_CHAIN_KERNELS];
};

static struct chain plan_chain(struct bench *bench, uint32_t count, uint32_t groups, uint32_t span,
                               const uint32_t *rounds) {
    struct chain chain = {.count = count, .groups = groups, .span = span, .rounds = rounds};
    for (; chain.kernel_count < MAX_CHAIN_KERNELS && rounds[chain.kernel_count]; chain.kernel_count++)
        chain.works[chain.kernel_count] = bench_kernel(bench, "chain", groups, rounds[chain.kernel_count]);
    if (chain.kernel_count == 0 || count == 0 || count > BENCH_MAX_CHAIN || span == 0 ||
        sizeof(uint32_t) * BENCH_LANES * groups * span > bench->buffer.bytes)
        gpu_fail("no such chain fits");
    return chain;
}

/* Queries 0 and 1 enclose the chain. Dispatches that may overlap work on slices of their own. */
static void record_chain(const struct bench *bench, const struct chain *chain) {
    VkCommandBuffer commands = bench->commands;
    gpu_begin(commands, 0);
    vkCmdResetQueryPool(commands, bench->queries, 0, bench->stamps == BENCH_STAMPS_NONE ? 2 : 2 * (chain->count + 1));
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, bench->queries, 0);
    for (uint32_t i = 0; i < chain->count; i++) {
        const uint32_t turn = i % chain->kernel_count;
        const struct gpu_work_push push = {.base = i % chain->span * chain->groups * BENCH_LANES,
                                           .rounds = chain->rounds[turn]};
        if (i == 0 || chain->kernel_count > 1)
            gpu_bind(commands, &chain->works[turn]->kernel, chain->works[turn]->set, NULL);
        vkCmdPushConstants(commands, chain->works[turn]->kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push,
                           &push);
        bench_dispatch(bench, commands, bench->queries, i + 1, chain->groups);
        if ((i + 1) % chain->span == 0)
            gpu_barrier(commands);
    }
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, bench->queries, 1);
    gpu_end(commands);
}

static double read_chain_ns(const struct bench *bench) {
    uint64_t ticks[2];
    GPU_CHECK(vkGetQueryPoolResults(bench->gpu->device, bench->queries, 0, 2, sizeof ticks, ticks, sizeof *ticks,
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    const uint32_t valid_bits = bench->gpu->queues[0].properties.timestampValidBits;
    return (double)((ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - valid_bits))) *
           bench->gpu->properties.limits.timestampPeriod;
}

/* Each kernel stirs its words in place, so one that overtook a barrier would show here. */
static uint32_t read_checksum(const struct bench *bench) {
    gpu_begin(bench->commands, 0);
    gpu_barrier_all(bench->commands);
    gpu_copy(bench->commands, &bench->buffer, &bench->results);
    gpu_barrier_all(bench->commands);
    gpu_run(bench->gpu, bench->commands);
    return requests_checksum(bench->results.words, bench->results.bytes);
}

struct answer bench_chain(void *context, const uint32_t *numbers) {
    struct bench *bench = context;
    const struct chain chain = plan_chain(bench, numbers[0], numbers[1], numbers[2], numbers + 4);
    const bool rerecord = numbers[3];
    /* Another process has just had the GPU. */
    record_chain(bench, &chain);
    bench_run(bench, bench->commands);

    struct answer answer = {0};
    for (int i = 0; i < TIMED_SUBMISSIONS; i++) {
        const int64_t start_ns = clock_now_ns();
        if (rerecord)
            record_chain(bench, &chain);
        bench_run(bench, bench->commands);
        answer.wall_ns += (double)(clock_now_ns() - start_ns) / TIMED_SUBMISSIONS / chain.count;
        answer.gpu_ns += read_chain_ns(bench) / TIMED_SUBMISSIONS / chain.count;
    }
    answer.checksum = read_checksum(bench);
    return answer;
}

/* Records a buffer of these kernels, with a barrier between each two, after a wait for `event` unless that is null.
 * An empty name at the end asks for a last barrier. */
static void record_places(struct bench *bench, const uint32_t *numbers, VkEvent event, const char *const *places) {
    gpu_begin(bench->commands, 0);
    if (event)
        vkCmdWaitEvents(bench->commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0,
                        NULL, 0, NULL, 0, NULL);
    for (; *places && **places; places++) {
        gpu_work_record(bench->commands, bench_kernel(bench, *places, numbers[0], numbers[1]), numbers[0], numbers[1]);
        if (places[1])
            gpu_barrier(bench->commands);
    }
    gpu_end(bench->commands);
}

struct answer bench_positions(void *context, const uint32_t *numbers) {
    struct bench *bench = context;
    record_places(bench, numbers, VK_NULL_HANDLE, GPU_NAMES("filler"));
    bench_run(bench, bench->commands);
    record_places(bench, numbers, VK_NULL_HANDLE, GPU_NAMES("first", "filler", "middle", "filler", "last"));
    bench_run(bench, bench->commands);
    record_places(bench, numbers, VK_NULL_HANDLE, GPU_NAMES("alone"));
    bench_run(bench, bench->commands);
    record_places(bench, numbers, VK_NULL_HANDLE, GPU_NAMES("filler", "barred", ""));
    bench_run(bench, bench->commands);

    record_places(bench, numbers, VK_NULL_HANDLE, GPU_NAMES("timeline", "filler"));
    bench_submit_held(bench);
    gpu_sleep_ms(HOLD_MS);
    bench_release_held(bench);

    record_places(bench, numbers, bench->event, GPU_NAMES("event", "filler"));
    gpu_submit(bench->gpu, &(struct gpu_batch){.commands = bench->commands, .fence = bench->fence});
    gpu_sleep_ms(HOLD_MS);
    GPU_CHECK(vkSetEvent(bench->gpu->device, bench->event));
    gpu_fence_wait(bench->gpu, bench->fence);
    GPU_CHECK(vkResetEvent(bench->gpu->device, bench->event));

    record_places(bench, numbers, VK_NULL_HANDLE, GPU_NAMES("idle", "filler"));
    gpu_sleep_ms(IDLE_MS);
    bench_run(bench, bench->commands);
    return (struct answer){.checksum = read_checksum(bench)};
}

struct answer bench_pace(void *context, const uint32_t *numbers) {
    struct bench *bench = context;
    static const uint32_t rounds[MAX_CHAIN_KERNELS] = {1};
    const uint32_t turn_ms = 5, turns = numbers[1] / turn_ms;
    const struct chain chain = plan_chain(bench, numbers[0] * turn_ms, 1, 1, rounds);
    const int64_t start_ns = clock_now_ns();
    for (uint32_t turn = 1; turn <= turns; turn++) {
        record_chain(bench, &chain);
        bench_run(bench, bench->commands);
        const struct timespec next = clock_timespec(start_ns + NS_PER_MS * turn * turn_ms);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    return (struct answer){.wall_ns = (double)(clock_now_ns() - start_ns) / turns / chain.count};
}
