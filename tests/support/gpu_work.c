/* A kernel of known length with a result that the host can check. */
#include "gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "work.comp.h"

const uint32_t *const gpu_work_code = work_comp;
const size_t gpu_work_code_bytes = sizeof work_comp;

struct gpu_kernel gpu_work_kernel(struct gpu *gpu, const char *name, uint32_t lanes) {
    uint32_t constants[] = {lanes, name ? XXH32(name, strlen(name), 0) : 0};
    return gpu_kernel(gpu, &(struct gpu_kernel_options){.name = name,
                                                        GPU_CODE(work_comp),
                                                        .buffer_count = 1,
                                                        .push_bytes = sizeof(struct gpu_work_push),
                                                        .constant_count = 2,
                                                        .constants = constants});
}

struct gpu_work gpu_work_on(struct gpu *gpu, const struct gpu_kernel *kernel, struct gpu_buffer buffer) {
    return (struct gpu_work){.kernel = *kernel, .buffer = buffer, .set = gpu_set(gpu, kernel, &buffer)};
}

struct gpu_work gpu_work(struct gpu *gpu, const char *name, uint32_t groups) {
    struct gpu_kernel kernel = gpu_work_kernel(gpu, name, GPU_WORK_LANES);
    return gpu_work_on(gpu, &kernel, gpu_buffer(gpu, sizeof(uint32_t) * GPU_WORK_LANES * groups, GPU_MEMORY_HOST));
}

void gpu_work_bind(VkCommandBuffer commands, const struct gpu_work *work, uint32_t rounds) {
    gpu_bind(commands, &work->kernel, work->set, &(struct gpu_work_push){.rounds = rounds});
}

void gpu_work_record(VkCommandBuffer commands, const struct gpu_work *work, uint32_t groups, uint32_t rounds) {
    gpu_work_bind(commands, work, rounds);
    vkCmdDispatch(commands, groups, 1, 1);
}

uint32_t gpu_work_result(uint64_t rounds) {
    uint32_t word = 0;
    while (rounds--)
        word = (word ^ (word >> 15)) * 1664525U + 1013904223U;
    return word;
}

void gpu_work_check(const struct gpu_work *work, uint64_t rounds) {
    if (getenv("VKLAP_TEST_MOCK_LIKE")) /* the mock runs no shader */
        return;
    uint32_t expected = gpu_work_result(rounds);
    for (size_t i = 0; i < work->buffer.bytes / sizeof(uint32_t); i++)
        if (work->buffer.words[i] != expected)
            gpu_fail("word %zu is not the result of %" PRIu64 " rounds", i, rounds);
}
