/* What a reader gives: one record, and the tables that its ids refer to. */
#ifndef VKLAP_CAPTURE_RECORD_H
#define VKLAP_CAPTURE_RECORD_H

#include "capture/format/records.h"

/* Definitions, and all that they point to, last until the reader is closed. */
struct capture_record {
    enum capture_record_kind kind;
    uint32_t work_id; /* WORK */
    bool resumed;     /* SUBMISSION: given again, since its laps go on in a new part or after dropped records */
    union {
        const void *fields;
#define X(NAME, name, tag, role) const struct capture_##name *name;
        CAPTURE_RECORDS(X, X) /* A submission lasts until the next one. */
#undef X
        const struct capture_work *work;
        struct capture_lap lap;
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

#endif
