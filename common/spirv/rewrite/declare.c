#include "spirv/rewrite/declare.h"

/* True if this is the first request for the declaration. Otherwise `id` is what remember() was given. */
static bool is_new(struct spirv_editor *editor, uint64_t key, uint32_t *id) {
    size_t found = 0;
    bool is_known = map_find(&editor->declared, key, &found);
    *id = (uint32_t)found;
    return !is_known;
}

static void remember(struct spirv_editor *editor, uint64_t key, uint32_t id) {
    spirv_editor_allocated(editor, map_put(&editor->declared, key, id));
}

static uint64_t key_of(uint32_t opcode, const uint32_t *operands, size_t count) {
    uint64_t key = map_key_number(0, opcode);
    for (size_t i = 0; i < count; i++)
        key = map_key_number(key, operands[i]);
    return key;
}

bool spirv_has_capability(const struct spirv_editor *editor, uint32_t capability) {
    SPIRV_EACH (instruction, editor->index.words, SPIRV_HEADER_WORDS, editor->offsets[SPIRV_SECTION_EXTENSIONS])
        if (instruction.opcode == SpvOpCapability && spirv_word(instruction, 1) == capability)
            return true;
    return false;
}

void spirv_declare_capability(struct spirv_editor *editor, uint32_t capability) {
    uint64_t key = key_of(SpvOpCapability, &capability, 1);
    uint32_t unused = 0;
    if (!is_new(editor, key, &unused) || spirv_has_capability(editor, capability))
        return;
    remember(editor, key, 0);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_CAPABILITIES, SpvOpCapability, capability);
}

static bool has_extension(const struct spirv_editor *editor, const char *name) {
    SPIRV_EACH (instruction, editor->index.words, SPIRV_HEADER_WORDS, editor->memory_model.offset)
        if (instruction.opcode == SpvOpExtension && strcmp(spirv_string(instruction, 1), name) == 0)
            return true;
    return false;
}

void spirv_declare_extension(struct spirv_editor *editor, const char *name) {
    uint64_t key = map_key_text(SpvOpExtension, name);
    uint32_t unused = 0;
    if (!is_new(editor, key, &unused) || has_extension(editor, name))
        return;
    remember(editor, key, 0);
    spirv_editor_add(editor, SPIRV_SECTION_EXTENSIONS, SpvOpExtension, NULL, 0);
    for (size_t done = 0, length = strlen(name); done <= length; done += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, name + done, strnlen(name + done, sizeof word));
        spirv_editor_extend(editor, &word, 1);
    }
}

void spirv_declare_device_addresses(struct spirv_editor *editor) {
    uint32_t addressing = spirv_word(editor->memory_model, 1), model = spirv_word(editor->memory_model, 2);
    if ((addressing != SpvAddressingModelLogical && addressing != SpvAddressingModelPhysicalStorageBuffer64) ||
        (model != SpvMemoryModelSimple && model != SpvMemoryModelGLSL450 && model != SpvMemoryModelVulkan))
        spirv_editor_refuse(editor, SPIRV_REFUSED_ADDRESSING);
    if (addressing != SpvAddressingModelLogical)
        return;
    spirv_declare_capability(editor, SpvCapabilityPhysicalStorageBufferAddresses);
    if (editor->version < SPIRV_VERSION_DEVICE_ADDRESSES)
        spirv_declare_extension(editor, "SPV_KHR_physical_storage_buffer");
    uint32_t cursor = editor->offsets[SPIRV_SECTION_CURSOR];
    spirv_editor_replace(editor, editor->memory_model);
    SPIRV_ADD(editor, SpvOpMemoryModel, SpvAddressingModelPhysicalStorageBuffer64, model);
    spirv_editor_seek(editor, cursor);
}

