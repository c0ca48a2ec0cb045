#include "spirv/rewrite/barriers.h"

/* These are newer than the oldest headers that we build with. */
enum {
    OP_TYPE_COOPERATIVE_MATRIX = 4456,
    OP_CONTROL_BARRIER_ARRIVE = 6142,
    OP_CONTROL_BARRIER_WAIT = 6143,
};

static bool is_subgroup(const struct spirv_index *index, uint32_t scope) {
    struct spirv_instruction constant = spirv_index_definition(index, scope);
    return constant.opcode == SpvOpConstant && spirv_word(constant, 3) == SpvScopeSubgroup;
}

static bool is_barrier(uint32_t opcode) {
    return opcode == SpvOpControlBarrier || opcode == OP_CONTROL_BARRIER_ARRIVE || opcode == OP_CONTROL_BARRIER_WAIT;
}

bool spirv_may_have_barriers(const struct spirv_entry *entry) {
    const struct spirv_index *index = &entry->editor->index;
    /* A driver uses barriers to work on a matrix that a whole workgroup shares. */
    SPIRV_EACH_GLOBAL (type, entry->editor)
        if ((type.opcode == OP_TYPE_COOPERATIVE_MATRIX || type.opcode == SpvOpTypeCooperativeMatrixNV) &&
            !is_subgroup(index, spirv_word(type, 3)))
            return true;
    ARRAY_EACH (function, &entry->functions)
        SPIRV_EACH (instruction, index->words, function->offset, function->end_offset)
            if (is_barrier(instruction.opcode) && !is_subgroup(index, spirv_word(instruction, 1)))
                return true;
    return false;
}
