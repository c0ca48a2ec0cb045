/* Khronos's assembler and validator, which are the libraries behind spirv-as and spirv-val. */
#ifndef VKLAP_TESTS_SPIRV_ORACLE_H
#define VKLAP_TESTS_SPIRV_ORACLE_H

#include "modules.h"
#include "spirv/count/count.h"
#include "spirv/rewrite/clocks.h"

/* Ends the program if the text is wrong. The caller frees the words. */
struct loaded_module oracle_assemble(uint32_t version, const char *text);

/* The rules for laying out blocks, from the strictest on. A rewritten module must need no laxer ones than before. */
enum oracle_rules {
    ORACLE_STANDARD_LAYOUT,
    ORACLE_SCALAR_LAYOUT,
    ORACLE_INVALID,
};

/* The strictest rules that a module keeps, under the oldest Vulkan that takes its version. */
enum oracle_rules oracle_judge(const struct loaded_module *module);

/* Rewrites a module that keeps `rules`. Ends the program, and saves the module as failed.spv, if the result breaks
 * them or differs from that of a second try. `result` has no words afterwards. */
enum spirv_refusal oracle_rewrite(const struct loaded_module *module, enum oracle_rules rules,
                                  const struct spirv_clocks_options *options, struct spirv_clocks_result *result);

/* The same for a counter twin. */
enum spirv_refusal oracle_count(const struct loaded_module *module, enum oracle_rules rules,
                                const struct spirv_count_options *options);

#endif
