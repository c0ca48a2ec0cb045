/* Lists the resources and the files that a plan's sites name. */
#include "spirv/count/access.h"

enum {
    MAX_SKETCHES = 32,
    MAX_NAME_BYTES = 1024,
};

static uint32_t add_name(struct count_pass *pass, const char *name) {
    __typeof__(pass->plan->names) *names = &pass->plan->names;
    const size_t offset = names->count, length = strnlen(name, MAX_NAME_BYTES);
    if (count_allocated(&pass->kernel, ARRAY_REACH(names, offset + length)))
        memcpy(names->items + offset, name, length);
    return (uint32_t)offset;
}

uint32_t count_file_of(struct count_pass *pass, uint32_t string) {
    size_t file = 0;
    if (map_find(&pass->files, string, &file))
        return (uint32_t)file;
    const char *name = spirv_string(count_definition(&pass->kernel, string), 2);
    /* A module may name one file in several strings. */
    const uint64_t key = map_key_text(0, name);
    if (!map_find(&pass->files, key, &file)) {
        count_allocated(&pass->kernel, ARRAY_PUSH(&pass->plan->files, add_name(pass, name)));
        file = pass->plan->files.count;
    }
    count_allocated(&pass->kernel, map_put(&pass->files, string, file) && map_put(&pass->files, key, file));
    return (uint32_t)file;
}

/* Looks through a pointer, an array of descriptors and a sampler. */
static struct spirv_instruction descriptor_type(const struct count_kernel *kernel, uint32_t value) {
    struct spirv_instruction type = count_type_of(kernel, value);
    if (type.opcode == SpvOpTypePointer)
        type = count_definition(kernel, spirv_word(type, 3));
    if (type.opcode == SpvOpTypeArray || type.opcode == SpvOpTypeRuntimeArray)
        type = count_definition(kernel, spirv_word(type, 2));
    return type.opcode == SpvOpTypeSampledImage ? count_definition(kernel, spirv_word(type, 2)) : type;
}

uint32_t count_texel_bytes(const struct count_kernel *kernel, uint32_t image) {
    /* In the order of SpvImageFormat: unknown; floats and normalised; signed; unsigned; and 64-bit integers. */
    static const uint8_t bytes[] = {0,  16, 8, 4, 4, 4, 8, 4, 4, 2,  8, 4, 4, 2, 2, 1, 8, 4, 2, 2, 1,
                                    16, 8,  4, 4, 8, 4, 2, 2, 1, 16, 8, 4, 4, 4, 8, 4, 2, 2, 1, 8, 8};
    const uint32_t format = spirv_word(descriptor_type(kernel, image), 8);
    return format < COUNT_OF(bytes) ? bytes[format] : 0;
}

/* CAPTURE_SPACE_COUNT for memory that is not counted. */
static enum capture_space space_of(const struct count_kernel *kernel, const struct count_access *access,
                                   uint32_t variable) {
    uint32_t unused = 0;
    if (access->is_image)
        return CAPTURE_SPACE_IMAGE;
    switch (count_storage_class(kernel, access->pointer)) {
    case SpvStorageClassStorageBuffer:
        return CAPTURE_SPACE_BUFFER;
    case SpvStorageClassUniform:
        return spirv_index_value(&kernel->editor->index, spirv_word(descriptor_type(kernel, variable), 1),
                                 SPIRV_FACT_BUFFER_BLOCK, &unused)
                   ? CAPTURE_SPACE_BUFFER
                   : CAPTURE_SPACE_UNIFORM;
    case SpvStorageClassPhysicalStorageBuffer:
        return CAPTURE_SPACE_ADDRESS;
    case SpvStorageClassWorkgroup:
        return CAPTURE_SPACE_SHARED;
    default:
        return CAPTURE_SPACE_COUNT;
    }
}

bool count_is_counted(const struct count_kernel *kernel, const struct count_access *access) {
    return space_of(kernel, access, 0) != CAPTURE_SPACE_COUNT;
}

/* A block with no name of its own has that of its type. */
static const char *name_of(const struct count_kernel *kernel, uint32_t variable) {
    const struct spirv_index *index = &kernel->editor->index;
    const char *name = spirv_index_name(index, variable);
    const uint32_t type = spirv_word(descriptor_type(kernel, variable), 1);
    return *name ? name : spirv_index_name(index, type);
}

uint32_t count_resource_of(struct count_pass *pass, const struct count_access *access) {
    const struct count_kernel *kernel = &pass->kernel;
    struct spirv_count_plan *plan = pass->plan;
    if (!count_is_counted(kernel, access))
        return 0;
    uint32_t variable = count_origin(kernel, access->pointer);
    struct count_resource resource = {space_of(kernel, access, variable), .unit_bytes = CAPTURE_SECTOR_BYTES};
    if (resource.space == CAPTURE_SPACE_ADDRESS) {
        variable = 0;
    } else if (resource.space != CAPTURE_SPACE_SHARED) {
        resource.set = resource.binding = CAPTURE_UNKNOWN_FIGURE;
        spirv_index_value(&pass->editor.index, variable, SPIRV_FACT_SET, &resource.set);
        spirv_index_value(&pass->editor.index, variable, SPIRV_FACT_BINDING, &resource.binding);
    }
    /* Variables that share a binding are views of one resource. */
    const uint64_t which =
        resource.space == CAPTURE_SPACE_SHARED ? variable : (uint64_t)resource.set << 32 | resource.binding;
    if (access->is_image)
        resource.unit_bytes = count_texel_bytes(kernel, access->pointer);
    /* A heap holds images of any format. */
    const uint32_t format = resource.binding == CAPTURE_UNKNOWN_FIGURE ? resource.unit_bytes : 0;
    const uint64_t key = map_key_number(map_key_number(format, resource.space), which);
    size_t number = 0;
    if (map_find(&pass->resources, key, &number))
        return (uint32_t)number;
    if (resource.space != CAPTURE_SPACE_SHARED && variable != COUNT_UNKNOWN && resource.unit_bytes &&
        plan->sketch_count < MAX_SKETCHES)
        resource.sketch = ++plan->sketch_count;
    resource.name = add_name(pass, name_of(kernel, variable));
    const bool is_added =
        ARRAY_PUSH(&plan->resources, resource) && map_put(&pass->resources, key, plan->resources.count);
    return count_allocated(kernel, is_added) ? (uint32_t)plan->resources.count : 0;
}
