/* The times of each shape on each device, for joining with its counts. Only an inspected run gathers them. A zeroed
 * `struct times` is empty. */
#ifndef VKLAP_REPORT_INSPECTION_TIMES_H
#define VKLAP_REPORT_INSPECTION_TIMES_H

#include "report/ledger/ledger.h"

enum {
    TIMES_SAMPLES = 15
};

struct shape_times {
    const struct timeline_work *work; /* its first */
    const struct timeline_device *device;
    uint64_t calls;
    int64_t spent_ns; /* a lap that several works share is dealt out evenly */

    /* Of the calls in the window, less their launches, gaps and what other work hid, which other findings have. */
    uint64_t watched_calls;
    int64_t working_ns;
    struct report_span example;

    /* The rest is of the least disturbed calls. */
    enum times_company {
        TIMES_NO_TIME, /* stamps could not part it from other shapes */
        TIMES_CROWDED, /* other work ran beside it */
        TIMES_ALONE,
    } company;
    uint64_t sampled_calls;
    float samples_ns[TIMES_SAMPLES]; /* with the launch; any call is as likely to be among them as any other */
    double launch_ns, floor_ns;      /* the sum of the calls' parts in a launch floor, and one such floor */
    double crowded_ns, running_ns;   /* the sums of the costs and the running times of calls that shared a lap */
};

struct times {
    ARRAY(struct shape_times) shapes;
    struct map places;
    ARRAY(uint32_t) latest_places; /* by work: one more than the place that it last had, or 0 */
};

/* Call it after ledger_add_laps(). False when memory runs out. */
bool times_add(struct times *times, const struct ledger_entry *entry);

/* The median, which a driver's late compile or a preemption does not move, and the quartiles around it. */
struct times_typical {
    double low_ns, median_ns, high_ns;
};
struct times_typical times_typical(const struct shape_times *shape);

void times_free(struct times *times);

#endif
