/* Rewrites any bytes as a SPIR-V module. The generator's word, which means nothing to the rewriter, picks the options.
 */
#include "fuzz.h"
#include "spirv/count/slot/plan.h"
#include "spirv/index.h"
#include "spirv/rewrite/clocks.h"
#include "spirv/spirv.h"

/* Whatever the input was, the result must be made of whole instructions, and still have its entry point. */
static void check_twin(const uint32_t *words, size_t word_count, uint32_t moved_push_bytes) {
    size_t end = 0;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count)
        end = instruction.offset + instruction.count;
    REQUIRE(end == word_count);
    REQUIRE(moved_push_bytes <= 256 && moved_push_bytes % SPIRV_SLOT_ALIGNMENT == 0);
    struct spirv_module *module = spirv_module_parse(words, word_count);
    struct spirv_kernel kernel;
    REQUIRE(module && spirv_module_kernel(module, "main", NULL, 0, &kernel));
    spirv_module_free(module);
}

/* A kernel that writes out of bounds may spoil its slot, so the reader gets one that is full of nonsense. */
static void read_spoiled_slot(const struct spirv_count_result *twin, uint32_t choice) {
    uint32_t *slot = malloc(twin->slot_bytes);
    REQUIRE(slot && twin->slot_bytes % SPIRV_COUNT_SLOT_ALIGNMENT == 0);
    memset(slot, (int)(choice >> 16), twin->slot_bytes);
    slot[COUNT_SLOT_SUBGROUP_SIZE / sizeof *slot] = choice & 0xff;
    slot[COUNT_SLOT_LOGGED_ROWS / sizeof *slot] = 64;
    uint32_t *log = slot + count_log_offset(twin->plan) / sizeof *slot;
    for (uint32_t i = 0; i < COUNT_MAX_PIECES * COUNT_MAX_SUBGROUP_SIZE; i++)
        log[i] =
            (uint32_t)(twin->words[i % twin->word_count] % ((twin->plan->traces.count + 1) << COUNT_TAG_VISIT_BITS));
    struct capture_counts counts;
    void *memory = spirv_count_read(twin->plan, slot, &counts);
    for (uint32_t i = 0; memory && i < counts.site_count; i++)
        REQUIRE(counts.sites[i].resource <= counts.resource_count && counts.sites[i].file <= counts.file_count);
    free(memory);
    free(slot);
}

static void count(const uint32_t *words, size_t word_count, uint32_t choice) {
    const struct spirv_count_options options = {.entry_point = "main",
                                                .push_offset_bytes = choice >> 16 & 248,
                                                .push_limit_bytes = 256,
                                                .constants = &(struct capture_constant){0, 4, choice & 7},
                                                .constant_count = 1,
                                                .has_subgroups = !(choice & 32),
                                                .is_cpu = choice & 64,
                                                .has_subgroup_ballot = choice & 8};
    struct spirv_count_result twin;
    enum spirv_refusal refusal = spirv_count_add(words, word_count, &options, &twin);
    REQUIRE(refusal < SPIRV_REFUSAL_COUNT && (refusal == SPIRV_ACCEPTED) == (twin.words != NULL));
    if (twin.words)
        check_twin(twin.words, twin.word_count, twin.moved_push_bytes);
    if (twin.words && word_count % 16 == 0) /* it is slow */
        read_spoiled_slot(&twin, choice);
    free(twin.words);
    spirv_count_plan_free(twin.plan);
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
    count(words, word_count, choice);
    free(words);
    REQUIRE(refusal < SPIRV_REFUSAL_COUNT && (refusal == SPIRV_ACCEPTED) == (result.words != NULL));
    if (result.words)
        check_twin(result.words, result.word_count, result.moved_push_bytes);
    free(result.words);
    return 0;
}
