/* The SPIR-V reader, on a compiler's modules and on ones put together here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <spirv/unified1/spirv.h>

#include "base/array.h"
#include "spirv/spirv.h"

#include "plain.comp.h"
#include "specialised.comp.h"

struct draft {
    uint32_t words[256];
    size_t count;
};

/* Ids, and two entry points' names as one word each. */
enum {
    FIRST = 1,
    SECOND,
    VOID,
    INT,
    ONE,
    LEFT,
    RIGHT,
    WIDTH,
    VECTOR,
    GROUP,
    NAME_A = 'a',
    NAME_B = 'b',
};

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
#define EMIT(draft, opcode, ...) emit(draft, SpvOp##opcode, WORDS(__VA_ARGS__))

static void emit(struct draft *draft, uint32_t opcode, const uint32_t *operands, size_t count) {
    draft->words[draft->count++] = (uint32_t)(count + 1) << SpvWordCountShift | opcode;
    memcpy(draft->words + draft->count, operands, count * sizeof *operands);
    draft->count += count;
}

static struct draft draft_of_version(uint32_t version) {
    return (struct draft){{SpvMagicNumber, version, 0, UINT32_MAX, 0}, 5};
}

static void expect_size(const struct spirv_kernel *kernel, uint32_t x, uint32_t y, uint32_t z) {
    assert_int_equal(kernel->workgroup[0], x);
    assert_int_equal(kernel->workgroup[1], y);
    assert_int_equal(kernel->workgroup[2], z);
}

static void reads_a_plain_module(void **state) {
    (void)state;
    struct spirv_module *module = spirv_module_parse(plain_comp, COUNT_OF(plain_comp));
    struct spirv_kernel kernel;
    assert_false(spirv_module_kernel(module, "other", NULL, 0, &kernel));
    assert_true(spirv_module_kernel(module, "main", NULL, 0, &kernel));
    expect_size(&kernel, 1, 4, 1);
    assert_true(spirv_module_kernel(module, "main", &(struct capture_constant){7, 4, 96}, 1, &kernel));
    expect_size(&kernel, 96, 4, 1);
    assert_string_equal(kernel.function_name, "sharpen");
    assert_string_equal(kernel.source_file, "");
    assert_false(kernel.uses_device_addresses);
    assert_int_equal(kernel.binding_count, 2);
    assert_memory_equal(kernel.bindings, ((struct spirv_binding[]){{0, 5}, {1, 2}}), 2 * sizeof *kernel.bindings);
    spirv_module_free(module);
}

static void reads_a_new_module(void **state) {
    (void)state;
    struct spirv_module *module = spirv_module_parse(specialised_comp, COUNT_OF(specialised_comp));
    struct spirv_kernel kernel;
    assert_true(spirv_module_kernel(module, "main", (struct capture_constant[]){{0, 4, 32}, {1, 4, 8}}, 2, &kernel));
    expect_size(&kernel, 32, 8, 2);
    assert_non_null(strstr(kernel.source_file, "specialised.comp"));
    assert_string_equal(kernel.function_name, "");
    assert_true(kernel.uses_device_addresses);
    assert_int_equal(kernel.binding_count, 0);
    spirv_module_free(module);
}

/* The width of a workgroup that is `operation` over constants 0 (LEFT) and 1 (RIGHT). */
static uint32_t width_from(const uint32_t *operation, size_t count, int32_t left, int32_t right) {
    struct draft draft = draft_of_version(0x10600);
    EMIT(&draft, EntryPoint, SpvExecutionModelGLCompute, FIRST, NAME_A);
    EMIT(&draft, ExecutionModeId, FIRST, SpvExecutionModeLocalSizeId, WIDTH, ONE, ONE);
    EMIT(&draft, Decorate, LEFT, SpvDecorationSpecId, 0);
    EMIT(&draft, Decorate, RIGHT, SpvDecorationSpecId, 1);
    EMIT(&draft, TypeInt, INT, 32, 1);
    EMIT(&draft, Constant, INT, ONE, 1);
    EMIT(&draft, SpecConstant, INT, LEFT, 0);
    EMIT(&draft, SpecConstant, INT, RIGHT, 0);
    EMIT(&draft, SpecConstantComposite, INT, VECTOR, LEFT, RIGHT);
    uint32_t operands[8] = {INT, WIDTH};
    memcpy(operands + 2, operation, count * sizeof *operation);
    emit(&draft, SpvOpSpecConstantOp, operands, count + 2);

    struct spirv_module *module = spirv_module_parse(draft.words, draft.count);
    const struct capture_constant constants[] = {{0, 4, (uint32_t)left}, {1, 4, (uint32_t)right}};
    struct spirv_kernel kernel;
    assert_true(spirv_module_kernel(module, "a", constants, 2, &kernel));
    spirv_module_free(module);
    return kernel.workgroup[0];
}

