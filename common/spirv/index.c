#include "spirv/index.h"

#include <string.h>

#include "base/numbers.h"

enum {
    /* These two bound the cost of one look-up. */
    MAX_GROUPS = 16,
    MAX_NAME_WORDS = 256,
    /* After its facts, an id or a member has the decoration groups that it belongs to. */
    FIRST_GROUP = SPIRV_FACT_COUNT,
    KIND_COUNT = FIRST_GROUP + MAX_GROUPS,
    /* The map starts with room for the facts of a usual module. */
    USUAL_WORDS_PER_FACT = 6,
    USUAL_MOST_FACTS = 512,
};

#define WHOLE UINT32_MAX /* in place of a member, for a fact about the id itself */

const char *spirv_string(struct spirv_instruction instruction, uint32_t position) {
    if (position >= instruction.count)
        return "";
    const char *text = (const char *)(instruction.words + position);
    return memchr(text, 0, (instruction.count - position) * sizeof(uint32_t)) ? text : "";
}

bool spirv_has_header(const uint32_t *words, size_t word_count) {
    return words && word_count > SPIRV_HEADER_WORDS && word_count <= UINT32_MAX && words[0] == SpvMagicNumber;
}

static uint64_t fact_key(uint32_t id, uint32_t member, uint32_t kind) {
    return (uint64_t)((member + 1) * KIND_COUNT + kind) << 32 | id;
}

static bool find_fact(const struct spirv_index *index, uint32_t id, uint32_t member, uint32_t kind, uint32_t *value) {
    size_t found;
    if (!map_find(&index->facts, fact_key(id, member, kind), &found))
        return false;
    *value = (uint32_t)found;
    return true;
}

static bool add_member_fact(struct spirv_index *index, uint32_t id, uint32_t member, uint32_t kind, uint32_t value) {
    const bool is_possible = id != 0 && (member == WHOLE || member <= UINT16_MAX); /* so that keys stay apart */
    return !is_possible || map_put(&index->facts, fact_key(id, member, kind), value);
}

static bool add_fact(struct spirv_index *index, uint32_t id, enum spirv_fact_kind kind, uint32_t value) {
    return add_member_fact(index, id, WHOLE, kind, value);
}

/* The decoration is at word `position`. */
static bool add_decoration(struct spirv_index *index, struct spirv_instruction instruction, uint32_t member,
                           uint32_t position) {
    static const enum spirv_fact_kind kinds[] = {
        [SpvDecorationSpecId] = SPIRV_FACT_SPEC_ID,
        [SpvDecorationBuiltIn] = SPIRV_FACT_BUILT_IN,
        [SpvDecorationDescriptorSet] = SPIRV_FACT_SET,
        [SpvDecorationBinding] = SPIRV_FACT_BINDING,
        [SpvDecorationArrayStride] = SPIRV_FACT_ARRAY_STRIDE,
        [SpvDecorationBufferBlock] = SPIRV_FACT_BUFFER_BLOCK,
        [SpvDecorationOffset] = SPIRV_FACT_OFFSET,
        [SpvDecorationMatrixStride] = SPIRV_FACT_MATRIX_STRIDE,
        [SpvDecorationRowMajor] = SPIRV_FACT_ROW_MAJOR,
    };
    const uint32_t decoration = spirv_word(instruction, position);
    return decoration >= COUNT_OF(kinds) || !kinds[decoration] ||
           add_member_fact(index, spirv_word(instruction, 1), member, kinds[decoration],
                           spirv_word(instruction, position + 1));
}

/* The instruction lists ids, or pairs of a structure and a member. */
static bool join_group(struct spirv_index *index, struct spirv_instruction instruction, bool has_pairs) {
    index->has_groups = true;
    for (uint32_t i = 2; i < instruction.count; i += 1 + has_pairs) {
        const uint32_t id = instruction.words[i], member = has_pairs ? spirv_word(instruction, i + 1) : WHOLE;
        uint32_t kind = FIRST_GROUP;
        while (kind < KIND_COUNT && find_fact(index, id, member, kind, &(uint32_t){0}))
            kind++;
        if (kind < KIND_COUNT && !add_member_fact(index, id, member, kind, instruction.words[1]))
            return false;
    }
    return true;
}

