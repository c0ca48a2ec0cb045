#include "capture/read/attachment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/hash.h"
#include "capture/read/source.h"

uint64_t capture_attachment_hash(const void *bytes, size_t size_bytes) {
    const uint64_t hash = XXH3_64bits(bytes, size_bytes);
    return hash ? hash : 1;
}

bool capture_attachment_path(const struct capture_attachment *attachment, char path[PATH_MAX]) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%016" PRIx64 "%s", attachment->hash, attachment->suffix);
    return folder_join(attachment->folder, name, path);
}

void *capture_attachment_read(const struct capture_attachment *attachment, size_t *size_bytes) {
    char path[PATH_MAX];
    if (!capture_attachment_path(attachment, path))
        return NULL;
    struct source source = {.path = path};
    void *bytes = NULL;
    int error = source_refresh(&source);
    if (!error && source.size_bytes > CAPTURE_MAX_ATTACHMENT_BYTES)
        error = EFBIG;
    if (!error)
        error = (bytes = malloc(source.size_bytes + 1)) ? source_read(&source, 0, bytes, source.size_bytes) : ENOMEM;
    if (!error && capture_attachment_hash(bytes, source.size_bytes) != attachment->hash)
        error = EBADMSG;
    source_close(&source);
    *size_bytes = error ? 0 : source.size_bytes;
    if (!error)
        return bytes;
    free(bytes);
    errno = error;
    return NULL;
}
