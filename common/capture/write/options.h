/* Where a writer puts its capture, and how much of it is kept. */
#ifndef VKLAP_CAPTURE_OPTIONS_H
#define VKLAP_CAPTURE_OPTIONS_H

#include "base/clock.h"
#include "capture/format/records.h"

#define CAPTURE_USUAL_PATIENCE_NS (3 * NS_PER_S)

/* When the writer's I/O thread ends. */
enum capture_thread_life {
    CAPTURE_THREAD_ENDS_AT_REST,
    CAPTURE_THREAD_ENDS_WHEN_IDLE, /* so that it keeps no process alive whose own threads have all ended */
    /* It starts at once. The exit handlers of such a process need this: a thread that ended during them would be the
     * last again, and the C library would call exit() a second time. */
    CAPTURE_THREAD_NEVER_ENDS,
};

struct capture_writer_options {
    const char *folder;             /* made if missing */
    struct capture_process process; /* source, mode and kernel_filter */
    uint64_t size_cap_bytes;        /* past it the oldest part is deleted; 0 for no cap */
    struct docket *docket;          /* or NULL. It has a file while the capture is not marked complete. */
    bool is_held;                   /* see capture_writer_release() */
};

#endif
