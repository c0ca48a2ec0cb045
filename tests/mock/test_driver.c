/* The mock itself, with no layer: its stamps read what its script says, and it catches invalid use. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "on_mock.h"

#define TOP VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
#define BOTTOM VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT

enum {
    STAMP_COUNT = 3
};

struct bench {
    struct gpu *gpu;
    struct gpu_work work;
    VkQueryPool pool;
    VkCommandBuffer commands;
};

static struct bench bench_open(void) {
    VkPhysicalDeviceHostQueryResetFeatures host_reset = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, .hostQueryReset = VK_TRUE};
    struct gpu *gpu = gpu_open(&(struct gpu_options){.device_next = &host_reset, .every_family = true});
    struct bench bench = {.gpu = gpu, .work = gpu_work(gpu, "work", MOCK_WIDTH), .commands = gpu_commands(gpu, 0)};
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = STAMP_COUNT};
    GPU_CHECK(vkCreateQueryPool(gpu->device, &info, NULL, &bench.pool));
    vkResetQueryPool(gpu->device, bench.pool, 0, STAMP_COUNT);
    return bench;
}

static void bench_close(const struct bench *bench) {
    vkDestroyQueryPool(bench->gpu->device, bench->pool, NULL);
    gpu_close(bench->gpu);
}

/* Kernels of 3, 4 and 5 µs with a stamp after each. Prints the two gaps between the stamps. The argument names the
 * stage, and may ask for barriers "before" the stamps, for "barriers" after them, for "narrow" kernels that
 * can overlap, or for a "crowded" GPU, where each kernel runs twice and has to wait for room. */
SCENARIO(three_stamps) {
    struct bench bench = bench_open();
    for (uint32_t i = 0; i < STAMP_COUNT; i++) {
        for (int left = strstr(argument, "crowded") ? 2 : 1; left > 0; left--)
            gpu_work_record(bench.commands, &bench.work, strstr(argument, "narrow") ? 1 : MOCK_WIDTH, 100 * (i + 1));
        if (strstr(argument, "before"))
            gpu_barrier(bench.commands);
        vkCmdWriteTimestamp(bench.commands, strstr(argument, "top") ? TOP : BOTTOM, bench.pool, i);
        if (strstr(argument, "barriers"))
            gpu_barrier(bench.commands);
    }
    gpu_run(bench.gpu, bench.commands);
    uint64_t ticks[STAMP_COUNT];
    GPU_CHECK(vkGetQueryPoolResults(bench.gpu->device, bench.pool, 0, STAMP_COUNT, sizeof ticks, ticks, sizeof *ticks,
                                    VK_QUERY_RESULT_64_BIT));
    printf("%" PRIu64 " %" PRIu64, ticks[1] - ticks[0], ticks[2] - ticks[1]);
    bench_close(&bench);
}

static const struct harness_run *run_bare(const char *script, const char *scenario, const char *argument) {
    return mock_run(script, (struct harness_options){
                                .scenario = scenario, .argument = argument, .environment = GPU_NAMES("VKLAP_ENABLE")});
}

