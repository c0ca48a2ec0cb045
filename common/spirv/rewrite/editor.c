#include "spirv/rewrite/editor.h"

#include "base/numbers.h"

enum {
    HEADER_VERSION = 1,
    HEADER_BOUND = 3,
    FIRST_LIST_WORDS = 256,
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
    SPIRV_EACH_GLOBAL (instruction, &editor->index) {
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
    if (editor->version < SPIRV_VERSION_OLDEST || editor->version > SPIRV_VERSION_NEWEST)
        return spirv_editor_refuse(editor, SPIRV_REFUSED_VERSION);
    if (editor->bound > SPIRV_MAX_BOUND)
        return spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    if (!spirv_index_build(&editor->index, words, word_count))
        return spirv_editor_refuse(editor, editor->index.entry_points.count > 0 ? SPIRV_REFUSED_NO_MEMORY
                                                                                : SPIRV_REFUSED_NO_ENTRY_POINT);
    find_sections(editor);
    uint32_t last_entry_point = editor->index.entry_points.items[editor->index.entry_points.count - 1];
    if (editor->bound == 0 || editor->memory_model.count != 3 ||
        editor->offsets[SPIRV_SECTION_FIRST_TYPES] < last_entry_point)
        return spirv_editor_refuse(editor, SPIRV_REFUSED_MALFORMED);
    spirv_editor_seek(editor, 0);
    return !editor->refusal;
}

/* Ends the last edit, and starts one that takes what is added at the cursor from now on. */
static void start_edit(struct spirv_editor *editor, uint32_t offset, uint32_t removed_words) {
    const uint32_t word = (uint32_t)editor->added[SPIRV_SECTION_CURSOR].count;
    if (editor->refusal)
        return;
    if (editor->edits.count > 0) {
        struct spirv_edit *last = &editor->edits.items[editor->edits.count - 1];
        last->end_word = word;
        editor->edits.count -= last->first_word == word && !last->removed_words; /* it did nothing */
    }
    const struct spirv_edit edit = {offset, removed_words, word, word, SPIRV_SECTION_CURSOR};
    spirv_editor_allocated(editor, ARRAY_PUSH(&editor->edits, edit));
}

void spirv_editor_seek(struct spirv_editor *editor, uint32_t offset) {
    editor->offsets[SPIRV_SECTION_CURSOR] = offset ? offset : (uint32_t)editor->index.word_count;
    start_edit(editor, editor->offsets[SPIRV_SECTION_CURSOR], 0);
}

void spirv_editor_remove(struct spirv_editor *editor, struct spirv_instruction instruction) {
    start_edit(editor, instruction.offset, instruction.count);
    start_edit(editor, editor->offsets[SPIRV_SECTION_CURSOR], 0);
}

void spirv_editor_replace(struct spirv_editor *editor, struct spirv_instruction instruction) {
    editor->offsets[SPIRV_SECTION_CURSOR] = instruction.offset;
    start_edit(editor, instruction.offset, instruction.count);
}

bool spirv_editor_reserve(struct spirv_editor *editor, spirv_word_list *list, size_t count) {
    if (list->count + count > INT32_MAX)
        spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    return !editor->refusal &&
           spirv_editor_allocated(editor, ARRAY_RESERVE(list, list->capacity ? count : count + FIRST_LIST_WORDS));
}

void spirv_editor_extend(struct spirv_editor *editor, const uint32_t *operands, size_t count) {
    spirv_word_list *list = editor->newest_list;
    if (count == 0 || editor->refusal || !spirv_editor_reserve(editor, list, count))
        return;
    if (list->count - editor->newest_word + count > SPIRV_MAX_INSTRUCTION_WORDS)
        spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    memcpy(list->items + list->count, operands, count * sizeof *operands);
    list->count += count;
    list->items[editor->newest_word] += (uint32_t)count << SpvWordCountShift;
}

void spirv_editor_extend_from(struct spirv_editor *editor, struct spirv_instruction source, uint32_t position) {
    if (position < source.count)
        spirv_editor_extend(editor, source.words + position, source.count - position);
}

uint32_t spirv_editor_if(struct spirv_editor *editor, uint32_t condition) {
    const uint32_t body = editor->block = spirv_editor_new_id(editor), merge = spirv_editor_new_id(editor);
    SPIRV_ADD(editor, SpvOpSelectionMerge, merge, SpvSelectionControlMaskNone);
    SPIRV_ADD(editor, SpvOpBranchConditional, condition, body, merge);
    SPIRV_ADD(editor, SpvOpLabel, body);
    return merge;
}

void spirv_editor_go_on(struct spirv_editor *editor, uint32_t label) {
    SPIRV_ADD(editor, SpvOpBranch, label);
    SPIRV_ADD(editor, SpvOpLabel, label);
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
        written += copy_words(output + written, editor->added[edit->section].items, edit->first_word, edit->end_word);
        read = (size_t)max_of((int64_t)read, edit->offset + edit->removed_words);
    }
    written += copy_words(output + written, editor->index.words, read, editor->index.word_count);
    output[HEADER_VERSION] = editor->version;
    output[HEADER_BOUND] = editor->bound;
    return written;
}

enum spirv_refusal spirv_editor_finish(struct spirv_editor *editor, uint32_t **words, size_t *word_count) {
    spirv_editor_seek(editor, 0);
    size_t most_words = editor->index.word_count + editor->added[SPIRV_SECTION_CURSOR].count;
    for (enum spirv_section section = 0; section < SPIRV_SECTION_CURSOR; section++) {
        const struct spirv_edit edit = {editor->offsets[section], 0, 0, (uint32_t)editor->added[section].count,
                                        section};
        spirv_editor_allocated(editor, ARRAY_PUSH(&editor->edits, edit));
        most_words += edit.end_word;
    }
    *words = editor->refusal ? NULL : malloc(most_words * sizeof **words);
    *word_count = spirv_editor_allocated(editor, *words != NULL) ? write_module(editor, *words) : 0;
    return spirv_editor_close(editor);
}

enum spirv_refusal spirv_editor_close(struct spirv_editor *editor) {
    spirv_index_free(&editor->index);
    ARRAY_FREE(&editor->edits);
    for (enum spirv_section section = 0; section < SPIRV_SECTION_COUNT; section++)
        ARRAY_FREE(&editor->added[section]);
    map_free(&editor->declared);
    return editor->refusal;
}
