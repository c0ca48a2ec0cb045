#include "spirv/rewrite/entry.h"

#include "spirv/rewrite/declare.h"

enum {
    NAME_POSITION = 3
};

static void list_variable(struct spirv_entry *entry, uint32_t variable) {
    spirv_editor_allocated(entry->editor, ARRAY_PUSH(&entry->interface, variable));
}

bool spirv_entry_find(struct spirv_entry *entry, struct spirv_editor *editor, const char *name) {
    *entry = (struct spirv_entry){.editor = editor};
    const struct spirv_index *index = &editor->index;
    ARRAY_EACH (offset, &index->entry_points) {
        struct spirv_instruction declaration = spirv_instruction_at(index->words, index->word_count, *offset);
        if (strcmp(spirv_string(declaration, NAME_POSITION), name) != 0)
            continue;
        entry->declaration = declaration;
        entry->interface_position = NAME_POSITION + (uint32_t)(strlen(name) / sizeof(uint32_t)) + 1;
        if (entry->interface_position > declaration.count)
            return spirv_editor_refuse(editor, SPIRV_REFUSED_MALFORMED);
        for (uint32_t i = entry->interface_position; i < declaration.count; i++)
            list_variable(entry, declaration.words[i]);
        return spirv_calls_find(editor, spirv_word(declaration, 2), &entry->functions);
    }
    return spirv_editor_refuse(editor, SPIRV_REFUSED_NO_ENTRY_POINT);
}

void spirv_entry_free(struct spirv_entry *entry) {
    ARRAY_FREE(&entry->interface);
    ARRAY_FREE(&entry->functions);
    map_free(&entry->built_ins);
}

static struct spirv_instruction original_of(const struct spirv_entry *entry) {
    const struct spirv_index *index = &entry->editor->index;
    return spirv_instruction_at(index->words, index->word_count, entry->functions.items[0].offset);
}

void spirv_entry_begin(struct spirv_entry *entry) {
    struct spirv_editor *editor = entry->editor;
    struct spirv_instruction original = original_of(entry);
    spirv_editor_seek(editor, 0);
    entry->function = SPIRV_VALUE(editor, SpvOpFunction, spirv_word(original, 1), SpvFunctionControlMaskNone,
                                  spirv_word(original, 4));
    SPIRV_ADD(editor, SpvOpLabel, spirv_editor_new_id(editor));
}

void spirv_entry_call_original(struct spirv_entry *entry) {
    struct spirv_instruction original = original_of(entry);
    SPIRV_VALUE(entry->editor, SpvOpFunctionCall, spirv_word(original, 1), spirv_word(original, 2));
}

/* clspv describes each entry point for its runtime, in instructions that mean nothing to a driver. They are invalid
 * once the functions that they name are no longer entry points. */
static void drop_reflection(struct spirv_editor *editor, uint32_t set) {
    SPIRV_EACH (instruction, editor->index.words, SPIRV_HEADER_WORDS, editor->index.word_count)
        if (instruction.opcode == SpvOpExtInst && spirv_word(instruction, 3) == set)
            spirv_editor_remove(editor, instruction);
}

static bool is_reflection(struct spirv_instruction instruction) {
    static const char prefix[] = "NonSemantic.ClspvReflection.";
    return instruction.opcode == SpvOpExtInstImport &&
           strncmp(spirv_string(instruction, 2), prefix, sizeof prefix - 1) == 0;
}

static void declare_entry_point(struct spirv_entry *entry) {
    struct spirv_editor *editor = entry->editor;
    spirv_editor_seek(editor, entry->declaration.offset);
    SPIRV_ADD(editor, SpvOpEntryPoint, SpvExecutionModelGLCompute, entry->function);
    spirv_editor_extend(editor, entry->declaration.words + NAME_POSITION, entry->interface_position - NAME_POSITION);
    spirv_editor_extend(editor, entry->interface.items, entry->interface.count);
}

