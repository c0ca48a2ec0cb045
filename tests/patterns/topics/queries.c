/* Programs with queries of their own get the results that they would get without the layer. */
#include "pattern.h"

enum {
    TURNS = 3
};

SCENARIO(timestamps) {
    struct rig rig = rig_open(NULL);
    VkQueryPool pool = rig_query_pool(rig.gpu, VK_QUERY_TYPE_TIMESTAMP, 2);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    vkCmdResetQueryPool(commands, pool, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    rig_step(commands, &rig.a);
    rig_step(commands, &rig.b);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 1);
    rig_end(commands);
    uint64_t latest = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        rig_submit(rig.gpu, 1, &commands);
        gpu_idle(rig.gpu);
        uint64_t ticks[2];
        GPU_CHECK(vkGetQueryPoolResults(rig.gpu->device, pool, 0, 2, sizeof ticks, ticks, sizeof *ticks,
                                        VK_QUERY_RESULT_64_BIT));
        REQUIRE(ticks[0] != latest && ticks[1] != ticks[0]);
        latest = ticks[0];
    }
    rig_close(&rig, TURNS, TURNS);
}

TEST(timestamps) {
    expect_laps_repeated(pattern_run(test), "a b", TURNS);
}

/* While a query is active, some commands are not allowed, and any dispatch of the layer's would be counted. */
SCENARIO(statistics) {
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .features.pipelineStatisticsQuery = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){.device_next = &features});
    VkQueryPool pool = rig_query_pool(rig.gpu, VK_QUERY_TYPE_PIPELINE_STATISTICS, 1);
    VkCommandBuffer commands = gpu_commands(rig.gpu, SIMULTANEOUS);
    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdBeginQuery(commands, pool, 0, 0);
    rig_step(commands, &rig.a);
    rig_step(commands, &rig.b);
    vkCmdEndQuery(commands, pool, 0);
    rig_run(rig.gpu, commands);
    uint32_t invocations;
    GPU_CHECK(vkGetQueryPoolResults(rig.gpu->device, pool, 0, 1, sizeof invocations, &invocations, sizeof invocations,
                                    VK_QUERY_RESULT_WAIT_BIT));
    REQUIRE(invocations == 2 * GPU_WORK_LANES);
    rig_close(&rig, 1, 1);
}

TEST(statistics) {
    expect_laps(pattern_run(test), "a b");
}
