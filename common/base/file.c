#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_replace(const char *path, mode_t mode, void (*fill)(FILE *out, const void *context), const void *context) {
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    FILE *out = fdopen(descriptor, "w");
    bool ok = out && fchmod(descriptor, mode) == 0;
    if (ok) {
        fill(out, context);
        ok = !ferror(out);
    }
    if ((out ? fclose(out) : close(descriptor)) == 0 && ok && rename(draft, path) == 0)
        return true;
    const int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

bool file_is_locked_against(int descriptor, short type) {
    struct flock lock = {.l_type = type};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