void spirv_entry_end(struct spirv_entry *entry) {
    struct spirv_editor *editor = entry->editor;
    spirv_editor_add(editor, SPIRV_SECTION_CURSOR, SpvOpReturn, NULL, 0);
    spirv_editor_add(editor, SPIRV_SECTION_CURSOR, SpvOpFunctionEnd, NULL, 0);
    declare_entry_point(entry);

    uint32_t reflection = 0;
    SPIRV_EACH (instruction, editor->index.words, SPIRV_HEADER_WORDS, editor->offsets[SPIRV_SECTION_DECORATIONS]) {
        bool is_mode = instruction.opcode == SpvOpExecutionMode || instruction.opcode == SpvOpExecutionModeId;
        if (is_mode || instruction.opcode == SpvOpEntryPoint)
            spirv_editor_replace(editor, instruction);
        if (is_mode && spirv_word(instruction, 1) == entry->functions.items[0].id) {
            SPIRV_ADD(editor, instruction.opcode, entry->function);
            spirv_editor_extend_from(editor, instruction, 2);
        }
        if (is_reflection(instruction))
            reflection = spirv_word(instruction, 1);
    }
    if (reflection)
        drop_reflection(editor, reflection);
}

uint32_t spirv_entry_add_variable(struct spirv_entry *entry, uint32_t storage_class, uint32_t type) {
    struct spirv_editor *editor = entry->editor;
    uint32_t pointer = spirv_declare_pointer(editor, storage_class, type), variable = spirv_editor_new_id(editor);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_GLOBALS, SpvOpVariable, pointer, variable, storage_class);
    if (storage_class == SpvStorageClassInput || editor->version >= SPIRV_VERSION_FULL_INTERFACES)
        list_variable(entry, variable);
    return variable;
}

/* An interface may hold each built-in only once, so we must use the kernel's own variable if it has one. */
static struct spirv_instruction own_built_in(const struct spirv_entry *entry, uint32_t built_in) {
    const struct spirv_index *index = &entry->editor->index;
    ARRAY_EACH (variable, &entry->interface) {
        uint32_t value = 0;
        if (*variable >= entry->editor->input_bound)
            break; /* the rest are ours */
        if (spirv_index_value(index, *variable, SPIRV_FACT_BUILT_IN, &value) && value == built_in)
            return spirv_index_definition(index, *variable);
    }
    return (struct spirv_instruction){0};
}

static bool is_member_of_a_block(const struct spirv_editor *editor, uint32_t built_in) {
    SPIRV_EACH (instruction, editor->index.words, SPIRV_HEADER_WORDS, editor->offsets[SPIRV_SECTION_DECORATIONS])
        if (instruction.opcode == SpvOpMemberDecorate && spirv_word(instruction, 3) == SpvDecorationBuiltIn &&
            spirv_word(instruction, 4) == built_in)
            return true;
    return false;
}

static uint32_t added_built_in(struct spirv_entry *entry, uint32_t built_in, uint32_t type) {
    struct spirv_editor *editor = entry->editor;
    size_t known = 0;
    if (map_find(&entry->built_ins, built_in, &known))
        return (uint32_t)known;
    if (is_member_of_a_block(editor, built_in))
        spirv_editor_refuse(editor, SPIRV_REFUSED_BUILT_IN);
    uint32_t variable = spirv_entry_add_variable(entry, SpvStorageClassInput, type);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_DECORATIONS, SpvOpDecorate, variable, SpvDecorationBuiltIn, built_in);
    spirv_editor_allocated(editor, map_put(&entry->built_ins, built_in, variable));
    return variable;
}

uint32_t spirv_entry_load_built_in(struct spirv_entry *entry, uint32_t built_in, uint32_t type) {
    struct spirv_editor *editor = entry->editor;
    struct spirv_instruction own = own_built_in(entry, built_in);
    if (own.count == 0)
        return SPIRV_VALUE(editor, SpvOpLoad, type, added_built_in(entry, built_in, type));
    uint32_t own_type = spirv_index_held_type(&editor->index, own);
    uint32_t form = spirv_index_definition(&editor->index, own_type).opcode;
    if (form != SpvOpTypeInt && form != SpvOpTypeVector)
        spirv_editor_refuse(editor, SPIRV_REFUSED_BUILT_IN);
    uint32_t value = SPIRV_VALUE(editor, SpvOpLoad, own_type, spirv_word(own, 2));
    return own_type == type ? value : SPIRV_VALUE(editor, SpvOpBitcast, type, value);
}
