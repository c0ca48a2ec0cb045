/* Reads a SPIR-V module from a file that a user names. */
#ifndef VKLAP_SPIRV_FILE_H
#define VKLAP_SPIRV_FILE_H

#include <stddef.h>
#include <stdint.h>

/* The words, which the caller frees. On failure NULL, and `*problem` says why in a phrase that starts with "it". */
uint32_t *spirv_file_read(const char *path, size_t *word_count, const char **problem);

#endif
