#include "capture/write/disk/output_thread.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/guest.h"
#include "capture/write/disk/docket_file.h"

enum {
    MAX_PARCELS_IN_ONE_WRITE = 256
};

/* New definitions have a limit of their own, and a burst of them must not push events out. */
static size_t queued_size_bytes(const struct parcel *parcel) {
    return sizeof(struct queued) + parcel->repeated_bytes + parcel->event_bytes;
}

bool output_append_copy(struct output *output, const struct parcel *parcel) {
    struct queued *copy = malloc(sizeof *copy + parcel->definition_bytes + parcel->event_bytes);
    if (!copy)
        return false;
    copy->parcel = *parcel;
    copy->parcel.definitions = memcpy(copy->bytes, parcel->definitions, parcel->definition_bytes);
    copy->parcel.events = memcpy(copy->bytes + parcel->definition_bytes, parcel->events, parcel->event_bytes);
    DL_APPEND(output->queue, copy);
    output->queued_bytes += queued_size_bytes(parcel);
    output->queued_dispatches += parcel->dispatches;
    return true;
}

void output_remove_first(struct output *output) {
    struct queued *first = output->queue;
    DL_DELETE(output->queue, first);
    output->queued_bytes -= queued_size_bytes(&first->parcel);
    output->queued_dispatches -= first->parcel.dispatches;
    output->is_stalled = false;
    free(first);
}

/* A slow disk gets all that waits in one write. One that has just failed gets a single parcel, which may yet fit. */
static size_t choose_parcels(const struct output *output, const struct parcel **parcels) {
    const size_t most = output->error ? 1 : MAX_PARCELS_IN_ONE_WRITE;
    size_t count = 0;
    for (const struct queued *next = output->queue; next && count < most && !(count && next->parcel.starts_part);
         next = next->next)
        parcels[count++] = &next->parcel;
    return count;
}

/* A disk that fails again and again in the same way gets two lines in all. */
static void say_change(struct output *output, int error) {
    if (error && error != output->said_error) {
        guest_say("cannot write the capture in %s: %s. The program runs on. If this lasts, its records are dropped.",
                  parts_folder(output->parts), strerror(error));
        output->said_error = error;
        output->said_resumed = false;
    } else if (!error && output->said_error && !output->said_resumed) {
        guest_say("the capture in %s is being written again.", parts_folder(output->parts));
        output->said_resumed = true;
    }
}

static void follow_with_docket(struct output *output, const struct parcel *written) {
    if (written->marks_end)
        docket_file_retire(output->docket);
    else
        docket_file_keep(output->docket, parts_folder(output->parts), output->writer_id);
}

/* This and write_stop() let go of the lock while they use the disk. */
static void write_some(struct output *output) {
    const struct parcel *parcels[MAX_PARCELS_IN_ONE_WRITE];
    const size_t count = choose_parcels(output, parcels);
    pthread_mutex_unlock(&output->lock);
    const int result = parts_write(output->parts, parcels, count);
    if (result != PARTS_RUINED)
        say_change(output, result);
    if (!result && count && output->docket)
        follow_with_docket(output, parcels[count - 1]);
    pthread_mutex_lock(&output->lock);
    output->error = result == PARTS_RUINED ? 0 : result;
    output->retry_ns = output->error && count == 1 ? clock_now_ns() + output->retry_step_ns : 0;
    if (output->retry_ns)
        output->retry_step_ns *= 2;
    for (size_t i = 0; !result && i < count && output->queue; i++)
        output_remove_first(output);
    while (result == PARTS_RUINED && output->queue && !output->queue->parcel.starts_part) {
        parts_skip(output->parts, &output->queue->parcel);
        output_remove_first(output);
    }
    output->is_ruined |= result == PARTS_RUINED && !output->queue;
}

static void write_stop(struct output *output) {
    const struct format_stop stop = {output->lost_dispatches, (uint32_t)output->error,
                                     output->error ? output->queued_dispatches : 0};
    output->lost_dispatches = 0;
    pthread_mutex_unlock(&output->lock);
    parts_set_stop(output->parts, stop);
    pthread_mutex_lock(&output->lock);
}

static bool has_parcels_due(const struct output *output) {
    return !output->is_held && output->queue && (!output->retry_ns || clock_now_ns() >= output->retry_ns);
}

static void *write_parcels(void *argument) {
    struct output *output = argument;
    pthread_mutex_lock(&output->lock);
    while (true) {
        if (output->attachments.first && !output->is_held) {
            attachment_queue_write(&output->attachments, parts_folder(output->parts), &output->lock);
            output->is_stalled = false;
            pthread_cond_broadcast(&output->changed);
        } else if (has_parcels_due(output) || output->lost_dispatches) {
            output->is_writing = true;
            if (output->lost_dispatches)
                write_stop(output);
            if (has_parcels_due(output))
                write_some(output);
            write_stop(output);
            output->is_writing = false;
            pthread_cond_broadcast(&output->changed);
        } else if (output->is_resting || output->thread_life == CAPTURE_THREAD_ENDS_WHEN_IDLE) {
            break;
        } else if (output->queue && !output->is_held) {
            const struct timespec retry = clock_timespec(output->retry_ns);
            pthread_cond_clockwait(&output->changed, &output->lock, CLOCK_MONOTONIC, &retry);
        } else {
            pthread_cond_wait(&output->changed, &output->lock);
        }
    }
    output->has_thread = false;
    pthread_cond_broadcast(&output->changed);
    pthread_mutex_unlock(&output->lock);
    return NULL;
}

/* If the thread was the process's last, it may be the caller, running the exit handlers. */
void output_join_thread(struct output *output) {
    if (output->must_join && !pthread_equal(output->thread, pthread_self()))
        pthread_join(output->thread, NULL);
    output->must_join = false;
}

bool output_start_thread(struct output *output) {
    if (!output->has_thread) {
        output_join_thread(output);
        output->must_join = output->has_thread =
            guest_thread_start(&output->thread, "vklap-write", write_parcels, output);
    }
    return output->has_thread;
}
