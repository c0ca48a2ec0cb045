#include "spirv/rewrite/editor.h"

#include "base/numbers.h"

enum {
    OLDEST_VERSION = 0x10000,
    NEWEST_VERSION = 0x10600,
    HEADER_VERSION = 1,
    HEADER_BOUND = 3,
    /* These two are among the specification's universal limits. */
    MAX_BOUND = 0x3fffff,
    MAX_INSTRUCTION_WORDS = 0xffff,
};

bool spirv_editor_refuse(struct spirv_editor *editor, enum spirv_refusal refusal) {
    if (!editor->refusal)
        editor->refusal = refusal;
    return false;
}

static bool comes_before_types(uint32_t opcode) {
    return (opcode >= SpvOpSourceContinued && opcode <= SpvOpString) ||
           (opcode >= SpvOpMemoryModel && opcode <= SpvOpCapability) ||
           (opcode >= SpvOpDecorate && opcode <= SpvOpGroupMemberDecorate) ||
           (opcode >= SpvOpModuleProcessed && opcode <= SpvOpDecorateId) || opcode == SpvOpDecorateString ||
           opcode == SpvOpMemberDecorateString;
}

/* An unknown instruction may be a decoration or a type. So new decorations follow the last instruction that is known
 * to come before the types, and new types come just before the first that is known to be one. */
static void find_sections(struct spirv_editor *editor) {
    uint32_t *offsets = editor->offsets;
    offsets[SPIRV_SECTION_CAPABILITIES] = offsets[SPIRV_SECTION_EXTENSIONS] = SPIRV_HEADER_WORDS;
    offsets[SPIRV_SECTION_GLOBALS] = (uint32_t)editor->index.functions_offset;
    offsets[SPIRV_SECTION_FUNCTIONS] = offsets[SPIRV_SECTION_CURSOR] = (uint32_t)editor->index.word_count;
    SPIRV_EACH_GLOBAL (instruction, editor) {
        if (instruction.opcode >= SpvOpTypeVoid && instruction.opcode <= SpvOpTypeForwardPointer) {
            offsets[SPIRV_SECTION_FIRST_TYPES] = instruction.offset;
            return;
        }
        if (instruction.opcode == SpvOpCapability)
            offsets[SPIRV_SECTION_EXTENSIONS] = instruction.offset + instruction.count;
        if (instruction.opcode == SpvOpMemoryModel)
            editor->memory_model = instruction;
        if (comes_before_types(instruction.opcode))
            offsets[SPIRV_SECTION_DECORATIONS] = instruction.offset + instruction.count;
    }
}

static bool is_whole(const uint32_t *words, size_t word_count) {
    size_t end = 0;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count)
        end = instruction.offset + instruction.count;
    return end == word_count;
}

bool spirv_editor_open(struct spirv_editor *editor, const uint32_t *words, size_t word_count) {
    *editor = (struct spirv_editor){0};
    if (!spirv_has_header(words, word_count) || !is_whole(words, word_count))
        return spirv_editor_refuse(editor, SPIRV_REFUSED_MALFORMED);
    editor->version = words[HEADER_VERSION];
    editor->input_bound = editor->bound = words[HEADER_BOUND];
    if (editor->version < OLDEST_VERSION || editor->version > NEWEST_VERSION)
        return spirv_editor_refuse(editor, SPIRV_REFUSED_VERSION);
    if (editor->bound > MAX_BOUND)
        return spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    if (!spirv_index_build(&editor->index, words, word_count))
        return spirv_editor_refuse(editor, editor->index.entry_points.count > 0 ? SPIRV_REFUSED_NO_MEMORY
                                                                                : SPIRV_REFUSED_NO_ENTRY_POINT);
    find_sections(editor);
    uint32_t last_entry_point = editor->index.entry_points.items[editor->index.entry_points.count - 1];
    if (editor->bound == 0 || editor->memory_model.count != 3 ||
        editor->offsets[SPIRV_SECTION_FIRST_TYPES] < last_entry_point)
        return spirv_editor_refuse(editor, SPIRV_REFUSED_MALFORMED);
    return true;
}

uint32_t spirv_editor_new_id(struct spirv_editor *editor) {
    if (editor->bound < MAX_BOUND)
        return editor->bound++;
    spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    return 0;
}

void spirv_editor_seek(struct spirv_editor *editor, uint32_t offset) {
    editor->offsets[SPIRV_SECTION_CURSOR] = offset ? offset : editor->offsets[SPIRV_SECTION_FUNCTIONS];
}

static bool push_edit(struct spirv_editor *editor, enum spirv_section section, uint32_t offset,
                      uint32_t removed_words) {
    struct spirv_edit edit = {offset, removed_words, (uint32_t)editor->added.count, 0, section};
    return !editor->refusal &&
           (ARRAY_PUSH(&editor->edits, edit) || spirv_editor_refuse(editor, SPIRV_REFUSED_NO_MEMORY));
}

void spirv_editor_remove(struct spirv_editor *editor, struct spirv_instruction instruction) {
    push_edit(editor, SPIRV_SECTION_CURSOR, instruction.offset, instruction.count);
}

void spirv_editor_replace(struct spirv_editor *editor, struct spirv_instruction instruction) {
    spirv_editor_remove(editor, instruction);
    spirv_editor_seek(editor, instruction.offset);
}

