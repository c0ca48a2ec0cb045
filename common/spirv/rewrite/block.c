#include "spirv/rewrite/block.h"

#include "base/numbers.h"

enum {
    MAX_DEPTH = 16,
    POINTER_BYTES = 8,
    /* No member may start in the padding after an array, a matrix or a structure, which can reach this alignment. */
    MAX_ALIGNMENT_BYTES = 32,
};

#define UNKNOWN_BYTES ((uint64_t)UINT32_MAX)

struct block_member {
    struct spirv_instruction type;
    uint32_t offset_bytes, matrix_stride_bytes;
};

/* Members cannot overlap, so the one that starts last ends last. Its type has no words if none has an offset. */
static struct block_member last_member(const struct spirv_index *index, struct spirv_instruction block) {
    struct block_member last = {0};
    for (uint32_t member = 0, offset_bytes = 0; member + 2 < block.count; member++) {
        if (!spirv_index_member(index, block.words[1], member, SPIRV_FACT_OFFSET, &offset_bytes) ||
            offset_bytes < last.offset_bytes)
            continue;
        last = (struct block_member){spirv_index_definition(index, block.words[2 + member]), offset_bytes, 0};
        spirv_index_member(index, block.words[1], member, SPIRV_FACT_MATRIX_STRIDE, &last.matrix_stride_bytes);
    }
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
static uint32_t greatest_alignment_bytes(const struct spirv_index *index) {
    SPIRV_EACH_GLOBAL (type, index)
        if (type.opcode == SpvOpTypeVector && spirv_word(type, 3) > 2 &&
            scalar_bytes(spirv_index_definition(index, spirv_word(type, 2))) > sizeof(uint32_t))
            return MAX_ALIGNMENT_BYTES;
    return MAX_ALIGNMENT_BYTES / 2;
}

uint32_t spirv_block_end_bytes(const struct spirv_index *index, struct spirv_instruction block) {
    struct block_member member = last_member(index, block);
    bool is_padded = member.type.opcode == SpvOpTypeStruct || member.type.opcode == SpvOpTypeArray ||
                     member.type.opcode == SpvOpTypeMatrix;
    uint64_t end_bytes = member.offset_bytes;
    for (uint32_t depth = 0; member.type.opcode == SpvOpTypeStruct && depth < MAX_DEPTH; depth++) {
        member = last_member(index, member.type);
        end_bytes += member.offset_bytes;
    }
    end_bytes = sum_saturating(end_bytes, member_bytes(index, member));
    uint32_t alignment_bytes = is_padded ? greatest_alignment_bytes(index) : 1;
    if (end_bytes > UNKNOWN_BYTES - alignment_bytes)
        return UINT32_MAX;
    return ((uint32_t)end_bytes + alignment_bytes - 1) / alignment_bytes * alignment_bytes;
}

void spirv_block_copy_decorations(struct spirv_editor *editor, uint32_t block, uint32_t copy) {
    SPIRV_EACH (old, editor->index.words, SPIRV_HEADER_WORDS, editor->offsets[SPIRV_SECTION_DECORATIONS]) {
        if ((old.opcode == SpvOpMemberDecorate || old.opcode == SpvOpMemberDecorateString) &&
            spirv_word(old, 1) == block) {
            SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, old.opcode, copy);
            spirv_editor_extend_from(editor, old, 2);
        }
        for (uint32_t i = 2; old.opcode == SpvOpGroupMemberDecorate && i + 1 < old.count; i += 2)
            if (old.words[i] == block)
                SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, old.opcode, old.words[1], copy, old.words[i + 1]);
    }
}
