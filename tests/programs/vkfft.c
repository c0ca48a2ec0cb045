/* Transforms a square image there and back with VkFFT: vkfft SIDE [REQUEST]...
 * The request "transform TRIPS SUBMISSIONS" records that many round trips once, and submits them that often. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "requests.h"
#include "vkfft_plan.h"

enum {
    CHECKED_BYTES = 8192 /* mapped memory is slow to read, and a transform spreads any error everywhere */
};

struct transform {
    struct gpu *gpu;
    struct gpu_buffer image, staging;
    VkFence fence;
    VkCommandBuffer commands;
};

static float sample_at(size_t index) {
    return (float)(index * 37 % 101) / 101;
}

static void copy_now(const struct transform *transform, const struct gpu_buffer *from, const struct gpu_buffer *to) {
    gpu_begin(transform->commands, 0);
    gpu_barrier_all(transform->commands);
    gpu_copy(transform->commands, from, to);
    gpu_barrier_all(transform->commands);
    gpu_run(transform->gpu, transform->commands);
}

static struct answer run_transform(void *context, const uint32_t *numbers) {
    struct transform *transform = context;
    const uint32_t trips = numbers[0], submissions = numbers[1];
    float *samples = (void *)transform->staging.words;
    const size_t sample_count = transform->staging.bytes / sizeof *samples;
    for (size_t i = 0; i < sample_count; i++)
        samples[i] = sample_at(i);
    copy_now(transform, &transform->staging, &transform->image);

    gpu_begin(transform->commands, 0);
    for (uint32_t i = 0; i < 2 * trips; i++)
        vkfft_plan_record(transform->commands, i % 2);
    gpu_end(transform->commands);
    const int64_t start_ns = clock_now_ns();
    for (uint32_t i = 0; i < submissions; i++) {
        gpu_submit(transform->gpu, &(struct gpu_batch){.commands = transform->commands, .fence = transform->fence});
        gpu_fence_wait(transform->gpu, transform->fence);
    }
    const double wall_ns = (double)(clock_now_ns() - start_ns) / trips / submissions;

    copy_now(transform, &transform->image, &transform->staging);
    for (size_t i = 0; i < sample_count; i += 61)
        if (!(fabsf(samples[i] - sample_at(i)) < 0.1F))
            gpu_fail("sample %zu came back as %g", i, samples[i]);
    return (struct answer){.wall_ns = wall_ns, .checksum = requests_checksum(samples, CHECKED_BYTES)};
}

int main(int argc, char **argv) {
    const uint64_t side = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    if (side < 32)
        gpu_fail("usage: vkfft SIDE [REQUEST]..., with a side of at least 32");
    const uint64_t image_bytes = side * side * 2 * sizeof(float);
    struct gpu *gpu = gpu_open(NULL);
    struct transform transform = {.gpu = gpu};
    transform.image = gpu_buffer(gpu, image_bytes, GPU_MEMORY_DEVICE);
    transform.staging = gpu_buffer(gpu, image_bytes, GPU_MEMORY_HOST);
    transform.fence = gpu_fence(gpu);
    transform.commands = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkfft_plan_make(gpu, &transform.fence, &transform.image, side);
    requests_serve((const struct request_kind[]){{"transform", run_transform}, {0}}, &transform, argv + 2);
    vkfft_plan_free();
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
