#include "spirv/count/access.h"

/* An odd number whose multiples spread evenly, and one that puts an image's rows far enough apart. */
#define SPREAD 0x9e3779b1U
#define ROW_TEXELS 0x10001U

enum {
    /* Many accesses may share one pointer, and each walks it anew, so these keep the pass linear. */
    MAX_LINKS = 32,      /* from a pointer back to its variable */
    MAX_LINK_WORDS = 64, /* of one of those */
    MAX_INDICES = 32,    /* on the whole way */
    SECTOR_BITS = 5,
};

static struct count_access of_pointer(const struct count_kernel *kernel, struct spirv_instruction instruction,
                                      enum capture_site_kind kind, uint32_t position, uint32_t type) {
    struct count_access access = {instruction, kind, spirv_word(instruction, position), .type = type,
                                  .needed = COUNT_ALL_LEAVES};
    const struct spirv_instruction texel = count_definition(kernel, access.pointer);
    if (count_storage_class(kernel, access.pointer) == SpvStorageClassImage) {
        access.is_image = true;
        access.pointer = texel.opcode == SpvOpImageTexelPointer ? spirv_word(texel, 3) : 0;
        access.coordinate = texel.opcode == SpvOpImageTexelPointer ? spirv_word(texel, 4) : 0;
    }
    return access;
}

static uint32_t stated_alignment(struct spirv_instruction instruction, uint32_t position) {
    return spirv_word(instruction, position) & SpvMemoryAccessAlignedMask ? spirv_word(instruction, position + 1) : 0;
}

uint32_t count_accesses_of(const struct count_kernel *kernel, const struct count_statement *statement,
                           struct count_access accesses[2]) {
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t opcode = instruction.opcode, first = spirv_word(instruction, 1), third = spirv_word(instruction, 3);
    const uint64_t needed = count_id(kernel, statement->result)->needed;
    switch (opcode) {
    case SpvOpLoad:
        accesses[0] = of_pointer(kernel, instruction, CAPTURE_SITE_LOAD, 3, first);
        accesses[0].needed = needed;
        accesses[0].alignment_bytes = stated_alignment(instruction, 4);
        return 1;
    case SpvOpAtomicLoad:
    case SPIRV_OP_MATRIX_LOAD:
    case SPIRV_OP_TENSOR_LOAD:
    case SpvOpCooperativeMatrixLoadNV:
        accesses[0] = of_pointer(kernel, instruction, CAPTURE_SITE_LOAD, 3, first);
        return 1;
    case SpvOpStore:
    case SpvOpAtomicStore:
    case SPIRV_OP_MATRIX_STORE:
    case SPIRV_OP_TENSOR_STORE:
    case SpvOpCooperativeMatrixStoreNV: {
        const uint32_t value = spirv_word(instruction, opcode == SpvOpAtomicStore ? 4 : 2);
        accesses[0] = of_pointer(kernel, instruction, CAPTURE_SITE_STORE, 1, count_id(kernel, value)->type);
        accesses[0].alignment_bytes = opcode == SpvOpStore ? stated_alignment(instruction, 3) : 0;
        return 1;
    }
    case SpvOpCopyMemory:
        accesses[0] = of_pointer(kernel, instruction, CAPTURE_SITE_LOAD, 2, count_pointee(kernel, first));
        accesses[1] = of_pointer(kernel, instruction, CAPTURE_SITE_STORE, 1, count_pointee(kernel, first));
        return 2;
    case SpvOpImageWrite:
        accesses[0] = (struct count_access){
            instruction,      CAPTURE_SITE_STORE, first, spirv_word(instruction, 2), count_id(kernel, third)->type,
            COUNT_ALL_LEAVES, .is_image = true};
        return 1;
    default:
        break;
    }
    if (spirv_is_atomic(opcode)) {
        accesses[0] = of_pointer(kernel, instruction, CAPTURE_SITE_ATOMIC, 3, first);
        return 1;
    }
    if (opcode < SpvOpImageSampleImplicitLod || opcode > SpvOpImageRead)
        return 0;
    const uint32_t coordinate = opcode == SpvOpImageRead || opcode == SpvOpImageFetch ? spirv_word(instruction, 4) : 0;
    accesses[0] =
        (struct count_access){instruction, CAPTURE_SITE_LOAD, third, coordinate, first, needed, .is_image = true};
    return 1;
}

struct origin_search {
    const struct count_kernel *kernel;
    uint32_t seen[MAX_LINKS], seen_count;
    uint32_t origin;
};

