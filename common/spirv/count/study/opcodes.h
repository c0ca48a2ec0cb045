/* What the counting pass knows of instructions. */
#ifndef VKLAP_SPIRV_COUNT_STUDY_OPCODES_H
#define VKLAP_SPIRV_COUNT_STUDY_OPCODES_H

#include "spirv/rewrite/pointers.h"

static inline bool count_is_untyped_chain(uint32_t opcode) {
    return opcode == SPIRV_OP_UNTYPED_ACCESS_CHAIN || opcode == SPIRV_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN ||
           opcode == SPIRV_OP_UNTYPED_PTR_ACCESS_CHAIN || opcode == SPIRV_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN;
}

/* The position of an instruction's result: 2 after a type, 1 with none, and 0 if it has none or is not known. */
uint32_t count_result_position(uint32_t opcode);

/* The words that name the functions which a driver calls for the elements of a cooperative matrix. */
struct spirv_word_range count_callbacks(struct spirv_instruction instruction);

#endif
