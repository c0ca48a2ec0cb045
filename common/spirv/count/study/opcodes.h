/* What the counting pass knows of instructions, some of which are newer than the oldest headers that we build with. */
#ifndef VKLAP_SPIRV_COUNT_STUDY_OPCODES_H
#define VKLAP_SPIRV_COUNT_STUDY_OPCODES_H

#include "spirv/rewrite/pointers.h"

enum {
    COUNT_OP_UNTYPED_ACCESS_CHAIN = 4419,
    COUNT_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN = 4420,
    COUNT_OP_UNTYPED_PTR_ACCESS_CHAIN = 4423,
    COUNT_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN = 4424,
    COUNT_OP_FMA = 4427,
    COUNT_OP_TYPE_MATRIX = 4456, /* a cooperative one, as in all these names */
    COUNT_OP_MATRIX_LOAD = 4457,
    COUNT_OP_MATRIX_STORE = 4458,
    COUNT_OP_MATRIX_MUL_ADD = 4459,
    COUNT_OP_MATRIX_LENGTH = 4460,
    COUNT_OP_TYPE_BUFFER = 5115, /* these four are for descriptor heaps */
    COUNT_OP_BUFFER_POINTER = 5119,
    COUNT_OP_UNTYPED_TEXEL_POINTER = 5126,
    COUNT_OP_SIZE_OF = 5129,
    COUNT_OP_MATRIX_CONVERT = 5293,
    COUNT_OP_MATRIX_REDUCE = 5366,
    COUNT_OP_TENSOR_LOAD = 5367,
    COUNT_OP_TENSOR_STORE = 5368,
    COUNT_OP_MATRIX_PER_ELEMENT = 5369,
    COUNT_OP_TYPE_LAYOUT = 5370, /* of a tensor */
    COUNT_OP_CREATE_LAYOUT = 5372,
    COUNT_OP_LAYOUT_SET_DIMENSION = 5373,
    COUNT_OP_LAYOUT_SET_STRIDE = 5374,
    COUNT_OP_LAYOUT_SLICE = 5375,
    COUNT_OP_LAYOUT_SET_CLAMP_VALUE = 5376,
    COUNT_OP_LAYOUT_SET_BLOCK_SIZE = 5384,
    COUNT_OP_MATRIX_TRANSPOSE = 5390,
};

static inline bool count_is_untyped_chain(uint32_t opcode) {
    return opcode == COUNT_OP_UNTYPED_ACCESS_CHAIN || opcode == COUNT_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN ||
           opcode == COUNT_OP_UNTYPED_PTR_ACCESS_CHAIN || opcode == COUNT_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN;
}

static inline bool count_is_atomic(uint32_t opcode) {
    return (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) || opcode == SpvOpAtomicFMinEXT ||
           opcode == SpvOpAtomicFMaxEXT || opcode == SpvOpAtomicFAddEXT;
}

static inline bool count_is_matrix_type(uint32_t opcode) {
    return opcode == COUNT_OP_TYPE_MATRIX || opcode == SpvOpTypeCooperativeMatrixNV;
}

/* The position of an instruction's result: 2 after a type, 1 with none, and 0 if it has none or is not known. */
uint32_t count_result_position(uint32_t opcode);

/* The position that follows the memory operands whose mask is at `position`. */
uint32_t count_after_memory_operands(struct spirv_instruction instruction, uint32_t position);

/* The words that name the functions which a driver calls for the elements of a cooperative matrix. */
struct spirv_word_range count_callbacks(struct spirv_instruction instruction);

/* The words that may be values which the instruction uses. Of a rare instruction, some may be literals. */
struct spirv_word_range count_operands(struct spirv_instruction instruction, uint32_t result_position);

#endif
