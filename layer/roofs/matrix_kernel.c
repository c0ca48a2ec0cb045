#include "roofs/matrix_kernel.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

#include "spirv/rewrite/editor.h"

/* Of SPV_KHR_cooperative_matrix, which is newer than the headers. */
enum {
    CAPABILITY_MATRIX = 6022,
    OP_MATRIX_TYPE = 4456,
    OP_MATRIX_LOAD = 4457,
    OP_MATRIX_STORE = 4458,
    OP_MATRIX_MULTIPLY_ADD = 4459,
    ALL_SIGNED = 0xf,
};

enum {
    VECTOR_BYTES = 16, /* the buffer is an array of vectors */
};

/* The ids that are used from afar. */
// clang-format off
enum {
    MAIN = 1, VOID, FUNCTION, BOOL, UINT, VECTOR, VECTORS, BLOCK, BLOCK_POINTER, VECTOR_POINTER, BUFFER,
    PUSH_BLOCK, PUSH_POINTER, WORD_POINTER, PUSH, OPERAND, SUM, A_TYPE, B_TYPE, C_TYPE,
    ZERO, ONE, TWO, THREE, SCOPE, M, N, K, A_STRIDE, C_STRIDE, STEP,
    ENTRY, HEADER, BODY, AGAIN, DONE, STORE, END, ROUND, NEXT_ROUND, A, B,
    FIRST_SUMS, SUMS = FIRST_SUMS + 4, NEXT_SUMS = SUMS + 4, FIRST_FREE = NEXT_SUMS + 4
};
// clang-format on

struct assembly {
    const struct matrix_shape *shape;
    uint32_t *words;
    size_t count;
    uint32_t bound;
};

static void add(struct assembly *code, uint32_t opcode, const uint32_t *operands, size_t count) {
    code->words[code->count++] = (uint32_t)(count + 1) << SpvWordCountShift | opcode;
    for (size_t i = 0; i < count; i++)
        code->words[code->count++] = operands[i];
}

#define ADD(opcode, ...) add(code, opcode, SPIRV_OPERANDS(__VA_ARGS__))

/* Ends the instruction that starts at `start` with a string. */
static void add_text(struct assembly *code, size_t start, const char *text) {
    const size_t count = strlen(text) / sizeof(uint32_t) + 1;
    code->words[code->count + count - 1] = 0;
    memcpy(&code->words[code->count], text, strlen(text) + 1);
    code->words[start] += (uint32_t)count << SpvWordCountShift;
    code->count += count;
}

static void add_extension(struct assembly *code, const char *name) {
    add(code, SpvOpExtension, NULL, 0);
    add_text(code, code->count - 1, name);
}

static void add_preamble(struct assembly *code) {
    ADD(SpvOpCapability, SpvCapabilityShader);
    ADD(SpvOpCapability, SpvCapabilityVulkanMemoryModel);
    ADD(SpvOpCapability, CAPABILITY_MATRIX);
    ADD(SpvOpCapability, code->shape->operand == COMPONENT_FP16 ? SpvCapabilityFloat16 : SpvCapabilityInt8);
    add_extension(code, "SPV_KHR_cooperative_matrix");
    add_extension(code, "SPV_KHR_vulkan_memory_model");
    ADD(SpvOpMemoryModel, SpvAddressingModelLogical, SpvMemoryModelVulkan);
    ADD(SpvOpEntryPoint, SpvExecutionModelGLCompute, MAIN);
    add_text(code, code->count - 3, "main");
    ADD(SpvOpExecutionMode, MAIN, SpvExecutionModeLocalSize, code->shape->lanes, 1, 1);
    ADD(SpvOpDecorate, VECTORS, SpvDecorationArrayStride, VECTOR_BYTES);
    ADD(SpvOpDecorate, BLOCK, SpvDecorationBlock);
    ADD(SpvOpMemberDecorate, BLOCK, 0, SpvDecorationOffset, 0);
    ADD(SpvOpDecorate, BUFFER, SpvDecorationDescriptorSet, 0);
    ADD(SpvOpDecorate, BUFFER, SpvDecorationBinding, 0);
    ADD(SpvOpDecorate, PUSH_BLOCK, SpvDecorationBlock);
    ADD(SpvOpMemberDecorate, PUSH_BLOCK, 0, SpvDecorationOffset, 0);
    ADD(SpvOpMemberDecorate, PUSH_BLOCK, 1, SpvDecorationOffset, 4);
}

