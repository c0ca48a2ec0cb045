/* Works back from a kernel's effects to the leaves that they need. A compiler removes the rest. What a variable needs
 * is what any of its loads does, wherever they are. */
#include <spirv/unified1/GLSL.std.450.h>

#include "spirv/count/study/study.h"

enum {
    MAX_PASSES = 64 /* each carries a need once more round a loop or into a later function; real kernels take a few */
};

struct needs {
    const struct count_kernel *kernel;
    uint32_t offset;   /* of the instruction at hand */
    bool is_unsettled; /* something that this pass has been through is needed more */
};

/* What belongs to no run is a parameter or a global, which an instruction anywhere may ask about. */
static void add_need(struct needs *needs, struct count_id *id, uint64_t leaves, bool is_read_anywhere) {
    if (!(leaves & ~id->needed) || id->is_constant)
        return;
    id->needed |= leaves;
    id->is_needed_more = true;
    needs->is_unsettled |= is_read_anywhere || id->offset >= needs->offset || id->run == 0;
}

static void need(struct needs *needs, uint32_t value, uint64_t leaves) {
    struct count_id *id = count_id(needs->kernel, value);
    if (id->local) /* we cannot tell what is done with the pointer */
        add_need(needs, count_id(needs->kernel, id->local), COUNT_ALL_LEAVES, true);
    add_need(needs, id, leaves, false);
}

/* Needs a pointer's indices, and nothing that it points to. */
static void need_pointer(struct needs *needs, uint32_t pointer) {
    struct count_id *id = count_id(needs->kernel, pointer);
    if (id->local != pointer)
        add_need(needs, id, COUNT_ALL_LEAVES, false);
}

static void need_operands(struct needs *needs, const struct count_statement *statement, uint32_t first) {
    for (uint32_t i = first; i < statement->operands.end; i++)
        need(needs, statement->instruction.words[i], COUNT_ALL_LEAVES);
}

/* Where one value's leaves lie among another's. */
struct leaf_range {
    uint32_t first, count, whole_count;
};

static bool is_exact(struct leaf_range range) {
    return range.whole_count <= COUNT_MAX_LEAVES && range.first < range.whole_count;
}

static uint64_t to_whole(struct leaf_range range, uint64_t leaves) {
    if (!leaves)
        return 0;
    return is_exact(range) ? (leaves & count_mask(range.count)) << range.first : COUNT_ALL_LEAVES;
}

static uint64_t to_part(struct leaf_range range, uint64_t leaves) {
    if (!leaves)
        return 0;
    return is_exact(range) ? leaves >> range.first & count_mask(range.count) : COUNT_ALL_LEAVES;
}

static struct leaf_range pointed_at(const struct count_kernel *kernel, uint32_t pointer) {
    const struct count_id *id = count_id(kernel, pointer);
    return (struct leaf_range){id->leaf, count_id(kernel, count_pointee(kernel, pointer))->leaves,
                               count_id(kernel, count_pointee(kernel, id->local))->leaves};
}

/* The part of the composite at word `position` that the literals after it pick. */
static struct leaf_range picked(const struct count_kernel *kernel, struct spirv_instruction instruction,
                                uint32_t position) {
    const uint32_t composite = spirv_word(instruction, position);
    struct count_part part = {.place.type = count_id(kernel, composite)->type};
    uint32_t first = 0;
    for (uint32_t i = position + 1; i < instruction.count; i++) {
        part = count_part_of(kernel, part.place, instruction.words[i]);
        first += part.leaf;
    }
    return (struct leaf_range){part.place.type ? first : COUNT_UNKNOWN, count_id(kernel, part.place.type)->leaves,
                               count_leaves_of(kernel, composite)};
}

static void need_constituents(struct needs *needs, const struct count_statement *statement, uint64_t leaves) {
    struct leaf_range range = {.whole_count = count_leaves_of(needs->kernel, statement->result)};
    for (uint32_t i = 3; i < statement->instruction.count; i++) {
        range.first += range.count;
        range.count = count_leaves_of(needs->kernel, statement->instruction.words[i]);
        need(needs, statement->instruction.words[i], to_part(range, leaves));
    }
}

static void need_shuffled(struct needs *needs, struct spirv_instruction shuffle, uint64_t leaves) {
    const uint32_t first_count = count_leaves_of(needs->kernel, spirv_word(shuffle, 3));
    for (uint32_t i = 5; i < shuffle.count && i - 5 < COUNT_MAX_LEAVES; i++) {
        const bool is_first = shuffle.words[i] < first_count;
        const uint32_t leaf = is_first ? shuffle.words[i] : shuffle.words[i] - first_count;
        if (leaves >> (i - 5) & 1 && leaf < COUNT_MAX_LEAVES)
            need(needs, shuffle.words[is_first ? 3 : 4], UINT64_C(1) << leaf);
    }
}

