/* Who is writing: the facts about this process and its host that open a capture. */
#ifndef VKLAP_CAPTURE_IDENTITY_H
#define VKLAP_CAPTURE_IDENTITY_H

#include <limits.h>

#include "capture/format/records.h"

struct identity_text {
    char host[HOST_NAME_MAX + 1];
    char boot_id[37];
};

/* Fills in all that follows `kernel_filter`, with a new writer id. Some of its strings point into `text`. */
void identity_fill(struct capture_process *process, struct identity_text *text);

#endif
