/* Files that others may read, lock or replace at any moment. */
#ifndef VKLAP_BASE_FILE_H
#define VKLAP_BASE_FILE_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

/* Has `fill` write a draft beside `path`, and renames it into place. False, with errno, on failure, which leaves `path`
 * as it was. */
bool file_replace(const char *path, mode_t mode, void (*fill)(FILE *out, const void *context), const void *context);

/* Whether another holds a lock on the file that would keep ours out: F_RDLCK or F_WRLCK. */
bool file_is_locked_against(int descriptor, short type);

/* Which file a descriptor was opened on. A program may close descriptors that are not its own, and then get their
 * numbers back for its own files. */
struct file_identity {
    dev_t device;
    ino_t inode;
};

static inline struct file_identity file_identify(const struct stat *facts) {
    return (struct file_identity){facts->st_dev, facts->st_ino};
}

static inline bool file_is(const struct stat *facts, struct file_identity identity) {
    return facts->st_dev == identity.device && facts->st_ino == identity.inode;
}

#endif