static void search_origin(struct origin_search *search, uint32_t id) {
    for (uint32_t i = 0; i < search->seen_count; i++)
        if (search->seen[i] == id)
            return;
    if (search->seen_count == MAX_LINKS) {
        search->origin = COUNT_UNKNOWN;
        return;
    }
    search->seen[search->seen_count++] = id;
    const struct count_id *value = count_id(search->kernel, id);
    const struct spirv_instruction definition = count_definition(search->kernel, id);
    const uint32_t opcode = definition.count <= MAX_LINK_WORDS ? definition.opcode : SpvOpNop;
    if (spirv_is_variable(opcode)) {
        search->origin = !value->local && (search->origin == 0 || search->origin == id) ? id : COUNT_UNKNOWN;
    } else if (opcode == SpvOpFunctionParameter) {
        search_origin(search, value->argument);
    } else if (opcode == SpvOpLoad && value->same) {
        search_origin(search, value->same);
    } else if (opcode == SpvOpPhi) {
        for (uint32_t i = 3; i < definition.count; i += 2)
            search_origin(search, definition.words[i]);
    } else if (opcode == SpvOpSelect) {
        search_origin(search, spirv_word(definition, 4));
        search_origin(search, spirv_word(definition, 5));
    } else if (count_is_untyped_chain(opcode)) {
        search_origin(search, spirv_word(definition, 4));
    } else if (spirv_is_access_chain(definition) || opcode == SpvOpPtrAccessChain || opcode == SpvOpCopyObject ||
               opcode == SpvOpLoad || opcode == SpvOpSampledImage || opcode == SpvOpImage ||
               opcode == SPIRV_OP_BUFFER_POINTER) {
        search_origin(search, spirv_word(definition, 3));
    } else {
        search->origin = COUNT_UNKNOWN;
    }
}

uint32_t count_origin(const struct count_kernel *kernel, uint32_t id) {
    struct origin_search search = {.kernel = kernel};
    search_origin(&search, id);
    return search.origin ? search.origin : COUNT_UNKNOWN;
}

/* Adds an index times a stride to a sum, which is 0 while it is empty. */
static uint32_t add_term(struct count_pass *pass, uint32_t sum, uint32_t index, uint32_t stride) {
    const uint32_t term = count_op_with(pass, SpvOpIMul, index, stride);
    return sum ? count_op(pass, SpvOpIAdd, sum, term) : term;
}

static void add_index(struct count_pass *pass, struct count_address *address, uint32_t index, uint32_t stride_bytes) {
    if (count_definition(&pass->kernel, index).opcode == SpvOpConstant) {
        address->offset_bytes += count_constant(&pass->kernel, index) * stride_bytes;
    } else {
        address->low = add_term(pass, address->low, count_own_integer(pass, index), stride_bytes);
        address->varying_bits |= stride_bytes;
    }
}

/* `is_at_variable` says that the first index, if it goes into an array, picks a descriptor. */
static void follow_indices(struct count_pass *pass, struct spirv_instruction chain, uint32_t first, bool is_at_variable,
                           struct count_address *address) {
    const struct count_kernel *kernel = &pass->kernel;
    address->index_count += chain.count - first;
    if (address->index_count > MAX_INDICES)
        address->place.type = 0;
    for (uint32_t i = first; i < chain.count && address->place.type; i++) {
        const bool is_structure = count_definition(kernel, address->place.type).opcode == SpvOpTypeStruct;
        const struct count_part part =
            count_part_of(kernel, address->place, is_structure ? count_constant(kernel, chain.words[i]) : 1);
        if (is_structure)
            address->offset_bytes += part.offset_bytes;
        else if (is_at_variable && i == first)
            address->salt = add_term(pass, address->salt, count_own_integer(pass, chain.words[i]), SPREAD);
        else
            add_index(pass, address, chain.words[i], part.offset_bytes);
        address->place = part.place;
    }
}

