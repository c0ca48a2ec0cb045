/* Usage: bench_rewrite MB [FILE...]
 * Prints how many MB of SPIR-V are rewritten in a second of CPU time, after that many of each kind. Small modules are
 * the worst case, since each gets as much new code as a large one. Files may be libraries that hold modules, like
 * llama.cpp's. */
#include <err.h>
#include <stdio.h>

#include "../spirv/rewrite/modules.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "spirv/count/count.h"
#include "spirv/rewrite/clocks.h"

#include "full.comp.h"
#include "reduce.comp.h"

enum {
    PARTS = 4 /* the files' modules are timed by size, in this many parts */
};

static enum spirv_refusal add_clocks(const struct loaded_module *module) {
    const struct spirv_clocks_options options = {
        .entry_point = "main", .push_offset_bytes = 248, .push_limit_bytes = 256, .has_subgroup_ballot = true};
    struct spirv_clocks_result result;
    const enum spirv_refusal refusal = spirv_clocks_add(module->words, module->word_count, &options, &result);
    free(result.words);
    return refusal;
}

static enum spirv_refusal add_counters(const struct loaded_module *module) {
    const struct spirv_count_options options = {
        .entry_point = "main", .push_offset_bytes = 248, .push_limit_bytes = 256, .has_subgroups = true};
    struct spirv_count_result result;
    const enum spirv_refusal refusal = spirv_count_add(module->words, module->word_count, &options, &result);
    free(result.words);
    spirv_count_plan_free(result.plan);
    return refusal;
}

static size_t bytes_of(const struct loaded_module *module) {
    return module->word_count * sizeof *module->words;
}

static double mb_per_s(enum spirv_refusal (*add)(const struct loaded_module *), const struct loaded_module *modules,
                       size_t count, double mb) {
    const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    size_t done_bytes = 0;
    while ((double)done_bytes < 1e6 * mb) {
        for (size_t i = 0; i < count; done_bytes += bytes_of(&modules[i++])) {
            const enum spirv_refusal refusal = add(&modules[i]);
            if (refusal)
                errx(EXIT_FAILURE, "%s: refused, because %s", modules[i].path, spirv_refusal_text(refusal));
        }
    }
    return 1e3 * (double)done_bytes / (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

static void measure(const char *title, const struct loaded_module *modules, size_t count, double mb) {
    printf("clocks in %s\t%.1f\n", title, mb_per_s(add_clocks, modules, count, mb));
    printf("counters in %s\t%.1f\n", title, mb_per_s(add_counters, modules, count, mb));
}

static void measure_own(const char *name, const uint32_t *words, size_t word_count, double mb) {
    const struct loaded_module module = {name, (uint32_t *)words, word_count};
    char title[128];
    snprintf(title, sizeof title, "%s, %zu bytes", name, bytes_of(&module));
    measure(title, &module, 1, mb);
}

static int compare_sizes(const void *left, const void *right) {
    return SMALLER_FIRST(bytes_of(left), bytes_of(right));
}

int main(int argc, char **argv) {
    if (argc < 2)
        errx(EXIT_FAILURE, "usage: bench_rewrite MB [FILE...]");
    const double mb = strtod(argv[1], NULL);
    measure_own("a reduction", reduce_comp, COUNT_OF(reduce_comp), mb);
    measure_own("a kernel whose push constants must move", full_comp, COUNT_OF(full_comp), mb);

    module_list modules = modules_load(argv + 2);
    ARRAY_SORT(&modules, compare_sizes);
    for (size_t part = 0; part < PARTS; part++) {
        const size_t first = modules.count * part / PARTS, end = modules.count * (part + 1) / PARTS;
        if (first == end)
            continue;
        char title[128];
        snprintf(title, sizeof title, "%zu modules of %zu to %zu bytes", end - first, bytes_of(&modules.items[first]),
                 bytes_of(&modules.items[end - 1]));
        measure(title, modules.items + first, end - first, mb);
    }
    modules_free(&modules);
    return EXIT_SUCCESS;
}
