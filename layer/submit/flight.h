/* The submissions that are in flight: made by the program, and not yet collected. */
#ifndef VKLAP_LAYER_SUBMIT_FLIGHT_H
#define VKLAP_LAYER_SUBMIT_FLIGHT_H

#include <pthread.h>

#include "core/api.h"

struct flight {
    pthread_mutex_t lock; /* guards all that is in flight on the device; never held over a call that can wait */
    size_t backlog_bytes;
    uint32_t backlog_submissions;
    uint64_t refused_dispatches;        /* of submissions that found the backlog full */
    _Atomic uint64_t paused_dispatches; /* of those that were only counted. It needs no lock. */
    bool is_inherited;                  /* by a forked child, which does not collect its parent's devices */
};

/* Only the collector takes submissions off the list. */
struct queue_flight {
    struct submission *oldest, *newest;
    struct submission *unread; /* the first whose stamps have not all been read */
    uint32_t unread_counting;  /* the executions from there on in which calls are counted */
    VkCommandPool epilogue_pool;
    struct epilogue *spare_epilogues; /* oldest first */
};

#endif
