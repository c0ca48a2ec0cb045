#include "submit/execution.h"

#include "base/clock.h"
#include "measure/readback.h"

enum {
    FEW_CLOCKS = 1024 /* the host reads so many from the GPU's memory in about the time that a copy of them takes */
};

/* Clocks that the program's own thread may have to read, as it submits a buffer again, are copied if they are many. */
void execution_begin(struct execution *execution, struct recording *recording) {
    execution->recording = recording;
    execution->state = recording->laps.count ? EXECUTION_UNREAD : EXECUTION_UNTIMED;
    execution->copies_clocks = recording->needs_copy || (recording->queue && recording->clock_count > FEW_CLOCKS);
}

void execution_end(struct execution *execution) {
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
    execution->state = EXECUTION_UNTIMED;
    execution->miss = reason;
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

static bool read_clocks(struct execution *execution) {
    const struct recording *recording = execution->recording;
    const size_t first_copy = execution->first_copy + (recording->needs_copy ? recording->spans.count : 0);
    const struct span *spans =
        execution->copies_clocks ? execution->copies->items + first_copy : recording->clock_spans.items;
    return readback_read(recording->device, spans, recording->clock_spans.count, execution_clocks(execution)) ==
           VK_SUCCESS;
}

static bool make_room(struct execution *execution) {
    const struct recording *recording = execution->recording;
    if (!execution->stamps)
        execution->stamps = malloc(((size_t)recording->stamp_count + recording->clock_count) * sizeof(uint64_t));
    if (!execution->stamps)
        execution_miss(execution, CAPTURE_MISS_NO_RESOURCES);
    return execution->stamps;
}

bool execution_read(struct execution *execution, bool last_chance) {
    if (execution->state != EXECUTION_UNREAD || !make_room(execution))
        return true;
    const struct device *device = execution->recording->device;
    if (read_stamps(execution) && read_clocks(execution)) {
        execution->state = EXECUTION_READ;
        execution->read_ns = clock_now_ns();
        free_queries(execution);
    } else if (device->lost || last_chance) {
        execution_miss(execution, device->lost ? CAPTURE_MISS_DEVICE_LOST : CAPTURE_MISS_UNFINISHED);
    }
    return execution->state != EXECUTION_UNREAD;
}

void execution_rescue(struct execution *execution) {
    if (execution->copies_clocks && make_room(execution) && read_stamps(execution))
        free_queries(execution);
    else
        execution_read(execution, true);
}