/* Takes the module's own declaration out, and returns its id, or 0 if it has none. */
static uint32_t take_type(struct spirv_editor *editor, uint32_t opcode, const uint32_t *operands, size_t count) {
    SPIRV_EACH (type, editor->index.words, editor->offsets[SPIRV_SECTION_FIRST_TYPES], editor->index.functions_offset) {
        if (type.opcode == opcode && type.count == 2 + count &&
            (count == 0 || memcmp(type.words + 2, operands, count * sizeof *operands) == 0)) {
            spirv_editor_remove(editor, type);
            return type.words[1];
        }
    }
    return 0;
}

/* A module may hold each scalar and vector type only once, so one that it has already is moved to the front. */
uint32_t spirv_declare_type(struct spirv_editor *editor, uint32_t opcode, const uint32_t *operands, size_t count) {
    uint64_t key = key_of(opcode, operands, count);
    uint32_t id = 0;
    if (!is_new(editor, key, &id))
        return id;
    id = take_type(editor, opcode, operands, count);
    id = id ? id : spirv_editor_new_id(editor);
    remember(editor, key, id);
    SPIRV_ADD_TO(editor, SPIRV_SECTION_FIRST_TYPES, opcode, id);
    spirv_editor_extend(editor, operands, count);
    return id;
}

uint32_t spirv_declare_bool(struct spirv_editor *editor) {
    return spirv_declare_type(editor, SpvOpTypeBool, NULL, 0);
}

uint32_t spirv_declare_uint(struct spirv_editor *editor, uint32_t bits) {
    uint32_t *type = bits == 64 ? &editor->u64 : &editor->u32;
    if (*type)
        return *type;
    if (bits == 64)
        spirv_declare_capability(editor, SpvCapabilityInt64);
    return *type = spirv_declare_type(editor, SpvOpTypeInt, SPIRV_OPERANDS(bits, 0));
}

uint32_t spirv_declare_uvec3(struct spirv_editor *editor) {
    return spirv_declare_type(editor, SpvOpTypeVector, SPIRV_OPERANDS(spirv_declare_uint(editor, 32), 3));
}

/* Pointer types and constants may be repeated. The new id goes in at `id_position` among the operands. */
static inline uint32_t declare_global(struct spirv_editor *editor, uint32_t opcode, size_t id_position,
                                      const uint32_t *operands, size_t count) {
    uint64_t key = key_of(opcode, operands, count);
    uint32_t id = 0;
    if (!is_new(editor, key, &id))
        return id;
    id = spirv_editor_new_id(editor);
    remember(editor, key, id);
    uint32_t *words = spirv_editor_start(editor, SPIRV_SECTION_GLOBALS, opcode, 1 + count);
    for (size_t i = 0; words && i <= count; i++)
        words[i] = i == id_position ? id : operands[i - (i > id_position)];
    return id;
}

uint32_t spirv_declare_pointer(struct spirv_editor *editor, uint32_t storage_class, uint32_t pointee) {
    return declare_global(editor, SpvOpTypePointer, 0, SPIRV_OPERANDS(storage_class, pointee));
}

uint32_t spirv_declare_u32(struct spirv_editor *editor, uint32_t value) {
    return declare_global(editor, SpvOpConstant, 1, SPIRV_OPERANDS(spirv_declare_uint(editor, 32), value));
}

uint32_t spirv_declare_u64(struct spirv_editor *editor, uint64_t value) {
    return declare_global(editor, SpvOpConstant, 1,
                          SPIRV_OPERANDS(spirv_declare_uint(editor, 64), (uint32_t)value, (uint32_t)(value >> 32)));
}

/* Vulkan's memory model has a narrower scope, which is enough for one dispatch and needs no capability. */
uint32_t spirv_declare_dispatch_scope(struct spirv_editor *editor) {
    bool is_vulkan_model = spirv_word(editor->memory_model, 2) == SpvMemoryModelVulkan;
    return spirv_declare_u32(editor, is_vulkan_model ? SpvScopeQueueFamily : SpvScopeDevice);
}
