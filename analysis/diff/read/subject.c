#include "diff/read/subject.h"

/* A pass is known by its label, and then as a kernel is, so it is still matched when its shader has been edited. */
static void describe_pass(struct diff_subject *subject, const struct timeline_pass *pass) {
    const uint64_t key = map_key_text(pass->has_more_shaders, pass->label);
    subject->is_named = pass->shader->source != NAMES_SOURCE_HASH;
    subject->name_key = map_key_text(key, pass->shader->base_name);
    subject->hash = DIFF_KEY_OF(key, pass->shader->facts.hash);
    subject->code_hash = DIFF_KEY_OF(key, pass->shader->facts.code_hash);
    subject->variant_key = key;
}

/* A symbol, or the user's own name, tells more than these do. */
static uint64_t given_key_of(const struct names_kernel *kernel) {
    struct capture_kernel facts = kernel->facts;
    facts.body_hash = facts.flags = 0;
    facts.spirv_file = "";
    struct names_clues clues;
    names_list(&facts, false, NULL, NULL, &clues);
    if (clues.items[0].source == NAMES_SOURCE_HASH || kernel->source == NAMES_SOURCE_USER ||
        kernel->source == NAMES_SOURCE_SYMBOL)
        return 0;
    uint64_t key = 0;
    ARRAY_EACH (clue, &clues)
        key = map_key_text(key, clue->name);
    return key;
}

void diff_subject_describe(struct diff_subject *subject, const struct timeline_work *work) {
    const struct names_kernel *kernel = work->kernel;
    subject->name = timeline_work_name(work);
    subject->name_key = map_key_text(subject->type, kernel ? kernel->base_name : timeline_work_name(work));
    subject->hash = subject->code_hash = subject->name_key;
    subject->is_named = !kernel || kernel->source != NAMES_SOURCE_HASH;
    if (work->pass && work->pass->shader)
        describe_pass(subject, work->pass);
    if (kernel) {
        const struct capture_kernel *facts = &kernel->facts;
        subject->hash = facts->hash;
        subject->code_hash = facts->code_hash;
        subject->replacement_hash = facts->replacement_hash;
        subject->kernel = kernel->index;
        subject->given_key = given_key_of(kernel);
        subject->is_named_by_file = kernel->source == NAMES_SOURCE_SPIRV_FILE;
        subject->variant_key = XXH3_64bits(facts->workgroup, sizeof facts->workgroup);
        for (uint32_t i = 0; i < facts->constant_count; i++)
            subject->variant_key = DIFF_KEY_OF(subject->variant_key, facts->constants[i].id, facts->constants[i].value);
        subject->threads =
            (uint64_t)work->facts.compute_units * facts->workgroup[0] * facts->workgroup[1] * facts->workgroup[2];
    }
}
