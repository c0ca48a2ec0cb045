#define SPV_ENABLE_UTILITY_CODE
#include "spirv/count/study/opcodes.h"

/* Khronos's header defines it inline, so one file must hold its code. */
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType); // NOLINT(readability-redundant-*)

uint32_t count_result_position(uint32_t opcode) {
    if (opcode == COUNT_OP_TYPE_MATRIX || opcode == COUNT_OP_TYPE_LAYOUT || opcode == SPIRV_OP_TYPE_UNTYPED_POINTER ||
        opcode == COUNT_OP_TYPE_BUFFER)
        return 1;
    if (opcode == COUNT_OP_MATRIX_STORE || opcode == COUNT_OP_TENSOR_STORE)
        return 0;
    if (opcode == SPIRV_OP_UNTYPED_VARIABLE || count_is_untyped_chain(opcode) || opcode == COUNT_OP_FMA ||
        (opcode >= COUNT_OP_MATRIX_LOAD && opcode <= COUNT_OP_MATRIX_LENGTH) ||
        (opcode >= COUNT_OP_MATRIX_REDUCE && opcode <= COUNT_OP_MATRIX_PER_ELEMENT) ||
        (opcode >= COUNT_OP_CREATE_LAYOUT && opcode <= COUNT_OP_LAYOUT_SET_CLAMP_VALUE) ||
        opcode == COUNT_OP_LAYOUT_SET_BLOCK_SIZE || opcode == COUNT_OP_MATRIX_CONVERT ||
        opcode == COUNT_OP_MATRIX_TRANSPOSE || opcode == COUNT_OP_BUFFER_POINTER ||
        opcode == COUNT_OP_UNTYPED_TEXEL_POINTER || opcode == COUNT_OP_SIZE_OF)
        return 2;
    bool has_result = false, has_type = false;
    SpvHasResultAndType((SpvOp)opcode, &has_result, &has_type);
    return has_result ? 1U + has_type : 0;
}

uint32_t count_after_memory_operands(struct spirv_instruction instruction, uint32_t position) {
    const uint32_t with_a_word =
        SpvMemoryAccessAlignedMask | SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    return position + 1 + (uint32_t)__builtin_popcount(spirv_word(instruction, position) & with_a_word);
}

static struct spirv_word_range within(struct spirv_instruction instruction, uint32_t first, uint32_t end) {
    return (struct spirv_word_range){first, end < instruction.count ? end : instruction.count};
}

struct spirv_word_range count_callbacks(struct spirv_instruction instruction) {
    if (instruction.opcode == COUNT_OP_MATRIX_REDUCE)
        return within(instruction, 5, 6);
    if (instruction.opcode == COUNT_OP_MATRIX_PER_ELEMENT)
        return within(instruction, 4, 5);
    if (instruction.opcode != COUNT_OP_TENSOR_LOAD)
        return (struct spirv_word_range){0};
    const uint32_t mask = count_after_memory_operands(instruction, 6), has_view = spirv_word(instruction, mask) & 1;
    return within(instruction, mask + 1 + has_view, instruction.count);
}

struct spirv_word_range count_operands(struct spirv_instruction instruction, uint32_t result_position) {
    switch (instruction.opcode) {
    case SpvOpLine:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpBranch:
    case SpvOpFunction:
        return (struct spirv_word_range){0};
    case SpvOpBranchConditional:
    case SpvOpSwitch:
        return within(instruction, 1, 2);
    case SpvOpStore:
    case SpvOpCopyMemory:
        return within(instruction, 1, 3);
    case SpvOpLoad:
    case SpvOpCompositeExtract:
    case SpvOpArrayLength:
        return within(instruction, 3, 4);
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle:
        return within(instruction, 3, 5);
    case SpvOpVariable:
        return within(instruction, 4, 5);
    case SpvOpExtInst:
        return within(instruction, 5, instruction.count);
    default:
        return within(instruction, result_position + 1, instruction.count);
    }
}
