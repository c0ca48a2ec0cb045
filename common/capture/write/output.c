#include "capture/write/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/guest.h"
#include "capture/write/parts.h"

#define PATIENCE_NS (3 * NS_PER_S)

struct queued {
    struct queued *prev, *next;
    struct parcel parcel;
    uint8_t bytes[];
};

struct output {
    pid_t pid;
    pthread_t thread;
    bool has_thread;
    struct parts *parts; /* the thread's alone */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct queued *queue; /* a parcel stays here while it is being written */
    size_t queued_bytes;
    bool stopping;
    bool stalled; /* a wait gave up, and nothing has been written since */
    bool said_stalled;
};

static size_t queued_size_bytes(const struct parcel *parcel) {
    return sizeof(struct queued) + parcel->definition_bytes + parcel->event_bytes;
}

static void *write_parcels(void *argument) {
    struct output *output = argument;
    pthread_mutex_lock(&output->lock);
    while (output->queue || !output->stopping) {
        struct queued *first = output->queue;
        if (!first) {
            pthread_cond_wait(&output->changed, &output->lock);
            continue;
        }
        pthread_mutex_unlock(&output->lock);
        parts_write(output->parts, &first->parcel);
        pthread_mutex_lock(&output->lock);
        DL_DELETE(output->queue, first);
        output->queued_bytes -= queued_size_bytes(&first->parcel);
        output->stalled = false;
        free(first);
        pthread_cond_broadcast(&output->changed);
    }
    pthread_mutex_unlock(&output->lock);
    return NULL;
}

static void output_free(struct output *output) {
    parts_free(output->parts);
    pthread_cond_destroy(&output->changed);
    pthread_mutex_destroy(&output->lock);
    free(output);
}

static bool start_thread(struct output *output) {
    if (!output->has_thread) {
        output->stopping = false;
        output->has_thread = guest_thread_start(&output->thread, "vklap-write", write_parcels, output);
    }
    return output->has_thread;
}

struct output *output_open(const struct capture_writer_options *options) {
    struct output *output = malloc(sizeof *output);
    if (!output)
        return NULL;
    *output = (struct output){
        .pid = getpid(),
        .parts = parts_new(options),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (output->parts && start_thread(output))
        return output;
    output_free(output);
    return NULL;
}

static struct queued *copy_parcel(const struct parcel *parcel) {
    struct queued *copy = malloc(queued_size_bytes(parcel));
    if (!copy)
        return NULL;
    copy->parcel = *parcel;
    copy->parcel.definitions = memcpy(copy->bytes, parcel->definitions, parcel->definition_bytes);
    copy->parcel.events = memcpy(copy->bytes + parcel->definition_bytes, parcel->events, parcel->event_bytes);
    return copy;
}

bool output_offer(struct output *output, const struct parcel *parcel, bool is_last) {
    if (output->pid != getpid())
        return true;
    if (!start_thread(output))
        return false;
    pthread_mutex_lock(&output->lock);
    const bool has_room = is_last || output->queued_bytes < OUTPUT_MAX_QUEUED_BYTES;
    struct queued *copy = has_room ? copy_parcel(parcel) : NULL;
    if (copy) {
        DL_APPEND(output->queue, copy);
        output->queued_bytes += queued_size_bytes(parcel);
    }
    pthread_mutex_unlock(&output->lock);
    pthread_cond_broadcast(&output->changed);
    return copy != NULL;
}

/* True if the queue is empty. */
static bool wait_for_queue(struct output *output) {
    pthread_mutex_lock(&output->lock);
    while (output->queue && !output->stalled) {
        const struct timespec deadline = clock_timespec(clock_now_ns() + PATIENCE_NS);
        if (pthread_cond_clockwait(&output->changed, &output->lock, CLOCK_MONOTONIC, &deadline) != 0)
            output->stalled = output->queue != NULL;
    }
    const bool is_empty = !output->queue;
    pthread_mutex_unlock(&output->lock);
    if (!is_empty && !output->said_stalled)
        guest_say("the disk does not answer, so the capture may lack its last records.");
    output->said_stalled |= !is_empty;
    return is_empty;
}

void output_wait(struct output *output) {
    if (output->pid == getpid())
        wait_for_queue(output);
}

void output_rest(struct output *output) {
    if (output->pid != getpid() || !output->has_thread || !wait_for_queue(output))
        return;
    pthread_mutex_lock(&output->lock);
    output->stopping = true;
    pthread_cond_broadcast(&output->changed);
    pthread_mutex_unlock(&output->lock);
    pthread_join(output->thread, NULL);
    output->has_thread = false;
}

void output_close(struct output *output) {
    if (output->pid != getpid()) {
        parts_leave(output->parts);
        return;
    }
    output_rest(output);
    if (output->has_thread)
        pthread_detach(output->thread); /* it still uses `output`, and finishes the file if the disk comes back */
    else
        output_free(output);
}
