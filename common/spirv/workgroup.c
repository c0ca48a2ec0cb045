#include "spirv/workgroup.h"

#include <string.h>

enum {
    MAX_STEPS = 96
};

struct compiler {
    const struct spirv_index *index;
    struct spirv_step steps[MAX_STEPS];
    uint32_t step_count;
    uint32_t visits; /* bounds the work, and the recursion, on constants that refer to themselves */
};

/* 0 for an operation that we do not evaluate. */
static uint8_t operands_taken(uint32_t opcode) {
    switch (opcode) {
    case SpvOpSNegate:
    case SpvOpNot:
    case SpvOpLogicalNot:
    case SpvOpUConvert:
    case SpvOpSConvert:
        return 1;
    case SpvOpSelect:
        return 3;
    default:
        return (opcode >= SpvOpIAdd && opcode <= SpvOpSMod) ||
                       (opcode >= SpvOpLogicalEqual && opcode <= SpvOpSLessThanEqual) ||
                       (opcode >= SpvOpShiftRightLogical && opcode <= SpvOpBitwiseAnd)
                   ? 2
                   : 0;
    }
}

static bool emit(struct compiler *compiler, struct spirv_step step) {
    if (compiler->step_count == MAX_STEPS)
        return false;
    compiler->steps[compiler->step_count++] = step;
    return true;
}

/* Booleans have no integer type, and are held in 32 bits. */
static uint8_t type_bits(const struct spirv_index *index, uint32_t type) {
    struct spirv_instruction integer = spirv_index_definition(index, type);
    uint32_t bits = integer.opcode == SpvOpTypeInt ? spirv_word(integer, 2) : 0;
    return bits >= 1 && bits <= 64 ? (uint8_t)bits : 32;
}

static uint32_t component_of(const struct spirv_index *index, uint32_t composite, uint32_t position) {
    struct spirv_instruction constant = spirv_index_definition(index, composite);
    return spirv_is_composite(constant.opcode) && position < constant.count ? spirv_word(constant, 3 + position) : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): `visits` bounds the depth
static bool compile_constant(struct compiler *compiler, uint32_t id) {
    if (compiler->visits++ >= MAX_STEPS)
        return false;
    const struct spirv_index *index = compiler->index;
    struct spirv_instruction constant = spirv_index_definition(index, id);
    struct spirv_step step = {.opcode = SpvOpConstant, .bits = type_bits(index, spirv_word(constant, 1))};
    switch (constant.opcode) {
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        step.value = 1;
        break;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
    case SpvOpConstantNull:
        break;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        step.value = spirv_word(constant, 3) | (uint64_t)spirv_word(constant, 4) << 32;
        break;
    case SpvOpSpecConstantOp:
        if (spirv_word(constant, 3) == SpvOpCompositeExtract)
            return compile_constant(compiler, component_of(index, spirv_word(constant, 4), spirv_word(constant, 5)));
        step.opcode = (uint16_t)spirv_word(constant, 3);
        step.operand_count = operands_taken(spirv_word(constant, 3));
        for (uint32_t i = 0; i < step.operand_count; i++)
            if (!compile_constant(compiler, spirv_word(constant, 4 + i)))
                return false;
        return step.operand_count > 0 && emit(compiler, step);
    default:
        return false;
    }
    if (spirv_index_value(index, id, SPIRV_FACT_SPEC_ID, &step.spec_id))
        step.opcode = SpvOpSpecConstant;
    return emit(compiler, step);
}

static bool compile_axis(struct compiler *compiler, uint32_t function, uint32_t axis) {
    if (compiler->index->workgroup_size)
        return compile_constant(compiler, component_of(compiler->index, compiler->index->workgroup_size, axis));
    struct spirv_instruction mode = spirv_index_instruction(compiler->index, function, SPIRV_FACT_LOCAL_SIZE);
    uint32_t operand = spirv_word(mode, 3 + axis);
    if (spirv_word(mode, 2) == SpvExecutionModeLocalSizeId)
        return compile_constant(compiler, operand);
    return emit(compiler, (struct spirv_step){.opcode = SpvOpConstant, .bits = 32, .value = operand});
}

bool spirv_workgroup_compile(const struct spirv_index *index, uint32_t function, spirv_formula *formula) {
    struct compiler compiler = {.index = index};
    for (uint32_t axis = 0; axis < 3; axis++)
        if (!compile_axis(&compiler, function, axis))
            return true;
    if (!ARRAY_RESERVE(formula, compiler.step_count))
        return false;
    memcpy(formula->items, compiler.steps, compiler.step_count * sizeof *formula->items);
    formula->count = compiler.step_count;
    return true;
}

/* One integer, read both ways. */
struct value {
    uint64_t as_unsigned;
    int64_t as_signed;
};

static struct value value_of(uint64_t raw, uint8_t bits) {
    uint32_t unused = 64U - bits;
    return (struct value){raw << unused >> unused, (int64_t)(raw << unused) >> unused};
}

