/* The sizes of types, and where their parts lie. Shared memory seldom has a stated layout. It gets that of std430,
 * which is what drivers choose. */
#include "base/numbers.h"
#include "spirv/count/study/study.h"

enum {
    ADDRESS_BYTES = 8,
    BOOLEAN_BYTES = 4,
};

static uint32_t saturated(uint64_t value) {
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

static uint32_t aligned(uint32_t bytes, uint32_t alignment_bytes) {
    return alignment_bytes ? saturated(((uint64_t)bytes + alignment_bytes - 1) / alignment_bytes * alignment_bytes) : 0;
}

static uint32_t array_stride_bytes(const struct count_kernel *kernel, struct spirv_instruction array) {
    const struct count_id *element = count_id(kernel, spirv_word(array, 2));
    uint32_t stride_bytes = aligned(element->size_bytes, element->alignment_bytes);
    spirv_index_value(&kernel->editor->index, spirv_word(array, 1), SPIRV_FACT_ARRAY_STRIDE, &stride_bytes);
    return stride_bytes;
}

static void measure_structure(struct count_kernel *kernel, struct spirv_instruction type, struct count_id *whole) {
    whole->first_member = (uint32_t)kernel->members.count;
    for (uint32_t member = 0; member + 2 < type.count; member++) {
        const struct count_id *part = count_id(kernel, type.words[member + 2]);
        uint32_t offset_bytes = aligned(whole->size_bytes, part->alignment_bytes);
        spirv_index_member(&kernel->editor->index, type.words[1], member, SPIRV_FACT_OFFSET, &offset_bytes);
        count_allocated(kernel, ARRAY_PUSH(&kernel->members, (struct count_member){offset_bytes, whole->leaves}));
        whole->leaves = saturated((uint64_t)whole->leaves + part->leaves);
        whole->leaf_bytes = saturated((uint64_t)whole->leaf_bytes + part->leaf_bytes);
        whole->size_bytes = saturated((uint64_t)max_of(whole->size_bytes, (int64_t)offset_bytes + part->size_bytes));
        whole->alignment_bytes = (uint32_t)max_of(whole->alignment_bytes, part->alignment_bytes);
    }
}

static void measure_sequence(const struct count_kernel *kernel, struct spirv_instruction type, struct count_id *whole) {
    const struct count_id *part = count_id(kernel, spirv_word(type, 2));
    const bool is_vector = type.opcode == SpvOpTypeVector;
    const uint64_t length =
        is_vector || type.opcode == SpvOpTypeMatrix ? spirv_word(type, 3) : count_constant(kernel, spirv_word(type, 3));
    whole->leaves = length ? saturated(length * part->leaves) : UINT32_MAX;
    whole->leaf_bytes = saturated(length * part->leaf_bytes);
    whole->size_bytes = saturated(length * array_stride_bytes(kernel, type));
    whole->alignment_bytes = is_vector ? part->alignment_bytes * (length > 2 ? 4 : 2) : part->alignment_bytes;
}

static void measure_leaf(struct count_id *type, uint32_t bytes) {
    type->leaves = 1;
    type->leaf_bytes = type->size_bytes = type->alignment_bytes = bytes;
}

void count_measure_types(struct count_kernel *kernel) {
    SPIRV_EACH_GLOBAL (type, &kernel->editor->index) {
        struct count_id *measured = count_id(kernel, spirv_word(type, 1));
        switch (type.opcode) {
        case SpvOpTypeBool:
            measure_leaf(measured, BOOLEAN_BYTES);
            break;
        case SpvOpTypeInt:
        case SpvOpTypeFloat:
            measure_leaf(measured, spirv_word(type, 2) / 8);
            break;
        case SpvOpTypeForwardPointer:
        case SpvOpTypePointer:
        case SPIRV_OP_TYPE_UNTYPED_POINTER:
            measure_leaf(measured, ADDRESS_BYTES);
            break;
        case SpvOpTypeVector:
        case SpvOpTypeMatrix:
        case SpvOpTypeArray:
        case SpvOpTypeRuntimeArray:
            measure_sequence(kernel, type, measured);
            break;
        case SpvOpTypeStruct:
            measure_structure(kernel, type, measured);
            break;
        default:
            /* Any other type is opaque. */
            if (measured->offset == type.offset)
                measure_leaf(measured, 0);
        }
    }
}

struct count_part count_part_of(const struct count_kernel *kernel, struct count_place whole, uint32_t index) {
    const struct spirv_instruction type = count_definition(kernel, whole.type);
    const size_t member = (size_t)count_id(kernel, whole.type)->first_member + index;
    if (type.opcode == SpvOpTypeStruct && index < type.count - 2 && member < kernel->members.count) {
        struct count_part part = {{.type = type.words[2 + index]},
                                  kernel->members.items[member].offset_bytes,
                                  kernel->members.items[member].leaf};
        if (count_id(kernel, part.place.type)->leaves > 1) {
            const struct spirv_index *facts = &kernel->editor->index;
            spirv_index_member(facts, whole.type, index, SPIRV_FACT_MATRIX_STRIDE, &part.place.matrix_stride_bytes);
            part.place.is_row_major =
                spirv_index_member(facts, whole.type, index, SPIRV_FACT_ROW_MAJOR, &(uint32_t){0});
        }
        return part;
    }
    struct count_part part = {.place = whole};
    part.place.type = spirv_word(type, 2);
    const struct count_id *element = count_id(kernel, part.place.type);
    uint32_t stride_bytes = 0;
    if (type.opcode == SpvOpTypeVector)
        stride_bytes = whole.is_row_major ? whole.matrix_stride_bytes : element->size_bytes;
    else if (type.opcode == SpvOpTypeMatrix && whole.is_row_major)
        stride_bytes = element->leaves ? element->leaf_bytes / element->leaves : 0;
    else if (type.opcode == SpvOpTypeMatrix && whole.matrix_stride_bytes)
        stride_bytes = whole.matrix_stride_bytes;
    else if (type.opcode == SpvOpTypeMatrix || type.opcode == SpvOpTypeArray || type.opcode == SpvOpTypeRuntimeArray)
        stride_bytes = array_stride_bytes(kernel, type);
    else
        return (struct count_part){0};
    part.offset_bytes = index * stride_bytes;
    part.leaf = index * element->leaves;
    return part;
}
