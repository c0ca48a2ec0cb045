#include "capture/write/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "capture/write/attachment_queue.h"
#include "capture/write/docket_file.h"
#include "capture/write/parts.h"

#define FIRST_RETRY_NS (50 * NS_PER_MS) /* it doubles while nothing new comes, so an idle process soon sleeps */

enum {
    MAX_PARCELS_IN_ONE_WRITE = 256
};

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

/* New definitions have a limit of their own, and a burst of them must not push events out. */
static size_t queued_size_bytes(const struct parcel *parcel) {
    return sizeof(struct queued) + parcel->repeated_bytes + parcel->event_bytes;
}

static void remove_first(struct output *output) {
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
        remove_first(output);
    while (result == PARTS_RUINED && output->queue && !output->queue->parcel.starts_part) {
        parts_skip(output->parts, &output->queue->parcel);
        remove_first(output);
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

/* The thread has ended. If it was the process's last, it may be the caller, running the exit handlers. */
static void join_thread(struct output *output) {
    if (output->must_join && !pthread_equal(output->thread, pthread_self()))
        pthread_join(output->thread, NULL);
    output->must_join = false;
}

/* The caller holds the lock. */
static bool start_thread(struct output *output) {
    if (!output->has_thread) {
        join_thread(output);
        output->must_join = output->has_thread =
            guest_thread_start(&output->thread, "vklap-write", write_parcels, output);
    }
    return output->has_thread;
}

static void output_free(struct output *output) {
    while (output->queue)
        remove_first(output);
    attachment_queue_free(&output->attachments);
    parts_free(output->parts);
    pthread_cond_destroy(&output->changed);
    pthread_mutex_destroy(&output->lock);
    free(output);
}

struct output *output_open(const struct capture_writer_options *options) {
    struct output *output = malloc(sizeof *output);
    if (!output)
        return NULL;
    *output = (struct output){
        .pid = getpid(),
        .patience_ns = CAPTURE_USUAL_PATIENCE_NS,
        .parts = parts_new(options),
        .docket = options->docket,
        .is_held = options->is_held,
        .writer_id = options->process.writer_id,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    pthread_mutex_lock(&output->lock);
    const bool is_open = output->parts && start_thread(output);
    pthread_mutex_unlock(&output->lock);
    if (is_open)
        return output;
    output_free(output);
    return NULL;
}

static bool append_copy(struct output *output, const struct parcel *parcel) {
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

static bool has_room(const struct output *output, const struct parcel *parcel) {
    if (output->error && output->queued_dispatches + parcel->dispatches > FORMAT_MAX_WAITING_DISPATCHES)
        return false;
    return output->queued_bytes < (size_t)OUTPUT_MAX_QUEUED_BYTES * (parcel->marks_end ? 2 : 1);
}

static enum output_answer enqueue(struct output *output, const struct parcel *parcel, bool is_last) {
    if (!start_thread(output))
        return OUTPUT_BUSY;
    output->is_resting = false;
    output->retry_step_ns = FIRST_RETRY_NS;
    if (output->retry_ns)
        output->retry_ns = min_of(output->retry_ns, clock_now_ns() + FIRST_RETRY_NS);
    if ((!output->is_ruined || parcel->starts_part) && (is_last || has_room(output, parcel)) &&
        append_copy(output, parcel)) {
        output->is_ruined = false;
        return OUTPUT_ACCEPTED;
    }
    if (!output->error && !output->is_ruined)
        return OUTPUT_BUSY;
    output->lost_dispatches += parcel->dispatches;
    return output->is_ruined ? OUTPUT_RUINED : OUTPUT_FAILED;
}

/* False in a forked child, where the lock may be held for ever. */
static bool lock_if_ours(struct output *output) {
    return output->pid == getpid() && pthread_mutex_lock(&output->lock) == 0;
}

static void unlock_and_wake(struct output *output) {
    pthread_mutex_unlock(&output->lock);
    pthread_cond_broadcast(&output->changed);
}

enum output_answer output_offer(struct output *output, const struct parcel *parcel, bool is_last) {
    if (!lock_if_ours(output))
        return OUTPUT_ACCEPTED;
    const enum output_answer answer = enqueue(output, parcel, is_last);
    unlock_and_wake(output);
    return answer;
}

void output_attach(struct output *output, const char *suffix, void *bytes, size_t size_bytes) {
    if (!lock_if_ours(output)) {
        free(bytes);
        return;
    }
    attachment_queue_add(&output->attachments, suffix, bytes, size_bytes);
    start_thread(output);
    unlock_and_wake(output);
}

void output_release(struct output *output) {
    if (!lock_if_ours(output))
        return;
    output->is_held = false;
    start_thread(output);
    unlock_and_wake(output);
}

bool output_is_ruined(struct output *output) {
    if (!lock_if_ours(output))
        return false;
    const bool is_ruined = output->is_ruined;
    pthread_mutex_unlock(&output->lock);
    return is_ruined;
}

void output_set_patience(struct output *output, int64_t patience_ns) {
    if (!lock_if_ours(output))
        return;
    output->patience_ns = patience_ns;
    output->is_stalled = false;
    pthread_mutex_unlock(&output->lock);
}

void output_set_thread_life(struct output *output, enum capture_thread_life life) {
    if (!lock_if_ours(output))
        return;
    output->thread_life = life;
    if (life == CAPTURE_THREAD_NEVER_ENDS) {
        output->is_resting = false;
        start_thread(output);
    }
    unlock_and_wake(output);
}

static bool is_busy(const struct output *output) {
    const bool has_work = output->is_writing || output->lost_dispatches || output->attachments.first ||
                          (output->queue && !output->retry_ns);
    return output->has_thread && (output->is_resting || (has_work && !output->is_held));
}

/* The caller holds the lock. False if the patience ran out. */
static bool wait_for_thread(struct output *output) {
    const struct timespec deadline = clock_timespec(clock_now_ns() + output->patience_ns);
    output->retry_ns = 0;
    if (output->queue)
        start_thread(output);
    pthread_cond_broadcast(&output->changed);
    for (bool is_late = output->is_stalled; is_busy(output);) {
        if (is_late) {
            output->is_stalled = output->queue || output->attachments.first;
            return false;
        }
        is_late = pthread_cond_clockwait(&output->changed, &output->lock, CLOCK_MONOTONIC, &deadline) != 0;
    }
    return true;
}

static void say_stalled(struct output *output) {
    if (!output->said_stalled)
        guest_say("the disk does not answer in time, so the capture may lack its last records.");
    output->said_stalled = true;
}

/* A short wait that gives up is no news: the records are still on their way. */
static void wait_and_unlock(struct output *output) {
    const bool is_done = wait_for_thread(output);
    if (!output->has_thread)
        join_thread(output);
    pthread_mutex_unlock(&output->lock);
    if (!is_done && output->patience_ns >= CAPTURE_USUAL_PATIENCE_NS)
        say_stalled(output);
}

void output_wait(struct output *output) {
    if (lock_if_ours(output))
        wait_and_unlock(output);
}

void output_prepare_fork(struct output *output) {
    if (!lock_if_ours(output))
        return;
    const struct queued *next = output->error ? NULL : output->queue;
    while (next && !next->parcel.starts_part)
        next = next->next;
    if (next || output->attachments.first)
        wait_and_unlock(output);
    else
        pthread_mutex_unlock(&output->lock);
}

void output_rest(struct output *output) {
    if (!lock_if_ours(output))
        return;
    output->is_resting = output->thread_life != CAPTURE_THREAD_NEVER_ENDS;
    wait_and_unlock(output);
}

void output_close(struct output *output) {
    if (output->pid != getpid()) {
        parts_leave(output->parts);
        if (output->docket)
            docket_file_leave();
        return;
    }
    output_rest(output);
    if (output->must_join) {
        pthread_mutex_lock(&output->lock);
        const bool is_unwritten = (output->queue && !output->error) || output->attachments.first;
        pthread_mutex_unlock(&output->lock);
        if (is_unwritten && !output->is_held)
            say_stalled(output);
        pthread_detach(output->thread); /* it still uses `output`, and finishes the file if the disk comes back */
    } else {
        output_free(output);
    }
}
