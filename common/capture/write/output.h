/* The bounded queue between a writer and its files, and the thread that empties it. In a forked child it does nothing.
 */
#ifndef VKLAP_CAPTURE_OUTPUT_H
#define VKLAP_CAPTURE_OUTPUT_H

#include "capture/write/options.h"
#include "capture/write/parcel.h"

enum {
    OUTPUT_MAX_QUEUED_BYTES = 4 << 20
};

struct output;

/* `options->process` must be filled in. NULL when memory or threads run out. */
struct output *output_open(const struct capture_writer_options *options);

/* Queues a copy, and starts the thread if need be. False when memory or threads run out, or the queue is full, which
 * it never is for the last parcel. */
bool output_offer(struct output *output, const struct parcel *parcel, bool is_last);

/* Waits for the queue to empty, but gives up on a disk that makes no progress. */
void output_wait(struct output *output);

/* Waits as above, and ends the thread. */
void output_rest(struct output *output);

/* Rests, and frees it. */
void output_close(struct output *output);

#endif
