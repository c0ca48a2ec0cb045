/* These functions mask each of the kernel's addresses before it picks a word of the slot, so a wild index cannot make
 * them write outside it. */
#include "spirv/count/helpers.h"

/* Odd numbers whose multiples spread evenly. */
#define SPREAD_A 0x9e3779b1U
#define SPREAD_B 0x85ebca6bU
#define SPREAD_C 0xc2b2ae35U

enum {
    MAX_BOX_SECTORS = 1 << 20, /* far more than a matrix has, so that wild operands cannot make us hang */
    MAX_PARAMETERS = 2 + COUNT_MAX_PIECES,
};

static uint32_t result_type(const struct count_pass *pass, enum count_helper helper) {
    return helper == COUNT_HELPER_VISIT ? pass->u64 : pass->nothing;
}

uint32_t count_call(struct count_pass *pass, enum count_helper helper, const uint32_t *arguments, size_t count) {
    if (!pass->helpers[helper])
        pass->helpers[helper] = spirv_editor_new_id(&pass->editor);
    const uint32_t result =
        SPIRV_VALUE(&pass->editor, SpvOpFunctionCall, result_type(pass, helper), pass->helpers[helper]);
    spirv_editor_extend(&pass->editor, arguments, count);
    return result;
}

static uint32_t of_first_lane(struct count_pass *pass, uint32_t value) {
    if (pass->kernel.options->has_subgroups)
        return count_op(pass, SpvOpGroupNonUniformBroadcastFirst, count_u32(pass, SpvScopeSubgroup), value);
    return SPIRV_VALUE(&pass->editor, SpvOpSubgroupFirstInvocationKHR, pass->u32, value);
}

static uint32_t is_first_lane(struct count_pass *pass) {
    if (pass->kernel.options->has_subgroups)
        return SPIRV_VALUE(&pass->editor, SpvOpGroupNonUniformElect, pass->boolean, count_u32(pass, SpvScopeSubgroup));
    const uint32_t lane = count_built_in(pass, SpvBuiltInSubgroupLocalInvocationId);
    return count_test(pass, SpvOpIEqual, lane, of_first_lane(pass, lane));
}

static uint32_t slot_pointer(struct count_pass *pass, uint32_t type, uint32_t offset) {
    struct spirv_editor *editor = &pass->editor;
    const uint32_t slot = count_load(pass, pass->u64, pass->slot), wide = count_widen(pass, offset);
    const uint32_t address = SPIRV_VALUE(editor, SpvOpIAdd, pass->u64, slot, wide);
    const uint32_t pointer_type = spirv_declare_pointer(editor, SpvStorageClassPhysicalStorageBuffer, type);
    return SPIRV_VALUE(editor, SpvOpConvertUToPtr, pointer_type, address);
}

uint32_t count_load_word(struct count_pass *pass, uint32_t offset) {
    const uint32_t pointer = slot_pointer(pass, pass->u32, offset);
    return SPIRV_VALUE(&pass->editor, SpvOpLoad, pass->u32, pointer, SpvMemoryAccessAlignedMask, COUNT_WORD_BYTES);
}

void count_store_word(struct count_pass *pass, uint32_t offset, uint32_t value) {
    const uint32_t pointer = slot_pointer(pass, pass->u32, offset);
    SPIRV_ADD(&pass->editor, SpvOpStore, pointer, value, SpvMemoryAccessAlignedMask, COUNT_WORD_BYTES);
}

static uint32_t add_atomic(struct count_pass *pass, uint32_t opcode, uint32_t type, uint32_t offset, uint32_t value) {
    const uint32_t pointer = slot_pointer(pass, type, offset), scope = spirv_declare_dispatch_scope(&pass->editor);
    return SPIRV_VALUE(&pass->editor, opcode, type, pointer, scope, count_u32(pass, SpvMemorySemanticsMaskNone), value);
}

static uint32_t xor_shifted(struct count_pass *pass, uint32_t value, uint32_t bits) {
    return count_op(pass, SpvOpBitwiseXor, value, count_op_with(pass, SpvOpShiftRightLogical, value, bits));
}

/* No two values have the same hash. */
uint32_t count_hash(struct count_pass *pass, uint32_t value) {
    value = xor_shifted(pass, count_op_with(pass, SpvOpIAdd, value, SPREAD_A), 16);
    value = xor_shifted(pass, count_op_with(pass, SpvOpIMul, value, SPREAD_B), 13);
    return xor_shifted(pass, count_op_with(pass, SpvOpIMul, value, SPREAD_C), 16);
}

