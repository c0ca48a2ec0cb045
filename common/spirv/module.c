/* Reads a module into the digest that spirv.h describes. */
#include "spirv/spirv.h"

#include <limits.h>
#include <string.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "spirv/clues.h"
#include "spirv/value_types.h"
#include "spirv/workgroup.h"

typedef ARRAY(struct spirv_binding) binding_list;

struct entry_point {
    char *name, *function_name;
    bool is_own_function;
    spirv_formula workgroup;
    binding_list bindings;
};

struct spirv_module {
    uint64_t module_hash, body_hash;
    bool uses_device_addresses, has_shared_memory;
    char *source_file;
    struct spirv_value_types types;
    binding_list shared_bindings; /* for a module too old to tell them apart by entry point */
    ARRAY(struct entry_point) entry_points;
};

uint64_t spirv_body_hash(const uint32_t *words, size_t word_count) {
    if (!spirv_has_header(words, word_count))
        return 0;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, word_count)
        if (instruction.opcode >= SpvOpTypeVoid && instruction.opcode <= SpvOpFunction)
            return XXH3_64bits(instruction.words, (word_count - instruction.offset) * sizeof *words);
    return 0;
}

uint64_t spirv_code_hash(uint64_t module_hash, const char *entry_point) {
    return XXH3_64bits_withSeed(entry_point, entry_point ? strnlen(entry_point, CAPTURE_MAX_TEXT_BYTES) : 0,
                                module_hash);
}

size_t spirv_word_count(const uint32_t *words, size_t max_word_count) {
    if (!spirv_has_header(words, max_word_count))
        return 0;
    size_t end = 0;
    SPIRV_EACH (instruction, words, SPIRV_HEADER_WORDS, max_word_count) {
        bool goes_on =
            instruction.opcode == SpvOpFunction || instruction.opcode == SpvOpLine || instruction.opcode == SpvOpNoLine;
        if (instruction.offset == end && !goes_on)
            break;
        if (instruction.opcode == SpvOpFunctionEnd)
            end = instruction.offset + instruction.count;
    }
    return end;
}

static int compare_bindings(const void *left, const void *right) {
    const struct spirv_binding *a = left, *b = right;
    return a->set != b->set ? SMALLER_FIRST(a->set, b->set) : SMALLER_FIRST(a->binding, b->binding);
}

/* Several variables may alias one descriptor. */
static bool list_bindings(const struct spirv_index *index, const uint32_t *variables, size_t count,
                          binding_list *list) {
    for (size_t i = 0; i < count; i++) {
        struct spirv_binding binding = {0};
        spirv_index_value(index, variables[i], SPIRV_FACT_SET, &binding.set);
        if (spirv_index_value(index, variables[i], SPIRV_FACT_BINDING, &binding.binding) && !ARRAY_PUSH(list, binding))
            return false;
    }
    if (list->count == 0)
        return true;
    ARRAY_SORT(list, compare_bindings);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (compare_bindings(&list->items[i], &list->items[kept - 1]) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
    return true;
}

static bool has_full_interfaces(const struct spirv_index *index) {
    return index->words[1] >= SPIRV_VERSION_FULL_INTERFACES;
}

static bool read_entry_point(const struct spirv_index *index, uint32_t offset, struct entry_point *entry) {
    struct spirv_instruction instruction = spirv_instruction_at(index->words, index->word_count, offset);
    uint32_t function = spirv_word(instruction, 2);
    size_t function_name_bytes = 0;
    const char *function_name =
        spirv_clue_plain_name(spirv_clue_function(index, function, &entry->is_own_function), &function_name_bytes);
    entry->function_name = strndup(function_name, function_name_bytes);
    entry->name = strdup(spirv_string(instruction, 3));
    if (!entry->name || !entry->function_name || !spirv_workgroup_compile(index, function, &entry->workgroup))
        return false;
    size_t interface = 3 + strlen(entry->name) / sizeof(uint32_t) + 1;
    return !has_full_interfaces(index) || interface >= instruction.count ||
           list_bindings(index, instruction.words + interface, instruction.count - interface, &entry->bindings);
}

static bool read_module(const struct spirv_index *index, struct spirv_module *module) {
    module->module_hash = XXH3_64bits(index->words, index->word_count * sizeof *index->words);
    module->body_hash = spirv_body_hash(index->words, index->word_count);
    module->uses_device_addresses = index->has_device_pointers;
    module->has_shared_memory = index->has_shared_memory;
    module->source_file = strndup(spirv_clue_source_file(index), PATH_MAX);
    if (!module->source_file || !spirv_value_types_read(index, &module->types))
        return false;
    ARRAY_EACH (offset, &index->entry_points) {
        if (!ARRAY_PUSH(&module->entry_points, (struct entry_point){0}) ||
            !read_entry_point(index, *offset, &module->entry_points.items[module->entry_points.count - 1]))
            return false;
    }
    return has_full_interfaces(index) ||
           list_bindings(index, index->variables.items, index->variables.count, &module->shared_bindings);
}

static struct spirv_module *parse(const uint32_t *words, size_t word_count, bool draws) {
    struct spirv_index index;
    struct spirv_module *module =
        spirv_index_build_for(&index, words, word_count, draws) ? calloc(1, sizeof *module) : NULL;
    if (module && !read_module(&index, module)) {
        spirv_module_free(module);
        module = NULL;
    }
    spirv_index_free(&index);
    return module;
}

struct spirv_module *spirv_module_parse(const uint32_t *words, size_t word_count) {
    return parse(words, word_count, false);
}

struct spirv_module *spirv_module_parse_drawing(const uint32_t *words, size_t word_count) {
    return parse(words, word_count, true);
}

uint64_t spirv_module_hash(const struct spirv_module *module) {
    return module->module_hash;
}

void spirv_module_free(struct spirv_module *module) {
    if (!module)
        return;
    ARRAY_EACH (entry, &module->entry_points) {
        free(entry->name);
        free(entry->function_name);
        ARRAY_FREE(&entry->workgroup);
        ARRAY_FREE(&entry->bindings);
    }
    ARRAY_FREE(&module->entry_points);
    ARRAY_FREE(&module->shared_bindings);
    map_free(&module->types.constants);
    free(module->source_file);
    free(module);
}

enum capture_type spirv_module_constant_type(const struct spirv_module *module, uint32_t id) {
    size_t type = CAPTURE_TYPE_UNKNOWN;
    map_find(&module->types.constants, id, &type);
    return (enum capture_type)type;
}

bool spirv_module_kernel(const struct spirv_module *module, const char *entry_point,
                         const struct capture_constant *constants, uint32_t constant_count,
                         struct spirv_kernel *kernel) {
    ARRAY_EACH (entry, &module->entry_points) {
        if (strcmp(entry->name, entry_point) != 0)
            continue;
        const binding_list *bindings = module->shared_bindings.count ? &module->shared_bindings : &entry->bindings;
        *kernel = (struct spirv_kernel){
            .module_hash = module->module_hash,
            .body_hash = module->body_hash,
            .uses_device_addresses = module->uses_device_addresses,
            .has_shared_memory = module->has_shared_memory,
            .source_file = module->source_file,
            .function_name = entry->function_name,
            .is_own_function = entry->is_own_function,
            .push_types = module->types.push,
            .binding_count = (uint32_t)bindings->count,
            .bindings = bindings->items,
        };
        spirv_workgroup_evaluate(&entry->workgroup, constants, constant_count, kernel->workgroup);
        return true;
    }
    return false;
}
