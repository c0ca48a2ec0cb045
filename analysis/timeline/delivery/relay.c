#include "timeline/delivery/relay.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

enum {
    /* Nothing is relayed while a writer's next flush is being read, so the ring must hold work for that long. */
    BATCH_COUNT = 32,
    BATCH_BYTES = 256 << 10,
    RING_BYTES = BATCH_COUNT * BATCH_BYTES,
    HUGE_PAGE_BYTES = 2 << 20,
    WAKING_BATCHES = 4, /* a full ring's sender sleeps until so many are free, since waking it takes time */
    SUBMISSION_BYTES =
        sizeof(struct delivery) + sizeof(struct timeline_submission) + CAPTURE_MAX_WAITS * sizeof(uint64_t),
};

/* A batch is a series of struct delivery, each followed by its entries. */
struct relay_ring {
    struct timeline_visitor visitor;
    unsigned char *batches;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    const unsigned char *batch_ends[BATCH_COUNT];
    uint64_t sent_count, visited_count;
    uint64_t awaited_count; /* the sender sleeps until so many have been visited */
    bool is_ending, has_failed;
    int error;
};

static unsigned char *batch_of(const struct relay_ring *ring, uint64_t number) {
    return ring->batches + number % BATCH_COUNT * BATCH_BYTES;
}

static bool visit_batch(const unsigned char *next, const unsigned char *end, const struct timeline_visitor *visitor) {
    while (next < end) {
        const struct delivery *delivery = (const struct delivery *)next;
        next += sizeof *delivery + delivery->entry_bytes;
        if (!delivery_make(delivery, visitor))
            return false;
    }
    return true;
}

