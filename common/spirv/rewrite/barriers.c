#include "spirv/rewrite/barriers.h"

static bool is_subgroup(const struct spirv_index *index, uint32_t scope) {
    struct spirv_instruction constant = spirv_index_definition(index, scope);
    return constant.opcode == SpvOpConstant && spirv_word(constant, 3) == SpvScopeSubgroup;
}

static bool is_workgroup_barrier(const struct spirv_index *index, struct spirv_instruction instruction) {
    const uint32_t opcode = instruction.opcode;
    return (opcode == SpvOpControlBarrier || opcode == SPIRV_OP_BARRIER_ARRIVE || opcode == SPIRV_OP_BARRIER_WAIT) &&
           !is_subgroup(index, spirv_word(instruction, 1));
}

/* The trunk is the path from a function's first block that steps over each selection and loop. Every invocation takes
 * it, unless the function returns somewhere else. Counts the barriers that are sure to be met in that way. */
static size_t count_sure_barriers(const struct spirv_index *index, const struct spirv_function *function) {
    size_t sure = 0, in_block = 0;
    uint32_t next_label = 0;
    bool is_first = true, on_trunk = false;
    SPIRV_EACH (instruction, index->words, function->offset, function->end_offset) {
        const uint32_t opcode = instruction.opcode;
        if (opcode == SpvOpLabel) {
            on_trunk = is_first || spirv_word(instruction, 1) == next_label;
            is_first = false;
            in_block = 0;
        } else if (!on_trunk && opcode == SpvOpReturn) {
            return 0;
        } else if (on_trunk && (opcode == SpvOpSelectionMerge || opcode == SpvOpLoopMerge || opcode == SpvOpBranch ||
                                opcode == SpvOpReturn)) {
            sure += opcode == SpvOpLoopMerge ? 0 : in_block; /* a loop's first block runs again and again */
            next_label = spirv_word(instruction, 1);
            on_trunk = false;
        } else {
            in_block += is_workgroup_barrier(index, instruction);
        }
    }
    return sure;
}

bool spirv_may_skip_barriers(const struct spirv_entry *entry) {
    const struct spirv_index *index = &entry->editor->index;
    /* A driver uses barriers to work on a matrix that a whole workgroup shares. */
    SPIRV_EACH_GLOBAL (type, &entry->editor->index)
        if (spirv_is_matrix_type(type.opcode) && !is_subgroup(index, spirv_word(type, 3)))
            return true;
    size_t count = 0;
    ARRAY_EACH (function, &entry->functions)
        SPIRV_EACH (instruction, index->words, function->offset, function->end_offset)
            count += is_workgroup_barrier(index, instruction);
    return count > 0 && count > count_sure_barriers(index, entry->functions.items);
}