/* Makes the newest instruction longer, and returns its new words. NULL after a refusal. */
static inline uint32_t *lengthen(struct spirv_editor *editor, size_t count) {
    if (editor->added.count - editor->last_added + count > MAX_INSTRUCTION_WORDS ||
        editor->added.count + count > UINT32_MAX)
        spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    else if (!ARRAY_RESERVE(&editor->added, count))
        spirv_editor_refuse(editor, SPIRV_REFUSED_NO_MEMORY);
    if (editor->refusal)
        return NULL;
    editor->edits.items[editor->edits.count - 1].word_count += (uint32_t)count;
    editor->added.count += count;
    return editor->added.items + editor->added.count - count;
}

void spirv_editor_extend(struct spirv_editor *editor, const uint32_t *operands, size_t count) {
    uint32_t *words = count > 0 ? lengthen(editor, count) : NULL;
    if (!words)
        return;
    memcpy(words, operands, count * sizeof *operands);
    editor->added.items[editor->last_added] += (uint32_t)count << SpvWordCountShift;
}

void spirv_editor_extend_from(struct spirv_editor *editor, struct spirv_instruction source, uint32_t position) {
    if (position < source.count)
        spirv_editor_extend(editor, source.words + position, source.count - position);
}

static bool continues_last_edit(const struct spirv_editor *editor, enum spirv_section section) {
    if (editor->edits.count == 0)
        return false;
    const struct spirv_edit *last = &editor->edits.items[editor->edits.count - 1];
    return last->section == section && last->offset == editor->offsets[section];
}

/* Starts an instruction, and returns the words for its operands. NULL after a refusal. */
static inline uint32_t *start(struct spirv_editor *editor, enum spirv_section section, uint32_t opcode, size_t count) {
    if (!continues_last_edit(editor, section) && !push_edit(editor, section, editor->offsets[section], 0))
        return NULL;
    editor->last_added = editor->added.count;
    uint32_t *words = lengthen(editor, 1 + count);
    if (!words)
        return NULL;
    words[0] = (uint32_t)(1 + count) << SpvWordCountShift | opcode;
    return words + 1;
}

void spirv_editor_add(struct spirv_editor *editor, enum spirv_section section, uint32_t opcode,
                      const uint32_t *operands, size_t count) {
    uint32_t *words = start(editor, section, opcode, count);
    for (size_t i = 0; words && i < count; i++)
        words[i] = operands[i];
}

uint32_t spirv_editor_value(struct spirv_editor *editor, uint32_t opcode, uint32_t type, const uint32_t *operands,
                            size_t count) {
    uint32_t id = spirv_editor_new_id(editor), *words = start(editor, SPIRV_SECTION_CURSOR, opcode, 2 + count);
    if (!words)
        return id;
    words[0] = type;
    words[1] = id;
    for (size_t i = 0; i < count; i++)
        words[2 + i] = operands[i];
    return id;
}

uint32_t spirv_editor_if(struct spirv_editor *editor, uint32_t condition) {
    uint32_t body = spirv_editor_new_id(editor), merge = spirv_editor_new_id(editor);
    SPIRV_ADD(editor, SpvOpSelectionMerge, merge, SpvSelectionControlMaskNone);
    SPIRV_ADD(editor, SpvOpBranchConditional, condition, body, merge);
    SPIRV_ADD(editor, SpvOpLabel, body);
    return merge;
}

void spirv_editor_end_if(struct spirv_editor *editor, uint32_t merge) {
    SPIRV_ADD(editor, SpvOpBranch, merge);
    SPIRV_ADD(editor, SpvOpLabel, merge);
}

static int compare_edits(const void *left, const void *right) {
    const struct spirv_edit *a = left, *b = right;
    if (a->offset != b->offset)
        return SMALLER_FIRST(a->offset, b->offset);
    return a->section != b->section ? SMALLER_FIRST(a->section, b->section)
                                    : SMALLER_FIRST(a->first_word, b->first_word);
}

static size_t copy_words(uint32_t *to, const uint32_t *from, size_t first, size_t end) {
    if (first >= end)
        return 0;
    memcpy(to, from + first, (end - first) * sizeof *to);
    return end - first;
}

static size_t write_module(struct spirv_editor *editor, uint32_t *output) {
    ARRAY_SORT(&editor->edits, compare_edits);
    size_t written = 0, read = 0;
    ARRAY_EACH (edit, &editor->edits) {
        written += copy_words(output + written, editor->index.words, read, edit->offset);
        written +=
            copy_words(output + written, editor->added.items, edit->first_word, edit->first_word + edit->word_count);
        read = (size_t)max_of((int64_t)read, edit->offset + edit->removed_words);
    }
    written += copy_words(output + written, editor->index.words, read, editor->index.word_count);
    output[HEADER_VERSION] = editor->version;
    output[HEADER_BOUND] = editor->bound;
    return written;
}

enum spirv_refusal spirv_editor_finish(struct spirv_editor *editor, uint32_t **words, size_t *word_count) {
    *words = editor->refusal ? NULL : malloc((editor->index.word_count + editor->added.count) * sizeof **words);
    *word_count = *words ? write_module(editor, *words) : 0;
    if (!*words)
        spirv_editor_refuse(editor, SPIRV_REFUSED_NO_MEMORY);
    spirv_index_free(&editor->index);
    ARRAY_FREE(&editor->edits);
    ARRAY_FREE(&editor->added);
    map_free(&editor->declared);
    return editor->refusal;
}
