/* Reads any bytes as a SPIR-V module. */
#include "base/array.h"
#include "fuzz.h"
#include "spirv/interface.h"
#include "spirv/source_text.h"
#include "spirv/spirv.h"

static void check_kernel(const struct spirv_kernel *kernel, size_t size_bytes) {
    REQUIRE(strlen(kernel->source_file) <= size_bytes && strlen(kernel->function_name) <= size_bytes);
    for (uint32_t i = 1; i < kernel->binding_count; i++)
        REQUIRE(memcmp(&kernel->bindings[i], &kernel->bindings[i - 1], sizeof *kernel->bindings) != 0);
}

static void read_interface_and_source(const uint32_t *words, size_t word_count, const struct capture_kernel *kernel) {
    struct spirv_interface interface;
    spirv_interface_read(&interface, words, word_count, "main", kernel->constants, kernel->constant_count);
    ARRAY_EACH (descriptor, &interface.descriptors)
        REQUIRE(descriptor->kind && descriptor->count);
    spirv_interface_free(&interface);
    struct pool pool = {0};
    spirv_source_list sources = spirv_sources_read(words, word_count, &pool);
    ARRAY_EACH (source, &sources)
        REQUIRE(*source->text && strlen(source->text) <= 2 * word_count * sizeof *words);
    ARRAY_FREE(&sources);
    pool_free(&pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    static const struct capture_constant CONSTANTS[] = {{0, 4, 0}, {1, 8, UINT64_MAX}, {2, 4, INT32_MAX + 1U}};
    const size_t word_count = size_bytes / sizeof(uint32_t);
    uint32_t *words = fuzz_copy(data, word_count * sizeof *words);
    REQUIRE(spirv_word_count(words, word_count) <= word_count);
    const uint64_t body_hash = spirv_body_hash(words, word_count);
    struct spirv_module *module = spirv_module_parse(words, word_count);
    read_interface_and_source(words, word_count,
                              &(struct capture_kernel){.constant_count = COUNT_OF(CONSTANTS), .constants = CONSTANTS});
    free(words); /* the module must not point into them */
    if (!module)
        return 0;
    for (uint32_t count = 0; count <= COUNT_OF(CONSTANTS); count++) {
        struct spirv_kernel kernel;
        if (spirv_module_kernel(module, "main", CONSTANTS, count, &kernel)) {
            REQUIRE(kernel.body_hash == body_hash);
            check_kernel(&kernel, size_bytes);
        }
    }
    spirv_module_free(module);
    return 0;
}
