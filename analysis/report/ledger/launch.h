/* Parts a lap of dispatches into launching and working. Stamps cannot show that, so it is a model, built on what the
 * self-check measured. */
#ifndef VKLAP_REPORT_LEDGER_LAUNCH_H
#define VKLAP_REPORT_LEDGER_LAUNCH_H

#include "base/clock.h"
#include "base/numbers.h"
#include "timeline/timeline.h"

/* Where the self-check gave no figure, that of a current NVIDIA GPU. A figure past the limit is a busy host's. */
#define LAUNCH_USUAL_FLOOR_NS 2300
#define LAUNCH_MAX_FLOOR_NS (200 * NS_PER_US)
#define LAUNCH_MAX_STAMP_FLOORS 2

struct launch {
    int64_t floor_ns, end_stamp_ns, launch_stamp_ns;
    bool is_cpu;
};

static inline struct launch launch_on(const struct timeline_queue *queue) {
    const struct capture_check *check = &queue->facts.check;
    const int64_t floor_ns =
        check->launch_floor_ns ? min_of(check->launch_floor_ns, LAUNCH_MAX_FLOOR_NS) : LAUNCH_USUAL_FLOOR_NS;
    const int64_t end_stamp_ns = min_of(check->end_stamp_ns, LAUNCH_MAX_STAMP_FLOORS * floor_ns);
    return (struct launch){floor_ns, end_stamp_ns, min_of(check->launch_stamp_ns, end_stamp_ns),
                           queue->device->facts.is_cpu};
}

/* What the lap would take with empty kernels. A GPU launches a group's dispatches side by side, and a CPU in turn.
 * Time in which the device was seen to be empty is all part of it. */
static inline int64_t launch_floor_ns(const struct launch *launch, const struct timeline_lap *lap) {
    if (lap->clocked)
        return max_of(lap->clocked->group_size == 1 ? launch->floor_ns : 0, lap->clocked->empty_ns);
    return launch->floor_ns * (launch->is_cpu ? lap->work_count : lap->group_count);
}

/* What the lap took beyond that and its stamp. It may be negative. */
static inline int64_t launch_work_ns(const struct launch *launch, const struct timeline_lap *lap) {
    int64_t unpriced_ns = 0;
    if (!lap->clocked && lap->cost_ns == lap->duration_ns && !(lap->flags & CAPTURE_LAP_LAUNCH_TO_END))
        unpriced_ns = lap->flags & CAPTURE_LAP_END_STAMP ? launch->end_stamp_ns : launch->launch_stamp_ns;
    return lap->cost_ns - unpriced_ns - launch_floor_ns(launch, lap);
}

#endif
