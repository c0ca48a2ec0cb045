#include "spirv/interface.h"

#include "base/numbers.h"
#include "spirv/rewrite/block.h"
#include "spirv/rewrite/entry.h"
#include "spirv/workgroup.h"

enum {
    POINTER_BYTES = 8,
    MAX_TYPE_BYTES = INT32_MAX,
};

struct interface_reader {
    struct spirv_editor editor;
    const struct capture_constant *constants;
    uint32_t constant_count;
    struct map used;       /* the ids that the code takes as pointers */
    struct map type_bytes; /* by id */
};

static int64_t bytes_of(const struct interface_reader *reader, uint32_t type) {
    size_t bytes = 0;
    map_find(&reader->type_bytes, type, &bytes);
    return (int64_t)bytes;
}

/* Other instructions have literal operands, which could pass for a variable's id. */
static void note_uses(struct interface_reader *reader, struct spirv_instruction instruction) {
    const uint32_t opcode = instruction.opcode;
    const bool is_copy = opcode == SpvOpStore || opcode == SpvOpCopyMemory;
    const bool has_only_ids = opcode == SpvOpFunctionCall || opcode == SpvOpSelect || opcode == SpvOpPhi ||
                              (opcode > SPIRV_OP_UNTYPED_VARIABLE && opcode <= SPIRV_OP_UNTYPED_PREFETCH) ||
                              spirv_is_atomic(opcode);
    const bool has_base = (opcode >= SpvOpImageTexelPointer && opcode <= SpvOpArrayLength) || opcode == SpvOpCopyObject;
    const uint32_t first = is_copy || has_only_ids ? 1 : 3;
    const uint32_t end = has_only_ids ? instruction.count : is_copy ? 3 : has_base ? 4 : 0;
    for (uint32_t i = first; i < end; i++)
        spirv_editor_allocated(&reader->editor, map_put(&reader->used, spirv_word(instruction, i), 0));
}

/* 0 when unknown. */
static uint32_t length_of(const struct interface_reader *reader, struct spirv_instruction array) {
    uint32_t length = 0;
    spirv_constant_value(&reader->editor.index, spirv_word(array, 3), reader->constants, reader->constant_count,
                         &length);
    return length;
}

static int64_t measure_structure(const struct interface_reader *reader, struct spirv_instruction type) {
    int64_t end_bytes = 0;
    for (uint32_t i = 2; i < type.count; i++) {
        uint32_t offset_bytes = (uint32_t)min_of(end_bytes, MAX_TYPE_BYTES);
        spirv_index_member(&reader->editor.index, type.words[1], i - 2, SPIRV_FACT_OFFSET, &offset_bytes);
        end_bytes = max_of(end_bytes, offset_bytes + bytes_of(reader, type.words[i]));
    }
    return end_bytes;
}

/* A type's parts are declared before it. Padding that no decoration gives is left out. */
static int64_t measure(const struct interface_reader *reader, struct spirv_instruction type) {
    const int64_t part_bytes = bytes_of(reader, spirv_word(type, 2));
    uint32_t stride_bytes = (uint32_t)part_bytes;
    switch (type.opcode) {
    case SpvOpTypeBool:
        return sizeof(uint32_t);
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        return spirv_word(type, 2) / 8;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        return part_bytes * spirv_word(type, 3);
    case SpvOpTypeArray:
        spirv_index_value(&reader->editor.index, spirv_word(type, 1), SPIRV_FACT_ARRAY_STRIDE, &stride_bytes);
        return min_of(stride_bytes, MAX_TYPE_BYTES) * max_of((int64_t)length_of(reader, type) - 1, 0) + part_bytes;
    case SpvOpTypeStruct:
        return measure_structure(reader, type);
    default:
        return type.opcode == SpvOpTypePointer ? POINTER_BYTES : 0;
    }
}

static const char *image_kind(struct spirv_instruction image) {
    const bool is_storage = spirv_word(image, 7) == 2;
    if (spirv_word(image, 3) == SpvDimBuffer)
        return is_storage ? "a storage texel buffer" : "a uniform texel buffer";
    return is_storage ? "a storage image" : "a sampled image";
}

