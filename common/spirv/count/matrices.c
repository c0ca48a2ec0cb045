#include "spirv/count/matrices.h"

#include "spirv/count/counters.h"
#include "spirv/count/helpers.h"

enum {
    MAX_AXES = 5,
    BOX_AXES = 3,
};

/* A shadow has each of these for each axis, of which the last is the innermost. */
enum layout_field {
    FIELD_BLOCK_SIZE,
    FIELD_DIMENSION,
    FIELD_STRIDE, /* in blocks */
    FIELD_OFFSET,
    FIELD_SPAN,
    FIELD_COUNT
};

static bool is_layout(const struct count_kernel *kernel, uint32_t type) {
    return count_definition(kernel, type).opcode == SPIRV_OP_TYPE_LAYOUT;
}

static uint32_t axes_of(const struct count_kernel *kernel, uint32_t layout) {
    const uint32_t axes = count_constant(kernel, spirv_word(count_type_of(kernel, layout), 2));
    return axes < MAX_AXES ? axes : MAX_AXES;
}

static bool is_layout_variable(const struct count_kernel *kernel, uint32_t id) {
    const struct spirv_instruction variable = count_definition(kernel, id);
    return variable.opcode == SpvOpVariable && variable.count == 4 && is_layout(kernel, count_pointee(kernel, id));
}

/* Of a layout, or of a variable that holds one. An OpPhi may ask before its definition. */
static uint32_t shadow_of(struct count_pass *pass, uint32_t id) {
    struct count_id *layout = count_id(&pass->kernel, id);
    if (!layout->shadow)
        layout->shadow = is_layout_variable(&pass->kernel, id)
                             ? spirv_entry_add_variable(&pass->entry, SpvStorageClassPrivate, pass->shadow_type)
                             : spirv_editor_new_id(&pass->editor);
    return layout->shadow;
}

static uint32_t field_of(struct count_pass *pass, uint32_t shadow, enum layout_field field, uint32_t axis) {
    return count_op(pass, SpvOpCompositeExtract, shadow, field * MAX_AXES + axis);
}

static uint32_t with_field(struct count_pass *pass, uint32_t shadow, enum layout_field field, uint32_t axis,
                           uint32_t value) {
    return SPIRV_VALUE(&pass->editor, SpvOpCompositeInsert, pass->shadow_type, value, shadow, field * MAX_AXES + axis);
}

static uint32_t block_size_of(struct count_pass *pass, uint32_t shadow, uint32_t axis) {
    const uint32_t size = field_of(pass, shadow, FIELD_BLOCK_SIZE, axis);
    return count_pick(pass, SpvOpUGreaterThan, size, count_u32(pass, 1));
}

/* Does to a shadow what SPV_NV_tensor_addressing says that the instruction does to a layout. */
static uint32_t change_shadow(struct count_pass *pass, struct spirv_instruction change) {
    uint32_t shadow = shadow_of(pass, spirv_word(change, 3)), stride = count_u32(pass, 1);
    for (uint32_t axis = axes_of(&pass->kernel, change.words[2]); axis-- > 0;) {
        const uint32_t position = change.opcode == SPIRV_OP_LAYOUT_SLICE ? 4 + 2 * axis : 4 + axis;
        const uint32_t value = count_own_integer(pass, spirv_word(change, position));
        if (change.opcode == SPIRV_OP_LAYOUT_SLICE) {
            const uint32_t offset = count_op(pass, SpvOpIAdd, field_of(pass, shadow, FIELD_OFFSET, axis), value);
            shadow = with_field(pass, shadow, FIELD_OFFSET, axis, offset);
            shadow =
                with_field(pass, shadow, FIELD_SPAN, axis, count_own_integer(pass, spirv_word(change, position + 1)));
        } else if (change.opcode == SPIRV_OP_LAYOUT_SET_DIMENSION) {
            shadow = with_field(pass, shadow, FIELD_DIMENSION, axis, value);
            shadow = with_field(pass, shadow, FIELD_SPAN, axis, value);
            shadow = with_field(pass, shadow, FIELD_OFFSET, axis, count_u32(pass, 0));
            shadow = with_field(pass, shadow, FIELD_STRIDE, axis, stride);
            stride = count_op(pass, SpvOpIMul, stride, count_divide_up(pass, value, block_size_of(pass, shadow, axis)));
        } else {
            shadow =
                with_field(pass, shadow, change.opcode == SPIRV_OP_LAYOUT_SET_STRIDE ? FIELD_STRIDE : FIELD_BLOCK_SIZE,
                           axis, value);
        }
    }
    return shadow;
}