struct count_loop count_loop_begin(struct count_pass *pass, uint32_t first, uint32_t end) {
    struct spirv_editor *editor = &pass->editor;
    const uint32_t before = spirv_editor_new_id(editor), body = spirv_editor_new_id(editor);
    struct count_loop loop = {.header = spirv_editor_new_id(editor)};
    loop.onward = spirv_editor_new_id(editor);
    loop.done = spirv_editor_new_id(editor);
    loop.next = spirv_editor_new_id(editor);
    spirv_editor_go_on(editor, before);
    spirv_editor_go_on(editor, loop.header);
    loop.index = SPIRV_VALUE(editor, SpvOpPhi, pass->u32, first, before, loop.next, loop.onward);
    const uint32_t goes_on = count_test(pass, SpvOpULessThan, loop.index, end);
    SPIRV_ADD(editor, SpvOpLoopMerge, loop.done, loop.onward, SpvLoopControlDontUnrollMask);
    SPIRV_ADD(editor, SpvOpBranchConditional, goes_on, body, loop.done);
    SPIRV_ADD(editor, SpvOpLabel, body);
    return loop;
}

void count_loop_end(struct count_pass *pass, const struct count_loop *loop, uint32_t step) {
    struct spirv_editor *editor = &pass->editor;
    spirv_editor_go_on(editor, loop->onward);
    SPIRV_ADD(editor, SpvOpIAdd, pass->u32, loop->next, loop->index, step);
    SPIRV_ADD(editor, SpvOpBranch, loop->header);
    SPIRV_ADD(editor, SpvOpLabel, loop->done);
}

/* visit() gives what a block adds to its counter: a lane, and from one lane a request. */
static uint32_t define_visit(struct count_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    const uint32_t is_first = is_first_lane(pass), both = spirv_declare_u64(editor, (UINT64_C(1) << 32) + 1);
    return SPIRV_VALUE(editor, SpvOpSelect, pass->u64, is_first, both, spirv_declare_u64(editor, 1));
}

/* flush(low half, high half, offset) adds a counter to the slot. For a block that a specialisation removes, a compiler
 * removes this too. */
static void define_flush(struct count_pass *pass, const uint32_t *parameters) {
    struct spirv_editor *editor = &pass->editor;
    uint32_t halves[] = {parameters[0], parameters[1]}, elected = 0;
    const uint32_t either = count_op(pass, SpvOpBitwiseOr, halves[0], halves[1]);
    const uint32_t visited = spirv_editor_if(editor, count_test(pass, SpvOpINotEqual, either, count_u32(pass, 0)));
    if (pass->kernel.options->has_subgroups && !pass->is_lean) {
        for (uint32_t i = 0; i < COUNT_OF(halves); i++)
            halves[i] = SPIRV_VALUE(editor, SpvOpGroupNonUniformIAdd, pass->u32, count_u32(pass, SpvScopeSubgroup),
                                    SpvGroupOperationReduce, halves[i]);
        elected = spirv_editor_if(editor, is_first_lane(pass));
    }
    for (uint32_t i = 0; i < COUNT_OF(halves); i++) {
        const uint32_t offset = count_op_with(pass, SpvOpIAdd, parameters[2], i * (uint32_t)sizeof(uint64_t));
        add_atomic(pass, SpvOpAtomicIAdd, pass->u64, offset, count_widen(pass, halves[i]));
    }
    if (elected)
        spirv_editor_go_on(editor, elected);
    spirv_editor_go_on(editor, visited);
}

/* touch(the sketch's offset, sector) marks a sector. A bucket soon stops rising, so most calls only load it, from the
 * nearest cache. An old value there costs an atomic, and does no harm. A lean twin always pays the atomic. */
static void define_touch(struct count_pass *pass, const uint32_t *parameters) {
    const uint32_t mixed = count_hash(pass, parameters[1]);
    const uint32_t bucket = count_op_with(pass, SpvOpBitwiseAnd, mixed, COUNT_SKETCH_BUCKETS - 1);
    const uint32_t offset = count_multiply_add(pass, bucket, count_u32(pass, COUNT_WORD_BYTES), parameters[0]);
    uint32_t rises = 0;
    if (!pass->is_lean)
        rises = spirv_editor_if(&pass->editor, count_test(pass, SpvOpULessThan, count_load_word(pass, offset), mixed));
    add_atomic(pass, SpvOpAtomicUMax, pass->u32, offset, mixed);
    if (rises)
        spirv_editor_go_on(&pass->editor, rises);
}