static void describe(const struct interface_reader *reader, struct spirv_instruction type, uint32_t storage_class,
                     struct spirv_descriptor *descriptor) {
    const struct spirv_index *index = &reader->editor.index;
    if (type.opcode == SpvOpTypeArray || type.opcode == SpvOpTypeRuntimeArray) {
        const uint32_t length = length_of(reader, type);
        descriptor->count = length ? length : SPIRV_ANY_COUNT;
        type = spirv_index_definition(index, spirv_word(type, 2));
    }
    const bool is_combined = type.opcode == SpvOpTypeSampledImage;
    descriptor->is_combined = is_combined;
    if (is_combined)
        type = spirv_index_definition(index, spirv_word(type, 2));
    /* Before SPIR-V 1.3, a decoration told a storage buffer from a uniform one. */
    if (storage_class == SpvStorageClassStorageBuffer ||
        spirv_index_value(index, spirv_word(type, 1), SPIRV_FACT_BUFFER_BLOCK, &(uint32_t){0})) {
        descriptor->kind = "a storage buffer";
    } else if (storage_class == SpvStorageClassUniform) {
        descriptor->kind = "a uniform buffer";
        descriptor->least_bytes = (uint32_t)bytes_of(reader, spirv_word(type, 1));
        descriptor->most_bytes = type.opcode == SpvOpTypeStruct ? spirv_block_end_bytes(index, type) : UINT32_MAX;
    } else if (type.opcode == SpvOpTypeImage) {
        const struct spirv_instruction texel = spirv_index_definition(index, spirv_word(type, 2));
        const uint32_t facts[] = {texel.opcode,        spirv_word(texel, 2), spirv_word(texel, 3), spirv_word(type, 3),
                                  spirv_word(type, 5), spirv_word(type, 6),  spirv_word(type, 8)};
        descriptor->image_key = map_key_bytes(0, facts, sizeof facts);
        descriptor->kind =
            is_combined && spirv_word(type, 3) != SpvDimBuffer ? "a combined image sampler" : image_kind(type);
    } else {
        descriptor->kind = type.opcode == SpvOpTypeSampler ? "a sampler" : "a descriptor of an extension";
    }
}

static bool take_variable(const struct interface_reader *reader, struct spirv_instruction variable,
                          struct spirv_interface *interface) {
    const struct spirv_index *index = &reader->editor.index;
    const uint32_t id = spirv_word(variable, 2), storage_class = spirv_word(variable, 3);
    const uint32_t type = spirv_index_held_type(index, variable);
    if (!map_find(&reader->used, id, &(size_t){0}))
        return true;
    const int64_t bytes = bytes_of(reader, type);
    if (storage_class == SpvStorageClassPushConstant) {
        interface->push_first_byte = interface->push_end_bytes = (uint64_t)bytes;
        uint32_t offset = 0;
        for (uint32_t member = 0; spirv_index_member(index, type, member, SPIRV_FACT_OFFSET, &offset); member++)
            interface->push_first_byte = (uint64_t)min_of((int64_t)interface->push_first_byte, offset);
    }
    /* Blocks of shared memory that have an explicit layout lie on top of each other. */
    const bool is_aliased = spirv_index_member(index, type, 0, SPIRV_FACT_OFFSET, &(uint32_t){0});
    if (storage_class == SpvStorageClassWorkgroup)
        interface->shared_bytes = is_aliased ? (uint64_t)max_of((int64_t)interface->shared_bytes, bytes)
                                             : interface->shared_bytes + (uint64_t)bytes;
    struct spirv_descriptor descriptor = {.count = 1};
    if (!spirv_index_value(index, id, SPIRV_FACT_BINDING, &descriptor.binding))
        return true;
    spirv_index_value(index, id, SPIRV_FACT_SET, &descriptor.set);
    describe(reader, spirv_index_definition(index, type), storage_class, &descriptor);
    return ARRAY_PUSH(&interface->descriptors, descriptor);
}

/* False when memory runs out. */
static bool take_global(struct interface_reader *reader, struct spirv_instruction instruction,
                        struct spirv_interface *interface) {
    const uint32_t opcode = instruction.opcode, first = spirv_word(instruction, 1), second = spirv_word(instruction, 2);
    struct capture_constant constant = {.bytes = (uint32_t)bytes_of(reader, first)};
    if (opcode == SpvOpCapability)
        return ARRAY_PUSH(&interface->capabilities, first);
    if (spirv_is_variable(opcode))
        return take_variable(reader, instruction, interface);
    if (opcode >= SpvOpSpecConstantTrue && opcode <= SpvOpSpecConstant &&
        spirv_index_value(&reader->editor.index, second, SPIRV_FACT_SPEC_ID, &constant.id))
        return ARRAY_PUSH(&interface->constants, constant);
    return opcode < SpvOpTypeBool || opcode > SpvOpTypePointer ||
           map_put(&reader->type_bytes, first, (size_t)min_of(measure(reader, instruction), MAX_TYPE_BYTES));
}

enum spirv_refusal spirv_interface_read(struct spirv_interface *interface, const uint32_t *words, size_t word_count,
                                        const char *entry_point, const struct capture_constant *constants,
                                        uint32_t constant_count) {
    struct interface_reader reader = {.constants = constants, .constant_count = constant_count};
    struct spirv_entry entry = {0};
    *interface = (struct spirv_interface){0};
    if (spirv_editor_open(&reader.editor, words, word_count) && spirv_entry_find(&entry, &reader.editor, entry_point)) {
        interface->version = reader.editor.version;
        ARRAY_EACH (function, &entry.functions)
            SPIRV_EACH (instruction, words, function->offset, function->end_offset)
                note_uses(&reader, instruction);
        SPIRV_EACH_GLOBAL (instruction, &reader.editor.index)
            spirv_editor_allocated(&reader.editor, take_global(&reader, instruction, interface));
    }
    spirv_entry_free(&entry);
    map_free(&reader.used);
    map_free(&reader.type_bytes);
    return spirv_editor_close(&reader.editor);
}

void spirv_interface_free(struct spirv_interface *interface) {
    ARRAY_FREE(&interface->capabilities);
    ARRAY_FREE(&interface->descriptors);
    ARRAY_FREE(&interface->constants);
}