static bool changes_layout(uint32_t opcode) {
    return (opcode >= SPIRV_OP_LAYOUT_SET_DIMENSION && opcode <= SPIRV_OP_LAYOUT_SLICE) ||
           opcode == SPIRV_OP_LAYOUT_SET_BLOCK_SIZE;
}

/* The layouts that an instruction takes must be results of others that we follow, and so not constants. */
static bool can_follow(const struct count_kernel *kernel, const struct count_statement *statement) {
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t opcode = instruction.opcode;
    for (uint32_t i = statement->operands.first; i < statement->operands.end; i++) {
        const struct count_id *operand = count_id(kernel, instruction.words[i]);
        if (is_layout(kernel, operand->type) && !operand->run)
            return false;
    }
    if (opcode == SpvOpFunctionParameter && is_layout(kernel, count_pointee(kernel, statement->result)))
        return false;
    if (!is_layout(kernel, count_id(kernel, statement->result)->type))
        return true;
    return opcode == SpvOpLoad ? is_layout_variable(kernel, spirv_word(instruction, 3))
                               : changes_layout(opcode) || opcode == SPIRV_OP_CREATE_LAYOUT || opcode == SpvOpPhi ||
                                     opcode == SPIRV_OP_LAYOUT_SET_CLAMP_VALUE || opcode == SpvOpCopyObject;
}

static void shadow_statement(struct count_pass *pass, const struct count_statement *statement, uint32_t empty) {
    struct spirv_editor *editor = &pass->editor;
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t opcode = instruction.opcode;
    spirv_editor_seek(editor, instruction.offset);
    if (opcode == SpvOpStore && is_layout_variable(&pass->kernel, spirv_word(instruction, 1)))
        SPIRV_ADD(editor, SpvOpStore, shadow_of(pass, instruction.words[1]),
                  shadow_of(pass, spirv_word(instruction, 2)));
    if (!is_layout(&pass->kernel, count_id(&pass->kernel, statement->result)->type))
        return;
    const uint32_t shadow = shadow_of(pass, statement->result);
    if (opcode == SpvOpPhi) {
        SPIRV_ADD(editor, SpvOpPhi, pass->shadow_type, shadow);
        for (uint32_t i = 3; i + 1 < instruction.count; i += 2)
            spirv_editor_extend(editor,
                                SPIRV_OPERANDS(shadow_of(pass, instruction.words[i]), instruction.words[i + 1]));
        return;
    }
    const uint32_t source = opcode == SPIRV_OP_CREATE_LAYOUT ? empty
                            : changes_layout(opcode)         ? change_shadow(pass, instruction)
                                                             : shadow_of(pass, spirv_word(instruction, 3));
    SPIRV_ADD(editor, opcode == SpvOpLoad ? SpvOpLoad : SpvOpCopyObject, pass->shadow_type, shadow, source);
}

void count_shadow_layouts(struct count_pass *pass) {
    struct spirv_editor *editor = &pass->editor;
    if (!spirv_has_capability(editor, SPIRV_CAPABILITY_TENSORS))
        return;
    ARRAY_EACH (statement, &pass->kernel.statements)
        if (!can_follow(&pass->kernel, statement))
            return;
    const uint32_t length = count_u32(pass, FIELD_COUNT * MAX_AXES), empty = spirv_editor_new_id(editor);
    pass->shadow_type = spirv_editor_new_id(editor);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_GLOBALS, SpvOpTypeArray, pass->shadow_type, pass->u32, length);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_GLOBALS, SpvOpConstantNull, pass->shadow_type, empty);
    ARRAY_EACH (statement, &pass->kernel.statements)
        shadow_statement(pass, statement, empty);
}

/* What a slice covers along one axis, once it is cut to the tensor. */
struct axis_cover {
    uint32_t elements, block_size, first_block, blocks, stride_bytes;
};

