/* planted_kernels SIDE CALLS [KERNEL]...: runs kernels of pairs.h, by default all, and checks their results.
 *
 * A kernel is named FINDING_faulty or FINDING_fixed. A SIDE of 256 suits a CPU, and 8192 a large GPU. Each kernel runs
 * in four command buffers of CALLS calls, and gets a line: "KERNEL call_ns=N checksum=N fault_lines=N,N". */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "fill.comp.h"
#include "gpu.h"
#include "pairs.h"

enum {
    BUFFERS = 4,
    PIECES = 8, /* of the result, which are checked */
    PIECE_WORDS = 2048,
};

struct plot {
    struct gpu *gpu;
    uint32_t side, calls;
    struct gpu_buffer buffers[2], pieces;
    struct gpu_kernel fill;
    VkDescriptorSet set;
    VkQueryPool stamps;
};

static struct gpu_kernel make_kernel(struct gpu *gpu, const char *name, struct pair_code code) {
    return gpu_kernel(
        gpu, &(struct gpu_kernel_options){
                 .name = name, .code = code.words, .code_bytes = code.bytes, .buffer_count = 2, .push_bytes = 8});
}

static struct plot plot_open(uint32_t side, uint32_t calls) {
    struct plot plot = {.gpu = gpu_open(NULL), .side = side, .calls = calls};
    for (int i = 0; i < 2; i++)
        plot.buffers[i] = gpu_buffer(plot.gpu, sizeof(float) * side * side, GPU_MEMORY_DEVICE);
    plot.pieces = gpu_buffer(plot.gpu, sizeof(float) * PIECES * PIECE_WORDS, GPU_MEMORY_HOST);
    plot.fill = make_kernel(plot.gpu, "fill", (struct pair_code){fill_comp, sizeof fill_comp});
    plot.set = gpu_set(plot.gpu, &plot.fill, plot.buffers);
    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 2 * BUFFERS};
    GPU_CHECK(vkCreateQueryPool(plot.gpu->device, &info, NULL, &plot.stamps));
    gpu_own(plot.gpu, VK_OBJECT_TYPE_QUERY_POOL, (uint64_t)plot.stamps);
    return plot;
}

/* The pieces run from the result's first word to nearly its last. */
static uint32_t piece_start(const struct plot *plot, uint32_t piece) {
    return (plot->side * plot->side - PIECE_WORDS) / (PIECES - 1) * piece;
}

static void save_pieces(const struct plot *plot, VkCommandBuffer commands) {
    VkBufferCopy regions[PIECES];
    for (uint32_t i = 0; i < PIECES; i++)
        regions[i] = (VkBufferCopy){sizeof(float) * piece_start(plot, i), sizeof(float) * PIECE_WORDS * i,
                                    sizeof(float) * PIECE_WORDS};
    gpu_barrier_all(commands);
    vkCmdCopyBuffer(commands, plot->buffers[1].handle, plot->pieces.handle, PIECES, regions);
    gpu_barrier_all(commands);
}

/* All is recorded before anything is submitted, so that the GPU never waits for the host. */
static void run_calls(const struct plot *plot, const struct gpu_kernel *kernel, const struct job *job,
                      struct grid grid) {
    VkCommandBuffer buffers[BUFFERS];
    for (uint32_t i = 0; i < BUFFERS; i++) {
        VkCommandBuffer commands = buffers[i] = gpu_commands(plot->gpu, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        if (i == 0) {
            vkCmdResetQueryPool(commands, plot->stamps, 0, 2 * BUFFERS);
            gpu_bind(commands, &plot->fill, plot->set, job);
            vkCmdDispatch(commands, plot->side / 32, plot->side / 32, 1);
        }
        gpu_bind(commands, kernel, plot->set, job);
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, plot->stamps, 2 * i);
        for (uint32_t call = 0; call < plot->calls; call++) {
            gpu_barrier(commands);
            vkCmdDispatch(commands, grid.x, grid.y, 1);
        }
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, plot->stamps, 2 * i + 1);
        if (i == BUFFERS - 1)
            save_pieces(plot, commands);
        gpu_end(commands);
    }
    for (uint32_t i = 0; i < BUFFERS; i++)
        gpu_submit(plot->gpu, &(struct gpu_batch){.commands = buffers[i]});
    gpu_idle(plot->gpu);
}