static void *visit_batches(void *argument) {
    struct relay_ring *ring = argument;
    pthread_mutex_lock(&ring->lock);
    while (!ring->has_failed && !ring->is_ending) {
        const uint64_t number = ring->visited_count;
        if (number == ring->sent_count) {
            pthread_cond_wait(&ring->changed, &ring->lock);
            continue;
        }
        const unsigned char *end = ring->batch_ends[number % BATCH_COUNT];
        pthread_mutex_unlock(&ring->lock);
        const bool was_taken = visit_batch(batch_of(ring, number), end, &ring->visitor);
        const int error = errno;
        pthread_mutex_lock(&ring->lock);
        ring->has_failed = !was_taken;
        ring->error = error;
        if (++ring->visited_count == ring->awaited_count || !was_taken)
            pthread_cond_signal(&ring->changed);
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

static void begin_batch(struct relay *relay) {
    relay->at = batch_of(relay->ring, relay->ring->sent_count);
    relay->end = relay->at + BATCH_BYTES;
    relay->original = NULL;
}

/* The thread keeps the caller's signal mask, so a visitor that writes to a closed pipe ends the process as usual. */
void relay_start_thread(struct relay *relay) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < 2)
        return;
    struct relay_ring *ring = malloc(sizeof *ring);
    unsigned char *batches = aligned_alloc(HUGE_PAGE_BYTES, RING_BYTES);
    if (ring && batches) {
        madvise(batches, RING_BYTES, MADV_HUGEPAGE);
        *ring = (struct relay_ring){.visitor = *relay->visitor,
                                    .batches = batches,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
        if (pthread_create(&ring->thread, NULL, visit_batches, ring) == 0) {
            relay->ring = ring;
            begin_batch(relay);
            return;
        }
    }
    free(batches);
    free(ring);
}

/* Sends the batch that is being filled, and waits until the next is free or, with `waits_for_all`, all of them. */
static __attribute__((noinline)) bool send_batch(struct relay *relay, bool waits_for_all) {
    struct relay_ring *ring = relay->ring;
    pthread_mutex_lock(&ring->lock);
    if (!ring->has_failed && relay->at != batch_of(ring, ring->sent_count)) {
        ring->batch_ends[ring->sent_count++ % BATCH_COUNT] = relay->at;
        pthread_cond_signal(&ring->changed);
    }
    if (waits_for_all)
        ring->awaited_count = ring->sent_count;
    else if (ring->sent_count - ring->visited_count == BATCH_COUNT)
        ring->awaited_count = ring->visited_count + WAKING_BATCHES;
    while (!ring->has_failed && ring->visited_count < ring->awaited_count)
        pthread_cond_wait(&ring->changed, &ring->lock);
    const bool has_failed = ring->has_failed;
    pthread_mutex_unlock(&ring->lock);
    begin_batch(relay);
    if (has_failed)
        errno = ring->error;
    return !has_failed;
}

bool relay_send(struct relay *relay) {
    return !relay->ring || send_batch(relay, false);
}

bool relay_wait(struct relay *relay) {
    return !relay->ring || send_batch(relay, true);
}

bool relay_end(struct relay *relay) {
    struct relay_ring *ring = relay->ring;
    if (!ring)
        return true;
    const bool was_taken = relay_wait(relay);
    pthread_mutex_lock(&ring->lock);
    ring->is_ending = true;
    pthread_cond_signal(&ring->changed);
    pthread_mutex_unlock(&ring->lock);
    pthread_join(ring->thread, NULL);
    free(ring->batches);
    free(ring);
    relay->ring = NULL;
    return was_taken;
}

static inline bool make_room(struct relay *relay, size_t bytes) {
    return (size_t)(relay->end - relay->at) >= bytes || send_batch(relay, false);
}

/* Returns the room for its entries. */
static inline void *append(struct relay *relay, enum delivery_kind kind, size_t entry_bytes, uint32_t lap_flags) {
    struct delivery *delivery = (struct delivery *)relay->at;
    *delivery = (struct delivery){kind, lap_flags, relay->copy, delivery + 1, entry_bytes};
    relay->at += sizeof *delivery + entry_bytes;
    return delivery + 1;
}

static inline void append_submission(struct relay *relay, enum delivery_kind kind,
                                     const struct timeline_submission *submission) {
    relay->original = submission;
    relay->copy = (const void *)(relay->at + sizeof(struct delivery));
    struct timeline_submission *copy = append(relay, kind, sizeof *copy + submission->wait_count * sizeof(uint64_t), 0);
    *copy = *submission;
    copy->waits = (const void *)(copy + 1);
    if (submission->wait_count)
        memcpy(copy + 1, submission->waits, submission->wait_count * sizeof(uint64_t));
}

bool relay_submission(struct relay *relay, const struct timeline_submission *submission) {
    if (!relay->ring)
        return delivery_make(&(struct delivery){.kind = DELIVERY_SUBMISSION, .submission = submission}, relay->visitor);
    if (!make_room(relay, SUBMISSION_BYTES))
        return false;
    append_submission(relay, DELIVERY_SUBMISSION, submission);
    return true;
}

/* A batch has its own copy of its laps' submission. Laps that no batch can hold are delivered by the caller's thread.
 */
bool relay_laps(struct relay *relay, const struct timeline_submission *submission, const struct inbox_lap *first,
                size_t bytes, uint32_t flags) {
    const size_t most_bytes = SUBMISSION_BYTES + sizeof(struct delivery) + bytes;
    if (!relay->ring || most_bytes > BATCH_BYTES)
        return relay_wait(relay) &&
               delivery_make(&(struct delivery){DELIVERY_LAPS, flags, submission, first, bytes}, relay->visitor);
    if (!make_room(relay, most_bytes))
        return false;
    if (relay->original != submission)
        append_submission(relay, DELIVERY_NOTHING, submission);
    memcpy(append(relay, DELIVERY_LAPS, bytes, flags), first, bytes);
    return true;
}

bool relay_event(struct relay *relay, const struct inbox_event *event) {
    if (!relay->ring)
        return delivery_make(&(struct delivery){.kind = DELIVERY_EVENT, .entries = event}, relay->visitor);
    if (!make_room(relay, sizeof(struct delivery) + sizeof *event))
        return false;
    *(struct inbox_event *)append(relay, DELIVERY_EVENT, sizeof *event, 0) = *event;
    return true;
}
