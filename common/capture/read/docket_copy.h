/* Reads the docket that capture/format/docket.h describes. Any bytes are safe to read. */
#ifndef VKLAP_CAPTURE_DOCKET_COPY_H
#define VKLAP_CAPTURE_DOCKET_COPY_H

#include "capture/format/codec.h"
#include "capture/format/docket.h"

struct docket_copy {
    struct docket_page page; /* `collected` is at most `submitted`, and each slot keeps to its limits */
    ARRAY(struct capture_kernel) kernels;
    struct codec codec; /* owns what they point to */
};

/* The docket of the writer whose capture is at `capture_path`, as it is now. NULL if there is none that can be read. */
struct docket_copy *docket_copy_read(const char *capture_path, uint64_t writer_id);
void docket_copy_free(struct docket_copy *copy); /* takes NULL */

#endif
