#include "spirv/index.h"

#include <string.h>

#include "base/numbers.h"

enum {
    /* These two bound the cost of one look-up. */
    MAX_GROUPS_PER_ID = 16,
    MAX_NAME_WORDS = 256,
};

const char *spirv_string(struct spirv_instruction instruction, uint32_t position) {
    if (position >= instruction.count)
        return "";
    const char *text = (const char *)(instruction.words + position);
    return memchr(text, 0, (instruction.count - position) * sizeof(uint32_t)) ? text : "";
}

bool spirv_has_header(const uint32_t *words, size_t word_count) {
    return words && word_count > SPIRV_HEADER_WORDS && word_count <= UINT32_MAX && words[0] == SpvMagicNumber;
}

static bool add_fact(struct spirv_index *index, uint32_t id, enum spirv_fact_kind kind, uint32_t value) {
    return id == 0 || ARRAY_PUSH(&index->facts, (struct spirv_fact){id, kind, value});
}

static bool add_decoration(struct spirv_index *index, struct spirv_instruction instruction) {
    uint32_t target = spirv_word(instruction, 1), value = spirv_word(instruction, 3);
    switch (spirv_word(instruction, 2)) {
    case SpvDecorationSpecId:
        return add_fact(index, target, SPIRV_FACT_SPEC_ID, value);
    case SpvDecorationBuiltIn:
        return add_fact(index, target, SPIRV_FACT_BUILT_IN, value);
    case SpvDecorationDescriptorSet:
        return add_fact(index, target, SPIRV_FACT_SET, value);
    case SpvDecorationBinding:
        return add_fact(index, target, SPIRV_FACT_BINDING, value);
    case SpvDecorationArrayStride:
        return add_fact(index, target, SPIRV_FACT_ARRAY_STRIDE, value);
    case SpvDecorationMatrixStride:
        return add_fact(index, target, SPIRV_FACT_MATRIX_STRIDE, value);
    case SpvDecorationBufferBlock:
        return add_fact(index, target, SPIRV_FACT_BUFFER_BLOCK, value);
    case SpvDecorationOffset:
        return add_fact(index, target, SPIRV_FACT_OFFSET, value);
    default:
        return true;
    }
}

static bool add_group_members(struct spirv_index *index, struct spirv_instruction instruction) {
    for (uint32_t i = 2; i < instruction.count; i++)
        if (!add_fact(index, instruction.words[i], SPIRV_FACT_GROUP, instruction.words[1]))
            return false;
    return true;
}

static bool add_instruction(struct spirv_index *index, struct spirv_instruction instruction) {
    uint32_t first = spirv_word(instruction, 1), second = spirv_word(instruction, 2);
    switch (instruction.opcode) {
    case SpvOpCapability: /* a heap holds what no binding names, as addresses do */
        index->has_device_pointers |= first == SPIRV_CAPABILITY_HEAPS;
        return true;
    case SpvOpEntryPoint:
        return (first == SpvExecutionModelGLCompute) == index->is_for_drawing ||
               ARRAY_PUSH(&index->entry_points, instruction.offset);
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        return (second != SpvExecutionModeLocalSize && second != SpvExecutionModeLocalSizeId) ||
               add_fact(index, first, SPIRV_FACT_LOCAL_SIZE, instruction.offset);
    case SpvOpSource:
        if (index->source_file == 0)
            index->source_file = spirv_word(instruction, 3);
        return true;
    case SpvOpName:
        index->has_names = true;
        return instruction.count > MAX_NAME_WORDS || add_fact(index, first, SPIRV_FACT_NAME, instruction.offset);
    case SpvOpDecorate:
        return add_decoration(index, instruction);
    case SpvOpGroupDecorate:
        return add_group_members(index, instruction);
    case SpvOpString:
        return add_fact(index, first, SPIRV_FACT_DEFINITION, instruction.offset);
    case SpvOpTypePointer:
    case SPIRV_OP_TYPE_UNTYPED_POINTER:
        index->has_device_pointers |= second == SpvStorageClassPhysicalStorageBuffer;
        return add_fact(index, first, SPIRV_FACT_DEFINITION, instruction.offset);
    case SpvOpVariable:
    case SPIRV_OP_UNTYPED_VARIABLE:
        index->has_shared_memory |= spirv_word(instruction, 3) == SpvStorageClassWorkgroup;
        return ARRAY_PUSH(&index->variables, second) &&
               add_fact(index, second, SPIRV_FACT_DEFINITION, instruction.offset);
    default:
        if (instruction.opcode >= SpvOpTypeVoid && instruction.opcode <= SpvOpTypeFunction)
            return add_fact(index, first, SPIRV_FACT_DEFINITION, instruction.offset);
        return instruction.opcode < SpvOpConstantTrue || instruction.opcode > SpvOpSpecConstantOp ||
               add_fact(index, second, SPIRV_FACT_DEFINITION, instruction.offset);
    }
}

