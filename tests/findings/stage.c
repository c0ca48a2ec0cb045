/* The device and the kernel that the programs of this suite work with. */
#include "planted.h"

#include "base/clock.h"

struct stage stage_open(const struct gpu_options *options, bool faulty) {
    struct gpu *gpu = gpu_open(options);
    struct gpu_kernel kernel = gpu_work_kernel(gpu, "stir", GPU_WORK_LANES);
    struct gpu_buffer words = gpu_buffer(gpu, sizeof(uint32_t) * GPU_WORK_LANES * WORKGROUPS, GPU_MEMORY_DEVICE);
    struct stage stage = {
        .gpu = gpu, .work = gpu_work_on(gpu, &kernel, words), .fence = gpu_fence(gpu), .faulty = faulty};

    /* This also takes the cost of a queue's first submission out of the measurement. */
    VkCommandBuffer clear = gpu_commands(gpu, 0);
    vkCmdFillBuffer(clear, words.handle, 0, VK_WHOLE_SIZE, 0);
    gpu_barrier_all(clear);
    gpu_run(gpu, clear);
    return stage;
}

VkCommandBuffer stage_chain(const struct stage *stage, uint32_t count, uint32_t rounds) {
    VkCommandBuffer commands = gpu_commands(stage->gpu, 0);
    gpu_work_bind(commands, &stage->work, rounds);
    while (count--) {
        gpu_barrier(commands);
        vkCmdDispatch(commands, WORKGROUPS, 1, 1);
    }
    gpu_end(commands);
    return commands;
}

void stage_submit(struct stage *stage, VkCommandBuffer commands, VkFence fence) {
    if (!stage->start_ns)
        stage->start_ns = clock_now_ns();
    gpu_submit(stage->gpu, &(struct gpu_batch){.commands = commands, .fence = fence});
}

void stage_wait(struct stage *stage) {
    gpu_fence_wait(stage->gpu, stage->fence);
    stage->end_ns = clock_now_ns();
}

void stage_run(struct stage *stage, VkCommandBuffer commands) {
    stage_submit(stage, commands, stage->fence);
    stage_wait(stage);
}
