/* Attachments are things too large for a record, such as SPIR-V. Each is a file beside the captures, named by the hash
 * of its bytes, so processes share it and runs merge by copying. A record refers to one by that hash. */
#ifndef VKLAP_CAPTURE_READ_ATTACHMENT_H
#define VKLAP_CAPTURE_READ_ATTACHMENT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CAPTURE_MAX_ATTACHMENT_BYTES = 256 << 20
};

struct capture_attachment {
    const char *folder; /* of the run */
    const char *suffix; /* says what it holds: ".spv" */
    uint64_t hash;
};

/* Never 0, so a record can use 0 for none. */
uint64_t capture_attachment_hash(const void *bytes, size_t size_bytes);

/* False, with errno, if it is too long. */
bool capture_attachment_path(const struct capture_attachment *attachment, char path[PATH_MAX]);

/* The bytes, which the caller frees. On failure NULL, with errno: EMEDIUMTYPE for what is no regular file, EFBIG for
 * one past the limit, and EBADMSG for one whose bytes do not have the hash. */
void *capture_attachment_read(const struct capture_attachment *attachment, size_t *size_bytes);

#endif
