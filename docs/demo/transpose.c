/* Transposes a matrix over and over, with a kernel that is right but slow, and checks the result on the host.
 *
 *     transpose [SIDE] */
#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"
#include "transpose.comp.h"

enum {
    GPU_SIDE = 8192, /* larger than any cache */
    CPU_SIDE = 512,  /* for a driver such as lavapipe */
    TILE_SIDE = 32,
    SUBMISSIONS = 5,
    CALLS = 8,       /* in each */
    CHECK_STEP = 61, /* a prime, so that every place in a tile is checked */
};

/* Any number of 24 bits is exact as a float. */
static float value_at(uint32_t index) {
    return (float)(index * 2654435761U >> 8);
}

static void copy(struct gpu *gpu, const struct gpu_buffer *from, const struct gpu_buffer *to) {
    VkCommandBuffer commands = gpu_commands(gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpu_barrier_all(commands);
    gpu_copy(commands, from, to);
    gpu_barrier_all(commands);
    gpu_run(gpu, commands);
}

static void transpose(struct gpu *gpu, const struct gpu_kernel *kernel, VkDescriptorSet set, uint32_t side) {
    for (int submission = 0; submission < SUBMISSIONS; submission++) {
        VkCommandBuffer commands = gpu_commands(gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        gpu_bind(commands, kernel, set, &side);
        for (int call = 0; call < CALLS; call++) {
            vkCmdDispatch(commands, side / TILE_SIDE, side / TILE_SIDE, 1);
            gpu_barrier(commands);
        }
        gpu_end(commands);
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands});
    }
}

static uint32_t choose_side(const struct gpu *gpu, const char *typed) {
    if (!typed)
        return gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? CPU_SIDE : GPU_SIDE;
    char *end;
    const unsigned long side = strtoul(typed, &end, 10);
    if (*end || !side || side % TILE_SIDE || side > GPU_SIDE)
        gpu_fail("usage: transpose [SIDE], a multiple of %d up to %d", TILE_SIDE, GPU_SIDE);
    return (uint32_t)side;
}

int main(int argc, char **argv) {
    struct gpu *gpu = gpu_open(NULL);
    const uint32_t side = choose_side(gpu, argc > 1 ? argv[1] : NULL);
    const VkDeviceSize bytes = sizeof(float) * side * side;
    const struct gpu_kernel kernel = gpu_kernel(
        gpu, &(struct gpu_kernel_options){GPU_CODE(transpose_comp), .buffer_count = 2, .push_bytes = sizeof side});
    const struct gpu_buffer host = gpu_buffer(gpu, bytes, GPU_MEMORY_HOST);
    const struct gpu_buffer matrices[] = {gpu_buffer(gpu, bytes, GPU_MEMORY_DEVICE),
                                          gpu_buffer(gpu, bytes, GPU_MEMORY_DEVICE)};
    VkDescriptorSet set = gpu_set(gpu, &kernel, matrices);
    float *values = (float *)host.words;
    for (uint32_t i = 0; i < side * side; i++)
        values[i] = value_at(i);

    copy(gpu, &host, &matrices[0]);
    transpose(gpu, &kernel, set, side);
    copy(gpu, &matrices[1], &host);

    for (uint32_t i = 0; i < side * side; i += CHECK_STEP)
        if (values[i] != value_at(i % side * side + i / side))
            gpu_fail("the result is wrong in row %u, column %u", i / side, i % side);
    printf("transpose: %u by %u on %s, and the host agrees.\n", side, side, gpu->properties.deviceName);
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
