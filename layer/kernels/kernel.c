#include "kernels/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/guest.h"
#include "base/hash.h"
#include "core/instance.h"
#include "core/run.h"
#include "naming/spirv_folder.h"

enum {
    UNKNOWN_ID = 1,
    GENERATED_ID,
    FIRST_INTERNED_ID
};

#define PLACEHOLDER(number, name)                                                                                      \
    { .record = {.id = (number), .hash = (number), .code_hash = (number), .debug_name = (name)}, .reach_unknown = true }
struct kernel kernel_unknown = PLACEHOLDER(UNKNOWN_ID, CAPTURE_OVERFLOW_KERNEL);
struct kernel kernel_generated = PLACEHOLDER(GENERATED_ID, "(generated commands)");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held to add a kernel */
static struct handle_map interned;                       /* by a hash of the code and the names */
static uint32_t next_id = FIRST_INTERNED_ID;

static size_t text_bytes(const char *text) {
    return text ? strnlen(text, CAPTURE_MAX_TEXT_BYTES) : 0;
}

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, text_bytes(text), seed);
}

static void *append(char **end, const void *source, size_t bytes) {
    char *start = *end;
    if (bytes)
        memcpy(start, source, bytes);
    *end += bytes;
    return start;
}

enum {
    MAX_FLAT_BINDINGS = 64 /* so that the sum of their sizes cannot overflow */
};

static uint32_t count_flat(const struct kernel *kernel) {
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        if (kernel->bindings[i].binding != i || kernel->bindings[i].set != kernel->bindings->set)
            return 0;
    return kernel->reach_unknown || kernel->binding_count > MAX_FLAT_BINDINGS ? 0 : kernel->binding_count;
}

/* The kernel's arrays and strings follow it in the same allocation, first the bindings, which dispatches read. */
static struct kernel *deep_copy(const struct kernel *from) {
    struct kernel kernel = *from;
    struct capture_kernel *record = &kernel.record;
    const char **texts[] = {&record->debug_name,    &record->entry_point,    &record->module_name,
                            &record->source_file,   &record->function_name,  &record->replace_kernel,
                            &record->replace_words, &record->constant_types, &record->push_types,
                            &record->spirv_file};
    const size_t constant_bytes = record->constant_count * sizeof *record->constants;
    const size_t binding_bytes = kernel.binding_count * sizeof *kernel.bindings;
    size_t bytes = sizeof kernel + constant_bytes + binding_bytes;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        bytes += text_bytes(*texts[i]) + 1;
    struct kernel *copy = calloc(1, bytes);
    if (!copy)
        return NULL;
    char *end = (char *)(copy + 1);
    kernel.flat_count = count_flat(&kernel);
    kernel.bindings = append(&end, kernel.bindings, binding_bytes);
    record->constants = append(&end, record->constants, constant_bytes);
    for (size_t i = 0; i < COUNT_OF(texts); i++, end++)
        *texts[i] = append(&end, *texts[i], text_bytes(*texts[i]));
    *copy = kernel;
    return copy;
}

static struct kernel *intern(const struct kernel *wanted) {
    const struct capture_kernel *record = &wanted->record;
    const uint64_t code_key = hash_text(record->replace_words, record->hash ^ record->replacement_hash);
    const uint64_t key = hash_text(record->debug_name, hash_text(record->module_name, code_key));
    pthread_mutex_lock(&lock);
    struct kernel *found = handle_map_get(&interned, key);
    if (!found && next_id < CAPTURE_MAX_KERNELS && (found = deep_copy(wanted))) {
        found->record.id = next_id++;
        if (!handle_map_put(&interned, key, found)) {
            free(found);
            found = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return found ? found : &kernel_unknown;
}

static struct spirv_folder files; /* read once, for the first kernel */

static void read_files(void) {
    if (spirv_folder_read(&files, run.settings.spirv_dir) && files.warning)
        guest_say("%s", files.warning);
}

static const char *find_file(const struct capture_kernel *record) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!*run.settings.spirv_dir)
        return "";
    pthread_once(&once, read_files);
    return spirv_folder_find(&files, record);
}

struct kernel *kernel_intern(const struct device *device, const struct kernel_source *source) {
    uint32_t count;
    struct capture_constant *constants = source_read_constants(source, &count);
    if (!constants)
        return &kernel_unknown;
    struct spirv_kernel code;
    if (!source->module || !spirv_module_kernel(source->module->spirv, source->entry_point, constants, count, &code))
        code = (struct spirv_kernel){
            .module_hash = source->opaque_hash, .uses_device_addresses = true, .has_shared_memory = true};
    const uint64_t code_hash = spirv_code_hash(code.module_hash, source->entry_point);
    char types[CAPTURE_MAX_CONSTANTS + 1] = "";
    for (uint32_t i = 0; source->module && i < count && i < CAPTURE_MAX_CONSTANTS; i++)
        types[i] = (char)spirv_module_constant_type(source->module->spirv, constants[i].id);
    pthread_mutex_lock(&device->kernels->names_lock);
    struct kernel wanted = {
        .record = {.hash = XXH3_64bits_withSeed(constants, count * sizeof *constants, code_hash),
                   .code_hash = code_hash,
                   .body_hash = code.body_hash,
                   .spirv = source->module ? source->module->attachment : 0,
                   .entry_point = source->entry_point,
                   .module_name = source->module && source->module->name ? source->module->name : source->name,
                   .source_file = code.source_file,
                   .function_name = code.function_name,
                   .workgroup = {code.workgroup[0], code.workgroup[1], code.workgroup[2]},
                   .constant_count = count < CAPTURE_MAX_CONSTANTS ? count : CAPTURE_MAX_CONSTANTS,
                   .constants = constants,
                   .flags = device->instance->kernel_flags | (code.is_own_function ? CAPTURE_KERNEL_OWN_FUNCTION : 0),
                   .constant_types = types,
                   .push_types = code.push_types},
        .reach_unknown = code.uses_device_addresses,
        .shares_nothing = !code.has_shared_memory,
        .binding_count = code.binding_count,
        .bindings = code.bindings,
    };
    wanted.record.spirv_file = find_file(&wanted.record);
    struct kernel *kernel = intern(&wanted);
    pthread_mutex_unlock(&device->kernels->names_lock);
    free(constants);
    return kernel;
}

struct kernel *kernel_described(const struct kernel *kernel, const struct capture_kernel *record) {
    if (kernel == &kernel_unknown)
        return &kernel_unknown;
    return intern(&(struct kernel){.record = *record,
                                   .reach_unknown = kernel->reach_unknown,
                                   .shares_nothing = kernel->shares_nothing,
                                   .binding_count = kernel->binding_count,
                                   .bindings = kernel->bindings});
}

struct kernel *kernel_renamed(const struct kernel *kernel, const char *debug_name) {
    struct capture_kernel record = kernel->record;
    record.debug_name = debug_name;
    return kernel_described(kernel, &record);
}