static uint64_t fact_key(uint32_t id, uint32_t kind) {
    return (uint64_t)id << 32 | kind;
}

static int compare_facts(const void *left, const void *right) {
    const struct spirv_fact *a = left, *b = right;
    uint64_t a_key = fact_key(a->id, a->kind), b_key = fact_key(b->id, b->kind);
    return a_key != b_key ? SMALLER_FIRST(a_key, b_key) : SMALLER_FIRST(a->value, b->value);
}

bool spirv_index_build_for(struct spirv_index *index, const uint32_t *words, size_t word_count, bool draws) {
    *index = (struct spirv_index){
        .words = words, .word_count = word_count, .functions_offset = SPIRV_HEADER_WORDS, .is_for_drawing = draws};
    if (!spirv_has_header(words, word_count))
        return false;
    for (;;) {
        struct spirv_instruction instruction = spirv_instruction_at(words, word_count, index->functions_offset);
        if (instruction.count == 0 || instruction.opcode == SpvOpFunction)
            break;
        /* Entry points come before all types, so a module of the other kind is left early. */
        if (instruction.opcode == SpvOpTypeVoid && index->entry_points.count == 0)
            return false;
        if (!add_instruction(index, instruction))
            return false;
        index->functions_offset += instruction.count;
    }
    ARRAY_SORT(&index->facts, compare_facts);
    return index->entry_points.count > 0;
}

bool spirv_index_build(struct spirv_index *index, const uint32_t *words, size_t word_count) {
    return spirv_index_build_for(index, words, word_count, false);
}

void spirv_index_free(struct spirv_index *index) {
    ARRAY_FREE(&index->facts);
    ARRAY_FREE(&index->entry_points);
    ARRAY_FREE(&index->variables);
}

/* The fact that has `skip` others of the same id and kind before it, or NULL. */
static const struct spirv_fact *find_fact(const struct spirv_index *index, uint32_t id, uint32_t kind, size_t skip) {
    const struct spirv_fact *facts = index->facts.items;
    size_t low = 0, high = index->facts.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fact_key(facts[middle].id, facts[middle].kind) < fact_key(id, kind))
            low = middle + 1;
        else
            high = middle;
    }
    low += skip;
    return low < index->facts.count && facts[low].id == id && facts[low].kind == kind ? &facts[low] : NULL;
}

bool spirv_index_value(const struct spirv_index *index, uint32_t id, enum spirv_fact_kind kind, uint32_t *value) {
    const struct spirv_fact *fact = find_fact(index, id, kind, 0);
    for (size_t i = 0; !fact && i < MAX_GROUPS_PER_ID; i++) {
        const struct spirv_fact *group = find_fact(index, id, SPIRV_FACT_GROUP, i);
        if (!group)
            break;
        fact = find_fact(index, group->value, kind, 0);
    }
    if (fact)
        *value = fact->value;
    return fact != NULL;
}

struct spirv_instruction spirv_index_instruction(const struct spirv_index *index, uint32_t id,
                                                 enum spirv_fact_kind kind) {
    const struct spirv_fact *fact = find_fact(index, id, kind, 0);
    return spirv_instruction_at(index->words, index->word_count, fact ? fact->value : index->word_count);
}