static void define_touch_box(struct count_pass *pass, const uint32_t *box) {
    const uint32_t step =
        count_pick(pass, SpvOpUGreaterThan, box[COUNT_BOX_ITEM_STRIDE], count_u32(pass, CAPTURE_SECTOR_BYTES));
    const uint32_t last_byte = count_op_with(pass, SpvOpISub, box[COUNT_BOX_ROW_BYTES], 1);
    const uint32_t row_steps = count_op_with(pass, SpvOpIAdd, count_divide_up(pass, last_byte, step), 1);
    const uint32_t rows = count_op(pass, SpvOpIMul, box[COUNT_BOX_PLANES], box[COUNT_BOX_ROWS]);
    const uint32_t steps = count_op(pass, SpvOpIMul, rows, row_steps);
    const uint32_t end = count_pick(pass, SpvOpULessThan, steps, count_u32(pass, MAX_BOX_SECTORS));
    const struct count_loop loop = count_loop_begin(pass, box[COUNT_BOX_MEMBER], end);
    const uint32_t row = count_op(pass, SpvOpUDiv, loop.index, row_steps);
    const uint32_t along = count_op(pass, SpvOpIMul, count_op(pass, SpvOpUMod, loop.index, row_steps), step);
    uint32_t address =
        count_op(pass, SpvOpIAdd, count_pick(pass, SpvOpULessThan, along, last_byte), box[COUNT_BOX_START]);
    address = count_multiply_add(pass, count_op(pass, SpvOpUMod, row, box[COUNT_BOX_ROWS]), box[COUNT_BOX_ROW_STRIDE],
                                 address);
    address = count_multiply_add(pass, count_op(pass, SpvOpUDiv, row, box[COUNT_BOX_ROWS]), box[COUNT_BOX_PLANE_STRIDE],
                                 address);
    const uint32_t sector = count_op_with(pass, SpvOpUDiv, address, CAPTURE_SECTOR_BYTES);
    COUNT_CALL(pass, COUNT_HELPER_TOUCH, box[COUNT_BOX_SKETCH], count_op(pass, SpvOpIAdd, sector, box[COUNT_BOX_SALT]));
    count_loop_end(pass, &loop, box[COUNT_BOX_TEAM_SIZE]);
}

/* Gives the tag if this request is to be logged, and else 0. The first lane decides for all. It draws a random number,
 * and logs if that times `visit` is below the limit, so an invocation's nth visit has 1/n of the chance of its first.
 * The first workgroup's first visit is always logged, so that a site there has a sample however large the grid is. */
static uint32_t draw_tag(struct count_pass *pass, uint32_t trace, uint32_t visit) {
    const uint32_t seeded =
        count_multiply_add(pass, trace, count_u32(pass, SPREAD_B), count_load(pass, pass->u32, pass->seed));
    const uint32_t chance = count_widen(pass, count_multiply_add(pass, visit, count_u32(pass, SPREAD_A), seeded));
    const uint32_t is_sure =
        count_test(pass, SpvOpIEqual, visit, count_load(pass, pass->u32, pass->is_first_workgroup));
    visit = count_pick(pass, SpvOpULessThan, visit, count_u32(pass, COUNT_MAX_VISIT));
    visit = count_select(pass, is_sure, count_u32(pass, 0), visit);
    const uint32_t scaled = SPIRV_VALUE(&pass->editor, SpvOpIMul, pass->u64, chance, count_widen(pass, visit));
    const uint32_t is_drawn = count_test(pass, SpvOpULessThan, scaled, count_load(pass, pass->u64, pass->limit));
    const uint32_t tag = count_multiply_add(pass, trace, count_u32(pass, 1 << COUNT_TAG_VISIT_BITS), visit);
    return of_first_lane(pass, count_select(pass, is_drawn, tag, count_u32(pass, 0)));
}

