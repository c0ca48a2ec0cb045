#include "spirv/count/study/work.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "spirv/count/study/study.h"

static bool is_in_memory(const struct count_kernel *kernel, uint32_t pointer) {
    const uint32_t storage_class = count_storage_class(kernel, pointer);
    return storage_class == SpvStorageClassStorageBuffer || storage_class == SpvStorageClassUniform ||
           storage_class == SpvStorageClassPhysicalStorageBuffer || storage_class == SpvStorageClassWorkgroup;
}

bool count_does_work(const struct count_kernel *kernel, const struct count_statement *statement) {
    const struct spirv_instruction instruction = statement->instruction;
    const struct count_id *result = count_id(kernel, statement->result);
    const uint32_t opcode = instruction.opcode;
    if (statement->effect == COUNT_REMARK)
        return false;
    if (count_is_removable(statement) && (!result->needed || result->same || result->is_constant))
        return false;
    if (opcode == SpvOpLoad || opcode == SpvOpStore)
        return is_in_memory(kernel, spirv_word(instruction, statement->operands.first));
    if (opcode == SpvOpCopyMemory)
        return is_in_memory(kernel, spirv_word(instruction, 1)) || is_in_memory(kernel, spirv_word(instruction, 2));
    if (opcode == SpvOpExtInst)
        return true;
    return opcode > SpvOpSampledImage && opcode != SpvOpImage && opcode != SpvOpBitcast && opcode != SpvOpCopyLogical &&
           (opcode < SpvOpPhi || opcode > SpvOpUnreachable) && !count_is_untyped_chain(opcode) &&
           opcode != SPIRV_OP_BUFFER_POINTER;
}

/* `needed` of the result's leaves are used, and the first operand has `length`. */
static uint32_t glsl_operations(uint32_t extended, uint32_t needed, uint32_t length) {
    const uint32_t dot = 2 * length - 1;
    switch (extended) {
    case GLSLstd450Fma:
        return 2 * needed;
    case GLSLstd450FMix:
    case GLSLstd450Cross:
        return 3 * needed;
    case GLSLstd450SmoothStep:
        return 7 * needed;
    case GLSLstd450Length:
        return dot + 1;
    case GLSLstd450Distance:
        return length + dot + 1;
    case GLSLstd450Normalize:
        return dot + 1 + needed;
    case GLSLstd450FaceForward:
        return dot;
    case GLSLstd450Reflect:
        return dot + 1 + 2 * needed;
    case GLSLstd450Refract:
        return dot + 8 + 3 * needed;
    case GLSLstd450Determinant: /* by cofactors, as is the next */
        return length == 4 ? 3 : length == 9 ? 14 : 45;
    case GLSLstd450MatrixInverse:
        return length == 4 ? 8 : length == 9 ? 42 : 140;
    default:
        return extended >= GLSLstd450Fract && extended <= GLSLstd450InverseSqrt ? needed : 0;
    }
}

static uint32_t float_operations(const struct count_kernel *kernel, const struct count_statement *statement,
                                 uint32_t needed) {
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t first = spirv_word(instruction, statement->operands.first), length = count_leaves_of(kernel, first);
    switch (instruction.opcode) {
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpFDiv:
    case SpvOpFRem:
    case SpvOpFMod:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar:
    case SpvOpOuterProduct:
    case SpvOpGroupNonUniformFAdd:
    case SpvOpGroupNonUniformFMul:
        return needed;
    case SPIRV_OP_FMA:
        return 2 * needed;
    case SpvOpDot:
    case SpvOpVectorTimesMatrix:
        return needed * (2 * length - 1);
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
        return needed * (2 * spirv_word(count_type_of(kernel, first), 3) - 1);
    case SpvOpExtInst:
        return spirv_word(instruction, 3) == kernel->glsl ? glsl_operations(spirv_word(instruction, 4), needed, length)
                                                          : 0;
    default:
        return 0;
    }
}

struct count_arithmetic count_arithmetic_of(const struct count_kernel *kernel,
                                            const struct count_statement *statement) {
    const struct spirv_instruction type = count_type_of(kernel, statement->result);
    struct count_arithmetic arithmetic = {.team = COUNT_TEAM_INVOCATION};
    uint32_t needed = (uint32_t)__builtin_popcountll(count_id(kernel, statement->result)->needed &
                                                     count_mask(count_leaves_of(kernel, statement->result)));
    struct spirv_instruction scalar = type;
    if (spirv_is_matrix_type(type.opcode)) {
        arithmetic.team = count_spans_workgroup(kernel, type) ? COUNT_TEAM_WORKGROUP : COUNT_TEAM_SUBGROUP;
        needed = count_matrix_elements(kernel, type);
    }
    if (spirv_is_matrix_type(type.opcode) || type.opcode == SpvOpTypeMatrix)
        scalar = count_definition(kernel, spirv_word(scalar, 2));
    if (scalar.opcode == SpvOpTypeVector)
        scalar = count_definition(kernel, spirv_word(scalar, 2));

    if (statement->instruction.opcode == SPIRV_OP_MATRIX_MUL_ADD ||
        statement->instruction.opcode == SpvOpCooperativeMatrixMulAddNV) {
        const struct spirv_instruction left = count_type_of(kernel, spirv_word(statement->instruction, 3));
        arithmetic.kind = scalar.opcode == SpvOpTypeFloat ? CAPTURE_ARITHMETIC_MATRIX : CAPTURE_ARITHMETIC_INT_MATRIX;
        arithmetic.operations = 2 * needed * count_constant(kernel, spirv_word(left, 5));
    } else if (scalar.opcode == SpvOpTypeFloat) {
        const uint32_t bits = spirv_word(scalar, 2);
        arithmetic.kind = bits == 64   ? CAPTURE_ARITHMETIC_FP64
                          : bits == 32 ? CAPTURE_ARITHMETIC_FP32
                                       : CAPTURE_ARITHMETIC_FP16;
        arithmetic.operations = float_operations(kernel, statement, needed);
    }
    return arithmetic;
}
