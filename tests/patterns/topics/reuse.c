/* Command buffers that are submitted again, recorded again, reset, freed or never submitted. */
#include "pattern.h"

enum {
    TURNS = 40
};

SCENARIO(submitted_again) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
    rig_step(commands, &rig.a);
    rig_step(commands, &rig.b);
    rig_end(commands);
    VkFence fence = gpu_fence(rig.gpu);
    for (int turn = 0; turn < TURNS; turn++) {
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
        gpu_fence_wait(rig.gpu, fence);
    }
    rig_close(&rig, TURNS, TURNS);
}

TEST(submitted_again) {
    expect_laps_repeated(pattern_run(test), "a b", TURNS);
}

/* Each way to be done with a recording, right after the fence that says that it has run. */
enum disposal {
    BEGIN_AGAIN,
    RESET_BUFFER,
    RELEASE_BUFFER,
    RESET_POOL,
    RELEASE_AND_TRIM_POOL,
    FREE_BUFFER,
    DESTROY_POOL,
    DISPOSAL_COUNT,
};

struct recycler {
    struct gpu *gpu;
    VkCommandPool pool;
    VkCommandBuffer commands;
};

static void recycler_fill(struct recycler *recycler) {
    struct gpu *gpu = recycler->gpu;
    if (!recycler->pool)
        recycler->pool = gpu_pool(gpu, gpu->queues[0].family, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    if (!recycler->commands)
        recycler->commands = gpu_commands_in(gpu, recycler->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

static void recycler_dispose(struct recycler *recycler, enum disposal disposal) {
    VkDevice device = recycler->gpu->device;
    switch (disposal) {
    case RESET_BUFFER:
        GPU_CHECK(vkResetCommandBuffer(recycler->commands, 0));
        break;
    case RELEASE_BUFFER:
        GPU_CHECK(vkResetCommandBuffer(recycler->commands, VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT));
        break;
    case RESET_POOL:
        GPU_CHECK(vkResetCommandPool(device, recycler->pool, 0));
        break;
    case RELEASE_AND_TRIM_POOL:
        GPU_CHECK(vkResetCommandPool(device, recycler->pool, VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT));
        vkTrimCommandPool(device, recycler->pool, 0);
        break;
    case FREE_BUFFER:
        vkFreeCommandBuffers(device, recycler->pool, 2, (VkCommandBuffer[]){VK_NULL_HANDLE, recycler->commands});
        recycler->commands = VK_NULL_HANDLE;
        break;
    case DESTROY_POOL:
        gpu_destroy(recycler->gpu, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)recycler->pool);
        *recycler = (struct recycler){.gpu = recycler->gpu};
        break;
    default:
        break;
    }
    recycler_fill(recycler);
}

/* The turns have different lengths, so that a stale recording or a stale stamp cannot pass for a new one. */
SCENARIO(disposed_right_after_the_fence) {
    struct rig rig = rig_open(NULL);
    struct recycler recycler = {.gpu = rig.gpu};
    recycler_fill(&recycler);
    VkFence fence = gpu_fence(rig.gpu);
    const VkCommandBufferUsageFlags usages[] = {0, ONE_TIME, SIMULTANEOUS};
    for (int turn = 0; turn < 2 * DISPOSAL_COUNT * (int)COUNT_OF(usages); turn++) {
        gpu_begin(recycler.commands, usages[turn / 2 / DISPOSAL_COUNT]);
        rig_step(recycler.commands, turn % 2 ? &rig.b : &rig.a);
        if (turn % 2)
            rig_step(recycler.commands, &rig.b);
        rig_end(recycler.commands);
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = recycler.commands, .fence = fence});
        gpu_fence_wait(rig.gpu, fence);
        recycler_dispose(&recycler, (enum disposal)(turn / 2 % DISPOSAL_COUNT));
    }
    rig_close(&rig, 3 * DISPOSAL_COUNT, 6 * DISPOSAL_COUNT);
}

TEST(disposed_right_after_the_fence) {
    expect_laps_repeated(pattern_run(test), "a | b b", 3 * DISPOSAL_COUNT);
}

