/* Usage: spirv_check LEAST FILE...
 * Checks that every compute entry point in the files can be timed and counted, with its push constants in place and
 * moved, and that valid modules stay valid. At least LEAST entry points must be in valid modules. */
#include <err.h>
#include <stdio.h>

#include "oracle.h"
#include "spirv/index.h"

struct check_totals {
    size_t valid, invalid, moved;
};

static void check_entry_point(const struct loaded_module *module, enum oracle_rules rules, const char *name,
                              struct check_totals *totals) {
    const struct spirv_clocks_options ways[] = {
        {name, .push_offset_bytes = 248, .push_limit_bytes = 256, .has_subgroup_ballot = true},
        {name, .push_offset_bytes = 0, .push_limit_bytes = 256, .has_subgroup_ballot = true, .has_base = true,
         .clock_wraps = true},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct spirv_clocks_result result;
        enum spirv_refusal refusal = oracle_rewrite(module, rules, &ways[i], &result);
        if (refusal)
            errx(EXIT_FAILURE, "%s: %s was refused, because %s", module->path, name, spirv_refusal_text(refusal));
        totals->moved += i == 0 && result.moved_push_bytes > 0;
    }
    /* A counter twin is slow to validate, so modules take turns at its options. */
    const size_t turn = totals->valid + totals->invalid;
    const struct spirv_count_options counting = {name,
                                                 .push_offset_bytes = turn % 2 ? 0 : 248,
                                                 .push_limit_bytes = 256,
                                                 .has_subgroups = turn % 3 != 2,
                                                 .is_cpu = turn % 5 == 0,
                                                 .has_subgroup_ballot = true};
    enum spirv_refusal refusal = oracle_count(module, rules, &counting);
    if (refusal)
        errx(EXIT_FAILURE, "%s: %s cannot be counted, because %s", module->path, name, spirv_refusal_text(refusal));
    ++*(rules == ORACLE_INVALID ? &totals->invalid : &totals->valid);
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: spirv_check LEAST FILE...");
    module_list modules = modules_load(argv + 2);
    struct check_totals totals = {0};
    ARRAY_EACH (module, &modules) {
        enum oracle_rules rules = oracle_judge(module);
        SPIRV_EACH (instruction, module->words, SPIRV_HEADER_WORDS, module->word_count)
            if (instruction.opcode == SpvOpEntryPoint && spirv_word(instruction, 1) == SpvExecutionModelGLCompute)
                check_entry_point(module, rules, spirv_string(instruction, 3), &totals);
    }
    modules_free(&modules);
    printf("entry points: %zu in valid modules, %zu in invalid ones; %zu need their push constants moved\n",
           totals.valid, totals.invalid, totals.moved);
    return totals.valid >= strtoul(argv[1], NULL, 10) ? EXIT_SUCCESS : EXIT_FAILURE;
}
