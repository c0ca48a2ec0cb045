/* The state of the counting pass while it adds code, and short ways to write that code.
 *
 * The kernel's own blocks get only straight code and calls, so its control flow stays as it was. The functions that are
 * called have no barrier, and but for cooperative matrices no loop: lavapipe 22 ends all of a kernel's loops once they
 * have turned 65,535 times together. */
#ifndef VKLAP_SPIRV_COUNT_PASS_H
#define VKLAP_SPIRV_COUNT_PASS_H

#include "spirv/count/slot/plan.h"
#include "spirv/count/study/kernel.h"
#include "spirv/rewrite/declare.h"
#include "spirv/rewrite/push.h"

/* The functions that we add. helpers.c describes them. Each calls only later ones. */
enum count_helper {
    COUNT_HELPER_VISIT,
    COUNT_HELPER_FLUSH,
    COUNT_HELPER_TOUCH_BOX,
    COUNT_HELPER_TOUCH,
    COUNT_HELPER_LOG, /* for one piece; the next is for two, and so on */
    COUNT_HELPER_COUNT = COUNT_HELPER_LOG + COUNT_MAX_PIECES
};

struct count_pass {
    struct spirv_editor editor;
    struct spirv_entry entry;
    struct spirv_push push;
    struct count_kernel kernel;
    struct spirv_count_plan *plan;
    uint32_t nothing, boolean, u32, u64, uvec3; /* types */
    /* Private variables: the slot's address, a hash of the invocation's place in the grid, a number that is in
     * proportion to a request's chance of being logged, and 1 or 0. */
    uint32_t slot, seed, limit, is_first_workgroup;
    ARRAY(uint32_t) counters; /* lanes below requests, in 64 bits */
    uint32_t helpers[COUNT_HELPER_COUNT];
    uint32_t small_constants[256]; /* by value, since the editor's look-up is slower */
    struct map resources, files;   /* their numbers in the plan */
    uint32_t shadow_type;          /* 0 unless the layouts of tensors are followed */
    /* The twin gives up speed and its log, and so its steps, to be quick to compile. See sites.c for when. */
    bool is_lean;
};

static inline uint32_t count_u32(struct count_pass *pass, uint32_t value) {
    if (value >= COUNT_OF(pass->small_constants))
        return spirv_declare_u32(&pass->editor, value);
    if (!pass->small_constants[value])
        pass->small_constants[value] = spirv_declare_u32(&pass->editor, value);
    return pass->small_constants[value];
}

/* Each of these adds code at the cursor, and gives a 32-bit value unless it says otherwise. */
static inline uint32_t count_op(struct count_pass *pass, uint32_t opcode, uint32_t left, uint32_t right) {
    return SPIRV_VALUE(&pass->editor, opcode, pass->u32, left, right);
}

static inline uint32_t count_op_with(struct count_pass *pass, uint32_t opcode, uint32_t left, uint32_t number) {
    return count_op(pass, opcode, left, count_u32(pass, number));
}

static inline uint32_t count_load(struct count_pass *pass, uint32_t type, uint32_t variable) {
    return SPIRV_VALUE(&pass->editor, SpvOpLoad, type, variable);
}

/* Gives a boolean. */
static inline uint32_t count_test(struct count_pass *pass, uint32_t opcode, uint32_t left, uint32_t right) {
    return SPIRV_VALUE(&pass->editor, opcode, pass->boolean, left, right);
}

static inline uint32_t count_select(struct count_pass *pass, uint32_t condition, uint32_t yes, uint32_t no) {
    return SPIRV_VALUE(&pass->editor, SpvOpSelect, pass->u32, condition, yes, no);
}

/* The left value if the comparison holds, and else the right: a least or a greatest. */
static inline uint32_t count_pick(struct count_pass *pass, uint32_t comparison, uint32_t left, uint32_t right) {
    return count_select(pass, count_test(pass, comparison, left, right), left, right);
}

static inline uint32_t count_multiply_add(struct count_pass *pass, uint32_t left, uint32_t right, uint32_t sum) {
    return count_op(pass, SpvOpIAdd, count_op(pass, SpvOpIMul, left, right), sum);
}

static inline uint32_t count_divide_up(struct count_pass *pass, uint32_t value, uint32_t divisor) {
    const uint32_t raised = count_op_with(pass, SpvOpISub, count_op(pass, SpvOpIAdd, value, divisor), 1);
    return count_op(pass, SpvOpUDiv, raised, divisor);
}

static inline uint32_t count_narrow(struct count_pass *pass, uint32_t wide) {
    return SPIRV_VALUE(&pass->editor, SpvOpUConvert, pass->u32, wide);
}

static inline uint32_t count_high_half(struct count_pass *pass, uint32_t wide) {
    return count_narrow(pass, SPIRV_VALUE(&pass->editor, SpvOpShiftRightLogical, pass->u64, wide, count_u32(pass, 32)));
}

/* Gives 64 bits. */
static inline uint32_t count_widen(struct count_pass *pass, uint32_t value) {
    return SPIRV_VALUE(&pass->editor, SpvOpUConvert, pass->u64, value);
}

/* From an integer of the kernel's, of any width and sign. */
static inline uint32_t count_convert(struct count_pass *pass, uint32_t value, uint32_t type) {
    const bool is_as_wide = spirv_word(count_definition(&pass->kernel, type), 2) == 32;
    return type == pass->u32 ? value
                             : SPIRV_VALUE(&pass->editor, is_as_wide ? SpvOpBitcast : SpvOpSConvert, pass->u32, value);
}

static inline uint32_t count_own_integer(struct count_pass *pass, uint32_t value) {
    return count_convert(pass, value, count_id(&pass->kernel, value)->type);
}

static inline uint32_t count_built_in(struct count_pass *pass, uint32_t built_in) {
    return spirv_entry_load_built_in(&pass->entry, built_in, pass->u32);
}

#endif
