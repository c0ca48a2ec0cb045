/* Every kind of dispatch command, and what its record says of the grid and the push constants. */
#include "pattern.h"

static VkCommandBuffer idle_commands(struct gpu *gpu) {
    struct gpu_kernel kernel = rig_idle_kernel(gpu, "idle", 0);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_bind(commands, &kernel, VK_NULL_HANDLE, &(struct gpu_work_push){0});
    return commands;
}

SCENARIO(direct_empty_and_based) {
    struct gpu *gpu = gpu_open(NULL);
    VkCommandBuffer commands = idle_commands(gpu);
    const uint32_t grids[][3] = {{7, 5, 3}, {0, 0, 0}, {65535, 65535, 0}, {1, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        vkCmdDispatch(commands, grids[i][0], grids[i][1], grids[i][2]);
        gpu_barrier(commands);
    }
    vkCmdDispatchBase(commands, 10, 20, 30, 2, 3, 4);
    gpu_barrier(commands);
    vkCmdDispatch(commands, 0, 1, 1);
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

TEST(direct_empty_and_based) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "idle*6");
    EXPECT_EACH(captured, record.grid[0], 7, 0, 65535, 1, 2, 0);
    EXPECT_EACH(captured, record.grid[1], 5, 0, 65535, 1, 3, 1);
    EXPECT_EACH(captured, record.grid[2], 3, 0, 0, 1, 4, 1);
    EXPECT_EACH(captured, record.compute_units, 105, 0, 0, 1, 24, 0);
    EXPECT_EACH(captured, record.flags, 0, 0, 0, 0, 0, 0);
    EXPECT_EACH(captured, record.memory_bytes, 0, 0, 0, 0, 0, 0);
}

/* The grid comes from a copy in the same buffer, so the host cannot know it when the buffer is recorded. */
SCENARIO(indirect) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_work work = gpu_work(gpu, "a", 3);
    struct gpu_buffer grids = gpu_buffer(gpu, 2 * sizeof(VkDispatchIndirectCommand), GPU_MEMORY_DEVICE);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    vkCmdUpdateBuffer(commands, grids.handle, 0, grids.bytes, (VkDispatchIndirectCommand[]){{0, 0, 0}, {3, 1, 1}});
    gpu_barrier_all(commands);
    gpu_work_record(commands, &work, 3, 1);
    for (VkDeviceSize offset = 0; offset < grids.bytes; offset += sizeof(VkDispatchIndirectCommand)) {
        gpu_barrier(commands);
        vkCmdDispatchIndirect(commands, grids.handle, offset);
    }
    rig_run(gpu, commands);
    gpu_work_check(&work, 2);
    gpu_close(gpu);
}

TEST(indirect) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "upload a*3");
    const bool tells_grid = is_timed_inside(captured); /* an empty grid runs no kernel that could tell */
    EXPECT_EACH(captured, record.flags, 0, 0, CAPTURE_WORK_INDIRECT, tells_grid ? 0 : CAPTURE_WORK_INDIRECT);
    EXPECT_EACH(captured, record.compute_units, 0, 3, 0, tells_grid ? 3 : 0);
    EXPECT_EACH(captured, record.memory_bytes, 24, 3 * RIG_BYTES, 3 * RIG_BYTES, 3 * RIG_BYTES);
}

