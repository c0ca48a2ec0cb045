#include "spirv/rewrite/push.h"

#include "base/numbers.h"
#include "spirv/rewrite/block.h"
#include "spirv/rewrite/declare.h"
#include "spirv/rewrite/moved_block.h"
#include "spirv/rewrite/pointers.h"

enum {
    MAX_MEMBERS = 16383,        /* one of the specification's universal limits */
    FIRST_EXTENDED_OPERAND = 5, /* of an OpExtInst */
};

/* The kernel's own push constants. Both have no words if it uses none. */
struct own_block {
    struct spirv_instruction variable, type;
};

static bool is_push_variable(struct spirv_instruction definition) {
    return spirv_is_variable(definition.opcode) && spirv_word(definition, 3) == SpvStorageClassPushConstant;
}

/* Maps ids to the offsets of the variables' definitions, and returns how many variables there are. Debug information
 * that names a variable stands for it, since the validator takes a use of one for a use of both. */
static uint32_t list_push_variables(struct spirv_editor *editor, struct map *variables) {
    uint32_t count = 0;
    SPIRV_EACH_GLOBAL (definition, &editor->index) {
        size_t offset = is_push_variable(definition) ? definition.offset : 0;
        count += offset != 0;
        for (uint32_t i = FIRST_EXTENDED_OPERAND; definition.opcode == SpvOpExtInst && !offset && i < definition.count;
             i++)
            map_find(variables, definition.words[i], &offset);
        if (offset)
            spirv_editor_allocated(editor, map_put(variables, definition.words[2], offset));
    }
    return count;
}

/* The offset of the variable that the kernel uses, or 0. It refuses a kernel that uses two. */
static size_t find_used(struct spirv_entry *entry, const struct map *variables, uint32_t variable_count) {
    size_t used_offset = 0, offset = 0;
    ARRAY_EACH (function, &entry->functions) {
        SPIRV_EACH (instruction, entry->editor->index.words, function->offset, function->end_offset) {
            struct spirv_word_range range = instruction.opcode == SpvOpExtInst
                                                ? (struct spirv_word_range){FIRST_EXTENDED_OPERAND, instruction.count}
                                                : spirv_pointer_operands(instruction);
            for (uint32_t i = range.first; i < range.end; i++) {
                if (!map_find(variables, instruction.words[i], &offset))
                    continue;
                if (variable_count == 1)
                    return offset;
                if (used_offset && used_offset != offset)
                    spirv_editor_refuse(entry->editor, SPIRV_REFUSED_PUSH_CONSTANTS);
                used_offset = offset;
            }
        }
    }
    return used_offset;
}

static struct own_block find_own_block(struct spirv_entry *entry) {
    struct spirv_editor *editor = entry->editor;
    const struct spirv_index *index = &editor->index;
    struct map variables = {0};
    const uint32_t variable_count = list_push_variables(editor, &variables);
    const size_t offset = variable_count ? find_used(entry, &variables, variable_count) : 0;
    map_free(&variables);
    if (offset == 0)
        return (struct own_block){0};

    struct own_block own = {.variable = spirv_instruction_at(index->words, index->word_count, offset)};
    own.type = spirv_index_definition(index, spirv_index_held_type(index, own.variable));
    if (own.variable.opcode == SpvOpVariable && own.type.opcode == SpvOpTypeStruct && own.type.count > 2)
        return own;
    spirv_editor_refuse(editor, SPIRV_REFUSED_PUSH_CONSTANTS);
    return (struct own_block){0};
}

/* An interface may list a block that is never used, but not two blocks. */
static void unlist_other_blocks(struct spirv_entry *entry, uint32_t used) {
    size_t kept = 0;
    ARRAY_EACH (variable, &entry->interface)
        if (*variable == used || !is_push_variable(spirv_index_definition(&entry->editor->index, *variable)))
            entry->interface.items[kept++] = *variable;
    entry->interface.count = kept;
}

/* The variable gets a new type, with more members. That does not matter to an access chain that picks a member, and a
 * load of the whole can be taken apart. Any other use would pass the new type on. */
static bool can_grow(const struct spirv_editor *editor, struct own_block own, bool *is_loaded_whole) {
    SPIRV_EACH_IN_FUNCTIONS (instruction, &editor->index) {
        *is_loaded_whole |= instruction.opcode == SpvOpLoad && spirv_word(instruction, 3) == own.variable.words[2];
        if (instruction.opcode == SpvOpLoad || (spirv_is_access_chain(instruction) && instruction.count > 4))
            continue;
        struct spirv_word_range range = spirv_pointer_operands(instruction);
        for (uint32_t i = range.first; i < range.end; i++)
            if (instruction.words[i] == own.variable.words[2])
                return false;
    }
    return true;
}

static uint32_t load_member(struct spirv_editor *editor, uint32_t variable, uint32_t member, uint32_t type) {
    uint32_t pointer_type = spirv_declare_pointer(editor, SpvStorageClassPushConstant, type);
    uint32_t pointer = SPIRV_VALUE(editor, SpvOpAccessChain, pointer_type, variable, spirv_declare_u32(editor, member));
    return SPIRV_VALUE(editor, SpvOpLoad, type, pointer);
}

