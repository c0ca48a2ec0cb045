#include "submit/execution.h"

#include "base/clock.h"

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

bool execution_read(struct execution *execution, const span_array *copies, bool last_chance) {
    if (execution->state != EXECUTION_UNREAD)
        return true;
    const struct recording *recording = execution->recording;
    struct device *device = recording->device;
    if (!execution->stamps && !(execution->stamps = malloc(recording->stamp_count * sizeof *execution->stamps))) {
        execution_miss(execution, CAPTURE_MISS_NO_RESOURCES);
        return true;
    }
    const struct span *spans = recording->needs_copy ? copies->items + execution->first_span : recording->spans.items;
    if (slots_read(device, spans, recording->spans.count, execution->stamps) == VK_SUCCESS) {
        execution->state = EXECUTION_READ;
        execution->read_ns = clock_now_ns();
        free_queries(execution);
    } else if (device->lost || last_chance) {
        execution_miss(execution, device->lost ? CAPTURE_MISS_DEVICE_LOST : CAPTURE_MISS_UNFINISHED);
    }
    return execution->state != EXECUTION_UNREAD;
}
