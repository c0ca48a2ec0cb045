/* The writer's side of the output: it fills the queue, and waits for the thread. */
#include "capture/write/disk/output.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "capture/write/disk/docket_file.h"
#include "capture/write/disk/output_thread.h"

#define FIRST_RETRY_NS (50 * NS_PER_MS) /* it doubles while nothing new comes, so an idle process soon sleeps */

static void output_free(struct output *output) {
    while (output->queue)
        output_remove_first(output);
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
    const bool is_open = output->parts && output_start_thread(output);
    pthread_mutex_unlock(&output->lock);
    if (is_open)
        return output;
    output_free(output);
    return NULL;
}

static bool has_room(const struct output *output, const struct parcel *parcel) {
    if (output->error && output->queued_dispatches + parcel->dispatches > FORMAT_MAX_WAITING_DISPATCHES)
        return false;
    return output->queued_bytes < (size_t)OUTPUT_MAX_QUEUED_BYTES * (parcel->marks_end ? 2 : 1);
}

static enum output_answer enqueue(struct output *output, const struct parcel *parcel, bool is_last) {
    if (!output_start_thread(output))
        return OUTPUT_BUSY;
    output->is_resting = false;
    output->retry_step_ns = FIRST_RETRY_NS;
    if (output->retry_ns)
        output->retry_ns = min_of(output->retry_ns, clock_now_ns() + FIRST_RETRY_NS);
    if ((!output->is_ruined || parcel->starts_part) && (is_last || has_room(output, parcel)) &&
        output_append_copy(output, parcel)) {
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
    output_start_thread(output);
    unlock_and_wake(output);
}

void output_release(struct output *output) {
    if (!lock_if_ours(output))
        return;
    output->is_held = false;
    output_start_thread(output);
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
        output_start_thread(output);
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
        output_start_thread(output);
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
        output_join_thread(output);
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