/* A skipped dispatch is also the one way to try more than 2^32 workgroups. */
SCENARIO(conditional) {
    VkPhysicalDeviceConditionalRenderingFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, .conditionalRendering = VK_TRUE};
    struct rig rig = rig_open(&(struct gpu_options){
        .extensions = GPU_NAMES(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME), .device_next = &feature});
    struct gpu_buffer conditions =
        gpu_buffer_for(rig.gpu, 8, GPU_MEMORY_HOST, VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT);
    conditions.words[1] = 1;
    VkCommandBuffer commands = idle_commands(rig.gpu);
    for (uint32_t holds = 0; holds <= 1; holds++) {
        VkConditionalRenderingBeginInfoEXT condition = {.sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                                        .buffer = conditions.handle,
                                                        .offset = holds * sizeof(uint32_t)};
        GPU_PROC(rig.gpu, vkCmdBeginConditionalRenderingEXT)(commands, &condition);
        if (!holds) {
            vkCmdDispatch(commands, 65535, 65535, 2);
            gpu_barrier(commands);
        }
        rig_step(commands, &rig.a);
        GPU_PROC(rig.gpu, vkCmdEndConditionalRenderingEXT)(commands);
    }
    rig_step(commands, &rig.b);
    rig_run(rig.gpu, commands);
    rig_close(&rig, 1, 1);
}

TEST(conditional) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "idle a a b");
    EXPECT_EACH(captured, record.flags, CAPTURE_WORK_CONDITIONAL, CAPTURE_WORK_CONDITIONAL, CAPTURE_WORK_CONDITIONAL,
                0);
    EXPECT_EACH(captured, record.compute_units, UINT32_MAX, 1, 1, 1);
    if (is_timed_inside(captured))
        ARRAY_EACH (work, &captured->works)
            assert_int_equal(work_ran_inside(work), work - captured->works.items >= 2);
}

SCENARIO(push_constants) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_kernel first = rig_idle_kernel(gpu, "first", 1), second = rig_idle_kernel(gpu, "second", 2);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_bind(commands, &first, VK_NULL_HANDLE, &(struct gpu_work_push){1, 2});
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdPushConstants(commands, first.layout, VK_SHADER_STAGE_COMPUTE_BIT, 4, 4, &(uint32_t){3});
    vkCmdDispatch(commands, 1, 1, 1);
    gpu_bind(commands, &second, VK_NULL_HANDLE, NULL); /* the layouts are compatible, so the values stay */
    rig_step_bound(commands);
    vkCmdPushConstants(commands, first.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &(uint32_t){4});
    rig_step_bound(commands);
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

TEST(push_constants) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "first+first+second second");
    const struct gpu_work_push expected[] = {{1, 2}, {1, 3}, {1, 3}, {4, 3}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct gpu_work_push push = work_push(&captured->works.items[i]);
        assert_memory_equal(&push, &expected[i], sizeof push);
    }
}

enum {
    LONG_COUNT = HARNESS_SANITIZED ? 10000 : 100000,
    LONG_GROUP = 50,
};

/* Each dispatch has its own push constants, which is more than a capture keeps. Most grids are empty, for speed. */
SCENARIO(a_hundred_thousand_in_one_buffer) {
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_kernel kernel = rig_idle_kernel(gpu, "idle", 0);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_bind(commands, &kernel, VK_NULL_HANDLE, NULL);
    for (uint32_t i = 0; i < LONG_COUNT; i++) {
        struct gpu_work_push push = {.base = i};
        vkCmdPushConstants(commands, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, &push);
        vkCmdDispatch(commands, i % 1000 == 0, 1 + i % 7, 1);
        if (i % LONG_GROUP == LONG_GROUP - 1)
            gpu_barrier(commands);
    }
    gpu_run(gpu, commands);
    gpu_close(gpu);
}

TEST(a_hundred_thousand_in_one_buffer) {
    const struct captured *captured = pattern_run(test);
    assert_int_equal(captured->works.count, LONG_COUNT);
    assert_int_equal(captured->laps.count, test->mode == CAPTURE_MODE_ISOLATE ? LONG_COUNT : LONG_COUNT / LONG_GROUP);
    for (uint32_t i = 0; i < LONG_COUNT; i++) {
        const struct captured_work *work = &captured->works.items[i];
        assert_int_equal(work->record.grid[1], 1 + i % 7);
        if (i < 10 || !work->record.counter_words)
            assert_int_equal(work_push(work).base, i);
    }
}