static struct axis_cover cover_axis(struct count_pass *pass, uint32_t shadow, uint32_t axis, uint32_t unit_bytes) {
    const uint32_t zero = count_u32(pass, 0), offset = field_of(pass, shadow, FIELD_OFFSET, axis);
    const uint32_t dimension = field_of(pass, shadow, FIELD_DIMENSION, axis);
    const uint32_t is_set = count_test(pass, SpvOpINotEqual, dimension, zero);
    const uint32_t wanted_end = count_op(pass, SpvOpIAdd, offset, field_of(pass, shadow, FIELD_SPAN, axis));
    const uint32_t first = count_pick(pass, SpvOpSGreaterThan, offset, zero);
    uint32_t end = count_select(pass, is_set, count_pick(pass, SpvOpSLessThan, wanted_end, dimension), wanted_end);
    end = count_pick(pass, SpvOpSGreaterThan, end, first);
    struct axis_cover cover = {.elements = count_op(pass, SpvOpISub, end, first)};
    cover.block_size = block_size_of(pass, shadow, axis);
    cover.first_block = count_op(pass, SpvOpUDiv, first, cover.block_size);
    cover.blocks = count_op(pass, SpvOpISub, count_divide_up(pass, end, cover.block_size), cover.first_block);
    cover.stride_bytes = count_op_with(pass, SpvOpIMul, field_of(pass, shadow, FIELD_STRIDE, axis), unit_bytes);
    return cover;
}

/* Fills in the box, and gives the bytes. A part of a block counts as that share of its bytes. */
static uint32_t cover_tensor(struct count_pass *pass, uint32_t layout, uint32_t unit_bytes, uint32_t matrix_elements,
                             uint32_t *box) {
    const uint32_t shadow = shadow_of(pass, layout), axes = axes_of(&pass->kernel, layout);
    const uint32_t zero = count_u32(pass, 0), one = count_u32(pass, 1), most = count_u32(pass, matrix_elements);
    uint32_t elements = one, block_elements = one;
    for (uint32_t inward = 0; inward < axes; inward++) {
        const struct axis_cover cover = cover_axis(pass, shadow, axes - 1 - inward, unit_bytes);
        /* A matrix takes only its own number of elements from a slice that has more. */
        const uint32_t room = count_divide_up(pass, most, count_pick(pass, SpvOpUGreaterThan, elements, one));
        const uint32_t blocks = count_pick(pass, SpvOpULessThan, cover.blocks, room);
        elements = count_op(pass, SpvOpIMul, elements, count_pick(pass, SpvOpULessThan, cover.elements, room));
        block_elements = count_op(pass, SpvOpIMul, block_elements, cover.block_size);
        box[COUNT_BOX_START] = count_multiply_add(pass, cover.first_block, cover.stride_bytes, box[COUNT_BOX_START]);
        if (inward == 0) {
            const uint32_t gaps = count_op(pass, SpvOpISub, blocks, one);
            box[COUNT_BOX_ROW_BYTES] = count_multiply_add(pass, gaps, cover.stride_bytes, count_u32(pass, unit_bytes));
            const uint32_t is_dense = count_test(pass, SpvOpIEqual, cover.stride_bytes, count_u32(pass, unit_bytes));
            box[COUNT_BOX_ITEM_STRIDE] = count_select(pass, is_dense, zero, cover.stride_bytes);
        } else if (inward < BOX_AXES) {
            box[inward == 1 ? COUNT_BOX_ROWS : COUNT_BOX_PLANES] = blocks;
            box[inward == 1 ? COUNT_BOX_ROW_STRIDE : COUNT_BOX_PLANE_STRIDE] = cover.stride_bytes;
        }
    }
    box[COUNT_BOX_PLANES] =
        count_select(pass, count_test(pass, SpvOpIEqual, elements, zero), zero, box[COUNT_BOX_PLANES]);
    elements = count_pick(pass, SpvOpULessThan, elements, most);
    return count_op(pass, SpvOpUDiv, count_op_with(pass, SpvOpIMul, elements, unit_bytes), block_elements);
}

/* The bytes of what a tensor's strides count: an element, or the block that a function decodes. 0 if not known. */
static uint32_t tensor_unit_bytes(const struct count_kernel *kernel, struct spirv_instruction instruction,
                                  uint32_t element_bytes) {
    const struct spirv_word_range callbacks = count_callbacks(instruction);
    if (callbacks.first >= callbacks.end)
        return element_bytes;
    const uint32_t block = count_next_parameter(kernel, instruction.words[callbacks.first]);
    return count_id(kernel, count_pointee(kernel, block))->size_bytes;
}

