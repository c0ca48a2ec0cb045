/* Gathers edits to a module, in any order, and then writes the module out with them. The input is never changed, so
 * offsets and the index stay true throughout. After the first refusal every call is safe, and has no effect on the
 * result, so a pass checks only once, when it finishes. */
#ifndef VKLAP_SPIRV_REWRITE_EDITOR_H
#define VKLAP_SPIRV_REWRITE_EDITOR_H

#include "spirv/index.h"
#include "spirv/rewrite/refusal.h"

enum {
    /* These two are among the specification's universal limits. */
    SPIRV_MAX_BOUND = 0x3fffff,
    SPIRV_MAX_INSTRUCTION_WORDS = 0xffff,
};

/* Where new instructions go, in the order that a module requires. Within one, they keep the order of their making. */
enum spirv_section {
    SPIRV_SECTION_CAPABILITIES,
    SPIRV_SECTION_EXTENSIONS,
    SPIRV_SECTION_DECORATIONS,
    SPIRV_SECTION_FIRST_TYPES, /* before all the module's own types */
    SPIRV_SECTION_GLOBALS,     /* after all its types, constants and variables */
    SPIRV_SECTION_CURSOR,      /* before the instruction that spirv_editor_seek() last named */
    SPIRV_SECTION_COUNT
};

typedef ARRAY(uint32_t) spirv_word_list;

/* At `offset` in the input, some words are removed, and the added ones from `first_word` up to `end_word` go in. */
struct spirv_edit {
    uint32_t offset, removed_words;
    uint32_t first_word, end_word;
    enum spirv_section section;
};

struct spirv_editor {
    struct spirv_index index;
    uint32_t version;            /* a pass may raise it */
    uint32_t input_bound, bound; /* every id is less than the bound */
    uint32_t offsets[SPIRV_SECTION_COUNT];
    struct spirv_instruction memory_model;
    spirv_word_list added[SPIRV_SECTION_COUNT];
    ARRAY(struct spirv_edit) edits; /* the last one takes what is added at the cursor */
    spirv_word_list *newest_list;   /* where the newest instruction starts */
    size_t newest_word;
    struct map declared; /* ids, by their declarations */
    uint32_t block;      /* the label of the block that spirv_editor_if() opened last */
    uint32_t u32, u64;   /* the types of integers, once they are declared */
    enum spirv_refusal refusal;
};

/* False after a refusal. Either way, end with spirv_editor_finish(). The words must last until then. */
bool spirv_editor_open(struct spirv_editor *editor, const uint32_t *words, size_t word_count);

/* Frees the editor. Unless it returns a refusal, it gives the new module, which the caller frees. */
enum spirv_refusal spirv_editor_finish(struct spirv_editor *editor, uint32_t **words, size_t *word_count);

/* Frees the editor of one who only reads. */
enum spirv_refusal spirv_editor_close(struct spirv_editor *editor);

/* Keeps the first reason. It always returns false. */
bool spirv_editor_refuse(struct spirv_editor *editor, enum spirv_refusal refusal);

/* Refuses the module if `has_memory` is false, and returns it. */
static inline bool spirv_editor_allocated(struct spirv_editor *editor, bool has_memory) {
    if (!has_memory)
        spirv_editor_refuse(editor, SPIRV_REFUSED_NO_MEMORY);
    return has_memory;
}

static inline uint32_t spirv_editor_new_id(struct spirv_editor *editor) {
    if (editor->bound < SPIRV_MAX_BOUND)
        return editor->bound++;
    spirv_editor_refuse(editor, SPIRV_REFUSED_TOO_LARGE);
    return 0;
}

/* Moves the cursor to just before an instruction of the input. An offset of 0 means after all the functions. */
void spirv_editor_seek(struct spirv_editor *editor, uint32_t offset);

/* Leaves the cursor alone. */
void spirv_editor_remove(struct spirv_editor *editor, struct spirv_instruction instruction);

/* Removes the instruction, and puts the cursor in its place. */
void spirv_editor_replace(struct spirv_editor *editor, struct spirv_instruction instruction);

/* Makes room in one of the editor's lists. False after a refusal. */
bool spirv_editor_reserve(struct spirv_editor *editor, spirv_word_list *list, size_t count);

/* Starts an instruction, and returns the words for its few operands, or NULL. A pass adds thousands of instructions, so
 * this and its two callers are inline. */
static inline uint32_t *spirv_editor_start(struct spirv_editor *editor, enum spirv_section section, uint32_t opcode,
                                           size_t count) {
    spirv_word_list *list = &editor->added[section];
    if (list->capacity - list->count <= count && !spirv_editor_reserve(editor, list, 1 + count))
        return NULL;
    uint32_t *words = list->items + list->count;
    editor->newest_list = list;
    editor->newest_word = list->count;
    list->count += 1 + count;
    words[0] = (uint32_t)(1 + count) << SpvWordCountShift | opcode;
    return words + 1;
}

static inline void spirv_editor_add(struct spirv_editor *editor, enum spirv_section section, uint32_t opcode,
                                    const uint32_t *operands, size_t count) {
    uint32_t *words = spirv_editor_start(editor, section, opcode, count);
    if (words && count)
        memcpy(words, operands, count * sizeof *words);
}

/* Adds an instruction with a type and a new id at the cursor, and returns the id. */
static inline uint32_t spirv_editor_value(struct spirv_editor *editor, uint32_t opcode, uint32_t type,
                                          const uint32_t *operands, size_t count) {
    const uint32_t id = spirv_editor_new_id(editor);
    uint32_t *words = spirv_editor_start(editor, SPIRV_SECTION_CURSOR, opcode, 2 + count);
    if (!words)
        return id;
    words[0] = type;
    words[1] = id;
    for (size_t i = 0; i < count; i++)
        words[2 + i] = operands[i];
    return id;
}

/* Each adds operands to the newest instruction. The second takes those of `source`, from word `position` on. */
void spirv_editor_extend(struct spirv_editor *editor, const uint32_t *operands, size_t count);
void spirv_editor_extend_from(struct spirv_editor *editor, struct spirv_instruction source, uint32_t position);

/* Opens a block that runs only if `condition` holds. End it by passing what it returns to spirv_editor_go_on(). Both
 * start a new block, so they suit our own functions: in the module's, an OpPhi or a loop header may depend on the old
 * one. */
uint32_t spirv_editor_if(struct spirv_editor *editor, uint32_t condition);

/* Ends the block with a branch to a new one, which has this label. */
void spirv_editor_go_on(struct spirv_editor *editor, uint32_t label);

/* Gives an array and its length. Each operand is evaluated once. */
#define SPIRV_OPERANDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

#define SPIRV_ADD_TO(editor, section, opcode, ...)                                                                     \
    spirv_editor_add(editor, section, opcode, SPIRV_OPERANDS(__VA_ARGS__))
#define SPIRV_ADD(editor, opcode, ...) SPIRV_ADD_TO(editor, SPIRV_SECTION_CURSOR, opcode, __VA_ARGS__)
#define SPIRV_VALUE(editor, opcode, type, ...) spirv_editor_value(editor, opcode, type, SPIRV_OPERANDS(__VA_ARGS__))

#endif
