/* Gathers edits to a module, in any order, and then writes the module out with them. The input is never changed, so
 * offsets and the index stay true throughout. After the first refusal every call is safe, and has no effect on the
 * result, so a pass checks only once, when it finishes. */
#ifndef VKLAP_SPIRV_REWRITE_EDITOR_H
#define VKLAP_SPIRV_REWRITE_EDITOR_H

#include "base/map.h"
#include "spirv/index.h"
#include "spirv/rewrite/refusal.h"

enum {
    /* Opcodes from here on come from extensions. New ones keep appearing, so a pass cannot know their operands. */
    SPIRV_FIRST_EXTENSION_OPCODE = 4096
};

/* Where new instructions go, in the order that a module requires. Within one, they keep the order of their making. */
enum spirv_section {
    SPIRV_SECTION_CAPABILITIES,
    SPIRV_SECTION_EXTENSIONS,
    SPIRV_SECTION_DECORATIONS,
    SPIRV_SECTION_FIRST_TYPES, /* before all the module's own types */
    SPIRV_SECTION_GLOBALS,     /* after all its types, constants and variables */
    SPIRV_SECTION_FUNCTIONS,   /* after all its functions */
    SPIRV_SECTION_CURSOR,      /* before the instruction that spirv_editor_seek() last named */
    SPIRV_SECTION_COUNT
};

struct spirv_edit {
    uint32_t offset, removed_words;  /* in the input */
    uint32_t first_word, word_count; /* in `added` */
    enum spirv_section section;
};

struct spirv_editor {
    struct spirv_index index;
    uint32_t version;            /* a pass may raise it */
    uint32_t input_bound, bound; /* every id is less than the bound */
    uint32_t offsets[SPIRV_SECTION_COUNT];
    struct spirv_instruction memory_model;
    ARRAY(struct spirv_edit) edits;
    ARRAY(uint32_t) added;
    size_t last_added;   /* where the newest instruction starts */
    struct map declared; /* ids, by their declarations */
    enum spirv_refusal refusal;
};

/* False after a refusal. Either way, end with spirv_editor_finish(). The words must last until then. */
bool spirv_editor_open(struct spirv_editor *editor, const uint32_t *words, size_t word_count);

/* Frees the editor. Unless it returns a refusal, it gives the new module, which the caller frees. */
enum spirv_refusal spirv_editor_finish(struct spirv_editor *editor, uint32_t **words, size_t *word_count);

/* Keeps the first reason. It always returns false. */
bool spirv_editor_refuse(struct spirv_editor *editor, enum spirv_refusal refusal);

uint32_t spirv_editor_new_id(struct spirv_editor *editor);

/* Moves the cursor to just before an instruction of the input. An offset of 0 means after all the functions. */
void spirv_editor_seek(struct spirv_editor *editor, uint32_t offset);

/* Leaves the cursor alone. */
void spirv_editor_remove(struct spirv_editor *editor, struct spirv_instruction instruction);

/* Removes the instruction, and puts the cursor in its place. */
void spirv_editor_replace(struct spirv_editor *editor, struct spirv_instruction instruction);

void spirv_editor_add(struct spirv_editor *editor, enum spirv_section section, uint32_t opcode,
                      const uint32_t *operands, size_t count);

/* Each adds operands to the newest instruction. The second takes those of `source`, from word `position` on. */
void spirv_editor_extend(struct spirv_editor *editor, const uint32_t *operands, size_t count);
void spirv_editor_extend_from(struct spirv_editor *editor, struct spirv_instruction source, uint32_t position);

/* Adds an instruction with a type and a new id at the cursor, and returns the id. */
uint32_t spirv_editor_value(struct spirv_editor *editor, uint32_t opcode, uint32_t type, const uint32_t *operands,
                            size_t count);

/* Opens a block that runs only if `condition` holds. Pass what it returns to spirv_editor_end_if(). Both start a new
 * block, so they suit our own functions: in the module's, an OpPhi or a loop header may depend on the old one. */
uint32_t spirv_editor_if(struct spirv_editor *editor, uint32_t condition);
void spirv_editor_end_if(struct spirv_editor *editor, uint32_t merge);

/* Gives an array and its length. Each operand is evaluated once. */
#define SPIRV_OPERANDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

#define SPIRV_ADD_TO(editor, section, opcode, ...)                                                                     \
    spirv_editor_add(editor, section, opcode, SPIRV_OPERANDS(__VA_ARGS__))
#define SPIRV_ADD(editor, opcode, ...) SPIRV_ADD_TO(editor, SPIRV_SECTION_CURSOR, opcode, __VA_ARGS__)
#define SPIRV_VALUE(editor, opcode, type, ...) spirv_editor_value(editor, opcode, type, SPIRV_OPERANDS(__VA_ARGS__))

/* Declares `instruction`, which is each in turn of those before the first function, or of all the rest. */
#define SPIRV_EACH_GLOBAL(instruction, editor)                                                                         \
    SPIRV_EACH (instruction, (editor)->index.words, SPIRV_HEADER_WORDS, (editor)->index.functions_offset)
#define SPIRV_EACH_IN_FUNCTIONS(instruction, editor)                                                                   \
    SPIRV_EACH (instruction, (editor)->index.words, (editor)->index.functions_offset, (editor)->index.word_count)

#endif
