#include "capture/write/disk/attachment_queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/guest.h"
#include "capture/write/attachment.h"

enum {
    MAX_QUEUED_BYTES = 256 << 20
};

struct queued_attachment {
    struct queued_attachment *prev, *next;
    const char *suffix;
    void *bytes;
    size_t size_bytes;
};

static void say_loss(struct attachment_queue *queue, int error) {
    if (!queue->said_loss)
        guest_say("the code of some kernels could not be stored: %s", strerror(error));
    queue->said_loss = true;
}

void attachment_queue_add(struct attachment_queue *queue, const char *suffix, void *bytes, size_t size_bytes) {
    struct queued_attachment *added = queue->size_bytes < MAX_QUEUED_BYTES ? malloc(sizeof *added) : NULL;
    if (!added) {
        free(bytes);
        say_loss(queue, ENOBUFS);
        return;
    }
    *added = (struct queued_attachment){.suffix = suffix, .bytes = bytes, .size_bytes = size_bytes};
    DL_APPEND(queue->first, added);
    queue->size_bytes += size_bytes;
}

static void remove_first(struct attachment_queue *queue) {
    struct queued_attachment *first = queue->first;
    DL_DELETE(queue->first, first);
    queue->size_bytes -= first->size_bytes;
    free(first->bytes);
    free(first);
}

void attachment_queue_write(struct attachment_queue *queue, const char *folder, pthread_mutex_t *lock) {
    const struct queued_attachment *first = queue->first;
    struct capture_attachment attachment = {.folder = folder, .suffix = first->suffix};
    pthread_mutex_unlock(lock);
    const int error = capture_attachment_write(&attachment, first->bytes, first->size_bytes) ? 0 : errno;
    pthread_mutex_lock(lock);
    if (error)
        say_loss(queue, error);
    remove_first(queue);
}

void attachment_queue_free(struct attachment_queue *queue) {
    while (queue->first)
        remove_first(queue);
}
