/* Faults that keep the GPU, or the host, busy to no purpose. */
#include "planted.h"

#include "base/array.h"

/* 40,000 kernels of a third of a microsecond. The twin fuses them by the thousand. */
void plant_tiny_dispatches(struct stage *stage) {
    const uint32_t fused = stage->faulty ? 1 : 1000;
    stage_run(stage, stage_chain(stage, 40000 / fused, 30 * fused));
}

/* Each of 10,000 steps runs `scale` and `shift`, of a third of a microsecond each, and then the longer `mix`. The twin
 * fuses the first two and nothing else, so it saves what a report says of that pair alone. */
void plant_barrier_gaps(struct stage *stage) {
    struct gpu_kernel kernels[] = {
        gpu_work_kernel(stage->gpu, stage->faulty ? "scale" : "scale_and_shift", GPU_WORK_LANES),
        gpu_work_kernel(stage->gpu, "shift", GPU_WORK_LANES), gpu_work_kernel(stage->gpu, "mix", GPU_WORK_LANES)};
    const uint32_t rounds[] = {stage->faulty ? 30 : 60, stage->faulty ? 30 : 0, 5 * ROUNDS_PER_US};
    struct gpu_work works[COUNT_OF(kernels)];
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        works[i] = gpu_work_on(stage->gpu, &kernels[i], stage->work.buffer);
    VkCommandBuffer commands = gpu_commands(stage->gpu, 0);
    for (size_t call = 0; call < 10000 * COUNT_OF(works); call++) {
        const size_t i = call % COUNT_OF(works);
        if (rounds[i]) {
            gpu_barrier(commands);
            gpu_work_record(commands, &works[i], WORKGROUPS, rounds[i]);
        }
    }
    gpu_end(commands);
    stage_run(stage, commands);
}

/* A table that never changes is uploaded for every step. The twin leaves it on the device. */
void plant_transfer_heavy(struct stage *stage) {
    const VkDeviceSize table_bytes = 32 << 20;
    struct gpu_buffer staging = gpu_buffer(stage->gpu, table_bytes, GPU_MEMORY_HOST);
    struct gpu_buffer table = gpu_buffer(stage->gpu, table_bytes, GPU_MEMORY_DEVICE);
    VkCommandBuffer commands = gpu_commands(stage->gpu, 0);
    gpu_copy(commands, &staging, &table);
    gpu_run(stage->gpu, commands);

    gpu_begin(commands, 0);
    for (int step = 0; step < 100; step++) {
        gpu_barrier_all(commands);
        if (stage->faulty) {
            gpu_copy(commands, &staging, &table);
            gpu_barrier_all(commands);
        }
        gpu_work_record(commands, &stage->work, WORKGROUPS, ROUNDS_PER_MS);
    }
    gpu_end(commands);
    stage_run(stage, commands);
}

/* Workgroups of four invocations leave most of each subgroup idle. The twin's have 64. */
void plant_inefficient_workgroups(struct stage *stage) {
    const uint32_t lanes = stage->faulty ? 4 : GPU_WORK_LANES;
    struct gpu_kernel kernel = gpu_work_kernel(stage->gpu, "narrow", lanes);
    struct gpu_work work = gpu_work_on(stage->gpu, &kernel, stage->work.buffer);
    VkCommandBuffer commands = gpu_commands(stage->gpu, 0);
    for (int step = 0; step < 100; step++) {
        gpu_barrier(commands);
        gpu_work_record(commands, &work, WORKGROUPS * GPU_WORK_LANES / lanes, 200 * ROUNDS_PER_US);
    }
    gpu_end(commands);
    stage_run(stage, commands);
}

/* The three faults above, in the one-time buffers of a service, which is what sampling picks from. Its twin has none.
 */
void plant_service(struct stage *stage) {
    const uint32_t lanes = stage->faulty ? 4 : GPU_WORK_LANES;
    struct gpu_kernel kernel = gpu_work_kernel(stage->gpu, "narrow", lanes);
    struct gpu_work narrow = gpu_work_on(stage->gpu, &kernel, stage->work.buffer);
    struct gpu_buffer staging = gpu_buffer(stage->gpu, 4 << 20, GPU_MEMORY_HOST);
    struct gpu_buffer table = gpu_buffer(stage->gpu, 4 << 20, GPU_MEMORY_DEVICE);
    VkCommandBuffer requests[300];
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        VkCommandBuffer commands = requests[i] = gpu_commands(stage->gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        gpu_barrier_all(commands);
        if (stage->faulty && i % 3 == 0) {
            gpu_copy(commands, &staging, &table);
            gpu_barrier_all(commands);
        }
        gpu_work_record(commands, &narrow, WORKGROUPS * GPU_WORK_LANES / lanes, 20 * ROUNDS_PER_US);
        for (int call = 0; stage->faulty && i % 3 == 1 && call < 60; call++) {
            gpu_barrier(commands);
            gpu_work_record(commands, &stage->work, WORKGROUPS, 30);
        }
        gpu_end(commands);
    }
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        stage_submit(stage, requests[i], VK_NULL_HANDLE);
    stage_run(stage, VK_NULL_HANDLE);
}

/* The host spins on the fence. The twin blocks on it. */
void plant_busy_poll(struct stage *stage) {
    stage_submit(stage, stage_chain(stage, 100, 2 * ROUNDS_PER_MS), stage->fence);
    while (stage->faulty && vkGetFenceStatus(stage->gpu->device, stage->fence) == VK_NOT_READY)
        continue;
    stage_wait(stage);
}

/* One kernel of 250 ms. The twin cuts it into 50 submissions. */
void plant_long_kernel(struct stage *stage) {
    const uint32_t pieces = stage->faulty ? 1 : 50;
    for (uint32_t piece = 0; piece < pieces; piece++)
        stage_submit(stage, stage_chain(stage, 1, 250 * ROUNDS_PER_MS / pieces), VK_NULL_HANDLE);
    stage_run(stage, VK_NULL_HANDLE);
}