static bool divide(uint32_t opcode, struct value a, struct value b, uint64_t *result) {
    if (b.as_unsigned == 0)
        return false;
    if (opcode == SpvOpUDiv || opcode == SpvOpUMod) {
        *result = opcode == SpvOpUDiv ? a.as_unsigned / b.as_unsigned : a.as_unsigned % b.as_unsigned;
        return true;
    }
    if (a.as_signed == INT64_MIN && b.as_signed == -1)
        return false;
    int64_t remainder = a.as_signed % b.as_signed;
    if (opcode == SpvOpSMod && remainder != 0 && (remainder < 0) != (b.as_signed < 0))
        remainder += b.as_signed;
    *result = (uint64_t)(opcode == SpvOpSDiv ? a.as_signed / b.as_signed : remainder);
    return true;
}

/* False when the result is undefined. */
static bool apply(uint32_t opcode, const struct value operands[3], uint64_t *result) {
    uint64_t a = operands[0].as_unsigned, b = operands[1].as_unsigned;
    int64_t signed_a = operands[0].as_signed, signed_b = operands[1].as_signed;
    switch (opcode) {
#define GIVES(operation, expression)                                                                                   \
    case SpvOp##operation:                                                                                             \
        *result = (uint64_t)(expression);                                                                              \
        return true
        GIVES(SNegate, 0 - a);
        GIVES(Not, ~a);
        GIVES(UConvert, a);
        GIVES(SConvert, signed_a);
        GIVES(IAdd, a + b);
        GIVES(ISub, a - b);
        GIVES(IMul, (a * b));
        GIVES(ShiftRightLogical, a >> (b & 63));
        GIVES(ShiftRightArithmetic, signed_a >> (b & 63));
        GIVES(ShiftLeftLogical, a << (b & 63));
        GIVES(BitwiseOr, a | b);
        GIVES(BitwiseXor, a ^ b);
        GIVES(BitwiseAnd, (a & b));
        GIVES(LogicalNot, !a);
        GIVES(LogicalOr, a || b);
        GIVES(LogicalAnd, (a && b));
        GIVES(LogicalEqual, !a == !b);
        GIVES(LogicalNotEqual, !a != !b);
        GIVES(Select, a ? b : operands[2].as_unsigned);
        GIVES(IEqual, a == b);
        GIVES(INotEqual, a != b);
        GIVES(ULessThan, a < b);
        GIVES(ULessThanEqual, a <= b);
        GIVES(UGreaterThan, a > b);
        GIVES(UGreaterThanEqual, a >= b);
        GIVES(SLessThan, signed_a < signed_b);
        GIVES(SLessThanEqual, signed_a <= signed_b);
        GIVES(SGreaterThan, signed_a > signed_b);
        GIVES(SGreaterThanEqual, signed_a >= signed_b);
#undef GIVES
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide(opcode, operands[0], operands[1], result);
    default:
        return false;
    }
}

static uint64_t specialise(const struct spirv_step *step, const struct capture_constant *constants, uint32_t count) {
    for (uint32_t i = 0; step->opcode == SpvOpSpecConstant && i < count; i++)
        if (constants[i].id == step->spec_id)
            return constants[i].value;
    return step->value;
}

/* False when a result is undefined. The stack has room for a value from each step. */
static bool run_steps(const struct spirv_step *steps, size_t step_count, const struct capture_constant *constants,
                      uint32_t constant_count, struct value *stack) {
    uint32_t depth = 0;
    for (size_t i = 0; i < step_count; i++) {
        uint64_t result = specialise(&steps[i], constants, constant_count);
        depth -= steps[i].operand_count;
        if (steps[i].operand_count > 0 && !apply(steps[i].opcode, &stack[depth], &result))
            return false;
        stack[depth++] = value_of(result, steps[i].bits);
    }
    return true;
}

void spirv_workgroup_evaluate(const spirv_formula *formula, const struct capture_constant *constants,
                              uint32_t constant_count, uint32_t size[3]) {
    memset(size, 0, 3 * sizeof *size);
    struct value stack[MAX_STEPS + 3] = {0};
    if (!run_steps(formula->items, formula->count, constants, constant_count, stack))
        return;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (stack[axis].as_unsigned == 0 || stack[axis].as_unsigned > UINT32_MAX)
            return;
    for (uint32_t axis = 0; axis < 3; axis++)
        size[axis] = (uint32_t)stack[axis].as_unsigned;
}

bool spirv_constant_value(const struct spirv_index *index, uint32_t id, const struct capture_constant *constants,
                          uint32_t constant_count, uint32_t *value) {
    struct compiler compiler = {.index = index};
    struct value stack[MAX_STEPS + 3] = {0};
    if (!compile_constant(&compiler, id) ||
        !run_steps(compiler.steps, compiler.step_count, constants, constant_count, stack) ||
        stack[0].as_unsigned > UINT32_MAX)
        return false;
    *value = (uint32_t)stack[0].as_unsigned;
    return true;
}
