/* What the collector remembers of each device and queue from one submission to the next, under the sink's lock. */
#ifndef VKLAP_LAYER_COLLECT_HISTORY_H
#define VKLAP_LAYER_COLLECT_HISTORY_H

#include "collect/gpu_clock.h"
#include "collect/labels.h"

enum {
    MAX_HOLDING_EVENTS = 16,
    MAX_COUNTED_SPANS = 256,
};

/* The waits that may hold back a queue's next work without holding back its stamps. A wait reaches past the end of its
 * command buffer and its submission, so they stay until there is work to take the blame. */
struct holds {
    int64_t until_ns; /* the last semaphore's signal */
    bool may_leak;    /* the time of some signal is not known */
    uint32_t event_count;
    struct awaited_event {
        VkEvent event;
        int64_t submit_ns;
    } events[MAX_HOLDING_EVENTS]; /* a ring */
};

/* The end of a queue's latest execution, and how long after it we may have been turning gates back. */
struct turning {
    int64_t end_ns, until_ns;
};

/* When the latest counted calls ran. */
struct counted_spans {
    uint64_t count;
    struct counted_span {
        const struct queue *queue;
        uint64_t from_ticks, to_ticks;
        int64_t read_ns;
    } ring[MAX_COUNTED_SPANS];
};

struct queue_history {
    struct turning turning;
    int64_t end_ns;           /* of its latest timed work */
    int64_t oldest_unread_ns; /* when the work that it was running at the last pass was submitted, or 0 */
    struct holds holds;
    struct open_labels labels;
};

struct device_history {
    struct device *device;
    struct device_history *prev, *next; /* in the collector's list */
    struct gpu_clock clock;
    struct counted_spans counted;
    uint64_t unwanted_dispatches; /* of submissions wholly outside the time to capture */
};

#endif
