#include "spirv/rewrite/block.h"

#include "base/numbers.h"

enum {
    MAX_DEPTH = 16,
    POINTER_BYTES = 8,
    /* No member may start in the padding after an array, a matrix or a structure, which can reach this alignment. */
    MAX_ALIGNMENT_BYTES = 32,
};

#define UNKNOWN_BYTES ((uint64_t)UINT32_MAX)

/* One decoration of one member. It comes from a decoration group, unless `group` is 0. */
struct member_decoration {
    struct spirv_instruction instruction;
    uint32_t member, group;
    uint32_t next_pair; /* the position in OpGroupMemberDecorate to go on from */
};

/* Steps to the next decoration of a member of `block`. Start with a zeroed one. */
static bool next_decoration(const struct spirv_editor *editor, uint32_t block, struct member_decoration *found) {
    size_t first = found->instruction.count == 0
                       ? SPIRV_HEADER_WORDS
                       : found->instruction.offset + (found->next_pair ? 0 : found->instruction.count);
    uint32_t pair = found->next_pair ? found->next_pair : 2;
    SPIRV_EACH (instruction, editor->index.words, first, editor->offsets[SPIRV_SECTION_DECORATIONS]) {
        if ((instruction.opcode == SpvOpMemberDecorate || instruction.opcode == SpvOpMemberDecorateString) &&
            spirv_word(instruction, 1) == block) {
            *found = (struct member_decoration){instruction, spirv_word(instruction, 2), 0, 0};
            return true;
        }
        for (; instruction.opcode == SpvOpGroupMemberDecorate && pair + 1 < instruction.count; pair += 2) {
            if (instruction.words[pair] == block) {
                *found = (struct member_decoration){instruction, instruction.words[pair + 1], instruction.words[1],
                                                    pair + 2};
                return true;
            }
        }
        pair = 2;
    }
    return false;
}

static bool decoration_value(const struct spirv_editor *editor, const struct member_decoration *found,
                             uint32_t decoration, enum spirv_fact_kind kind, uint32_t *value) {
    if (found->group)
        return spirv_index_value(&editor->index, found->group, kind, value);
    *value = spirv_word(found->instruction, 4);
    return spirv_word(found->instruction, 3) == decoration;
}

struct block_member {
    struct spirv_instruction type;
    uint32_t offset_bytes, matrix_stride_bytes;
};

/* Members cannot overlap, so the one that starts last ends last. Its type has no words if none has an offset. */
static struct block_member last_member(const struct spirv_editor *editor, struct spirv_instruction block) {
    struct block_member last = {0};
    uint32_t member = UINT32_MAX, value = 0;
    for (struct member_decoration found = {0}; next_decoration(editor, spirv_word(block, 1), &found);)
        if (decoration_value(editor, &found, SpvDecorationOffset, SPIRV_FACT_OFFSET, &value) &&
            value >= last.offset_bytes) {
            member = found.member;
            last.offset_bytes = value;
        }
    for (struct member_decoration found = {0}; next_decoration(editor, spirv_word(block, 1), &found);)
        if (found.member == member &&
            decoration_value(editor, &found, SpvDecorationMatrixStride, SPIRV_FACT_MATRIX_STRIDE, &value))
            last.matrix_stride_bytes = value;
    if (member < block.count)
        last.type = spirv_index_definition(&editor->index, spirv_word(block, 2 + member));
    return last;
}

static uint64_t scalar_bytes(struct spirv_instruction type) {
    if (type.opcode == SpvOpTypeInt || type.opcode == SpvOpTypeFloat)
        return spirv_word(type, 2) / 8;
    return type.opcode == SpvOpTypePointer || type.opcode == SPIRV_OP_TYPE_UNTYPED_POINTER ? POINTER_BYTES
                                                                                           : UNKNOWN_BYTES;
}

static uint64_t array_bytes(const struct spirv_index *index, struct spirv_instruction array) {
    struct spirv_instruction length = spirv_index_definition(index, spirv_word(array, 3));
    uint32_t stride_bytes = 0;
    if (length.opcode != SpvOpConstant || spirv_word(length, 4) != 0 ||
        !spirv_index_value(index, spirv_word(array, 1), SPIRV_FACT_ARRAY_STRIDE, &stride_bytes))
        return UNKNOWN_BYTES;
    return (uint64_t)spirv_word(length, 3) * stride_bytes;
}

/* For any type but a structure. A matrix is taken as square, which covers both row-major and column-major. */
static uint64_t member_bytes(const struct spirv_index *index, struct block_member member) {
    struct spirv_instruction part = spirv_index_definition(index, spirv_word(member.type, 2));
    uint32_t count = spirv_word(member.type, 3);
    switch (member.type.opcode) {
    case SpvOpTypeVector:
        return scalar_bytes(part) * count;
    case SpvOpTypeMatrix:
        return (uint64_t)max_of(count, spirv_word(part, 3)) * member.matrix_stride_bytes;
    case SpvOpTypeArray:
        return array_bytes(index, member.type);
    default:
        return scalar_bytes(member.type);
    }
}

/* Only vectors of 64-bit values are aligned to more than 16 bytes. */
static uint32_t greatest_alignment_bytes(const struct spirv_editor *editor) {
    SPIRV_EACH_GLOBAL (type, editor)
        if (type.opcode == SpvOpTypeVector && spirv_word(type, 3) > 2 &&
            scalar_bytes(spirv_index_definition(&editor->index, spirv_word(type, 2))) > sizeof(uint32_t))
            return MAX_ALIGNMENT_BYTES;
    return MAX_ALIGNMENT_BYTES / 2;
}

uint32_t spirv_block_end_bytes(const struct spirv_editor *editor, struct spirv_instruction block) {
    struct block_member member = last_member(editor, block);
    bool is_padded = member.type.opcode == SpvOpTypeStruct || member.type.opcode == SpvOpTypeArray ||
                     member.type.opcode == SpvOpTypeMatrix;
    uint64_t end_bytes = member.offset_bytes;
    for (uint32_t depth = 0; member.type.opcode == SpvOpTypeStruct && depth < MAX_DEPTH; depth++) {
        member = last_member(editor, member.type);
        end_bytes += member.offset_bytes;
    }
    end_bytes = sum_saturating(end_bytes, member_bytes(&editor->index, member));
    uint32_t alignment_bytes = is_padded ? greatest_alignment_bytes(editor) : 1;
    if (end_bytes > UNKNOWN_BYTES - alignment_bytes)
        return UINT32_MAX;
    return ((uint32_t)end_bytes + alignment_bytes - 1) / alignment_bytes * alignment_bytes;
}

void spirv_block_copy_decorations(struct spirv_editor *editor, uint32_t block, uint32_t copy) {
    for (struct member_decoration found = {0}; next_decoration(editor, block, &found);) {
        if (found.group) {
            SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, SpvOpGroupMemberDecorate, found.group, copy, found.member);
        } else {
            SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, found.instruction.opcode, copy);
            spirv_editor_extend_from(editor, found.instruction, 2);
        }
    }
}
