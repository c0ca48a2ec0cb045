#include "modules.h"

#include <err.h>
#include <fcntl.h>
#include <spirv/unified1/spirv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "spirv/spirv.h"

enum {
    MAX_EMBEDDED_BYTES = 1 << 20
};

/* A library's arrays of bytes need not be aligned, so the words are copied before they are read. */
static struct loaded_module copy_module(const char *path, const char *start, size_t max_bytes, bool is_whole_file) {
    size_t word_count =
        (is_whole_file ? max_bytes : (size_t)min_of((int64_t)max_bytes, MAX_EMBEDDED_BYTES)) / sizeof(uint32_t);
    uint32_t *words = malloc(word_count * sizeof *words);
    if (!words)
        err(EXIT_FAILURE, "%s", path);
    memcpy(words, start, word_count * sizeof *words);
    if (!is_whole_file)
        word_count = spirv_word_count(words, word_count);
    words = realloc(words, (word_count + 1) * sizeof *words); // NOLINT(bugprone-suspicious-realloc-usage): we exit
    if (!words)
        err(EXIT_FAILURE, "%s", path);
    return (struct loaded_module){path, words, word_count};
}

static void load_file(const char *path, module_list *modules) {
    static const uint32_t magic = SpvMagicNumber;
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    const char *end = bytes + status.st_size;
    for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), &magic, sizeof magic));) {
        struct loaded_module module = copy_module(path, at, (size_t)(end - at), at == bytes);
        at += module.word_count > 0 ? module.word_count * sizeof magic : sizeof magic;
        if (module.word_count == 0)
            free(module.words);
        else if (!ARRAY_PUSH(modules, module))
            err(EXIT_FAILURE, "%s", path);
    }
    munmap(bytes, (size_t)status.st_size);
    close(file);
}

module_list modules_load(char *const *paths) {
    module_list modules = {0};
    for (; *paths; paths++)
        load_file(*paths, &modules);
    return modules;
}

void modules_free(module_list *modules) {
    ARRAY_EACH (module, modules)
        free(module->words);
    ARRAY_FREE(modules);
}
