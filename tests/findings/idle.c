/* Faults that leave a GPU idle. */
#include "base/array.h"
#include "base/clock.h"
#include "planted.h"

#include "salted.comp.h"

/* The host takes 10 ms to prepare each step. The twin does so while the GPU runs the step before. */
void plant_gpu_starved(struct stage *stage) {
    for (int step = 0; step < 10; step++) {
        VkCommandBuffer commands = stage_chain(stage, 15, 2 * ROUNDS_PER_MS);
        gpu_sleep_ms(10);
        if (stage->faulty)
            stage_run(stage, commands);
        else
            stage_submit(stage, commands, VK_NULL_HANDLE);
    }
    if (!stage->faulty)
        stage_run(stage, VK_NULL_HANDLE);
}

/* Each short kernel is submitted and waited for. The twin submits them all at once. */
void plant_sync_round_trip(struct stage *stage) {
    const uint32_t kernels = 1000, trips = stage->faulty ? kernels : 1;
    VkCommandBuffer commands = stage_chain(stage, kernels / trips, 30 * ROUNDS_PER_US);
    for (uint32_t trip = 0; trip < trips; trip++)
        stage_run(stage, commands);
}

/* A step of 5 ms is polled every 20 ms. The twin blocks on the fence. */
void plant_slow_poll(struct stage *stage) {
    VkCommandBuffer commands = stage_chain(stage, 5, ROUNDS_PER_MS);
    for (int step = 0; step < 15; step++) {
        stage_submit(stage, commands, stage->fence);
        while (stage->faulty && vkGetFenceStatus(stage->gpu->device, stage->fence) == VK_NOT_READY)
            gpu_sleep_ms(20);
        stage_wait(stage);
    }
}

static VkPipeline salted_compile(const struct stage *stage) {
    uint32_t salt = (uint32_t)clock_now_ns();
    struct gpu_kernel_options options = {.name = "salted",
                                         GPU_CODE(salted_comp),
                                         .layout = stage->work.kernel.layout,
                                         .constant_count = 1,
                                         .constants = &salt};
    return gpu_kernel(stage->gpu, &options).pipeline;
}

/* Each step compiles its pipeline on first use. The twin has them all compiled before the work begins. */
void plant_compile_stall(struct stage *stage) {
    VkPipeline pipelines[16] = {0};
    for (size_t step = 0; !stage->faulty && step < COUNT_OF(pipelines); step++)
        pipelines[step] = salted_compile(stage);
    for (size_t step = 0; step < COUNT_OF(pipelines); step++) {
        stage->work.kernel.pipeline = pipelines[step] ? pipelines[step] : salted_compile(stage);
        stage_run(stage, stage_chain(stage, 4, ROUNDS_PER_MS));
    }
}

/* Two GPUs share each step nine to one. The twin shares it evenly. */
void plant_device_imbalance(struct stage *stage) {
    const uint32_t kernels = 60, first_share = stage->faulty ? 54 : kernels / 2;
    struct stage second = stage_open(&(struct gpu_options){.sibling = stage->gpu, .device_rank = 1}, stage->faulty);
    VkCommandBuffer first_part = stage_chain(stage, first_share, ROUNDS_PER_MS);
    VkCommandBuffer second_part = stage_chain(&second, kernels - first_share, ROUNDS_PER_MS);
    for (int step = 0; step < 8; step++) {
        stage_submit(stage, first_part, stage->fence);
        stage_run(&second, second_part);
        stage_wait(stage);
    }
    gpu_close(second.gpu);
}
