#include "spirv/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spirv/index.h"
#include "spirv/spirv.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    SNIFFED_BYTES = 64,
};

static bool is_text(const unsigned char *bytes, size_t size_bytes) {
    if (size_bytes >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe) /* UTF-16 */
        return true;
    for (size_t i = 0; i < size_bytes && i < SNIFFED_BYTES; i++)
        if (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r'))
            return false;
    return true;
}

static const char *fault_of(uint32_t *words, size_t size_bytes) {
    const size_t word_count = size_bytes / sizeof *words;
    if (!size_bytes)
        return "it is empty";
    if (is_text((const unsigned char *)words, size_bytes))
        return "it is text, and not binary SPIR-V: compile source with glslang or dxc, and assembly with spirv-as";
    /* A file may have either byte order. */
    if (word_count && words[0] == __builtin_bswap32(SpvMagicNumber))
        for (size_t i = 0; i < word_count; i++)
            words[i] = __builtin_bswap32(words[i]);
    if (!word_count || words[0] != SpvMagicNumber)
        return "it is not SPIR-V";
    return size_bytes % sizeof *words || !spirv_word_count(words, word_count) ? "it is SPIR-V that was cut short"
                                                                              : NULL;
}

static const char *read_open_file(int file, uint32_t **words, size_t *size_bytes) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (status.st_size > MAX_FILE_BYTES)
        return "it is larger than the 64 MiB that vklap takes";
    *size_bytes = (size_t)status.st_size;
    if (!(*words = malloc(*size_bytes + 1)) || read(file, *words, *size_bytes) != status.st_size)
        return "it cannot be read";
    return fault_of(*words, *size_bytes);
}

uint32_t *spirv_file_read(const char *path, size_t *word_count, const char **problem) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        *problem = errno == ENOENT || errno == ENOTDIR ? "it does not exist" : "it cannot be opened";
        return NULL;
    }
    uint32_t *words = NULL;
    size_t size_bytes = 0;
    *problem = read_open_file(file, &words, &size_bytes);
    close(file);
    *word_count = size_bytes / sizeof *words;
    if (!*problem)
        return words;
    free(words);
    return NULL;
}
