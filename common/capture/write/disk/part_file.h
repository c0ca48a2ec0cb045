/* One file of a capture, inside a program that may close our descriptor and beside a user who may delete the file.
 * All of it may block. Functions that return an int give 0 or an errno value. */
#ifndef VKLAP_CAPTURE_PART_FILE_H
#define VKLAP_CAPTURE_PART_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/file.h"

/* A zeroed one is no file. */
struct part_file {
    uint64_t size_bytes;
    int descriptor;
    struct file_identity identity;
    void *lock_holder; /* a mapping, which keeps the file's lock even if the program closes the descriptor */
    char path[PATH_MAX];
};

enum part_file_health {
    PART_FILE_SOUND,
    PART_FILE_DELETED, /* its bytes can still be had: see part_file_restore() */
    PART_FILE_RUINED,  /* it was cut short, or is gone for good */
};

/* Makes the file at `file->path`, which must be free. Readers first see it locked, and with all of these bytes. */
int part_file_create(struct part_file *file, const void *bytes, size_t size_bytes);

/* Comes before each use of the three functions below. Opens the file again if the program has taken our descriptor. */
int part_file_examine(struct part_file *file, enum part_file_health *health);

/* Makes a deleted file again, with all that it held. */
int part_file_restore(struct part_file *file);

/* Appends all of the bytes, or none. */
int part_file_append(struct part_file *file, const void *bytes, size_t size_bytes);
int part_file_overwrite(struct part_file *file, uint64_t offset, const void *bytes, size_t size_bytes);

void part_file_close(struct part_file *file);

/* In a forked child: closes its copy of the descriptor, whose lock would make the parent seem alive. */
void part_file_leave(struct part_file *file);

#endif