/* log(trace, visit, addresses...) writes a record, now and then. */
static void define_log(struct count_pass *pass, const uint32_t *parameters, uint32_t piece_count) {
    struct spirv_editor *editor = &pass->editor;
    const uint32_t tag = draw_tag(pass, parameters[0], parameters[1]), zero = count_u32(pass, 0);
    const uint32_t drawn = spirv_editor_if(editor, count_test(pass, SpvOpINotEqual, tag, zero));
    const uint32_t is_first = is_first_lane(pass), asking = spirv_editor_new_id(editor);
    spirv_editor_go_on(editor, asking);
    const uint32_t taken = spirv_editor_if(editor, is_first), taking = editor->block;
    const uint32_t cursor = count_u32(pass, COUNT_SLOT_LOGGED_ROWS);
    const uint32_t own_row = add_atomic(pass, SpvOpAtomicIAdd, pass->u32, cursor, count_u32(pass, 1 + piece_count));
    spirv_editor_go_on(editor, taken);
    /* Lanes that have not come together again get no row, and write nothing. */
    const uint32_t row = of_first_lane(
        pass, SPIRV_VALUE(editor, SpvOpPhi, pass->u32, own_row, taking, count_u32(pass, UINT32_MAX), asking));
    const uint32_t size = count_built_in(pass, SpvBuiltInSubgroupSize);
    const uint32_t room = count_op(pass, SpvOpUDiv, count_u32(pass, pass->plan->log_words), size);
    const uint32_t fits = spirv_editor_if(editor, count_test(pass, SpvOpULessThan, row, room));
    const uint32_t word =
        count_multiply_add(pass, row, size, count_built_in(pass, SpvBuiltInSubgroupLocalInvocationId));
    const uint32_t row_bytes = count_op_with(pass, SpvOpIMul, size, COUNT_WORD_BYTES),
                   start = count_u32(pass, count_log_offset(pass->plan));
    uint32_t offset = count_multiply_add(pass, word, count_u32(pass, COUNT_WORD_BYTES), start);
    count_store_word(pass, offset, tag);
    for (uint32_t i = 0; i < piece_count; i++) {
        offset = count_op(pass, SpvOpIAdd, offset, row_bytes);
        count_store_word(pass, offset, parameters[2 + i]);
    }
    spirv_editor_go_on(editor, fits);
    spirv_editor_go_on(editor, drawn);
}

static void define_helper(struct count_pass *pass, enum count_helper helper) {
    static const uint32_t parameter_counts[] = {
        [COUNT_HELPER_FLUSH] = 3, [COUNT_HELPER_TOUCH_BOX] = COUNT_BOX_COUNT, [COUNT_HELPER_TOUCH] = 2};
    struct spirv_editor *editor = &pass->editor;
    const uint32_t count = helper < COUNT_HELPER_LOG ? parameter_counts[helper] : 3 + helper - COUNT_HELPER_LOG;
    uint32_t types[1 + MAX_PARAMETERS] = {result_type(pass, helper)}, parameters[MAX_PARAMETERS] = {0};
    for (uint32_t i = 1; i <= count; i++)
        types[i] = pass->u32;
    SPIRV_ADD(editor, SpvOpFunction, types[0], pass->helpers[helper], SpvFunctionControlMaskNone,
              spirv_declare_type(editor, SpvOpTypeFunction, types, 1 + count));
    for (uint32_t i = 0; i < count; i++)
        parameters[i] = spirv_editor_value(editor, SpvOpFunctionParameter, pass->u32, NULL, 0);
    SPIRV_ADD(editor, SpvOpLabel, spirv_editor_new_id(editor));
    uint32_t result = 0;
    if (helper == COUNT_HELPER_VISIT)
        result = define_visit(pass);
    else if (helper == COUNT_HELPER_FLUSH)
        define_flush(pass, parameters);
    else if (helper == COUNT_HELPER_TOUCH_BOX)
        define_touch_box(pass, parameters);
    else if (helper == COUNT_HELPER_TOUCH)
        define_touch(pass, parameters);
    else
        define_log(pass, parameters, count - 2);
    spirv_editor_add(editor, SPIRV_SECTION_CURSOR, result ? SpvOpReturnValue : SpvOpReturn, &result, result != 0);
    spirv_editor_add(editor, SPIRV_SECTION_CURSOR, SpvOpFunctionEnd, NULL, 0);
}

void count_define_helpers(struct count_pass *pass) {
    spirv_editor_seek(&pass->editor, 0);
    pass->helpers[COUNT_HELPER_FLUSH] = spirv_editor_new_id(&pass->editor);
    for (enum count_helper helper = 0; helper < COUNT_HELPER_COUNT; helper++)
        if (pass->helpers[helper])
            define_helper(pass, helper);
}
