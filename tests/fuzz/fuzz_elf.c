/* Searches any bytes as an ELF file for the symbols that hold SPIR-V. */
#include <sys/mman.h>

#include "fuzz.h"
#include "naming/tidy.h"

static const uint8_t *input;

/* The sanitizer does not guard a mapping, so the reader gets a copy of the file in its place. */
#define mmap(address, size_bytes, ...) fuzz_copy(input, size_bytes)
#define munmap(bytes, size_bytes) free(bytes)
#undef MAP_FAILED
#define MAP_FAILED NULL
#include "naming/elf_scan.c" /* NOLINT(bugprone-suspicious-include) */

static bool check_symbol(void *size_bytes, const char *symbol, uint64_t body_hash) {
    char name[NAMES_TIDY_BYTES];
    REQUIRE(body_hash && strlen(symbol) < *(size_t *)size_bytes);
    REQUIRE(!names_tidy_symbol(symbol, name) || strlen(name) < sizeof name);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    input = data;
    const int file = memfd_create("elf", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    REQUIRE(ftruncate(file, (off_t)size_bytes) == 0);
    const enum elf_scan_result result = elf_scan(&(struct capture_object){path, ""}, check_symbol, &size_bytes);
    REQUIRE(result == ELF_SCAN_DONE || result == ELF_SCAN_ABSENT);
    close(file);
    return 0;
}
