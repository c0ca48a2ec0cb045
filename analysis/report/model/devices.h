/* What a report says of each device and queue, and of how the window was spent. */
#ifndef VKLAP_REPORT_MODEL_DEVICES_H
#define VKLAP_REPORT_MODEL_DEVICES_H

#include "report/kinds.h"
#include "report/list.h"
#include "timeline/timeline.h"

/* A window, nanosecond by nanosecond. The figures from `useful_ns` on add up to `window_ns`. */
struct report_split {
    int64_t window_ns;
    int64_t overhead_ns; /* what inspecting and pauses took between the window's start and its end: no part of it */
    int64_t paused_ns;   /* the pauses' part of that */
    int64_t useful_ns;
    int64_t lost_ns[REPORT_KIND_COUNT];
    int64_t stamps_ns;      /* what our own stamps cost, where that is known */
    int64_t unexplained_ns; /* idle, but with work submitted, within the clocks' error, or too little to report */
    int64_t unobserved_ns;  /* work that was excluded, untimed or dropped, and the gaps around it */
};

/* How much a device or a queue was used. */
struct report_usage {
    int64_t busy_ns;   /* the union of its laps, within the device's window */
    double busy_share; /* of the device's window */
    int64_t total_ns;  /* the sum of its laps */
    uint64_t operations, dispatches, submissions;
    uint64_t memory_bytes;
    double bytes_per_s; /* at most; 0 when unknown */
};

struct report_queue {
    const char *name;
    const struct timeline_process *process; /* one of the report's */
    struct capture_queue facts;
    struct report_usage usage;
    bool has_mostly_end_stamps; /* whatever its placement */
};

struct report_device {
    uint32_t index;    /* the timeline's */
    const char *title; /* its name, with the host and a number where the run needs them to tell devices apart */
    struct timeline_device identity; /* with its roofs */
    int64_t start_ns;                /* of its window */
    bool is_judged;                  /* it has a window, and is a stand-in only if the layer timed nothing */
    bool scored;                     /* it is judged, and the run has a score */
    double score;
    struct report_split split;
    struct report_usage usage;
    REPORT_LIST(struct report_queue) queues;
};

static inline int64_t report_end_ns(const struct report_device *device) {
    return device->start_ns + device->split.window_ns + device->split.overhead_ns;
}

#endif
