/* Files that others may read at any moment. */
#ifndef VKLAP_BASE_FILE_H
#define VKLAP_BASE_FILE_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* Has `fill` write a draft beside `path`, and renames it into place. False, with errno, on failure, which leaves `path`
 * as it was. */
bool file_replace(const char *path, mode_t mode, void (*fill)(FILE *out, const void *context), const void *context);

#endif
