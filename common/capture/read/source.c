#include "capture/read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MAX_HELD_FILES = 128
};

static atomic_uint held_files;

/* At most an eighth of the process's descriptors. */
static bool try_to_hold(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    const unsigned held = atomic_fetch_add(&held_files, 1);
    if (held < MAX_HELD_FILES && held < limit.rlim_cur / 8)
        return true;
    atomic_fetch_sub(&held_files, 1);
    return false;
}

static int open_file(struct source *source) {
    if (source->is_open)
        return 0;
    struct stat facts;
    if (stat(source->path, &facts) != 0)
        return errno;
    if (!S_ISREG(facts.st_mode))
        return EMEDIUMTYPE;
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (source->descriptor < 0)
        return errno;
    source->is_open = true;
    source->is_held = try_to_hold();
    return 0;
}

int source_refresh(struct source *source) {
    if (!source->path)
        return 0;
    const int error = open_file(source);
    if (error)
        return error;
    /* The lock comes first: once the writer is gone, the size is final. */
    source->writer_running = file_is_locked_against(source->descriptor, F_RDLCK);
    struct stat facts;
    if (fstat(source->descriptor, &facts) != 0)
        return errno;
    source->size_bytes = (uint64_t)facts.st_size;
    return 0;
}

int source_read(struct source *source, uint64_t offset, void *bytes, size_t size_bytes) {
    if (offset + size_bytes > source->size_bytes)
        return ENODATA;
    if (!source->path) {
        if (size_bytes)
            memcpy(bytes, source->memory + offset, size_bytes);
        return 0;
    }
    const int error = open_file(source);
    if (error)
        return error;
    const ssize_t got = TEMP_FAILURE_RETRY(pread(source->descriptor, bytes, size_bytes, (off_t)offset));
    return got < 0 ? errno : (size_t)got < size_bytes ? ENODATA : 0;
}

void source_rest(struct source *source) {
    if (!source->is_held)
        source_close(source);
}

void source_close(struct source *source) {
    if (source->is_open)
        close(source->descriptor);
    if (source->is_held)
        atomic_fetch_sub(&held_files, 1);
    source->is_open = source->is_held = false;
}
