/* Recognises the instructions that use a read-only pointer. */
#ifndef VKLAP_SPIRV_REWRITE_POINTERS_H
#define VKLAP_SPIRV_REWRITE_POINTERS_H

#include "spirv/rewrite/editor.h"

/* Words `first` up to `end` of an instruction. */
struct spirv_word_range {
    uint32_t first, end;
};

static inline struct spirv_word_range spirv_words_within(struct spirv_instruction instruction, uint32_t first,
                                                         uint32_t end) {
    return (struct spirv_word_range){first, end < instruction.count ? end : instruction.count};
}

/* The words that may hold such a pointer. None of them is a literal, which could equal a pointer's id by chance.
 * The instructions of extensions take their pointers first, so for one that is not known these are its first words. */
static inline struct spirv_word_range spirv_pointer_operands(struct spirv_instruction instruction) {
    switch (instruction.opcode) {
    case SpvOpLoad:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpCopyObject:
    case SpvOpBitcast:
    case SpvOpConvertPtrToU:
    case SpvOpArrayLength:
    case SpvOpAtomicLoad:
        return spirv_words_within(instruction, 3, 4);
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized:
    case SpvOpReturnValue:
        return spirv_words_within(instruction, 1, 3);
    case SpvOpFunctionCall:
    case SpvOpCompositeConstruct:
    case SpvOpSelect:
    case SpvOpPhi:
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff:
        return spirv_words_within(instruction, 3, instruction.count);
    default:
        if (instruction.opcode >= SPIRV_OP_UNTYPED_ACCESS_CHAIN && instruction.opcode <= SPIRV_OP_UNTYPED_ARRAY_LENGTH)
            return spirv_words_within(instruction, 3, 5);
        if (instruction.opcode >= SPIRV_FIRST_EXTENSION_OPCODE)
            return spirv_words_within(instruction, 1, 4);
        return (struct spirv_word_range){0};
    }
}

static inline bool spirv_is_access_chain(struct spirv_instruction instruction) {
    return instruction.opcode == SpvOpAccessChain || instruction.opcode == SpvOpInBoundsAccessChain;
}

#endif