/* In the quickest of the command buffers. */
static double call_ns(const struct plot *plot) {
    uint64_t ticks[BUFFERS][2], least = UINT64_MAX;
    GPU_CHECK(vkGetQueryPoolResults(plot->gpu->device, plot->stamps, 0, 2 * BUFFERS, sizeof ticks, ticks,
                                    sizeof **ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    for (uint32_t i = 0; i < BUFFERS; i++)
        least = ticks[i][1] - ticks[i][0] < least ? ticks[i][1] - ticks[i][0] : least;
    return (double)least * plot->gpu->properties.limits.timestampPeriod / plot->calls;
}

static void check_results(const struct plot *plot, const char *name, const struct pair *pair, const struct job *job) {
    if (!pair->expected) {
        uint32_t bins[PAIR_BINS] = {0};
        pair_histogram(job, bins);
        if (memcmp(bins, plot->pieces.words, sizeof bins) != 0)
            gpu_fail("%s: the histogram is wrong", name);
        return;
    }
    for (uint32_t i = 0; i < PIECES * PIECE_WORDS; i++) {
        const uint32_t index = piece_start(plot, i / PIECE_WORDS) + i % PIECE_WORDS;
        const float expected = pair->expected(job, index);
        float found;
        memcpy(&found, &plot->pieces.words[i], sizeof found);
        if (!(fabsf(found - expected) <= 1e-4F * fabsf(expected)))
            gpu_fail("%s: element %u is %g, and should be %g", name, index, found, expected);
    }
}

/* The module carries its source. */
static void print_fault_lines(struct pair_code code) {
    const char *text = memmem(code.words, code.bytes, "#version", strlen("#version")), *separator = "";
    for (uint32_t line = 1; text && *text; line += *text++ == '\n') {
        if (strncmp(text, "// FAULT", strlen("// FAULT")) == 0) {
            printf("%s%u", separator, line);
            separator = ",";
        }
    }
}

static void run_kernel(const struct plot *plot, const char *name, const struct pair *pair, bool is_fixed) {
    const struct pair_code code = is_fixed ? pair->fixed : pair->faulty;
    const struct gpu_kernel kernel = make_kernel(plot->gpu, name, code);
    const struct job job = {plot->side, pair->setting, BUFFERS * plot->calls, is_fixed};
    run_calls(plot, &kernel, &job, pair->grid(&job));
    check_results(plot, name, pair, &job);
    printf("%s call_ns=%.0f checksum=%u fault_lines=", name, call_ns(plot),
           (uint32_t)XXH3_64bits(plot->pieces.words, plot->pieces.bytes));
    print_fault_lines(code);
    putchar('\n');
}

int main(int argc, char **argv) {
    const unsigned long side = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    const unsigned long calls = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    if (side < 256 || side > 8192 || (side & (side - 1)) || calls < 1 || calls > 10000)
        gpu_fail("usage: planted_kernels SIDE CALLS [FINDING_faulty|FINDING_fixed]...; SIDE is 256, 512, ... 8192");
    const struct plot plot = plot_open((uint32_t)side, (uint32_t)calls);
    int unmatched = argc - 3;
    for (uint32_t i = 0; i < 2 * PAIR_COUNT; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s", pairs[i / 2].finding, i % 2 ? "fixed" : "faulty");
        int mentions = 0;
        for (int word = 3; word < argc; word++)
            mentions += strcmp(argv[word], name) == 0;
        if (mentions || argc == 3)
            run_kernel(&plot, name, &pairs[i / 2], i % 2);
        unmatched -= mentions;
    }
    gpu_close(plot.gpu);
    if (unmatched)
        gpu_fail("a kernel's name is unknown");
    return EXIT_SUCCESS;
}