static void evaluates_arithmetic(void **state) {
    (void)state;
    const int32_t cases[][4] = {
        {SpvOpIAdd, -2, 66, 64},
        {SpvOpISub, 70, 6, 64},
        {SpvOpIMul, -8, -8, 64},
        {SpvOpUDiv, 130, 2, 65},
        {SpvOpSDiv, -128, -2, 64},
        {SpvOpUMod, 70, 64, 6},
        {SpvOpSMod, -1, 64, 63},
        {SpvOpSRem, 70, -64, 6},
        {SpvOpShiftLeftLogical, 1, 5, 32},
        {SpvOpBitwiseAnd, 0x7f, -8, 120},
        {SpvOpShiftRightLogical, -1, 28, 15},
        {SpvOpSLessThan, -1, 1, 1},
        {SpvOpUGreaterThan, -1, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(width_from(WORDS((uint32_t)cases[i][0], LEFT, RIGHT), cases[i][1], cases[i][2]), cases[i][3]);
    assert_int_equal(width_from(WORDS(SpvOpSNegate, LEFT), -16, 0), 16);
    assert_int_equal(width_from(WORDS(SpvOpSelect, LEFT, RIGHT, ONE), 1, 48), 48);
    assert_int_equal(width_from(WORDS(SpvOpSelect, LEFT, RIGHT, ONE), 0, 48), 1);
    assert_int_equal(width_from(WORDS(SpvOpCompositeExtract, VECTOR, 1), 8, 24), 24);
}

static void leaves_the_undefined_unknown(void **state) {
    (void)state;
    assert_int_equal(width_from(WORDS(SpvOpUDiv, LEFT, RIGHT), 64, 0), 0);
    assert_int_equal(width_from(WORDS(SpvOpFAdd, LEFT, RIGHT), 1, 1), 0);
    assert_int_equal(width_from(WORDS(SpvOpIAdd, WIDTH, WIDTH), 1, 1), 0);
    assert_int_equal(width_from(WORDS(SpvOpCompositeExtract, VECTOR, UINT32_MAX), 1, 1), 0);
}

static uint32_t bindings_of_second_entry(uint32_t version, struct spirv_binding *first) {
    struct draft draft = draft_of_version(version);
    EMIT(&draft, EntryPoint, SpvExecutionModelGLCompute, FIRST, NAME_A, LEFT);
    EMIT(&draft, EntryPoint, SpvExecutionModelGLCompute, SECOND, NAME_B, RIGHT);
    EMIT(&draft, ExecutionMode, FIRST, SpvExecutionModeLocalSize, 1, 1, 1);
    EMIT(&draft, ExecutionMode, SECOND, SpvExecutionModeLocalSize, 8, 4, 2);
    emit(&draft, 0x7ff0, WORDS(1, 2, 3)); /* an instruction from the future */
    EMIT(&draft, Decorate, GROUP, SpvDecorationDescriptorSet, 3);
    EMIT(&draft, DecorationGroup, GROUP);
    EMIT(&draft, GroupDecorate, GROUP, LEFT, RIGHT);
    EMIT(&draft, Decorate, LEFT, SpvDecorationBinding, 0);
    EMIT(&draft, Decorate, RIGHT, SpvDecorationBinding, 9);
    EMIT(&draft, Variable, INT, LEFT, SpvStorageClassStorageBuffer);
    EMIT(&draft, Variable, INT, RIGHT, SpvStorageClassStorageBuffer);

    struct spirv_module *module = spirv_module_parse(draft.words, draft.count);
    struct spirv_kernel kernel;
    assert_true(spirv_module_kernel(module, "b", NULL, 0, &kernel));
    expect_size(&kernel, 8, 4, 2);
    *first = kernel.bindings[0];
    spirv_module_free(module);
    return kernel.binding_count;
}

static void tells_entry_points_apart(void **state) {
    (void)state;
    struct spirv_binding first;
    assert_int_equal(bindings_of_second_entry(0x10400, &first), 1);
    assert_int_equal(first.set, 3);
    assert_int_equal(first.binding, 9);
    assert_int_equal(bindings_of_second_entry(0x10300, &first), 2);
}

static void finds_members_through_groups(void **state) {
    (void)state;
    struct draft draft = draft_of_version(0x10000);
    EMIT(&draft, EntryPoint, SpvExecutionModelGLCompute, FIRST, NAME_A);
    EMIT(&draft, MemberDecorate, LEFT, 0, SpvDecorationOffset, 0);
    EMIT(&draft, Decorate, GROUP, SpvDecorationOffset, 8);
    EMIT(&draft, DecorationGroup, GROUP);
    EMIT(&draft, GroupMemberDecorate, GROUP, LEFT, 1);
    EMIT(&draft, TypeInt, INT, 32, 1);
    EMIT(&draft, TypeStruct, LEFT, INT, INT);
    EMIT(&draft, TypePointer, RIGHT, SpvStorageClassPushConstant, LEFT);
    EMIT(&draft, Variable, RIGHT, ONE, SpvStorageClassPushConstant);

    struct spirv_module *module = spirv_module_parse(draft.words, draft.count);
    struct spirv_kernel kernel;
    assert_true(spirv_module_kernel(module, "a", NULL, 0, &kernel));
    assert_string_equal(kernel.push_types, "i-i");
    spirv_module_free(module);
}

static void refuses_what_is_no_kernel(void **state) {
    (void)state;
    struct draft draft = draft_of_version(0x10000);
    EMIT(&draft, EntryPoint, SpvExecutionModelFragment, FIRST, NAME_A);
    EMIT(&draft, TypeVoid, VOID);
    assert_null(spirv_module_parse(draft.words, draft.count));
    assert_null(spirv_module_parse(NULL, 0));
    assert_null(spirv_module_parse(plain_comp + 1, COUNT_OF(plain_comp) - 1));
    assert_int_equal(spirv_body_hash(plain_comp + 1, COUNT_OF(plain_comp) - 1), 0);
}

static uint64_t body_hash_with(uint32_t capability, uint32_t integer_bits) {
    struct draft draft = draft_of_version(0x10000);
    if (capability)
        EMIT(&draft, Capability, capability);
    EMIT(&draft, TypeInt, INT, integer_bits, 0);
    EMIT(&draft, Function, VOID, FIRST, 0, VOID);
    return spirv_body_hash(draft.words, draft.count);
}

static void body_hash_follows_types_and_not_the_header(void **state) {
    (void)state;
    assert_int_equal(body_hash_with(0, 16), body_hash_with(SpvCapabilityRoundingModeRTE, 16));
    assert_int_not_equal(body_hash_with(0, 16), body_hash_with(0, 64));
}

static void finds_a_modules_end(void **state) {
    (void)state;
    uint32_t words[2 * COUNT_OF(plain_comp)];
    memcpy(words, plain_comp, sizeof plain_comp);
    memcpy(words + COUNT_OF(plain_comp), plain_comp, sizeof plain_comp);
    assert_int_equal(spirv_word_count(words, COUNT_OF(words)), COUNT_OF(plain_comp));
}

/* The copy has its exact size, so that a sanitizer sees any read past it. */
static void survives_cuts_and_damage(void **state) {
    (void)state;
    unsigned seed = 1, parsed = 0;
    for (size_t turn = 0; turn < 20000; turn++) {
        size_t count = turn % 2 ? COUNT_OF(plain_comp) : 1 + turn / 2 % COUNT_OF(plain_comp);
        uint32_t *words = malloc(count * sizeof *words);
        assert_non_null(words);
        memcpy(words, plain_comp, count * sizeof *words);
        for (int i = 0; i < 4; i++)
            words[(size_t)rand_r(&seed) % count] ^= 1U << rand_r(&seed) % 32;
        struct spirv_module *module = spirv_module_parse(words, count);
        assert_in_range(spirv_word_count(words, count), 0, count);
        free(words);
        struct spirv_kernel kernel;
        if (module && spirv_module_kernel(module, "main", NULL, 0, &kernel)) {
            parsed++;
            assert_in_range(strlen(kernel.function_name) + strlen(kernel.source_file), 0, sizeof plain_comp);
        }
        spirv_module_free(module);
    }
    assert_true(parsed > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_plain_module),      cmocka_unit_test(reads_a_new_module),
        cmocka_unit_test(evaluates_arithmetic),      cmocka_unit_test(leaves_the_undefined_unknown),
        cmocka_unit_test(tells_entry_points_apart),  cmocka_unit_test(finds_members_through_groups),
        cmocka_unit_test(refuses_what_is_no_kernel), cmocka_unit_test(body_hash_follows_types_and_not_the_header),
        cmocka_unit_test(finds_a_modules_end),       cmocka_unit_test(survives_cuts_and_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
