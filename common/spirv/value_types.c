#include "spirv/value_types.h"

#include <string.h>

#include "spirv/workgroup.h"

enum {
    MAX_DEPTH = 16,
    MAX_VISITS = 4096, /* bounds the work on types that overlap or nest without end */
    WORD_BYTES = sizeof(uint32_t),
};

struct push_reader {
    const struct spirv_index *index;
    char *types;
    uint32_t visits;
};

static enum capture_type type_of(struct spirv_instruction scalar) {
    if (scalar.opcode == SpvOpTypeInt)
        return spirv_word(scalar, 3) ? CAPTURE_TYPE_SIGNED : CAPTURE_TYPE_UNSIGNED;
    /* A fourth word names an encoding other than IEEE 754's, such as bfloat16. */
    return scalar.opcode == SpvOpTypeFloat && scalar.count == 3 ? CAPTURE_TYPE_FLOAT : CAPTURE_TYPE_UNKNOWN;
}

/* Members of two types may share a word, and so may the blocks of two entry points. */
static void mark_word(struct push_reader *reader, uint64_t at_bytes, enum capture_type type) {
    if (at_bytes >= CAPTURE_MAX_PUSH_BYTES)
        return;
    char *known = &reader->types[at_bytes / WORD_BYTES];
    *known = (char)(!*known || *known == (char)type ? type : CAPTURE_TYPE_UNKNOWN);
}

static void mark_scalars(struct push_reader *reader, struct spirv_instruction scalar, uint32_t count,
                         uint64_t at_bytes) {
    const uint32_t bytes = scalar.opcode == SpvOpTypePointer ? sizeof(uint64_t) : spirv_word(scalar, 2) / 8;
    enum capture_type type = type_of(scalar);
    if (type == CAPTURE_TYPE_FLOAT && bytes != WORD_BYTES)
        type = bytes == 2 ? CAPTURE_TYPE_HALVES : CAPTURE_TYPE_DOUBLE;
    else if (bytes != WORD_BYTES)
        type = CAPTURE_TYPE_UNKNOWN;
    for (uint32_t done = 0; done < (uint64_t)count * bytes && done < CAPTURE_MAX_PUSH_BYTES; done += 2)
        mark_word(reader, at_bytes + done,
                  type == CAPTURE_TYPE_DOUBLE && done & WORD_BYTES ? CAPTURE_TYPE_DOUBLE_END : type);
}

/* `owner` is the structure and member that hold the type, and say how a matrix in it lies. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it
static void mark(struct push_reader *reader, uint32_t id, uint64_t at_bytes, const uint32_t owner[2], uint32_t depth) {
    if (depth > MAX_DEPTH || ++reader->visits > MAX_VISITS)
        return;
    const struct spirv_index *index = reader->index;
    const struct spirv_instruction type = spirv_index_definition(index, id);
    const struct spirv_instruction part = spirv_index_definition(index, spirv_word(type, 2));
    uint32_t bytes = 0;
    if (type.opcode == SpvOpTypeStruct) {
        for (uint32_t i = 2; i < type.count && reader->visits++ < MAX_VISITS; i++)
            if (spirv_index_member(index, id, i - 2, SPIRV_FACT_OFFSET, &bytes))
                mark(reader, type.words[i], at_bytes + bytes, (const uint32_t[]){id, i - 2}, depth + 1);
    } else if (type.opcode == SpvOpTypeArray) {
        uint32_t length = 0, stride_bytes = 0;
        spirv_constant_value(index, spirv_word(type, 3), NULL, 0, &length);
        spirv_index_value(index, id, SPIRV_FACT_ARRAY_STRIDE, &stride_bytes);
        for (; stride_bytes && length && at_bytes < CAPTURE_MAX_PUSH_BYTES; length--, at_bytes += stride_bytes)
            mark(reader, spirv_word(type, 2), at_bytes, owner, depth + 1);
    } else if (type.opcode == SpvOpTypeMatrix) {
        const bool by_rows = spirv_index_member(index, owner[0], owner[1], SPIRV_FACT_ROW_MAJOR, &bytes);
        spirv_index_member(index, owner[0], owner[1], SPIRV_FACT_MATRIX_STRIDE, &bytes);
        for (uint32_t line = 0; line < spirv_word(by_rows ? part : type, 3) && line < 4; line++)
            mark_scalars(reader, spirv_index_definition(index, spirv_word(part, 2)),
                         spirv_word(by_rows ? type : part, 3), at_bytes + (uint64_t)line * bytes);
    } else if (type.opcode == SpvOpTypeVector) {
        mark_scalars(reader, part, spirv_word(type, 3), at_bytes);
    } else {
        mark_scalars(reader, type, 1, at_bytes);
    }
}

bool spirv_value_types_read(const struct spirv_index *index, struct spirv_value_types *types) {
    struct push_reader reader = {.index = index, .types = types->push};
    SPIRV_EACH_GLOBAL (global, index) {
        uint32_t id;
        if (spirv_is_variable(global.opcode) && spirv_word(global, 3) == SpvStorageClassPushConstant)
            mark(&reader, spirv_index_held_type(index, global), 0, (const uint32_t[2]){0}, 0);
        if (global.opcode == SpvOpSpecConstant &&
            spirv_index_value(index, spirv_word(global, 2), SPIRV_FACT_SPEC_ID, &id) &&
            !map_put(&types->constants, id, type_of(spirv_index_definition(index, spirv_word(global, 1)))))
            return false;
    }
    for (size_t word = sizeof types->push - 1; word--;)
        if (!types->push[word] && types->push[word + 1])
            types->push[word] = CAPTURE_TYPE_UNKNOWN;
    return true;
}
