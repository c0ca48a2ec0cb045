/* Simultaneous-use buffers: each execution has its own times. Laps that shared times would overlap. */
#include "pattern.h"

enum {
    IN_FLIGHT = 50
};

static VkCommandBuffer two_steps(const struct rig *rig) {
    VkCommandBuffer commands = gpu_commands(rig->gpu, SIMULTANEOUS);
    rig_step(commands, &rig->a);
    rig_step(commands, &rig->b);
    rig_end(commands);
    return commands;
}

static void expect_own_times(const struct captured *captured) {
    for (size_t i = 1; i < captured->laps.count; i++) {
        assert_true(captured->laps.items[i].start_ns > captured->laps.items[i - 1].start_ns);
        assert_true(captured->laps.items[i].duration_ns > 0);
    }
}

/* The gate keeps every execution pending until all are submitted. */
SCENARIO(in_flight_many_times) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = two_steps(&rig);
    VkSemaphore gate = gpu_timeline(rig.gpu);
    for (int i = 0; i < IN_FLIGHT; i++)
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands, .wait = gate, .wait_value = 1});
    gpu_timeline_signal(rig.gpu, gate, 1);
    gpu_idle(rig.gpu);
    rig_close(&rig, IN_FLIGHT, IN_FLIGHT);
}

TEST(in_flight_many_times) {
    const struct captured *captured = pattern_run(test);
    expect_laps_repeated(captured, "a b", IN_FLIGHT);
    expect_own_times(captured);
}

SCENARIO(submitted_while_it_runs) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = two_steps(&rig);
    for (int i = 0; i < 4 * IN_FLIGHT; i++)
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands});
    gpu_idle(rig.gpu);
    vkFreeCommandBuffers(rig.gpu->device, rig.gpu->queues[0].pool, 1, &commands);
    rig_close(&rig, 4 * IN_FLIGHT, 4 * IN_FLIGHT);
}

TEST(submitted_while_it_runs) {
    const struct captured *captured = pattern_run(test);
    expect_laps_repeated(captured, "a b", 4 * IN_FLIGHT);
    expect_own_times(captured);
}

SCENARIO(several_times_in_one_batch) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer again = two_steps(&rig), once = rig_primary(rig.gpu, &rig.b, 0);
    for (int turn = 0; turn < 2; turn++) {
        rig_submit(rig.gpu, 4, (VkCommandBuffer[]){again, again, once, again});
        gpu_idle(rig.gpu);
    }
    rig_close(&rig, 6, 8);
}

TEST(several_times_in_one_batch) {
    const struct captured *captured = pattern_run(test);
    expect_laps_repeated(captured, "a b a b b a b", 2);
    expect_own_times(captured);
}

SCENARIO(in_several_batches_of_submit2) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3});
    VkCommandBufferSubmitInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                        .commandBuffer = two_steps(&rig)};
    const VkCommandBufferSubmitInfo buffers[] = {buffer, buffer};
    const VkSubmitInfo2 batches[] = {
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 2, .pCommandBufferInfos = buffers},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = buffers},
    };
    VkFence fence = gpu_fence(rig.gpu);
    GPU_CHECK(vkQueueSubmit2(rig.gpu->queues[0].handle, COUNT_OF(batches), batches, fence));
    gpu_fence_wait(rig.gpu, fence);
    rig_close(&rig, 3, 3);
}

TEST(in_several_batches_of_submit2) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a b a b | a b");
    expect_own_times(captured);
}

/* This structure has a mask for each buffer of the batch, so it must grow if the layer adds buffers. */
SCENARIO(with_device_masks) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = two_steps(&rig);
    VkProtectedSubmitInfo unprotected = {.sType = VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO};
    VkDeviceGroupSubmitInfo masks = {.sType = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                     .commandBufferCount = 2,
                                     .pCommandBufferDeviceMasks = (uint32_t[]){1, 1}};
    unprotected.pNext = &masks;
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &unprotected,
                          .commandBufferCount = 2,
                          .pCommandBuffers = (VkCommandBuffer[]){commands, commands}};
    GPU_CHECK(vkQueueSubmit(rig.gpu->queues[0].handle, 1, &batch, VK_NULL_HANDLE));
    REQUIRE(masks.commandBufferCount == 2 && unprotected.pNext == &masks);
    gpu_idle(rig.gpu);
    rig_close(&rig, 2, 2);
}

TEST(with_device_masks) {
    expect_laps(pattern_run(test), "a b a b");
}

/* Long enough to need several blocks of stamps. */
SCENARIO(long_buffer_twice) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = gpu_commands(rig.gpu, SIMULTANEOUS);
    gpu_work_bind(commands, &rig.a, 1);
    for (int i = 0; i < 1500; i++)
        rig_step_bound(commands);
    rig_end(commands);
    rig_submit(rig.gpu, 2, (VkCommandBuffer[]){commands, commands});
    gpu_idle(rig.gpu);
    rig_close(&rig, 3000, 0);
}

TEST(long_buffer_twice) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a*3000");
    expect_own_times(captured);
}
