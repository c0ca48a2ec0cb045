/* Attachments that wait for the writer's thread. The caller locks. A zeroed queue is empty. */
#ifndef VKLAP_CAPTURE_ATTACHMENT_QUEUE_H
#define VKLAP_CAPTURE_ATTACHMENT_QUEUE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct attachment_queue {
    struct queued_attachment *first; /* it stays until it is written */
    size_t size_bytes;
    bool said_loss;
};

/* Takes `bytes`. If too much is waiting already, it frees them and says so. */
void attachment_queue_add(struct attachment_queue *queue, const char *suffix, void *bytes, size_t size_bytes);

/* Makes one attempt at the first. It lets go of the caller's lock while it uses the disk. */
void attachment_queue_write(struct attachment_queue *queue, const char *folder, pthread_mutex_t *lock);

void attachment_queue_free(struct attachment_queue *queue);

#endif
