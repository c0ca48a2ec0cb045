#ifndef VKLAP_LAYER_QUEUE_H
#define VKLAP_LAYER_QUEUE_H

#include "device.h"

enum {
    MAX_LABEL_DEPTH = 32,
    MAX_HOLDING_EVENTS = 16
};

/* Interned label ids. Levels past the limit are counted, and go by the name of the deepest one kept. */
struct label_stack {
    uint32_t depth;
    uint32_t labels[MAX_LABEL_DEPTH];
};

/* The waits that may hold back a queue's next work without holding back its stamps. A wait reaches past the end of its
 * command buffer and its batch, so they stay until there is work to take the blame. */
struct holds {
    int64_t until_ns; /* the last semaphore's signal */
    bool may_leak;    /* the time of some signal is not known */
    uint32_t event_count;
    struct awaited_event {
        VkEvent event;
        int64_t submit_ns;
    } events[MAX_HOLDING_EVENTS]; /* a ring */
};

struct queue {
    VkQueue handle;
    struct device *device;
    const struct family *family;
    uint32_t id, index;
    struct idle_wait idle;

    /* Under the device's lock. Only the collector takes submissions off the list. */
    struct submission *oldest, *newest;
    struct submission *unread; /* the first whose stamps have not all been read */
    VkCommandPool epilogue_pool;
    struct epilogue *spare_epilogues; /* oldest first */

    /* The collector's. Labels begun on the queue and in command buffers nest separately. */
    int64_t end_ns;
    struct holds holds;
    struct label_stack queue_labels, buffer_labels;
};

/* Finds the queues that the program asked for. False when memory runs out. */
bool queues_create(struct device *device, const VkDeviceCreateInfo *info);
void queues_destroy(struct device *device);

static inline struct queue *queue_find(struct device *device, VkQueue handle) {
    for (uint32_t i = 0; i < device->queue_count; i++)
        if (device->queues[i].handle == handle)
            return &device->queues[i];
    return NULL;
}

#endif
