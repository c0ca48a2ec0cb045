/* Runs kernels from files, and prints the word that each left in its buffer.
 *
 *     program FILE,ENTRY_POINT[,DEBUG_NAME[,LABEL]]...
 *
 * Each kernel is made only once those before it have run. It has two variants if its debug name is "variants". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "spirv/file.h"

enum {
    CALLS = 6
};

struct push {
    float scale;
    int32_t offset;
    uint32_t mask;
};

static void run_kernel(struct gpu *gpu, struct gpu_kernel_options options, const char *label, float gain) {
    uint32_t constants[2] = {0, (uint32_t)-3};
    memcpy(constants, &gain, sizeof gain);
    options.constants = constants;
    const struct gpu_kernel kernel = gpu_kernel(gpu, &options);
    const struct gpu_work work = gpu_work_on(gpu, &kernel, gpu_buffer(gpu, 4000, GPU_MEMORY_HOST));
    for (int call = 0; call < CALLS; call++) {
        VkCommandBuffer commands = gpu_commands(gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        if (label)
            gpu_label_begin(gpu, commands, label);
        gpu_bind(commands, &kernel, work.set, &(struct push){call % 2 ? 0.1F : 100, -2, 0xc0000000});
        vkCmdDispatch(commands, call < 4 ? 2 : 3, 1, 1);
        if (label)
            gpu_label_end(gpu, commands);
        gpu_barrier_all(commands);
        gpu_run(gpu, commands);
    }
    printf("%u ", work.buffer.words[0]);
}

int main(int argc, char **argv) {
    struct gpu *gpu = gpu_open(NULL);
    for (int i = 1; i < argc; i++) {
        const char *problem, *file = strsep(&argv[i], ","), *entry_point = strsep(&argv[i], ",");
        const char *name = strsep(&argv[i], ",");
        size_t word_count;
        uint32_t *words = spirv_file_read(file, &word_count, &problem);
        if (!words)
            gpu_fail("%s: %s", file, problem);
        const struct gpu_kernel_options options = {.name = name && *name ? name : NULL,
                                                   .code = words,
                                                   .code_bytes = word_count * sizeof *words,
                                                   .entry_point = entry_point,
                                                   .buffer_count = 1,
                                                   .push_bytes = sizeof(struct push),
                                                   .constant_count = 2};
        run_kernel(gpu, options, argv[i], 1.5F);
        if (name && strcmp(name, "variants") == 0)
            run_kernel(gpu, options, argv[i], 1e-5F);
        free(words);
    }
    gpu_close(gpu);
    puts("done");
    return 0;
}