/* Returns whether the box is known. */
static bool cover_tensor_access(struct count_pass *pass, const struct count_access *access, uint32_t element_bytes,
                                uint32_t *box) {
    const struct count_kernel *kernel = &pass->kernel;
    struct count_site *site = &pass->plan->sites.items[access->site];
    const uint32_t layout = spirv_word(access->instruction, access->kind == CAPTURE_SITE_LOAD ? 5 : 3);
    const uint32_t unit_bytes = tensor_unit_bytes(kernel, access->instruction, element_bytes);
    if (!pass->shadow_type || !unit_bytes || !is_layout(kernel, count_id(kernel, layout)->type)) {
        site->bytes = unit_bytes == element_bytes ? site->bytes : 0;
        return false;
    }
    const uint32_t elements = count_matrix_elements(kernel, count_definition(kernel, access->type));
    const uint32_t bytes = cover_tensor(pass, layout, unit_bytes, elements, box), zero = count_u32(pass, 0);
    const uint32_t own = count_select(pass, count_test(pass, SpvOpIEqual, box[COUNT_BOX_MEMBER], zero), bytes, zero);
    site->bytes_counter = count_add_counter(pass) + 1;
    count_add_to(pass, site->bytes_counter - 1, count_widen(pass, own));
    return axes_of(kernel, layout) <= BOX_AXES;
}

/* Returns whether the box is known. The stride counts what the pointer points to. */
static bool cover_rows(struct count_pass *pass, const struct count_access *access, uint32_t element_bytes,
                       uint32_t *box) {
    const struct count_kernel *kernel = &pass->kernel;
    const struct spirv_instruction instruction = access->instruction, type = count_definition(kernel, access->type);
    const uint32_t first = access->kind == CAPTURE_SITE_LOAD ? 4 : 3, is_older = type.opcode != SPIRV_OP_TYPE_MATRIX;
    const uint32_t by_columns = count_constant(kernel, spirv_word(instruction, first + is_older));
    const uint32_t stride = spirv_word(instruction, first + !is_older);
    const uint32_t item_bytes = count_id(kernel, count_pointee(kernel, access->pointer))->size_bytes;
    if (by_columns > 1 || !stride || !item_bytes)
        return false;
    box[COUNT_BOX_ROWS] = count_u32(pass, count_constant(kernel, spirv_word(type, 4 + by_columns)));
    box[COUNT_BOX_ROW_BYTES] =
        count_u32(pass, count_constant(kernel, spirv_word(type, 5 - by_columns)) * element_bytes);
    box[COUNT_BOX_ROW_STRIDE] = count_op_with(pass, SpvOpIMul, count_own_integer(pass, stride), item_bytes);
    return true;
}

void count_matrix_access(struct count_pass *pass, const struct count_access *access) {
    const struct count_kernel *kernel = &pass->kernel;
    const struct spirv_instruction type = count_definition(kernel, access->type);
    const uint32_t opcode = access->instruction.opcode,
                   element_bytes = count_id(kernel, spirv_word(type, 2))->size_bytes;
    const bool is_workgroup = count_spans_workgroup(kernel, type);
    const bool is_tensor = opcode == SPIRV_OP_TENSOR_LOAD || opcode == SPIRV_OP_TENSOR_STORE;
    struct count_site *site = &pass->plan->sites.items[access->site];
    const uint32_t sketch = pass->plan->resources.items[site->resource - 1].sketch;
    site->team = is_workgroup ? COUNT_TEAM_WORKGROUP : COUNT_TEAM_SUBGROUP;
    site->bytes = count_matrix_elements(kernel, type) * element_bytes;
    if (!sketch && !is_tensor)
        return;

    struct count_address address;
    const bool is_located = count_locate(pass, access, &address);
    uint32_t box[COUNT_BOX_COUNT];
    for (uint32_t i = 0; i < COUNT_BOX_COUNT; i++)
        box[i] = count_u32(pass, i == COUNT_BOX_PLANES || i == COUNT_BOX_ROWS);
    box[COUNT_BOX_START] = count_op_with(pass, SpvOpIAdd, address.low, address.offset_bytes);
    box[COUNT_BOX_SALT] = address.salt ? address.salt : box[COUNT_BOX_SALT];
    box[COUNT_BOX_MEMBER] =
        count_built_in(pass, is_workgroup ? SpvBuiltInLocalInvocationIndex : SpvBuiltInSubgroupLocalInvocationId);
    box[COUNT_BOX_TEAM_SIZE] =
        is_workgroup ? count_u32(pass, pass->plan->workgroup_size) : count_built_in(pass, SpvBuiltInSubgroupSize);
    const bool is_covered = (is_tensor ? cover_tensor_access : cover_rows)(pass, access, element_bytes, box);
    site->is_unsketched = !is_located || !is_covered;
    if (!sketch || site->is_unsketched)
        return;
    box[COUNT_BOX_SKETCH] = count_u32(pass, count_sketch_offset(sketch));
    count_call(pass, COUNT_HELPER_TOUCH_BOX, box, COUNT_BOX_COUNT);
}
