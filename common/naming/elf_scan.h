/* Finds the symbols that hold SPIR-V in an ELF file. */
#ifndef VKLAP_NAMING_ELF_SCAN_H
#define VKLAP_NAMING_ELF_SCAN_H

#include <stddef.h>

#include "capture/format/records.h"

enum {
    ELF_MAX_BUILD_ID_BYTES = 32
};

/* Sets `text` to the hexadecimal build id, if a section or segment of notes holds one. */
void elf_find_build_id(const char *notes, size_t size_bytes, size_t alignment,
                       char text[2 * ELF_MAX_BUILD_ID_BYTES + 1]);

enum elf_scan_result {
    ELF_SCAN_DONE,
    ELF_SCAN_ABSENT,  /* no 64-bit ELF file can be read at that path */
    ELF_SCAN_CHANGED, /* it has another build id */
    ELF_SCAN_NO_MEMORY,
};

/* Returns false when memory runs out. */
typedef bool elf_scan_found(void *context, const char *symbol, uint64_t body_hash);

/* A stripped file's symbols are taken from its separate debug file, if one with the same build id is installed. */
enum elf_scan_result elf_scan(const struct capture_object *object, elf_scan_found *found, void *context);

#endif