SCENARIO(never_submitted) {
    struct rig rig = rig_open(NULL);
    struct recycler recycler = {.gpu = rig.gpu};
    recycler_fill(&recycler);
    for (enum disposal disposal = 0; disposal < DISPOSAL_COUNT; disposal++) {
        rig_record(recycler.commands, &rig.b, 0);
        recycler_dispose(&recycler, disposal);
        if (disposal == BEGIN_AGAIN)
            continue;
        gpu_begin(recycler.commands, 0); /* and never ended */
        gpu_label_begin(rig.gpu, recycler.commands, "abandoned");
        rig_step(recycler.commands, &rig.b);
        recycler_dispose(&recycler, disposal);
    }
    rig_record(recycler.commands, &rig.a, 0);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = recycler.commands});
    gpu_idle(rig.gpu);
    rig_primary(rig.gpu, &rig.b, 0);
    rig_step(gpu_commands(rig.gpu, 0), &rig.b);
    rig_close(&rig, 1, 0);
}

TEST(never_submitted) {
    const struct captured *captured = pattern_run(test);
    expect_laps(captured, "a");
    assert_string_equal(captured->works.items[0].label, "");
}

SCENARIO(recorded_again_with_no_work) {
    struct rig rig = rig_open(NULL);
    VkCommandBuffer commands = rig_primary(rig.gpu, &rig.a, 0);
    gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands});
    gpu_idle(rig.gpu);
    gpu_begin(commands, 0);
    gpu_run(rig.gpu, commands);
    gpu_begin(commands, 0);
    gpu_work_bind(commands, &rig.b, 1);
    rig_run(rig.gpu, commands);
    rig_close(&rig, 1, 0);
}

TEST(recorded_again_with_no_work) {
    expect_laps(pattern_run(test), "a");
}

/* The program learns that its work is done in ways that involve no fence, and reuses the buffer at once. */
SCENARIO(reused_after_a_timeline) {
    struct rig rig = rig_open(NULL);
    VkSemaphore done = gpu_timeline(rig.gpu);
    VkCommandBuffer commands = gpu_commands_in(rig.gpu, rig.gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (uint64_t turn = 0; turn < 2 * TURNS; turn++) {
        if (turn % 2 == 0)
            rig_record(commands, turn % 4 ? &rig.b : &rig.a, 0);
        gpu_submit(rig.gpu, &(struct gpu_batch){.commands = commands, .signal = done, .signal_value = turn + 1});
        gpu_timeline_wait(rig.gpu, done, turn + 1);
    }
    gpu_idle(rig.gpu);
    rig_close(&rig, TURNS, TURNS);
}

TEST(reused_after_a_timeline) {
    expect_laps_repeated(pattern_run(test), "a | a | b | b", TURNS / 2);
}

enum {
    MANY_BUFFERS = 1000
};

SCENARIO(a_thousand_buffers_alive) {
    struct rig rig = rig_open(NULL);
    static VkCommandBuffer buffers[MANY_BUFFERS];
    for (int i = 0; i < MANY_BUFFERS; i++)
        buffers[i] = rig_primary(rig.gpu, &rig.a, 0);
    rig_submit(rig.gpu, MANY_BUFFERS, buffers);
    gpu_idle(rig.gpu);
    rig_close(&rig, MANY_BUFFERS, 0);
}

TEST(a_thousand_buffers_alive) {
    expect_laps(pattern_run(test), "a*1000");
}

/* Each buffer binds its kernel, and dispatches it only after all the others have bound theirs. */
SCENARIO(a_thousand_buffers_open) {
    struct rig rig = rig_open(NULL);
    static VkCommandBuffer buffers[MANY_BUFFERS];
    for (int i = 0; i < MANY_BUFFERS; i++) {
        buffers[i] = gpu_commands(rig.gpu, 0);
        gpu_work_bind(buffers[i], i < MANY_BUFFERS / 2 ? &rig.a : &rig.b, 1);
    }
    for (int i = 0; i < MANY_BUFFERS; i++) {
        rig_step_bound(buffers[i]);
        rig_end(buffers[i]);
    }
    rig_submit(rig.gpu, MANY_BUFFERS, buffers);
    gpu_idle(rig.gpu);
    rig_close(&rig, MANY_BUFFERS / 2, MANY_BUFFERS / 2);
}

TEST(a_thousand_buffers_open, .is_not_inspected = true) {
    expect_laps(pattern_run(test), "a*500 b*500");
}
