#include "capture/write/disk/part_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/guest.h"
#include "capture/read/folder.h"

static bool is_still_ours(const struct part_file *file, struct stat *facts) {
    return file->descriptor && fstat(file->descriptor, facts) == 0 && file_is(facts, file->identity);
}

void part_file_leave(struct part_file *file) {
    struct stat facts;
    if (is_still_ours(file, &facts))
        close(file->descriptor);
    file->descriptor = 0;
    file->lock_holder = NULL;
}

void part_file_close(struct part_file *file) {
    if (file->lock_holder)
        munmap(file->lock_holder, 1);
    part_file_leave(file);
}

int part_file_overwrite(struct part_file *file, uint64_t offset, const void *bytes, size_t size_bytes) {
    for (size_t done = 0; done < size_bytes;) {
        struct stat facts;
        if (done && !is_still_ours(file, &facts))
            return EBADF;
        const ssize_t wrote = TEMP_FAILURE_RETRY(
            pwrite(file->descriptor, (const char *)bytes + done, size_bytes - done, (off_t)(offset + done)));
        if (wrote <= 0)
            return wrote ? errno : EIO;
        done += (size_t)wrote;
    }
    return 0;
}

int part_file_append(struct part_file *file, const void *bytes, size_t size_bytes) {
    const int error = part_file_overwrite(file, file->size_bytes, bytes, size_bytes);
    struct stat facts;
    if (!error)
        file->size_bytes += size_bytes;
    else if (is_still_ours(file, &facts))
        (void)!ftruncate(file->descriptor, (off_t)file->size_bytes); /* if this fails, readers stop at the torn chunk */
    return error;
}

/* The lock tells readers that we are alive. */
static int open_draft(struct part_file *file, char draft[static PATH_MAX + sizeof CAPTURE_DRAFT_SUFFIX]) {
    snprintf(draft, PATH_MAX + sizeof CAPTURE_DRAFT_SUFFIX, "%s" CAPTURE_DRAFT_SUFFIX, file->path);
    struct stat facts;
    if (lstat(file->path, &facts) == 0)
        return EEXIST;
    const int descriptor = guest_open(draft, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (descriptor < 0)
        return errno;
    if (fstat(descriptor, &facts) != 0) {
        const int error = errno;
        close(descriptor);
        unlink(draft);
        return error;
    }
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    void *holder = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
    file->lock_holder = holder == MAP_FAILED ? NULL : holder;
    if (file->lock_holder)
        madvise(holder, 1, MADV_DONTFORK);
    file->descriptor = descriptor;
    file->identity = file_identify(&facts);
    return 0;
}

/* Puts the draft in place, unless filling it gave an error. */
static int publish_draft(struct part_file *file, const char *draft, int error) {
    if (!error && rename(draft, file->path) == 0)
        return 0;
    error = error ? error : errno;
    part_file_close(file);
    unlink(draft);
    return error;
}

int part_file_create(struct part_file *file, const void *bytes, size_t size_bytes) {
    char draft[PATH_MAX + sizeof CAPTURE_DRAFT_SUFFIX];
    const int error = open_draft(file, draft);
    return error ? error : publish_draft(file, draft, part_file_append(file, bytes, size_bytes));
}

static int copy_file(const struct part_file *from, const struct part_file *to) {
    for (off_t done = 0; (uint64_t)done < from->size_bytes;) {
        const ssize_t copied = sendfile(to->descriptor, from->descriptor, &done, from->size_bytes - (uint64_t)done);
        if (copied <= 0)
            return copied ? errno : EIO;
    }
    return 0;
}

int part_file_restore(struct part_file *file) {
    char draft[PATH_MAX + sizeof CAPTURE_DRAFT_SUFFIX];
    struct part_file copy = *file;
    int error = open_draft(&copy, draft);
    if (error || (error = publish_draft(&copy, draft, copy_file(file, &copy))))
        return error;
    part_file_close(file);
    *file = copy;
    return 0;
}

int part_file_examine(struct part_file *file, enum part_file_health *health) {
    struct stat facts;
    *health = PART_FILE_RUINED;
    if (!is_still_ours(file, &facts)) {
        const int descriptor = guest_open(file->path, O_RDWR, 0);
        if (descriptor < 0)
            return errno == ENOENT ? 0 : errno;
        file->descriptor = descriptor;
        if (!is_still_ours(file, &facts)) {
            close(descriptor);
            file->descriptor = 0;
            return 0;
        }
    }
    /* A file that was emptied just before our last write has the right size, but begins with a hole. */
    uint8_t first = 0;
    if ((uint64_t)facts.st_size >= file->size_bytes && pread(file->descriptor, &first, 1, 0) < 0)
        return errno;
    if (first)
        *health = facts.st_nlink ? PART_FILE_SOUND : PART_FILE_DELETED;
    return 0;
}
