/* Steps through a module's instructions, and finds what it says about an id. */
#ifndef VKLAP_SPIRV_INDEX_H
#define VKLAP_SPIRV_INDEX_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/map.h"
#include "spirv/newer.h"

enum {
    SPIRV_HEADER_WORDS = 5
};

/* `count` is 0 at the module's end, and at an instruction whose length is impossible. */
struct spirv_instruction {
    const uint32_t *words;
    uint32_t offset, count, opcode;
};

static inline struct spirv_instruction spirv_instruction_at(const uint32_t *words, size_t word_count, size_t offset) {
    if (offset >= word_count || words[offset] >> SpvWordCountShift > word_count - offset)
        return (struct spirv_instruction){0};
    return (struct spirv_instruction){words + offset, (uint32_t)offset, words[offset] >> SpvWordCountShift,
                                      words[offset] & SpvOpCodeMask};
}

/* Declares `instruction`, which is each one in turn from offset `first` up to offset `end`. */
#define SPIRV_EACH(instruction, module_words, first, end)                                                              \
    for (struct spirv_instruction instruction = spirv_instruction_at(module_words, end, first); instruction.count > 0; \
         instruction = spirv_instruction_at(module_words, end, instruction.offset + instruction.count))

/* Word `position` of the instruction, or 0, which is no id, past its end. */
static inline uint32_t spirv_word(struct spirv_instruction instruction, uint32_t position) {
    return position < instruction.count ? instruction.words[position] : 0;
}

/* A cooperative matrix. */
static inline bool spirv_is_matrix_type(uint32_t opcode) {
    return opcode == SPIRV_OP_TYPE_MATRIX || opcode == SpvOpTypeCooperativeMatrixNV;
}

static inline bool spirv_is_atomic(uint32_t opcode) {
    return (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) || opcode == SpvOpAtomicFMinEXT ||
           opcode == SpvOpAtomicFMaxEXT || opcode == SpvOpAtomicFAddEXT;
}

static inline bool spirv_is_variable(uint32_t opcode) {
    return opcode == SpvOpVariable || opcode == SPIRV_OP_UNTYPED_VARIABLE;
}

static inline bool spirv_is_constant(uint32_t opcode) {
    return opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp;
}

static inline bool spirv_is_composite(uint32_t opcode) {
    return opcode == SpvOpConstantComposite || opcode == SpvOpSpecConstantComposite;
}

/* The string that starts at word `position`, or "" if it does not end within the instruction. */
const char *spirv_string(struct spirv_instruction instruction, uint32_t position);

bool spirv_has_header(const uint32_t *words, size_t word_count);

enum spirv_fact_kind {
    /* The value is the offset of an instruction. */
    SPIRV_FACT_DEFINITION, /* of a core type, a constant, a global variable or a string */
    SPIRV_FACT_NAME,
    SPIRV_FACT_LOCAL_SIZE,
    /* The value is the decoration's. */
    SPIRV_FACT_SPEC_ID,
    SPIRV_FACT_BUILT_IN,
    SPIRV_FACT_SET,
    SPIRV_FACT_BINDING,
    SPIRV_FACT_ARRAY_STRIDE,
    SPIRV_FACT_BUFFER_BLOCK,
    /* The same, for the members of a structure. */
    SPIRV_FACT_OFFSET,
    SPIRV_FACT_MATRIX_STRIDE,
    SPIRV_FACT_ROW_MAJOR,
    SPIRV_FACT_COUNT
};

/* All that comes before the first function. It points into the words. Its size follows theirs, whatever their ids. */
struct spirv_index {
    const uint32_t *words;
    size_t word_count;
    struct map facts;
    ARRAY(uint32_t) entry_points; /* offsets of the compute ones */
    ARRAY(uint32_t) variables;    /* ids */
    uint32_t source_file;         /* the id of the string that OpSource names, or 0 */
    uint32_t workgroup_size;      /* the id of the constant that overrides every entry point's own size, or 0 */
    size_t functions_offset;
    bool is_for_drawing, has_groups;
    bool has_names, has_device_pointers, has_shared_memory;
};

/* False when there is no compute entry point or memory runs out. Free the index either way. */
bool spirv_index_build(struct spirv_index *index, const uint32_t *words, size_t word_count);
/* The same, but if `draws` its entry points are those of all other stages. */
bool spirv_index_build_for(struct spirv_index *index, const uint32_t *words, size_t word_count, bool draws);
void spirv_index_free(struct spirv_index *index);

/* Both look through decoration groups too. They return false, and leave `value` alone, if there is no such fact. */
bool spirv_index_value(const struct spirv_index *index, uint32_t id, enum spirv_fact_kind kind, uint32_t *value);
bool spirv_index_member(const struct spirv_index *index, uint32_t structure, uint32_t member, enum spirv_fact_kind kind,
                        uint32_t *value);

struct spirv_instruction spirv_index_instruction(const struct spirv_index *index, uint32_t id,
                                                 enum spirv_fact_kind kind);

static inline struct spirv_instruction spirv_index_definition(const struct spirv_index *index, uint32_t id) {
    return spirv_index_instruction(index, id, SPIRV_FACT_DEFINITION);
}

/* The id of the type that a global variable holds. */
uint32_t spirv_index_held_type(const struct spirv_index *index, struct spirv_instruction variable);

/* The text of an OpString, and the name that OpName gives an id. Each is "" if there is none. */
const char *spirv_index_string(const struct spirv_index *index, uint32_t id);
const char *spirv_index_name(const struct spirv_index *index, uint32_t id);

/* Declares `instruction`, which is each in turn of those before the first function, or of all the rest. */
#define SPIRV_EACH_GLOBAL(instruction, index)                                                                          \
    SPIRV_EACH (instruction, (index)->words, SPIRV_HEADER_WORDS, (index)->functions_offset)
#define SPIRV_EACH_IN_FUNCTIONS(instruction, index)                                                                    \
    SPIRV_EACH (instruction, (index)->words, (index)->functions_offset, (index)->word_count)

#endif