static void stamps_follow_the_script(void **state) {
    (void)state;
    static const struct {
        const char *script, *stamps, *gaps;
    } cases[] = {
        {"", "top barriers", "3000 4000"},
        {"chained=1", "top barriers", "3000 4000"},
        {"", "top before", "4000 5000"},
        {"chained=1", "top before", "0 0"},
        {"", "top barriers crowded", "6000 8000"},
        {"", "bottom barriers", "5400 6400"},
        {"", "bottom", "5400 6400"},
        {"drain=0", "bottom barriers", "4000 5000"},
        {"drain=0", "bottom narrow", "1500 1500"},
        {"late_launch=all", "top barriers", "4000 5000"},
        {"late_launch=indirect early_launch=buffer", "top barriers", "3000 4000"},
        {"early_launch=memory", "top barriers", "0 0"},
        {"period_ns=0.25", "top barriers", "12000 16000"},
        {"preempt_every=2 preempt_ns=70000", "top barriers", "3000 74000"},
        {"stamp_fault=zero", "top barriers", "0 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct harness_run *run = run_bare(cases[i].script, "three_stamps", cases[i].stamps);
        if (run->status != 0 || strcmp(run->out, cases[i].gaps) != 0)
            fail_msg("'%s' with %s: '%s', not '%s' %s", cases[i].script, cases[i].stamps, run->out, cases[i].gaps,
                     run->err);
    }
}

/* A stamp that stays pending, behind a semaphore that nothing signals. */
static void stamp_hold(const struct bench *bench) {
    vkCmdWriteTimestamp(bench->commands, BOTTOM, bench->pool, 0);
    gpu_end(bench->commands);
    gpu_submit(bench->gpu,
               &(struct gpu_batch){.commands = bench->commands, .wait = gpu_timeline(bench->gpu), .wait_value = 1});
}

static VkCommandBuffer commands_for(struct gpu *gpu, uint32_t family, VkCommandPoolCreateFlags flags) {
    VkCommandBuffer commands = gpu_commands_in(gpu, gpu_pool(gpu, family, flags), VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin(commands, 0);
    return commands;
}

SCENARIO(stamp_twice) {
    struct bench bench = bench_open();
    vkCmdWriteTimestamp(bench.commands, TOP, bench.pool, 0);
    vkCmdWriteTimestamp(bench.commands, TOP, bench.pool, 0);
    gpu_run(bench.gpu, bench.commands);
}

SCENARIO(stamp_on_second_family) {
    struct bench bench = bench_open();
    vkCmdWriteTimestamp(commands_for(bench.gpu, 1, 0), TOP, bench.pool, 0);
}

SCENARIO(reset_on_second_family) {
    struct bench bench = bench_open();
    vkCmdResetQueryPool(commands_for(bench.gpu, 1, 0), bench.pool, 0, 1);
}

SCENARIO(stamp_in_protected_work) {
    struct bench bench = bench_open();
    vkCmdWriteTimestamp(commands_for(bench.gpu, 0, VK_COMMAND_POOL_CREATE_PROTECTED_BIT), TOP, bench.pool, 0);
}

SCENARIO(reset_in_use) {
    struct bench bench = bench_open();
    stamp_hold(&bench);
    vkResetQueryPool(bench.gpu->device, bench.pool, 0, 1);
}

SCENARIO(destroy_in_use) {
    struct bench bench = bench_open();
    stamp_hold(&bench);
    bench_close(&bench);
}

SCENARIO(leak) {
    gpu_close(bench_open().gpu);
}

SCENARIO(too_few_masks) {
    struct bench bench = bench_open();
    gpu_end(bench.commands);
    VkDeviceGroupSubmitInfo masks = {.sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO};
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &masks,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &bench.commands};
    GPU_CHECK(vkQueueSubmit(bench.gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE));
}

static void invalid_use_aborts(void **state) {
    (void)state;
    static const struct {
        const char *script, *scenario, *message;
    } cases[] = {
        {"", "three_stamps", "stands alone between two dispatches"},
        {"", "stamp_twice", "which is not reset"},
        {"families=ct/1/64,ct/1/0", "stamp_on_second_family", "no timestamps"},
        {"families=ct/1/64,t/1/64", "reset_on_second_family", "cannot run it"},
        {"families=ctp/1/64", "stamp_in_protected_work", "protected work"},
        {"", "reset_in_use", "while it is in use"},
        {"", "destroy_in_use", "query pool is destroyed while it is in use"},
        {"", "leak", "query pool outlives its device"},
        {"", "too_few_masks", "device masks differ"},
        {"gpu=2", "leak", "unknown key"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct harness_run *run = run_bare(cases[i].script, cases[i].scenario, "top");
        harness_expect_exit(run, 128 + SIGABRT);
        if (!strstr(run->err, cases[i].message))
            fail_msg("%s: %s", cases[i].scenario, run->err);
    }
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(stamps_follow_the_script),
                                       cmocka_unit_test(invalid_use_aborts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
