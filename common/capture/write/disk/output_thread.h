/* An output's state, and the thread that takes its queue to the disk. Only output.c uses it. */
#ifndef VKLAP_CAPTURE_OUTPUT_THREAD_H
#define VKLAP_CAPTURE_OUTPUT_THREAD_H

#include <sys/types.h>

#include "capture/write/disk/attachment_queue.h"
#include "capture/write/disk/parts.h"

struct queued {
    struct queued *prev, *next;
    struct parcel parcel;
    uint8_t bytes[];
};

struct output {
    pid_t pid;
    pthread_t thread;
    bool must_join, said_stalled;
    int64_t patience_ns;

    /* The thread's alone. */
    struct parts *parts;
    struct docket *docket;
    uint64_t writer_id;
    int said_error;
    bool said_resumed;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct queued *queue; /* a parcel stays here until it is written */
    size_t queued_bytes;
    struct attachment_queue attachments;
    uint64_t queued_dispatches;
    uint64_t lost_dispatches; /* of refused parcels, until the thread puts them in the header */
    int error;                /* of the latest attempt */
    int64_t retry_ns, retry_step_ns;
    bool is_held;   /* all stays in the queues, and the thread has nothing to do */
    bool is_ruined; /* the file is gone, and no parcel that starts a part has come */
    bool has_thread, is_writing;
    enum capture_thread_life thread_life;
    bool is_resting; /* the thread is to end once it has nothing to do */
    bool is_stalled; /* a wait gave up, and nothing has been written since */
};

/* The caller of each holds the lock. Those that return a bool give false when memory or threads run out. */
bool output_append_copy(struct output *output, const struct parcel *parcel);
void output_remove_first(struct output *output);
bool output_start_thread(struct output *output); /* unless it runs */
void output_join_thread(struct output *output);  /* once it has ended */

#endif
