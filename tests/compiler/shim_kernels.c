/* Makes and dispatches three of the planted kernels, for the layer to describe. A shim runs nothing, so it checks
 * nothing. */
#include "base/array.h"
#include "gpu.h"
#include "low_occupancy_faulty.comp.h"
#include "register_spill_faulty.comp.h"
#include "small_grid_fixed.comp.h"

int main(void) {
    const struct gpu_kernel_options kernels[] = {
        {"light", GPU_CODE(small_grid_fixed_comp), .buffer_count = 2, .push_bytes = 8},
        {"shares", GPU_CODE(low_occupancy_faulty_comp), .buffer_count = 2, .push_bytes = 8},
        {"spills", GPU_CODE(register_spill_faulty_comp), .buffer_count = 2, .push_bytes = 8},
    };
    struct gpu *gpu = gpu_open(NULL);
    const struct gpu_buffer buffers[] = {gpu_buffer(gpu, 4096, GPU_MEMORY_DEVICE),
                                         gpu_buffer(gpu, 4096, GPU_MEMORY_DEVICE)};
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const struct gpu_kernel kernel = gpu_kernel(gpu, &kernels[i]);
        gpu_bind(commands, &kernel, gpu_set(gpu, &kernel, buffers), (uint32_t[2]){0});
        vkCmdDispatch(commands, 1, 1, 1);
        gpu_barrier(commands);
    }
    gpu_run(gpu, commands);
    gpu_close(gpu);
    return 0;
}
