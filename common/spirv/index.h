/* Steps through a module's instructions, and finds what it says about an id. Private to this folder and its own. */
#ifndef VKLAP_SPIRV_INDEX_H
#define VKLAP_SPIRV_INDEX_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum {
    SPIRV_HEADER_WORDS = 5,
    SPIRV_VERSION_FULL_INTERFACES = 0x10400, /* from 1.4 on, an entry point lists every variable that it uses */
    /* SPV_KHR_untyped_pointers is newer than the oldest headers that we build with. */
    SPIRV_OP_TYPE_UNTYPED_POINTER = 4417,
    SPIRV_OP_UNTYPED_VARIABLE = 4418,
    SPIRV_CAPABILITY_HEAPS = 5128, /* so is SPV_EXT_descriptor_heap */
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
    SPIRV_FACT_MATRIX_STRIDE, /* of a decoration group, as is the next */
    SPIRV_FACT_OFFSET,
    SPIRV_FACT_BUFFER_BLOCK,
    SPIRV_FACT_GROUP,
};

struct spirv_fact {
    uint32_t id, kind, value;
};

/* All that comes before the first function. It points into the words. Its size follows theirs, whatever their ids. */
struct spirv_index {
    const uint32_t *words;
    size_t word_count;
    ARRAY(struct spirv_fact) facts; /* sorted */
    ARRAY(uint32_t) entry_points;   /* offsets of the compute ones */
    ARRAY(uint32_t) variables;      /* ids */
    uint32_t source_file;           /* the id of the string that OpSource names, or 0 */
    size_t functions_offset;
    bool is_for_drawing;
    bool has_names, has_device_pointers;
    bool has_shared_memory;
};

/* False when there is no compute entry point or memory runs out. Free the index either way. */
bool spirv_index_build(struct spirv_index *index, const uint32_t *words, size_t word_count);
/* The same, but if `draws` its entry points are those of all other stages. */
bool spirv_index_build_for(struct spirv_index *index, const uint32_t *words, size_t word_count, bool draws);
void spirv_index_free(struct spirv_index *index);

/* Looks through decoration groups too. */
bool spirv_index_value(const struct spirv_index *index, uint32_t id, enum spirv_fact_kind kind, uint32_t *value);
struct spirv_instruction spirv_index_instruction(const struct spirv_index *index, uint32_t id,
                                                 enum spirv_fact_kind kind);

static inline struct spirv_instruction spirv_index_definition(const struct spirv_index *index, uint32_t id) {
    return spirv_index_instruction(index, id, SPIRV_FACT_DEFINITION);
}

#endif
