/* Usage: bench_rewrite COUNT
 * Prints how many MB of SPIR-V are rewritten in a second. Small modules are the worst case, since each gets as much new
 * code as a large one. */
#include <err.h>
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "spirv/count/count.h"
#include "spirv/rewrite/clocks.h"

#include "full.comp.h"
#include "reduce.comp.h"

static enum spirv_refusal add_clocks(const uint32_t *words, size_t word_count) {
    const struct spirv_clocks_options options = {
        .entry_point = "main", .push_offset_bytes = 248, .push_limit_bytes = 256, .has_subgroup_ballot = true};
    struct spirv_clocks_result result;
    const enum spirv_refusal refusal = spirv_clocks_add(words, word_count, &options, &result);
    free(result.words);
    return refusal;
}

static enum spirv_refusal add_counters(const uint32_t *words, size_t word_count) {
    const struct spirv_count_options options = {
        .entry_point = "main", .push_offset_bytes = 248, .push_limit_bytes = 256, .has_subgroups = true};
    struct spirv_count_result result;
    const enum spirv_refusal refusal = spirv_count_add(words, word_count, &options, &result);
    free(result.words);
    spirv_count_plan_free(result.plan);
    return refusal;
}

static void measure(const char *title, enum spirv_refusal (*add)(const uint32_t *, size_t), const uint32_t *words,
                    size_t word_count, size_t count) {
    const int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < count; i++) {
        const enum spirv_refusal refusal = add(words, word_count);
        if (refusal)
            errx(EXIT_FAILURE, "%s: refused, because %s", title, spirv_refusal_text(refusal));
    }
    const size_t bytes = word_count * sizeof *words;
    printf("%s, %zu bytes\t%.1f\n", title, bytes, 1e3 * (double)(bytes * count) / (double)(clock_now_ns() - start_ns));
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: bench_rewrite COUNT");
    const size_t count = strtoul(argv[1], NULL, 10);
    measure("clocks in a reduction", add_clocks, reduce_comp, COUNT_OF(reduce_comp), count);
    measure("clocks in a kernel whose push constants must move", add_clocks, full_comp, COUNT_OF(full_comp), count);
    measure("counters in a reduction", add_counters, reduce_comp, COUNT_OF(reduce_comp), count);
    measure("counters in a kernel whose push constants must move", add_counters, full_comp, COUNT_OF(full_comp), count);
    return EXIT_SUCCESS;
}
