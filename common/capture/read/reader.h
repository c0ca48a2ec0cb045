/* Reads one capture file, a record at a time, in memory that does not grow with the file's length.
 *
 *     struct capture_reader *reader = capture_reader_open(path);
 *     for (const struct capture_record *record; (record = capture_reader_next(reader));)
 *         switch (record->kind) { ... }
 *     if (capture_reader_status(reader)->state != CAPTURE_COMPLETE) ...
 *
 * Any bytes are safe to read: every id in a record is 0 or was defined before, and numbers keep to the limits in
 * records.h. The order of times is the writer's promise and is not checked. One reader is for one thread at a time.
 *
 * Thousands of readers may be open. Up to 128 of them hold a descriptor, and so read on if their file is deleted. The
 * others open their file for each chunk. */
#ifndef VKLAP_CAPTURE_READER_H
#define VKLAP_CAPTURE_READER_H

#include <stddef.h>

#include "capture/format/format.h"
#include "capture/read/record.h"

struct capture_status {
    enum capture_state state;
    bool writer_running; /* a live process has it open for writing */
    bool continues;      /* COMPLETE: there is a next part */
    int error;           /* STOPPED, UNREADABLE: an errno value */
    uint64_t read_bytes; /* to the end of the last whole chunk; kept current while reading, for showing progress */
    uint64_t file_bytes;
    char message[200]; /* the cause, to follow "FILE: ". "" when complete. */
};

struct capture_reader;

/* Both give NULL only when memory runs out: other faults show in the status. `bytes` must outlive the reader. */
struct capture_reader *capture_reader_open(const char *path);
struct capture_reader *capture_reader_open_memory(const void *bytes, size_t size_bytes);
void capture_reader_close(struct capture_reader *reader); /* takes NULL */

/* The next record, which lasts until the next call unless its kind says otherwise. NULL when there is none for now.
 * On a file that is still growing, call again later: only what is new is read. */
const struct capture_record *capture_reader_next(struct capture_reader *reader);

/* Both pointers stay the same for the reader's life. The state has a meaning once capture_reader_next() gave NULL. */
const struct capture_tables *capture_reader_tables(const struct capture_reader *reader);
const struct capture_status *capture_reader_status(const struct capture_reader *reader);

#endif
