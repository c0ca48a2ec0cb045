/* Files and folders that a test makes for itself. Both functions return false on failure. */
#ifndef VKLAP_TESTS_SCRATCH_H
#define VKLAP_TESTS_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

/* Replaces a file, and makes its folder if need be. */
bool scratch_write(const char *path, const void *bytes, size_t size_bytes);
/* Removes a folder with all that it holds. Links are not followed. */
bool scratch_remove(const char *folder);

#endif
