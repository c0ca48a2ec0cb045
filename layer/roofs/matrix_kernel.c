#include "roofs/matrix_kernel.h"

#include "spirv/rewrite/editor.h"

enum {
    VECTOR_BYTES = 16, /* the buffer is an array of vectors */
    ALL_SIGNED = 0xf,  /* the operands of a product */
    WITH_VIEW = 1,     /* of a load from a tensor */
};

/* The ids that several functions use. */
// clang-format off
enum {
    MAIN = 1, VOID, FUNCTION, BOOL, UINT, VECTOR, VECTORS, BLOCK, BLOCK_POINTER, VECTOR_POINTER, BUFFER,
    PUSH_BLOCK, PUSH_POINTER, WORD_POINTER, PUSH, OPERAND, SUM, A_TYPE, B_TYPE, C_TYPE,
    ZERO, ONE, TWO, THREE, SCOPE, M, N, K, A_STRIDE, C_STRIDE, ROWS, COLUMNS, STEP,
    NO, LAYOUT_TYPE, VIEW_TYPE, LAYOUT, TRANSPOSED, NO_A, NO_B,
    ENTRY, HEADER, BODY, AGAIN, DONE, STORE, END, ROUND, NEXT_ROUND,
    A, B = A + 4, FIRST_SUMS = B + 4, SUMS = FIRST_SUMS + 4, NEXT_SUMS = SUMS + 4, FIRST_FREE = NEXT_SUMS + 4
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

static void add_extension(struct assembly *code, const char *name) {
    uint32_t text[8] = {0};
    memcpy(text, name, strlen(name) + 1);
    add(code, SpvOpExtension, text, strlen(name) / sizeof *text + 1);
}

/* Subgroups need several independent sums to hide their latency. A workgroup's one sum fills its registers. */
static uint32_t sum_count(const struct matrix_shape *shape) {
    return shape->scope == MATRIX_SCOPE_SUBGROUP && !shape->is_tiled ? MATRIX_PRODUCTS : 1;
}

static void add_preamble(struct assembly *code) {
    ADD(SpvOpCapability, SpvCapabilityShader);
    ADD(SpvOpCapability, SpvCapabilityVulkanMemoryModel);
    ADD(SpvOpCapability, SPIRV_CAPABILITY_MATRICES);
    ADD(SpvOpCapability, code->shape->operand == COMPONENT_FP16 ? SpvCapabilityFloat16 : SpvCapabilityInt8);
    if (code->shape->is_tiled) {
        ADD(SpvOpCapability, SPIRV_CAPABILITY_TENSOR_LOADS);
        ADD(SpvOpCapability, SPIRV_CAPABILITY_TENSORS);
        add_extension(code, "SPV_NV_cooperative_matrix2");
        add_extension(code, "SPV_NV_tensor_addressing");
    }
    add_extension(code, "SPV_KHR_cooperative_matrix");
    add_extension(code, "SPV_KHR_vulkan_memory_model");
    ADD(SpvOpMemoryModel, SpvAddressingModelLogical, SpvMemoryModelVulkan);
    const uint32_t entry_point[] = {
        SpvExecutionModelGLCompute, MAIN, 'm' | 'a' << 8 | 'i' << 16 | 'n' << 24, 0, BUFFER, PUSH};
    add(code, SpvOpEntryPoint, entry_point, code->shape->is_tiled ? 6 : 4); /* newer versions list every variable */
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
    const uint32_t rows = shape->m > shape->n ? shape->m : shape->n;
    const uint32_t constants[] = {0,
                                  1,
                                  2,
                                  3,
                                  shape->scope,
                                  shape->m,
                                  shape->n,
                                  shape->k,
                                  a_stride,
                                  vectors_for(shape->n * 4),
                                  rows,
                                  16 * shape->k,
                                  a_stride * rows};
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
    ADD(SPIRV_OP_TYPE_MATRIX, A_TYPE, OPERAND, SCOPE, M, K, ZERO);
    ADD(SPIRV_OP_TYPE_MATRIX, B_TYPE, OPERAND, SCOPE, K, N, ONE);
    ADD(SPIRV_OP_TYPE_MATRIX, C_TYPE, shape->sum == shape->operand ? OPERAND : SUM, SCOPE, M, N, TWO);
    if (shape->is_tiled) {
        ADD(SpvOpConstantFalse, BOOL, NO);
        ADD(SPIRV_OP_TYPE_LAYOUT, LAYOUT_TYPE, TWO, ZERO);
        ADD(SPIRV_OP_TYPE_VIEW, VIEW_TYPE, TWO, NO, ONE, ZERO);
    }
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
static void add_held_operands(struct assembly *code) {
    const uint32_t a = add_place(code, ZERO), b = add_place(code, ONE);
    ADD(SPIRV_OP_MATRIX_LOAD, A_TYPE, A, a, ZERO, A_STRIDE);
    ADD(SPIRV_OP_MATRIX_LOAD, B_TYPE, B, b, ONE, A_STRIDE);
}

/* One table, 16 tiles wide, gives the tiles of both A and B. */
static void add_table(struct assembly *code) {
    const uint32_t empty = code->bound++;
    ADD(SPIRV_OP_CREATE_LAYOUT, LAYOUT_TYPE, empty);
    ADD(SPIRV_OP_LAYOUT_SET_DIMENSION, LAYOUT_TYPE, LAYOUT, empty, ROWS, COLUMNS);
    ADD(SPIRV_OP_CREATE_VIEW, VIEW_TYPE, TRANSPOSED);
    ADD(SpvOpUndef, A_TYPE, NO_A);
    ADD(SpvOpUndef, B_TYPE, NO_B);
}

static void add_tiles(struct assembly *code, uint32_t product) {
    const uint32_t first =
        add_value(code, SpvOpShiftLeftLogical, UINT, add_value(code, SpvOpBitwiseAnd, UINT, ROUND, THREE), TWO);
    const uint32_t column =
        add_value(code, SpvOpIMul, UINT, add_value(code, SpvOpIAdd, UINT, first, ZERO + product), K);
    const uint32_t table = add_place(code, ZERO), a_slice = code->bound++, b_slice = code->bound++;
    ADD(SPIRV_OP_LAYOUT_SLICE, LAYOUT_TYPE, a_slice, LAYOUT, ZERO, M, column, K);
    ADD(SPIRV_OP_LAYOUT_SLICE, LAYOUT_TYPE, b_slice, LAYOUT, ZERO, N, column, K);
    ADD(SPIRV_OP_TENSOR_LOAD, A_TYPE, A + product, table, NO_A, a_slice, 0, 0);
    ADD(SPIRV_OP_TENSOR_LOAD, B_TYPE, B + product, table, NO_B, b_slice, 0, WITH_VIEW, TRANSPOSED);
}

/* Product i adds to sum i; or to the one before it, where there is only one sum. */
static void add_loop(struct assembly *code, uint32_t rounds) {
    const struct matrix_shape *shape = code->shape;
    const uint32_t sums = sum_count(shape);
    ADD(SpvOpBranch, HEADER);
    ADD(SpvOpLabel, HEADER);
    ADD(SpvOpPhi, UINT, ROUND, ZERO, ENTRY, NEXT_ROUND, AGAIN);
    for (uint32_t i = 0; i < sums; i++)
        ADD(SpvOpPhi, C_TYPE, SUMS + i, FIRST_SUMS + i, ENTRY, NEXT_SUMS + MATRIX_PRODUCTS - sums + i, AGAIN);
    const uint32_t goes_on = add_value(code, SpvOpULessThan, BOOL, ROUND, rounds);
    ADD(SpvOpLoopMerge, DONE, AGAIN, SpvLoopControlMaskNone);
    ADD(SpvOpBranchConditional, goes_on, BODY, DONE);
    ADD(SpvOpLabel, BODY);
    for (uint32_t i = 0; i < MATRIX_PRODUCTS; i++) {
        const uint32_t tile = shape->is_tiled ? i : 0;
        if (shape->is_tiled)
            add_tiles(code, i);
        ADD(SPIRV_OP_MATRIX_MUL_ADD, C_TYPE, NEXT_SUMS + i, A + tile, B + tile, i < sums ? SUMS + i : NEXT_SUMS + i - 1,
            shape->operand == COMPONENT_FP16 ? 0 : ALL_SIGNED);
    }
    ADD(SpvOpBranch, AGAIN);
    ADD(SpvOpLabel, AGAIN);
    ADD(SpvOpIAdd, UINT, NEXT_ROUND, ROUND, ONE);
    ADD(SpvOpBranch, HEADER);
    ADD(SpvOpLabel, DONE);
}

/* Each sum starts from a place of its own, so that no compiler can merge two of them. */
static void add_main(struct assembly *code) {
    uint32_t places[MATRIX_PRODUCTS];
    ADD(SpvOpFunction, VOID, MAIN, SpvFunctionControlMaskNone, FUNCTION);
    ADD(SpvOpLabel, ENTRY);
    const uint32_t never = add_push_word(code, ZERO), rounds = add_push_word(code, ONE);
    for (uint32_t i = 0; i < sum_count(code->shape); i++) {
        places[i] = add_place(code, ZERO + i);
        ADD(SPIRV_OP_MATRIX_LOAD, C_TYPE, FIRST_SUMS + i, places[i], ZERO, C_STRIDE);
    }
    if (code->shape->is_tiled)
        add_table(code);
    else
        add_held_operands(code);
    add_loop(code, rounds);
    const uint32_t stores = add_value(code, SpvOpINotEqual, BOOL, never, ZERO);
    ADD(SpvOpSelectionMerge, END, SpvSelectionControlMaskNone);
    ADD(SpvOpBranchConditional, stores, STORE, END);
    ADD(SpvOpLabel, STORE);
    for (uint32_t i = 0; i < sum_count(code->shape); i++)
        ADD(SPIRV_OP_MATRIX_STORE, places[i], SUMS + i, ZERO, C_STRIDE);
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
    memcpy(words,
           (const uint32_t[]){SpvMagicNumber, shape->is_tiled ? SPIRV_VERSION_NEWEST : SPIRV_VERSION_SUBGROUPS, 0,
                              code.bound, 0},
           SPIRV_HEADER_WORDS * sizeof *words);
    return code.count * sizeof *words;
}
