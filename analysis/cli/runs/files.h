/* What lies in one run's folder. It reads only the two ends of a capture, and follows no link. */
#ifndef VKLAP_CLI_RUNS_FILES_H
#define VKLAP_CLI_RUNS_FILES_H

#include <stdint.h>

#include "base/array.h"

enum run_file_kind {
    RUN_FILE_OTHER,  /* vklap did not write it */
    RUN_FILE_SHARED, /* for all of the run's processes, as an attachment is */
    RUN_FILE_DOCKET,
    RUN_FILE_DRAFT,
    RUN_FILE_CAPTURE,
    RUN_FILE_UNREADABLE, /* it has a capture's suffix, so a process may be writing it */
};

struct run_file {
    char *name;
    enum run_file_kind kind;
    bool is_ours; /* it is this user's, and has the name that vklap gave it */
    uint64_t size_bytes;
    uint64_t writer_id; /* or 0 */
    bool has_end_mark;
    /* These two are of all of its writer's files together. */
    bool is_being_written;
    int64_t changed_unix_ns;
};

struct run_files {
    ARRAY(struct run_file) all; /* by writer, and then by kind */
    bool is_claimed;            /* by a `vklap run`, or by a process that follows its switch */
    bool is_paused;
    int64_t changed_unix_ns; /* when a file last came or went */
};

/* False, with errno and no files, on failure. */
bool run_files_read(struct run_files *files, const char *folder);
void run_files_free(struct run_files *files);

/* Reads all of a shared file if its name is a hash, since a user's file may have such a name too. */
bool run_file_is_genuine(const struct run_file *file, const char *folder);

#endif