static void add_interface(struct assembly *code) {
    ADD(SpvOpTypeVoid, VOID);
    ADD(SpvOpTypeFunction, FUNCTION, VOID);
    ADD(SpvOpTypeBool, BOOL);
    ADD(SpvOpTypeInt, UINT, 32, 0);
    ADD(SpvOpTypeVector, VECTOR, UINT, 4);
    ADD(SpvOpTypeRuntimeArray, VECTORS, VECTOR);
    ADD(SpvOpTypeStruct, BLOCK, VECTORS);
    ADD(SpvOpTypePointer, BLOCK_POINTER, SpvStorageClassStorageBuffer, BLOCK);
    ADD(SpvOpTypePointer, VECTOR_POINTER, SpvStorageClassStorageBuffer, VECTOR);
    ADD(SpvOpVariable, BLOCK_POINTER, BUFFER, SpvStorageClassStorageBuffer);
    ADD(SpvOpTypeStruct, PUSH_BLOCK, UINT, UINT);
    ADD(SpvOpTypePointer, PUSH_POINTER, SpvStorageClassPushConstant, PUSH_BLOCK);
    ADD(SpvOpTypePointer, WORD_POINTER, SpvStorageClassPushConstant, UINT);
    ADD(SpvOpVariable, PUSH_POINTER, PUSH, SpvStorageClassPushConstant);
}

static uint32_t vectors_for(uint32_t bytes) {
    return (bytes + VECTOR_BYTES - 1) / VECTOR_BYTES;
}

static void add_matrix_types(struct assembly *code) {
    const struct matrix_shape *shape = code->shape;
    const uint32_t a_stride = vectors_for(shape->k * (shape->operand == COMPONENT_FP16 ? 2 : 1));
    const uint32_t step = a_stride * (shape->m > shape->n ? shape->m : shape->n);
    const uint32_t constants[] = {
        0, 1, 2, 3, shape->scope, shape->m, shape->n, shape->k, a_stride, vectors_for(shape->n * 4), step};
    for (uint32_t id = ZERO; id <= STEP; id++)
        ADD(SpvOpConstant, UINT, id, constants[id - ZERO]);
    if (shape->operand == COMPONENT_FP16)
        ADD(SpvOpTypeFloat, OPERAND, 16);
    else
        ADD(SpvOpTypeInt, OPERAND, 8, 1);
    if (shape->sum == COMPONENT_FP32)
        ADD(SpvOpTypeFloat, SUM, 32);
    else if (shape->sum == COMPONENT_INT32)
        ADD(SpvOpTypeInt, SUM, 32, 1);
    ADD(OP_MATRIX_TYPE, A_TYPE, OPERAND, SCOPE, M, K, ZERO);
    ADD(OP_MATRIX_TYPE, B_TYPE, OPERAND, SCOPE, K, N, ONE);
    ADD(OP_MATRIX_TYPE, C_TYPE, shape->sum == shape->operand ? OPERAND : SUM, SCOPE, M, N, TWO);
}

static uint32_t add_value(struct assembly *code, uint32_t opcode, uint32_t type, uint32_t left, uint32_t right) {
    ADD(opcode, type, code->bound, left, right);
    return code->bound++;
}

static uint32_t add_push_word(struct assembly *code, uint32_t member) {
    const uint32_t pointer = add_value(code, SpvOpAccessChain, WORD_POINTER, PUSH, member);
    ADD(SpvOpLoad, UINT, code->bound, pointer);
    return code->bound++;
}

/* The buffer holds operands one after another. */
static uint32_t add_place(struct assembly *code, uint32_t operand) {
    const uint32_t vector = add_value(code, SpvOpIMul, UINT, operand, STEP);
    ADD(SpvOpAccessChain, VECTOR_POINTER, code->bound, BUFFER, ZERO, vector);
    return code->bound++;
}

