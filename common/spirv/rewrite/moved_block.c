#include "spirv/rewrite/moved_block.h"

#include "spirv/rewrite/declare.h"
#include "spirv/rewrite/pointers.h"

/* What is known of an id. A type has a flag for each size of scalar that it holds, and the flag's value is the size. */
enum {
    HOLDS_8_BITS = 1,
    HOLDS_16_BITS = 2,
    HOLDS_32_BITS = 4,
    HOLDS_64_BITS = 8,
};

struct mover {
    struct spirv_editor *editor;
    const struct spirv_moved_block *block;
    uint8_t *sizes;     /* by id, for types */
    uint32_t *pointees; /* by id, for the pointers into the block: the type that each points to */
};

static uint8_t sizes_of(const struct mover *mover, uint32_t type) {
    return type < mover->editor->input_bound ? mover->sizes[type] : 0;
}

static uint32_t pointee_of(const struct mover *mover, uint32_t pointer) {
    return pointer < mover->editor->input_bound ? mover->pointees[pointer] : 0;
}

static void mark_pointer(struct mover *mover, uint32_t pointer, uint32_t pointee) {
    if (pointer < mover->editor->input_bound && pointee)
        mover->pointees[pointer] = pointee;
    else
        spirv_editor_refuse(mover->editor, SPIRV_REFUSED_PUSH_CONSTANTS);
}

/* Types come after their parts, so one pass is enough. */
static void find_sizes(struct mover *mover) {
    SPIRV_EACH_GLOBAL (type, &mover->editor->index) {
        uint32_t id = spirv_word(type, 1), sizes = 0;
        if (type.opcode == SpvOpTypeInt || type.opcode == SpvOpTypeFloat)
            sizes = spirv_word(type, 2) / 8;
        else if (type.opcode == SpvOpTypePointer || type.opcode == SpvOpTypeForwardPointer ||
                 type.opcode == SPIRV_OP_TYPE_UNTYPED_POINTER)
            sizes = HOLDS_64_BITS;
        else if (type.opcode == SpvOpTypeVector || type.opcode == SpvOpTypeMatrix || type.opcode == SpvOpTypeArray)
            sizes = sizes_of(mover, spirv_word(type, 2));
        for (uint32_t i = 2; type.opcode == SpvOpTypeStruct && i < type.count; i++)
            sizes |= sizes_of(mover, type.words[i]);
        if (sizes && id < mover->editor->input_bound)
            mover->sizes[id] = (uint8_t)sizes;
    }
}

/* Narrow values in memory need device features that the same values in push constants do not. */
static bool can_be_in_memory(const struct mover *mover) {
    const struct spirv_editor *editor = mover->editor;
    uint8_t sizes = sizes_of(mover, mover->block->type);
    return (!(sizes & HOLDS_8_BITS) || spirv_has_capability(editor, SpvCapabilityStorageBuffer8BitAccess) ||
            spirv_has_capability(editor, SpvCapabilityUniformAndStorageBuffer8BitAccess)) &&
           (!(sizes & HOLDS_16_BITS) || spirv_has_capability(editor, SpvCapabilityStorageBuffer16BitAccess) ||
            spirv_has_capability(editor, SpvCapabilityUniformAndStorageBuffer16BitAccess));
}

/* Every layout aligns a value to its largest scalar. */
static uint32_t alignment_bytes(const struct mover *mover, uint32_t type) {
    uint32_t bytes = HOLDS_64_BITS;
    while (bytes > 1 && !(sizes_of(mover, type) & bytes))
        bytes /= 2;
    return bytes;
}

/* The pointer to use at the cursor in place of `pointer`. Those that are derived from the variable keep their ids. */
static uint32_t new_pointer(struct mover *mover, uint32_t pointer) {
    const struct spirv_moved_block *block = mover->block;
    if (pointer != block->variable)
        return pointer;
    uint32_t type = spirv_declare_pointer(mover->editor, SpvStorageClassPhysicalStorageBuffer, block->type);
    return SPIRV_VALUE(mover->editor, SpvOpConvertUToPtr, type, block->load_address(block->context));
}

static void move_derivation(struct mover *mover, struct spirv_instruction instruction) {
    struct spirv_editor *editor = mover->editor;
    uint32_t pointee = spirv_word(spirv_index_definition(&editor->index, instruction.words[1]), 3);
    uint32_t type = spirv_declare_pointer(editor, SpvStorageClassPhysicalStorageBuffer, pointee);
    SPIRV_ADD(editor, instruction.opcode, type, instruction.words[2], new_pointer(mover, instruction.words[3]));
    spirv_editor_extend_from(editor, instruction, 4);
    mark_pointer(mover, instruction.words[2], pointee);
}

/* The block is constant, so the load needs none of its old memory operands. */
static void add_load(struct mover *mover, uint32_t result, uint32_t pointer) {
    uint32_t type = pointee_of(mover, pointer);
    SPIRV_ADD(mover->editor, SpvOpLoad, type, result, new_pointer(mover, pointer), SpvMemoryAccessAlignedMask,
              alignment_bytes(mover, type));
}

static void move_use(struct mover *mover, struct spirv_instruction instruction, uint32_t position) {
    struct spirv_editor *editor = mover->editor;
    spirv_editor_replace(editor, instruction);
    if (spirv_is_access_chain(instruction) || instruction.opcode == SpvOpCopyObject) {
        move_derivation(mover, instruction);
    } else if (instruction.opcode == SpvOpLoad) {
        add_load(mover, instruction.words[2], instruction.words[3]);
    } else if (instruction.opcode == SpvOpCopyMemory && position == 2 && instruction.count == 3) {
        uint32_t value = spirv_editor_new_id(editor);
        add_load(mover, value, instruction.words[2]);
        SPIRV_ADD(editor, SpvOpStore, instruction.words[1], value);
    } else {
        spirv_editor_refuse(editor, SPIRV_REFUSED_PUSH_CONSTANTS);
    }
}

/* A value is defined before its uses, so one pass finds the derived pointers too. */
static void move_uses(struct mover *mover) {
    find_sizes(mover);
    if (!can_be_in_memory(mover))
        spirv_editor_refuse(mover->editor, SPIRV_REFUSED_NARROW_PUSH_CONSTANTS);
    mark_pointer(mover, mover->block->variable, mover->block->type);
    SPIRV_EACH_IN_FUNCTIONS (instruction, &mover->editor->index) {
        struct spirv_word_range range = spirv_pointer_operands(instruction);
        for (uint32_t i = range.first; i < range.end; i++)
            if (pointee_of(mover, instruction.words[i]))
                move_use(mover, instruction, i);
    }
}

void spirv_moved_block_redirect(struct spirv_editor *editor, const struct spirv_moved_block *block) {
    struct mover mover = {editor, block, calloc(editor->input_bound, sizeof *mover.sizes),
                          calloc(editor->input_bound, sizeof *mover.pointees)};
    if (spirv_editor_allocated(editor, mover.sizes && mover.pointees))
        move_uses(&mover);
    free(mover.sizes);
    free(mover.pointees);
}
