/* Usage: bench_rewrite COUNT
 * Prints how many MB of SPIR-V are rewritten in a second. Small modules are the worst case, since each gets as much new
 * code as a large one. */
#include <err.h>
#include <stdio.h>

#include "base/array.h"
#include "base/clock.h"
#include "spirv/rewrite/clocks.h"

#include "full.comp.h"
#include "reduce.comp.h"

static void measure(const char *title, const uint32_t *words, size_t word_count, size_t count) {
    const struct spirv_clocks_options options = {
        .entry_point = "main", .push_offset_bytes = 248, .push_limit_bytes = 256, .has_subgroup_ballot = true};
    const int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < count; i++) {
        struct spirv_clocks_result result;
        enum spirv_refusal refusal = spirv_clocks_add(words, word_count, &options, &result);
        if (refusal)
            errx(EXIT_FAILURE, "%s was refused, because %s", title, spirv_refusal_text(refusal));
        free(result.words);
    }
    const size_t bytes = word_count * sizeof *words;
    printf("%s, %zu bytes\t%.1f\n", title, bytes, 1e3 * (double)(bytes * count) / (double)(clock_now_ns() - start_ns));
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: bench_rewrite COUNT");
    const size_t count = strtoul(argv[1], NULL, 10);
    measure("a reduction", reduce_comp, COUNT_OF(reduce_comp), count);
    measure("a kernel whose push constants must move", full_comp, COUNT_OF(full_comp), count);
    return EXIT_SUCCESS;
}
