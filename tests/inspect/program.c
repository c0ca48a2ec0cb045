/* inspect_program RUNS FILE.spv...: records one dispatch of each kernel, once, and submits that buffer RUNS times, or
 * for ever if RUNS is 0. A kernel is named after its file, and gets 16 workgroups and three buffers. Prints a checksum.
 */
#include <stdio.h>
#include <stdlib.h>

#include "gpu.h"

enum {
    GROUPS = 16,
    WORDS = GROUPS * 64,
    MAX_CODE_WORDS = 1 << 14,
};

static struct gpu_kernel load_kernel(struct gpu *gpu, const char *path) {
    static uint32_t code[MAX_CODE_WORDS];
    FILE *file = fopen(path, "rb");
    if (!file)
        gpu_fail("cannot read %s", path);
    const size_t code_bytes = fread(code, 1, sizeof code, file);
    fclose(file);
    return gpu_kernel(
        gpu, &(struct gpu_kernel_options){.name = path, .code = code, .code_bytes = code_bytes, .buffer_count = 3});
}

int main(int argc, char **argv) {
    if (argc < 3)
        gpu_fail("usage: inspect_program RUNS FILE.spv...");
    const unsigned long runs = strtoul(argv[1], NULL, 10);
    struct gpu *gpu = gpu_open(NULL);
    struct gpu_buffer buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = gpu_buffer(gpu, WORDS * sizeof(float), GPU_MEMORY_HOST);
    for (int i = 0; i < WORDS; i++)
        ((float *)buffers[0].words)[i] = (float)i / WORDS;
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (int i = 2; i < argc; i++) {
        const struct gpu_kernel kernel = load_kernel(gpu, argv[i]);
        gpu_bind(commands, &kernel, gpu_set(gpu, &kernel, buffers), NULL);
        vkCmdDispatch(commands, GROUPS, 1, 1);
        gpu_barrier_all(commands);
    }
    gpu_end(commands);
    for (unsigned long run = 0; !runs || run < runs; run++) {
        gpu_submit(gpu, &(struct gpu_batch){.commands = commands});
        gpu_idle(gpu);
        if (!runs)
            gpu_sleep_ms(2);
    }
    uint32_t checksum = buffers[2].words[0];
    for (int i = 0; i < WORDS; i++)
        checksum = checksum * 31 + buffers[1].words[i];
    printf("%08x\n", checksum);
    gpu_close(gpu);
    return EXIT_SUCCESS;
}