static void split_whole_loads(struct spirv_editor *editor, struct own_block own) {
    const uint32_t variable = own.variable.words[2], member_count = own.type.count - 2;
    uint32_t *members = malloc(member_count * sizeof *members);
    if (!spirv_editor_allocated(editor, members != NULL))
        return;
    SPIRV_EACH_IN_FUNCTIONS (load, &editor->index) {
        if (load.opcode != SpvOpLoad || spirv_word(load, 3) != variable || editor->refusal)
            continue;
        spirv_editor_replace(editor, load);
        for (uint32_t i = 0; i < member_count; i++)
            members[i] = load_member(editor, variable, i, own.type.words[2 + i]);
        SPIRV_ADD(editor, SpvOpCompositeConstruct, load.words[1], load.words[2]);
        spirv_editor_extend(editor, members, member_count);
    }
    free(members);
}

/* Declares a block with the first `push->member` members of `old`, and then ours. */
static uint32_t add_block_type(const struct spirv_push *push, enum spirv_section section, struct spirv_instruction old,
                               uint32_t offset_bytes) {
    struct spirv_editor *editor = push->editor;
    uint32_t u64 = spirv_declare_uint(editor, 64), type = spirv_editor_new_id(editor);
    SPIRV_ADD_TO(editor, section, SpvOpTypeStruct, type);
    if (push->member > 0)
        spirv_editor_extend_from(editor, old, 2);
    spirv_editor_extend(editor, &u64, 1);
    if (push->member > 0)
        spirv_block_copy_decorations(editor, spirv_word(old, 1), type);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, SpvOpMemberDecorate, type, push->member, SpvDecorationOffset,
                 offset_bytes);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, SpvOpDecorate, type, SpvDecorationBlock);
    return type;
}

/* The old type stays as it is, because other variables and values may have it too. */
static void retype_variable(const struct spirv_push *push, struct own_block own, uint32_t offset_bytes) {
    struct spirv_editor *editor = push->editor;
    spirv_editor_replace(editor, own.variable);
    uint32_t type = add_block_type(push, SPIRV_SECTION_CURSOR, own.type, offset_bytes);
    uint32_t pointer_type = spirv_editor_new_id(editor);
    SPIRV_ADD(editor, SpvOpTypePointer, pointer_type, SpvStorageClassPushConstant, type);
    SPIRV_ADD(editor, SpvOpVariable, pointer_type, push->variable, SpvStorageClassPushConstant);
}

static uint32_t load_moved_address(void *context) {
    const struct spirv_push *push = context;
    struct spirv_editor *editor = push->editor;
    uint32_t slot = spirv_push_load_address(push), distance = spirv_declare_u64(editor, push->moved_bytes);
    return SPIRV_VALUE(editor, SpvOpISub, spirv_declare_uint(editor, 64), slot, distance);
}

void spirv_push_add(struct spirv_push *push, struct spirv_entry *entry, uint32_t offset_bytes, uint32_t limit_bytes) {
    struct spirv_editor *editor = entry->editor;
    struct own_block own = find_own_block(entry);
    *push = (struct spirv_push){.editor = editor, .variable = spirv_word(own.variable, 2)};
    unlist_other_blocks(entry, push->variable);
    if (own.variable.count == 0) {
        uint32_t type = add_block_type(push, SPIRV_SECTION_GLOBALS, own.type, offset_bytes);
        push->variable = spirv_entry_add_variable(entry, SpvStorageClassPushConstant, type);
        return;
    }
    uint32_t end_bytes = spirv_block_end_bytes(&editor->index, own.type);
    bool is_loaded_whole = false;
    if (end_bytes <= offset_bytes && own.type.count - 2 < MAX_MEMBERS && can_grow(editor, own, &is_loaded_whole)) {
        push->member = own.type.count - 2;
        if (is_loaded_whole)
            split_whole_loads(editor, own);
    } else {
        push->moved_bytes = (uint32_t)(max_of(min_of(end_bytes, limit_bytes), 1) + SPIRV_PUSH_ALIGNMENT_BYTES - 1) /
                            SPIRV_PUSH_ALIGNMENT_BYTES * SPIRV_PUSH_ALIGNMENT_BYTES;
        spirv_moved_block_redirect(
            editor, &(struct spirv_moved_block){push->variable, own.type.words[1], load_moved_address, push});
    }
    retype_variable(push, own, offset_bytes);
}

static uint32_t load_pushed(const struct spirv_push *push) {
    return load_member(push->editor, push->variable, push->member, spirv_declare_uint(push->editor, 64));
}

uint32_t spirv_push_load_address(const struct spirv_push *push) {
    struct spirv_editor *editor = push->editor;
    uint32_t pushed = load_pushed(push), mask = spirv_declare_u64(editor, ~(uint64_t)(SPIRV_PUSH_ALIGNMENT_BYTES - 1));
    return SPIRV_VALUE(editor, SpvOpBitwiseAnd, spirv_declare_uint(editor, 64), pushed, mask);
}

uint32_t spirv_push_load_flags(const struct spirv_push *push) {
    uint32_t pushed = load_pushed(push);
    return SPIRV_VALUE(push->editor, SpvOpUConvert, spirv_declare_uint(push->editor, 32), pushed);
}
