#define SPV_ENABLE_UTILITY_CODE
#include "spirv/count/study/opcodes.h"

/* Khronos's header defines it inline, so one file must hold its code. */
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType); // NOLINT(readability-redundant-*)

uint32_t count_result_position(uint32_t opcode) {
    bool has_result = false, has_type = false;
    SpvHasResultAndType((SpvOp)opcode, &has_result, &has_type);
    if (has_result || opcode < SPIRV_FIRST_EXTENSION_OPCODE)
        return has_result ? 1U + has_type : 0;
    if (opcode == SPIRV_OP_TYPE_MATRIX || opcode == SPIRV_OP_TYPE_LAYOUT || opcode == SPIRV_OP_TYPE_UNTYPED_POINTER ||
        opcode == SPIRV_OP_TYPE_BUFFER)
        return 1;
    if (opcode == SPIRV_OP_UNTYPED_VARIABLE || count_is_untyped_chain(opcode) || opcode == SPIRV_OP_FMA ||
        opcode == SPIRV_OP_MATRIX_LOAD || opcode == SPIRV_OP_MATRIX_MUL_ADD || opcode == SPIRV_OP_MATRIX_LENGTH ||
        opcode == SPIRV_OP_MATRIX_REDUCE || opcode == SPIRV_OP_TENSOR_LOAD || opcode == SPIRV_OP_MATRIX_PER_ELEMENT ||
        (opcode >= SPIRV_OP_CREATE_LAYOUT && opcode <= SPIRV_OP_LAYOUT_SET_CLAMP_VALUE) ||
        opcode == SPIRV_OP_LAYOUT_SET_BLOCK_SIZE || opcode == SPIRV_OP_MATRIX_CONVERT ||
        opcode == SPIRV_OP_MATRIX_TRANSPOSE || opcode == SPIRV_OP_BUFFER_POINTER ||
        opcode == SPIRV_OP_UNTYPED_TEXEL_POINTER || opcode == SPIRV_OP_SIZE_OF)
        return 2;
    return 0;
}

/* The position that follows the memory operands whose mask is at `position`. */
static uint32_t after_memory_operands(struct spirv_instruction instruction, uint32_t position) {
    const uint32_t with_a_word =
        SpvMemoryAccessAlignedMask | SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    return position + 1 + (uint32_t)__builtin_popcount(spirv_word(instruction, position) & with_a_word);
}

struct spirv_word_range count_callbacks(struct spirv_instruction instruction) {
    if (instruction.opcode == SPIRV_OP_MATRIX_REDUCE)
        return spirv_words_within(instruction, 5, 6);
    if (instruction.opcode == SPIRV_OP_MATRIX_PER_ELEMENT)
        return spirv_words_within(instruction, 4, 5);
    if (instruction.opcode != SPIRV_OP_TENSOR_LOAD)
        return (struct spirv_word_range){0};
    const uint32_t mask = after_memory_operands(instruction, 6), has_view = spirv_word(instruction, mask) & 1;
    return spirv_words_within(instruction, mask + 1 + has_view, instruction.count);
}
