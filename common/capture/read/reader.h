/* Reads one capture file, a record at a time, in memory that does not grow with the file's length.
 *
 *     struct capture_reader *reader = capture_reader_open(path);
 *     for (const struct capture_record *record; (record = capture_reader_next(reader));)
 *         switch (record->kind) { ... }
 *     if (capture_reader_status(reader)->state != CAPTURE_COMPLETE) ...
 *
 * Any bytes are safe to read: every id in a record is 0 or was defined before, and numbers keep to the limits below.
 * The order of times is the writer's promise and is not checked. One reader is for one thread at a time.
 *
 * Thousands of readers may be open. Up to 128 of them hold a descriptor, and so read on if their file is deleted. The
 * others open their file for each chunk. */
#ifndef VKLAP_CAPTURE_READER_H
#define VKLAP_CAPTURE_READER_H

#include <stddef.h>

#include "capture/format/records.h"

#define CAPTURE_MAX_TIME_NS (INT64_C(1) << 60)     /* either side of 0: 36 years */
#define CAPTURE_MAX_OFFSET_NS (INT64_C(1) << 62)   /* of the wall clock, either side of 0 */
#define CAPTURE_MAX_DURATION_NS (INT64_C(1) << 52) /* 52 days. Durations are never negative. */
#define CAPTURE_MAX_COUNT (UINT64_C(1) << 52)      /* of dispatches, polls or yields in one record */

/* The highest ids. Kernels go up to CAPTURE_MAX_KERNELS. */
enum {
    CAPTURE_MAX_DEVICES = 16384,
    CAPTURE_MAX_QUEUES = 65536,
    CAPTURE_MAX_LABELS = 32768,
    CAPTURE_MAX_WORKS = 131072,
};

struct capture_kernel_total {
    uint32_t device, kernel;
    uint64_t count;
    uint64_t total_ns;  /* in groups of this kernel alone */
    uint64_t shared_ns; /* in mixed groups, each counted once */
};

struct capture_device_total {
    uint32_t device;
    uint64_t busy_ns; /* the union of its queues' laps */
};

struct capture_task_total {
    uint32_t name; /* a label */
    uint64_t task_count, poll_count, yield_count, total_poll_ns, total_poll_cycles;
};

/* All that the writer's earlier parts held, deleted or not. Use the totals of the oldest part that you read and ignore
 * the later ones: its `timed` dispatches are the run's CAPTURE_MISS_ROLLED_OVER. */
struct capture_totals {
    uint64_t timed;
    uint64_t missed[CAPTURE_MISS_REASON_COUNT];
    uint32_t kernel_count, device_count, task_count;
    const struct capture_kernel_total *kernels;
    const struct capture_device_total *devices;
    const struct capture_task_total *tasks;
};

enum capture_record_kind {
    CAPTURE_RECORD_PROCESS, /* always the first */

    /* Definitions. Their ids are the same in every part of one writer, and each part repeats them all. They, and all
     * that they point to, last until the reader is closed. An id defined again takes the new meaning. */
    CAPTURE_RECORD_DEVICE,
    CAPTURE_RECORD_QUEUE,
    CAPTURE_RECORD_KERNEL,
    CAPTURE_RECORD_LABEL, /* its parent has a lower id */
    CAPTURE_RECORD_OBJECT,
    CAPTURE_RECORD_NOTE,

    CAPTURE_RECORD_TOTALS, /* once in every part but part 0, after the definitions and before all that follows here */
    CAPTURE_RECORD_CLOCK,
    CAPTURE_RECORD_WORK,        /* work ids belong to one file, and count up from 1 without gaps */
    CAPTURE_RECORD_WORKS_RESET, /* no data: work ids start again from 1. The old works last until the next call. */
    CAPTURE_RECORD_SUBMISSION,
    CAPTURE_RECORD_LAP, /* of the latest submission; there always is one */
    /* In the place where it was written. What dropped chunks held comes where they would have been, and what a writer
     * that had to stop has counted since comes at the end. */
    CAPTURE_RECORD_MISS,
    CAPTURE_RECORD_TASK,
    CAPTURE_RECORD_COMPILE,
    /* No later lap or submission starts before `settled_ns`. Ends each chunk that raises it, and never falls. A
     * program's own sessions may overlap and come in any order, so in files of CAPTURE_SOURCE_LIBRARY it is 0. */
    CAPTURE_RECORD_SETTLED,
};

struct capture_record {
    enum capture_record_kind kind;
    uint32_t work_id; /* WORK */
    bool resumed;     /* SUBMISSION: given again, since its laps go on in a new part or after dropped records */
    union {
        const struct capture_process *process;
        const struct capture_device *device;
        const struct capture_queue *queue;
        const struct capture_kernel *kernel;
        const struct capture_label *label;
        const struct capture_object *object;
        const struct capture_note *note;
        const struct capture_totals *totals;
        const struct capture_clock *clock;
        const struct capture_work *work;
        const struct capture_submission *submission; /* lasts until the next submission */
        struct capture_lap lap;
        const struct capture_miss *miss;
        const struct capture_task *task;
        const struct capture_compile *compile;
        int64_t settled_ns;
    };
};

/* What has been defined so far, indexed by id. Each count is one more than the highest id, so at least 1. Id 0, and an
 * id that the writer skipped, give a blank entry with id 0 and empty strings. The arrays move as they grow. */
struct capture_tables {
    const struct capture_process *process; /* NULL before the first record */
    const struct capture_device *const *devices;
    const struct capture_queue *const *queues;
    const struct capture_kernel *const *kernels;
    const struct capture_label *const *labels;
    const struct capture_work *works; /* each `push` lasts until the works are reset */
    uint32_t device_count, queue_count, kernel_count, label_count, work_count;
};

/* Why there is no next record. All records before that point were good. */
enum capture_state {
    CAPTURE_COMPLETE,      /* closed, or continued in a next part; while `writer_running`, more may yet follow */
    CAPTURE_OPEN,          /* no end mark: the program is still running, or was killed */
    CAPTURE_STOPPED,       /* the writer could not go on: a full disk, say */
    CAPTURE_CUT,           /* it ends within its header or a chunk, and no writer has it open */
    CAPTURE_DAMAGED,       /* a wrong checksum, or an impossible record. This state and those below are final. */
    CAPTURE_NOT_A_CAPTURE, /* another kind of file, or no regular file */
    CAPTURE_NEWER_VERSION,
    CAPTURE_UNREADABLE, /* see `error`; ENOENT for a part that the size cap has just removed */
};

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
