#include "submit/execution.h"

#include "base/clock.h"
#include "measure/readback.h"
#include "submit/flight.h"

enum {
    FEW_CLOCKS = 1024 /* the host reads so many from the GPU's memory in about the time that a copy of them takes */
};

/* Held while clocks are read from the GPU's memory. It is taken under a flight's lock, or under none. */
static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;

/* Clocks that the program's own thread may have to read, as it submits a buffer again, are copied if they are many. */
void execution_begin(struct execution *execution, struct recording *recording) {
    execution->recording = recording;
    execution->state = recording->laps.count ? EXECUTION_UNREAD : EXECUTION_UNTIMED;
    execution->copies_clocks = recording->needs_copy || (recording->queue && recording->clock_count > FEW_CLOCKS);
}

void execution_end(struct execution *execution) {
    for (size_t i = 0; execution->counts && i < execution->recording->probes.count; i++) {
        const struct execution *own = execution;
        atomic_compare_exchange_strong(&execution->recording->probes.items[i].probe->counts_in, &own, NULL);
    }
    recording_release(execution->recording);
    free(execution->stamps);
    free(execution->details);
}

/* The recordings' queries no longer hold anything that is wanted. */
static void free_queries(struct execution *execution) {
    for (size_t i = 0; i <= execution->recording->secondaries.count; i++) {
        struct recording *part = recording_part(execution->recording, i);
        if (part->unread == execution)
            part->unread = NULL;
    }
}

void execution_miss(struct execution *execution, enum capture_miss_reason reason) {
    execution_distrust(execution, reason);
    free_queries(execution);
}

void executions_miss_copies(struct execution *executions, size_t count, enum capture_miss_reason reason) {
    for (size_t i = 0; i < count; i++)
        if (execution_awaits_copy(&executions[i]))
            execution_miss(&executions[i], reason);
}

static bool read_stamps(struct execution *execution) {
    const struct recording *recording = execution->recording;
    const struct span *spans =
        recording->needs_copy ? execution->copies->items + execution->first_copy : recording->spans.items;
    if (!execution->has_stamps)
        execution->has_stamps =
            readback_read(recording->device, spans, recording->spans.count, execution->stamps) == VK_SUCCESS;
    return execution->has_stamps;
}

/* The GPU's memory is slow to read. The collector therefore lets go of the flight's lock meanwhile, or each of the
 * program's submissions would wait for it. Only one that would overwrite these very clocks does. */
static bool read_clocks(struct execution *execution, bool lets_go) {
    const struct recording *recording = execution->recording;
    struct device *device = recording->device;
    const size_t count = recording->clock_spans.count;
    if (!count)
        return true;
    if (execution->copies_clocks) {
        const size_t first = execution->first_copy + (recording->needs_copy ? recording->spans.count : 0);
        return readback_read(device, execution->copies->items + first, count, execution_clocks(execution)) ==
               VK_SUCCESS;
    }
    pthread_mutex_lock(&reading);
    if (lets_go)
        pthread_mutex_unlock(&device->flight->lock);
    if (!execution->has_clocks)
        (void)readback_read(device, recording->clock_spans.items, count, execution_clocks(execution));
    execution->has_clocks = true;
    pthread_mutex_unlock(&reading);
    if (lets_go)
        pthread_mutex_lock(&device->flight->lock);
    return true;
}

static bool make_room(struct execution *execution) {
    const struct recording *recording = execution->recording;
    if (!execution->stamps)
        execution->stamps = malloc(((size_t)recording->stamp_count + recording->clock_count) * sizeof(uint64_t));
    if (!execution->stamps)
        execution_miss(execution, CAPTURE_MISS_NO_RESOURCES);
    return execution->stamps;
}

static bool read_all(struct execution *execution, bool last_chance, bool lets_go) {
    if (execution->state != EXECUTION_UNREAD || !make_room(execution))
        return true;
    const struct device *device = execution->recording->device;
    if (read_stamps(execution) && read_clocks(execution, lets_go)) {
        execution->state = EXECUTION_READ;
        execution->read_ns = clock_now_ns();
        free_queries(execution);
    } else if (device->lost || last_chance) {
        execution_miss(execution, device->lost ? CAPTURE_MISS_DEVICE_LOST : CAPTURE_MISS_UNFINISHED);
    }
    return execution->state != EXECUTION_UNREAD;
}

bool execution_read(struct execution *execution, bool last_chance) {
    return read_all(execution, last_chance, true);
}

void execution_rescue(struct execution *execution) {
    if (execution->copies_clocks && make_room(execution) && read_stamps(execution))
        free_queries(execution);
    else
        read_all(execution, true, false);
}
