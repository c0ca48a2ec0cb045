/* Recognises the instructions that use a read-only pointer. */
#ifndef VKLAP_SPIRV_REWRITE_POINTERS_H
#define VKLAP_SPIRV_REWRITE_POINTERS_H

#include "spirv/rewrite/editor.h"

/* Words `first` up to `end` of an instruction. */
struct spirv_word_range {
    uint32_t first, end;
};

/* The words that may hold such a pointer. None of them is a literal, which could equal a pointer's id by chance.
 * The instructions of extensions take their pointers first, so for one that is not known these are its first words. */
static inline struct spirv_word_range spirv_pointer_operands(struct spirv_instruction instruction) {
    enum {
        OP_UNTYPED_ACCESS_CHAIN = 4419,
        OP_UNTYPED_ARRAY_LENGTH = 4425
    };
    struct spirv_word_range range = {0};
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
        range = (struct spirv_word_range){3, 4};
        break;
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized:
    case SpvOpReturnValue:
        range = (struct spirv_word_range){1, 3};
        break;
    case SpvOpFunctionCall:
    case SpvOpCompositeConstruct:
    case SpvOpSelect:
    case SpvOpPhi:
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff:
        range = (struct spirv_word_range){3, instruction.count};
        break;
    default:
        if (instruction.opcode >= OP_UNTYPED_ACCESS_CHAIN && instruction.opcode <= OP_UNTYPED_ARRAY_LENGTH)
            range = (struct spirv_word_range){3, 5};
        else if (instruction.opcode >= SPIRV_FIRST_EXTENSION_OPCODE)
            range = (struct spirv_word_range){1, 4};
    }
    range.end = range.end < instruction.count ? range.end : instruction.count;
    return range;
}

static inline bool spirv_is_access_chain(struct spirv_instruction instruction) {
    return instruction.opcode == SpvOpAccessChain || instruction.opcode == SpvOpInBoundsAccessChain;
}

#endif
