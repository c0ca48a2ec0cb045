/* Names kernels after the .spv files that hold their code, in a folder and those within it. */
#ifndef VKLAP_NAMING_SPIRV_FOLDER_H
#define VKLAP_NAMING_SPIRV_FOLDER_H

#include "base/map.h"
#include "base/pool.h"
#include "capture/format/records.h"

/* A zeroed one is empty. */
struct spirv_folder {
    struct pool pool;
    struct map bodies;   /* from the hash of a body to the first of the files that have it */
    const char *warning; /* a sentence on what could not be used, or NULL */
};

/* False when memory runs out. Free it either way. */
bool spirv_folder_read(struct spirv_folder *folder, const char *path);
void spirv_folder_free(struct spirv_folder *folder);

/* The name of the file with the kernel's very module, or else of one with its body, or else "". */
const char *spirv_folder_find(const struct spirv_folder *folder, const struct capture_kernel *kernel);

#endif