/* Decorations come before constants. */
static bool add_constant(struct spirv_index *index, struct spirv_instruction constant) {
    const uint32_t id = spirv_word(constant, 2);
    uint32_t built_in = 0;
    if (spirv_is_composite(constant.opcode) && !index->workgroup_size &&
        spirv_index_value(index, id, SPIRV_FACT_BUILT_IN, &built_in) && built_in == SpvBuiltInWorkgroupSize)
        index->workgroup_size = id;
    return add_fact(index, id, SPIRV_FACT_DEFINITION, constant.offset);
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
        return instruction.count > MAX_NAME_WORDS || *spirv_index_name(index, first) ||
               add_fact(index, first, SPIRV_FACT_NAME, instruction.offset);
    case SpvOpDecorate:
        return add_decoration(index, instruction, WHOLE, 2);
    case SpvOpMemberDecorate:
        return add_decoration(index, instruction, second, 3);
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
        return join_group(index, instruction, instruction.opcode == SpvOpGroupMemberDecorate);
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
        return !spirv_is_constant(instruction.opcode) || add_constant(index, instruction);
    }
}

bool spirv_index_build_for(struct spirv_index *index, const uint32_t *words, size_t word_count, bool draws) {
    *index = (struct spirv_index){
        .words = words, .word_count = word_count, .functions_offset = SPIRV_HEADER_WORDS, .is_for_drawing = draws};
    if (!spirv_has_header(words, word_count))
        return false;
    map_reserve(&index->facts, (size_t)min_of((int64_t)word_count / USUAL_WORDS_PER_FACT, USUAL_MOST_FACTS));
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
    return index->entry_points.count > 0;
}

bool spirv_index_build(struct spirv_index *index, const uint32_t *words, size_t word_count) {
    return spirv_index_build_for(index, words, word_count, false);
}

void spirv_index_free(struct spirv_index *index) {
    map_free(&index->facts);
    ARRAY_FREE(&index->entry_points);
    ARRAY_FREE(&index->variables);
}

bool spirv_index_member(const struct spirv_index *index, uint32_t structure, uint32_t member, enum spirv_fact_kind kind,
                        uint32_t *value) {
    if (find_fact(index, structure, member, kind, value))
        return true;
    uint32_t group = 0;
    for (uint32_t i = FIRST_GROUP;
         index->has_groups && i < KIND_COUNT && find_fact(index, structure, member, i, &group); i++)
        if (find_fact(index, group, WHOLE, kind, value))
            return true;
    return false;
}

bool spirv_index_value(const struct spirv_index *index, uint32_t id, enum spirv_fact_kind kind, uint32_t *value) {
    return spirv_index_member(index, id, WHOLE, kind, value);
}

struct spirv_instruction spirv_index_instruction(const struct spirv_index *index, uint32_t id,
                                                 enum spirv_fact_kind kind) {
    uint32_t offset = (uint32_t)index->word_count;
    find_fact(index, id, WHOLE, kind, &offset);
    return spirv_instruction_at(index->words, index->word_count, offset);
}

uint32_t spirv_index_held_type(const struct spirv_index *index, struct spirv_instruction variable) {
    return variable.opcode == SPIRV_OP_UNTYPED_VARIABLE
               ? spirv_word(variable, 4)
               : spirv_word(spirv_index_definition(index, spirv_word(variable, 1)), 3);
}

const char *spirv_index_string(const struct spirv_index *index, uint32_t id) {
    const struct spirv_instruction string = spirv_index_definition(index, id);
    return string.opcode == SpvOpString ? spirv_string(string, 2) : "";
}

const char *spirv_index_name(const struct spirv_index *index, uint32_t id) {
    return spirv_string(spirv_index_instruction(index, id, SPIRV_FACT_NAME), 2);
}
