/* Takes a module through the stages of the counting pass. */
#include "base/numbers.h"
#include "spirv/count/counters.h"
#include "spirv/count/matrices.h"
#include "spirv/count/sites.h"
#include "spirv/workgroup.h"

enum {
    FIXED_WORDS = 2048, /* about what we add to the smallest kernel; a large one doubles */
    MAX_WORKGROUP_SIZE = 1 << 16,
    /* Each is a power of two. */
    MIN_COPIES = 4,
    MAX_COPIES = 64,
    MAX_COUNTERS_BYTES = 1 << 18,
    MIN_SAMPLE_SIZE = 16,
    MAX_SAMPLE_SIZE = 512,
    MAX_LOG_WORDS = 1 << 19,
    /* The log has room for this many times the sample. A loop adds the logarithm of its turns. */
    PLAIN_ROOM = 2,
    LOOP_ROOM = 10,
};

static uint32_t workgroup_size(struct count_pass *pass) {
    const struct spirv_index *index = &pass->editor.index;
    const struct spirv_count_options *options = pass->kernel.options;
    spirv_formula formula = {0};
    uint32_t size[3];
    count_allocated(&pass->kernel, spirv_workgroup_compile(index, pass->entry.functions.items[0].id, &formula));
    spirv_workgroup_evaluate(&formula, options->constants, options->constant_count, size);
    ARRAY_FREE(&formula);
    if (size[0] == 0)
        spirv_editor_refuse(&pass->editor, SPIRV_REFUSED_BUILT_IN);
    return (uint32_t)clamped(size[0] * size[1] * size[2], 1, MAX_WORKGROUP_SIZE);
}

/* A large kernel gets fewer copies and a smaller sample, so that its slot stays small. */
static void size_slot(struct spirv_count_plan *plan) {
    plan->copy_count = MAX_COPIES;
    while (plan->copy_count > MIN_COPIES &&
           plan->copy_count * plan->counter_count > MAX_COUNTERS_BYTES / COUNT_COUNTER_BYTES)
        plan->copy_count /= 2;
    int64_t words_per_sample = 0;
    ARRAY_EACH (trace, &plan->traces)
        words_per_sample += (1 + trace->piece_count) * COUNT_USUAL_LANES * (trace->may_repeat ? LOOP_ROOM : PLAIN_ROOM);
    plan->sample_size = MAX_SAMPLE_SIZE;
    while (plan->sample_size > MIN_SAMPLE_SIZE && plan->sample_size * words_per_sample > MAX_LOG_WORDS)
        plan->sample_size /= 2;
    plan->log_words = (uint32_t)min_of(plan->sample_size * words_per_sample, MAX_LOG_WORDS);
}

/* A lean twin's loops are so small that a compiler would unroll them unasked, with an atomic in each turn. It may still
 * unroll those that have none, which keeps their turns out of lavapipe's limit (see pass.h). */
static void drop_unroll_hints(struct count_pass *pass) {
    const struct count_kernel *kernel = &pass->kernel;
    const struct spirv_count_plan *plan = pass->plan;
    bool *stays_rolled = calloc(kernel->blocks.count + 1, sizeof *stays_rolled); /* by loop */
    if (!count_allocated(kernel, stays_rolled != NULL))
        return;
    ARRAY_EACH (site, &plan->sites)
        stays_rolled[site->loop] |= pass->is_lean && site->resource && plan->resources.items[site->resource - 1].sketch;
    ARRAY_EACH (block, &kernel->blocks) {
        for (uint32_t i = block->first; i < block->end; i++) {
            const struct spirv_instruction loop = kernel->statements.items[i].instruction;
            if (loop.opcode != SpvOpLoopMerge || !(spirv_word(loop, 3) & SpvLoopControlUnrollMask))
                continue;
            spirv_editor_replace(&pass->editor, loop);
            SPIRV_ADD(&pass->editor, SpvOpLoopMerge, loop.words[1], loop.words[2],
                      stays_rolled[block->loop] ? SpvLoopControlDontUnrollMask : SpvLoopControlMaskNone);
        }
    }
    free(stays_rolled);
}

static void add_counting(struct count_pass *pass) {
    struct count_kernel *kernel = &pass->kernel;
    count_measure_types(kernel);
    count_find_blocks(kernel);
    count_number_values(kernel);
    count_find_needs(kernel);
    pass->plan->workgroup_size = workgroup_size(pass);

    spirv_editor_reserve(&pass->editor, &pass->editor.added[SPIRV_SECTION_CURSOR],
                         pass->editor.index.word_count + FIXED_WORDS);
    count_declare(pass);
    count_shadow_layouts(pass);
    count_add_sites(pass);
    if (kernel->options->is_cpu)
        drop_unroll_hints(pass);
    size_slot(pass->plan);
    spirv_push_add(&pass->push, &pass->entry, kernel->options->push_offset_bytes, kernel->options->push_limit_bytes);
    count_add_functions(pass);
}

enum spirv_refusal spirv_count_add(const uint32_t *words, size_t word_count, const struct spirv_count_options *options,
                                   struct spirv_count_result *result) {
    struct count_pass pass = {.plan = calloc(1, sizeof *pass.plan)};
    if (spirv_editor_open(&pass.editor, words, word_count) &&
        spirv_entry_find(&pass.entry, &pass.editor, options->entry_point) &&
        count_kernel_study(&pass.kernel, &pass.entry, options) && count_allocated(&pass.kernel, pass.plan != NULL))
        add_counting(&pass);
    count_kernel_free(&pass.kernel);
    spirv_entry_free(&pass.entry);
    ARRAY_FREE(&pass.counters);
    map_free(&pass.resources);
    map_free(&pass.files);
    *result = (struct spirv_count_result){0};
    const enum spirv_refusal refusal = spirv_editor_finish(&pass.editor, &result->words, &result->word_count);
    if (refusal || !pass.plan) {
        spirv_count_plan_free(pass.plan);
        return refusal;
    }
    result->plan = pass.plan;
    result->slot_bytes = count_slot_bytes(pass.plan);
    result->moved_push_bytes = pass.push.moved_bytes;
    return SPIRV_ACCEPTED;
}

void spirv_count_plan_free(struct spirv_count_plan *plan) {
    if (!plan)
        return;
    ARRAY_FREE(&plan->sites);
    ARRAY_FREE(&plan->pieces);
    ARRAY_FREE(&plan->traces);
    ARRAY_FREE(&plan->resources);
    ARRAY_FREE(&plan->files);
    ARRAY_FREE(&plan->names);
    free(plan);
}
