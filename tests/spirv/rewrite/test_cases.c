/* What the clocks pass decides, and what it refuses, for small modules that are assembled here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "oracle.h"
#include "spirv/index.h"

/* Text for each part of a module. What is left out is empty, but for the version and the memory model. */
struct module_parts {
    uint32_t version;
    const char *head, *memory_model, *interface, *debug, *decorations, *globals, *body, *functions;
};

static const char *text_or(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

static struct loaded_module assemble(struct module_parts parts) {
    char text[4096];
    snprintf(text, sizeof text,
             "OpCapability Shader %s OpMemoryModel %s OpEntryPoint GLCompute %%main \"main\" %s "
             "OpExecutionMode %%main LocalSize 8 1 1 %s %s "
             "%%void = OpTypeVoid %%action = OpTypeFunction %%void %%uint = OpTypeInt 32 0 %%float = OpTypeFloat 32 "
             "%%vec4 = OpTypeVector %%float 4 %%0 = OpConstant %%uint 0 %%2 = OpConstant %%uint 2 "
             "%%3 = OpConstant %%uint 3 %s "
             "%%main = OpFunction %%void None %%action %%start = OpLabel %s OpReturn OpFunctionEnd %s",
             text_or(parts.head, ""), text_or(parts.memory_model, "Logical GLSL450"), text_or(parts.interface, ""),
             text_or(parts.debug, ""), text_or(parts.decorations, ""), text_or(parts.globals, ""),
             text_or(parts.body, ""), text_or(parts.functions, ""));
    return oracle_assemble(parts.version ? parts.version : 0x10300, text);
}

static const struct spirv_clocks_options usual = {"main", .push_offset_bytes = 120, .push_limit_bytes = 512};

static struct spirv_clocks_result accepted_with(struct module_parts parts, const struct spirv_clocks_options *options) {
    struct loaded_module module = assemble(parts);
    struct spirv_clocks_result result;
    enum oracle_rules rules = oracle_judge(&module);
    assert_int_not_equal(rules, ORACLE_INVALID);
    assert_int_equal(oracle_rewrite(&module, rules, options, &result), SPIRV_ACCEPTED);
    free(module.words);
    return result;
}

static struct spirv_clocks_result accepted(struct module_parts parts) {
    return accepted_with(parts, &usual);
}

/* Frees the module. */
static enum spirv_refusal refusal_of(struct loaded_module module) {
    struct spirv_clocks_result result = {.word_count = 1, .moved_push_bytes = 1};
    enum spirv_refusal refusal = spirv_clocks_add(module.words, module.word_count, &usual, &result);
    free(module.words);
    assert_null(result.words);
    assert_int_equal(result.word_count + result.moved_push_bytes, 0);
    return refusal;
}

/* A block of a word and then a member of the type %last, which `globals` declares. */
#define PUSH_BLOCK(offset, more_decorations, last)                                                                     \
    .decorations = "OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 0 OpMemberDecorate %Push 1 Offset " #offset \
                   " " more_decorations,                                                                               \
    .globals = last " %Push = OpTypeStruct %uint %last %to_Push = OpTypePointer PushConstant %Push "                   \
                    "%to_pushed = OpTypePointer PushConstant %uint %push = OpVariable %to_Push PushConstant"
#define READS_PUSH "%pointer = OpAccessChain %to_pushed %push %0 %value = OpLoad %uint %pointer "
#define INTEGER "%last = OpTypeInt 32 1"

static void push_constants_move_only_when_they_are_in_the_way(void **state) {
    (void)state;
#define STRIDE "OpDecorate %last ArrayStride 4"
#define MATRIX(order) "OpMemberDecorate %Push 1 MatrixStride 16 OpMemberDecorate %Push 1 " order
#define INNER "OpMemberDecorate %last 0 Offset 0 OpMemberDecorate %last 1 Offset 16"
    static const struct {
        struct module_parts parts;
        uint32_t moved_bytes;
    } cases[] = {
        {{PUSH_BLOCK(116, "", INTEGER)}, 0},
        {{PUSH_BLOCK(120, "", INTEGER)}, 128},
        {{PUSH_BLOCK(300, "", INTEGER)}, 304},
        {{PUSH_BLOCK(900, "", INTEGER)}, 512},
        {{PUSH_BLOCK(112, "", "%last = OpTypeVector %uint 2")}, 0},
        {{PUSH_BLOCK(112, "", "%last = OpTypeVector %uint 3")}, 128},
        {{PUSH_BLOCK(100, STRIDE, "%last = OpTypeArray %uint %3")}, 0},
        {{PUSH_BLOCK(112, STRIDE, "%last = OpTypeArray %uint %3")}, 128},
        {{PUSH_BLOCK(4, STRIDE, "%length = OpSpecConstant %uint 1 %last = OpTypeArray %uint %length")}, 512},
        {{PUSH_BLOCK(48, MATRIX("ColMajor"), "%last = OpTypeMatrix %vec4 4")}, 0},
        {{PUSH_BLOCK(64, MATRIX("RowMajor"), "%last = OpTypeMatrix %vec4 3")}, 128},
        {{PUSH_BLOCK(80, INNER, "%last = OpTypeStruct %vec4 %uint")}, 0},
        /* This one ends at byte 116, but its padding goes on to 128. */
        {{PUSH_BLOCK(96, INNER, "%last = OpTypeStruct %vec4 %uint")}, 128},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct module_parts parts = cases[i].parts;
        assert_int_equal(accepted(parts).moved_push_bytes, 0); /* the block is not used */
        parts.body = READS_PUSH;
        assert_int_equal(accepted(parts).moved_push_bytes, cases[i].moved_bytes);
    }
}

static void an_unused_block_leaves_the_interface(void **state) {
    (void)state;
    struct module_parts parts = {.version = 0x10600, .interface = "%push", PUSH_BLOCK(120, "", INTEGER)};
    assert_int_equal(accepted(parts).moved_push_bytes, 0);
}

static void a_block_that_only_debug_information_uses_stays(void **state) {
    (void)state;
    struct module_parts parts = {.version = 0x10600,
                                 .head = "%notes = OpExtInstImport \"NonSemantic.Notes\"",
                                 .interface = "%push",
                                 PUSH_BLOCK(120, "", INTEGER),
                                 .body = "%use = OpExtInst %void %notes 1 %note"};
    char globals[1024];
    snprintf(globals, sizeof globals, "%s %%note = OpExtInst %%void %%notes 2 %%push", parts.globals);
    parts.globals = globals;
    assert_int_equal(accepted(parts).moved_push_bytes, 128);
}

static void narrow_push_constants_move_only_with_the_feature(void **state) {
    (void)state;
    struct module_parts parts = {.head = "OpCapability StoragePushConstant16",
                                 PUSH_BLOCK(118, "", "%last = OpTypeInt 16 0"),
                                 .body = READS_PUSH};
    assert_int_equal(accepted(parts).moved_push_bytes, 0);
    parts =
        (struct module_parts){.head = parts.head, PUSH_BLOCK(120, "", "%last = OpTypeInt 16 0"), .body = READS_PUSH};
    assert_int_equal(refusal_of(assemble(parts)), SPIRV_REFUSED_NARROW_PUSH_CONSTANTS);
    parts.head = "OpCapability StoragePushConstant16 OpCapability StorageBuffer16BitAccess";
    assert_int_equal(accepted(parts).moved_push_bytes, 128);
}

static void a_pointer_that_cannot_be_followed_is_refused(void **state) {
    (void)state;
    struct module_parts parts = {PUSH_BLOCK(120, "", INTEGER),
                                 .body = READS_PUSH "%r = OpFunctionCall %void %main %pointer"};
    assert_int_equal(refusal_of(assemble(parts)), SPIRV_REFUSED_PUSH_CONSTANTS);
    parts = (struct module_parts){PUSH_BLOCK(4, "",
                                             INTEGER " %to_last = OpTypePointer PushConstant %last "
                                                     "%second = OpVariable %to_last PushConstant"),
                                  .body = READS_PUSH "%more = OpLoad %last %second"};
    assert_int_equal(refusal_of(assemble(parts)), SPIRV_REFUSED_PUSH_CONSTANTS);
}

static void only_a_reachable_workgroup_barrier_makes_subgroups_report(void **state) {
    (void)state;
    const char *waits =
        "%waits = OpFunction %void None %action %l = OpLabel OpControlBarrier %2 %2 %0 OpReturn OpFunctionEnd";
    assert_false(accepted((struct module_parts){.functions = waits}).ends_by_subgroup);
    assert_false(accepted((struct module_parts){.body = "OpControlBarrier %3 %3 %0"}).ends_by_subgroup);
    assert_true(accepted((struct module_parts){.body = "%r = OpFunctionCall %void %waits", .functions = waits})
                    .ends_by_subgroup);

    struct module_parts matrices = {.version = 0x10600,
                                    .head = "OpCapability CooperativeMatrixKHR OpCapability VulkanMemoryModel "
                                            "OpExtension \"SPV_KHR_cooperative_matrix\"",
                                    .memory_model = "Logical Vulkan",
                                    .globals = "%matrix = OpTypeCooperativeMatrixKHR %float %3 %2 %2 %2"};
    assert_false(accepted(matrices).ends_by_subgroup);
    matrices.globals = "%matrix = OpTypeCooperativeMatrixKHR %float %2 %2 %2 %2";
    assert_true(accepted(matrices).ends_by_subgroup);
}

#define BARRIER " OpControlBarrier %2 %2 %0 "
#define IF " OpSelectionMerge %after None OpBranchConditional %maybe %then %after %then = OpLabel "
#define END_IF " OpBranch %after %after = OpLabel "
#define LOOP " OpBranch %head %head = OpLabel "
#define END_LOOP " OpLoopMerge %out %head None OpBranchConditional %maybe %head %out %out = OpLabel "

static struct module_parts with_branches(const char *body) {
    return (struct module_parts){.globals = "%bool = OpTypeBool %maybe = OpSpecConstantTrue %bool", .body = body};
}

static void only_a_barrier_that_may_be_skipped_makes_subgroups_report(void **state) {
    (void)state;
    const char *const sure[] = {BARRIER, BARRIER IF END_IF BARRIER, BARRIER LOOP END_LOOP BARRIER,
                                IF "OpReturn %after = OpLabel"};
    const char *const unsure[] = {
        BARRIER IF BARRIER END_IF,
        LOOP BARRIER END_LOOP,
        IF "OpReturn %after = OpLabel" BARRIER,
        /* The early return is the function's last block. */
        "OpSelectionMerge %after None OpBranchConditional %maybe %then %after %after = OpLabel" BARRIER
        "OpReturn %then = OpLabel",
    };
    for (size_t i = 0; i < COUNT_OF(sure); i++)
        assert_false(accepted(with_branches(sure[i])).ends_by_subgroup);
    for (size_t i = 0; i < COUNT_OF(unsure); i++)
        assert_true(accepted(with_branches(unsure[i])).ends_by_subgroup);
}

static void old_modules_with_barriers_need_the_ballot_extension(void **state) {
    (void)state;
    struct spirv_clocks_options with_ballot = usual;
    with_ballot.has_subgroup_ballot = true;
    for (uint32_t version = 0x10000; version < 0x10300; version += 0x100) {
        struct module_parts parts = {.version = version};
        assert_false(accepted(parts).ends_by_subgroup);
        parts = with_branches(IF BARRIER END_IF);
        parts.version = version;
        assert_int_equal(refusal_of(assemble(parts)), SPIRV_REFUSED_NO_SUBGROUPS);
        assert_true(accepted_with(parts, &with_ballot).ends_by_subgroup);
    }
}

static void reflection_of_the_old_entry_point_is_dropped(void **state) {
    (void)state;
    accepted((struct module_parts){
        .head = "OpExtension \"SPV_KHR_non_semantic_info\" %set = OpExtInstImport \"NonSemantic.ClspvReflection.5\"",
        .debug = "%name = OpString \"main\"",
        .functions = "%kernel = OpExtInst %void %set Kernel %main %name"});
}

static void a_type_from_an_extension_may_come_first(void **state) {
    (void)state;
    accepted((struct module_parts){.version = 0x10500,
                                   .head = "OpCapability RayQueryKHR OpExtension \"SPV_KHR_ray_query\"",
                                   .decorations = "%query = OpTypeRayQueryKHR"});
}

static void unknown_instructions_are_copied(void **state) {
    (void)state;
    static const uint32_t unknown[] = {3U << 16 | 0xfff0, 0xaaaaaaaa, 0xbbbbbbbb};
    struct loaded_module module = assemble((struct module_parts){.body = "OpNop !0x0003fff0 !0xaaaaaaaa !0xbbbbbbbb"});
    struct spirv_clocks_result result;
    assert_int_equal(spirv_clocks_add(module.words, module.word_count, &usual, &result), SPIRV_ACCEPTED);
    assert_non_null(memmem(result.words, result.word_count * sizeof *result.words, unknown, sizeof unknown));
    free(result.words);
    free(module.words);
}

static enum spirv_refusal refusal_with_word(size_t offset, uint32_t word) {
    struct loaded_module module = assemble((struct module_parts){0});
    module.words[offset] = word;
    return refusal_of(module);
}

static void each_fault_has_its_reason(void **state) {
    (void)state;
    assert_int_equal(refusal_of((struct loaded_module){0}), SPIRV_REFUSED_MALFORMED);
    assert_int_equal(refusal_with_word(0, __builtin_bswap32(SpvMagicNumber)), SPIRV_REFUSED_MALFORMED);
    assert_int_equal(refusal_with_word(1, 0x10700), SPIRV_REFUSED_VERSION);
    assert_int_equal(refusal_with_word(3, UINT32_MAX), SPIRV_REFUSED_TOO_LARGE);
    assert_int_equal(refusal_with_word(3, 0x3ffff0), SPIRV_REFUSED_TOO_LARGE);
    assert_int_equal(refusal_with_word(SPIRV_HEADER_WORDS, 0), SPIRV_REFUSED_MALFORMED);
    enum {
        EXECUTION_MODEL = 11,
        NAME = 13
    };
    assert_int_equal(refusal_with_word(EXECUTION_MODEL, SpvExecutionModelVertex), SPIRV_REFUSED_NO_ENTRY_POINT);
    assert_int_equal(refusal_with_word(NAME, 'x'), SPIRV_REFUSED_NO_ENTRY_POINT);
    assert_int_equal(refusal_of(assemble((struct module_parts){.memory_model = "Physical64 OpenCL"})),
                     SPIRV_REFUSED_ADDRESSING);
    struct module_parts out_of_order = {.globals = "OpEntryPoint GLCompute %main \"late\""};
    assert_int_equal(refusal_of(assemble(out_of_order)), SPIRV_REFUSED_MALFORMED);
    struct module_parts in_block = {.decorations = "OpMemberDecorate %Ids 0 BuiltIn LocalInvocationIndex",
                                    .globals = "%Ids = OpTypeStruct %uint"};
    assert_int_equal(refusal_of(assemble(in_block)), SPIRV_REFUSED_BUILT_IN);
    for (enum spirv_refusal refusal = SPIRV_ACCEPTED + 1; refusal < SPIRV_REFUSAL_COUNT; refusal++)
        assert_true(strlen(spirv_refusal_text(refusal)) > 0);
}

static void a_module_that_is_cut_short_is_refused(void **state) {
    (void)state;
    for (size_t missing = 1, kept = 1; kept > 0; missing++) {
        struct loaded_module module = assemble((struct module_parts){0});
        kept = module.word_count -= missing;
        assert_int_not_equal(refusal_of(module), SPIRV_ACCEPTED);
    }
}

static void the_spread_follows_the_number_of_ends(void **state) {
    (void)state;
    assert_int_equal(spirv_clocks_spread(0), 0);
    assert_int_equal(spirv_clocks_spread(256), 0);
    assert_int_equal(spirv_clocks_spread(257), 1);
    assert_int_equal(spirv_clocks_spread(2000), 3);
    assert_int_equal(spirv_clocks_spread(4000), 4);
    assert_int_equal(spirv_clocks_spread(UINT64_MAX), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(push_constants_move_only_when_they_are_in_the_way),
        cmocka_unit_test(an_unused_block_leaves_the_interface),
        cmocka_unit_test(a_block_that_only_debug_information_uses_stays),
        cmocka_unit_test(narrow_push_constants_move_only_with_the_feature),
        cmocka_unit_test(a_pointer_that_cannot_be_followed_is_refused),
        cmocka_unit_test(only_a_reachable_workgroup_barrier_makes_subgroups_report),
        cmocka_unit_test(only_a_barrier_that_may_be_skipped_makes_subgroups_report),
        cmocka_unit_test(old_modules_with_barriers_need_the_ballot_extension),
        cmocka_unit_test(reflection_of_the_old_entry_point_is_dropped),
        cmocka_unit_test(a_type_from_an_extension_may_come_first),
        cmocka_unit_test(unknown_instructions_are_copied),
        cmocka_unit_test(each_fault_has_its_reason),
        cmocka_unit_test(a_module_that_is_cut_short_is_refused),
        cmocka_unit_test(the_spread_follows_the_number_of_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
