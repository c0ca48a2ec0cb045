/* Rewrites any bytes as a SPIR-V module. The generator's word, which means nothing to the rewriter, picks the options.
 */
#include "fuzz.h"
#include "spirv/index.h"
#include "spirv/rewrite/clocks.h"
#include "spirv/spirv.h"

/* Whatever the input was, the result must be made of whole instructions, and still have its entry point. */
static void check_result(const struct spirv_clocks_result *result) {
    size_t end = 0;
    SPIRV_EACH (instruction, result->words, SPIRV_HEADER_WORDS, result->word_count)
        end = instruction.offset + instruction.count;
    REQUIRE(end == result->word_count);
    REQUIRE(result->moved_push_bytes <= 256 && result->moved_push_bytes % SPIRV_SLOT_ALIGNMENT == 0);
    struct spirv_module *module = spirv_module_parse(result->words, result->word_count);
    struct spirv_kernel kernel;
    REQUIRE(module && spirv_module_kernel(module, "main", NULL, 0, &kernel));
    spirv_module_free(module);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    const size_t word_count = size_bytes / sizeof(uint32_t);
    uint32_t *words = fuzz_copy(data, word_count * sizeof *words);
    const uint32_t choice = size_bytes > 10 ? data[8] | (uint32_t)data[10] << 16 : 0;
    const struct spirv_clocks_options options = {.entry_point = "main",
                                                 .push_offset_bytes = choice >> 16 & 248,
                                                 .push_limit_bytes = 256,
                                                 .has_base = choice & 4,
                                                 .has_subgroup_ballot = choice & 8,
                                                 .clock_wraps = choice & 16};
    struct spirv_clocks_result result;
    enum spirv_refusal refusal = spirv_clocks_add(words, word_count, &options, &result);
    free(words);
    REQUIRE(refusal < SPIRV_REFUSAL_COUNT && (refusal == SPIRV_ACCEPTED) == (result.words != NULL));
    if (result.words)
        check_result(&result);
    free(result.words);
    return 0;
}
