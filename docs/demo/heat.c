/* Heat spreads over a plate under a moving burner, and the hottest cell of each step is noted.
 *
 * It has a common fault: the host waits for the GPU after every step. `heat --batch` does not. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

/* The kernels have no debug names: vklap names them after these arrays. */
#include "burn.comp.h"
#include "diffuse.comp.h"
#include "find_peak.comp.h"

enum {
    SIDE = 64,
    STEPS = 2000,
    BATCH_STEPS = 200,
    BURNER_SIDE = 8,
    BURNER_HEAT = 4096,
};

struct simulation {
    struct gpu *gpu;
    struct gpu_kernel burn, diffuse, find_peak;
    struct gpu_buffer plates, peaks;
    VkDescriptorSet set;
};

static struct gpu_kernel make_kernel(struct gpu *gpu, const uint32_t *code, size_t code_bytes) {
    return gpu_kernel(gpu, &(struct gpu_kernel_options){.code = code,
                                                        .code_bytes = code_bytes,
                                                        .buffer_count = 2,
                                                        .push_bytes = sizeof(uint32_t),
                                                        .constant_count = 1,
                                                        .constants = (const uint32_t[]){SIDE}});
}

static struct simulation set_up(struct gpu *gpu) {
    struct simulation simulation = {
        .gpu = gpu,
        .burn = make_kernel(gpu, burn_comp, sizeof burn_comp),
        .diffuse = make_kernel(gpu, diffuse_comp, sizeof diffuse_comp),
        .find_peak = make_kernel(gpu, find_peak_comp, sizeof find_peak_comp),
        .plates = gpu_buffer(gpu, sizeof(uint32_t[2][SIDE][SIDE]), GPU_MEMORY_DEVICE),
        .peaks = gpu_buffer(gpu, sizeof(uint32_t[STEPS][SIDE]), GPU_MEMORY_HOST),
    };
    simulation.set = gpu_set(gpu, &simulation.burn, (const struct gpu_buffer[]){simulation.plates, simulation.peaks});

    VkCommandBuffer commands = gpu_commands(gpu, 0);
    vkCmdFillBuffer(commands, simulation.plates.handle, 0, VK_WHOLE_SIZE, 0);
    gpu_barrier_all(commands);
    gpu_run(gpu, commands);
    return simulation;
}

static void record_step(const struct simulation *simulation, VkCommandBuffer commands, uint32_t step) {
    gpu_bind(commands, &simulation->burn, simulation->set, &step);
    vkCmdDispatch(commands, 1, 1, 1);
    gpu_barrier(commands);
    gpu_bind(commands, &simulation->diffuse, simulation->set, &step);
    vkCmdDispatch(commands, SIDE / 8, SIDE / 8, 1);
    gpu_barrier(commands);
    gpu_bind(commands, &simulation->find_peak, simulation->set, &step);
    vkCmdDispatch(commands, SIDE / 64, 1, 1);
    gpu_barrier(commands);
}

/* Two command buffers by turns: one is recorded while the other runs. */
static void simulate(const struct simulation *simulation, uint32_t steps_a_submission) {
    struct gpu *gpu = simulation->gpu;
    VkCommandBuffer buffers[2];
    for (int i = 0; i < 2; i++)
        buffers[i] = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkFence done = gpu_fence(gpu);
    for (uint32_t first = 0; first < STEPS; first += steps_a_submission) {
        VkCommandBuffer commands = buffers[first / steps_a_submission % 2];
        gpu_begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        for (uint32_t step = first; step < first + steps_a_submission; step++)
            record_step(simulation, commands, step);
        gpu_barrier_all(commands);
        gpu_end(commands);
        if (first > 0)
            gpu_fence_wait(gpu, done);
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands, .fence = done});
    }
    gpu_fence_wait(gpu, done);
}

/* The same step on the host. Gives its hottest cell. */
static uint32_t step_on_host(uint32_t step) {
    static uint32_t plates[2][SIDE][SIDE];
    uint32_t(*old)[SIDE] = plates[step % 2], (*new)[SIDE] = plates[(step + 1) % 2], peak = 0;
    for (uint32_t y = 0; y < BURNER_SIDE; y++)
        for (uint32_t x = 0; x < BURNER_SIDE; x++)
            old[(y + step / 4) % SIDE][(x + step / 4) % SIDE] += BURNER_HEAT;
    for (uint32_t y = 0; y < SIDE; y++) {
        for (uint32_t x = 0; x < SIDE; x++) {
            const uint32_t around = old[y][(x + 1) % SIDE] + old[y][(x + SIDE - 1) % SIDE] + old[(y + 1) % SIDE][x] +
                                    old[(y + SIDE - 1) % SIDE][x];
            new[y][x] = (4 * old[y][x] + around) / 8;
            peak = new[y][x] > peak ? new[y][x] : peak;
        }
    }
    return peak;
}

/* Gives the last step's peak. */
static uint32_t check_peaks(const uint32_t *column_peaks) {
    uint32_t peak = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        peak = 0;
        for (uint32_t x = 0; x < SIDE; x++, column_peaks++)
            peak = *column_peaks > peak ? *column_peaks : peak;
        if (peak != step_on_host(step))
            gpu_fail("the GPU and the host disagree in step %u", step);
    }
    return peak;
}

int main(int argc, char **argv) {
    const bool batch = argc == 2 && strcmp(argv[1], "--batch") == 0;
    if (argc > 1 && !batch)
        gpu_fail("usage: heat [--batch]");
    struct gpu *gpu = gpu_open(NULL);
    const struct simulation simulation = set_up(gpu);
    simulate(&simulation, batch ? BATCH_STEPS : 1);
    printf("heat: %d steps on %s. The peak is %u, and the host agrees.\n", STEPS, gpu->properties.deviceName,
           check_peaks(simulation.peaks.words));
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
