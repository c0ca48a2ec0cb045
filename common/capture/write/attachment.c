#include "capture/write/attachment.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"

struct attachment_contents {
    const void *bytes;
    size_t size_bytes;
};

static void write_contents(FILE *out, const void *context) {
    const struct attachment_contents *contents = context;
    setvbuf(out, NULL, _IONBF, 0); /* a child that is forked now would write the buffer again as it exits */
    fwrite(contents->bytes, 1, contents->size_bytes, out);
}

bool capture_attachment_write(struct capture_attachment *attachment, const void *bytes, size_t size_bytes) {
    if (size_bytes > CAPTURE_MAX_ATTACHMENT_BYTES) {
        errno = EFBIG;
        return false;
    }
    attachment->hash = capture_attachment_hash(bytes, size_bytes);
    char path[PATH_MAX];
    struct stat facts;
    if (!capture_attachment_path(attachment, path) || !folder_make(attachment->folder))
        return false;
    return (lstat(path, &facts) == 0 && S_ISREG(facts.st_mode) && (size_t)facts.st_size == size_bytes) ||
           file_replace(path, 0600, write_contents, &(struct attachment_contents){bytes, size_bytes});
}
