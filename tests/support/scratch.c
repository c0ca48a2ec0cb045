#include "scratch.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/folder.h"

bool scratch_write(const char *path, const void *bytes, size_t size_bytes) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    FILE *file = folder_make(dirname(folder)) ? fopen(path, "wb") : NULL;
    if (!file)
        return false;
    const bool written = fwrite(bytes, 1, size_bytes, file) == size_bytes;
    return fclose(file) == 0 && written;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

bool scratch_remove(const char *folder) {
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 && access(folder, F_OK) != 0;
}
