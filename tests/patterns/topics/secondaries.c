/* Secondary command buffers. */
#include "pattern.h"

SCENARIO(between_the_work_of_a_primary) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer secondaries[] = {rig_secondary(rig.gpu, &rig.b, 0), rig_secondary(rig.gpu, &rig.a, 0)};
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    rig_step(commands, &rig.a);
    vkCmdExecuteCommands(commands, 2, secondaries);
    rig_step(commands, &rig.b);
    rig_end(commands);
    for (int turn = 0; turn < 5; turn++) {
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands});
        gpu_idle(rig.gpu);
    }
    rig_close(&rig, 10, 10);
}

TEST(between_the_work_of_a_primary) {
    expect_laps_repeated(pattern_run(test), "a b a b", 5);
}

SCENARIO(several_times_in_one_primary) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer again = rig_secondary(rig.gpu, &rig.a, SIMULTANEOUS), once = rig_secondary(rig.gpu, &rig.b, 0);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    vkCmdExecuteCommands(commands, 4, (VkCommandBuffer[]){again, again, once, again});
    rig_step(commands, &rig.b);
    vkCmdExecuteCommands(commands, 1, &again);
    rig_end(commands);
    for (int turn = 0; turn < 3; turn++) {
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands});
        gpu_idle(rig.gpu);
    }
    rig_close(&rig, 12, 6);
}

TEST(several_times_in_one_primary) {
    expect_laps_repeated(pattern_run(test), "a a b a b a", 3);
}

SCENARIO(in_several_pending_primaries) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer shared = rig_secondary(rig.gpu, &rig.a, SIMULTANEOUS);
    VkCommandBuffer plain = gpu_commands(rig.gpu, 0), again = gpu_commands(rig.gpu, SIMULTANEOUS);
    vkCmdExecuteCommands(plain, 1, &shared);
    rig_step(plain, &rig.b);
    rig_end(plain);
    vkCmdExecuteCommands(again, 2, (VkCommandBuffer[]){shared, shared});
    rig_end(again);

    VkSemaphore gate = gpu_timeline(rig.gpu);
    const VkCommandBuffer order[] = {again, plain, again, again};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = order[i], .wait = gate, .wait_value = 1});
    gpu_timeline_signal(rig.gpu, gate, 1);
    gpu_idle(rig.gpu);
    rig_close(&rig, 7, 1);
}

TEST(in_several_pending_primaries) {
    expect_laps(pattern_run_sharing_secondaries(test, NULL), "a a | a b | a a | a a");
}

/* One secondary passes from primary to primary, is recorded again, and is freed before the primary is. */
SCENARIO(passed_on_and_freed_first) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer secondary = rig_secondary(rig.gpu, &rig.a, 0);
    for (int turn = 0; turn < 4; turn++) {
        if (turn == 2)
            rig_record(secondary, &rig.b, 0);
        VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
        vkCmdExecuteCommands(commands, 1, &secondary);
        rig_run(rig.gpu, commands);
    }
    vkFreeCommandBuffers(rig.gpu->device, rig.gpu->queues[0].pool, 1, &secondary);
    rig_run_step(rig.gpu, &rig.a);
    rig_close(&rig, 3, 2);
}

TEST(passed_on_and_freed_first) {
    expect_laps(pattern_run(test), "a | a | b | b | a");
}

SCENARIO(empty_or_never_run) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer unused = rig_secondary(rig.gpu, &rig.b, 0);
    VkCommandBuffer never_submitted = gpu_commands(rig.gpu, 0);
    vkCmdExecuteCommands(never_submitted, 1, &unused);
    gpu_end(never_submitted);

    VkCommandBuffer only_a_barrier =
        gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin(only_a_barrier, 0);
    rig_end(only_a_barrier);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    gpu_work_record(commands, &rig.a, 1, 1);
    vkCmdExecuteCommands(commands, 1, &only_a_barrier);
    gpu_work_record(commands, &rig.b, 1, 1);
    rig_run(rig.gpu, commands);
    rig_close(&rig, 1, 1);
}

TEST(empty_or_never_run) {
    expect_laps(pattern_run(test), "a b");
}
