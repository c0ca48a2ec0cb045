/* Writes an inspected run of a made-up GPU: views_inspected DIR KERNELS MODULE.spv...
 *
 * Kernel i is named "kernel_i", runs the modules in turn, and has a time and counts that follow from i. Every fifth
 * does no arithmetic. The first stores in a scattered way, in its module's last OpStore. */
#include <err.h>
#include <stdio.h>

#include "capture/write/attachment.h"
#include "spirv/file.h"
#include "spirv/index.h"
#include "synthetic.h"

enum {
    CALLS = 8,
    SUBGROUP = 32,
    MAX_SITES = 256,
};

#define TERA UINT64_C(1000000000000)

static void write_roofs(struct synthetic *script) {
    const struct capture_bandwidth bandwidths[] = {{1 << 22, 5 * TERA}, {1 << 30, 2 * TERA}};
    capture_write_roofs(script->writer,
                        &(struct capture_roofs){.device = 1,
                                                .bandwidth_count = COUNT_OF(bandwidths),
                                                .bandwidths = bandwidths,
                                                .sectors_per_s = TERA / 5,
                                                .bank_turns_per_s = TERA / 5,
                                                .operations_per_s = {100 * TERA, 50 * TERA, 25 * TERA, 600 * TERA},
                                                .launch_floor_ns = 2000,
                                                .memory_latency_ns = 500,
                                                .resident_invocations = 270000});
}

/* A site of code for each block, and then the store. Lines are those of OpLine. Returns how many. */
static uint32_t find_sites(const uint32_t *words, size_t word_count, struct capture_site *sites, const char **file) {
    struct capture_site store = {.kind = CAPTURE_SITE_STORE, .resource = 1};
    uint32_t count = 0, line = 0;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count) {
        if (instruction.opcode == SpvOpString && !*file)
            *file = spirv_string(instruction, 2);
        line = instruction.opcode == SpvOpLine ? spirv_word(instruction, 2) : line;
        if (instruction.opcode == SpvOpLabel && count < MAX_SITES - 1 && !store.offset)
            sites[count++] = (struct capture_site){.offset = instruction.offset, .file = !!line, .line = line};
        if (instruction.opcode == SpvOpStore)
            store = (struct capture_site){CAPTURE_SITE_STORE, instruction.offset, !!line, line, .resource = 1};
    }
    sites[count] = store;
    return count + 1;
}

static void play_kernel(struct synthetic *script, const char *folder, uint32_t index, const char *module) {
    size_t word_count;
    const char *problem, *file = NULL;
    uint32_t *words = spirv_file_read(module, &word_count, &problem);
    struct capture_attachment code = {folder, ".spv", 0};
    if (!words || !capture_attachment_write(&code, words, word_count * sizeof *words))
        errx(EXIT_FAILURE, "cannot store %s", module);
    char name[32];
    snprintf(name, sizeof name, "kernel_%u", index);
    capture_write_kernel(
        script->writer,
        &(struct capture_kernel){
            .id = index + 1, .hash = index + 1, .debug_name = name, .workgroup = {256, 1, 1}, .spirv = code.hash});
    const uint64_t lanes = (UINT64_C(1) << 26) / (index + 1), requests = lanes / SUBGROUP;
    const uint64_t flops = index % 5 == 4 ? 0 : lanes << index * 7 % 11;
    struct capture_site sites[MAX_SITES];
    const uint32_t count = find_sites(words, word_count, sites, &file);
    for (uint32_t i = 0; i < count; i++) {
        sites[i].requests = requests;
        sites[i].lanes = lanes;
        sites[i].instructions = i + 1 < count ? 4 : 0;
    }
    sites->operations[CAPTURE_ARITHMETIC_FP32] = flops;
    sites[count - 1].bytes = 4 * lanes;
    sites[count - 1].needed_steps = 4 * requests;
    sites[count - 1].steps = (index ? 4 : 32) * requests;
    const struct capture_work work = {
        .kernel = index + 1, .grid = {(uint32_t)lanes / 256, 1, 1}, .compute_units = (uint32_t)lanes / 256};
    capture_write_counts(script->writer,
                         &(struct capture_counts){.device = 1,
                                                  .kernel = work.kernel,
                                                  .submit_ns = script->now_ns,
                                                  .grid = {work.grid[0], 1, 1},
                                                  .subgroup_size = SUBGROUP,
                                                  .counted_workgroups = work.grid[0],
                                                  .file_count = file != NULL,
                                                  .files = &(struct capture_source_file){file},
                                                  .resource_count = 1,
                                                  .resources = &(struct capture_resource){.name = "<img src=x>",
                                                                                          .footprint_bytes = 4 * lanes},
                                                  .site_count = count,
                                                  .sites = sites});
    const int64_t least_ns = 2000 + (int64_t)(lanes / 500 + flops / 50000);
    for (int call = 0; call < CALLS; call++)
        synthetic_lap(script, &work, 1, least_ns * (index ? 1 + index * 3 % 4 : 8));
    free(words);
}

int main(int argc, char **argv) {
    if (argc < 4)
        errx(EXIT_FAILURE, "usage: views_inspected DIR KERNELS MODULE.spv...");
    struct synthetic *script = synthetic_open(argv[1], &(struct synthetic_options){.process.is_inspected = true});
    write_roofs(script);
    synthetic_submit(script, 1);
    for (uint32_t i = 0; i < strtoul(argv[2], NULL, 10); i++)
        play_kernel(script, argv[1], i, argv[3 + i % (uint32_t)(argc - 3)]);
    synthetic_wait(script);
    synthetic_close(script);
    return EXIT_SUCCESS;
}
