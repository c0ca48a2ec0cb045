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
    struct map members; /* the values of their decorations */
    char *types;
    uint32_t visits;
};

static enum capture_type type_of(struct spirv_instruction scalar) {
    if (scalar.opcode == SpvOpTypeInt)
        return spirv_word(scalar, 3) ? CAPTURE_TYPE_SIGNED : CAPTURE_TYPE_UNSIGNED;
    /* A fourth word names an encoding other than IEEE 754's, such as bfloat16. */
    return scalar.opcode == SpvOpTypeFloat && scalar.count == 3 ? CAPTURE_TYPE_FLOAT : CAPTURE_TYPE_UNKNOWN;
}

static uint64_t member_key(uint32_t structure, uint32_t member, uint32_t decoration) {
    return map_key_number(map_key_number(map_key_number(0, structure), member), decoration);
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
    size_t bytes = 0;
    if (type.opcode == SpvOpTypeStruct) {
        for (uint32_t i = 2; i < type.count && reader->visits++ < MAX_VISITS; i++)
            if (map_find(&reader->members, member_key(id, i - 2, SpvDecorationOffset), &bytes))
                mark(reader, type.words[i], at_bytes + bytes, (const uint32_t[]){id, i - 2}, depth + 1);
    } else if (type.opcode == SpvOpTypeArray) {
        uint32_t length = 0, stride_bytes = 0;
        spirv_constant_value(index, spirv_word(type, 3), NULL, 0, &length);
        spirv_index_value(index, id, SPIRV_FACT_ARRAY_STRIDE, &stride_bytes);
        for (; stride_bytes && length && at_bytes < CAPTURE_MAX_PUSH_BYTES; length--, at_bytes += stride_bytes)
            mark(reader, spirv_word(type, 2), at_bytes, owner, depth + 1);
    } else if (type.opcode == SpvOpTypeMatrix) {
        const bool by_rows = map_find(&reader->members, member_key(owner[0], owner[1], SpvDecorationRowMajor), &bytes);
        map_find(&reader->members, member_key(owner[0], owner[1], SpvDecorationMatrixStride), &bytes);
        for (uint32_t line = 0; line < spirv_word(by_rows ? part : type, 3) && line < 4; line++)
            mark_scalars(reader, spirv_index_definition(index, spirv_word(part, 2)),
                         spirv_word(by_rows ? type : part, 3), at_bytes + line * bytes);
    } else if (type.opcode == SpvOpTypeVector) {
        mark_scalars(reader, part, spirv_word(type, 3), at_bytes);
    } else {
        mark_scalars(reader, type, 1, at_bytes);
    }
}

/* Decorations come before types and variables. */
static bool take_global(struct push_reader *reader, struct spirv_instruction instruction, struct map *constants) {
    const struct spirv_index *index = reader->index;
    const uint32_t first = spirv_word(instruction, 1), second = spirv_word(instruction, 2);
    const uint32_t third = spirv_word(instruction, 3);
    uint32_t id;
    if (instruction.opcode == SpvOpMemberDecorate)
        return map_put(&reader->members, member_key(first, second, third), spirv_word(instruction, 4));
    if (instruction.opcode == SpvOpSpecConstant && spirv_index_value(index, second, SPIRV_FACT_SPEC_ID, &id))
        return map_put(constants, map_key_number(0, id), type_of(spirv_index_definition(index, first)));
    if (instruction.opcode == SpvOpVariable && third == SpvStorageClassPushConstant)
        mark(reader, spirv_word(spirv_index_definition(index, first), 3), 0, (const uint32_t[2]){0}, 0);
    if (instruction.opcode == SPIRV_OP_UNTYPED_VARIABLE && third == SpvStorageClassPushConstant)
        mark(reader, spirv_word(instruction, 4), 0, (const uint32_t[2]){0}, 0);
    return true;
}

bool spirv_value_types_read(const struct spirv_index *index, struct spirv_value_types *types) {
    struct push_reader reader = {.index = index, .types = types->push};
    bool ok = true;
    SPIRV_EACH (instruction, index->words, SPIRV_HEADER_WORDS, index->functions_offset)
        ok = ok && take_global(&reader, instruction, &types->constants);
    map_free(&reader.members);
    for (size_t word = sizeof types->push - 1; word--;)
        if (!types->push[word] && types->push[word + 1])
            types->push[word] = CAPTURE_TYPE_UNKNOWN;
    return ok;
}
