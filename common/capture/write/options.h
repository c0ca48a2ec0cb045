/* Where a writer puts its capture, and how much of it is kept. */
#ifndef VKLAP_CAPTURE_OPTIONS_H
#define VKLAP_CAPTURE_OPTIONS_H

#include "capture/format/records.h"

struct capture_writer_options {
    const char *folder;             /* made if missing */
    struct capture_process process; /* source, mode and kernel_filter */
    uint64_t size_cap_bytes;        /* past it the oldest part is deleted; 0 for no cap */
};

#endif
