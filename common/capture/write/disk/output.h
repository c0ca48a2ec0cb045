/* The bounded queue between a writer and its files, and the thread that empties it. What the disk refuses stays in the
 * queue, and is tried again. In a forked child it does nothing. */
#ifndef VKLAP_CAPTURE_OUTPUT_H
#define VKLAP_CAPTURE_OUTPUT_H

#include "capture/write/options.h"
#include "capture/write/parcel.h"

enum {
    OUTPUT_MAX_QUEUED_BYTES = 4 << 20
};

enum output_answer {
    OUTPUT_ACCEPTED,
    OUTPUT_BUSY,   /* the queue is full, or memory or threads ran out. The writer counts the dispatches. */
    OUTPUT_FAILED, /* the queue is full since writing fails. The output counts the dispatches. */
    OUTPUT_RUINED, /* the same, but the file is gone: only a parcel that starts a part will be accepted */
};

struct output;

/* `options->process` must be filled in. NULL when memory or threads run out. */
struct output *output_open(const struct capture_writer_options *options);

/* Queues a copy, and starts the thread if need be. The queue is never too full for the last parcel. */
enum output_answer output_offer(struct output *output, const struct parcel *parcel, bool is_last);

/* Whether the next parcel must start a part. */
bool output_is_ruined(struct output *output);

/* These four are as in writer.h. */
void output_release(struct output *output);
void output_attach(struct output *output, const char *suffix, void *bytes, size_t size_bytes);
void output_set_patience(struct output *output, int64_t patience_ns);
void output_set_thread_life(struct output *output, enum capture_thread_life life);

/* Waits until the queue is empty, the disk has refused it once more, or the patience has run out. */
void output_wait(struct output *output);

/* Waits as above, but only if a file is about to be made. */
void output_prepare_fork(struct output *output);

/* Waits as above, and ends the thread. */
void output_rest(struct output *output);

/* Rests, and frees it. In a forked child, it closes the child's copy of the file. */
void output_close(struct output *output);

#endif