/* A lies by rows and B by columns, which suits matrix units best. */
static void add_loads(struct assembly *code, uint32_t round) {
    const uint32_t first = add_value(code, SpvOpBitwiseAnd, UINT, round, THREE);
    const uint32_t a = add_place(code, first), b = add_place(code, add_value(code, SpvOpIAdd, UINT, first, THREE));
    ADD(OP_MATRIX_LOAD, A_TYPE, A, a, ZERO, A_STRIDE);
    ADD(OP_MATRIX_LOAD, B_TYPE, B, b, ONE, A_STRIDE);
}

static void add_loop(struct assembly *code, uint32_t rounds) {
    const struct matrix_shape *shape = code->shape;
    ADD(SpvOpBranch, HEADER);
    ADD(SpvOpLabel, HEADER);
    ADD(SpvOpPhi, UINT, ROUND, ZERO, ENTRY, NEXT_ROUND, AGAIN);
    for (uint32_t i = 0; i < shape->products; i++)
        ADD(SpvOpPhi, C_TYPE, SUMS + i, FIRST_SUMS + i, ENTRY, NEXT_SUMS + i, AGAIN);
    const uint32_t goes_on = add_value(code, SpvOpULessThan, BOOL, ROUND, rounds);
    ADD(SpvOpLoopMerge, DONE, AGAIN, SpvLoopControlMaskNone);
    ADD(SpvOpBranchConditional, goes_on, BODY, DONE);
    ADD(SpvOpLabel, BODY);
    if (shape->reloads)
        add_loads(code, ROUND);
    for (uint32_t i = 0; i < shape->products; i++)
        ADD(OP_MATRIX_MULTIPLY_ADD, C_TYPE, NEXT_SUMS + i, A, B, SUMS + i,
            shape->operand == COMPONENT_FP16 ? 0 : ALL_SIGNED);
    ADD(SpvOpBranch, AGAIN);
    ADD(SpvOpLabel, AGAIN);
    ADD(SpvOpIAdd, UINT, NEXT_ROUND, ROUND, ONE);
    ADD(SpvOpBranch, HEADER);
    ADD(SpvOpLabel, DONE);
}

/* Each sum starts from a place of its own, so that no compiler can merge two of them. */
static void add_main(struct assembly *code) {
    uint32_t places[4];
    ADD(SpvOpFunction, VOID, MAIN, SpvFunctionControlMaskNone, FUNCTION);
    ADD(SpvOpLabel, ENTRY);
    const uint32_t never = add_push_word(code, ZERO), rounds = add_push_word(code, ONE);
    for (uint32_t i = 0; i < code->shape->products; i++) {
        places[i] = add_place(code, ZERO + i);
        ADD(OP_MATRIX_LOAD, C_TYPE, FIRST_SUMS + i, places[i], ZERO, C_STRIDE);
    }
    if (!code->shape->reloads)
        add_loads(code, ZERO);
    add_loop(code, rounds);
    const uint32_t stores = add_value(code, SpvOpINotEqual, BOOL, never, ZERO);
    ADD(SpvOpSelectionMerge, END, SpvSelectionControlMaskNone);
    ADD(SpvOpBranchConditional, stores, STORE, END);
    ADD(SpvOpLabel, STORE);
    for (uint32_t i = 0; i < code->shape->products; i++)
        ADD(OP_MATRIX_STORE, places[i], SUMS + i, ZERO, C_STRIDE);
    ADD(SpvOpBranch, END);
    ADD(SpvOpLabel, END);
    add(code, SpvOpReturn, NULL, 0);
    add(code, SpvOpFunctionEnd, NULL, 0);
}

size_t matrix_kernel_assemble(const struct matrix_shape *shape, uint32_t words[MATRIX_KERNEL_WORDS]) {
    struct assembly code = {shape, words, SPIRV_HEADER_WORDS, FIRST_FREE};
    add_preamble(&code);
    add_interface(&code);
    add_matrix_types(&code);
    add_main(&code);
    memcpy(words, (const uint32_t[]){SpvMagicNumber, 0x10300, 0, code.bound, 0}, SPIRV_HEADER_WORDS * sizeof *words);
    return code.count * sizeof *words;
}
