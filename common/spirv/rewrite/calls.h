/* Finds the functions that an entry point can reach. */
#ifndef VKLAP_SPIRV_REWRITE_CALLS_H
#define VKLAP_SPIRV_REWRITE_CALLS_H

#include "spirv/rewrite/editor.h"

struct spirv_function {
    uint32_t id;
    uint32_t offset, end_offset; /* of its OpFunction and its OpFunctionEnd */
    bool is_reached;
};

typedef ARRAY(struct spirv_function) spirv_function_list;

/* Lists `root`, and then each function that it reaches, once. False after a refusal. Free the list either way.
 * Extensions pass functions as operands, so one is also listed if a word of such an instruction equals its id. */
bool spirv_calls_find(struct spirv_editor *editor, uint32_t root, spirv_function_list *reached);

#endif