/* Leaves the type 0 where it cannot follow. A function cannot see the indices that its caller used. */
static void follow(struct count_pass *pass, uint32_t id, uint32_t links_left, bool is_in_caller,
                   struct count_address *address) {
    const struct count_kernel *kernel = &pass->kernel;
    const struct spirv_instruction definition = count_definition(kernel, id);
    const uint32_t opcode = links_left ? definition.opcode : SpvOpNop, base = spirv_word(definition, 3);
    uint32_t stride_bytes = 0;
    if (opcode == SpvOpVariable && !count_id(kernel, id)->local) {
        address->place.type = count_pointee(kernel, id);
    } else if (opcode == SpvOpFunctionParameter) {
        follow(pass, count_id(kernel, id)->argument, links_left - 1, true, address);
    } else if (opcode == SpvOpCopyObject || opcode == SpvOpImage || opcode == SpvOpSampledImage ||
               opcode == SpvOpLoad) {
        follow(pass, base, links_left - 1, is_in_caller, address);
    } else if (opcode == SPIRV_OP_BUFFER_POINTER) {
        follow(pass, base, links_left - 1, is_in_caller, address);
        address->place.type = address->place.type ? count_pointee(kernel, id) : 0;
    } else if (!is_in_caller && opcode == SPIRV_OP_UNTYPED_ACCESS_CHAIN && definition.count == 6 &&
               count_storage_class(kernel, id) == SpvStorageClassUniformConstant &&
               count_definition(kernel, definition.words[4]).opcode == SPIRV_OP_UNTYPED_VARIABLE) {
        /* It picks a descriptor from a heap. */
        address->salt = add_term(pass, 0, count_own_integer(pass, definition.words[5]), SPREAD);
        address->place.type = base;
    } else if (!is_in_caller && (opcode == SpvOpAccessChain || opcode == SpvOpInBoundsAccessChain)) {
        follow(pass, base, links_left - 1, false, address);
        const bool is_descriptor = count_storage_class(kernel, id) != SpvStorageClassWorkgroup &&
                                   address->place.type == count_pointee(kernel, count_origin(kernel, base));
        follow_indices(pass, definition, 4, is_descriptor, address);
    } else if (!is_in_caller && opcode == SpvOpPtrAccessChain && definition.count > 4 &&
               spirv_index_value(&pass->editor.index, count_id(kernel, base)->type, SPIRV_FACT_ARRAY_STRIDE,
                                 &stride_bytes)) {
        follow(pass, base, links_left - 1, false, address);
        add_index(pass, address, definition.words[4], stride_bytes);
        follow_indices(pass, definition, 5, false, address);
    }
}

/* What a device address points to. Only the way there tells how a matrix is laid out. */
static struct count_place place_at_address(const struct count_kernel *kernel, uint32_t pointer, uint32_t words_left) {
    const struct spirv_instruction chain = count_definition(kernel, pointer);
    if (!spirv_is_access_chain(chain) || chain.count > words_left)
        return (struct count_place){count_pointee(kernel, pointer)};
    struct count_place place = place_at_address(kernel, spirv_word(chain, 3), words_left - chain.count);
    for (uint32_t i = 4; i < chain.count; i++)
        place = count_part_of(kernel, place, count_constant(kernel, chain.words[i])).place;
    return place;
}

static void locate_texel(struct count_pass *pass, uint32_t coordinate, struct count_address *address) {
    static const uint32_t strides[] = {1, ROW_TEXELS, SPREAD};
    const struct spirv_instruction type = count_type_of(&pass->kernel, coordinate);
    if (type.opcode != SpvOpTypeVector)
        address->low = count_own_integer(pass, coordinate);
    for (uint32_t axis = 0; type.opcode == SpvOpTypeVector && axis < spirv_word(type, 3) && axis < COUNT_OF(strides);
         axis++) {
        const uint32_t part = SPIRV_VALUE(&pass->editor, SpvOpCompositeExtract, type.words[2], coordinate, axis);
        address->low = add_term(pass, address->low, count_convert(pass, part, type.words[2]), strides[axis]);
    }
}

static bool is_integers(const struct count_kernel *kernel, uint32_t value) {
    const struct spirv_instruction type = count_type_of(kernel, value);
    return (type.opcode == SpvOpTypeVector ? count_definition(kernel, spirv_word(type, 2)) : type).opcode ==
           SpvOpTypeInt;
}

bool count_locate(struct count_pass *pass, const struct count_access *access, struct count_address *address) {
    const struct count_kernel *kernel = &pass->kernel;
    *address = (struct count_address){0};
    if (count_storage_class(kernel, access->pointer) == SpvStorageClassPhysicalStorageBuffer) {
        const uint32_t whole = SPIRV_VALUE(&pass->editor, SpvOpConvertPtrToU, pass->u64, access->pointer);
        address->low = count_narrow(pass, whole);
        address->salt = count_op_with(pass, SpvOpShiftLeftLogical, count_high_half(pass, whole), 32 - SECTOR_BITS);
        address->varying_bits =
            access->alignment_bytes ? access->alignment_bytes : count_id(kernel, access->type)->alignment_bytes;
        address->place = place_at_address(kernel, access->pointer, MAX_LINK_WORDS);
        return true;
    }
    if (access->is_image && !is_integers(kernel, access->coordinate))
        return false;
    follow(pass, access->pointer, MAX_LINKS, false, address);
    if (access->is_image)
        locate_texel(pass, access->coordinate, address);
    if (!address->low)
        address->low = count_u32(pass, 0);
    return address->place.type != 0;
}