/* Each leaf of its result comes from the same leaf of each operand that has as many. */
static bool is_leafwise(struct spirv_instruction instruction) {
    const uint32_t opcode = instruction.opcode, extended = spirv_word(instruction, 4);
    if (opcode == SpvOpExtInst)
        return extended <= GLSLstd450InverseSqrt || (extended >= GLSLstd450FMin && extended <= GLSLstd450Fma) ||
               extended >= GLSLstd450NMin;
    return (opcode >= SpvOpConvertFToU && opcode <= SpvOpMatrixTimesScalar) ||
           (opcode >= SpvOpIsNan && opcode <= SpvOpBitCount) || opcode == SpvOpPhi || opcode == SpvOpCopyObject ||
           opcode == SpvOpCopyLogical || opcode == SPIRV_OP_FMA;
}

static void visit_result(struct needs *needs, const struct count_statement *statement, uint64_t leaves) {
    const struct count_kernel *kernel = needs->kernel;
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t first = spirv_word(instruction, 3), local = count_id(kernel, first)->local;
    if (instruction.opcode == SpvOpLoad && local) {
        add_need(needs, count_id(kernel, local), to_whole(pointed_at(kernel, first), leaves), true);
        need_pointer(needs, first);
    } else if (spirv_is_access_chain(instruction)) {
        need_pointer(needs, first);
        need_operands(needs, statement, 4);
    } else if (instruction.opcode == SpvOpCompositeExtract) {
        need(needs, first, to_whole(picked(kernel, instruction, 3), leaves));
    } else if (instruction.opcode == SpvOpCompositeInsert) {
        const struct leaf_range range = picked(kernel, instruction, 4);
        need(needs, first, to_part(range, leaves));
        need(needs, spirv_word(instruction, 4), is_exact(range) ? leaves & ~to_whole(range, COUNT_ALL_LEAVES) : leaves);
    } else if (instruction.opcode == SpvOpCompositeConstruct) {
        need_constituents(needs, statement, leaves);
    } else if (instruction.opcode == SpvOpVectorShuffle) {
        need_shuffled(needs, instruction, leaves);
    } else {
        const uint32_t leaf_count = is_leafwise(instruction) ? count_leaves_of(kernel, statement->result) : 0;
        for (uint32_t i = statement->operands.first; i < statement->operands.end; i++)
            need(needs, instruction.words[i],
                 leaf_count > 1 && count_leaves_of(kernel, instruction.words[i]) == leaf_count ? leaves
                                                                                               : COUNT_ALL_LEAVES);
    }
}

/* A variable and the parameter that points into it need the same. */
static void visit_call(struct needs *needs, const struct count_statement *statement) {
    const struct count_kernel *kernel = needs->kernel;
    const struct spirv_instruction call = statement->instruction;
    uint32_t id = spirv_word(call, 3);
    add_need(needs, count_id(kernel, id), count_id(kernel, statement->result)->needed, true);
    for (uint32_t i = 4; i < call.count && (id = count_next_parameter(kernel, id)); i++) {
        struct count_id *parameter = count_id(kernel, id);
        const uint32_t local = count_id(kernel, call.words[i])->local;
        if (local) {
            const struct leaf_range range = pointed_at(kernel, call.words[i]);
            add_need(needs, count_id(kernel, local), to_whole(range, parameter->needed), true);
            add_need(needs, parameter, to_part(range, count_id(kernel, local)->needed), true);
            need_pointer(needs, call.words[i]);
        } else {
            need(needs, call.words[i], parameter->needed);
        }
    }
}

static void visit_action(struct needs *needs, const struct count_statement *statement) {
    const struct count_kernel *kernel = needs->kernel;
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t first = spirv_word(instruction, 1);
    if (instruction.opcode == SpvOpStore && count_id(kernel, first)->local) {
        const uint64_t leaves =
            to_part(pointed_at(kernel, first), count_id(kernel, count_id(kernel, first)->local)->needed);
        if (leaves) {
            need(needs, spirv_word(instruction, 2), leaves);
            need_pointer(needs, first);
        }
    } else if (instruction.opcode == SpvOpFunctionCall) {
        visit_call(needs, statement);
    } else if (instruction.opcode == SpvOpReturnValue) {
        need(needs, first, count_id(kernel, statement->function)->needed);
    } else {
        need_operands(needs, statement, statement->operands.first);
    }
}

static void visit(struct needs *needs, const struct count_statement *statement) {
    struct count_id *result = count_id(needs->kernel, statement->result);
    needs->offset = statement->instruction.offset;
    if (statement->effect == COUNT_ACTS) {
        visit_action(needs, statement);
    } else if (result->is_needed_more && statement->effect != COUNT_REMARK) {
        result->is_needed_more = false;
        if (result->same)
            add_need(needs, count_id(needs->kernel, result->same), result->needed, false);
        else
            visit_result(needs, statement, result->needed);
    }
}

void count_find_needs(struct count_kernel *kernel) {
    struct needs needs = {.kernel = kernel, .is_unsettled = true};
    for (uint32_t pass = 0; needs.is_unsettled && pass < MAX_PASSES; pass++) {
        needs.is_unsettled = false;
        for (size_t i = kernel->statements.count; i-- > 0;)
            visit(&needs, &kernel->statements.items[i]);
    }
    for (size_t i = 0; needs.is_unsettled && i < kernel->statements.count; i++)
        count_id(kernel, kernel->statements.items[i].result)->needed = COUNT_ALL_LEAVES;
}
