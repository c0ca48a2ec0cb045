/* A counter twin grows in proportion to its module, whatever that is like. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "../rewrite/oracle.h"

enum {
    DEPTH = 200,
    STORES = 200,
    MAX_GROWTH = 4,
};

static void many_accesses_may_share_one_long_chain(void **state) {
    (void)state;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    assert_non_null(stream);
    fputs("OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" "
          "OpExecutionMode %main LocalSize 8 1 1 %void = OpTypeVoid %action = OpTypeFunction %void "
          "%t0 = OpTypeInt 32 0 %one = OpConstant %t0 1 %index = OpSpecConstant %t0 0 ",
          stream);
    for (int i = 0; i < DEPTH; i++)
        fprintf(stream, "%%t%d = OpTypeArray %%t%d %%one ", i + 1, i);
    fprintf(stream,
            "%%to_all = OpTypePointer Workgroup %%t%d %%to_one = OpTypePointer Workgroup %%t0 "
            "%%all = OpVariable %%to_all Workgroup %%main = OpFunction %%void None %%action %%start = OpLabel "
            "%%pointer = OpAccessChain %%to_one %%all ",
            DEPTH);
    for (int i = 0; i < DEPTH; i++)
        fputs("%index ", stream);
    for (int i = 0; i < STORES; i++)
        fputs("OpStore %pointer %one ", stream);
    fputs("OpReturn OpFunctionEnd", stream);
    assert_int_equal(fclose(stream), 0);

    const struct loaded_module module = oracle_assemble(0x10300, text);
    const struct spirv_count_options options = {"main", 120, 128, .has_subgroups = true};
    struct spirv_count_result twin;
    assert_int_equal(spirv_count_add(module.words, module.word_count, &options, &twin), SPIRV_ACCEPTED);
    assert_in_range(twin.word_count, module.word_count, MAX_GROWTH * module.word_count);
    spirv_count_plan_free(twin.plan);
    free(twin.words);
    free(module.words);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_accesses_may_share_one_long_chain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
